"""Find a token's word among the words of a fast or contextual model."""

from collections.abc import Collection, Sequence

from emotools.text.languages import ENGLISH
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.tokens import Tokens

_CORRECTED_LENGTHS = range(5, 21)


def _list_corrections(word: str) -> list[str]:
    """The word with one typo undone (a letter doubled, not doubled, or swapped), or with a dropped g restored."""
    forms = [word + "g"]
    for index in range(1, len(word)):
        head, letter, tail = word[:index], word[index], word[index + 1 :]
        forms += (head + tail if head[-1] == letter else head + letter * 2 + tail, head + tail[:1] + letter + tail[1:])
    return forms


class WordIndex:
    """The indices of a model's `words`, which are in order of frequency, and the words that a user has `excluded`."""

    def __init__(self, words: Sequence[str], excluded: Collection[str]) -> None:
        self.index_by_word = dict(zip(words, range(len(words)), strict=True))
        self._excluded = frozenset(excluded)
        self._lemmatizer = get_lemmatizer(ENGLISH)

    def find_substitute(self, word: str) -> int | None:
        """Return the index of the lemma, of the base emoji, or of the most frequent word that is one typo away."""
        index_by_word = self.index_by_word
        if (lemma := self._lemmatizer.get_lemma(word)) in index_by_word:
            return index_by_word[lemma]
        if not word.isalpha():
            return index_by_word.get(word.partition("\u200d")[0].replace("-", ""))
        if len(word) not in _CORRECTED_LENGTHS or self._lemmatizer.contains_word(word):
            return None
        return min(map(index_by_word.__getitem__, index_by_word.keys() & _list_corrections(word)), default=None)

    def _is_included(self, word: str) -> bool:
        return self._excluded.isdisjoint([word, self._lemmatizer.get_lemma(word)])

    def remove_excluded(self, tokens: Tokens) -> Tokens:
        """Return `tokens` without those whose word or lemma is excluded."""
        return tokens.select_tokens(tokens.map_attribute(self._is_included, bool)) if self._excluded else tokens
