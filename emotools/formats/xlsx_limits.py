"""Refuse a workbook that would take far more memory than its size suggests.

calamine loads a sheet as a dense grid with a copy of each string, and aborts the process if allocation fails.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from emotools.errors import DataError
from emotools.records.blocks import MEBIBYTE

MAX_EXPANSION_RATIO = 100
MAX_UNCHECKED_BYTES = 128 * MEBIBYTE  # any ratio is accepted up to this size
MAX_CELLS_PER_VALUE = 20
MAX_UNCHECKED_CELLS = 10_000_000  # any density is accepted up to this area

_CELL_REFERENCE = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,10})["'][^<>]{0,200}+(?<!/)>(?!</)""")
_CELL_WITHOUT_REFERENCE = re.compile(rb"[<:]c(?:>|\s(?!r=)(?![^<>]{0,200}\sr=))")
_ROW_NUMBER = re.compile(rb"""row\s[^<>]{0,200}?\br=["'](\d{1,10})""")
_STRING_INDEX = re.compile(rb"""\st=["']s["'][^<>]{0,200}+>\s*+<(?:\w+:)?v>(\d{1,10})<""")


def _read_elements(archive: zipfile.ZipFile, part: str, end_tag: bytes) -> Iterator[bytes]:
    """The XML of `part` in blocks that end with `end_tag`, and then the remainder."""
    buffer = bytearray()
    with archive.open(part) as file:
        while chunk := file.read(MEBIBYTE):
            buffer += chunk
            if (end := buffer.rfind(end_tag, len(buffer) - len(chunk))) >= 0:
                yield bytes(buffer[: end + len(end_tag)])
                del buffer[: end + len(end_tag)]
    yield bytes(buffer)


def _parse_column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


class WorkbookLimits:
    """Checks a zipped workbook when created, and each xlsx sheet on request. Other workbooks pass."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._name = name
        self._max_bytes = max(MAX_UNCHECKED_BYTES, MAX_EXPANSION_RATIO * file.seek(0, 2))
        self._part_by_sheet: dict[str, str] = {}
        file.seek(0)
        if file.read(2) != b"PK":
            return
        self._archive = zipfile.ZipFile(file)
        self._check_size(sum(member.file_size for member in self._archive.infolist()))
        if part := self._archive.testzip():  # also finds a member that is longer than it declares
            raise zipfile.BadZipFile(f"{part} is corrupt")
        parts = {part.lower(): part for part in self._archive.namelist()}
        self._strings_part = parts.get("xl/sharedstrings.xml")
        if (workbook := parts.get("xl/workbook.xml")) and (relations := parts.get("xl/_rels/workbook.xml.rels")):
            targets = {node.get("Id"): node.get("Target", "") for node in self._parse_part(relations)}
            for node in self._parse_part(workbook).iterfind("{*}sheets/{*}sheet"):
                target = next((targets.get(value, "") for key, value in node.items() if key.endswith("}id")), "")
                if part := parts.get(posixpath.join("xl", target.removeprefix("xl/")).lstrip("/").lower()):
                    self._part_by_sheet[node.get("name", "")] = part

    def _parse_part(self, part: str) -> ElementTree.Element:
        if self._archive.getinfo(part).file_size > 16 * MEBIBYTE:
            raise zipfile.BadZipFile(f"{part} is above 16 MiB")
        return ElementTree.fromstring(self._archive.read(part))

    def _check_size(self, byte_count: int) -> None:
        if byte_count > self._max_bytes:
            raise DataError(
                f"{self._name}: the workbook expands to {byte_count // MEBIBYTE:,} MiB, above the limit of "
                f"{self._max_bytes // MEBIBYTE:,} MiB for a file of its size; save the sheet as CSV"
            )

    def _read_string_lengths(self) -> list[int]:
        blocks = _read_elements(self._archive, self._strings_part, b"si>") if self._strings_part else ()
        return [len(item) for block in blocks for item in re.split(rb"</(?:\w+:)?si>|<si/>", block)[:-1]]

    def is_empty(self, sheet: str) -> bool | None:
        """Whether `sheet` has no value, without loading it. None if the workbook is not xlsx."""
        if sheet not in self._part_by_sheet:
            return None
        blocks = _read_elements(self._archive, self._part_by_sheet[sheet], b"row>")
        return not any(re.search(rb"</(?:\w+:)?(?:v|is)>", block) for block in blocks)

    def check_sheet(self, sheet: str) -> None:
        """Raise DataError if the grid or the strings of `sheet` exceed the limits."""
        if sheet not in self._part_by_sheet:
            return
        string_lengths = self._read_string_lengths()
        height = width = value_count = string_bytes = 0
        for block in _read_elements(self._archive, self._part_by_sheet[sheet], b"row>"):
            if references := _CELL_REFERENCE.findall(block):
                columns, rows = zip(*references, strict=True)
                width = max(width, *map(_parse_column, set(columns)))
                height = max(height, *map(int, set(rows)))
                value_count += len(references)
            is_regular = block.count(b"<c") == block.count(b"<c r=") and b":c" not in block
            if not is_regular and _CELL_WITHOUT_REFERENCE.search(block):  # such a cell follows the previous one
                counts = [len(_CELL_WITHOUT_REFERENCE.findall(row)) for row in block.split(b"row>")]
                width = max(width, *counts)
                height = max([0, *map(int, _ROW_NUMBER.findall(block))]) or height + len(counts)
                value_count += sum(counts)
            indices = map(int, _STRING_INDEX.findall(block))
            string_bytes += sum(string_lengths[index] for index in indices if index < len(string_lengths))
        self._check_size(string_bytes)
        if height * width > max(MAX_UNCHECKED_CELLS, MAX_CELLS_PER_VALUE * value_count):
            raise DataError(
                f'{self._name}: sheet "{sheet}" spans {height:,} rows and {width:,} columns but has only '
                f"{value_count:,} values; delete the stray cells far from the table, or save the sheet as CSV"
            )
