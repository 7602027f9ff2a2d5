"""Read the members of a zip archive within a limit on their expanded size."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from emotools.errors import DataError, import_extra, quote_value
from emotools.records.blocks import MEBIBYTE

MAX_EXPANSION_RATIO = 100
MAX_UNCHECKED_BYTES = 16 * MEBIBYTE  # any ratio is accepted up to this size
XML_OPTIONS = {"resolve_entities": False, "no_network": True, "load_dtd": False}
_MAX_INDEX_BYTES = 8 * MEBIBYTE
_CHUNK_BYTES = 1 << 16


class Archive:
    """A zip archive. Only the members that are read count towards the limit, so pictures do not."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        self._zip_file = zipfile.ZipFile(file)
        self.members = {member.filename: member for member in self._zip_file.infolist()}
        self._member_by_lower_path = {path.lower(): member for path, member in self.members.items()}
        self._paths_read: set[str] = set()
        self._expanded_bytes = self._compressed_bytes = 0
        self._file_bytes = file.seek(0, 2)

    def _get_member(self, path: str) -> zipfile.ZipInfo:
        if not (member := self.members.get(path) or self._member_by_lower_path.get(path.lower())):
            raise zipfile.BadZipFile(f"{quote_value(path)} is missing")
        return member

    def read_chunks(self, path: str) -> Iterator[bytes]:
        """Yield the content of the member `path`. Raise DataError if it is locked or exceeds the limit."""
        member = self._get_member(path)
        if member.flag_bits & 1:
            raise DataError(f"{self.name}: locked with a password; save a copy without one")
        # zipfile does not bound the output of the other decompressors.
        if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise DataError(f"{self.name}: {quote_value(path)} is not compressed with deflate; zip the files again")
        self._expanded_bytes += member.file_size
        self._compressed_bytes += member.compress_size * (member.filename not in self._paths_read)
        self._paths_read.add(member.filename)
        max_bytes = max(MAX_UNCHECKED_BYTES, MAX_EXPANSION_RATIO * min(self._compressed_bytes, self._file_bytes))
        if self._expanded_bytes > max_bytes:
            raise DataError(
                f"{self.name}: the archive expands to {self._expanded_bytes // MEBIBYTE:,} MiB, above the limit of "
                f"{max_bytes // MEBIBYTE:,} MiB for its compressed size"
            )
        with self._zip_file.open(member) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def parse_xml(self, path: str) -> Any:
        """Return the lxml root element of the small member `path`, such as a manifest."""
        if self._get_member(path).file_size > _MAX_INDEX_BYTES:
            raise DataError(f"{self.name}: {quote_value(path)} expands past the limit of {_MAX_INDEX_BYTES >> 20} MiB")
        etree = import_extra("lxml.etree", "documents")
        # Publishers' manifests have bare ampersands, and the checksum has already excluded corruption.
        parser = etree.XMLParser(recover=True, **XML_OPTIONS)
        if (root := etree.fromstring(b"".join(self.read_chunks(path)).lstrip(), parser)) is None:
            raise zipfile.BadZipFile(f"{quote_value(path)} is not XML")
        return root


@contextmanager
def open_archive(file: IO[bytes], name: str) -> Iterator[Archive]:
    """Open the seekable `file`. An error of zip or XML within the block becomes a DataError that has `name`."""
    try:
        yield Archive(file, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, NotImplementedError, UnicodeError) as error:
        raise DataError(f"{name}: the file is truncated or corrupt ({error}); get a new copy") from error
    except OSError as error:
        raise DataError(f"{name}: the file is corrupt or unreadable ({error.strerror}); get a new copy") from error
