"""Penalized least squares for a weighted mean whose values and log-weights are linear in the tokens' features."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from emotools.arrays import Array, FloatArray, IntArray, get_segment_ids
from emotools.models.lbfgs import minimize_lbfgs
from emotools.models.weights import LOG_WEIGHT, VALUE

_TOLERANCE = 3e-4
# The curvature changes most in the first steps, so the preconditioner is computed again after them.
_MAX_ITERATIONS_BY_STAGE = (6, 60)
_MAX_LOG_WEIGHT = 20  # keeps the weights finite in float32
# The prior standard deviations of parameters with a penalty of 1. That for VALUE is relative to the targets'.
_VALUE_PRIOR_SD, _LOG_WEIGHT_PRIOR_SD = 3.0, 2.0


class Parameters(NamedTuple):
    """float32 arrays with a row for VALUE and one for LOG_WEIGHT."""

    coefficients: Array  # shape (2, features)
    word_biases: Array  # shape (2, words)


class ForwardPass(NamedTuple):
    """The scores, and the intermediate results that their derivatives need."""

    values: Array  # for each token type
    weights: Array  # for each token type
    total_weights: Array  # for each text
    scores: Array  # for each text


class _Preconditioner(NamedTuple):
    """A block-diagonal approximation of the inverse Hessian."""

    coefficient_block: FloatArray
    word_diagonal: FloatArray

    def multiply_vector(self, vector: Array) -> Array:
        coefficients, word_biases = np.split(vector, [len(self.coefficient_block)])
        parts = self.coefficient_block @ coefficients, self.word_diagonal * word_biases
        return np.concatenate(parts, dtype=np.float32)


class TrainingSet:
    """Texts as counts of token types. Tokens with the same features and word have one type, and are evaluated once.

    Args:
        counts: A float32 CSR matrix of shape (texts, types). No row is empty.
        features: float32, of shape (features, types).
        word_ids: For each type, its column in `Parameters.word_biases`.
    """

    def __init__(self, counts: Any, features: Array, word_ids: IntArray) -> None:
        self.counts, self.features, self.word_ids = counts, features, word_ids
        # The words that occur, and for each type its index among them.
        self.used_word_ids, self.word_indices = np.unique(word_ids, return_inverse=True)

    def select_texts(self, text_indices: IntArray) -> TrainingSet:
        """Return the set of these texts, without the types that do not occur in them."""
        counts = self.counts[text_indices]
        used_types = np.flatnonzero(np.bincount(counts.indices))
        return TrainingSet(counts[:, used_types], self.features.take(used_types, axis=1), self.word_ids[used_types])

    def run_forward_pass(self, coefficients: Array, used_word_biases: Array) -> ForwardPass:
        """Evaluate the model. `used_word_biases` has a column for each of `used_word_ids`."""
        outputs = used_word_biases.take(self.word_indices, axis=1)
        # BLAS computes two matrix-vector products faster than one matrix product with two rows.
        for output, row in zip(outputs, coefficients, strict=True):
            output += row @ self.features
        values, weights = outputs[VALUE], np.exp(outputs[LOG_WEIGHT].clip(-_MAX_LOG_WEIGHT, _MAX_LOG_WEIGHT))
        total_weights = self.counts @ weights
        return ForwardPass(values, weights, total_weights, self.counts @ (weights * values) / total_weights)

    def predict_scores(self, parameters: Parameters) -> FloatArray:
        """Return the score of each text."""
        forward = self.run_forward_pass(parameters.coefficients, parameters.word_biases[:, self.used_word_ids])
        return forward.scores.astype(np.float64)


class Regression:
    """Fits `targets`, of shape (texts,), with an L2 penalty on the distance from the `base` parameters.

    The optimizer's vector is that distance: the flattened coefficients, then the biases of the words that occur.
    """

    def __init__(self, training_set: TrainingSet, targets: FloatArray, base: Parameters) -> None:
        self._training_set, self._targets, self._base = training_set, targets.astype(np.float32), base
        self._transposed_counts = training_set.counts.T
        self._base_vector = self._flatten_parameters(base)
        # The variance of the targets over the prior variance, for VALUE and for LOG_WEIGHT.
        self._penalty_factors = np.array([[1 / _VALUE_PRIOR_SD**2], [(targets.var() or 1.0) / _LOG_WEIGHT_PRIOR_SD**2]])

    def _flatten_parameters(self, parameters: Parameters) -> Array:
        used_word_biases = parameters.word_biases[:, self._training_set.used_word_ids]
        return np.concatenate([parameters.coefficients.ravel(), used_word_biases.ravel()])

    def _split_distance(self, distance: Array) -> tuple[Array, Array]:
        vector, coefficient_count = self._base_vector + distance, self._base.coefficients.size
        return vector[:coefficient_count].reshape(2, -1), vector[coefficient_count:].reshape(2, -1)

    def _compute_loss(self, distance: Array, penalties: Array) -> tuple[float, Array]:
        training_set = self._training_set
        values, weights, total_weights, scores = training_set.run_forward_pass(*self._split_distance(distance))
        residuals = scores - self._targets
        text_gradients = residuals / total_weights
        output_gradients = np.empty((2, len(values)), np.float32)
        output_gradients[VALUE] = weights * (self._transposed_counts @ text_gradients)
        output_gradients[LOG_WEIGHT] = values * output_gradients[VALUE]
        output_gradients[LOG_WEIGHT] -= weights * (self._transposed_counts @ (text_gradients * scores))
        coefficient_gradients = [training_set.features @ row for row in output_gradients]
        word_gradients = [np.bincount(training_set.word_indices, row) for row in output_gradients]
        gradient = np.concatenate([*coefficient_gradients, *word_gradients], dtype=np.float32)
        penalty_gradient = penalties * distance
        return float(residuals @ residuals + penalty_gradient @ distance) / 2, gradient + penalty_gradient

    def _build_preconditioner(self, distance: Array, penalties: Array) -> _Preconditioner:
        """Invert the coefficients' block and the word biases' diagonal of the Gauss-Newton matrix at `distance`."""
        training_set, counts = self._training_set, self._training_set.counts
        values, weights, total_weights, scores = training_set.run_forward_pass(*self._split_distance(distance))
        text_indices = get_segment_ids(counts.indptr)
        value_derivatives = counts.data * weights[counts.indices] / total_weights[text_indices]
        derivatives = value_derivatives, value_derivatives * (values[counts.indices] - scores[text_indices])
        jacobian = np.hstack(
            [
                sparse.csr_array((entries, counts.indices, counts.indptr), counts.shape) @ training_set.features.T
                for entries in derivatives
            ],
            dtype=np.float64,
        )
        word_indices = training_set.word_indices[counts.indices]
        word_diagonal = np.concatenate([np.bincount(word_indices, entries**2) for entries in derivatives])
        coefficient_penalties, word_penalties = np.split(penalties, [jacobian.shape[1]])
        coefficient_block = jacobian.T @ jacobian + np.diag(coefficient_penalties)
        return _Preconditioner(np.linalg.inv(coefficient_block), 1 / (word_diagonal + word_penalties))

    def fit_parameters(self, initial: Parameters, coefficient_penalties: FloatArray, word_penalty: float) -> Parameters:
        """Minimize from `initial`, with a penalty for each feature's coefficients and one for all word biases."""
        used_word_ids = self._training_set.used_word_ids
        penalty_blocks = coefficient_penalties, np.full(len(used_word_ids), word_penalty)
        penalties = np.concatenate(
            [(block * self._penalty_factors).ravel() for block in penalty_blocks], dtype=np.float32
        )
        distance = self._flatten_parameters(initial) - self._base_vector
        for max_iterations in _MAX_ITERATIONS_BY_STAGE:
            distance = minimize_lbfgs(
                partial(self._compute_loss, penalties=penalties),
                distance,
                self._build_preconditioner(distance, penalties).multiply_vector,
                tolerance=_TOLERANCE,
                max_iterations=max_iterations,
            )
        word_biases = self._base.word_biases.copy()
        coefficients, word_biases[:, used_word_ids] = self._split_distance(distance)
        return Parameters(coefficients, word_biases)
