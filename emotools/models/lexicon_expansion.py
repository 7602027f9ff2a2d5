"""Expand a seed lexicon with word vectors from the shipped models or from a corpus."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array
from emotools.lexicon.corpus import LemmaOccurrences, build_corpus
from emotools.lexicon.entries import compile_entries, normalize_terms
from emotools.lexicon.expansion import (
    Predictor,
    compute_lsa_vectors,
    compute_nystroem_features,
    cross_validate,
    predict_knn,
    predict_ridge,
)
from emotools.lexicon.model import Lexicon, WordRatings
from emotools.models.word_vectors import compute_word_features
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.tokenizer import Tokenizer

_MIN_DOCUMENT_FREQUENCY = 2  # a term of a single document has no informative LSA vector
_MAX_LISTED_WORDS = 10


class ExpansionResult(NamedTuple):
    """The result of an expansion. A word of the seed lexicon keeps its ratings."""

    ratings: WordRatings
    unrated_words: list[str]  # those that have no vector
    report: list[dict[str, Any]]  # for each dimension, the cross-validated r and RMSE on the seed lexicon
    corpus_size: dict[str, int] | None = None  # the numbers of documents, words and terms

    def describe_unrated_words(self) -> str:
        """Return a warning with the number of unrated words and the first few."""
        unrated_count, examples = len(self.unrated_words), ", ".join(self.unrated_words[:_MAX_LISTED_WORDS])
        requested_count = unrated_count + len(self.ratings.words)
        return f"{unrated_count} of {requested_count} words could not be rated (too rare, or not words): {examples}"


class LexiconExpander:
    """Rates new words from `seed_lexicon`. `seed` initializes the random steps."""

    def __init__(self, seed_lexicon: Lexicon, tokenizer: Tokenizer, seed: int = 0) -> None:
        self._lexicon, self._tokenizer, self._seed = seed_lexicon, tokenizer, seed
        self._entries = compile_entries(seed_lexicon, tokenizer)

    def expand_from_model(self, words: Sequence[str], *, with_encoder: bool) -> ExpansionResult:
        """Rate English `words` by kernel ridge regression on the features of `compute_word_features`."""
        term_by_word, seed_terms = self._normalize_words(words), self._entries.index_by_term
        terms = list(dict.fromkeys(filter(None, [*seed_terms, *term_by_word.values()])))
        features = compute_word_features(terms, len(seed_terms), with_encoder=with_encoder)
        vectors = compute_nystroem_features(features, len(seed_terms), self._seed)
        return self._rate_words(term_by_word, dict(zip(terms, vectors, strict=True)), predict_ridge)

    def expand_from_corpus(self, words: Sequence[str] | None, batches: Iterable[LemmaOccurrences]) -> ExpansionResult:
        """Rate `words` by their nearest seed words in the LSA space of a corpus; None rates all its new terms."""
        corpus = build_corpus(list(batches), _MIN_DOCUMENT_FREQUENCY)
        vector_by_term = dict(zip(corpus.terms, compute_lsa_vectors(corpus, self._seed), strict=True))
        seed_terms = self._entries.index_by_term
        if words is None:
            term_by_word = {term: term for term in corpus.terms if term not in seed_terms}
        else:
            term_by_word = self._normalize_words(words)
        get_lemma = get_lemmatizer(self._tokenizer.language.code).get_lemma
        vector_by_term |= {
            term: vector_by_term[lemma]
            for term in term_by_word.values()
            if term not in seed_terms and (lemma := get_lemma(term)) in vector_by_term
        }
        size = {"documents": corpus.counts.shape[1], "words": int(corpus.counts.sum()), "terms": len(corpus.terms)}
        return self._rate_words(term_by_word, vector_by_term, predict_knn)._replace(corpus_size=size)

    def _normalize_words(self, words: Sequence[str]) -> dict[str, str]:
        return dict(zip(words, normalize_terms(list(words), self._tokenizer), strict=True))

    def _rate_words(
        self, term_by_word: Mapping[str, str], vector_by_term: Mapping[str, Array], predict: Predictor
    ) -> ExpansionResult:
        dimensions = self._lexicon.dimensions
        ratings_by_term = dict(zip(self._entries.index_by_term, self._entries.values, strict=True))
        seed_terms = [term for term in ratings_by_term if term in vector_by_term]
        seed_vectors = np.array([vector_by_term[term] for term in seed_terms])
        seed_ratings = np.array([ratings_by_term[term] for term in seed_terms])
        report = cross_validate(predict, seed_vectors, seed_ratings, dimensions, self._seed)

        query_terms = [term for term in term_by_word.values() if term in vector_by_term and term not in ratings_by_term]
        query_vectors = np.array([vector_by_term[term] for term in query_terms]).reshape(-1, seed_vectors.shape[1])
        predictions = predict(seed_vectors, seed_ratings, query_vectors).clip(*self._lexicon.kind.scale)
        ratings_by_term.update(zip(query_terms, predictions, strict=True))

        ratings_by_word = {
            word: ratings_by_term[term] for word, term in term_by_word.items() if term in ratings_by_term
        }
        values = np.reshape(list(ratings_by_word.values()), (-1, len(dimensions)))
        unrated_words = [word for word in term_by_word if word not in ratings_by_word]
        return ExpansionResult(WordRatings(list(ratings_by_word), dimensions, values), unrated_words, report)
