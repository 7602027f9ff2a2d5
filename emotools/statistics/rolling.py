"""Rolling statistics over a stream of records. The windows of all groups in a batch are computed together."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import BoolArray, IntArray
from emotools.evaluation.groups import Group, decode_group_value, factorize_values, prepend_group
from emotools.scales import LABEL
from emotools.statistics.accumulators import BatchTerms, StatisticsSettings, check_scorer_ids
from emotools.statistics.clusters import NO_CLUSTER, make_cells, rank_sorted_values
from emotools.statistics.jackknife import ClusteredVariance, compute_clustered_variances
from emotools.statistics.ordering import CHAPTER
from emotools.statistics.report import build_report_columns, count_missing
from emotools.statistics.rows import ReportColumns, RowBatch
from emotools.statistics.sums import (
    RECORD_COUNT,
    SERIES_SHIFT,
    StatisticKey,
    Sums,
    Windows,
    get_numeric_keys,
    resize_column,
)
from emotools.statistics.window_buffer import WindowBuffer, WindowRecords

FLUSH_BATCH_SIZE = 1 << 14
_NEVER = np.iinfo(np.int64).max


class WindowBatch(NamedTuple):
    """The input of a rolling window."""

    terms: BatchTerms
    chapters: Sequence[Any] | None = None  # a value for each record, which its row repeats
    # The records that have each score key, even as null. By default a key appears with its first score.
    has_key: Mapping[str, BoolArray] | None = None


def _get_section(statistic: StatisticKey) -> StatisticKey:
    """Return the part of a row that shows `statistic`: that of a score key, of its labels or of a scorer id."""
    if statistic.is_numeric:
        return StatisticKey(statistic.score_key)
    return StatisticKey(statistic.score_key, LABEL) if statistic.dimension == LABEL else statistic


class RollingWindow:
    """Statistics of the `size` records of its group that are centred on each record.

    A row's `index` is the record's position in the whole input. It has the sections that have appeared in its group by
    the end of its window, wherever a batch ends. Rows with fewer than `min_n` scores are omitted.
    """

    def __init__(
        self, settings: StatisticsSettings, size: int, *, min_n: int = 0, allow_mixed_scorers: bool = False
    ) -> None:
        self._settings, self._size, self._min_n = settings, size, min_n
        self._lookahead = (size - 1) // 2
        self._allow_mixed_scorers = allow_mixed_scorers
        self._statistics: set[StatisticKey] = set()
        self._buffer = WindowBuffer()
        self._record_count = 0
        self._id_by_group: dict[Group, int] = {}
        # Indexed by group id.
        self._group_values: list[Group] = []
        self._series_lengths = np.zeros(0, np.int64)
        self._first_indices: dict[StatisticKey, IntArray] = {}  # the input index at which each section appears

    def _register_groups(self, groups: Sequence[Group]) -> IntArray:
        for group in groups:
            if group not in self._id_by_group:
                self._id_by_group[group] = len(self._group_values)
                self._group_values.append(tuple(map(decode_group_value, group)))
        if len(self._group_values) > len(self._series_lengths):
            capacity = len(self._group_values) * 3 // 2
            self._series_lengths = resize_column(self._series_lengths, capacity)
            for section, indices in self._first_indices.items():
                self._first_indices[section] = np.append(indices, np.full(capacity - len(indices), _NEVER))
        return np.array(list(map(self._id_by_group.__getitem__, groups)), np.int64)

    def _register_sections(self, records: WindowRecords, has_key: Mapping[str, BoolArray]) -> None:
        masks = {StatisticKey(key): mask for key, mask in has_key.items()}
        for statistic, column in records.terms.items():
            for section in {_get_section(statistic), StatisticKey(statistic.score_key)}:
                masks[section] = masks.get(section, False) | (column[:, 0] != 0)
        for section, mask in masks.items():
            if section not in self._first_indices:
                self._first_indices[section] = np.full(len(self._series_lengths), _NEVER)
            np.minimum.at(self._first_indices[section], records.group_ids[mask], records.input_indices[mask])

    def add_batch(self, batch: WindowBatch) -> RowBatch:
        """Return the rows whose windows `batch` completes, in order of completion. Raise DataError if scorers mix."""
        groups, local_ids, terms, cluster_ids = batch.terms
        self._statistics.update(terms)
        if not self._allow_mixed_scorers:
            check_scorer_ids(self._statistics, self._settings.by)
        group_ids, counts = self._register_groups(groups), np.bincount(local_ids)
        batch_start, record_count = self._record_count, len(local_ids)
        ranks = local_ids.argsort(kind="stable").argsort()
        records = WindowRecords(
            terms,
            group_ids[local_ids],
            ranks + (self._series_lengths[group_ids] - counts.cumsum() + counts)[local_ids],
            batch_start + np.arange(record_count),
            cluster_ids,
            np.fromiter(batch.chapters or [None] * record_count, object, record_count),
        )
        self._record_count += record_count
        self._series_lengths[group_ids] += counts
        self._register_sections(records, batch.has_key or {})
        self._buffer.add_records(records)

        has_rows = np.zeros(len(self._series_lengths), bool)
        has_rows[group_ids] = self._series_lengths[group_ids] > self._lookahead
        records, slots = self._buffer.get_records(has_rows)
        self._buffer.remove_records(slots[self._count_successors(records) >= self._size - 1])
        ends = np.flatnonzero((records.input_indices >= batch_start) & (records.series_indices >= self._lookahead))
        return self._build_rows(records, ends - self._lookahead, records.input_indices[ends])

    def flush_rows(self) -> Iterator[RowBatch]:
        """Yield the remaining rows, whose windows the end of the input truncates, group by group."""
        if not self._lookahead:
            return
        batch_numbers = np.minimum(self._series_lengths, self._size).cumsum() // FLUSH_BATCH_SIZE
        for batch_number in np.unique(batch_numbers):
            records, _ = self._buffer.get_records(batch_numbers == batch_number)
            centers = np.flatnonzero(self._count_successors(records) < self._lookahead)
            yield self._build_rows(records, centers, np.full(len(centers), self._record_count))

    def _count_successors(self, records: WindowRecords) -> IntArray:
        """Return the number of later records in the group of each of `records`."""
        return self._series_lengths[records.group_ids] - records.series_indices - 1

    def _compute_variances(
        self, records: WindowRecords, sums: Sums, windows: Windows
    ) -> dict[StatisticKey, ClusteredVariance]:
        terms, cluster_ids = records.terms, records.cluster_ids
        is_automatic, is_independent = self._settings.cluster is None, cluster_ids == NO_CLUSTER
        if is_independent.all() or (is_automatic and (cluster_ids == cluster_ids[0]).all()):
            return {}
        independent_terms = {key: terms[key] * is_independent[:, None] for key in get_numeric_keys(terms)}
        cells = make_cells(terms, cluster_ids, np.arange(len(cluster_ids)))
        return compute_clustered_variances(
            sums, windows.sum_rows(independent_terms), [cells], windows=windows, is_automatic=is_automatic
        )

    def _partition_rows(
        self, group_ids: IntArray, end_indices: IntArray, has_chapter: BoolArray
    ) -> Iterator[tuple[IntArray, set[StatisticKey]]]:
        """Yield each set of rows that have the same keys, with its sections."""
        masks = {section: indices[group_ids] <= end_indices for section, indices in self._first_indices.items()}
        flags = np.column_stack([has_chapter, *masks.values()])
        _, layout_ids = factorize_values(flags.view(f"S{flags.shape[1]}").ravel().tolist())
        order = layout_ids.argsort(kind="stable")
        for start, end in pairwise([0, *np.bincount(layout_ids).cumsum()]):
            yield order[start:end], {section for section, mask in masks.items() if mask[order[start]]}

    def _build_rows(self, records: WindowRecords, centers: IntArray, end_indices: IntArray) -> RowBatch:
        """Return a row for each of `centers`, indices into `records`, whose window ends at that input index."""
        if not len(centers):
            return RowBatch([], centers)
        positions = (rank_sorted_values(records.group_ids) << SERIES_SHIFT) + records.series_indices
        windows = Windows(positions, positions[centers], self._size)
        all_sums = windows.sum_rows(records.terms)
        all_variances = self._compute_variances(records, all_sums, windows)
        has_chapter = np.array([chapter is not None for chapter in records.chapters[centers].tolist()])
        partitions, partition_rows = [], []
        for rows, sections in self._partition_rows(records.group_ids[centers], end_indices, has_chapter):
            sums = {key: column for key, column in all_sums.items() if _get_section(key) in sections}
            rows = rows[(sums[RECORD_COUNT][:, 0] - count_missing(sums))[rows] >= self._min_n]
            if not len(rows):
                continue
            variances = {key: ClusteredVariance._make(a[rows] for a in arrays) for key, arrays in all_variances.items()}
            statistics = build_report_columns(
                {key: column.take(rows, axis=0) for key, column in sums.items()}, self._settings.by, variances
            )
            partitions.append(self._add_record_columns(statistics, records, centers[rows]))
            partition_rows.append(rows)
        rows = np.concatenate([centers[:0], *partition_rows])
        return RowBatch(partitions, np.lexsort((rows, end_indices[rows])))

    def _add_record_columns(
        self, statistics: ReportColumns, records: WindowRecords, centers: IntArray
    ) -> ReportColumns:
        columns: ReportColumns = {
            "index": records.input_indices[centers].tolist(),
            "window": [self._size] * len(centers),
            **statistics,
        }
        if records.chapters[centers[0]] is not None:
            columns[CHAPTER] = records.chapters[centers].tolist()
        groups = map(self._group_values.__getitem__, records.group_ids[centers].tolist())
        # `prepend_group` unwraps each value from a 1-tuple, so it also places whole columns.
        return prepend_group(self._settings.by, tuple((list(values),) for values in zip(*groups, strict=True)), columns)
