"""A hash table keyed by pairs of integers, and the phrase trie that is built on it."""

import cython
import numpy as np

from emotools.kernels.flags import SKIPPED

Index = cython.typedef(cython.Py_ssize_t)
Int32s = cython.typedef(cython.const[cython.int][::1])
Word = cython.typedef(cython.ulonglong)

_SKIPPED = cython.declare(cython.int, SKIPPED)
_MULTIPLIER = cython.declare(Word, 0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio
_ALL_BITS = cython.declare(Word, 0xFFFFFFFFFFFFFFFF)  # uncompiled, integers do not wrap


@cython.final
@cython.cclass
class PairTable:
    """The row of each of `pairs`, shape (pairs, 2), which are not negative. An absent pair has row len(pairs)."""

    _slots: cython.int[:, ::1]  # first, second, row
    _absent_row: cython.int
    _shift: cython.int

    def __init__(self, pairs: cython.const[cython.int][:, ::1]):
        bit_count = int(2 * len(pairs) + 1).bit_length()
        self._absent_row, self._shift = len(pairs), 64 - bit_count
        self._slots = np.full((1 << bit_count, 3), len(pairs), np.int32)
        row: Index
        for row in range(len(pairs)):
            slot: Index = self._find_slot(pairs[row, 0], pairs[row, 1])
            self._slots[slot, 0], self._slots[slot, 1], self._slots[slot, 2] = pairs[row, 0], pairs[row, 1], row

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _find_slot(self, first: cython.int, second: cython.int) -> Index:
        key: Word = cython.cast(Word, first) << 32 | cython.cast(Word, second)
        slot: Index = (key * _MULTIPLIER & _ALL_BITS) >> self._shift
        while (self._slots[slot, 2] != self._absent_row) & (
            (self._slots[slot, 0] != first) | (self._slots[slot, 1] != second)
        ):
            slot = (slot + 1) & (len(self._slots) - 1)
        return slot

    def find_rows(self, firsts: Int32s, seconds: Int32s):
        """Return the row of each pair of `firsts` and `seconds`, which have the same shape (n,)."""
        result = np.empty(len(firsts), np.int32)
        rows: cython.int[::1] = result
        index: Index
        with cython.nogil:
            for index in range(len(firsts)):
                rows[index] = self._slots[self._find_slot(firsts[index], seconds[index]), 2]
        return result


def lookup_codes(words: Int32s, attributes: cython.const[cython.int][:, ::1], edges: PairTable, node_codes: Int32s):
    """Return the lexicon code of each of `words`, shape (tokens,). Phrases match leftmost-longest.

    A phrase's code stands at its first token, and SKIPPED at the others. The last of `words` is in no phrase.

    Args:
        words: The vocabulary index of each token.
        attributes: For each vocabulary word: its code; the phrase parts that it matches as written and by its lemma,
            or 0; and 1 if it can be the first word of a phrase plus 2 if it can be the second.
        edges: The trie, as pairs of a node and a part. The child is the pair's row plus 1, and the root is 0.
        node_codes: The code of the phrase that ends at each node, or SKIPPED.
    """
    result = np.empty(len(words), np.int32)
    codes: cython.int[::1] = result
    frontiers: cython.int[:, ::1] = np.empty((2, len(node_codes)), np.int32)  # the nodes at even and odd depths
    with cython.nogil:
        start: Index
        index: Index
        reading: Index
        phrase_end: Index = 0
        for start in range(len(words)):
            codes[start] = attributes[words[start], 0] if start >= phrase_end else _SKIPPED
            if start + 1 == len(words) or not attributes[words[start], 3] & attributes[words[start + 1], 3] >> 1:
                continue
            depth: Index = 0
            node_count: Index = start >= phrase_end
            frontiers[0, 0] = 0
            while node_count and start + depth < len(words):
                child_count: Index = 0
                for reading in range(1, 3):
                    part: cython.int = attributes[words[start + depth], reading]
                    for index in range(node_count if part else 0):
                        child: cython.int = edges._slots[edges._find_slot(frontiers[depth & 1, index], part), 2] + 1
                        if child < len(node_codes):
                            frontiers[~depth & 1, child_count] = child
                            child_count += 1
                            if node_codes[child] != _SKIPPED and phrase_end <= start + depth:
                                codes[start], phrase_end = node_codes[child], start + depth + 1
                node_count, depth = child_count, depth + 1
    return result
