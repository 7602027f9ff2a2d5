"""Read the lexicons and word lists that options name. No reading options apply to them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from emotools.errors import DataError
from emotools.formats.decoding import decode_stream, split_lines
from emotools.formats.delimited import QuotingError, read_delimited_rows
from emotools.formats.header import Row, skip_titles
from emotools.formats.reader import read_rows
from emotools.streams.source import CHUNK_BYTES, Source

_MAX_LINE_BYTES = 64 << 20


class _BufferedSource(Source):
    """Can be read twice, even from a pipe."""

    def __init__(self, path: str, on_read: Callable[[bytes], object]) -> None:
        super().__init__(path, on_read)
        self._data = b"".join(super().read_chunks())

    def read_chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        return (self._data[start : start + size] for start in range(0, len(self._data), size))


@contextmanager
def _replace_option_hint(hint: str) -> Iterator[None]:
    """Substitute `hint` where an error's hint names a reading parameter, which a resource does not have."""
    try:
        yield
    except DataError as error:
        message, _, original_hint = str(error).rpartition("; ")
        if message and "`" in original_hint:
            raise DataError(f"{message}; {hint}") from None
        raise


def read_resource_text(path: str) -> str:
    """Return the decoded content of the file at `path`."""
    with _replace_option_hint("save the file as UTF-8 text"):
        return "".join(decode_stream(Source(path).read_chunks(), path, None, _MAX_LINE_BYTES))


def read_resource_rows(path: str, on_read: Callable[[bytes], object] = len) -> tuple[list[Row], bool]:
    """Return the rows of the table at `path`, and whether it holds JSON records. `on_read` gets its raw bytes."""
    source = _BufferedSource(path, on_read)
    with _replace_option_hint("save the table as UTF-8 with tabs between the cells and no title above the header"):
        try:
            rows, are_records = read_rows(source)
            return list(rows), are_records
        except QuotingError:
            # No cell of a lexicon spans lines, so in a tab-separated one an unpaired quote is text.
            lines = list(split_lines(decode_stream(source.read_chunks(), path, None, _MAX_LINE_BYTES)))
            if 2 * sum("\t" in line for line in lines) < len(lines):
                raise
            rows = read_delimited_rows(iter(lines), path, "\t", has_quotes=False)
            return list(skip_titles(rows, path, requires_header=False)), False
