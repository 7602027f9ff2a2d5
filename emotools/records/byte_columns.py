"""Columns of byte strings without a Python object for each row, from which output lines are assembled."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from emotools.arrays import Array, BoolArray, IntArray, find_line_ends
from emotools.kernels.json_text import BLOCK_BYTES, gather_spans
from emotools.streams.serialization import to_json


class ByteColumn(NamedTuple):
    """Row i is `data[starts[i]:ends[i]]`. Rows may overlap."""

    data: bytes | bytearray
    starts: IntArray
    ends: IntArray

    @classmethod
    def from_list(cls, rows: Sequence[bytes]) -> Self:
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        ends = lengths.cumsum()
        return cls(b"".join(rows), ends - lengths, ends)

    @classmethod
    def from_terminated(cls, data: bytes, terminator: bytes) -> Self:
        """Return the rows of `data`, each of which is followed by the byte `terminator`."""
        ends = find_line_ends(data, terminator)
        return cls(data, np.append(0, ends + 1)[:-1], ends)

    @classmethod
    def from_numbers(cls, numbers: Array) -> Self:
        """Return the JSON of each element of `numbers`, in C order. NaN is null."""
        return cls.from_terminated(to_json(numbers.ravel())[1:-1] + b"," * bool(numbers.size), b",")

    @classmethod
    def from_scalars(cls, values: list[Any]) -> Self:
        """Return the JSON of each of `values`, none of which is a list or a dict."""
        try:  # one call, since each result of orjson.dumps allocates a large buffer
            data, starts, ends = cls.from_terminated(orjson.dumps(values, option=orjson.OPT_INDENT_2), b"\n")
        except TypeError:  # a lone surrogate, or an integer beyond 64 bits
            return cls.from_list(list(map(to_json, values)))
        ends[:-1] -= len(b",")
        return cls(data, starts[1:] + len(b"  "), ends[1:])

    def select_rows(self, rows: Any) -> Self:
        """Return the rows at an index array or a slice."""
        return type(self)(self.data, self.starts[rows], self.ends[rows])

    def clear_rows(self, mask: BoolArray) -> Self:
        """Return a column that is empty where `mask` is true."""
        return type(self)(self.data, self.starts, np.where(mask, self.starts, self.ends))

    def to_list(self) -> list[bytes]:
        return list(
            map(bytes(self.data).__getitem__, map(slice, self.starts.tolist(), self.ends.tolist(), strict=True))
        )


def choose_rows(choices: Sequence[bytes], indices: Array) -> ByteColumn:
    """Return the element of `choices` for each of `indices`, which may be Boolean."""
    return ByteColumn.from_list(choices).select_rows(indices.astype(np.int64, copy=False))


def concatenate_columns(parts: Sequence[ByteColumn | bytes], row_count: int) -> ByteColumn:
    """Return the row-wise concatenation of `parts`, with its rows back to back. Bytes stand for a constant column."""
    starts, lengths = np.empty((2, len(parts), row_count), np.int64)
    offset_by_id: dict[int, int] = {}  # columns often share their data
    buffers, size = [], 0
    for index, part in enumerate(parts):
        data, part_starts, part_ends = (part, 0, len(part)) if isinstance(part, bytes) else part
        if id(data) not in offset_by_id:
            offset_by_id[id(data)], size = size, size + len(data)
            buffers.append(data)
        np.add(part_starts, offset_by_id[id(data)], out=starts[index])
        np.subtract(part_ends, part_starts, out=lengths[index])
    ends = np.append(0, lengths.sum(axis=0).cumsum())
    output = bytearray(int(ends[-1]) + BLOCK_BYTES)
    gather_spans(output, b"".join([*buffers, bytes(BLOCK_BYTES)]), starts, lengths)
    del output[-BLOCK_BYTES:]
    return ByteColumn(output, ends[:-1], ends[1:])


def join_lists(items: ByteColumn, offsets: IntArray, suffix: ByteColumn | bytes = b"") -> ByteColumn:
    """Return a JSON list for each interval of `offsets`, of those `items` and then `suffix`.

    `items` lie back to back. Each of them, and `suffix`, is empty or starts with a comma.
    """
    bounds = np.append(0, items.ends)[offsets]
    contents = ByteColumn(items.data, np.minimum(bounds[:-1] + 1, bounds[1:]), bounds[1:])
    return concatenate_columns([b"[", contents, suffix, b"]"], len(offsets) - 1)


def replace_with_null(column: ByteColumn, is_null: BoolArray) -> ByteColumn:
    """Return `column` with null in the rows where `is_null` is true."""
    if not is_null.any():
        return column
    end = len(column.data)
    return ByteColumn(
        column.data + b"null", np.where(is_null, end, column.starts), np.where(is_null, end + 4, column.ends)
    )
