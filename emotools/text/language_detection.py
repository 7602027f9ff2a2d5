"""Detect text that is evidently not English, so that an English model does not score it."""

from functools import cache

import numpy as np

from emotools.arrays import BoolArray
from emotools.kernels.features import sum_votes
from emotools.text.languages import ENGLISH, get_english_ranks, get_foreign_function_words
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.tokens import Tokens

# Votes for English. One unknown word among English ones is a typo or a name; a run of them is another language.
_ENGLISH, _SHARED, _NAME, _UNKNOWN, _FOREIGN_LETTERS, _FOREIGN = 10, 4, -1, -4, -8, -12
_MIN_VOTE_SUM = -5
# "no" and "me" are common in English and elsewhere; "die" and "come" are ordinary English; "und" is not.
_MAX_COMMON_RANK, _MAX_ORDINARY_RANK = 300, 6000
_VOTES_TYPE = np.dtype((np.int32, 2))


@cache
def _get_function_words() -> set[str]:
    return get_foreign_function_words()


def _get_vote(word: str) -> int:
    if not word[:1].isalpha() or (len(word) == 1 and word.isascii() and word not in "ai"):
        return 0
    rank = get_english_ranks().get(word)
    if word in _get_function_words():
        if rank and rank <= _MAX_ORDINARY_RANK:
            return _SHARED if rank <= _MAX_COMMON_RANK else 0
        return _UNKNOWN if get_lemmatizer(ENGLISH).contains_word(word) else _FOREIGN
    if rank:
        return _ENGLISH if rank <= _MAX_ORDINARY_RANK else _SHARED // 2
    if "_" in word or "*" in word or get_lemmatizer(ENGLISH).contains_word(word):
        return 0
    return _UNKNOWN if word.isascii() else _FOREIGN_LETTERS


def _get_votes(word: str) -> tuple[int, int]:
    """The word's vote, and its vote where it is capitalised."""
    vote = _get_vote(word)
    return vote, _NAME if vote == _UNKNOWN else vote


def is_foreign(tokens: Tokens) -> BoolArray:
    """Return whether each text is evidently not English, shape (texts,)."""
    votes = tokens.vocabulary.get_attributes(_get_votes, _VOTES_TYPE)
    result: BoolArray = sum_votes(tokens.words, tokens.flags, tokens.offsets, votes) < _MIN_VOTE_SUM
    return result
