"""Buffer items on disk for a second pass, in constant memory."""

import pickle
from collections.abc import Buffer, Iterator
from tempfile import TemporaryFile, gettempdir
from typing import IO

from emotools.errors import DataError


def write_temporary_file(file: IO[bytes], data: Buffer) -> None:
    """Write all of `data` to the unbuffered temporary `file`. Raise DataError if that fails."""
    remaining = memoryview(data)
    try:
        while remaining:
            remaining = remaining[file.write(remaining) :]
    except OSError as error:
        raise DataError(f"{gettempdir()}: {error.strerror}; set TMPDIR to a directory with more free space") from error


class Spool[Item]:
    """A queue in an anonymous temporary file, which is private to the process and deleted however it exits."""

    def __init__(self) -> None:
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        self._item_count = 0

    def add(self, item: Item) -> None:
        """Append `item`. Raise DataError if the temporary file cannot be written."""
        write_temporary_file(self._file, pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        self._item_count += 1

    def drain(self) -> Iterator[Item]:
        """Yield the items in order, then close the file. Call this only once."""
        with self._file, open(self._file.fileno(), "rb", closefd=False) as reader:
            reader.seek(0)
            for _ in range(self._item_count):
                yield pickle.load(reader)
