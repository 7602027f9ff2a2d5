"""One input, file or pipe, as a stream of decompressed bytes."""

import os
import select
import stat
import time
from collections.abc import Callable, Iterator
from itertools import chain

from emotools.errors import DataError
from emotools.streams.compression import (
    MAGIC_BYTES,
    decompress_chunks,
    find_codec_by_magic,
    find_codec_by_suffix,
    get_inner_suffix,
)
from emotools.streams.pipes import set_pipe_size

STANDARD_INPUT = "-"
CHUNK_BYTES = 1 << 19
IDLE = b""  # the chunk that signals that no more input is available yet
_IDLE_TIMEOUT_SECONDS = 0.1


def peek_stream(chunks: Iterator[bytes], is_sufficient: Callable[[bytes], bool]) -> tuple[bytes, Iterator[bytes]]:
    """Return the first bytes of `chunks`, read until `is_sufficient` accepts them, and the complete stream."""
    head = b""
    for chunk in chunks:
        head += chunk
        if is_sufficient(head):
            break
    return head, chain([head] if head else [], chunks)


class Source:
    """The file at `path`, or standard input for "-".

    `on_read` receives each chunk before decompression. `on_idle` is called after each IDLE chunk is consumed.
    """

    def __init__(self, path: str, on_read: Callable[[bytes], object] = len) -> None:
        self.path = path
        self.name = "<stdin>" if path == STANDARD_INPUT else path
        self.suffix = get_inner_suffix(path)
        self.on_idle: Callable[[], object] = lambda: None
        self._on_read = on_read

    def get_file_status(self) -> os.stat_result:
        """Return the `stat` result of the file, or of standard input."""
        return os.fstat(0) if self.path == STANDARD_INPUT else os.stat(self.path)

    def _read_raw_chunks(self, size: int) -> Iterator[bytes]:
        if stat.S_ISDIR(self.get_file_status().st_mode):
            raise DataError(f"{self.name}: is a directory; emo-read makes a record of each file in it")
        is_stdin = self.path == STANDARD_INPUT
        with open(0 if is_stdin else self.path, "rb", buffering=0, closefd=not is_stdin) as file:
            set_pipe_size(file.fileno())
            deadline = None
            while True:
                if deadline and not select.select([file], [], [], max(0.0, deadline - time.monotonic()))[0]:
                    deadline = None
                    yield IDLE
                    self.on_idle()
                select.select([file], [], [])  # the pipe may be non-blocking
                if not (chunk := os.read(file.fileno(), size)):
                    return
                deadline = deadline or time.monotonic() + _IDLE_TIMEOUT_SECONDS
                self._on_read(chunk)
                yield chunk

    def read_chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        """Return the decompressed content in chunks of at most `size` bytes, with IDLE where the input stalls."""
        head, chunks = peek_stream(self._read_raw_chunks(size), lambda head: len(head) >= MAGIC_BYTES or b"\n" in head)
        if codec := find_codec_by_magic(head):
            return decompress_chunks(chunks, codec, self.name, size)
        # A failed download keeps its compression suffix, but so does a valid file that a browser has decompressed.
        if (codec := find_codec_by_suffix(self.path)) and (len(head) < MAGIC_BYTES or b"\0" in head):
            raise DataError(f"{self.name}: not a {codec.name} archive: it is truncated or corrupt; download it again")
        return chunks
