"""Detect the dialect of CSV and TSV, and parse their rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, tee
from typing import Any, NamedTuple

from emotools.errors import DataError
from emotools.formats.header import MAX_TITLE_ROWS, SAMPLE_ROWS, Row, find_numeric_columns, is_numeric

DELIMITERS = "\t;|,"
NO_DELIMITER = "\x1f"  # for a table with one column: no saved table contains it
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_COLUMN_NAME = re.compile(r"[^\W\d][\w.()/%#-]*(?: [\w.()/%#-]+){0,2}(?<!\.)")
_MIN_AGREEMENT = 0.5
_MAX_CELL_LENGTH = 64 << 20


class QuotingError(DataError):
    """Quotes that are unbalanced, or that seem to join separate rows."""


class Dialect(NamedTuple):
    """How a table is written. `is_padded`: spaces surround the delimiters. `width`: the usual cell count."""

    delimiter: str
    has_quotes: bool = True
    is_padded: bool = False
    width: int = 1


class _Candidate(NamedTuple):
    agreement: float  # the share of the sample's rows that the dialect explains
    is_unlike_prose: bool
    dialect: Dialect


def _make_reader(lines: Iterable[str], dialect: Dialect, *, strict: bool = True) -> Any:
    if dialect.is_padded and dialect.has_quotes:
        # The csv module skips spaces before an opening quote, but rejects them after a closing one.
        delimiter = re.escape(dialect.delimiter)
        padding = re.compile(rf'((?:(?:^|(?<={delimiter})) *+"|^)(?:[^"]++|"")*+") +(?=[{delimiter}\r\n]|$)')
        lines = (padding.sub(r"\1", line) if '" ' in line else line for line in lines)
    return csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.is_padded,
        strict=strict,
    )


def _parse_sample(sample: list[str], dialect: Dialect, *, strict: bool = True) -> tuple[list[list[str]], bool]:
    """The non-empty rows before the first quoting error, and whether there is no such error."""
    rows: list[list[str]] = []
    try:
        rows.extend(row for row in _make_reader(sample, dialect, strict=strict) if "".join(row).strip())
    except csv.Error as error:
        return rows, len(sample) == SAMPLE_ROWS and "unexpected end" in str(error)
    return rows, True


def _is_padded_row(cells: list[str]) -> bool:
    spaced = [left.endswith(" ") or right.startswith(" ") for left, right in pairwise(cells) if right.strip()]
    return bool(spaced) and all(spaced)


def _is_padded_table(rows: list[list[str]]) -> bool:
    if rows and not _is_padded_row(rows[0]) and len(set(map(len, rows))) == 1 and all(map(str.strip, rows[0][1:2])):
        return False  # below a header without padding, spaces belong to the cells
    if sum(map(_is_padded_row, rows)) > 0.8 * len(rows):
        return True
    # Some writers pad every cell but a quoted one.
    padded_count = sum(any(cell.startswith(" ") for cell in row[1:]) for row in rows)
    return 2 * padded_count > len(rows) > 1 and _is_padded_row(rows[0])


def _has_evident_header(sample: list[str], dialect: Dialect) -> bool:
    """Whether one of the first rows names the columns of those below it. Prose does not pass."""
    rows = [row for row in _parse_sample(sample, dialect, strict=False)[0] if not row[0].startswith("# ")]
    for index, header in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        body, width = rows[index + 1 :], len(header)
        names = [cell.strip(' "') for cell in header if cell.strip()]
        if width < 2 or len(body) < max(1, index) or not names or any(map(is_numeric, names)):
            continue
        if sum(len(row) >= width for row in body) < 0.8 * len(body):
            continue
        is_exact = sum(len(row) == width for row in body) >= 0.9 * len(body)
        are_names = all(map(_COLUMN_NAME.fullmatch, names))
        word_count = max(len(name.split()) for name in names)
        has_numbers = any(header[column].strip() for column in find_numeric_columns(body, width))
        if dialect.is_padded or any(cell.startswith(" ") for cell in header[1:]):
            if has_numbers and is_exact and are_names and len(body) > (word_count > 1 or not names[0].islower()):
                return True
        elif has_numbers and (are_names or (is_exact and len(body) > 1)):
            return True
        elif are_names and word_count <= (3 if width > 2 else 2 if dialect.delimiter in ",\t" else 1):
            if 2 * sum(not row[1].startswith(" ") for row in body if len(row) > 1) > len(body):
                return True
    return False


def is_delimited_table(lines: list[str], delimiters: str = DELIMITERS) -> bool:
    """Whether `lines`, the start of an input with or without line ends, are evidently a table with a header."""
    sample = lines[:SAMPLE_ROWS]
    for delimiter in delimiters:
        if sum(delimiter in line for line in sample) > 1:
            for has_quotes, is_padded in ((True, False), (False, False), (True, True)):
                if _has_evident_header(sample, Dialect(delimiter, has_quotes, is_padded)):
                    return True
    return False


def _evaluate_delimiter(sample: list[str], delimiter: str) -> _Candidate:
    """The best dialect with `delimiter`, and how well it explains `sample`."""
    split_rows = [row for row in _parse_sample(sample, Dialect(delimiter), strict=False)[0] if len(row) > 1]
    dialect = Dialect(delimiter, is_padded=delimiter != " " and _is_padded_table(split_rows))
    rows, has_valid_quotes = _parse_sample(sample, dialect)
    if not has_valid_quotes and delimiter in {"\t", NO_DELIMITER}:  # often written with no quoting at all
        rows = _parse_sample(sample, dialect._replace(has_quotes=False))[0]
        has_multiline_cells = any("\n" in "".join(row) for row in _parse_sample(sample, dialect)[0])
        dialect = dialect._replace(has_quotes=has_multiline_cells and len(set(map(len, rows))) > 1)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return _Candidate(0.0, False, dialect)
    width, count = max(widths.items(), key=lambda item: (item[1], item[0]))
    dialect = dialect._replace(width=width)
    first_index = next(index for index, row in enumerate(rows) if len(row) > 1)
    # Titles may lack the delimiter, and typed rows may lack their last empty cells.
    short_count = sum(number for size, number in widths.items() if size < len(rows[first_index]) and size != width)
    agreement = (count + 0.9 * (short_count + min(first_index, count, 5))) / len(rows)
    agreement *= 1 if has_valid_quotes else 0.95

    later_cells = [cell for row in split_rows for cell in row[1:] if cell]
    is_like_prose = delimiter in ",;" and 2 * sum(cell[0] == " " for cell in later_cells) > len(later_cells)
    # Prose has no space before a comma.
    if is_like_prose and 2 * sum(row[0].endswith(" ") for row in split_rows) > len(split_rows):
        is_like_prose = False
    if is_like_prose and (first_index or count < len(rows)):
        has_title = first_index and any(not line.strip() for line in sample[: first_index + 1])
        if not (has_title and count == len(rows) - first_index):
            agreement = 0.0
    if agreement < _MIN_AGREEMENT or is_like_prose:
        # Unquoted delimiters in the cells must give errors, not a table with one column.
        if is_delimited_table(sample, delimiter):
            agreement = max(agreement, _MIN_AGREEMENT)
    return _Candidate(agreement, not is_like_prose, dialect)


def detect_dialect(sample: list[str], name: str, delimiters: str = DELIMITERS) -> tuple[Dialect, float]:
    """The dialect of the lines in `sample`, and a confidence from 0 to 1. `name` is the input's name, for errors."""
    csv.field_size_limit(_MAX_CELL_LENGTH)
    candidates = [_evaluate_delimiter(sample, delimiter) for delimiter in delimiters]
    best = max(candidates, key=lambda candidate: candidate[:2])
    if best.agreement < _MIN_AGREEMENT:
        return _evaluate_delimiter(sample, NO_DELIMITER).dialect, 0.0
    ties = [candidate.dialect.delimiter for candidate in candidates if candidate[:2] == best[:2]]
    if len(ties) > 1 and best.dialect.delimiter != "\t":
        raise DataError(f"{name}: the separator could be {' or '.join(map(repr, ties))}; give `delimiter`")
    return best.dialect, best.agreement * (1 if best.is_unlike_prose else 0.9)


def _split_complete_rows(lines: Iterable[str], first_line: int, dialect: Dialect) -> list[Row]:
    """A row for each non-empty line, with quotes as text; no rows unless each has the table's width."""
    rows = []
    for number, line in enumerate(lines, first_line):
        if line.strip():
            rows.append(Row(number, line.rstrip("\r\n").split(dialect.delimiter)))
    return rows if all(len(row.cells) == dialect.width for row in rows) else []


def _has_stray_quote(lines: list[str], dialect: Dialect) -> bool:
    """Whether `lines`, which parse as one row, are more likely several rows between two unrelated quotes."""
    if dialect.delimiter not in lines[0]:
        return False
    if dialect.delimiter == "\t":
        return len(_split_complete_rows(lines, 0, dialect)) > 1
    # Commas are common in multiline text, so the evidence is a column that counts the lines.
    rows = [line.strip().split(dialect.delimiter) for line in lines if line.strip()]
    if len(rows) < 2 or min(map(len, rows)) < dialect.width:
        return False
    for index in (0, -1):
        cells = [row[index].strip() for row in rows]
        if all(cell.isdecimal() and len(cell) < 20 for cell in cells):
            if all(int(first) + 1 == int(second) for first, second in pairwise(cells)):
                return True
    return False


def _parse_rows(lines: Iterator[str], dialect: Dialect, name: str, *, trusts_quotes: bool) -> Iterator[Row]:
    lines, consumed_lines = tee(lines)
    reader = _make_reader(lines, dialect)
    line = 1
    while True:
        try:
            for cells in reader:
                if reader.line_num == line:
                    next(consumed_lines)
                    yield Row(line, cells)
                    line += 1
                    continue
                row_lines = list(islice(consumed_lines, reader.line_num - line + 1))
                if not trusts_quotes and _has_stray_quote(row_lines, dialect):
                    raise QuotingError(
                        f"{name}:{line}: the quote on this line joins lines {line} to {reader.line_num}, which look "
                        "like separate rows; give `no_quotes` if they are, or `quotes` if they are one row"
                    )
                yield Row(line, cells)
                line = reader.line_num + 1
            return
        except csv.Error as error:
            rows = _split_complete_rows(islice(consumed_lines, reader.line_num - line + 1), line, dialect)
            if trusts_quotes or not rows or dialect.delimiter not in {"\t", NO_DELIMITER}:
                raise QuotingError(
                    f"{name}:{line}: a quoted cell that starts here is not closed properly ({error}); "
                    "if quotes are part of the text, give `no_quotes`"
                ) from None
            yield from rows
            line = reader.line_num + 1


def read_delimited_rows(
    lines: Iterator[str], name: str, delimiter: str | None = None, *, has_quotes: bool | None = None
) -> Iterator[Row]:
    """All rows of `lines`, empty ones too. A `delimiter` or `has_quotes` of None is detected from the first lines."""
    csv.field_size_limit(_MAX_CELL_LENGTH)
    sample = list(islice(lines, SAMPLE_ROWS))
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        delimiter, sample[0] = hint[1], "\n"
    dialect = _evaluate_delimiter(sample, delimiter).dialect if delimiter else detect_dialect(sample, name)[0]
    if has_quotes is not None:
        dialect = dialect._replace(has_quotes=has_quotes)
    rows = _parse_rows(chain(sample, lines), dialect, name, trusts_quotes=bool(has_quotes))
    if dialect.is_padded:
        return (Row(line, [cell.strip(" ") for cell in cells]) for line, cells in rows)
    return rows
