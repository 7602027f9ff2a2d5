"""Which rows of a fast model each token uses. Training, adaptation and scoring all read text through here."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from emotools.arrays import Array, IntArray
from emotools.kernels.features import extract_features
from emotools.kernels.flags import Role, TokenFlag
from emotools.models.weights import MASKING_V2_MARKER, NUMBER, PREFIX_LETTERS, PREFIX_MARK, START, UNKNOWN
from emotools.models.word_index import WordIndex
from emotools.text.identity_masking import PERSON_PLACEHOLDER, get_replacements, may_be_name
from emotools.text.languages import ENGLISH, get_language
from emotools.text.token_rules import CLAUSE_ENDS
from emotools.text.tokens import Tokens, make_role_getter

_IS_SCORED, _MAY_BE_NAME, _IS_COUNTED, _IS_KNOWN = map(
    int, (Role.IS_SCORED, Role.MAY_BE_NAME, Role.IS_COUNTED, Role.IS_KNOWN)
)
# The Role of each terminator, and the flag that it gives to the words before it.
_TERMINATORS = {
    "": (0, 0),
    ".": (0, 0),
    "...": (_IS_SCORED, 0),
    "!": (_IS_SCORED, int(TokenFlag.EXCLAMATION)),
    "?": (_IS_SCORED, int(TokenFlag.QUESTION)),
}
_ATTRIBUTES_TYPE = np.dtype((np.int32, 4))


class Features(NamedTuple):
    """The first arrays are int32 of shape (scored tokens,), which are all tokens but full stops."""

    terms: Array  # vocabulary indices
    words: Array  # model indices
    is_negated: Array
    previous: Array
    contexts: Array
    offsets: IntArray  # shape (texts + 1,)
    sentences: IntArray  # this and the rest: shape (texts,)
    total: IntArray
    matched: IntArray


class FeatureExtractor:
    """Maps tokens to the indices of a model's `words`. Tokens whose word or lemma is in `excluded` are left out."""

    def __init__(self, words: list[str], excluded: Collection[str] = ()) -> None:
        self._words = WordIndex(words, excluded)
        self._index_by_word = self._words.index_by_word
        self._name_index = self._index_by_word[PERSON_PLACEHOLDER]
        self.masking_version = 2 if MASKING_V2_MARKER in self._index_by_word else 1
        self._replacements = get_replacements(self.masking_version)
        self._get_role = make_role_getter(get_language(ENGLISH))

    def _find_substitute_index(self, word: str) -> int:
        if word[:1].isdigit():
            return NUMBER
        if (index := self._words.find_substitute(word)) is not None:
            return index
        return self._index_by_word.get(word[:PREFIX_LETTERS] + PREFIX_MARK, UNKNOWN) if word.isalpha() else UNKNOWN

    def _get_word_attributes(self, word: str) -> tuple[int, int, int, int]:
        """The row of `attributes` that `kernels.features.extract_features` documents."""
        index = self._index_by_word.get(self._replacements.get(word, word), UNKNOWN)
        if index == UNKNOWN:
            index = self._find_substitute_index(word)
        role = self._get_role(word)
        if word in _TERMINATORS:
            return index, START, role | _TERMINATORS[word][0], _TERMINATORS[word][1]
        role |= _IS_SCORED
        if word[0].isalpha():
            role |= _MAY_BE_NAME * may_be_name(word, self.masking_version)
            return index, index, role | _IS_COUNTED | _IS_KNOWN * (index != UNKNOWN), 0
        if word[0].isdigit() or word in CLAUSE_ENDS:
            return index, index, role, 0
        return index, START, role | (_IS_COUNTED | _IS_KNOWN) * (index != UNKNOWN), 0

    def extract_features(self, tokens: Tokens) -> Features:
        """Return the features of `tokens`."""
        tokens = self._words.remove_excluded(tokens)
        attributes = tokens.vocabulary.get_attributes(self._get_word_attributes, _ATTRIBUTES_TYPE)
        rows, counts = extract_features(tokens.words, tokens.flags, tokens.offsets, attributes, self._name_index)
        return Features(
            rows[0], rows[1], rows[2], rows[3], rows[4], counts[0], counts[1, 1:], counts[2, 1:], counts[3, 1:]
        )
