"""Normalise a lexicon's words with the tokeniser, so that they match the tokens of a text."""

from typing import NamedTuple

import numpy as np

from emotools.arrays import FloatArray, lookup_indices
from emotools.errors import DataError
from emotools.lexicon.model import Lexicon
from emotools.text.token_rules import CLAUSE_ENDS
from emotools.text.tokenizer import Tokenizer


class Entries(NamedTuple):
    index_by_term: dict[str, int]  # a term is the tokens of an entry, joined by spaces
    names: list[str]  # as explanations show them
    values: FloatArray  # shape (entries, dimensions)


def normalize_terms(words: list[str], tokenizer: Tokenizer) -> list[str]:
    """Return the tokens of each of `words`, joined by spaces."""
    terms = tokenizer.tokenize(words).to_phrases()
    tokenizer.clear_caches()  # a scorer looks up every word of the vocabulary, and most of these never occur in a text
    return terms


def compile_entries(lexicon: Lexicon, tokenizer: Tokenizer) -> Entries:
    """Return one entry for each term. Of words with the same term (aids, AIDS) the closest wins; ties are averaged."""
    words, terms = lexicon.words, normalize_terms(lexicon.words, tokenizer)
    changed_rows = [row for row, (word, term) in enumerate(zip(words, terms, strict=True)) if word != term]
    distances = np.zeros(len(words), np.int64)
    distances[changed_rows] = [
        1 + (words[row] != words[row].lower()) + 2 * (words[row][:1] == "#") for row in changed_rows
    ]
    names = [term for term in dict.fromkeys(terms) if term and term not in CLAUSE_ENDS]
    if not names:
        raise DataError(f"{lexicon.name}: this lexicon holds no words")
    index_by_term = dict(zip(names, range(len(names)), strict=True))
    entries = lookup_indices(index_by_term, terms, len(names))
    min_distances = np.full(len(names) + 1, distances.max())
    np.minimum.at(min_distances, entries, distances)
    is_closest = distances == min_distances[entries]
    counts = np.bincount(entries, is_closest)[: len(names)]
    means = [np.bincount(entries, column * is_closest)[: len(names)] / counts for column in lexicon.values.T]
    for row in changed_rows:
        if is_closest[row] and " " in terms[row]:
            names[entries[row]] = words[row].lower()  # "well-being" reads better than its tokens
    return Entries(index_by_term, names, np.column_stack(means))
