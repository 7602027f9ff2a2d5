"""Select, count and group the terms of each text, and take their weighted means.

`offsets`, shape (texts + 1,), delimits the tokens or term occurrences of each text.
"""

import cython
import numpy as np

from emotools.kernels.flags import SKIPPED, UNKNOWN

Index = cython.typedef(cython.Py_ssize_t)
Int32s = cython.typedef(cython.const[cython.int][::1])
Int64s = cython.typedef(cython.const[cython.longlong][::1])
Matrix = cython.typedef(cython.const[cython.double][:, ::1])

_SKIPPED = cython.declare(cython.int, SKIPPED)
_UNKNOWN = cython.declare(cython.int, UNKNOWN)
_ROUNDING_OFFSET = cython.declare(cython.double, 1.5 * 2.0**52)
_NAN = cython.declare(cython.double, float("nan"))


def select_entries(codes: Int32s, offsets: Int64s):
    """Return the `codes` that are lexicon entries, their offsets, and each text's entries plus unknown words."""
    entry_array, count_array = np.empty(len(codes) + 1, np.int32), np.zeros((2, len(offsets)), np.int64)
    entries: cython.int[::1] = entry_array
    counts: cython.longlong[:, ::1] = count_array
    entry_count: Index = 0
    with cython.nogil:
        text: Index
        index: Index
        for text in range(len(offsets) - 1):
            word_count: Index = 0
            for index in range(offsets[text], offsets[text + 1]):
                entries[entry_count] = codes[index]
                entry_count += codes[index] > _UNKNOWN
                word_count += codes[index] >= _UNKNOWN
            counts[0, text + 1], counts[1, text + 1] = entry_count, word_count
    return entry_array[:entry_count], count_array[0], count_array[1, 1:]


def count_documents(codes: Int32s, offsets: Int64s, entry_count: Index):
    """Return the number of texts that hold each entry, shape (entry_count,). A skipped entry e has code SKIPPED-1-e."""
    result = np.zeros(entry_count + 1, np.int64)  # the first element collects the tokens without an entry
    counts: cython.longlong[::1] = result
    last_texts: cython.longlong[::1] = np.full(entry_count + 1, -1, np.int64)
    with cython.nogil:
        text: Index
        index: Index
        for text in range(len(offsets) - 1):
            for index in range(offsets[text], offsets[text + 1]):
                row: Index = max(codes[index] + 1, _SKIPPED - codes[index])
                counts[row] += last_texts[row] != text
                last_texts[row] = text
    return result[1:]


def group_terms(terms: Int32s, offsets: Int64s, term_count: Index):
    """Group the equal `terms` of each text, which are below `term_count`, in the order of their first occurrence.

    Returns the group of each occurrence, and the first occurrence of each group.
    """
    group_array, first_array = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
    groups: cython.longlong[::1] = group_array
    firsts: cython.longlong[::1] = first_array
    last_groups: cython.longlong[::1] = np.zeros(term_count, np.int64)  # plus 1
    group_count: Index = 0
    with cython.nogil:
        text: Index
        index: Index
        for text in range(len(offsets) - 1):
            first_group: Index = group_count
            for index in range(offsets[text], offsets[text + 1]):
                if last_groups[terms[index]] <= first_group:
                    firsts[group_count] = index
                    group_count += 1
                    last_groups[terms[index]] = group_count
                groups[index] = last_groups[terms[index]] - 1
    return group_array, first_array[:group_count]


def compute_means(
    values: Matrix,
    offsets: Int64s,
    matched: Int64s,
    weights: Matrix = None,
    prior_weights: Matrix = None,
    prior_values: Matrix = None,
):
    """Return the weighted means and the total weights, shape (2, texts, dimensions); NaN where `matched` is 0.

    Args:
        values: Shape (occurrences, dimensions).
        weights: The same shape, or one column for all dimensions, or None where every weight is 1.
        prior_weights: Shape (texts, dimensions), or None where there is no prior.
        prior_values: The same shape, or one row for all texts.
    """
    result = np.empty((2, len(offsets) - 1, values.shape[1]))
    output: cython.double[:, :, ::1] = result
    with cython.nogil:
        text: Index
        column: Index
        index: Index
        for text in range(len(offsets) - 1):
            for column in range(values.shape[1]):
                total: cython.double = 0
                total_weight: cython.double = 0
                for index in range(offsets[text], offsets[text + 1]):
                    weight: cython.double = 1 if weights is None else weights[index, min(column, weights.shape[1] - 1)]
                    total += weight * values[index, column]
                    total_weight += weight
                if prior_weights is not None:
                    total += prior_weights[text, column] * prior_values[min(text, len(prior_values) - 1), column]
                    total_weight += prior_weights[text, column]
                total_weight = total_weight if matched[text] else _NAN
                output[0, text, column], output[1, text, column] = total / total_weight, total_weight
    return result


def round_in_place(values: cython.double[::1], steps: cython.double, low: cython.double, high: cython.double):
    """Clip `values` to `low`..`high`, and round them to multiples of 1 / `steps`. NaN stays, and -0.0 becomes 0.0."""
    with cython.nogil:
        index: Index
        for index in range(len(values)):
            value: cython.double = low if values[index] < low else high if values[index] > high else values[index]
            # Means of two-decimal ratings often lie exactly halfway, where the order of summation must not decide.
            value = value * steps + 1e-5
            # The sum has no fraction bits, so it rounds to the nearest integer.
            values[index] = (value + _ROUNDING_OFFSET - _ROUNDING_OFFSET if abs(value) < 1e15 else value) / steps
