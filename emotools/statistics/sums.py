"""Exact integer sums of scores, which add up across batches, processes and files to the result of a single pass."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from emotools.arrays import Array, IntArray
from emotools.scales import LABEL
from emotools.statistics.moments import compute_power_terms

SCORER = "scorer"
SERIES_SHIFT = 40  # series are 2**40 positions apart, so that no window spans two
ColumnsByKey = Mapping[str, Mapping[str, Array]]


class StatisticKey(NamedTuple):
    """What a column of sums measures.

    (key, dimension) has three values a row: count, sum and sum of squares. The others have only a count of records:
    (key,) those with that score, (key, LABEL, label) those with a label, (key, SCORER, id) those with a scorer id, and
    () all of them.
    """

    score_key: str = ""
    dimension: str = ""
    category: str = ""

    @property
    def is_numeric(self) -> bool:
        return bool(self.dimension and not self.category)


RECORD_COUNT = StatisticKey()
Sums = dict[StatisticKey, Array]  # each of shape (rows, 3) if the key is numeric, else (rows, 1)


def compute_record_terms(
    scores: ColumnsByKey, record_count: int, scorer_ids: Mapping[str, list[str | None]] | None = None
) -> Sums:
    """Return the sums with one row for each record.

    `scores` maps each key to its columns: floats with NaN for null under a dimension, and labels or None under LABEL.
    `scorer_ids` maps a key to each record's scorer id.
    """
    terms: Sums = {RECORD_COUNT: np.ones((record_count, 1), np.int64)}
    for key, columns in scores.items():
        terms[StatisticKey(key)] = is_scored = np.zeros((record_count, 1), np.int64)
        for dimension, column in columns.items():
            if dimension == LABEL:
                for label in set(column) - {None}:
                    terms[StatisticKey(key, LABEL, label)] = has_label = (column == label).astype(np.int64)[:, None]
                    is_scored |= has_label
            elif dimension:
                terms[StatisticKey(key, dimension)] = power_terms = compute_power_terms(column)
                is_scored |= power_terms[:, :1].astype(np.int64)
    for key, ids in (scorer_ids or {}).items():
        distinct_ids = set(ids)
        for scorer_id in filter(None, distinct_ids):
            has_id = np.array(ids, object) == scorer_id if len(distinct_ids) > 1 else np.ones(record_count, bool)
            terms[StatisticKey(key, SCORER, scorer_id)] = has_id.astype(np.int64)[:, None]
    return terms


def get_scorer_ids(statistics: Iterable[StatisticKey]) -> dict[str, list[str]]:
    """Return the sorted scorer ids of each score key that has any."""
    scorer_ids: dict[str, list[str]] = {}
    for key, dimension, category in sorted(statistics):
        if dimension == SCORER and category:
            scorer_ids.setdefault(key, []).append(category)
    return scorer_ids


def get_numeric_keys(statistics: Collection[StatisticKey]) -> list[StatisticKey]:
    """Return the sorted keys that have a mean."""
    return sorted(statistic for statistic in statistics if statistic.is_numeric)


def _promote_on_overflow(column: Array, term_count: int) -> Array:
    """Convert to Python integers if a sum of `term_count` rows could overflow 64 bits."""
    return column if np.abs(column).max(initial=0) * float(term_count) < 2.0**62 else column.astype(object)


def sum_by_group(terms: Sums, group_ids: IntArray, group_count: int) -> Sums:
    """Return one row for each group. Every id in range(group_count) must occur in `group_ids`."""
    order = group_ids.argsort(kind="stable")
    starts = group_ids[order].searchsorted(np.arange(group_count))
    return {
        statistic: np.add.reduceat(_promote_on_overflow(column, len(group_ids)).take(order, axis=0), starts)
        for statistic, column in terms.items()
    }


class Windows(NamedTuple):
    """Centred windows of `size` positions: row i has position `positions[i]`, and window j is centred on `centers[j]`.

    Both arrays are ascending.
    """

    positions: IntArray
    centers: IntArray
    size: int

    def sum_rows(self, sums: Sums) -> Sums:
        """Return one row for each window."""
        starts = self.positions.searchsorted(self.centers - self.size // 2)
        ends = self.positions.searchsorted(self.centers + (self.size - 1) // 2, "right")
        window_sums = {}
        for statistic, column in sums.items():
            terms = _promote_on_overflow(column, int((ends - starts).max(initial=0)))
            # A cumulative sum may wrap around; the difference of two is still exact.
            cumulative = np.concatenate([np.zeros_like(terms[:1]), terms.cumsum(axis=0)])
            window_sums[statistic] = cumulative.take(ends, axis=0) - cumulative.take(starts, axis=0)
        return window_sums

    def find_containing(self, rows: IntArray) -> tuple[IntArray, IntArray]:
        """Return the start and end of the range of windows that contain each of `rows`."""
        positions = self.positions[rows]
        starts = self.centers.searchsorted(positions - (self.size - 1) // 2)
        return starts, self.centers.searchsorted(positions + self.size // 2, "right")


class SumTable:
    """Sums that grow in rows and in statistics."""

    def __init__(self) -> None:
        self.columns: Sums = {}  # may have more or fewer rows than there are groups

    def add_rows(self, rows: IntArray, sums: Sums) -> None:
        """Add row i of `sums` to row `rows[i]`. `rows` has no duplicates."""
        row_count = int(rows.max(initial=-1)) + 1
        for statistic, addend in sums.items():
            column = self.columns.get(statistic, addend[:0])
            if len(column) < row_count:
                column = resize_column(column, row_count * 3 // 2)
            if column.dtype != object and (
                addend.dtype == object or (column[rows].astype(float) + addend).max(initial=0) > 2.0**62
            ):
                column = column.astype(object)
            column[rows] += addend
            self.columns[statistic] = column

    def get_sums(self, row_count: int) -> Sums:
        """Return exactly `row_count` rows, sorted by statistic."""
        return {statistic: resize_column(column, row_count) for statistic, column in sorted(self.columns.items())}


def resize_column(column: Array, row_count: int) -> Array:
    """Truncate `column` to `row_count` rows, or pad it with zeros."""
    if len(column) >= row_count:
        return column[:row_count]
    return np.concatenate([column, np.zeros((row_count - len(column), *column.shape[1:]), column.dtype)])
