"""Cluster-robust variances of means: the jackknife, with the degrees of freedom of Bell and McCaffrey (2002).

With clusters of equal size this is the usual cluster-robust variance; with a few large clusters, that one is far too
small. Given a mean's count and sum, every term is a sum over clusters, so the clusters are read once, in chunks.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from emotools.arrays import FloatArray, IntArray, concatenate_ranges
from emotools.statistics.clusters import ClusterCells, rank_sorted_values
from emotools.statistics.moments import UNITS_PER_POINT, compute_moments
from emotools.statistics.sums import StatisticKey, Sums, Windows, get_numeric_keys

NO_REFERENCE = -1
_EXPANSION_BATCH_SIZE = 1 << 16


class ClusteredVariance(NamedTuple):
    """Arrays with one value for each result row."""

    variance_of_mean: FloatArray
    degrees_of_freedom: FloatArray
    reference_covariance: FloatArray  # of the row's mean with that of its reference row


class _Segments(NamedTuple):
    """Segment i contributes `values[i]`, under `keys[i]`, to each result row in range(starts[i], ends[i])."""

    keys: IntArray
    starts: IntArray
    ends: IntArray
    values: FloatArray

    def sum_overlaps(self, row_count: int) -> _Segments:
        """Return disjoint segments, sorted by key and start, with the same total for each key and row."""
        events = np.concatenate([self.keys * (row_count + 1) + bound for bound in (self.starts, self.ends)])
        order = events.argsort()
        totals = np.concatenate([self.values, -self.values]).take(order, axis=0).cumsum(axis=0)
        depths = np.where(order < len(self.keys), 1, -1).cumsum()
        events = events[order]
        indices = np.flatnonzero((depths[:-1] > 0) & (events[1:] > events[:-1]))
        keys, starts = np.divmod(events[indices], row_count + 1)
        return _Segments(keys, starts, events[indices + 1] % (row_count + 1), totals[indices])

    def iterate_pairs(self, indices: IntArray) -> Iterator[tuple[IntArray, IntArray]]:
        """Yield batches of (segment indices, result rows) that cover the segments at `indices`."""
        lengths = (self.ends - self.starts)[indices]
        offsets = np.flatnonzero(np.diff(lengths.cumsum() // _EXPANSION_BATCH_SIZE, prepend=-1)).tolist()
        for start, end in pairwise([*offsets, len(indices)]):
            batch = indices[start:end]
            yield batch.repeat(lengths[start:end]), concatenate_ranges(self.starts[batch], lengths[start:end])


class _Jackknife:
    """The sums over clusters for one statistic in every result row. Values are in units of 1e-4."""

    def __init__(self, sums: FloatArray) -> None:
        self._counts = np.maximum(sums[:, 0], 1)
        self._means = sums[:, 1] / self._counts
        self._totals = np.zeros((5, len(sums)))
        self._cross_products = np.zeros(len(sums))

    def _compute_inflation(self, rows: IntArray, sizes: FloatArray) -> FloatArray:
        """Return 1 / (1 - leverage). It is undefined, and unused, for a cluster that has all scores of its row."""
        inflation: FloatArray = self._counts[rows] / np.maximum(self._counts[rows] - sizes, 1)
        return inflation

    def add_clusters(self, rows: IntArray, sizes: FloatArray, power_sums: FloatArray) -> None:
        """Add classes of clusters of equal size. `power_sums`, shape (classes, 3), is over the clusters' sums."""
        counts, totals, squares = power_sums.T
        class_means = totals / np.maximum(counts, 1)
        # Centring within the class avoids cancellation for a single large cluster.
        squared_residuals = np.where(counts > 1, np.maximum(squares - totals * class_means, 0), 0)
        squared_residuals += counts * (class_means - sizes * self._means[rows]) ** 2
        squared_leverages, inflation = (sizes / self._counts[rows]) ** 2, self._compute_inflation(rows, sizes)
        odds = squared_leverages * inflation
        terms = counts, squared_residuals * inflation**2, counts * squared_leverages, counts * odds, counts * odds**2
        for total, term in zip(self._totals, terms, strict=True):
            np.add.at(total, rows, term)

    def _compute_effects(self, rows: IntArray, sums: FloatArray) -> FloatArray:
        effects: FloatArray = (sums[:, 1] - sums[:, 0] * self._means[rows]) * self._compute_inflation(rows, sums[:, 0])
        return effects

    def add_shared_clusters(
        self, rows: IntArray, sums: FloatArray, reference_rows: IntArray, reference_sums: FloatArray
    ) -> None:
        """Add clusters that have scores in both a row and its reference. The sums have shape (clusters, 2)."""
        products = self._compute_effects(rows, sums) * self._compute_effects(reference_rows, reference_sums)
        np.add.at(self._cross_products, rows, products)

    def compute_variance(self, references: IntArray | None) -> ClusteredVariance:
        """Return NaN in the rows with fewer than two clusters."""
        cluster_counts, squared_effects, squared_leverages, odds, squared_odds = self._totals
        cluster_counts = np.where(cluster_counts > 1, cluster_counts, np.nan)
        scale = np.sqrt(1 - 1 / cluster_counts) / self._counts / UNITS_PER_POINT
        return ClusteredVariance(
            squared_effects * scale**2,
            1 / np.where(cluster_counts > 1, squared_leverages + odds**2 - squared_odds, np.nan),
            np.nan_to_num(self._cross_products * scale * (0 if references is None else scale[references])),
        )


def _add_segments(jackknife: _Jackknife, segments: _Segments, column: int, row_count: int) -> None:
    indices = np.flatnonzero(segments.values[:, column, 0])
    sizes, totals = segments.values[indices, column].T
    power_sums = np.column_stack([np.ones(len(indices)), totals, totals**2])
    classes = _Segments(sizes.astype(np.int64), segments.starts[indices], segments.ends[indices], power_sums)
    if (classes.ends - classes.starts).max(initial=1) == 1:
        jackknife.add_clusters(classes.starts, sizes, power_sums)
        return
    # Pooling by size makes the cost of a window that of its distinct cluster sizes, not of its clusters.
    classes = classes.sum_overlaps(row_count)
    for class_indices, rows in classes.iterate_pairs(np.arange(len(classes.keys))):
        jackknife.add_clusters(rows, classes.keys[class_indices].astype(np.float64), classes.values[class_indices])


def _add_covariances(jackknives: list[_Jackknife], segments: _Segments, references: IntArray) -> None:
    stride = len(references) + 1
    order = (segments.keys * stride + segments.starts).argsort(kind="stable")
    segments = _Segments._make(column[order] for column in segments)
    start_keys, end_keys = segments.keys * stride + segments.starts, segments.keys * stride + segments.ends
    # A cluster with one segment is in one series, and windows of one series are compared as independent samples.
    for indices, rows in segments.iterate_pairs(np.flatnonzero(np.bincount(segments.keys)[segments.keys] > 1)):
        reference_keys = segments.keys[indices] * stride + references[rows]
        matches = start_keys.searchsorted(reference_keys, "right") - 1
        is_shared = (references[rows] != NO_REFERENCE) & (matches >= 0) & (reference_keys < end_keys[matches])
        shared_rows = rows[is_shared]
        sums, reference_sums = segments.values[indices[is_shared]], segments.values[matches[is_shared]]
        for column, jackknife in enumerate(jackknives):
            jackknife.add_shared_clusters(
                shared_rows, sums[:, column], references[shared_rows], reference_sums[:, column]
            )


def compute_clustered_variances(
    sums: Sums,
    independent_sums: Sums,
    chunks: Iterable[ClusterCells],
    *,
    windows: Windows | None = None,
    references: IntArray | None = None,
    is_automatic: bool = False,
) -> dict[StatisticKey, ClusteredVariance]:
    """Return the variances of each numeric statistic in `sums`, which has one row for each result row.

    `independent_sums`, of the same shape, covers the records that are in no cluster. `chunks` has the cells of the
    others, with the columns `get_numeric_keys(sums)`; each is sorted by cluster and has whole clusters.
    A cell's group id is a result row, or with `windows` an index into `windows.positions`. `references` has each row's
    reference row, or NO_REFERENCE. A row with a single cluster gets NaN, or with `is_automatic` the variance of
    independent scores.
    """
    statistics = get_numeric_keys(sums)
    if not statistics:
        return {}
    jackknives = [_Jackknife(sums[statistic].astype(np.float64)) for statistic in statistics]
    row_count = len(sums[statistics[0]])
    for statistic, jackknife in zip(statistics, jackknives, strict=True):
        jackknife.add_clusters(np.arange(row_count), np.ones(row_count), independent_sums[statistic].astype(np.float64))
    for cells in chunks:
        starts, ends = windows.find_containing(cells.group_ids) if windows else (cells.group_ids, cells.group_ids + 1)
        segments = _Segments(rank_sorted_values(cells.cluster_ids), starts, ends, cells.sums)
        if windows:
            segments = segments.sum_overlaps(row_count)
        for column, jackknife in enumerate(jackknives):
            _add_segments(jackknife, segments, column, row_count)
        if references is not None:
            _add_covariances(jackknives, segments, references)
    variances = {}
    for statistic, jackknife in zip(statistics, jackknives, strict=True):
        variances[statistic] = variance = jackknife.compute_variance(references)
        if is_automatic:
            moments, is_undefined = compute_moments(sums[statistic]), np.isnan(variance.variance_of_mean)
            variance.variance_of_mean[is_undefined] = moments.variance_of_mean[is_undefined]
            variance.degrees_of_freedom[is_undefined] = moments.degrees_of_freedom[is_undefined]
    return variances
