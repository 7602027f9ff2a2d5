"""Result rows held as columns, which convert to dicts or directly to JSON lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from emotools.arrays import FloatArray, IntArray
from emotools.records.byte_columns import ByteColumn, choose_rows, concatenate_columns, replace_with_null
from emotools.scales import round_scores
from emotools.streams.serialization import to_json

Row = dict[str, Any]


@dataclass(frozen=True)
class DimensionColumn:
    """For each row, an object of the dimensions with a non-zero count, or null if there are none. NaN is null."""

    names: Sequence[str]
    values: FloatArray  # (rows, dimensions), or (rows, dimensions, 2) for intervals
    counts: FloatArray  # (rows, dimensions)

    def _find_nulls(self) -> Any:
        return np.isnan(self.values if self.values.ndim == 2 else self.values[..., 0])

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Row | None]:
        cells = round_scores(self.values).tolist()
        for row, column in np.argwhere(self._find_nulls()).tolist():
            cells[row][column] = None
        objects: list[Row | None] = [dict(zip(self.names, row, strict=False)) or None for row in cells]
        for row in (self.counts == 0).any(axis=1).nonzero()[0].tolist():
            members = zip(self.names, cells[row], self.counts[row], strict=True)
            objects[row] = {name: cell for name, cell, count in members if count} or None
        return iter(objects)

    def serialize_parts(self) -> list[ByteColumn | bytes]:
        """Return the columns whose concatenation is the JSON of each row's object."""
        numbers, is_null = ByteColumn.from_numbers(round_scores(self.values)), self._find_nulls()
        dimension_count = len(self.names)
        parts: list[ByteColumn | bytes] = []
        is_open = np.zeros(len(self.values), bool)
        for index, name in enumerate(self.names):
            if self.values.ndim == 2:
                values = numbers.select_rows(np.s_[index::dimension_count])
            else:  # the bounds of an interval are adjacent, with a comma between them
                bounds = np.s_[2 * index :: 2 * dimension_count]
                pairs = ByteColumn(numbers.data, numbers.starts[bounds], numbers.ends[1:][bounds])
                values = replace_with_null(concatenate_columns([b"[", pairs, b"]"], len(is_open)), is_null[:, index])
            is_absent, label = self.counts[:, index] == 0, to_json(name) + b":"
            parts += (
                choose_rows([b"{" + label, b"," + label], is_open).clear_rows(is_absent),
                values.clear_rows(is_absent),
            )
            is_open |= ~is_absent
        return [*parts, choose_rows([b"null", b"}"], is_open)]


ReportColumns = dict[str, list[Any] | DimensionColumn]  # a column for each key of the rows


def iterate_rows(columns: ReportColumns) -> Iterator[Row]:
    """Transpose `columns`."""
    return (dict(zip(columns, cells, strict=False)) for cells in zip(*columns.values(), strict=True))


def _serialize_column(column: list[Any] | DimensionColumn) -> list[ByteColumn | bytes]:
    if isinstance(column, DimensionColumn):
        return column.serialize_parts()
    if set(map(type, column)) <= {int, float, str, NoneType}:
        return [ByteColumn.from_scalars(column)]
    return [ByteColumn.from_list(list(map(to_json, column)))]


def serialize_rows(columns: ReportColumns) -> bytes | bytearray:
    """Return the rows of `columns` as JSON lines, without building the rows."""
    parts: list[ByteColumn | bytes] = []
    for name, column in columns.items():
        parts += b"%b%b:" % (b"," if parts else b"{", to_json(name)), *_serialize_column(column)
    return concatenate_columns([*parts, b"}\n"], len(column)).data


@dataclass(frozen=True)
class RowBatch:
    """Rows in partitions that each have one set of keys. `order` has the output order of their concatenation."""

    partitions: Sequence[ReportColumns]
    order: IntArray

    def __len__(self) -> int:
        return len(self.order)

    def __iter__(self) -> Iterator[Row]:
        rows = list(chain.from_iterable(map(iterate_rows, self.partitions)))
        return map(rows.__getitem__, self.order.tolist())

    def serialize_lines(self) -> bytes:
        """Return the rows as JSON lines."""
        lines = ByteColumn.from_terminated(b"".join(map(serialize_rows, self.partitions)), b"\n")
        return bytes(concatenate_columns([lines.select_rows(self.order), b"\n"], len(self)).data)
