"""The progress bar of a command."""

import os
import stat
import sys
from collections.abc import Sequence
from typing import Any

from emotools.cli.launch import ProcessState
from emotools.streams.pipes import is_pipe
from emotools.streams.source import Source


class ProgressBar:
    """Counts input bytes on standard error, if that is a terminal."""

    def __init__(self) -> None:
        self._bar: Any = None

    @property
    def is_active(self) -> bool:
        return self._bar is not None

    def start(self, sources: Sequence[Source], output_descriptor: int) -> None:
        """Create the bar for `sources`, unless a later pipeline stage or interactive input uses the terminal."""
        if not os.isatty(2):
            return
        statuses = [source.get_file_status() for source in sources]
        total = sum(status.st_size for status in statuses) if all(stat.S_ISREG(s.st_mode) for s in statuses) else None
        # Of the pipeline stages that do not know their input size, only the last shows a bar.
        if total is None and (is_pipe(output_descriptor) or os.isatty(0)):
            return
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # no thread: workers are forked
        self._bar = tqdm(
            desc=ProcessState.name, total=total, unit="B", unit_scale=True, leave=False, delay=0.5, file=sys.stderr
        )

    def count_chunk(self, chunk: bytes) -> None:
        """Advance the bar by the length of `chunk`."""
        if self._bar is not None:
            self._bar.update(len(chunk))

    def close(self) -> None:
        """Remove the bar. Further calls have no effect."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None
