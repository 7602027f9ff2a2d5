"""The failure marker, by which the last stage of a pipeline tells truncated input from complete input."""

import fcntl
import os
import re
import select
import signal
import stat
from contextlib import suppress

from emotools.errors import DataError

FAILURE_MARKER_PREFIX = "!emotools: "
_FAILURE_LINE = re.compile(re.escape(FAILURE_MARKER_PREFIX) + r"(\S+) failed\s*")
_PIPE_BYTES = 1 << 19
_WRITE_TIMEOUT_SECONDS = 5.0
# `read` returns when the control pipe closes, which happens only when the command's process is gone.
_WATCHDOG_SCRIPT = 'read line; printf "\\n%s\\n" "$MARKER"'


def is_pipe(descriptor: int) -> bool:
    """Return whether `descriptor` is an open pipe or socket."""
    try:
        mode = os.fstat(descriptor).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def set_pipe_size(descriptor: int, size: int = _PIPE_BYTES) -> None:
    """Grow the pipe at `descriptor` to `size` bytes, so that a batch fits, if the system allows it."""
    with suppress(OSError, AttributeError):
        if fcntl.fcntl(descriptor, fcntl.F_GETPIPE_SZ) < size:
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, size)


class PipeGuard:
    """Ends a pipe with the failure marker if `program` fails, or is killed before it calls `close`.

    The watchdog is a shell in a process group of its own, with the program's name only in its environment, so that
    neither the OOM killer, a signal to the group nor `pkill -f` kills it together with the command.
    """

    def __init__(self, descriptor: int, program: str) -> None:
        self._descriptor = os.dup(descriptor)
        self._marker = f"{FAILURE_MARKER_PREFIX}{program} failed"
        control_reader, control_writer = os.pipe()
        self._control_file = open(control_writer, "wb", buffering=0)  # noqa: SIM115
        os.register_at_fork(after_in_child=self._control_file.close)  # a worker must not delay the marker
        file_actions = [
            (os.POSIX_SPAWN_DUP2, control_reader, 0),
            (os.POSIX_SPAWN_DUP2, self._descriptor, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        arguments, environment = ["sh", "-c", _WATCHDOG_SCRIPT], {"MARKER": self._marker}
        self._watchdog_pid = os.posix_spawn("/bin/sh", arguments, environment, file_actions=file_actions, setpgroup=0)
        os.close(control_reader)

    def write_failure_marker(self, *, is_mid_line: bool) -> None:
        """Write the marker, after a line end if the output so far `is_mid_line`."""
        # A larger pipe has free space even if the reader has stalled, so a signalled command does not block here.
        set_pipe_size(self._descriptor, 2 * _PIPE_BYTES)
        with suppress(OSError):
            if select.select([], [self._descriptor], [], _WRITE_TIMEOUT_SECONDS)[1]:
                os.write(self._descriptor, b"\n" * is_mid_line + f"{self._marker}\n".encode())

    def close(self) -> None:
        """Stop the watchdog without a marker."""
        with suppress(OSError):  # SIGCHLD may be ignored, and the process then needs no reaping
            os.kill(self._watchdog_pid, signal.SIGKILL)
            os.waitpid(self._watchdog_pid, 0)
        self._control_file.close()
        os.close(self._descriptor)


def check_failure_marker(line: str, name: str) -> None:
    """Raise DataError if `line` of the input called `name` is a failure marker."""
    if match := _FAILURE_LINE.fullmatch(line):
        raise DataError(f"{name}: the input is incomplete, because {match[1]} failed earlier in the pipeline")


def check_failure_markers(text: str, name: str) -> None:
    """Like `check_failure_marker`, for each line of `text`."""
    if FAILURE_MARKER_PREFIX in text:
        for line in text.splitlines():
            check_failure_marker(line, name)
