"""Locate substrings of a byte buffer. A span is a row (start, end) of an int32 array."""

import cython
import numpy as np

Bytes = cython.typedef(cython.const[cython.uchar][::1])
Index = cython.typedef(cython.Py_ssize_t)

_SHORT_TEXT_BYTES = cython.declare(cython.const[cython.int], 40)


def join_texts(texts, clean, clean_suffixes: tuple, terminator: bytes, padding: bytes) -> bytes:
    """Return the `texts` as UTF-8, each followed by `terminator`, and then `padding`.

    `clean` rewrites the few texts that hold "<", "&", a line feed or a character beyond the Basic Multilingual Plane,
    and short ones that end in one of `clean_suffixes`.
    """
    parts: list = []
    text: str
    byte: cython.uchar
    for text in texts:
        encoded: bytes = text.encode("utf-8", "ignore")
        distance: cython.uchar = 1  # a minimum compiles to vector instructions, where a chain of comparisons does not
        for byte in encoded:
            markup_distance: cython.uchar = min(
                cython.cast(cython.uchar, byte ^ ord("<")), cython.cast(cython.uchar, byte ^ ord("&"))
            )
            other_distance: cython.uchar = min(
                cython.cast(cython.uchar, byte ^ ord("\n")), cython.cast(cython.uchar, byte ^ 0xF0)
            )
            distance = min(distance, min(markup_distance, other_distance))
        is_plain: cython.bint = distance and not (len(encoded) < _SHORT_TEXT_BYTES and encoded.endswith(clean_suffixes))
        parts.append(encoded if is_plain else clean(encoded))
    parts.append(padding)
    return terminator.join(parts)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_alphanumeric(byte: cython.uchar) -> cython.bint:
    return ord("a") <= byte | 0x20 <= ord("z") or ord("0") <= byte <= ord("9")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_significant_end(data: Bytes, start: Index, end: Index) -> Index:
    """The end of "@" in a plain handle and of "http://" in a plain link; for any other chunk, `end`."""
    is_handle: cython.bint = data[start] == ord("@")
    prefix_end: Index = start + 1
    if not is_handle:
        if end - start < 8 or data[start + 1] != ord("t") or data[start + 2] != ord("t") or data[start + 3] != ord("p"):
            return end
        prefix_end = start + 7 + (data[start + 4] == ord("s"))
        if data[prefix_end - 3] != ord(":") or data[prefix_end - 2] != ord("/") or data[prefix_end - 1] != ord("/"):
            return end
    index: Index
    for index in range(prefix_end, end):
        byte: cython.uchar = data[index]
        if not _is_alphanumeric(byte) and byte != ord("_"):
            if is_handle or index == end - 1 or byte not in b"/.-?=%#~+:":
                return end
    return prefix_end if data[end - 1] != ord("_") or is_handle else end


def find_chunks(data: Bytes):
    """Return the spans, shape (chunks, 2), of the runs between spaces and control bytes. `data` ends in a space.

    Plain links and handles are cut to their prefix, since they have no tokens and would fill the caches.
    """
    index: Index
    result = np.empty(len(data) + 1, np.int32)
    edges: cython.int[::1] = result
    with cython.nogil:
        edge_count: Index = 0
        was_in_chunk: Index = 0
        for index in range(len(data)):  # each position is written, and kept only at an edge, so there is no branch
            is_in_chunk: Index = data[index] > ord(" ")
            edges[edge_count] = index
            edge_count, was_in_chunk = edge_count + (is_in_chunk ^ was_in_chunk), is_in_chunk
        for index in range(edge_count // 2):
            start: Index = edges[2 * index]
            if data[start] == ord("@") or data[start] == ord("h"):
                edges[2 * index + 1] = _find_significant_end(data, start, edges[2 * index + 1])
    return result[:edge_count].reshape(-1, 2)


def find_list_strings(data: Bytes, terminator: cython.uchar):
    """Return the spans, shape (spans, 2), of each non-empty string and of each `terminator` byte in `data`.

    `data` holds valid JSON values, each followed by `terminator`. The result is None unless all are lists of strings.
    """
    result = np.empty((len(data) // 3 + 1, 2), np.int32)
    spans: cython.int[:, ::1] = result
    count: Index = 0
    index: Index = 0
    is_in_list: cython.bint = False
    with cython.nogil:
        while index < len(data):
            start: Index = index
            byte: cython.uchar = data[index]
            if byte == ord('"') and is_in_list:
                start = index = index + 1
                while index < len(data) and data[index] != ord('"'):
                    index += 1 + (data[index] == ord("\\"))
                spans[count, 0], spans[count, 1] = start, index
                count += index > start
            elif byte == (ord("]") if is_in_list else ord("[")):
                is_in_list = not is_in_list
            elif byte == terminator:
                spans[count, 0], spans[count, 1] = start, start + 1
                count += 1
            elif byte > ord(" ") and byte != ord(","):
                break
            index += 1
    return result[:count] if index == len(data) else None
