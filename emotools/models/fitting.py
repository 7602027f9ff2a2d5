"""Adapt a model to a user's ratings, with a penalty that cross-validation selects.

The distance from the base model is penalized, so few ratings make small changes. adapters.py has the features.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from emotools.arrays import FloatArray
from emotools.errors import DataError
from emotools.evaluation.cross_validation import compute_pearson, compute_rmse, make_folds
from emotools.models.adapters import INTERCEPT_FEATURE, ContextualAdapter, FastAdapter
from emotools.models.contextual_weights import ContextualModel
from emotools.models.regression import Parameters, Regression, TrainingSet
from emotools.models.weights import DIMENSIONS, LOG_WEIGHT, UNITS, VALUE, FastModel
from emotools.scales import get_gold_scale
from emotools.text.language_detection import is_foreign
from emotools.text.tokenizer import Tokenizer

FOLD_COUNT = 5
MIN_RATINGS = 20
_MAX_CROSS_VALIDATED_TEXTS = 10_000
_WORD_PENALTIES = (64.0, 8.0, 2.0)  # cross-validation selects one; each fit starts from that of the previous penalty
_COEFFICIENT_PENALTY_RATIO, _CALIBRATION_PENALTY = 2.0, 0.1


def _make_coefficient_penalties(feature_count: int, column: int, word_penalty: float) -> FloatArray:
    penalties = np.full(feature_count, _COEFFICIENT_PENALTY_RATIO * word_penalty)
    penalties[[column, INTERCEPT_FEATURE]] = _CALIBRATION_PENALTY  # few ratings suffice for slope and intercept
    return penalties


def _make_identity_parameters(training_set: TrainingSet, column: int) -> Parameters:
    """Return the parameters that reproduce the base model in the dimension with index `column`."""
    coefficients = np.zeros((2, len(training_set.features)), np.float32)
    coefficients[VALUE, column] = coefficients[LOG_WEIGHT, len(DIMENSIONS) + column] = 1
    return Parameters(coefficients, np.zeros((2, training_set.word_ids.max() + 1), np.float32))


def _cross_validate(
    sample: TrainingSet, targets: FloatArray, base: Parameters, column: int, seed: int
) -> tuple[dict[float, FloatArray], dict[float, Parameters]]:
    """Return, for each word penalty, the out-of-fold predictions and the parameters of the last fold."""
    parameters_by_penalty = {}
    predictions_by_penalty = {penalty: np.empty(len(targets)) for penalty in _WORD_PENALTIES}
    for fold in make_folds(len(targets), FOLD_COUNT, seed):
        regression = Regression(sample.select_texts(np.flatnonzero(~fold)), targets[~fold], base)
        validation_set = sample.select_texts(np.flatnonzero(fold))
        parameters = base  # a warm start from another fold would leak this fold's targets
        for penalty, predictions in predictions_by_penalty.items():
            penalties = _make_coefficient_penalties(len(sample.features), column, penalty)
            parameters = regression.fit_parameters(parameters, penalties, penalty)
            predictions[fold] = validation_set.predict_scores(parameters)
            parameters_by_penalty[penalty] = parameters
    return predictions_by_penalty, parameters_by_penalty


def _fit_dimension(
    training_set: TrainingSet, base: Parameters, ratings: FloatArray, dimension: str, seed: int
) -> tuple[Parameters, dict[str, Any]]:
    """Return the parameters with the best cross-validated penalty, and the report row."""
    column, scale = DIMENSIONS.index(dimension), get_gold_scale(dimension)
    unit = UNITS[column]
    sample_indices = np.sort(np.random.default_rng(seed).permutation(len(ratings))[:_MAX_CROSS_VALIDATED_TEXTS])
    sample, gold = training_set.select_texts(sample_indices), ratings[sample_indices]
    held_out, parameters_by_penalty = _cross_validate(sample, gold / unit, base, column, seed)
    predictions_by_penalty = {penalty: (unit * scores).clip(*scale) for penalty, scores in held_out.items()}
    penalty, predictions = min(predictions_by_penalty.items(), key=lambda item: compute_rmse(item[1], gold))
    parameters = Regression(training_set, ratings / unit, base).fit_parameters(
        parameters_by_penalty[penalty], _make_coefficient_penalties(len(sample.features), column, penalty), penalty
    )
    base_predictions = (unit * sample.predict_scores(base)).clip(*scale)
    return parameters, {
        "dimension": dimension,
        "n": len(ratings),
        "r": compute_pearson(predictions, gold),
        "rmse": compute_rmse(predictions, gold),
        "stock_r": compute_pearson(base_predictions, gold),
        "stock_rmse": compute_rmse(base_predictions, gold),
    }


def adapt_model(
    model: FastModel | ContextualModel, texts: Sequence[str], gold: Mapping[str, FloatArray], seed: int = 0
) -> tuple[FastModel | ContextualModel, list[dict[str, Any]]]:
    """Return the adapted model and, for each rated dimension, its cross-validated r and RMSE and those of `model`.

    Args:
        model: The base model.
        texts: The training texts. Those that are not English or have no known word are ignored.
        gold: For each dimension, ratings of shape (texts,) on its default scale, with NaN where there is none.
        seed: The seed of the cross-validation's sample and folds.
    """
    dimensions = [name for name in DIMENSIONS if name in gold and not np.isnan(gold[name]).all()]
    if not dimensions:
        raise DataError(f"no ratings to learn from; the gold values must include one of {', '.join(DIMENSIONS)}")
    tokens = Tokenizer().tokenize(texts)
    adapter = FastAdapter(model, tokens) if isinstance(model, FastModel) else ContextualAdapter(model, tokens)
    all_texts, is_scored = adapter.training_set, (adapter.matched > 0) & ~is_foreign(tokens)
    parameters_by_column, report = {}, []
    for name in dimensions:
        indices = np.flatnonzero(is_scored & ~np.isnan(gold[name]))
        if len(indices) < MIN_RATINGS:
            raise DataError(
                f"{name}: {len(indices)} English texts are rated, and training needs at least {MIN_RATINGS}"
            )
        base = _make_identity_parameters(all_texts, DIMENSIONS.index(name))
        parameters, row = _fit_dimension(all_texts.select_texts(indices), base, gold[name][indices], name, seed)
        parameters_by_column[DIMENSIONS.index(name)] = parameters
        report.append(row)
    return adapter.apply_parameters(parameters_by_column), report
