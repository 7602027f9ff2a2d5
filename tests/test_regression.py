"""The optimizer and the regression behind emo-train, against scipy and a dense reference."""

import numpy as np
import pytest
from scipy import optimize, sparse

from emotools.models.lbfgs import minimize_lbfgs
from emotools.models.regression import Parameters, Regression, TrainingSet

TEXT_COUNT, TYPE_COUNT, FEATURE_COUNT, WORD_COUNT = 60, 30, 3, 8


def test_lbfgs_minimizes_the_rosenbrock_function():
    def compute_loss(point):
        return 1 + optimize.rosen(point), optimize.rosen_der(point)

    minimum = minimize_lbfgs(compute_loss, np.zeros(4), np.copy, tolerance=1e-14, max_iterations=500)
    np.testing.assert_allclose(minimum, 1, atol=1e-4)


def test_exact_preconditioner_solves_a_quadratic_in_one_step():
    curvatures = np.array([1.0, 1e3, 1e6])

    def compute_loss(point):
        return curvatures @ point**2 / 2, curvatures * point

    minimum = minimize_lbfgs(
        compute_loss, np.ones(3), lambda vector: vector / curvatures, tolerance=0, max_iterations=1
    )
    np.testing.assert_array_equal(minimum, 0)


@pytest.fixture
def training_set():
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.15, (TEXT_COUNT, TYPE_COUNT)).astype(np.float32)
    counts[:, -1] = 1
    features = rng.standard_normal((FEATURE_COUNT, TYPE_COUNT), np.float32)
    return TrainingSet(sparse.csr_array(counts), features, rng.integers(1, WORD_COUNT, TYPE_COUNT))


def make_parameters(vector):
    return Parameters(*np.hsplit(vector.reshape(2, FEATURE_COUNT + WORD_COUNT), [FEATURE_COUNT]))


def predict_reference(training_set, parameters):
    outputs = parameters.coefficients @ training_set.features + parameters.word_biases[:, training_set.word_ids]
    weights = training_set.counts.toarray() * np.exp(outputs[1])
    return weights @ outputs[0] / weights.sum(axis=1)


def test_subset_predicts_like_the_reference(training_set):
    parameters = make_parameters(np.random.default_rng(1).standard_normal(2 * (FEATURE_COUNT + WORD_COUNT), np.float32))
    indices = np.array([3, 7, 20])
    actual = training_set.select_texts(indices).predict_scores(parameters)
    np.testing.assert_allclose(actual, predict_reference(training_set, parameters)[indices], atol=1e-5)


def test_fit_reaches_the_minimum_of_the_reference_loss(training_set):
    rng, base_vector = np.random.default_rng(1), np.zeros(2 * (FEATURE_COUNT + WORD_COUNT))
    targets = predict_reference(training_set, make_parameters(rng.standard_normal(len(base_vector))))
    penalty, prior_deviations = 2.0, np.array([[3 * targets.std()], [2]])

    def compute_loss(vector):
        residuals = (predict_reference(training_set, make_parameters(vector)) - targets) / targets.std()
        return residuals @ residuals + penalty * ((vector.reshape(2, -1) / prior_deviations) ** 2).sum()

    base = make_parameters(base_vector.astype(np.float32))
    fitted = Regression(training_set, targets, base).fit_parameters(base, np.full(FEATURE_COUNT, penalty), penalty)
    expected = optimize.minimize(compute_loss, base_vector).fun
    assert compute_loss(np.hstack(fitted).ravel()) == pytest.approx(expected, rel=1e-3)
