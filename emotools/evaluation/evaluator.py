"""Compare score tables with gold values, with a baseline or with each other, as rows of estimates and intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array, BoolArray, FloatArray
from emotools.errors import DataError, UsageError
from emotools.evaluation.config import EvaluationConfig
from emotools.evaluation.metrics import (
    CORRELATION_METRICS,
    ERROR_METRICS,
    LABEL_METRICS,
    Bootstrap,
    Estimates,
    compute_label_metrics,
    compute_regression_metrics,
    has_label,
)
from emotools.evaluation.score_table import (
    ScoreTable,
    get_shared_dimensions,
    make_no_shared_dimension_error,
    resolve_gold_scale,
)
from emotools.scales import LABEL, NEUTRAL, VAD, round_scores, sort_dimensions

Row = dict[str, Any]

_DEFAULT_METRICS = ("r", "rmse", "accuracy", "f1")


class _ColumnPair(NamedTuple):
    """One dimension, or the labels, on the scale of the gold values."""

    predicted: Array
    gold: Array
    is_null: BoolArray  # of the predictions, before nulls become neutral


class _Measurement(NamedTuple):
    is_used: BoolArray
    is_missing: BoolArray  # rated, but without a prediction
    estimates: Estimates


def _has_value(column: Array) -> BoolArray:
    return has_label(column) if column.dtype == object else ~np.isnan(column)


def _pair_ratings(dimension: str, system: ScoreTable, gold: ScoreTable, config: EvaluationConfig) -> _ColumnPair:
    predicted, scale = system.columns[dimension], resolve_gold_scale(dimension, gold, system)
    is_null = np.isnan(predicted)
    if system.scale and scale:
        neutral = (scale.low + scale.high) / 2 if dimension in VAD.dimensions else scale.low
        predicted = np.where(is_null & config.nulls_are_neutral, neutral, system.scale.convert(predicted, scale))
    elif config.depends_on_scale or config.nulls_are_neutral:
        raise UsageError(
            f"error metrics and `missing=neutral` need the scale of {system.name}; give `scale` LO,HI, or `metrics=r`"
        )
    return _ColumnPair(predicted, gold.columns[dimension], is_null)


def _pair_labels(labels: Array, gold_labels: Array, config: EvaluationConfig) -> _ColumnPair:
    replacements: dict[Any, str | None] = {None: NEUTRAL if config.nulls_are_neutral else None, **config.merged}
    return _ColumnPair(
        np.array([replacements.get(label, label) for label in labels], object),
        np.array([config.merged.get(label, label) for label in gold_labels], object),
        ~has_label(labels),
    )


def _pair_columns(system: ScoreTable, gold: ScoreTable, config: EvaluationConfig) -> dict[str, _ColumnPair]:
    metrics, pairs = set(config.metrics), {}
    if metrics.intersection(CORRELATION_METRICS + ERROR_METRICS):
        pairs = {name: _pair_ratings(name, system, gold, config) for name in get_shared_dimensions(system, gold)}
    if metrics.intersection(LABEL_METRICS) and LABEL in gold.columns and (labels := system.get_labels()) is not None:
        pairs[LABEL] = _pair_labels(labels, gold.columns[LABEL], config)
    return pairs


def _average_estimates(parts: Sequence[Estimates]) -> Estimates:
    metrics = dict.fromkeys(metric for part in parts for metric in part)
    return {metric: np.mean([part[metric] for part in parts if metric in part], axis=0) for metric in metrics}


def _append_mean(measurements: dict[str, _Measurement], dimensions: Sequence[str]) -> dict[str, _Measurement]:
    is_used, is_missing, estimates = zip(*(measurements[name] for name in dimensions), strict=True)
    mean = _Measurement(np.any(is_used, axis=0), np.any(is_missing, axis=0), _average_estimates(estimates))
    return measurements | {"mean": mean}


def _measure_pairs(
    pairs: Mapping[str, _ColumnPair], metrics: Sequence[str], bootstrap: Bootstrap
) -> dict[str, _Measurement]:
    measurements = {}
    for name, (predicted, gold, is_null) in pairs.items():
        is_used, is_missing = _has_value(predicted) & _has_value(gold), is_null & _has_value(gold)
        if name != LABEL:
            estimates = compute_regression_metrics(predicted, gold, metrics, bootstrap)
            measurements[name] = _Measurement(is_used, is_missing, estimates)
            continue
        overall, by_label = compute_label_metrics(predicted, gold, metrics, bootstrap)
        measurements[name] = _Measurement(is_used, is_missing, overall)
        for label, estimates in by_label.items():
            is_label = gold == label
            measurements[f"{LABEL}:{label}"] = _Measurement(is_used & is_label, is_missing & is_label, estimates)
    return _append_mean(measurements, list(pairs))


def _get_resamples(estimate: FloatArray) -> FloatArray:
    return estimate[1:][~np.isnan(estimate[1:])]


def _summarize_estimate(name: str, estimate: FloatArray, record_count: int) -> Row:
    if np.isnan(estimate[0]) or record_count < 2:
        return {name: None, f"{name}_ci": None}
    interval = np.quantile(_get_resamples(estimate), [0.025, 0.975])
    return {name: float(round_scores(estimate[0])), f"{name}_ci": round_scores(interval).tolist()}


def _build_rows(name: str, measurements: Mapping[str, _Measurement]) -> Iterator[Row]:
    for dimension, (is_used, is_missing, estimates) in measurements.items():
        row: Row = {"pred": name, "dimension": dimension, "n": int(is_used.sum()), "missing": int(is_missing.sum())}
        for metric, estimate in estimates.items():
            row |= _summarize_estimate(metric, estimate, row["n"])
        yield row


def _intersect_pairs(pairs: Mapping[str, _ColumnPair], others: Mapping[str, _ColumnPair]) -> dict[str, _ColumnPair]:
    """Return `pairs` with null wherever `others` has no prediction."""
    intersection = {}
    for name, pair in pairs.items():
        if name in others:
            predicted, is_excluded = pair.predicted.copy(), ~_has_value(others[name].predicted)
            predicted[is_excluded] = None
            intersection[name] = _ColumnPair(predicted, pair.gold, pair.is_null | is_excluded)
    return intersection


def _compute_p_value(difference: FloatArray) -> float:
    resamples = _get_resamples(difference)
    tail_count = min((resamples <= 1e-12).sum(), (resamples >= -1e-12).sum())
    return round(min(1.0, 2 * (int(tail_count) + 1) / (len(resamples) + 1)), 4)


def _build_comparison_rows(
    name: str,
    baseline: str,
    pairs_by_system: Mapping[str, Mapping[str, _ColumnPair]],
    metrics: Sequence[str],
    bootstrap: Bootstrap,
) -> Iterator[Row]:
    """Both systems are measured on the records that both scored, in the same resamples."""
    pairs, baseline_pairs = pairs_by_system[name], pairs_by_system[baseline]
    measurements = _measure_pairs(_intersect_pairs(pairs, baseline_pairs), metrics, bootstrap)
    baseline_measurements = _measure_pairs(_intersect_pairs(baseline_pairs, pairs), metrics, bootstrap)
    for row in _build_rows(name, measurements):
        row["compare"] = baseline
        for metric, estimate in measurements[row["dimension"]].estimates.items():
            difference = estimate - baseline_measurements[row["dimension"]].estimates[metric]
            row |= _summarize_estimate(f"{metric}_diff", difference, row["n"])
            row[f"{metric}_p"] = None if row[f"{metric}_diff"] is None else _compute_p_value(difference)
        yield row


def evaluate_systems(
    systems: Sequence[ScoreTable], gold: ScoreTable, config: EvaluationConfig, baseline: str | None = None
) -> list[Row]:
    """Return for each of `systems` a row for each dimension that it shares with `gold`, and one for their mean.

    `baseline` names one of `systems`. The rows of the others then include their differences from it.
    """
    config = replace(config, metrics=config.metrics or _DEFAULT_METRICS)
    pairs_by_system = {system.name: _pair_columns(system, gold, config) for system in systems}
    if not any(pairs_by_system.values()):
        raise make_no_shared_dimension_error(systems, gold)
    compared_systems = {
        name
        for name, pairs in pairs_by_system.items()
        if baseline and name != baseline and pairs.keys() & pairs_by_system[baseline].keys()
    }
    if baseline and not compared_systems:
        raise DataError(f"no other score shares a dimension with {baseline} and the gold values; check `compare`")
    bootstrap = Bootstrap(gold.row_count, config.seed)
    rows: list[Row] = []
    for name, pairs in pairs_by_system.items():
        if baseline and name in compared_systems:
            rows += _build_comparison_rows(name, baseline, pairs_by_system, config.metrics, bootstrap)
        elif pairs:
            rows += _build_rows(name, _measure_pairs(pairs, config.metrics, bootstrap))
    return rows


def compute_rater_agreement(name: str, raters: Sequence[ScoreTable], config: EvaluationConfig) -> list[Row]:
    """Return the rows, under `name`, of each rater against the mean of the others, averaged over `raters`."""
    bootstrap = Bootstrap(max((rater.row_count for rater in raters), default=0), config.seed)
    measurements = {}
    for dimension in sort_dimensions(name for rater in raters for name in rater.columns):
        ratings = np.array([rater.columns[dimension] for rater in raters if dimension in rater.columns])
        rater_counts = (~np.isnan(ratings)).sum(axis=0)
        means_of_others = (np.nansum(ratings, axis=0) - ratings) / np.where(rater_counts > 1, rater_counts - 1, np.nan)
        # Agreement is undefined for a rater who shares fewer than two records with the others.
        estimates = [
            compute_regression_metrics(rater_ratings, mean_of_others, config.metrics or ["r"], bootstrap)
            for rater_ratings, mean_of_others in zip(ratings, means_of_others, strict=True)
            if (~np.isnan(mean_of_others)).sum() > 1
        ]
        if estimates:
            measurements[dimension] = _Measurement(rater_counts > 1, rater_counts == 1, _average_estimates(estimates))
    if not measurements:
        raise DataError(f'"{name}" must hold the ratings of at least two raters, in at least two records')
    return list(_build_rows(name, _append_mean(measurements, list(measurements))))
