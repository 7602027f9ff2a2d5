"""Score tokens with a lexicon."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array, BoolArray, FloatArray, IntArray, sum_segments
from emotools.errors import UsageError
from emotools.kernels.features import replace_negated
from emotools.kernels.flags import SKIPPED, UNKNOWN, Role
from emotools.kernels.pairs import lookup_codes
from emotools.kernels.terms import count_documents, select_entries
from emotools.lexicon.catalogue import BUILTIN_NAMES
from emotools.lexicon.entries import compile_entries, normalize_terms
from emotools.lexicon.idf import IdfTable
from emotools.lexicon.model import Lexicon
from emotools.lexicon.phrases import PhraseTrie
from emotools.scales import VAD
from emotools.scorer_ids import build_scorer_id
from emotools.text.languages import ENGLISH
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.tokenizer import Tokenizer
from emotools.text.tokens import Tokens
from emotools.weighted_mean import WeightedTerms

_MIN_BROAD_LEXICON_SIZE = 5000
_ATTRIBUTES_TYPE = np.dtype((np.int32, 4))
_WORD = int(Role.WORD)


@dataclass(frozen=True)
class LexiconFilters:
    """The settings that leave words out of a score, and whether idf weights apply."""

    exclude: Collection[str] = ()
    stop_words: Collection[str] | None = None  # None: the language's own
    neutral_band: float = 0.0
    negation: bool = False
    uses_idf: bool = False


class Matches(NamedTuple):
    """The lexicon entries in a batch, which is all that tf-idf must keep until the frequencies are known."""

    entries: Array  # shape (occurrences,)
    offsets: IntArray  # shape (texts + 1,)
    total: IntArray  # the words considered, shape (texts,)


class BatchDocumentCounts(NamedTuple):
    documents: int
    counts: IntArray  # the documents that hold each entry, shape (entries,)


class LexiconScorer:
    """Looks tokens up in a lexicon. Threads may share it.

    A token's code is its entry, UNKNOWN or SKIPPED. A filtered entry has the code SKIPPED - 1 - entry, because
    document frequencies still count it: one idf table then serves any filters.
    """

    neutral_threshold = 0.0
    block_bytes = 1 << 19

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer, filters: LexiconFilters) -> None:
        self.kind, self.dimensions, self.tokenizer = lexicon.kind, lexicon.dimensions, tokenizer
        self.entries = compile_entries(lexicon, tokenizer)
        self.min_coverage = 0.2 if len(self.entries.names) >= _MIN_BROAD_LEXICON_SIZE else 0.02
        self._name, self._words, self._skips_negated = lexicon.name, lexicon.words, filters.negation
        self._get_lemma = get_lemmatizer(tokenizer.language.code).get_lemma
        self._idf_weights: FloatArray | None = None
        index_by_term = self.entries.index_by_term
        excluded_terms = normalize_terms(list(filters.exclude), tokenizer) if filters.exclude else []
        stop_words = tokenizer.language.stop_words
        if filters.stop_words is not None:
            stop_words = frozenset(" ".join(normalize_terms(list(filters.stop_words), tokenizer)).split())
        self._skipped_words = stop_words.union(excluded_terms)
        is_filtered = self._find_neutral_entries(filters.neutral_band)
        is_filtered[[index_by_term[term] for term in excluded_terms if term in index_by_term]] = True
        entries = np.arange(len(is_filtered))
        self._entry_codes: list[int] = np.where(is_filtered, SKIPPED - 1 - entries, entries).tolist()
        self._phrases = PhraseTrie(
            {term: self._entry_codes[entry] for term, entry in index_by_term.items() if " " in term}
        )
        self.signature: dict[str, Any] = {"lexicon": lexicon.name, "checksum": lexicon.checksum}
        settings = {
            "lang": None if tokenizer.language.code == ENGLISH else tokenizer.language.code,
            "weight": "tfidf" if filters.uses_idf else None,
            "exclude": sorted(set(excluded_terms)) or None,
            "stopwords": None if stop_words == tokenizer.language.stop_words else sorted(stop_words),
            "neutral_band": float(filters.neutral_band) or None,
            "negation": filters.negation or None,
        }
        label = lexicon.name if lexicon.name in BUILTIN_NAMES else "lexicon"
        self.scorer_id = build_scorer_id(label, lexicon.compute_content_checksum(), settings)

    def _find_neutral_entries(self, band: float) -> BoolArray:
        magnitudes = np.abs(self.entries.values)
        if self.kind == VAD and "valence" in self.dimensions:
            magnitudes = magnitudes[:, :1]
        is_neutral: BoolArray = magnitudes.max(axis=1) < band - 1e-9
        if is_neutral.all():
            raise UsageError(f"`neutral_band={band:g}` leaves no word of {self._name}")
        return is_neutral

    def _get_word_attributes(self, word: str) -> tuple[int, int, int, int]:
        index_by_term, lemma = self.entries.index_by_term, self._get_lemma(word)
        if (entry := index_by_term.get(word)) is None and lemma is not word:
            entry = index_by_term.get(lemma)
        if word in self._skipped_words:
            code = SKIPPED if entry is None else SKIPPED - 1 - entry
        elif entry is None:
            code = UNKNOWN if self.tokenizer.get_role(word) & _WORD else SKIPPED
        else:
            code = self._entry_codes[entry]
        is_in_phrase = word in self._phrases.part_by_word or lemma in self._phrases.part_by_word
        return (code, *self._phrases.get_attributes(word, lemma)) if is_in_phrase else (code, 0, 0, 0)

    def lookup_codes(self, tokens: Tokens) -> Array:
        """Return the code of each token, shape (tokens,). A phrase's code stands at its first token."""
        attributes = tokens.vocabulary.get_attributes(self._get_word_attributes, _ATTRIBUTES_TYPE)
        codes: Array = lookup_codes(tokens.words, attributes, self._phrases.edges, self._phrases.node_codes)
        return codes

    def match_terms(self, tokens: Tokens, codes: Array | None = None) -> Matches:
        """Return the entries that count towards each text's score. Negation changes `codes` in place."""
        codes = self.lookup_codes(tokens) if codes is None else codes
        if self._skips_negated:
            roles = tokens.vocabulary.get_attributes(tokens.vocabulary.get_role, np.int32)
            replace_negated(codes, tokens.words, roles, SKIPPED)
        return Matches(*select_entries(codes, tokens.offsets))

    def count_documents(self, tokens: Tokens, codes: Array) -> BatchDocumentCounts:
        """Return the number of texts with any token, and of those with each entry."""
        counts = count_documents(codes, tokens.offsets, len(self.entries.names))
        return BatchDocumentCounts(int((np.diff(tokens.offsets) > 1).sum()), counts)

    def match_and_count(self, tokens: Tokens) -> tuple[BatchDocumentCounts, Matches]:
        """The first pass of tf-idf over its own corpus."""
        codes = self.lookup_codes(tokens)
        return self.count_documents(tokens, codes), self.match_terms(tokens, codes)

    @cached_property
    def _entries_checksum(self) -> str:
        return hashlib.sha256("\n".join(sorted(self.entries.index_by_term)).encode()).hexdigest()[:16]

    def build_idf_table(self, batch_counts: Iterable[BatchDocumentCounts] = ()) -> IdfTable:
        """Return the sum of `batch_counts` as a table."""
        document_count, counts = 0, np.zeros(len(self.entries.names), np.int64)
        for batch in batch_counts:
            document_count, counts = document_count + batch.documents, counts + batch.counts
        pairs = zip(self.entries.index_by_term, counts.tolist(), strict=True)
        count_by_term = Counter({term: count for term, count in pairs if count})
        return IdfTable(self._name, self.tokenizer.language.code, self._entries_checksum, document_count, count_by_term)

    def validate_idf_table(self, table: IdfTable, file_name: str) -> None:
        """Raise DataError unless `table` was counted for this lexicon and language."""
        # Some hashtags, emoticons and abbreviations had other tokens in format version 1, and so another checksum.
        if table.is_version_1 and (table.lexicon, table.lang) == (self._name, self.tokenizer.language.code):
            if re.search("[#:.]", "".join(self._words)):
                return
        table.check_compatible(self.build_idf_table(), file_name)

    def compute_idf_weights(self, table: IdfTable) -> FloatArray:
        """Return the weight of each entry, shape (entries,)."""
        return table.compute_weights(list(self.entries.index_by_term))

    def set_idf_table(self, table: IdfTable) -> None:
        """Weight all later scores by `table`."""
        self._idf_weights = self.compute_idf_weights(table)

    def build_weighted_terms(self, matches: Matches, idf_weights: FloatArray | None = None) -> WeightedTerms:
        """Return the values of `matches`, weighted by `idf_weights` or else by the scorer's own table, if any."""
        terms, offsets = matches.entries, matches.offsets
        matched, weights = offsets[1:] - offsets[:-1], None
        if (idf_weights := self._idf_weights if idf_weights is None else idf_weights) is not None:
            weights = idf_weights.take(terms)
            # A term in every document has idf 0, so a corpus of one document would have a total weight of 0.
            weights = (weights + (sum_segments(weights, offsets) == 0).repeat(matched))[:, None]
        values = self.entries.values.take(terms, axis=0)
        return WeightedTerms(offsets, terms, self.entries.names, values, weights, matches.total, matched)

    def compute_weighted_terms(self, texts: Sequence[str]) -> WeightedTerms:
        return self.build_weighted_terms(self.match_terms(self.tokenizer.tokenize(texts)))
