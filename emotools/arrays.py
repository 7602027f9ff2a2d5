"""Array types and helpers for the layers that process whole batches."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

DATA_DIRECTORY = Path(__file__).parent / "data"


def concatenate_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Return the concatenation of `range(start, start + length)` for each pair, with shape (sum(lengths),)."""
    ends = np.add.accumulate(lengths)
    indices: IntArray = (starts - ends + lengths).repeat(lengths) + np.arange(ends[-1] if len(ends) else 0)
    return indices


def sum_segments(values: Array, offsets: IntArray) -> Array:
    """Return the sum of `values[offsets[i]:offsets[i + 1]]` for each i. The last offset is `len(values)`.

    The result has shape (len(offsets) - 1, *values.shape[1:]). An empty segment sums to 0.
    """
    starts = offsets[:-1]
    is_nonempty = starts < offsets[1:]
    if np.count_nonzero(is_nonempty) == len(is_nonempty):
        return np.add.reduceat(values, starts)
    sums = np.zeros((len(starts), *values.shape[1:]), values.dtype)
    sums[is_nonempty] = np.add.reduceat(values, starts[is_nonempty])
    return sums


def get_segment_ids(offsets: IntArray) -> IntArray:
    """Return the index of the segment that contains each element, with shape (offsets[-1] - offsets[0],)."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def find_line_ends(data: bytes | bytearray, terminator: bytes = b"\n") -> IntArray:
    """Return the offsets of the byte `terminator` in `data`, with shape (lines,)."""
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(terminator))


def lookup_indices(index_by_key: Mapping[str, int], keys: Sequence[str], default: int) -> IntArray:
    """Return `index_by_key.get(key, default)` for each of `keys`, with shape (len(keys),)."""
    return np.fromiter(map(index_by_key.get, keys, repeat(default)), np.int64, len(keys))


def pack_strings(strings: list[str]) -> NDArray[np.uint8]:
    """Return `strings`, which must contain no line feed, as one array of UTF-8 bytes for an npz file."""
    return np.frombuffer("\n".join(strings).encode(), np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    """Invert `pack_strings`."""
    return packed.tobytes().decode().split("\n") if len(packed) else []
