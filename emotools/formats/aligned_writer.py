"""Write a table with aligned columns, for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from emotools.errors import escape_control_characters
from emotools.formats.flatten import Cell
from emotools.formats.table_writer import TableBatch, TableWriter, format_cells, join_rows
from emotools.formats.terminal import format_aligned_line, get_display_width

MAX_PADDED_WIDTH = 60


class AlignedWriter(TableWriter):
    """Pads each column to its widest cell, and aligns a column without text to the right."""

    def collect_column_metadata(self, name: str, cells: list[Cell]) -> set[Any]:
        """Return the padded width, and `str` if any cell is text."""
        return {
            min(MAX_PADDED_WIDTH, max(map(get_display_width, self.encode_cells(cells)))),
            *set(map(type, cells)) & {str},
        }

    def encode_cells(self, cells: list[Cell]) -> list[str]:
        return list(map(escape_control_characters, format_cells(cells)))

    def write_batches(self, index_by_name: dict[str, int], batches: Iterator[TableBatch]) -> Iterator[bytes]:
        header = self.encode_cells(list(index_by_name))
        metadata = [self.metadata[name] for name in index_by_name]
        widths = [
            max([get_display_width(title), *values - {str}]) for title, values in zip(header, metadata, strict=True)
        ]
        is_numeric = [str not in values for values in metadata]

        def join_cells(cells: Sequence[str]) -> bytes:
            return format_aligned_line(cells, widths, is_numeric)[:-1].encode()

        if header:
            yield join_cells(header) + b"\n"
        for batch in batches:
            yield from join_rows(batch, index_by_name, "", join_cells)
