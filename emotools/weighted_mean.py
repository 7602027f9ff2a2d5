"""Equation 3 of Buechel and Hahn (2016), a weighted mean of term values. Every scorer of `vad` and `be` ends here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from emotools.arrays import Array, BoolArray, FloatArray, IntArray, get_segment_ids, sum_segments
from emotools.kernels.terms import compute_means, group_terms
from emotools.scales import ScoreType, round_scores
from emotools.text.tokenizer import Tokenizer

PRIOR = "(prior)"


class Prior(NamedTuple):
    """The score of a text before any word is read. It pulls a text with little weight towards neutral."""

    weights: FloatArray  # shape (texts, dimensions)
    values: FloatArray  # shape (1, dimensions)


@dataclass(slots=True)
class WeightedTerms:
    """The occurrences of terms in a batch: those of text i lie between `offsets[i]` and `offsets[i + 1]`."""

    offsets: IntArray
    terms: Array  # int32 indices into `names`, shape (occurrences,)
    names: Sequence[str]
    values: FloatArray  # C-contiguous, shape (occurrences, dimensions)
    weights: FloatArray | None  # the same, or one column for all dimensions; None where every weight is 1
    total: IntArray  # the words considered, shape (texts,)
    matched: IntArray  # the words known; a text with none has no score
    prior: Prior | None = None

    @property
    def is_null(self) -> BoolArray:
        return np.logical_not(self.matched)

    def get_counts(self) -> dict[str, int]:
        """Return the batch's counts for the summary of a run."""
        return {
            "null": int(self.is_null.sum()),
            "words": int(self.total.sum()),
            "words_matched": int(self.matched.sum()),
        }

    def compute_means(self, values: FloatArray, prior_values: FloatArray | None) -> FloatArray:
        """Return the weighted means of `values` and the total weights, shape (2, texts, dimensions); NaN for a null."""
        prior_weights = self.prior.weights if self.prior else None
        means: FloatArray = compute_means(values, self.offsets, self.matched, self.weights, prior_weights, prior_values)
        return means

    def compute_unclipped_scores(self) -> FloatArray:
        return np.asarray(self.compute_means(self.values, self.prior.values if self.prior else None)[0])

    def compute_total_weights(self) -> FloatArray:
        return np.asarray(self.compute_means(self.values, self.prior.values if self.prior else None)[1])


class TermScorer(Protocol):
    """A lexicon or a model. Threads may share one."""

    kind: ScoreType
    dimensions: tuple[str, ...]
    signature: dict[str, Any]
    scorer_id: str
    tokenizer: Tokenizer
    neutral_threshold: float  # the strongest emotion must reach this to label a text
    min_coverage: float  # a run in which a smaller share of the words is known gets a warning
    block_bytes: int  # the input size of one batch

    def compute_weighted_terms(self, texts: Sequence[str]) -> WeightedTerms: ...


def compute_weighted_mean(terms: WeightedTerms, score_type: ScoreType) -> FloatArray:
    """Return the clipped and rounded scores, shape (texts, dimensions); NaN where a text has no known word."""
    return round_scores(terms.compute_unclipped_scores(), *score_type.scale)


def compute_standard_deviation(terms: WeightedTerms) -> FloatArray:
    """Return the weighted standard deviation of each text's values, shape (texts, dimensions)."""
    means = terms.compute_unclipped_scores()
    squares = (terms.values - means.repeat(np.diff(terms.offsets), axis=0)) ** 2
    prior_squares = (terms.prior.values - means) ** 2 if terms.prior else None
    return round_scores(np.sqrt(terms.compute_means(squares, prior_squares)[0]))


class Contributions(NamedTuple):
    """The distinct terms of each text in order of first occurrence, with shares that sum exactly to its score."""

    offsets: IntArray  # shape (texts + 1,)
    terms: Array  # shape (rows,)
    counts: IntArray
    values: FloatArray  # shape (rows, dimensions)
    shares: FloatArray
    prior_shares: FloatArray  # shape (texts, dimensions)


def compute_contributions(terms: WeightedTerms, scores: FloatArray) -> Contributions:
    """Return what each term adds to `scores`, which are those of `compute_weighted_mean`."""
    groups, first_indices = group_terms(terms.terms, terms.offsets, len(terms.names))
    offsets = first_indices.searchsorted(terms.offsets)

    def sum_groups(columns: Array) -> FloatArray:
        return np.column_stack([np.bincount(groups, column, len(first_indices)) for column in columns.T])

    weights = np.ones((len(groups), 1)) if terms.weights is None else terms.weights
    group_weights, weighted_sums = sum_groups(weights), sum_groups(weights * terms.values)
    values = np.divide(weighted_sums, group_weights, out=terms.values[first_indices], where=group_weights > 0)
    shares = round_scores(weighted_sums / terms.compute_total_weights()[get_segment_ids(offsets)])
    # Rounding and clipping leave a remainder, which goes to the prior, or else to the first term.
    remainders = round_scores(scores - sum_segments(shares, offsets))
    if not terms.prior:
        rows = (~terms.is_null).nonzero()[0]
        shares[offsets[rows]] = round_scores(shares[offsets[rows]] + remainders[rows])
    counts = np.bincount(groups, minlength=len(first_indices))
    return Contributions(offsets, terms.terms[first_indices], counts, round_scores(values), shares, remainders)
