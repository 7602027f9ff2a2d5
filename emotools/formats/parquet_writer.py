"""Write a Parquet file."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import Any

from emotools.errors import import_extra
from emotools.formats.flatten import Cell, Column
from emotools.formats.table_writer import (
    TableBatch,
    TableWriter,
    escape_surrogates,
    expand_column,
    format_cells,
    read_chunks,
)

MAX_GROUP_ROWS, MAX_GROUP_CELLS = 32_768, 1 << 25
# In order of preference, each Arrow type with the cell types that it holds exactly.
_CELL_TYPES_BY_ARROW_TYPE = {
    "string": set(),
    "bool": {"bool"},
    "int64": {"short_integer", "int64"},
    "float64": {"short_integer", "float64"},
}


def _get_cell_type(cell: Cell) -> str:
    if not isinstance(cell, bytes):
        return "bool" if isinstance(cell, bool) else "string"
    if not cell.lstrip(b"-").isdigit():
        return "float64"
    return "short_integer" if len(cell) < 16 else "int64" if len(cell) < 21 and abs(int(cell)) < 1 << 63 else "string"


def _iterate_row_groups(batches: Iterator[TableBatch], group_size: int) -> Iterator[TableBatch]:
    """Regroup the rows by `group_size`, so that the file does not depend on where the batches end."""
    columns: dict[str, Any] = {}
    row_count = 0
    for batch in batches:
        start = 0
        while start < batch.row_count:
            end, offset = min(batch.row_count, start + group_size - row_count), row_count - start
            for name, (rows, cells) in batch.columns.items():
                if (first := bisect_left(rows, start)) < (last := bisect_left(rows, end)):
                    column = columns.setdefault(name, Column([], []))
                    column.rows.extend(map(offset.__add__, rows[first:last]))
                    column.cells.extend(cells[first:last])
            row_count, start = end + offset, end
            if row_count == group_size:
                yield TableBatch(row_count, columns)
                columns, row_count = {}, 0
    if row_count:
        yield TableBatch(row_count, columns)


class ParquetWriter(TableWriter):
    """Gives each column the first Arrow type that holds all its values exactly, or else string."""

    is_binary = True

    def __init__(self, fields: Sequence[str] = ()) -> None:
        super().__init__(fields)
        self._arrow, self._parquet = import_extra("pyarrow", "tables"), import_extra("pyarrow.parquet", "tables")

    def collect_column_metadata(self, name: str, cells: list[Cell]) -> set[Any]:
        return set(map(_get_cell_type, set(cells) - {None}))

    def encode_cells(self, cells: list[Cell]) -> list[str | None]:
        texts = format_cells(cells)
        return [None if cell is None else escape_surrogates(text) for cell, text in zip(cells, texts, strict=True)]

    def _get_arrow_type(self, name: str) -> str:
        candidates = _CELL_TYPES_BY_ARROW_TYPE.items()
        return next(
            (arrow_type for arrow_type, cell_types in candidates if self.metadata[name] <= cell_types), "string"
        )

    def _build_arrays(self, group: TableBatch, type_by_name: dict[str, str]) -> list[Any]:
        null_arrays = {
            arrow_type: self._arrow.nulls(group.row_count, arrow_type) for arrow_type in _CELL_TYPES_BY_ARROW_TYPE
        }
        return [
            self._arrow.array(expand_column(group.columns[name], group.row_count, None), "string").cast(arrow_type)
            if name in group.columns
            else null_arrays[arrow_type]
            for name, arrow_type in type_by_name.items()
        ]

    def write_batches(self, index_by_name: dict[str, int], batches: Iterator[TableBatch]) -> Iterator[bytes]:
        type_by_name = {name: self._get_arrow_type(name) for name in index_by_name}
        schema = self._arrow.schema(
            [(escape_surrogates(name), arrow_type) for name, arrow_type in type_by_name.items()]
        )
        group_size = min(MAX_GROUP_ROWS, 1 + MAX_GROUP_CELLS // (len(type_by_name) or 1))
        with TemporaryFile() as file:
            with self._parquet.ParquetWriter(file, schema, compression="zstd") as writer:
                for group in _iterate_row_groups(batches, group_size):
                    writer.write_table(self._arrow.table(self._build_arrays(group, type_by_name), schema=schema))
            yield from read_chunks(file)
