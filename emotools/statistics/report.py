"""Build the result rows of emo-stats from sums."""

from collections.abc import Mapping, Sequence

import numpy as np

from emotools.arrays import FloatArray, IntArray
from emotools.evaluation.groups import Group, factorize_values, matches_group_name, prepend_group
from emotools.scales import LABEL, sort_dimensions, sort_score_keys
from emotools.statistics.accumulators import GroupAccumulator
from emotools.statistics.grouping import make_unknown_group_error
from emotools.statistics.jackknife import NO_REFERENCE, ClusteredVariance, compute_clustered_variances
from emotools.statistics.moments import (
    Moments,
    compute_confidence_interval,
    compute_hedges_g,
    compute_moments,
    compute_welch_degrees_of_freedom,
)
from emotools.statistics.ordering import argsort_groups
from emotools.statistics.periods import get_period_index
from emotools.statistics.rows import DimensionColumn, ReportColumns, Row, iterate_rows
from emotools.statistics.sums import (
    RECORD_COUNT,
    SERIES_SHIFT,
    StatisticKey,
    Sums,
    Windows,
    get_numeric_keys,
    get_scorer_ids,
)


def _build_label_columns(sums: Sums, key: str) -> ReportColumns:
    labels = sorted(label for score_key, dimension, label in sums if (score_key, dimension) == (key, LABEL))
    if not labels:
        return {}
    counts = np.column_stack([sums[StatisticKey(key, LABEL, label)] for label in labels]).astype(np.float64)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return {f"{key}_{LABEL}": DimensionColumn(labels, shares, counts)}


def _build_summary_columns(key: str, dimensions: Sequence[str], moments: Moments) -> ReportColumns:
    interval = compute_confidence_interval(moments.mean, moments.variance_of_mean, moments.degrees_of_freedom)
    columns = {key: moments.mean, f"{key}_sd": np.sqrt(moments.variance), f"{key}_ci": interval}
    return {name: DimensionColumn(dimensions, values, moments.n) for name, values in columns.items()}


def _build_comparison_columns(
    key: str, dimensions: Sequence[str], moments: Moments, references: IntArray, covariance: FloatArray | float
) -> ReportColumns:
    has_reference = (references != NO_REFERENCE)[:, None]
    reference = Moments(*(np.where(has_reference, values[references], np.nan) for values in moments))
    variance = np.maximum(moments.variance_of_mean + reference.variance_of_mean - 2 * covariance, 0)
    difference, degrees_of_freedom = moments.mean - reference.mean, compute_welch_degrees_of_freedom(moments, reference)
    columns = {
        f"{key}_diff": difference,
        f"{key}_diff_ci": compute_confidence_interval(difference, variance, degrees_of_freedom),
        f"{key}_g": compute_hedges_g(moments, reference),
    }
    counts = moments.n * has_reference
    return {name: DimensionColumn(dimensions, values, counts) for name, values in columns.items()}


def _get_score_keys(sums: Sums) -> list[str]:
    return sort_score_keys(statistic.score_key for statistic in sums if statistic.score_key)


def count_missing(sums: Sums) -> IntArray:
    """Return each row's number of records that lack the first score."""
    keys = _get_score_keys(sums)
    missing_counts: IntArray = (sums[RECORD_COUNT] - (sums[StatisticKey(keys[0])] if keys else 0))[:, 0]
    return missing_counts


def build_report_columns(
    sums: Sums,
    by: Sequence[str],
    variances: Mapping[StatisticKey, ClusteredVariance],
    references: IntArray | None = None,
) -> ReportColumns:
    """Return the statistics of each row of `sums`, and then the scorer ids that are unique and not in `by`.

    `variances` is empty for independent records. `references` has each row's reference row, or NO_REFERENCE.
    """
    keys = _get_score_keys(sums)
    record_counts, missing_counts = sums[RECORD_COUNT][:, 0], count_missing(sums)
    columns: ReportColumns = {"n": (record_counts - missing_counts).tolist(), "missing": missing_counts.tolist()}
    for key in keys:
        dimensions = sort_dimensions(
            statistic.dimension for statistic in get_numeric_keys(sums) if statistic.score_key == key
        )
        statistics = [StatisticKey(key, dimension) for dimension in dimensions]
        power_sums = [sums[statistic] for statistic in statistics]
        moments = compute_moments(np.stack(power_sums, axis=1) if power_sums else np.zeros((len(record_counts), 0, 3)))
        covariance = 0.0
        if variances and statistics:
            variance, degrees, covariance = np.stack([variances[statistic] for statistic in statistics], axis=-1)
            moments = moments._replace(variance_of_mean=variance, degrees_of_freedom=degrees)
        columns |= _build_summary_columns(key, dimensions, moments)
        if len(keys) > 1:
            columns[f"{key}_n"] = sums[StatisticKey(key)][:, 0].tolist()
        columns |= _build_label_columns(sums, key)
        if references is not None:
            columns |= _build_comparison_columns(key, dimensions, moments, references, covariance)
    scorer_ids = get_scorer_ids(sums)
    for key in sort_score_keys(scorer_ids):
        name = f"{key.partition('.')[0]}_scorer"
        if len(scorer_ids[key]) == 1 and name not in by:
            columns[name] = scorer_ids[key] * len(record_counts)
    return columns


def _find_references(groups: Sequence[Group], compare: str, field: str) -> IntArray:
    is_reference = [matches_group_name(group[0], compare) for group in groups]
    row_by_suffix = {group[1:]: row for row, group in enumerate(groups) if is_reference[row]}
    if not row_by_suffix:
        raise make_unknown_group_error("`compare`", compare, field, {group[0] for group in groups})
    references = np.array([row_by_suffix.get(group[1:], NO_REFERENCE) for group in groups], np.int64)
    references[is_reference] = NO_REFERENCE
    return references


def _make_period_windows(groups: Sequence[Group], size: int) -> Windows:
    series_ids = factorize_values((*group[:-1], group[-1] is None) for group in groups)[1]
    period_indices = np.array([get_period_index(group[-1]) if group[-1] else 0 for group in groups])
    positions = (series_ids << SERIES_SHIFT) + period_indices
    return Windows(positions, positions, size)


def build_report(
    accumulator: GroupAccumulator, *, compare: str | None = None, window: int | None = None, min_n: int = 0
) -> list[Row]:
    """Return a row for each group with at least `min_n` scored records, in order.

    `compare` names the reference among the values of the first group field; DataError is raised if there is no
    such value. `window` pools that many periods, centred on each row's.
    """
    settings, groups = accumulator.settings, list(accumulator.index_by_group)
    if not groups:
        return []
    order = np.array(argsort_groups(groups, settings.by))
    groups = [groups[index] for index in order.tolist()]
    references = _find_references(groups, compare, settings.group_fields[0]) if compare else None
    windows = _make_period_windows(groups, window) if window else None

    def arrange_rows(unsorted_sums: Sums) -> Sums:
        sorted_sums = {statistic: column[order] for statistic, column in unsorted_sums.items()}
        return windows.sum_rows(sorted_sums) if windows else sorted_sums

    sums, variances = arrange_rows(accumulator.get_sums()), {}
    if accumulator.clusters:
        statistics, clustered_sums = get_numeric_keys(sums), arrange_rows(accumulator.get_clustered_sums())
        row_by_group_id = order.argsort()
        variances = compute_clustered_variances(
            sums,
            {statistic: sums[statistic] - clustered_sums.get(statistic, 0) for statistic in statistics},
            (
                cells._replace(group_ids=row_by_group_id[cells.group_ids])
                for cells in accumulator.clusters.iterate_chunks(statistics)
            ),
            windows=windows,
            references=references,
            is_automatic=settings.cluster is None,
        )
    rows = iterate_rows(build_report_columns(sums, settings.by, variances, references))
    fields = settings.group_fields
    return [prepend_group(fields, group, row) for group, row in zip(groups, rows, strict=True) if row["n"] >= min_n]
