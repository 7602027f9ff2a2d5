"""A lexicon's coverage of a corpus: its recognition rate, the unknown words and the entries that contribute most."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from emotools.errors import UsageError
from emotools.kernels.flags import UNKNOWN
from emotools.lexicon.scorer import LexiconScorer
from emotools.statistics.word_shift import FROM, TermShares, WordShift, compute_term_shares
from emotools.text.tokens import Tokens


class BatchCoverage(NamedTuple):
    """The partial result of one batch."""

    counts: dict[str, int]  # as returned by `WeightedTerms.get_counts`
    unknown_word_counts: dict[str, int]
    term_shares: TermShares


class CoverageAccumulator:
    """Sums the coverage of `scorer` over batches. The drivers are those of `dimension`, by default its first."""

    def __init__(self, scorer: LexiconScorer, dimension: str | None = None) -> None:
        self._scorer = scorer
        self._dimension = (dimension or scorer.dimensions[0]).lower()
        if self._dimension not in scorer.dimensions:
            raise UsageError(f"`dimension` takes {', '.join(scorer.dimensions)} for this lexicon")
        self._counts, self._unknown_word_counts = Counter[str](), Counter[str]()
        self._word_shift = WordShift()

    def measure_batch(self, tokens: Tokens) -> BatchCoverage:
        """Return the partial result of `tokens`. The totals do not change, so a worker process can call this."""
        scorer = self._scorer
        codes = scorer.lookup_codes(tokens)
        weighted_terms = scorer.build_weighted_terms(scorer.match_terms(tokens, codes))
        word_ids, counts = np.unique(tokens.words[codes == UNKNOWN], return_counts=True)
        unknown_words = map(tokens.vocabulary.words.__getitem__, word_ids.tolist())
        column, groups = scorer.dimensions.index(self._dimension), np.full(len(weighted_terms.total), FROM)
        return BatchCoverage(
            weighted_terms.get_counts(),
            dict(zip(unknown_words, counts.tolist(), strict=True)),
            compute_term_shares(weighted_terms, scorer.kind, column, groups),
        )

    def add_batch(self, batch: BatchCoverage) -> None:
        """Add a result of `measure_batch` to the totals."""
        self._counts.update(batch.counts)
        self._unknown_word_counts.update(batch.unknown_word_counts)
        self._word_shift.add_shares(batch.term_shares)

    def build_record(self, metadata: Mapping[str, Any], limit: int) -> dict[str, Any]:
        """Return `metadata`, the totals, and the top `limit` unknown words and drivers as one record."""
        [totals], unknown_rows, drivers = self.build_tables(metadata, limit)
        unknown_words = [{"word": row["unknown"], "count": row["count"]} for row in unknown_rows]
        return totals | {"dimension": self._dimension, "unknown": unknown_words, "drivers": drivers}

    def build_tables(self, metadata: Mapping[str, Any], limit: int) -> list[list[dict[str, Any]]]:
        """Return three tables: `metadata` with the totals, the top `limit` unknown words, and as many drivers."""
        total, matched = self._counts["words"], self._counts["words_matched"]
        coverage = round(matched / total, 4) if total else None
        totals = {**metadata, "null": self._counts["null"], "total": total, "matched": matched, "coverage": coverage}
        word_counts = sorted(self._unknown_word_counts.items(), key=lambda item: (-item[1], item[0]))
        unknown_rows = [{"unknown": word, "count": count} for word, count in word_counts[:limit]]
        return [[totals], unknown_rows, self._word_shift.build_driver_rows(limit)]
