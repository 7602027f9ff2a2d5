"""Score text with a contextual model: the paper's weighted mean, of values and weights that depend on the sentence."""

from collections.abc import Collection, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from emotools.arrays import Array
from emotools.lexicon.entries import normalize_terms
from emotools.models.contextual_features import SentenceFeatureExtractor, SentenceFeatures
from emotools.models.contextual_weights import HIDDEN_WIDTH, NAME_ROW, SUM_UNIT, ContextualModel
from emotools.models.weights import LOG_WEIGHT, UNITS, VALUE, get_dimension_slice
from emotools.scales import ScoreType
from emotools.scorer_ids import build_scorer_id
from emotools.text.language_detection import is_foreign
from emotools.text.tokenizer import Tokenizer
from emotools.text.tokens import Tokens
from emotools.weighted_mean import Prior, WeightedTerms

_GROUP_DIMENSIONS = 4


def import_recurrent_kernel() -> ModuleType:
    """Return the fastest build of kernels/recurrent.py that this processor can run. All give the same results."""
    name = "emotools.kernels.recurrent"
    return import_module(f"{name}_avx2" if __cpu_features__.get("AVX2") and find_spec(f"{name}_avx2") else name)


_kernel = import_recurrent_kernel()


def create_network(model: ContextualModel) -> Any:
    """Return the kernel's `RecurrentNetwork` for `model`."""
    return _kernel.RecurrentNetwork(*model.network)


def pack_output_weights(rows: Array) -> Array:
    """Return `rows`, shape (HIDDEN_WIDTH + 1, 2, dimensions), in the layout of `RecurrentNetwork.compute_outputs`."""
    dimension_count = rows.shape[2]
    padded = np.zeros((len(rows), 2, dimension_count + -dimension_count % _GROUP_DIMENSIONS), np.float32)
    padded[..., :dimension_count] = rows
    padded[:HIDDEN_WIDTH] /= SUM_UNIT
    groups = padded.reshape(len(rows), 2, -1, _GROUP_DIMENSIONS).transpose(2, 0, 1, 3)
    return np.ascontiguousarray(groups.reshape(-1, len(rows), 2 * _GROUP_DIMENSIONS))


class ContextualScorer:
    min_coverage = 0.5
    block_bytes = 1 << 18

    def __init__(
        self, model: ContextualModel, kind: ScoreType, signature: dict[str, Any], excluded: Collection[str] = ()
    ) -> None:
        self.kind, self.dimensions, self.signature = kind, kind.dimensions, signature
        self.neutral_threshold = model.neutral_threshold
        self.tokenizer = Tokenizer()
        excluded_terms = sorted(set(normalize_terms(list(excluded), self.tokenizer))) if excluded else []
        self.extractor = SentenceFeatureExtractor(model.word_table, excluded_terms, model.correction_words)
        label = "contextual" if signature["model"] == "contextual" else "custom"
        self.scorer_id = build_scorer_id(label, signature["checksum"], {"exclude": excluded_terms or None})
        self._network = create_network(model)

        columns = get_dimension_slice(kind)
        factors = np.stack([UNITS[columns], np.ones(len(self.dimensions))])
        self._output_weights = pack_output_weights(model.output_rows[..., columns] * factors)
        prior = model.prior_row[:, columns] * factors
        _kernel.exponentiate_in_place(prior[LOG_WEIGHT])
        self._prior = Prior(prior[LOG_WEIGHT, None], prior[VALUE, None])
        # Row 0 is for the tokens without a correction.
        corrections = np.concatenate([np.zeros((1, *factors.shape)), model.correction_rows[..., columns] * factors])
        self._corrections = np.ascontiguousarray(corrections.swapaxes(0, 1))
        self._correction_by_word = {word: index for index, word in enumerate(model.correction_words, 1)}

    def _get_correction_index(self, word: str) -> int:
        return self._correction_by_word.get(word, 0)

    def _get_corrections(self, tokens: Tokens, features: SentenceFeatures) -> Array:
        indices: Array = tokens.vocabulary.get_attributes(self._get_correction_index, np.int32).take(features.terms)
        indices[features.inputs[:, 0] == NAME_ROW] = 0
        corrections: Array = self._corrections.take(indices, axis=1)
        return corrections

    def compute_weighted_terms(self, texts: Sequence[str]) -> WeightedTerms:
        tokens = self.tokenizer.tokenize(texts)
        features = self.extractor.extract_features(tokens)
        outputs = self._network.compute_outputs(
            features.inputs, features.sentence_offsets, self._output_weights, len(self.dimensions)
        )
        if self._correction_by_word:
            outputs += self._get_corrections(tokens, features)
        values, weights, names = outputs[VALUE], outputs[LOG_WEIGHT], tokens.vocabulary.words
        _kernel.exponentiate_in_place(weights.ravel())
        # Each sentence brings the prior once, so repeating a text does not move its score.
        prior = Prior(features.sentences[:, None] * self._prior.weights, self._prior.values)
        features.matched[is_foreign(tokens)] = 0
        return WeightedTerms(
            features.offsets, features.terms, names, values, weights, features.total, features.matched, prior
        )
