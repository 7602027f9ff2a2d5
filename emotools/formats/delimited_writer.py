"""Write CSV and TSV."""

import codecs
import re
from collections.abc import Iterator, Sequence

from emotools.errors import escape_control_characters
from emotools.formats.flatten import Cell, Column
from emotools.formats.table_writer import TableBatch, TableWriter, format_cells, join_rows

_FORMULA = re.compile(r"(?:\s*+[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])(?<!\A[+-](?=\d[\d.,]*+(?:[eE][+-]?\d++)?\Z))")
_CELL_SEPARATOR = b"\xff"  # never occurs in UTF-8


class DelimitedWriter(TableWriter):
    """Quotes as `csv.writer` does, which is several times slower because it inspects one character at a time."""

    def __init__(
        self, fields: Sequence[str], delimiter: str, *, is_verbatim: bool, has_bom: bool, is_terminal: bool
    ) -> None:
        super().__init__(fields)
        self._delimiter, self._is_verbatim = delimiter, is_verbatim
        self._has_bom, self._is_terminal = has_bom, is_terminal

    def _quote_texts(self, texts: list[str]) -> list[str]:
        delimiter = self._delimiter
        return [
            '"' + text.replace('"', '""') + '"'
            if delimiter in text or '"' in text or "\n" in text or "\r" in text
            else text
            for text in texts
        ]

    def encode_cells(self, cells: list[Cell]) -> bytes:
        types = set(map(type, cells))
        if types == {bytes}:
            return _CELL_SEPARATOR.join(cells)  # type: ignore[arg-type]
        if str in types and not self._is_verbatim:
            # The pattern is the expensive test, and most texts start with a letter.
            cells = [
                f"'{cell}" if type(cell) is str and not cell[:1].isalnum() and _FORMULA.match(cell) else cell
                for cell in cells
            ]
        texts: list[str] = cells if types == {str} else format_cells(cells)  # type: ignore[assignment]
        if self._is_terminal:
            texts = list(map(escape_control_characters, texts))
        if str in types:
            texts = self._quote_texts(texts)
        return _CELL_SEPARATOR.join([text.encode("utf-8", "backslashreplace") for text in texts])

    def write_batches(self, index_by_name: dict[str, int], batches: Iterator[TableBatch]) -> Iterator[bytes]:
        # A row of one empty cell is quoted, since readers skip blank lines.
        join_cells = self._delimiter.encode().join if len(index_by_name) > 1 else lambda cells: cells[0] or b'""'
        yield codecs.BOM_UTF8 * self._has_bom
        if index_by_name:
            yield join_cells(self.encode_cells(list(index_by_name)).split(_CELL_SEPARATOR)) + b"\n"
        for row_count, encoded_columns in batches:
            columns = {
                name: Column(rows, data.split(_CELL_SEPARATOR)) for name, (rows, data) in encoded_columns.items()
            }
            yield from join_rows(TableBatch(row_count, columns), index_by_name, b"", join_cells)
