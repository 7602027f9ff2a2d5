"""Folds and point estimates for the cross-validation of everything that is fitted."""

import numpy as np

from emotools.arrays import BoolArray, FloatArray
from emotools.validation import validate_number

FOLD_COUNT = 10


def create_rng(seed: int) -> np.random.Generator:
    """Return the generator for `seed`. Raise UsageError unless `seed` is a non-negative integer."""
    validate_number(seed, "`seed`", minimum=0, is_integer=True)
    return np.random.default_rng(seed)


def compute_pearson(first: FloatArray, second: FloatArray) -> float | None:
    """Return Pearson's r of two arrays of shape (records,) to 4 decimals, or None if either is constant."""
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return None
    return round(float(np.corrcoef(first, second)[0, 1]), 4)


def compute_rmse(predicted: FloatArray, gold: FloatArray) -> float:
    """Return the root mean squared error of two arrays of shape (records,) to 4 decimals."""
    return round(float(np.sqrt(np.mean((predicted - gold) ** 2))), 4)


def make_folds(record_count: int, fold_count: int, seed: int) -> list[BoolArray]:
    """Return for each non-empty fold the mask of its held-out records, of shape (record_count,)."""
    fold_ids = create_rng(seed).permutation(record_count) % fold_count
    return [fold_ids == fold_id for fold_id in range(min(fold_count, record_count))]
