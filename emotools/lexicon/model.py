"""A lexicon's words and ratings, converted to the scale of its score type."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import FloatArray, lookup_indices
from emotools.scales import ScoreType, round_scores


class WordRatings(NamedTuple):
    """Distinct words with a rating in each dimension."""

    words: list[str]
    dimensions: tuple[str, ...]
    values: FloatArray  # shape (words, dimensions)

    def iterate_records(self) -> Iterator[dict[str, Any]]:
        """Yield a flat record for each word, such as `{"word": "cake", "valence": 2.58}`."""
        for word, ratings in zip(self.words, round_scores(self.values).tolist(), strict=True):
            yield {"word": word} | dict(zip(self.dimensions, ratings, strict=True))


@dataclass
class Lexicon:
    """The rows of a lexicon file. A word has several rows if its senses are rated separately."""

    name: str
    checksum: str  # of the file
    kind: ScoreType
    dimensions: tuple[str, ...]
    words: list[str]  # as in the file
    values: FloatArray  # shape (words, dimensions)

    def compute_content_checksum(self) -> str:
        """Return the SHA-256 of the words and ratings, which is the same for any file format and row order."""
        order = np.fromiter(sorted(range(len(self.words)), key=self.words.__getitem__), np.int64, len(self.words))
        words = "\n".join([*self.dimensions, *sorted(self.words)]).encode(errors="replace")
        ratings = np.asarray(round_scores(self.values.take(order, axis=0)), "<f8")
        return hashlib.sha256(words + ratings.tobytes()).hexdigest()

    def average_senses(self) -> WordRatings:
        """Return the mean ratings of each distinct word, in order of first occurrence."""
        index_by_word = {word: index for index, word in enumerate(dict.fromkeys(self.words))}
        word_indices = lookup_indices(index_by_word, self.words, -1)
        sums = np.column_stack([np.bincount(word_indices, column) for column in self.values.T])
        return WordRatings(list(index_by_word), self.dimensions, sums / np.bincount(word_indices)[:, None])
