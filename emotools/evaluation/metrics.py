"""Regression and classification metrics. Each is computed from sums, so bootstrap resamples are one matrix product."""

from collections.abc import Callable, Sequence

import numpy as np

from emotools.arrays import Array, BoolArray, FloatArray
from emotools.evaluation.cross_validation import create_rng

CORRELATION_METRICS = ("r", "spearman")
ERROR_METRICS = ("rmse", "mae", "r2", "bias")  # these need predictions and gold on one scale
LABEL_METRICS = ("accuracy", "precision", "recall", "f1")
METRICS = (*CORRELATION_METRICS, *ERROR_METRICS, *LABEL_METRICS)
RESAMPLE_COUNT = 2000
_MAX_BUCKETS = 1000

# By metric, shape (1 + RESAMPLE_COUNT,): the value on the sample, then on each resample. NaN where it is undefined.
Estimates = dict[str, FloatArray]


class Bootstrap:
    """Resamples records with replacement. Above 1,000 records it resamples random buckets, with the same variance."""

    def __init__(self, record_count: int, seed: int) -> None:
        rng = create_rng(seed)
        self._bucket_count = bucket_count = max(1, min(record_count, _MAX_BUCKETS))
        self._bucket_ids = rng.permutation(record_count) % bucket_count
        offsets = bucket_count * np.arange(RESAMPLE_COUNT)[:, None]
        draws = rng.integers(bucket_count, size=(RESAMPLE_COUNT, bucket_count)) + offsets
        draw_counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        self._draw_counts = np.vstack([np.ones(bucket_count), draw_counts])

    def compute_sums(self, mask: BoolArray, *columns: Array) -> list[Array]:
        """Return each column's sum in the sample and in every resample, of shape (1 + RESAMPLE_COUNT,).

        `mask` has the shape (records,), and each of `columns` has a value for each record that it selects.
        """
        bucket_ids = self._bucket_ids[mask]
        return [self._draw_counts @ np.bincount(bucket_ids, column, self._bucket_count) for column in columns]


def _compute_ranks(values: FloatArray) -> FloatArray:
    """Tied values get their mean rank."""
    _, indices, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: FloatArray = (counts.cumsum() - (counts - 1) / 2)[indices]
    return ranks


def _divide_or_nan(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _sum_squared_deviations(count: FloatArray, total: FloatArray, sum_of_squares: FloatArray) -> FloatArray:
    """Exactly 0 for constant values, despite rounding errors."""
    deviations = sum_of_squares - total**2 / np.maximum(count, 1)
    return np.where(deviations > 1e-10 * sum_of_squares + 1e-20, deviations, 0.0)


def _subtract_mean(values: FloatArray) -> FloatArray:
    return values - values.mean() if len(values) else values


def _estimate_pearson(first: FloatArray, second: FloatArray, mask: BoolArray, bootstrap: Bootstrap) -> FloatArray:
    x, y = _subtract_mean(first), _subtract_mean(second)
    n, sum_x, sum_y, sum_xx, sum_yy, sum_xy = bootstrap.compute_sums(mask, np.ones(len(x)), x, y, x * x, y * y, x * y)
    norm = np.sqrt(_sum_squared_deviations(n, sum_x, sum_xx) * _sum_squared_deviations(n, sum_y, sum_yy))
    return _divide_or_nan(sum_xy - sum_x * sum_y / np.maximum(n, 1), norm).clip(-1, 1)


def compute_regression_metrics(
    predicted: FloatArray, gold: FloatArray, metrics: Sequence[str], bootstrap: Bootstrap
) -> Estimates:
    """Estimate the correlations and errors among `metrics` on two arrays of shape (records,), skipping NaN."""
    mask = ~np.isnan(predicted) & ~np.isnan(gold)
    predicted, gold = predicted[mask], gold[mask]
    errors, centered_gold = predicted - gold, _subtract_mean(gold)
    n, signed_error, absolute_error, squared_error, sum_gold, sum_gold_squared = bootstrap.compute_sums(
        mask, np.ones(len(gold)), errors, np.abs(errors), errors**2, centered_gold, centered_gold**2
    )
    formulas: dict[str, Callable[[], FloatArray]] = {
        "r": lambda: _estimate_pearson(predicted, gold, mask, bootstrap),
        "spearman": lambda: _estimate_pearson(_compute_ranks(predicted), _compute_ranks(gold), mask, bootstrap),
        "rmse": lambda: np.sqrt(_divide_or_nan(squared_error, n)),
        "mae": lambda: _divide_or_nan(absolute_error, n),
        "r2": lambda: 1 - _divide_or_nan(squared_error, _sum_squared_deviations(n, sum_gold, sum_gold_squared)),
        "bias": lambda: _divide_or_nan(signed_error, n),
    }
    return {metric: formulas[metric]() for metric in metrics if metric in formulas}


def has_label(labels: Array) -> BoolArray:
    """Return the mask of the elements of `labels` that are not None."""
    is_present: BoolArray = np.not_equal(labels, np.array(None))
    return is_present


def _select_metrics(estimates: Estimates, metrics: Sequence[str]) -> Estimates:
    return {metric: estimates[metric] for metric in metrics if metric in estimates}


def compute_label_metrics(
    predicted: Array, gold: Array, metrics: Sequence[str], bootstrap: Bootstrap
) -> tuple[Estimates, dict[str, Estimates]]:
    """Estimate the label metrics among `metrics` on two label arrays of shape (records,), skipping None.

    Returns:
        The accuracy and the macro averages over the labels in `gold`, and the estimates for each of those labels.
    """
    mask = has_label(predicted) & has_label(gold)
    predicted, gold = predicted[mask], gold[mask]
    is_correct = predicted == gold
    by_label = {}
    for label in sorted(set(gold)):
        true_positives, gold_count, predicted_count = bootstrap.compute_sums(
            mask, is_correct & (gold == label), gold == label, predicted == label
        )
        by_label[label] = {
            "precision": _divide_or_nan(true_positives, predicted_count),
            "recall": _divide_or_nan(true_positives, gold_count),
            "f1": _divide_or_nan(2 * true_positives, gold_count + predicted_count),
        }
    overall = {"accuracy": _divide_or_nan(*bootstrap.compute_sums(mask, is_correct, np.ones(len(gold))))}
    zeros = np.zeros(RESAMPLE_COUNT + 1)
    label_count = np.sum([~np.isnan(estimates["recall"]) for estimates in by_label.values()], axis=0) + zeros
    for metric in LABEL_METRICS[1:]:
        total = np.nansum([estimates[metric] for estimates in by_label.values()], axis=0) + zeros
        overall[metric] = _divide_or_nan(total, label_count)
    return _select_metrics(overall, metrics), {
        label: selected for label, estimates in by_label.items() if (selected := _select_metrics(estimates, metrics))
    }
