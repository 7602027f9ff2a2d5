"""Which terms make the mean scores of two groups differ.

A text's score is the sum of its terms' shares, so a group's mean is too. Each share is measured from a reference value:
a term raises a group's mean if it is above the reference and frequent there, or below it and rare.
"""

from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array, FloatArray, IntArray, get_segment_ids
from emotools.scales import DECIMALS, ScoreType, round_scores
from emotools.weighted_mean import PRIOR, WeightedTerms, compute_weighted_mean

FROM, TO, NEITHER = 0, 1, -1
OTHER_TERMS = "(all other terms)"
_FIXED_POINT_SCALE = 2.0**28  # shares are summed as integers, so the result is independent of the summation order


class TermShares(NamedTuple):
    """The fixed-point sums of one batch, by term and by side."""

    terms: list[str]
    term_sums: IntArray  # terms x (FROM, TO) x (occurrences, weight, weighted value)
    text_sums: IntArray  # (FROM, TO) x (scored texts, sum of their scores)


def compute_term_shares(terms: WeightedTerms, kind: ScoreType, dimension_index: int, sides: IntArray) -> TermShares:
    """Sum one batch's term shares in one dimension. `sides` has shape (texts,) and holds FROM, TO or NEITHER."""

    def get_column(table: Array) -> Array:
        return table[:, min(dimension_index, table.shape[1] - 1)]  # a single column applies to every dimension

    sides = np.where(terms.is_null, NEITHER, sides)
    scored_texts = (sides != NEITHER).nonzero()[0]
    text_indices = get_segment_ids(terms.offsets)
    occurrences = (sides[text_indices] != NEITHER).nonzero()[0]
    text_indices, term_ids = text_indices[occurrences], terms.terms[occurrences]
    total_weights = get_column(terms.compute_total_weights())
    weights = (1 if terms.weights is None else get_column(terms.weights)[occurrences]) / total_weights[text_indices]
    values = get_column(terms.values)[occurrences]
    prior_id = len(terms.names)
    if terms.prior:
        text_indices = np.append(text_indices, scored_texts)
        term_ids = np.append(term_ids, np.full(len(scored_texts), prior_id))
        weights = np.append(weights, (get_column(terms.prior.weights) / total_weights)[scored_texts])
        values = np.append(values, np.full(len(scored_texts), terms.prior.values[0, dimension_index]))
    scores, shares = compute_weighted_mean(terms, kind)[scored_texts, dimension_index], weights * values
    if terms.prior:  # as in an explanation, the prior absorbs the difference that clipping to the scale makes
        shares[len(occurrences) :] += scores - np.bincount(text_indices, shares, len(sides))[scored_texts]
    bins, bin_count = 2 * term_ids + sides[text_indices], 2 * (prior_id + 1)
    summands = (None, np.rint(weights * _FIXED_POINT_SCALE), np.rint(shares * _FIXED_POINT_SCALE))
    sums = [np.bincount(bins, summand, bin_count).reshape(-1, 2) for summand in summands]
    present_ids = (sums[0][:, FROM] + sums[0][:, TO]).nonzero()[0]
    integer_scores = np.rint(scores * 10**DECIMALS)
    text_sums = np.column_stack([np.bincount(sides[scored_texts], summand, 2) for summand in (None, integer_scores)])
    names = [terms.names[term_id] if term_id < prior_id else PRIOR for term_id in present_ids.tolist()]
    term_sums = np.stack([table[present_ids] for table in sums], axis=-1)
    return TermShares(names, term_sums.astype(np.int64), text_sums.astype(np.int64))


def _rank_terms(terms: list[str], contributions: FloatArray) -> IntArray:
    """Return the indices of `terms` by descending absolute contribution, then by name."""
    return np.lexsort((np.array(terms, object), -np.abs(contributions)))


class WordShift:
    """The sum of the `TermShares` of many batches."""

    def __init__(self) -> None:
        self._index_by_term: dict[str, int] = {}
        self._term_sums = np.zeros((0, 2, 3))
        self.text_sums = np.zeros((2, 2), np.int64)

    def add_shares(self, shares: TermShares) -> None:
        """Add one batch's `shares` to the totals."""
        index_by_term = self._index_by_term
        indices = np.array([index_by_term.setdefault(term, len(index_by_term)) for term in shares.terms], np.int64)
        if len(index_by_term) > len(self._term_sums):
            self._term_sums = np.concatenate([self._term_sums, np.zeros((len(index_by_term), 2, 3))])
        self._term_sums[indices] += shares.term_sums
        self.text_sums += shares.text_sums

    def compute_means(self) -> FloatArray:
        """Return the mean scores of FROM and TO, of shape (2,)."""
        means: FloatArray = self.text_sums[:, 1] / self.text_sums[:, 0] / 10**DECIMALS
        return means

    def build_driver_rows(self, top: int) -> list[dict[str, Any]]:
        """Return the `drivers` rows: the `top` terms with the largest absolute share in the mean of FROM."""
        terms = list(self._index_by_term)
        counts, weights, weighted_values = self._term_sums[: len(terms), FROM].T
        shares = round_scores(weighted_values / np.maximum(self.text_sums[FROM, 0], 1) / _FIXED_POINT_SCALE)
        values = round_scores(weighted_values / np.maximum(weights, 1))
        return [
            {"word": terms[i], "count": int(counts[i]), "value": float(values[i]), "share": float(shares[i])}
            for i in _rank_terms(terms, shares)[:top].tolist()
        ]

    def build_rows(self, top: int, reference: float | None) -> list[dict[str, Any]]:
        """Return a row for each of the `top` terms (0 for all) and one for the others.

        The contributions sum to the mean of TO minus the mean of FROM. Term values are measured from `reference`, by
        default halfway between the two means.
        """
        terms, means = list(self._index_by_term), self.compute_means()
        counts, weights, weighted_values = np.moveaxis(self._term_sums[: len(terms)], -1, 0)
        reference = means.mean() if reference is None else reference
        centered_shares = (weighted_values - reference * weights) / self.text_sums[:, 0] / _FIXED_POINT_SCALE
        contributions = round_scores(centered_shares[:, TO] - centered_shares[:, FROM])
        values = round_scores(weighted_values.sum(axis=1) / np.maximum(weights.sum(axis=1), 1))
        top_indices = _rank_terms(terms, contributions)[: top or None]
        rows = [
            self._build_row(terms[index], float(contributions[index]), float(values[index]), counts[index])
            for index in top_indices.tolist()
        ]
        remainder = float(round_scores(round_scores(means[TO] - means[FROM]) - contributions[top_indices].sum()))
        other_counts = counts.sum(axis=0) - counts[top_indices].sum(axis=0)
        return [*rows, self._build_row(OTHER_TERMS, remainder, None, other_counts)]

    def _build_row(self, term: str, contribution: float, value: float | None, counts: FloatArray) -> dict[str, Any]:
        frequencies = (counts / self.text_sums[:, 0]).round(6).tolist()
        return {
            "term": term,
            "contribution": contribution,
            "value": value,
            "from_frequency": frequencies[FROM],
            "to_frequency": frequencies[TO],
            "from_count": int(counts[FROM]),
            "to_count": int(counts[TO]),
        }
