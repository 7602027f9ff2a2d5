"""A corpus as a term-document matrix of lemma counts, for lexicon induction and expansion."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array, IntArray, get_segment_ids
from emotools.kernels.flags import Role
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.tokens import Tokens


class LemmaOccurrences(NamedTuple):
    """The lemmas of a batch, without stop words and numbers."""

    lemmas: list[str]
    lemma_indices: Array  # for each occurrence
    document_indices: Array  # for each occurrence
    document_count: int


class Corpus(NamedTuple):
    """A term-document matrix."""

    terms: list[str]  # sorted
    counts: Any  # a CSR matrix of shape (terms, documents)

    @property
    def document_frequencies(self) -> IntArray:
        """For each term, the number of documents that contain it."""
        return np.asarray(np.diff(self.counts.indptr))


def _is_number(word: str) -> bool:
    return word[:1].isdigit()


def count_lemmas(tokens: Tokens) -> LemmaOccurrences:
    """Return the lemma occurrences of a batch in which each text is a document."""
    keep_mask = (tokens.get_roles() & (Role.STOP_WORD | Role.CLAUSE_END) == 0) & ~tokens.map_attribute(_is_number, bool)
    word_ids, lemma_indices = np.unique(tokens.words[keep_mask], return_inverse=True)
    lemmas = tokens.vocabulary.get_attributes(get_lemmatizer(tokens.vocabulary.language.code).get_lemma, object)
    document_indices = get_segment_ids(tokens.offsets)[keep_mask].astype(np.int32)
    return LemmaOccurrences(
        lemmas[word_ids].tolist(), lemma_indices.astype(np.int32), document_indices, len(tokens.offsets) - 1
    )


def build_corpus(batches: Sequence[LemmaOccurrences], min_document_frequency: int = 1) -> Corpus:
    """Return the matrix of the lemmas that occur in at least `min_document_frequency` documents of `batches`."""
    from scipy import sparse

    terms = sorted({lemma for batch in batches for lemma in batch.lemmas})
    index_by_term = {term: index for index, term in enumerate(terms)}
    rows, columns, document_count = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)], 0
    for batch in batches:
        rows.append(np.array([index_by_term[lemma] for lemma in batch.lemmas], np.int32)[batch.lemma_indices])
        columns.append(batch.document_indices + document_count)
        document_count += batch.document_count
    coordinates = np.concatenate(rows), np.concatenate(columns)
    del rows, columns  # lowers the peak memory by 8 bytes an occurrence
    corpus = Corpus(
        terms, sparse.csr_array((np.ones(len(coordinates[0])), coordinates), shape=(len(terms), document_count))
    )
    kept_rows = np.flatnonzero(corpus.document_frequencies >= min_document_frequency)
    if len(kept_rows) == len(terms):
        return corpus
    return Corpus([terms[row] for row in kept_rows.tolist()], corpus.counts[kept_rows])
