"""Find the header among the first rows of a table, and name the columns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from emotools.errors import DataError

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 10
# A number, date or time.
_NUMERIC = re.compile(r"\s*[-+]?[.,]?\d[\d.,:/T +-]*(?:[eE][-+]?\d+|[%Z])?\s*")
_YEAR = re.compile(r"\s*(?:19|20)\d\d(?:[-/]\d\d){0,2}\s*")
_IDENTIFIER = re.compile(r"[a-z][a-z0-9_.]*")


class Row(NamedTuple):
    """The cells of a row, and the number of the line on which it starts."""

    line: int
    cells: list[str]


def is_numeric(cell: str) -> bool:
    """Whether `cell` is a number, a numeric date or a time."""
    return _NUMERIC.fullmatch(cell) is not None


def find_numeric_columns(rows: Sequence[Sequence[str]], width: int) -> list[int]:
    """The indices below `width` of the columns in which at least 90% of the non-empty cells are numeric."""
    indices = []
    for index in range(width):
        cells = [row[index] for row in rows if index < len(row) and row[index].strip()]
        if cells and sum(map(is_numeric, cells)) >= 0.9 * len(cells):
            indices.append(index)
    return indices


def _get_nonempty_cells(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell.strip()]


def _get_extent(row: Row) -> int:
    """The 1-based number of the last non-empty cell."""
    return max((number for number, cell in enumerate(row.cells, 1) if cell.strip()), default=0)


def _has_numeric_values(row: Row) -> bool:
    """Whether `row` has numbers other than those that name columns: years, months and consecutive integers."""
    numbers = [cell.strip() for cell in row.cells if is_numeric(cell) and not _YEAR.fullmatch(cell)]
    if numbers[:1] in (["0"], ["1"]) and len(numbers) > 1:
        return numbers != [str(int(numbers[0]) + offset) for offset in range(len(numbers))]
    return bool(numbers)


def _is_split_phrase(row: Row) -> bool:
    """Whether `row` is a phrase that its own punctuation split into cells, such as "Survey, March 2027"."""
    cells = _get_nonempty_cells(row)
    return len(cells) > 1 and all(cell[0] == " " for cell in cells[1:])


class _HeaderFinder:
    """Skips a row as a title only on evidence that it is neither the header nor data."""

    def __init__(self, sample: list[Row], name: str, requires_header: bool) -> None:
        self.rows: list[Row] = []
        self.gap_indices: set[int] = set()  # of the rows that follow an empty row
        for row in sample:
            if "".join(row.cells).strip():
                self.rows.append(row)
            elif self.rows:
                self.gap_indices.add(len(self.rows))
        if len(self.rows) > 3 and self.gap_indices >= set(range(1, len(self.rows))):  # a double-spaced file
            self.gap_indices.clear()
        self.extents = list(map(_get_extent, self.rows))
        repeated_extents = (extent for extent, count in Counter(self.extents).items() if count > 1 and extent > 1)
        self.width = max(repeated_extents, default=max(self.extents, default=0))
        self.name = name
        self.requires_header = requires_header

    def _make_ambiguity_error(self, index: int) -> DataError:
        line = self.rows[index].line
        return DataError(f"{self.name}: line {line} could be a title or the header; give `header_row`")

    def _can_be_header(self, index: int) -> bool:
        row = self.rows[index]
        return not _is_split_phrase(row) and not (self.requires_header and _has_numeric_values(row))

    def _is_title_shaped(self, index: int) -> bool:
        row, precedes_gap = self.rows[index], index + 1 in self.gap_indices
        is_narrow = self.extents[index] < self.width
        if row.cells[0].startswith("# ") and not self.rows[-1].cells[0].startswith("#"):
            return is_narrow or _is_split_phrase(row)
        if len(_get_nonempty_cells(row)) == 1:
            return is_narrow or precedes_gap
        is_phrase = _is_split_phrase(row) and len("".join(row.cells).split()) > 2
        next_row = next((row for row in self.rows[index + 1 :] if len(_get_nonempty_cells(row)) > 1), row)
        return is_phrase and (is_narrow or precedes_gap) and not _is_split_phrase(next_row)

    def _find_preamble_end(self) -> int:
        """The index after a block of narrow rows such as "Exported by,Ann" that an empty row ends, or 0."""
        for index, row in enumerate(self.rows[: 2 * MAX_TITLE_ROWS]):
            cells = _get_nonempty_cells(row)
            if len(cells) > max(2, self.width / 2):
                is_recurring = any(1 < extent in self.extents[:index] for extent in self.extents[index:-1])
                is_dominant = 2 * self.extents[index:].count(self.extents[index]) > len(self.rows) - index
                is_evident = self._can_be_header(index) and (is_dominant or not is_recurring)
                return index if index in self.gap_indices and is_evident else 0
            if len(cells) > 1 and (is_numeric(cells[0]) or self.extents[index] >= self.width):
                break
        return 0

    def _are_titles(self, count: int) -> bool:
        """Whether the first `count` rows are titles, rather than the start of a table with one column."""
        titles = [_get_nonempty_cells(row)[0].strip() for row in self.rows[:count]]
        if all(title.startswith("#") for title in titles):
            return True
        narrow_count = sum(len(_get_nonempty_cells(row)) == 1 for row in self.rows[count:])
        wide_count = len(self.rows) - count - narrow_count
        is_name = _IDENTIFIER.fullmatch(titles[0]) is not None
        if count in self.gap_indices:
            return narrow_count <= wide_count or (wide_count > 0 and not is_name and self._can_be_header(count))
        if not self.requires_header:
            return narrow_count < wide_count
        if count > MAX_TITLE_ROWS or is_name or _has_numeric_values(self.rows[count]):
            return False
        return wide_count > 1 and (not narrow_count or count + narrow_count < wide_count)

    def _check_header(self, index: int) -> None:
        """Raise if the row at `index` is as likely a title or data as the header."""
        row, body = self.rows[index], self.rows[index + 1 :]
        if not body:
            return
        if self.width == 1 and len(body) > 1 and " " in row.cells[0].strip():
            if 1 in self.gap_indices and 2 not in self.gap_indices:
                raise self._make_ambiguity_error(index)
        if not self.requires_header:
            return
        is_padded = self.extents[index] <= self.width / 2 and len(row.cells) >= self.width
        if is_padded and len(_get_nonempty_cells(body[0])) >= self.width and self._can_be_header(index + 1):
            raise self._make_ambiguity_error(index)
        if len(_get_nonempty_cells(row)) < len(_get_nonempty_cells(body[0])) and not any(
            map(is_numeric, body[0].cells)
        ):
            indices = find_numeric_columns([row.cells for row in body[1:]], len(body[0].cells))
            if any(body[0].cells[index].strip() for index in indices):  # names of column groups above the header
                raise self._make_ambiguity_error(index)
        if self.width > 1 and _has_numeric_values(row):
            indices = find_numeric_columns([row.cells for row in body], len(row.cells))
            if indices and all(is_numeric(row.cells[index]) for index in indices):
                raise DataError(
                    f"{self.name}:{row.line}: this row looks like data, not a header; "
                    f"give `header_row=0` if there is no header, or `header_row={row.line}` if this is it"
                )

    def find_header_index(self) -> int:
        index = self._find_preamble_end()
        if not index and self.width > 1:
            index = next((index for index in range(len(self.rows)) if not self._is_title_shaped(index)), 0)
            if index and not self._are_titles(index):
                index = 0
        if self.rows:
            self._check_header(index)
        return index


def skip_titles(
    rows: Iterator[Row], name: str, header_row: int | None = None, *, requires_header: bool = True
) -> Iterator[Row]:
    """The non-empty rows from the header on.

    `name` is the input's name, for errors. `header_row` is the header's line, or None to detect it. Without
    `requires_header` the first row of the table may be data, as in many lexicons.
    """
    nonempty_rows = (row for row in rows if "".join(row.cells).strip())
    if header_row is not None:
        return (row for row in nonempty_rows if row.line >= header_row)
    sample: list[Row] = []
    nonempty_count, follows_empty_row = 0, True
    for row in rows:
        is_empty = not "".join(row.cells).strip()
        if not (is_empty and follows_empty_row):
            sample.append(row)
        follows_empty_row = is_empty
        if (nonempty_count := nonempty_count + (not is_empty)) == SAMPLE_ROWS:
            break
    finder = _HeaderFinder(sample, name, requires_header)
    return chain(finder.rows[finder.find_header_index() :], nonempty_rows)


def make_column_names(header: Sequence[str]) -> list[str]:
    """Distinct names for the cells of `header`: `column_3` for an unnamed column, `note_2` for a second `note`."""
    cells = [cell.strip().removeprefix("\ufeff") for cell in header]
    explicit_names = set(cells)
    last_suffixes: dict[str, int] = {}
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = stem = cell or f"column_{number}"
        while name in names or (name != cell and name in explicit_names):
            last_suffixes[stem] = last_suffixes.get(stem, 1) + 1
            name = f"{stem}_{last_suffixes[stem]}"
        names[name] = None
    return list(names)
