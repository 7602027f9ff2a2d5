"""Look up word forms in a hash table that is one flat buffer, and so needs no loading."""

import cython

Index = cython.typedef(cython.Py_ssize_t)

_OFFSET_BASIS = cython.declare(cython.const[cython.longlong], 0x811C9DC5)
_LOW_HALF = cython.declare(cython.const[cython.longlong], 0xFFFFFFFF)


@cython.ccall
@cython.exceptval(check=False)
def get_bucket(key: bytes, bucket_count: Index) -> Index:
    """FNV-1a of `key`, modulo `bucket_count`."""
    key_hash: cython.longlong = _OFFSET_BASIS
    byte: cython.uchar
    for byte in key:
        key_hash = (key_hash ^ byte) * 0x01000193 & _LOW_HALF
    return key_hash % bucket_count


@cython.final
@cython.cclass
class LemmaTable:
    """`offsets` has the start of each bucket in `data`, then the end. A bucket has lines of form, tab and lemma."""

    _data: cython.const[cython.uchar][::1]
    _offsets: cython.const[cython.uint][::1]
    _buffer: object

    def __init__(self, data, offsets):
        self._buffer, self._data, self._offsets = data, data, offsets

    def find_lemma(self, word: str):
        """Return the lemma of `word`, which is empty if that is the word itself, or None if the table lacks it."""
        key: bytes = word.encode("utf-8", "replace")
        bucket: Index = get_bucket(key, len(self._offsets) - 1)
        position: Index = self._offsets[bucket]
        end: Index = min(self._offsets[bucket + 1], len(self._data))
        while position < end:
            length: Index = 0
            while length < len(key) and position < end - 1 and self._data[position] == key[length]:
                position, length = position + 1, length + 1
            lemma_start: Index = position + 1 if length == len(key) and self._data[position] == ord("\t") else 0
            while position < end and self._data[position] != ord("\n"):
                position += 1
            if lemma_start:
                return self._buffer[lemma_start:position].decode() if position > lemma_start else ""
            position += 1
        return None
