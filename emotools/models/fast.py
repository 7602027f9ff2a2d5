"""Score text with a fast model: the paper's weighted mean, with every value and weight learned."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.kernels.features import EmbeddingTables
from emotools.kernels.pairs import PairTable
from emotools.lexicon.entries import normalize_terms
from emotools.models.features import FeatureExtractor, Features
from emotools.models.weights import LOG_WEIGHT, UNITS, UNKNOWN, VALUE, FastModel, get_dimension_slice
from emotools.scales import ScoreType
from emotools.scorer_ids import build_scorer_id
from emotools.text.language_detection import is_foreign
from emotools.text.tokenizer import Tokenizer
from emotools.weighted_mean import Prior, WeightedTerms


class EmbeddingSum:
    """Sums the four rows of each token, for the dimensions in `columns`, with values multiplied by `units`."""

    def __init__(self, model: FastModel, columns: slice, units: Array) -> None:
        factors = np.stack([units, np.ones_like(units)]).astype(np.float32)

        def convert_table(rows: Array) -> Array:
            return np.ascontiguousarray((rows[..., columns] * factors).reshape(-1, factors.size), np.float32)

        previous_rows, pair_rows = convert_table(model.previous_rows), convert_table(model.pair_rows)
        self._tables = EmbeddingTables(
            convert_table(model.word_rows),
            np.concatenate([previous_rows, previous_rows[[UNKNOWN]]]),
            np.concatenate([pair_rows, np.zeros((1, factors.size), np.float32)]),
            convert_table(model.context_rows),
        )
        self._pair_table = PairTable(np.ascontiguousarray(model.pairs, np.int32))

    def sum_rows(self, features: Features) -> FloatArray:
        """Return the values and the log-weights, shape (2, tokens, dimensions)."""
        pairs = self._pair_table.find_rows(features.previous, features.words)
        sums: FloatArray = self._tables.sum_rows(
            features.words, features.is_negated, features.previous, pairs, features.contexts
        )
        return sums


class FastScorer:
    min_coverage = 0.5
    block_bytes = 1 << 19

    def __init__(
        self, model: FastModel, kind: ScoreType, signature: dict[str, Any], excluded: Collection[str] = ()
    ) -> None:
        self.kind, self.dimensions, self.signature = kind, kind.dimensions, signature
        self.neutral_threshold = model.neutral_threshold
        self.tokenizer = Tokenizer()
        excluded_terms = sorted(set(normalize_terms(list(excluded), self.tokenizer))) if excluded else []
        self._extractor = FeatureExtractor(model.words, excluded_terms)
        label = "fast" if signature["model"] == "fast" else "custom"
        self.scorer_id = build_scorer_id(label, signature["checksum"], {"exclude": excluded_terms or None})
        columns = get_dimension_slice(kind)
        self._embeddings = EmbeddingSum(model, columns, UNITS[columns])
        prior = model.prior_row[:, None, columns].astype(np.float64)
        self._prior = Prior(np.exp(prior[LOG_WEIGHT]), prior[VALUE] * UNITS[columns])

    def compute_weighted_terms(self, texts: Sequence[str]) -> WeightedTerms:
        tokens = self.tokenizer.tokenize(texts)
        features = self._extractor.extract_features(tokens)
        sums = self._embeddings.sum_rows(features)
        # Each terminator after a word brings the prior once, so repeating a text does not move its score.
        prior = Prior(features.sentences[:, None] * self._prior.weights, self._prior.values)
        features.matched[is_foreign(tokens)] = 0
        values, weights, names = sums[VALUE], np.exp(sums[LOG_WEIGHT]), tokens.vocabulary.words
        return WeightedTerms(
            features.offsets, features.terms, names, values, weights, features.total, features.matched, prior
        )
