"""Means, confidence intervals and effect sizes from counts and sums.

Scores have four decimals, so in units of 1e-4 every sum is an integer: exact, and independent of summation order.
"""

from typing import NamedTuple

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.scales import DECIMALS

UNITS_PER_POINT = 10**DECIMALS
_MAX_INT64_UNITS = 2_000_000  # the squares of a whole batch must fit in 64 bits


def compute_power_terms(scores: FloatArray) -> Array:
    """Return each score's terms of the count, sum and sum of squares, shape (*scores.shape, 3). NaN gives zeros."""
    is_present = ~np.isnan(scores)
    units = np.rint(np.where(is_present, scores, 0) * UNITS_PER_POINT)
    fits_int64 = np.abs(units).max(initial=0) <= _MAX_INT64_UNITS
    integers = units.astype(np.int64) if fits_int64 else np.frompyfunc(int, 1, 1)(units)
    return np.stack([is_present.astype(np.int64), integers, integers * integers], axis=-1)


class Moments(NamedTuple):
    """Arrays of one shape; NaN where a statistic is undefined."""

    n: FloatArray
    mean: FloatArray
    variance: FloatArray
    variance_of_mean: FloatArray
    degrees_of_freedom: FloatArray


def compute_moments(sums: Array) -> Moments:
    """Return the moments of independent scores from sums of `compute_power_terms`, shape (..., 3)."""
    count, total, squares = np.moveaxis(sums.astype(np.float64), -1, 0)
    mean_count, variance_count = np.where(count > 0, count, np.nan), np.where(count > 1, count, np.nan)
    variance = np.maximum(squares - total * total / mean_count, 0) / (variance_count - 1) / UNITS_PER_POINT**2
    return Moments(count, total / mean_count / UNITS_PER_POINT, variance, variance / variance_count, variance_count - 1)


def compute_confidence_interval(
    mean: FloatArray, variance_of_mean: FloatArray, degrees_of_freedom: FloatArray
) -> FloatArray:
    """Return Student's 95% interval, shape (*mean.shape, 2)."""
    if np.isnan(variance_of_mean).all():
        return np.full((*mean.shape, 2), np.nan)
    from scipy.special import stdtrit  # takes about 0.2 s

    distinct, indices = np.unique(degrees_of_freedom, return_inverse=True)
    half_width = stdtrit(distinct, 0.975)[indices].reshape(degrees_of_freedom.shape) * np.sqrt(variance_of_mean)
    return np.stack([mean - half_width, mean + half_width], axis=-1)


def compute_welch_degrees_of_freedom(first: Moments, second: Moments) -> FloatArray:
    """Return the Welch-Satterthwaite degrees of freedom of the difference of two means."""
    numerator = (first.variance_of_mean + second.variance_of_mean) ** 2
    denominator = sum(sample.variance_of_mean**2 / sample.degrees_of_freedom for sample in (first, second))
    degrees_of_freedom: FloatArray = np.where(
        denominator == 0, 1, numerator / np.where(denominator == 0, 1, denominator)
    )
    return degrees_of_freedom


def compute_hedges_g(first: Moments, second: Moments) -> FloatArray:
    """Return the bias-corrected standardized difference of `first` minus `second`."""
    degrees = first.n + second.n - 2
    degrees = np.where(degrees > 1, degrees, np.nan)
    pooled_variance = sum(np.nan_to_num((sample.n - 1) * sample.variance) for sample in (first, second)) / degrees
    if np.isnan(degrees).all():
        return degrees
    from scipy.special import gammaln

    correction = np.exp(gammaln(degrees / 2) - gammaln((degrees - 1) / 2)) / np.sqrt(degrees / 2)
    pooled_deviation = np.sqrt(np.where(pooled_variance > 0, pooled_variance, np.nan))
    effect_size: FloatArray = correction * (first.mean - second.mean) / pooled_deviation
    return effect_size
