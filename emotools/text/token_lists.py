"""Write tokens as the JSON lists that records hold."""

from collections.abc import Callable

import numpy as np

from emotools.arrays import BoolArray
from emotools.records.byte_columns import ByteColumn, concatenate_columns, join_lists
from emotools.text.tokens import Tokens, Vocabulary


class TokenListWriter:
    """Writes each word as `transform_word` returns it, such as its lemma. It serves one thread."""

    def __init__(self, transform_word: Callable[[str], str] = str) -> None:
        self._transform_word = transform_word
        self._vocabulary: Vocabulary | None = None

    def _serialize_vocabulary(self, vocabulary: Vocabulary) -> ByteColumn:
        """Return a comma and the JSON of each word. The row of END is empty."""
        if vocabulary is not self._vocabulary:
            self._vocabulary, self._data, self._offsets = vocabulary, bytearray(), np.zeros(2, np.int64)
        words = list(map(self._transform_word, vocabulary.words[len(self._offsets) - 1 :]))
        items = concatenate_columns([b",", ByteColumn.from_scalars(words)], len(words))
        self._offsets = np.append(self._offsets, items.ends + len(self._data))
        self._data += items.data
        return ByteColumn(self._data, self._offsets[:-1], self._offsets[1:])

    def serialize_lists(self, tokens: Tokens, keep_mask: BoolArray | None = None) -> ByteColumn:
        """Return a JSON list for each text, of its `tokens` where `keep_mask`, shape (tokens,), is true."""
        if keep_mask is not None:
            tokens = tokens.select_tokens(keep_mask)
        items = self._serialize_vocabulary(tokens.vocabulary).select_rows(tokens.words.astype(np.intp))
        return join_lists(concatenate_columns([items], len(tokens.words)), tokens.offsets)
