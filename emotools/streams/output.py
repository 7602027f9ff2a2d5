"""Write to standard output, or replace a file atomically."""

import errno
import os
import re
import select
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from emotools.streams.compression import create_compressor, find_codec_by_suffix
from emotools.streams.pipes import set_pipe_size

_DESCRIPTOR_PATH = re.compile(r"(?:/dev/fd|/proc/self/fd)/(\d+)")
_DESCRIPTOR_BY_PATH = {None: 1, "-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_MAX_SYMLINK_DEPTH = 8


def get_named_descriptor(path: str | None) -> int | None:
    """Return the descriptor that a `path` such as /dev/stdout names, or None.

    Opening such a path again would truncate a file that the descriptor appends to.
    """
    for _ in range(_MAX_SYMLINK_DEPTH):
        if path in _DESCRIPTOR_BY_PATH or path is None:
            return _DESCRIPTOR_BY_PATH[path]
        if match := _DESCRIPTOR_PATH.fullmatch(path):
            return int(match[1])
        if not os.path.islink(path):
            break
        path = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))
    return None


class Output:
    """Writes to `path`, or to standard output if it is None, compressed according to its suffix.

    A regular file is written under a temporary name. Call `finish`, then `commit` to replace the target, and always
    `close`.
    """

    def __init__(self, path: str | None) -> None:
        self.name = path or "<stdout>"
        self.is_mid_line = False
        self._temporary_path: str | None = None
        self._target_path = os.path.realpath(self.name)
        codec = find_codec_by_suffix(self.name)
        self._compressor = codec and create_compressor(codec)
        descriptor = get_named_descriptor(path)
        with self._attach_filename():
            self.descriptor = self._open_target() if descriptor is None else os.dup(descriptor)
        set_pipe_size(self.descriptor)

    @contextmanager
    def _attach_filename(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.filename = self.name
            raise

    def _open_target(self) -> int:
        target_status = os.stat(self._target_path) if os.path.exists(self._target_path) else None
        if target_status and not stat.S_ISREG(target_status.st_mode):
            return os.open(self._target_path, os.O_WRONLY)
        if target_status and not os.access(self._target_path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        directory, name = os.path.split(self._target_path)
        self._temporary_path = os.path.join(directory, f".{name[:50]}.{os.urandom(4).hex()}.part")
        mode = 0o600 if target_status else 0o666
        descriptor = os.open(self._temporary_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        if target_status:
            with suppress(OSError):
                os.fchown(descriptor, target_status.st_uid, target_status.st_gid)
            with suppress(OSError):
                os.fchmod(descriptor, stat.S_IMODE(target_status.st_mode))
        return descriptor

    def replaces_content(self) -> bool:
        """Whether `commit` would replace a non-empty file."""
        path = self._target_path
        return bool(self._temporary_path) and os.path.isfile(path) and os.path.getsize(path) > 0

    def is_terminal(self) -> bool:
        """Return whether the output is a terminal."""
        return os.isatty(self.descriptor)

    def _write_raw(self, data: bytes) -> None:
        remaining = memoryview(data)
        with self._attach_filename():
            while remaining:
                self.is_mid_line = True
                try:
                    remaining = remaining[os.write(self.descriptor, remaining) :]
                except BlockingIOError:
                    select.select([], [self.descriptor], [])
                self.is_mid_line = not data.endswith(b"\n") or bool(remaining)

    def write(self, data: bytes) -> None:
        """Write all of `data`, through the compressor if there is one."""
        self._write_raw(self._compressor.compress(data) if self._compressor else data)

    def finish(self) -> None:
        """Flush the compressor and sync the file, so that `commit` cannot fail for lack of disk space."""
        if self._compressor:
            self._write_raw(self._compressor.flush())
        if self._temporary_path:
            with self._attach_filename():
                os.fsync(self.descriptor)

    def commit(self) -> None:
        """Rename the temporary file to the target."""
        if self._temporary_path:
            with self._attach_filename():
                os.replace(self._temporary_path, self._target_path)
            self._temporary_path = None

    def close(self) -> None:
        """Close the descriptor, and delete the temporary file if it was not committed."""
        if self._temporary_path:
            with suppress(FileNotFoundError):
                os.unlink(self._temporary_path)
        os.close(self.descriptor)


def write_file(path: str, data: bytes) -> None:
    """Replace the file at `path` with `data`, atomically."""
    output = Output(path)
    try:
        output.write(data)
        output.finish()
        output.commit()
    finally:
        output.close()
