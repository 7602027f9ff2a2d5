"""Assemble JSON text from serialised values."""

import cython

Index = cython.typedef(cython.Py_ssize_t)
Matrix = cython.typedef(cython.const[cython.longlong][:, ::1])

BLOCK_BYTES = 32
_BLOCK_BYTES = cython.declare(cython.const[cython.int], 32)


def gather_spans(output: cython.uchar[::1], data: cython.const[cython.uchar][::1], starts: Matrix, lengths: Matrix):
    """Copy the spans of `data` that `starts` and `lengths`, shape (columns, rows), give to `output`, row by row.

    Both buffers have BLOCK_BYTES to spare at their ends, since whole blocks are copied.
    """
    block = cython.declare(cython.uchar[32])
    with cython.nogil:
        cursor: Index = 0
        row: Index
        column: Index
        offset: Index
        index: Index
        for row in range(starts.shape[1]):
            for column in range(starts.shape[0]):
                start: Index = starts[column, row]
                length: Index = lengths[column, row]
                for offset in range(0, length, 32):
                    for index in range(_BLOCK_BYTES):
                        block[index] = data[start + offset + index]
                    for index in range(_BLOCK_BYTES):
                        output[cursor + offset + index] = block[index]
                cursor += length
