"""Which rows of a contextual model each token uses. Training, adaptation and scoring all read text through here."""

from collections.abc import Collection
from typing import NamedTuple
from zlib import crc32

import numpy as np

from emotools.arrays import Array, IntArray
from emotools.kernels.flags import Role
from emotools.kernels.sentence_features import extract_sentence_features
from emotools.models.contextual_weights import (
    MAX_SENTENCE_TOKENS,
    NAME_ROW,
    NUMBER_ROW,
    UNKNOWN_ROW,
    NameRule,
    WordTable,
)
from emotools.models.word_index import WordIndex
from emotools.text.languages import ENGLISH, get_language
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.token_rules import CLAUSE_ENDS
from emotools.text.tokens import Tokens, make_role_getter

_IS_SCORED, _IS_COUNTED, _IS_KNOWN = map(int, (Role.IS_SCORED, Role.IS_COUNTED, Role.IS_KNOWN))
_NEVER, _AFTER_LOWER_CASE, _ALWAYS = map(int, NameRule)
_ATTRIBUTES_TYPE = np.dtype((np.int32, 6))
_NO_AFFIXES = (0, 0, 0)


class SentenceFeatures(NamedTuple):
    """The scored tokens of a batch, which are all tokens but full stops."""

    terms: Array  # int32 vocabulary indices, shape (tokens,)
    inputs: Array  # int32, shape (tokens, 5): the embedding row, three affix rows or zeros, and the shape
    sentence_offsets: IntArray  # shape (sentences + 1,)
    offsets: IntArray  # shape (texts + 1,)
    sentences: IntArray  # this and the rest: shape (texts,)
    total: IntArray
    matched: IntArray


def hash_affixes(word: str, rows: range) -> tuple[int, int, int]:
    """Return the elements of `rows` for the first four, the first six and the last three letters of `word`."""
    data, count = word.encode(), len(rows)
    return rows[crc32(data[:4], 1) % count], rows[crc32(data[:6], 2) % count], rows[crc32(data[-3:], 3) % count]


class SentenceFeatureExtractor:
    """Maps tokens to the rows of `table`.

    Tokens whose word or lemma is in `excluded` are left out. `extra_words` count as known, though `table` lacks them.
    """

    def __init__(self, table: WordTable, excluded: Collection[str] = (), extra_words: Collection[str] = ()) -> None:
        self._words = WordIndex(table.words, excluded)
        self._word_rows, self._name_rules = table.word_rows.data, table.name_rules.data
        self._affix_rows = table.affix_rows
        self._extra_words = frozenset(extra_words)
        self._lemmatizer = get_lemmatizer(ENGLISH)
        self._get_role = make_role_getter(get_language(ENGLISH))

    def _get_word_attributes(self, word: str) -> tuple[int, ...]:
        """The row of `attributes` that `extract_sentence_features` documents."""
        if word in {"", "."}:
            return UNKNOWN_ROW, *_NO_AFFIXES, 0, _NEVER
        affixes, is_word = _NO_AFFIXES, word[0].isalpha()
        is_known = not word[0].isdigit() and word not in CLAUSE_ENDS
        if (index := self._words.index_by_word.get(word)) is not None:
            row, name_rule = self._word_rows[index], self._name_rules[index]
        elif word[0].isdigit():
            row, name_rule = NUMBER_ROW, _NEVER
        elif (index := self._words.find_substitute(word)) is not None:
            row, name_rule = self._word_rows[index], self._name_rules[index] or _AFTER_LOWER_CASE
        else:
            is_known = is_word and self._lemmatizer.contains_word(word)
            row, name_rule = UNKNOWN_ROW, _AFTER_LOWER_CASE if is_known else _ALWAYS
            affixes = hash_affixes(word, self._affix_rows) if is_word else _NO_AFFIXES
        if word in self._extra_words:
            is_known, name_rule = True, min(name_rule, _AFTER_LOWER_CASE)
        role = self._get_role(word) | _IS_SCORED | _IS_COUNTED * (is_word or is_known) | _IS_KNOWN * is_known
        return row, *affixes, role, name_rule

    def extract_features(self, tokens: Tokens) -> SentenceFeatures:
        """Return the features of `tokens`."""
        tokens = self._words.remove_excluded(tokens)
        attributes = tokens.vocabulary.get_attributes(self._get_word_attributes, _ATTRIBUTES_TYPE)
        terms, inputs, sentence_offsets, counts = extract_sentence_features(
            tokens.words, tokens.flags, tokens.offsets, attributes, NAME_ROW, MAX_SENTENCE_TOKENS
        )
        return SentenceFeatures(terms, inputs, sentence_offsets, counts[0], counts[1, 1:], counts[2, 1:], counts[3, 1:])
