"""Write an xlsx workbook of one sheet."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any

from emotools.errors import DataError, RecordError, import_extra, quote_value
from emotools.formats.flatten import Cell
from emotools.formats.table_writer import TableBatch, TableWriter, escape_surrogates, group_cells_by_row, read_chunks

MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_575, 16_384, 32_767
MAX_DIGITS = 15
MIN_DATE = datetime(1900, 3, 1)  # spreadsheet programs disagree on earlier serial days
_MIN_SCIENTIFIC_INTEGER = 1e11  # the General format shows larger integers with an exponent
_DECIMAL = re.compile(r"0|-?(?:[1-9][0-9]*(?:\.[0-9]*[1-9])?|0\.[0-9]*[1-9])")
_NUMBER_FORMATS = {int: "0", date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_COLUMN_WIDTHS = {datetime: 20, int: 17, date: 11}  # a narrower column shows ####; widest first


def parse_typed_value(text: str) -> int | float | date | time | None:
    """Return the number, date or time of day that emo-read would read back as exactly `text`, or else None."""
    if _DECIMAL.fullmatch(text):
        if f"{float(text):.{MAX_DIGITS}g}" != text:
            return None
        return int(text) if abs(float(text)) >= _MIN_SCIENTIFIC_INTEGER and "." not in text else float(text)
    with suppress(ValueError):
        value: date | time
        if len(text) == len("12:00:00"):
            value = time.fromisoformat(text)
        elif (timestamp := datetime.fromisoformat(text)).tzinfo or timestamp.microsecond or timestamp < MIN_DATE:
            return None
        else:
            value = timestamp.date() if timestamp.time() == time.min else timestamp  # midnight is read back as a date
        if value.isoformat() == text:
            return value
    return None


class XlsxWriter(TableWriter):
    """Unless `has_text_cells`, a column whose every string passes `parse_typed_value` gets number or date cells."""

    is_binary = True
    splits_intervals = True

    def __init__(self, fields: Sequence[str] = (), *, has_text_cells: bool = False) -> None:
        super().__init__(fields)
        self._xlsxwriter = import_extra("xlsxwriter", "tables")
        self._has_text_cells = has_text_cells
        self._cell_formats: dict[type, Any] = {}

    @staticmethod
    def _check_length(name: str, text: str) -> None:
        # The escape of a surrogate has six characters, and the limit counts UTF-16 code units.
        if 6 * len(text) > MAX_CELL_LENGTH and len(escape_surrogates(text).encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
            raise RecordError(
                f"{quote_value(name)} has {len(text):,} characters and an xlsx cell holds {MAX_CELL_LENGTH:,}; "
                "write CSV or Parquet, or leave it out with `columns`"
            )

    def collect_column_metadata(self, name: str, cells: list[Cell]) -> set[Any]:
        """Return the types of the values that the strings spell, or {str} if they must stay text."""
        for cell in cells:
            if type(cell) is str or type(cell) is bytes:
                self._check_length(name, cell if isinstance(cell, str) else cell.decode())
        types: set[type] = set()
        for text in (cell for cell in cells if type(cell) is str and cell):
            if self._has_text_cells or (value := parse_typed_value(text)) is None:
                return {str}
            types.add(type(value))
        return types

    def check_size(self, row_count: int, column_count: int) -> None:
        for count, max_count, unit in ((row_count, MAX_ROWS, "rows"), (column_count, MAX_COLUMNS, "columns")):
            if count > max_count:
                raise DataError(f"an xlsx sheet holds at most {max_count:,} {unit} of data; write CSV or Parquet")

    def _write_cell(self, sheet: Any, row: int, column: int, cell: Cell, *, is_typed: bool) -> None:
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif isinstance(cell, bytes):
            is_long_integer = len(digits := cell.lstrip(b"-")) > MAX_DIGITS and digits.isdigit()
            if is_long_integer or abs(number := float(cell)) > 1e307:
                sheet.write_string(row, column, cell.decode())
            else:
                sheet.write_number(row, column, number)
        elif not cell:
            return
        elif is_typed:
            value = parse_typed_value(cell)
            sheet.write(row, column, value, self._cell_formats.get(type(value)))
        elif cell.startswith("<r>") and cell.endswith("</r>"):  # xlsxwriter would take it for its own markup
            sheet.write_rich_string(row, column, "<", "r", escape_surrogates(cell[2:]))
        else:
            sheet.write_string(row, column, escape_surrogates(cell))

    def _write_sheet(self, sheet: Any, index_by_name: dict[str, int], batches: Iterator[TableBatch]) -> None:
        is_typed = [str not in self.metadata[name] for name in index_by_name]
        sheet.freeze_panes(1, 0)
        for name, column in index_by_name.items():
            self._check_length(name, name)
            self._write_cell(sheet, 0, column, name, is_typed=False)
            widths = [width for value_type, width in _COLUMN_WIDTHS.items() if value_type in self.metadata[name]]
            if widths and is_typed[column]:
                sheet.set_column(column, column, widths[0])
        for row, pairs in enumerate(
            chain.from_iterable(group_cells_by_row(batch, index_by_name) for batch in batches), 1
        ):
            for column, cell in pairs:
                self._write_cell(sheet, row, column, cell, is_typed=is_typed[column])

    def write_batches(self, index_by_name: dict[str, int], batches: Iterator[TableBatch]) -> Iterator[bytes]:
        with TemporaryDirectory() as directory:
            path = os.path.join(directory, "table.xlsx")
            workbook = self._xlsxwriter.Workbook(
                path, {"constant_memory": True, "tmpdir": directory, "use_zip64": True}
            )
            workbook.set_properties({"created": datetime(2000, 1, 1)})  # equal input gives equal bytes
            self._cell_formats = {
                value_type: workbook.add_format({"num_format": code}) for value_type, code in _NUMBER_FORMATS.items()
            }
            self._write_sheet(workbook.add_worksheet(), index_by_name, batches)
            try:
                workbook.close()
            except self._xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None
            with open(path, "rb") as file:
                yield from read_chunks(file)
