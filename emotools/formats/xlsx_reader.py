"""Read one worksheet of a workbook as rows of strings."""

import datetime
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from emotools.errors import DataError, import_extra
from emotools.formats.header import Row
from emotools.formats.options import ReadOptions
from emotools.formats.xlsx_limits import WorkbookLimits

_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ParseError, RuntimeError)


def _format_cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):  # a sheet stores 15 digits, and 7 as 7.0
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(getattr(value, "value", value))  # a CellError has its text, such as #N/A, in `value`


def _select_sheet(workbook: Any, limits: WorkbookLimits, name: str, options: ReadOptions) -> str:
    """The sheet that `options` names, or else the first visible worksheet with data."""
    calamine = import_extra("python_calamine", "tables")
    names: list[str] = workbook.sheet_names
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    if options.sheet is not None:
        matches = [sheet for sheet in names if sheet.casefold() == options.sheet.casefold()]
        matches += [sheet for number, sheet in enumerate(names, 1) if str(number) == options.sheet]
        if not matches:
            raise DataError(f'{name}: no sheet "{options.sheet}" (this workbook has: {", ".join(names)})')
        if matches[0] not in {sheet.name for sheet in worksheets}:
            raise DataError(f'{name}: sheet "{matches[0]}" is not a worksheet (this workbook has: {", ".join(names)})')
        return matches[0]

    def has_data(sheet: str) -> bool:
        if (is_empty := limits.is_empty(sheet)) is None:
            return bool(workbook.get_sheet_by_name(sheet, load_merged_cells=False).height)
        return not is_empty

    nonempty_sheets = [sheet for sheet in worksheets if has_data(sheet.name)] or worksheets[:1]
    visible: list[str] = [sheet.name for sheet in nonempty_sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if not visible:
        raise DataError(f"{name}: no visible worksheet has data; `sheet` chooses among: {', '.join(names)}")
    if len(visible) > 1:
        options.warn(f'{name}: read sheet "{visible[0]}" only; `sheet` chooses among: {", ".join(visible)}')
    return visible[0]


def read_sheet_rows(file: IO[bytes], name: str, options: ReadOptions) -> Iterator[Row]:
    """The rows of one worksheet of the seekable `file`, numbered as in the sheet. `name` is for errors."""
    calamine = import_extra("python_calamine", "tables")
    try:
        limits = WorkbookLimits(file, name)
        file.seek(0)
        workbook = calamine.CalamineWorkbook.from_filelike(file)
        sheet_name = _select_sheet(workbook, limits, name, options)
        limits.check_sheet(sheet_name)
        sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
    except (calamine.CalamineError, *_ARCHIVE_ERRORS) as error:
        raise DataError(f"{name}: not a readable workbook ({error})") from error
    if not sheet.height:
        return
    # iter_rows starts at the first row, but at the first used column.
    padding = [""] * sheet.start[1]
    for line, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        yield Row(line, [] if cells.count("") == len(cells) else [*padding, *map(_format_cell, cells)])
