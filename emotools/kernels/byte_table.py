"""A hash table that numbers byte strings in the order of their first appearance."""

import cython
import numpy as np

Bytes = cython.typedef(cython.const[cython.uchar][::1])
Words = cython.typedef(cython.const[cython.ulonglong][::1])
Index = cython.typedef(cython.Py_ssize_t)
Word = cython.typedef(cython.ulonglong)

PADDING_BYTES = 32  # what a buffer must have after its last span
_WORD_TYPE = np.dtype("<u8")
_BLOCK_SIZE = cython.declare(cython.const[cython.int], 256)
_ALL_BITS = cython.declare(cython.const[Word], 0xFFFFFFFFFFFFFFFF)  # uncompiled, integers do not wrap
_LOW_HALF = cython.declare(cython.const[Word], 0xFFFFFFFF)
_BYTE_MASKS = cython.declare(cython.ulonglong[::1], np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _load_word(words: Words, start: Index, length: Index) -> Word:
    """Up to eight of the `length` bytes from byte `start` of `words`, as an integer."""
    shift: cython.int = 8 * cython.cast(cython.int, start & 7)
    low: Word = cython.cast(Word, words[start >> 3]) >> shift
    high: Word = cython.cast(Word, words[(start >> 3) + 1]) << 1 << (63 - shift)
    return (low | high) & cython.cast(Word, _BYTE_MASKS[min(max(length, 0), 8)])


@cython.final
@cython.cclass
class ByteTable:
    """Open addressing. A key of up to 11 bytes lies in its slot; a longer one is hashed, and compared byte for byte.

    A slot is two words. The head is the first eight bytes, or the hash. The tail is three more bytes, the length up to
    12 and, in its upper half, the index plus 1.
    """

    size = cython.declare(Index, visibility="readonly")
    _multiplier: Word
    _shift: cython.int
    _slots: cython.ulonglong[:, ::1]
    _offsets: cython.longlong[::1]  # of each key in _keys
    _keys: cython.uchar[::1]
    _block: cython.ulonglong[:, ::1]  # the head, tail and hash of the keys that are being looked up

    def __init__(self, multiplier: Word):
        """`multiplier` should be a random odd number. It decides the speed only, never a result."""
        self.size, self._multiplier, self._shift = 0, multiplier, 64 - 4
        self._slots, self._block = np.zeros((1 << 4, 2), np.uint64), np.zeros((_BLOCK_SIZE, 3), np.uint64)
        self._offsets, self._keys = np.zeros(1 << 4, np.int64), np.zeros(0, np.uint8)

    @property
    def byte_count(self):
        return self._offsets[self.size]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _compute_hash(self, head: Word, tail: Word) -> Word:
        return ((head * self._multiplier & _ALL_BITS) ^ tail) * self._multiplier & _ALL_BITS

    @cython.cfunc
    def _double_slots(self):
        old_slots = np.asarray(self._slots)
        # The earliest keys, which are the most frequent, go first and so get the slots that they prefer.
        rows: cython.ulonglong[:, ::1] = np.zeros((self.size + 1, 2), np.uint64)
        np.asarray(rows)[old_slots[:, 1] >> np.uint64(32)] = old_slots
        self._offsets = np.resize(self._offsets, len(old_slots) + 1)
        self._slots, self._shift = np.zeros((2 * len(old_slots), 2), np.uint64), self._shift - 1
        row: Index
        for row in range(1, self.size + 1):
            tail: Word = cython.cast(Word, rows[row, 1]) & _LOW_HALF
            slot: Index = self._compute_hash(cython.cast(Word, rows[row, 0]), tail) >> self._shift
            while self._slots[slot, 1]:
                slot = (slot + 1) & (self._slots.shape[0] - 1)
            self._slots[slot, 0], self._slots[slot, 1] = rows[row, 0], rows[row, 1]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _find_or_add(self, data: Bytes, start: Index, length: Index, row: Index) -> Index:
        """Return the index of a key whose head, tail and hash are in `row` of the block."""
        head: Word = cython.cast(Word, self._block[row, 0])
        tail: Word = cython.cast(Word, self._block[row, 1])
        slot: Index = cython.cast(Word, self._block[row, 2]) >> self._shift
        position: Index
        while self._slots[slot, 1]:
            index: Index = (cython.cast(Word, self._slots[slot, 1]) >> 32) - 1
            if self._slots[slot, 0] == head and cython.cast(Word, self._slots[slot, 1]) & _LOW_HALF == tail:
                offset: Index = self._offsets[index] if length > 11 else 0
                difference: cython.int = length > 11 and self._offsets[index + 1] - offset != length
                for position in range(length if length > 11 and not difference else 0):
                    difference |= self._keys[offset + position] != data[start + position]
                if not difference:
                    return index
            slot = (slot + 1) & (self._slots.shape[0] - 1)
        offset = self._offsets[self.size]
        if offset + length > self._keys.shape[0]:
            with cython.gil:
                self._keys = np.resize(self._keys, 2 * (offset + length))
        for position in range(length):
            self._keys[offset + position] = data[start + position]
        self.size += 1
        self._offsets[self.size] = offset + length
        self._slots[slot, 0], self._slots[slot, 1] = head, cython.cast(Word, self.size) << 32 | tail
        if 2 * self.size >= self._slots.shape[0]:
            with cython.gil:
                self._double_slots()
        return self.size - 1

    def intern_spans(self, data: Bytes, spans: cython.const[cython.int][:, ::1]):
        """Return the index of each of `spans` of `data`, shape (spans,), adding the keys that are new."""
        words: Words = np.frombuffer(data, _WORD_TYPE, len(data) // 8)
        result = np.empty(len(spans), np.int32)
        indices: cython.int[::1] = result
        block: cython.ulonglong[:, ::1] = self._block
        first: Index
        row: Index
        position: Index
        with cython.nogil:
            for first in range(0, len(spans), 256):
                count: Index = min(len(spans) - first, _BLOCK_SIZE)
                for row in range(count):
                    start: Index = spans[first + row, 0]
                    length: Index = spans[first + row, 1] - start
                    head: Word = _load_word(words, start, length)
                    tail: Word = _load_word(words, start + 8, min(length - 8, 3))
                    tail |= cython.cast(Word, min(length, 12)) << 24
                    for position in range(8, length if length > 11 else 0, 8):
                        head = head * self._multiplier & _ALL_BITS
                        head ^= head >> 32 ^ _load_word(words, start + position, length - position)
                    block[row, 0], block[row, 1], block[row, 2] = head, tail, self._compute_hash(head, tail)
                # This loop is short and has no branch, so that its cache misses overlap.
                for row in range(count):
                    slot: Index = cython.cast(Word, block[row, 2]) >> self._shift
                    stored: Word = cython.cast(Word, self._slots[slot, 1])
                    is_hit: cython.int = (self._slots[slot, 0] == block[row, 0]) & (stored & _LOW_HALF == block[row, 1])
                    indices[first + row] = cython.cast(Index, stored >> 32) * is_hit - 1
                for row in range(count):
                    if (indices[first + row] < 0) | (block[row, 1] >> 24 > 11):
                        start = spans[first + row, 0]
                        indices[first + row] = self._find_or_add(data, start, spans[first + row, 1] - start, row)
        return result

    def get_keys(self, first: Index) -> list:
        """Return the keys from index `first` on."""
        start: Index = self._offsets[first]
        data: bytes = bytes(self._keys[start : self._offsets[self.size]])
        index: Index
        return [
            data[self._offsets[index] - start : self._offsets[index + 1] - start] for index in range(first, self.size)
        ]
