"""The cells of a lexicon file, with its header separated and its rows padded to one width."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from operator import itemgetter

import numpy as np

from emotools.arrays import FloatArray
from emotools.errors import DataError, RecordError
from emotools.number_parsing import parse_number

Row = tuple[int, list[str]]  # line number and cells

_GLASGOW_SUBHEADER = ["", "", "m", "sd", "n"]
_TYPE_SAMPLE_SIZE = 50


def normalize_title(title: str) -> str:
    """Return a column title in lower case, without punctuation or whitespace."""
    return re.sub(r"[\W_]", "", title.lower())


def parse_cell(cell: str) -> float:
    """Return the number in `cell`, or NaN if it has none."""
    try:
        return parse_number(cell, "")
    except RecordError:
        return np.nan


def _is_number(cell: str) -> bool:
    return not np.isnan(parse_cell(cell))


def _remove_empty_columns(rows: list[Row]) -> list[Row]:
    """Spreadsheet exports can have columns with neither a title nor a value."""
    if len({len(cells) for _, cells in rows}) > 1:
        return rows
    keep_mask = [any(map(str.strip, column)) for column in zip(*map(itemgetter(1), rows), strict=True)]
    return rows if all(keep_mask) else [(line_number, list(compress(cells, keep_mask))) for line_number, cells in rows]


class LexiconTable:
    """A rectangular table of strings. `header` has an empty title for each column if the file has no header row."""

    def __init__(self, name: str, rows: Iterable[Row]) -> None:
        self.name = name
        all_rows = _remove_empty_columns(list(rows))
        if not all_rows:
            raise DataError(f"{name}: this lexicon is empty")
        first_cells = all_rows[0][1]
        self.has_header = not any(map(_is_number, first_cells[1:]))
        self.header = [cell.strip() for cell in first_cells] if self.has_header else [""] * len(first_cells)
        self._rows = [row for row in all_rows if row[1] != first_cells] if self.has_header else all_rows
        if self._rows and list(map(normalize_title, self._rows[0][1][:5])) == _GLASGOW_SUBHEADER:
            del self._rows[0]
        if not self._rows or len(self.header) < 2:
            raise DataError(f"{name}: a lexicon needs a column of words and at least one of ratings")
        if list(map(normalize_title, self.header[:2])) == ["word", "havg"] and len(self._rows[0][1]) > len(self.header):
            self.header.insert(1, "rank")  # some labMT files omit this column from their header
        self._pad_rows()
        self.columns: list[Sequence[str]] = list(zip(*map(itemgetter(1), self._rows), strict=False))

    def _pad_rows(self) -> None:
        width = len(self.header)
        for row, (_, cells) in enumerate(self._rows):
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise self.make_row_error(row, cells[0], f"has {len(cells)} cells, and the first row {width}")
                cells += [""] * (width - len(cells))

    def get_line_number(self, row: int) -> int:
        """Return the line of the file that holds the data row with index `row`."""
        return self._rows[row][0]

    def make_row_error(self, row: int, word: str, message: str) -> DataError:
        """Return an error that gives the file, the line of `row` and its `word` before `message`."""
        return DataError(f'{self.name}:{self.get_line_number(row)}: "{word}" {message}')

    def is_numeric_column(self, column: int) -> bool:
        """Whether most non-empty cells in a sample of `column` are numbers."""
        cells = self.columns[column]
        sample = [cell for cell in cells[:: max(1, len(cells) // _TYPE_SAMPLE_SIZE)] if cell.strip()]
        return 2 * sum(map(_is_number, sample)) > len(sample)

    def parse_ratings(self, column: int, words: Sequence[str]) -> FloatArray:
        """Return the numbers of `column`. Raises DataError, with the row's word, for a cell that is not finite."""
        cells = self.columns[column]
        try:
            values = np.array(list(map(float, cells)))
        except ValueError:
            values = np.array(list(map(parse_cell, cells)))
        if invalid_rows := np.flatnonzero(~np.isfinite(values)).tolist():
            row, title = invalid_rows[0], self.header[column] or f"column {column + 1}"
            raise self.make_row_error(row, words[row], f'has "{cells[row]}" for {title}, which is not a number')
        return values
