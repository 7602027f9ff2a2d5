"""Add the columns of a table to the records of the files that its rows name."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from emotools.errors import DataError, quote_value
from emotools.formats.options import ReadResult
from emotools.records.batch import RejectedLine, parse_record
from emotools.records.editing import JsonMember, iterate_members, serialize_members
from emotools.streams.compression import find_codec_by_suffix


def _normalize_path(path: str) -> str:
    """macOS decomposes accents in file names, and a table made on Windows has backslashes."""
    return os.path.normpath(unicodedata.normalize("NFC", path.strip()).replace("\\", "/"))


def _list_file_keys(path: str) -> Iterator[str]:
    """Yield each trailing part of `path`, with and without its suffixes."""
    parts = PurePath(_normalize_path(os.path.abspath(path))).parts
    for key in {_normalize_path(path), *(os.path.join(*parts[start:]) for start in range(len(parts)))}:
        yield key
        for _ in range(2 if find_codec_by_suffix(path) else 1):
            yield (key := os.path.splitext(key)[0])


def append_record_members(line: bytes, members: bytes) -> bytes:
    """Return the JSON object `line` with the members of the JSON object `members` appended."""
    head = line.rstrip()[:-1].rstrip()
    return line if members == b"{}" else head + b"," * (head != b"{") + members[1:]


class MetadataTable:
    """The `rows` of the table at `path`, by the file that each names in `column`."""

    def __init__(self, rows: Iterable[ReadResult], path: str, column: str) -> None:
        self.path = path
        self._column = column
        self._rows_by_key: dict[str, list[bytes]] = defaultdict(list)
        for row in rows:
            if isinstance(row, RejectedLine):
                raise DataError(f"{path}:{row.line}: {row.message.partition(';')[0]}")
            if column not in (record := parse_record(row)):
                raise DataError(f"{path}: no column {quote_value(column)} for `on` (it has: {', '.join(record)})")
            self._rows_by_key[_normalize_path(str(record[column]))].append(row)

    def is_stored_at(self, path: str) -> bool:
        """Return whether `path` is the table itself, which may lie among the files that it describes."""
        return os.path.realpath(path) == os.path.realpath(self.path)

    def _find_row(self, path: str) -> list[JsonMember]:
        rows = [row for key in set(_list_file_keys(path)) for row in self._rows_by_key.get(key, ())]
        if len(rows) != 1:
            raise DataError(
                f"{path}: {len(rows) or 'no'} rows of {self.path} name this file in the column "
                f"{quote_value(self._column)}; exactly one must have its path, or its name with or without the suffix"
            )
        return list(iterate_members(rows[0].decode()))

    def add_columns(self, results: Iterable[ReadResult], path: str) -> Iterator[ReadResult]:
        """Yield `results`, the records of the file at `path`, with the values of its row."""
        members = [member for member in self._find_row(path) if not member.key == self._column == "path"]
        keys, serialized = {member.key for member in members}, serialize_members(members).encode()
        for result in results:
            if isinstance(result, bytes) and (shared_keys := keys.intersection(parse_record(result))):
                raise DataError(
                    f"{path}: its records already have the key {quote_value(min(shared_keys))}; "
                    f"rename that column of {self.path}"
                )
            yield append_record_members(result, serialized) if isinstance(result, bytes) else result
