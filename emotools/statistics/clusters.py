"""Sums for each pair of cluster and group, in constant memory: sorted runs spill to a temporary file."""

import os
import weakref
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emotools.arrays import FloatArray, IntArray
from emotools.statistics.sums import StatisticKey, Sums, get_numeric_keys

SPLIT_ID = "split_id"
NO_CLUSTER = 0  # the cluster id of a record that is independent of all others
MAX_BUFFER_BYTES = 4 << 20
_KEY_BYTES = 32
_BUCKET_BITS = 12
_BUCKET_STARTS = np.arange(-(1 << _BUCKET_BITS - 1), 1 << _BUCKET_BITS - 1) << 64 - _BUCKET_BITS


def mix_bits(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Apply SplitMix64's finalizer, a bijection in which every input bit affects every output bit."""
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> 31


def hash_cluster_values(values: Sequence[Any], *, nulls_are_independent: bool) -> IntArray:
    """Return a 64-bit id for each value of `read_group_column`. Partials store them, so the hash must never change.

    With `nulls_are_independent`, None and "" give NO_CLUSTER; otherwise each is a cluster like any other value.
    """
    # 0xFF occurs in no encoded string, so 1 and "1" differ.
    keys = [value.encode("utf-8", "surrogatepass") if type(value) is str else b"\xff%r" % (value,) for value in values]
    if max(map(len, keys), default=0) > _KEY_BYTES:
        keys = [key if len(key) <= _KEY_BYTES else blake2b(key, digest_size=_KEY_BYTES).digest() for key in keys]
    hashes = np.ones(len(keys), np.uint64)
    for lane in np.array(keys, f"S{_KEY_BYTES}").view("<u8").reshape(-1, _KEY_BYTES // 8).T:
        hashes = mix_bits(hashes ^ lane)
    if nulls_are_independent and (None in values or "" in values):
        hashes[[value is None or value == "" for value in values]] = NO_CLUSTER
    return hashes.view(np.int64)


class ClusterCells(NamedTuple):
    """A cell holds the scores of one cluster in one group."""

    statistics: Sequence[StatisticKey]
    cluster_ids: IntArray
    group_ids: IntArray
    sums: FloatArray  # (cells, statistics, 2): count and sum; integers, so exact up to 2**53

    @property
    def byte_count(self) -> int:
        return self.cluster_ids.nbytes + self.group_ids.nbytes + self.sums.nbytes

    def select_rows(self, rows: Any) -> ClusterCells:
        """Return the cells at `rows`: a slice, a mask or indices."""
        return ClusterCells(self.statistics, self.cluster_ids[rows], self.group_ids[rows], self.sums[rows])


def rank_sorted_values(values: IntArray) -> IntArray:
    """Return the dense rank, from 0, of each of the sorted `values`."""
    ranks = np.zeros(len(values), np.int64)
    np.cumsum(values[1:] != values[:-1], out=ranks[1:])
    return ranks


def make_cells(terms: Sums, cluster_ids: IntArray, group_ids: IntArray) -> ClusterCells:
    """Return the merged cells of the rows of `terms` whose cluster id is not NO_CLUSTER."""
    statistics = get_numeric_keys(terms)
    sums = np.empty((len(cluster_ids), len(statistics), 2))
    for index, statistic in enumerate(statistics):
        sums[:, index] = terms[statistic][:, :2]
    cells = ClusterCells(statistics, cluster_ids, group_ids, sums)
    return merge_cells([cells if cluster_ids.all() else cells.select_rows(cluster_ids != NO_CLUSTER)], statistics)


def merge_cells(parts: Sequence[ClusterCells], statistics: Sequence[StatisticKey]) -> ClusterCells:
    """Return one cell for each pair in `parts`, sorted by cluster and then group, with the columns `statistics`."""
    cluster_ids = np.concatenate([part.cluster_ids for part in parts])
    group_ids = np.concatenate([part.group_ids for part in parts])
    sums, offset = np.zeros((len(cluster_ids), len(statistics), 2)), 0
    for part in parts:
        columns = slice(None) if part.statistics == statistics else list(map(statistics.index, part.statistics))
        sums[offset : offset + len(part.sums), columns] = part.sums
        offset += len(part.sums)
    order = cluster_ids.argsort()
    keys = rank_sorted_values(cluster_ids[order]) * (group_ids.max(initial=0) + 1) + group_ids[order]
    key_order = keys.argsort(kind="stable")
    order, starts = order[key_order], np.flatnonzero(np.diff(keys[key_order], prepend=-1))
    sums = sums.take(order, axis=0)
    if len(starts) < len(order):
        sums, order = np.add.reduceat(sums, starts), order[starts]
    return ClusterCells(statistics, cluster_ids[order], group_ids[order], sums)


class _SortedRun(NamedTuple):
    statistics: Sequence[StatisticKey]
    file_offset: int
    bucket_offsets: NDArray[np.int32]  # the first row of each hash bucket, then the row count


def _make_row_dtype(statistic_count: int) -> np.dtype[np.void]:
    return np.dtype([("cluster_id", np.int64), ("group_id", np.int64), ("sums", np.float64, (statistic_count, 2))])


class ClusterStore:
    """An external merge sort of cells by cluster id."""

    def __init__(self) -> None:
        self._statistics: set[StatisticKey] = set()
        self._buffer: list[ClusterCells] = []
        self._buffer_bytes = 0
        self._runs: list[_SortedRun] = []
        self._file: IO[bytes] | None = None

    def __bool__(self) -> bool:
        return bool(self._buffer or self._runs)

    def add_cells(self, cells: ClusterCells) -> None:
        """Add `cells` in any order; a pair may occur any number of times."""
        if not len(cells.cluster_ids):
            return
        self._statistics.update(cells.statistics)
        self._buffer.append(cells)
        self._buffer_bytes += cells.byte_count
        if self._buffer_bytes > MAX_BUFFER_BYTES:
            self._compact_buffer()
            if self._buffer_bytes > MAX_BUFFER_BYTES // 2:
                self._spill_buffer()

    def _compact_buffer(self) -> None:
        self._buffer = [merge_cells(self._buffer, sorted(self._statistics))]
        self._buffer_bytes = self._buffer[0].byte_count

    def _spill_buffer(self) -> None:
        from tempfile import TemporaryFile

        from emotools.streams.spool import write_temporary_file

        cells, self._buffer_bytes = self._buffer.pop(), 0
        rows = np.empty(len(cells.sums), _make_row_dtype(len(cells.statistics)))
        rows["cluster_id"], rows["group_id"], rows["sums"] = cells[1:]
        bucket_offsets = np.append(cells.cluster_ids.searchsorted(_BUCKET_STARTS), len(rows)).astype(np.int32)
        if self._file is None:
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._runs.append(_SortedRun(cells.statistics, self._file.tell(), bucket_offsets))
        write_temporary_file(self._file, rows.view(np.uint8).data)

    def _read_buckets(self, run: _SortedRun, first_bucket: int, end_bucket: int) -> ClusterCells:
        assert self._file
        dtype = _make_row_dtype(len(run.statistics))
        start, end = int(run.bucket_offsets[first_bucket]), int(run.bucket_offsets[end_bucket])
        data = os.pread(self._file.fileno(), (end - start) * dtype.itemsize, run.file_offset + start * dtype.itemsize)
        rows = np.frombuffer(data, dtype)
        return ClusterCells(run.statistics, rows["cluster_id"], rows["group_id"], rows["sums"])

    def iterate_chunks(self, statistics: Sequence[StatisticKey]) -> Iterator[ClusterCells]:
        """Yield merged cells in order of cluster id, with the columns `statistics`. No cluster spans two chunks."""
        if not self._runs:
            yield from [merge_cells(self._buffer, statistics)] if self._buffer else []
            return
        if self._buffer:
            self._compact_buffer()
            self._spill_buffer()
        row_offsets = np.zeros(len(_BUCKET_STARTS) + 1, np.int64)
        for run in self._runs:
            row_offsets += run.bucket_offsets
        chunk_numbers = row_offsets[:-1] * _make_row_dtype(len(statistics)).itemsize // MAX_BUFFER_BYTES
        first_buckets = np.flatnonzero(np.diff(chunk_numbers, prepend=-1)).tolist()
        for first_bucket, end_bucket in pairwise([*first_buckets, len(_BUCKET_STARTS)]):
            yield merge_cells([self._read_buckets(run, first_bucket, end_bucket) for run in self._runs], statistics)
