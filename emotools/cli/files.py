"""The checks on a command's input and output files."""

import os
import stat
from collections.abc import Iterator, Sequence

from emotools.cli.options import StreamOptions
from emotools.errors import DataError, UsageError
from emotools.records.blocks import Block, LineFormat, read_blocks
from emotools.records.fields import RequiredField, RequiredFieldValidator
from emotools.streams.output import get_named_descriptor
from emotools.streams.source import Source

_TABLE_SAMPLE_BYTES = 1 << 16


def validate_output_paths(options: StreamOptions, sources: Sequence[Source]) -> None:
    """Raise UsageError if an output would overwrite another output or destroy an input."""
    inputs = [source.get_file_status() for source in sources]
    path_by_option = {"-o": options.output, "--rejects": options.rejects, "--summary": options.summary}
    option_by_real_path: dict[str, str] = {}
    for option, path in path_by_option.items():
        descriptor = get_named_descriptor(path) if path or option == "-o" else None
        if path and descriptor is None and (os.path.isfile(path) or not os.path.exists(path)):
            if (other := option_by_real_path.setdefault(os.path.realpath(path), option)) != option:
                raise UsageError(f"{other} and {option} name the same file")
            if option != "-o" and os.path.exists(path) and any(os.path.samestat(os.stat(path), s) for s in inputs):
                raise UsageError(f"{option} names an input file, which would be lost")
        elif descriptor is not None and stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            if any(os.path.samestat(status, source) for source in inputs):
                raise UsageError("the output is redirected into the input file; use -o to replace it")


def _reject_table(block: Block) -> None:
    if b"\n" in block.data.strip():
        from emotools.formats.delimited import is_delimited_table

        lines = block.data[:_TABLE_SAMPLE_BYTES].decode("utf-8-sig", errors="replace").splitlines(keepends=True)
        if is_delimited_table(lines[:-1] if len(block.data) > _TABLE_SAMPLE_BYTES else lines):
            raise DataError(
                f"{block.name}: this is a table, not JSON lines; pipe it through emo-read, "
                "or give --from text to take each line as a text"
            )


def iterate_input_blocks(
    sources: Sequence[Source],
    required_fields: Sequence[RequiredField],
    block_bytes: int,
    max_line_bytes: int,
    line_format: LineFormat | None,
    *,
    takes_text: bool,
) -> Iterator[Block]:
    """Yield the blocks of each source. Raises DataError if a source is a table or lacks a required field."""
    for source in sources:
        validator = RequiredFieldValidator(required_fields)
        for block in read_blocks(source, block_bytes, max_line_bytes, line_format, takes_text=takes_text):
            if block.line_format == "guessed" and block.first_line == 1:
                _reject_table(block)
            validator.validate_block(block)
            yield block
