"""The tokens of a batch of texts, as arrays, and the vocabulary that they index."""

from collections.abc import Callable
from itertools import pairwise
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from emotools.arrays import Array, BoolArray, IntArray
from emotools.kernels.chunks import WordList
from emotools.kernels.flags import END, Role, TokenFlag
from emotools.text.languages import Language
from emotools.text.token_rules import CLAUSE_ENDS, TERMINATORS

AttributeGetter = Callable[[str], Any]

_WORD = int(Role.WORD)  # operations on an IntFlag are too slow for once a word


def make_role_getter(language: Language) -> Callable[[str], int]:
    """Return the function that gives the Role of a word in `language`."""
    groups = (
        (language.stop_words, Role.WORD | Role.STOP_WORD),
        (language.negators, Role.WORD | Role.STOP_WORD | Role.NEGATOR),
        (language.contrasts, Role.WORD | Role.STOP_WORD | Role.CONTRAST | Role.CLAUSE_END),
        (CLAUSE_ENDS, Role.CLAUSE_END),
        ([*TERMINATORS, ""], Role.CLAUSE_END | Role.TERMINATOR),
        (["xd"], 0),
    )
    role_by_word = {word: int(role) for words, role in groups for word in words}

    def get_role(word: str) -> int:
        return role_by_word.get(word, _WORD if word[:1].isalpha() and "_" not in word else 0)

    return get_role


class Vocabulary:
    """The words seen so far, with cached attributes, so that each word is looked up once. It only ever grows."""

    def __init__(self, language: Language, get_role: Callable[[str], int]) -> None:
        self.language, self.get_role = language, get_role
        self.word_list = WordList()
        self.words: list[str] = self.word_list.words
        self._attributes: dict[AttributeGetter, tuple[Any, int]] = {}  # with the number of words that are filled in
        self._lock = RLock()

    def get_attributes(self, getter: AttributeGetter, dtype: DTypeLike) -> Array:
        """Return `getter(word)` by vocabulary index. For tuples, `dtype` is a subarray such as (int32, 4)."""
        with self._lock:
            table, start = self._attributes.get(getter) or (np.zeros(0, dtype), 0)
            if start < (end := len(self.words)):
                if len(table) < end:
                    table = np.concatenate([table, np.zeros(2 * end - len(table), dtype)])
                table[start:end] = np.fromiter(map(getter, self.words[start:end]), dtype, end - start)
                self._attributes[getter] = table, end
            return table


class Tokens:
    """All tokens of a batch. Each text ends with the word END, so that no look at a neighbour crosses texts.

    `words` holds int32 vocabulary indices and `flags` uint8 TokenFlags, both of shape (tokens,). The tokens of text i
    lie between `offsets[i]` and `offsets[i + 1]`.
    """

    def __init__(self, vocabulary: Vocabulary, words: Array, flags: Array, offsets: IntArray) -> None:
        self.vocabulary, self.words, self.flags, self.offsets = vocabulary, words, flags, offsets

    def select_tokens(self, keep_mask: BoolArray) -> Tokens:
        """Return the tokens where `keep_mask` is true, and every END. A sentence end moves to the last kept token."""
        indices = (keep_mask | (self.words == END)).nonzero()[0]
        sentence_ends = np.bitwise_or.reduceat(self.flags & TokenFlag.ENDS_SENTENCE.value, indices)
        flags = self.flags[indices] | sentence_ends
        return Tokens(self.vocabulary, self.words[indices], flags, indices.searchsorted(self.offsets))

    def map_attribute(self, getter: AttributeGetter, dtype: DTypeLike) -> Array:
        """Return `getter(word)` for each token."""
        return self.vocabulary.get_attributes(getter, dtype).take(self.words, axis=0)

    def get_roles(self) -> Array:
        """Return the Role of each token."""
        return self.map_attribute(self.vocabulary.get_role, np.int32)

    def to_lists(self) -> list[list[str]]:
        """Return the tokens of each text as strings."""
        words = list(map(self.vocabulary.words.__getitem__, self.words.tolist()))
        return [words[start : end - 1] for start, end in pairwise(self.offsets.tolist())]

    def to_phrases(self) -> list[str]:
        """Return the tokens of each text, joined by spaces."""
        words = [" \n ", *self.vocabulary.words[1:]]
        return list(map(str.strip, " ".join(map(words.__getitem__, self.words.tolist())).split("\n")[:-1]))
