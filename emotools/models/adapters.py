"""Express a model as a regression problem, and the fitted parameters as a model of the same kind.

For each rated dimension, a token's new value and log-weight are a linear combination of its features, plus a bias for
its word. The features are all its old values and log-weights, those particular to the kind of model, an indicator of
the prior, and a constant. The prior is the last token type and has the last word id.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from emotools.arrays import Array, IntArray, lookup_indices
from emotools.models.contextual import create_network
from emotools.models.contextual_features import SentenceFeatureExtractor, SentenceFeatures
from emotools.models.contextual_weights import NAME_ROW, SUM_UNIT, ContextualModel
from emotools.models.fast import EmbeddingSum
from emotools.models.features import FeatureExtractor, Features
from emotools.models.regression import Parameters, TrainingSet
from emotools.models.weights import CONTEXTS, DIMENSIONS, FastModel
from emotools.text.identity_masking import get_replacements
from emotools.text.tokens import Tokens

_OUTPUT_WIDTH = 2 * len(DIMENSIONS)
_OUTPUT_FEATURES, _EXTRA_FEATURES = slice(_OUTPUT_WIDTH), slice(_OUTPUT_WIDTH, -2)
_PRIOR_FEATURE, INTERCEPT_FEATURE = -2, -1
_CONTEXT_BITS = (np.arange(CONTEXTS)[:, None] >> np.arange(CONTEXTS.bit_length() - 1) & 1).astype(np.float32)
_FAST_TABLE_NAMES = ("word_rows", "previous_rows", "pair_rows", "context_rows", "prior_row")


def _build_training_set(
    features: Features | SentenceFeatures,
    type_indices: IntArray,
    outputs: Array,
    extra_features: Array,
    prior_row: Array,
    word_ids: IntArray,
) -> TrainingSet:
    """`type_indices` has the type of each token. `outputs` and `extra_features` have a row for each type."""
    type_features = np.zeros((_OUTPUT_WIDTH + extra_features.shape[1] + 2, len(outputs) + 1), np.float32)
    type_features[_OUTPUT_FEATURES, :-1] = outputs.reshape(-1, _OUTPUT_WIDTH).T
    type_features[_EXTRA_FEATURES, :-1] = extra_features.T
    type_features[_OUTPUT_FEATURES, -1] = prior_row.ravel()
    type_features[_PRIOR_FEATURE, -1] = type_features[INTERCEPT_FEATURE] = 1
    text_ends = features.offsets[1:]
    counts = sparse.csr_array(
        (
            np.insert(np.ones(len(type_indices), np.float32), text_ends, features.sentences),
            np.insert(type_indices, text_ends, len(outputs)),
            features.offsets + np.arange(len(features.offsets)),
        ),
        shape=(len(text_ends), len(outputs) + 1),
    )
    counts.sum_duplicates()
    return TrainingSet(counts, type_features, word_ids)


def _combine_outputs(table: Array, coefficients: Array) -> Array:
    """Return one dimension of a table that ends in the axes (2, dimensions), from `coefficients`, (features, 2)."""
    rows = table.astype(np.float32).reshape(-1, _OUTPUT_WIDTH)
    return np.asarray(rows @ coefficients[_OUTPUT_FEATURES]).reshape(table.shape[:-1])


def _add_recurring_words(model: FastModel, tokens: Tokens) -> FastModel:
    """Give each new word that recurs in `tokens` a row, initialized from the row that `model` uses for it."""
    extractor = FeatureExtractor(model.words)
    features, known_words = (
        extractor.extract_features(tokens),
        {*model.words, *get_replacements(extractor.masking_version)},
    )
    terms, first_indices, counts = np.unique(features.terms, return_index=True, return_counts=True)
    words = map(tokens.vocabulary.words.__getitem__, terms.tolist())
    row_by_new_word = {
        word: row
        for word, row, count in zip(words, features.words[first_indices].tolist(), counts.tolist(), strict=True)
        if count > 1 and word not in known_words and not word[0].isdigit()
    }
    new_words = sorted(row_by_new_word)
    new_rows = model.word_rows[[row_by_new_word[word] for word in new_words]]
    return replace(model, words=[*model.words, *new_words], word_rows=np.concatenate([model.word_rows, new_rows]))


class FastAdapter:
    """The extra features are the context bits. Word ids are `2 * word + is_negated`."""

    def __init__(self, model: FastModel, tokens: Tokens) -> None:
        self._model = model = _add_recurring_words(model, tokens)
        features = FeatureExtractor(model.words).extract_features(tokens)
        word_ids = 2 * features.words.astype(np.int64) + features.is_negated
        type_keys = (word_ids * len(model.words) + features.previous) * CONTEXTS + features.contexts
        _, first_indices, type_indices = np.unique(type_keys, return_index=True, return_inverse=True)
        outputs = EmbeddingSum(model, slice(None), np.ones(len(DIMENSIONS))).sum_rows(features)[:, first_indices]
        self.matched = features.matched
        self.training_set = _build_training_set(
            features,
            type_indices,
            outputs.swapaxes(0, 1),
            _CONTEXT_BITS[features.contexts[first_indices]],
            model.prior_row,
            np.append(word_ids[first_indices], 2 * len(model.words)),
        )

    def apply_parameters(self, parameters_by_column: Mapping[int, Parameters]) -> FastModel:
        """Return the model with the dimensions at these indices replaced."""
        tables = {name: getattr(self._model, name).astype(np.float32) for name in _FAST_TABLE_NAMES}
        for column, parameters in parameters_by_column.items():
            coefficients, word_biases = parameters.coefficients.T, parameters.word_biases.T
            for name, table in tables.items():
                table[..., column] = _combine_outputs(getattr(self._model, name), coefficients)
            intercept = coefficients[INTERCEPT_FEATURE]
            tables["word_rows"][..., column] += word_biases[:-1].reshape(-1, 2, 2)
            tables["context_rows"][..., column] += _CONTEXT_BITS @ coefficients[_EXTRA_FEATURES] + intercept
            tables["prior_row"][..., column] += coefficients[_PRIOR_FEATURE] + intercept + word_biases[-1]
        return replace(self._model, **tables)


def _add_correction_words(model: ContextualModel, tokens: Tokens) -> ContextualModel:
    """Give a correction of zero to each word that recurs in `tokens` and is not masked as a name or an identity."""
    extractor = SentenceFeatureExtractor(model.word_table, extra_words=model.correction_words)
    terms = np.flatnonzero(np.bincount(extractor.extract_features(tokens).terms) > 1)
    words = {word for word in map(tokens.vocabulary.words.__getitem__, terms.tolist()) if not word[0].isdigit()}
    masked_words = model.word_table.words[model.word_table.affix_rows.start :]
    new_words = sorted(words.difference(model.correction_words, masked_words))
    rows = np.pad(model.correction_rows, [(0, len(new_words)), (0, 0), (0, 0)])
    return replace(model, correction_words=[*model.correction_words, *new_words], correction_rows=rows)


class ContextualAdapter:
    """The extra features are the hidden activations. Word id 0 is shared by the tokens that have no correction."""

    def __init__(self, model: ContextualModel, tokens: Tokens) -> None:
        self._model = model = _add_correction_words(model, tokens)
        features = SentenceFeatureExtractor(model.word_table, extra_words=model.correction_words).extract_features(
            tokens
        )
        id_by_word = {word: word_id for word_id, word in enumerate(model.correction_words, 1)}
        word_ids = lookup_indices(id_by_word, tokens.vocabulary.words, 0)[features.terms]
        word_ids[features.inputs[:, 0] == NAME_ROW] = 0
        activations = create_network(model).compute_hidden(features.inputs, features.sentence_offsets)
        activations /= SUM_UNIT
        outputs = np.insert(model.correction_rows + model.output_rows[-1], 0, model.output_rows[-1], axis=0)[word_ids]
        outputs += np.tensordot(activations, model.output_rows[:-1], 1)
        self.matched = features.matched
        self.training_set = _build_training_set(
            features,
            np.arange(len(word_ids)),
            outputs,
            activations,
            model.prior_row,
            np.append(word_ids, len(id_by_word) + 1),
        )

    def apply_parameters(self, parameters_by_column: Mapping[int, Parameters]) -> ContextualModel:
        """Return the model with the dimensions at these indices replaced."""
        tables = {name: getattr(self._model, name).copy() for name in ("output_rows", "correction_rows", "prior_row")}
        for column, parameters in parameters_by_column.items():
            coefficients, word_biases = parameters.coefficients.T, parameters.word_biases.T
            for name, table in tables.items():
                table[..., column] = _combine_outputs(getattr(self._model, name), coefficients)
            intercept = coefficients[INTERCEPT_FEATURE]
            tables["output_rows"][:-1, :, column] += coefficients[_EXTRA_FEATURES]
            tables["output_rows"][-1, :, column] += intercept + word_biases[0]
            tables["correction_rows"][..., column] += word_biases[1:-1] - word_biases[0]
            tables["prior_row"][..., column] += coefficients[_PRIOR_FEATURE] + intercept + word_biases[-1]
        return replace(self._model, **tables)
