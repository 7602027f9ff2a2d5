"""Fit a mapping to scores that are known in both representations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.errors import DataError, UsageError
from emotools.evaluation.cross_validation import FOLD_COUNT, compute_rmse, make_folds
from emotools.evaluation.score_columns import PredictionReader, ScoreColumns
from emotools.records.batch import Record
from emotools.scales import BE, LABEL, VAD, ScoreType, sort_dimensions
from emotools.transforms.mapper import resolve_source_key
from emotools.transforms.mapping import MAPPING_FILE, EmotionMapping, compute_monomials

# The kernel is (GAMMA * x.y + 1) ** DEGREE on standardised inputs and outputs.
DEGREE, GAMMA, COST, EPSILON = 3, 0.1, 1.0, 0.1
_HINGE_SMOOTHING = 0.01

Report = list[dict[str, Any]]


def _enumerate_powers(input_count: int, degree: int) -> Array:
    return np.array([powers for powers in product(range(degree + 1), repeat=input_count) if sum(powers) <= degree])


def _compute_kernel_factor(powers: list[int]) -> float:
    """The factor of a monomial in the feature map of the kernel."""
    multinomial = math.factorial(DEGREE) / math.prod(map(math.factorial, [*powers, DEGREE - sum(powers)]))
    return math.sqrt(multinomial * GAMMA ** sum(powers))


def _fit_support_vector_regression(terms: FloatArray, powers: Array, targets: FloatArray) -> FloatArray:
    """Solve the primal over the kernel's monomials, which takes linear time where the dual takes quadratic time."""
    from scipy.optimize import minimize

    factors = np.array(list(map(_compute_kernel_factor, powers.tolist())))
    features, is_penalized = terms.T * factors, powers.any(axis=1)
    target_sd = targets.std() or 1.0
    standardized_targets = (targets - targets.mean()) / target_sd

    def compute_loss_and_gradient(weights: FloatArray) -> tuple[float, FloatArray]:
        errors = features @ weights - standardized_targets
        excess = np.maximum(np.abs(errors) - EPSILON, 0)
        slopes = np.minimum(excess / _HINGE_SMOOTHING, 1)
        hinge_loss = (slopes * (excess - slopes * _HINGE_SMOOTHING / 2)).sum()
        loss = COST * hinge_loss + (weights**2 * is_penalized).sum() / 2
        return loss, COST * (slopes * np.sign(errors)) @ features + weights * is_penalized

    weights = minimize(compute_loss_and_gradient, np.zeros(len(powers)), jac=True, method="L-BFGS-B").x
    return np.asarray(weights * factors * target_sd + targets.mean() * ~is_penalized)


@dataclass(frozen=True)
class _MappingEstimator:
    method: str
    source_type: ScoreType
    target_type: ScoreType
    input_names: list[str]
    output_names: list[str]

    def fit(self, inputs: FloatArray, targets: FloatArray) -> EmotionMapping:
        input_mean, input_sd = inputs.mean(axis=0).round(4), np.maximum(inputs.std(axis=0).round(4), 1e-4)
        input_min, input_max = inputs.min(axis=0).round(4), inputs.max(axis=0).round(4)
        standardized_inputs, neighbor_count = (inputs - input_mean) / input_sd, 0
        if self.method == "knn":
            basis, weights = standardized_inputs.round(6), targets
            neighbor_count = max(1, round(math.sqrt(len(inputs)) / 2))
        elif self.method == "svm":
            basis = _enumerate_powers(inputs.shape[1], DEGREE)
            terms = compute_monomials(standardized_inputs, basis)
            weights = np.column_stack([_fit_support_vector_regression(terms, basis, column) for column in targets.T])
        else:
            basis = _enumerate_powers(inputs.shape[1], 1)
            weights = np.linalg.lstsq(compute_monomials(standardized_inputs, basis).T, targets)[0].astype(np.float64)
            # A linear model extrapolates safely over the whole scale.
            input_min, input_max = (np.full(len(input_mean), bound) for bound in self.source_type.scale)
        return EmotionMapping(
            self.method,
            self.source_type.name,
            self.target_type.name,
            self.input_names,
            self.output_names,
            input_min,
            input_max,
            input_mean,
            input_sd,
            basis,
            weights.round(6),
            neighbor_count,
        )

    def cross_validate(self, inputs: FloatArray, targets: FloatArray, seed: int) -> Report:
        predictions = np.empty_like(targets)
        for fold in make_folds(len(inputs), FOLD_COUNT, seed):
            predictions[fold] = self.fit(inputs[~fold], targets[~fold]).apply(inputs[fold])
        report: Report = []
        for name, predicted, gold in zip(self.output_names, predictions.T, targets.T, strict=True):
            r2 = round(float(1 - np.mean((predicted - gold) ** 2) / gold.var()), 4) if np.ptp(gold) else None
            report.append({"dimension": name, "n": len(inputs), "r2": r2, "rmse": compute_rmse(predicted, gold)})
        r2_values = [row["r2"] for row in report if row["r2"] is not None]
        mean_r2 = round(float(np.mean(r2_values)), 4) if r2_values else None
        return [*report, {"dimension": "mean", "n": len(inputs), "r2": mean_r2}]


def fit_mapping(
    method: str,
    source_type: ScoreType,
    inputs: Mapping[str, FloatArray],
    target_type: ScoreType,
    outputs: Mapping[str, FloatArray],
    seed: int = 0,
) -> tuple[EmotionMapping, Report]:
    """Fit lm, svm or knn to `inputs` and `outputs`, which are columns of shape (records,) by dimension.

    Returns:
        The mapping, fitted on the records without NaN, and its 10-fold R² for each output and on average.
    """
    table = np.column_stack([*inputs.values(), *outputs.values()]) if inputs and outputs else np.zeros((0, 0))
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) < FOLD_COUNT:
        raise DataError(
            f"a mapping needs at least {FOLD_COUNT} records with both {source_type.name} and {target_type.name}; "
            f"found {len(table)}"
        )
    estimator = _MappingEstimator(method, source_type, target_type, list(inputs), list(outputs))
    input_values, targets = table[:, : len(inputs)], table[:, len(inputs) :]
    return estimator.fit(input_values, targets), estimator.cross_validate(input_values, targets, seed)


class MappingFitter:
    """Fits a mapping file to records that have both vad and be. `source_key` overrides the key of the input score."""

    def __init__(self, method: str | None, source_key: str | None, *, reverse: bool) -> None:
        if method == "centroid":
            raise UsageError("`method=centroid` only names an emotion; there is nothing to `fit`")
        self._method = method or "svm"
        self._source_type, self._target_type = (BE, VAD) if reverse else (VAD, BE)
        self.keys = [resolve_source_key(source_key, self._source_type), self._target_type.name]

    def read_columns(self, records: Sequence[Record]) -> ScoreColumns:
        """Return the scores under `keys`."""
        return ScoreColumns.from_records(records, PredictionReader(self.keys))

    def fit(self, columns: ScoreColumns, seed: int, *, allow_mixed_scorers: bool) -> tuple[bytes, Report]:
        """Return the content of the mapping file, and the cross-validation report that it includes."""
        if not allow_mixed_scorers:
            columns.require_unmixed_scorers()
        inputs, outputs = (
            {name: scores[name] for name in sort_dimensions(scores) if name != LABEL}
            for scores in (columns.predictions.get(key, {}) for key in self.keys)
        )
        mapping, report = fit_mapping(self._method, self._source_type, inputs, self._target_type, outputs, seed)
        return MAPPING_FILE.to_json({"cross_validation": report} | mapping.to_stored()), report
