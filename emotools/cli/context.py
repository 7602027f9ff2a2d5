"""One run of a command: its inputs, outputs, rejects, progress and summary."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import batched
from typing import Any, Self

from emotools.cli.files import iterate_input_blocks, validate_output_paths
from emotools.cli.launch import ProcessState, guard_output, print_error
from emotools.cli.options import StreamOptions
from emotools.cli.progress import ProgressBar
from emotools.errors import DataError
from emotools.records.batch import Batch, RejectedLine
from emotools.records.blocks import MEBIBYTE, Block, LineFormat
from emotools.records.fields import RequiredField
from emotools.records.projection import Projection
from emotools.streams.output import Output, get_named_descriptor
from emotools.streams.serialization import to_json
from emotools.streams.source import CHUNK_BYTES, STANDARD_INPUT, Source
from emotools.streams.workers import map_in_order
from emotools.version import __version__

_SUMMARY_COUNT_KEYS = ("read", "written", "null", "rejected")


def _serialize_row(row: dict[str, Any]) -> bytes:
    return to_json(row) + b"\n"


class CommandContext:
    """Output files are replaced only if the `with` block raises no exception."""

    def __init__(self, options: StreamOptions, settings: dict[str, Any] | None = None) -> None:
        self.options = options
        self.counts: Counter[str] = Counter()
        self.signature: dict[str, Any] = {
            "command": ProcessState.name,
            "version": __version__,
            "settings": settings or {},
        }
        self.report: dict[str, Any] = {}  # additional members of the summary
        self.scorer_ids: defaultdict[str, set[str]] = defaultdict(set)
        self._progress = ProgressBar()
        self.sources = [Source(path, self._progress.count_chunk) for path in options.files or [STANDARD_INPUT]]
        self._start_time = time.monotonic()
        self._stack = ExitStack()
        self.has_records: bool | None = None  # set by a command whose input is not the records that it counts as read
        ProcessState.writes_standard_output = get_named_descriptor(options.output) == 1
        if not ProcessState.writes_standard_output:
            guard_output(None)

    def _open_output(self, path: str | None) -> Output:
        return self._stack.enter_context(closing(Output(path)))

    def __enter__(self) -> Self:
        validate_output_paths(self.options, self.sources)
        with self._stack:
            self.output = self._open_output(self.options.output)
            if not ProcessState.writes_standard_output:
                guard_output(self.output.descriptor)
            self._rejects = self._open_output(self.options.rejects) if self.options.rejects else None
            self._summary = self._open_output(self.options.summary) if self.options.summary else None
            self._stack.callback(self._progress.close)
            self._progress.start(self.sources, self.output.descriptor)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        with self._stack:
            ProcessState.is_mid_line = self.output.is_mid_line
            self._progress.close()
            if error is None:
                self._commit_outputs()

    def _require_records_to_replace_output(self) -> None:
        """Empty input usually means that another program failed, one that writes no failure marker."""
        counts = self.counts
        has_records = counts["read"] > counts["rejected"] if self.has_records is None else self.has_records
        if has_records or self.options.allow_empty or not self.output.replaces_content():
            return
        if self._rejects and counts["rejected"]:
            self._rejects.finish()
            self._rejects.commit()
        message = "every line was rejected" if counts["rejected"] else "the input has no record"
        raise DataError(f"{message}, so {self.output.name} is left as it was; give --allow-empty to replace it")

    def _commit_outputs(self) -> None:
        self._require_records_to_replace_output()
        counts = self.counts
        if self._summary:
            summary: dict[str, Any] = {name: counts[name] for name in _SUMMARY_COUNT_KEYS}
            summary |= {name: count for name, count in sorted(counts.items()) if count}
            summary["coverage"] = round(counts["words_matched"] / counts["words"], 4) if counts["words"] else None
            summary |= self.report | {
                "seconds": round(time.monotonic() - self._start_time, 3),
                "signature": self.signature,
            }
            self._summary.write(_serialize_row(summary))
        outputs = [output for output in (self._rejects, self._summary, self.output) if output]
        for output in outputs:
            output.finish()
        for output in outputs:
            output.commit()
        if counts["rejected"]:
            print_error(f"rejected {counts['rejected']} of {counts['read']} lines; they are in {self.options.rejects}")

    def warn(self, message: str) -> None:
        """Print `message` to standard error, after closing the progress bar."""
        self._progress.close()
        print_error(f"warning: {message}")

    def write(self, data: bytes, record_count: int = 0) -> None:
        """Write `data` to the output, and count it as `record_count` records."""
        if data and self._progress.is_active and self.output.is_terminal():
            self._progress.close()
        self.output.write(data)
        self.counts["written"] += record_count

    def write_rows(self, rows: Iterable[dict[str, Any]]) -> None:
        """Write `rows` as JSON lines."""
        for lines in batched(map(_serialize_row, rows), 1000, strict=False):
            self.write(b"".join(lines), len(lines))

    def write_report(self, rows: Sequence[dict[str, Any]]) -> None:
        """Write `rows` as JSON lines, or as an aligned table on a terminal."""
        if not self.output.is_terminal():
            return self.write_rows(rows)
        from emotools.formats.terminal import format_report_table

        return self.write(format_report_table(rows).encode(), len(rows))

    def show_fit(self, rows: Sequence[dict[str, Any]], *, is_in_result: bool) -> None:
        """Report the quality of a fit. If `is_in_result`, the output has it too, so only a terminal gets it."""
        from emotools.formats.terminal import format_report_table

        self.report["fit"] = rows
        self._progress.close()
        stream = sys.stderr if is_in_result or ProcessState.writes_standard_output else sys.stdout
        if stream and (stream.isatty() or not is_in_result):
            stream.write(format_report_table(rows) if stream.isatty() else b"".join(map(_serialize_row, rows)).decode())
            stream.flush()

    def reject_lines(self, rejected_lines: Sequence[RejectedLine], name: str) -> None:
        """Write `rejected_lines` of the input `name` to the rejects file, or without one raise DataError."""
        if not rejected_lines:
            return
        if not self._rejects:
            line, message, _ = min(rejected_lines)
            raise DataError(f"{name}:{line}: {message}")
        self._rejects.write(b"".join(rejected.raw + b"\n" for rejected in sorted(rejected_lines)))
        self.counts["rejected"] += len(rejected_lines)

    def map_batches[Result](
        self,
        process_batch: Callable[[Batch], Result],
        required_fields: Sequence[RequiredField] = (),
        *,
        block_bytes: int = CHUNK_BYTES,
        takes_text: bool = False,
        declared: LineFormat | None = None,
        projection: Projection | None = None,
        in_order: bool = False,
    ) -> Iterator[Result]:
        """Yield `process_batch` of each input batch. `in_order` keeps a stateful function in one process."""
        continue_on_error = self._rejects is not None

        def process_block(block: Block) -> tuple[Result, str, list[RejectedLine], Counter[str]]:
            batch = Batch(block, continue_on_error=continue_on_error, projection=projection)
            return process_batch(batch), block.name, batch.rejected_lines, batch.counts

        max_line_bytes = self.options.max_line_mib * MEBIBYTE
        blocks = iterate_input_blocks(
            self.sources, required_fields, block_bytes, max_line_bytes, declared, takes_text=takes_text
        )
        outcomes = map_in_order(
            process_block, blocks, 1 if in_order else self.options.jobs, lambda block: block.is_idle
        )
        for result, name, rejected_lines, counts in self.close_on_exit(outcomes):
            self.counts.update(counts)
            yield result
            self.reject_lines(rejected_lines, name)

    def close_on_exit(self, generator: Any) -> Any:
        """Close `generator`, and with it its worker processes, when the run ends."""
        return self._stack.enter_context(closing(generator))

    def transform_records(
        self, process_batch: Callable[[Batch], bytes], required_fields: Sequence[RequiredField] = (), **options: Any
    ) -> None:
        """Write the result of `process_batch`: one line for each record that remains in the batch."""
        for data, record_count in self.map_batches(
            lambda batch: (process_batch(batch), len(batch.records)), required_fields, **options
        ):
            self.write(data, record_count)
