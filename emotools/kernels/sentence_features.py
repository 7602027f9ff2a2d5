"""The inputs of the contextual model: the rows of each token, with names masked, in sentences."""

import cython
import numpy as np

from emotools.kernels.flags import Role, TokenFlag

Index = cython.typedef(cython.Py_ssize_t)
Bytes = cython.typedef(cython.const[cython.uchar][::1])
Int32s = cython.typedef(cython.const[cython.int][::1])
Int64s = cython.typedef(cython.const[cython.longlong][::1])
Table = cython.typedef(cython.const[cython.int][:, ::1])

_WORD = cython.declare(cython.int, Role.WORD)
_IS_SCORED = cython.declare(cython.int, Role.IS_SCORED)
_IS_COUNTED = cython.declare(cython.int, Role.IS_COUNTED)
_IS_KNOWN = cython.declare(cython.int, Role.IS_KNOWN)
_CASE = cython.declare(cython.int, TokenFlag.CASE)
_SHAPE = cython.declare(cython.int, TokenFlag.ALL_CAPS | TokenFlag.ELONGATED)
_CAPITALIZED = cython.declare(cython.int, TokenFlag.CAPITALIZED)
_ENDS_SENTENCE = cython.declare(cython.int, TokenFlag.ENDS_SENTENCE)


def extract_sentence_features(
    words: Int32s, flags: Bytes, offsets: Int64s, attributes: Table, name_row: cython.int, max_length: Index
):
    """Return the terms, the inputs, the sentence offsets and the counts of `SentenceFeatures`.

    The counts have shape (4, texts + 1) and are, from column 1 on, the end offset, the sentences, the counted words
    and the known words. A sentence ends at ENDS_SENTENCE, at a token that is not scored, and at `max_length` tokens.

    Args:
        words: The vocabulary index of each token, `flags` its TokenFlag, and `offsets` delimits the texts.
        attributes: For each vocabulary word: its embedding row, its three affix rows, its Role and its NameRule.
        name_row: The embedding row that replaces a name.
    """
    term_array, input_array = np.empty(len(words), np.int32), np.zeros((len(words), 5), np.int32)
    sentence_array, count_array = np.zeros(len(words) + 1, np.int64), np.zeros((4, len(offsets)), np.int64)
    terms: cython.int[::1] = term_array
    inputs: cython.int[:, ::1] = input_array
    sentence_offsets: cython.longlong[::1] = sentence_array
    counts: cython.longlong[:, ::1] = count_array
    row: Index = 0
    sentence: Index = 0
    with cython.nogil:
        text: Index
        index: Index
        column: Index
        for text in range(len(offsets) - 1):
            first_sentence: Index = sentence
            word_count: Index = 0
            known_count: Index = 0
            follows_lower_case: cython.int = 0
            for index in range(offsets[text], offsets[text + 1]):
                word: cython.int = words[index]
                roles: cython.int = attributes[word, 4]
                case: cython.int = flags[index] & _CASE
                if roles & _IS_SCORED:
                    terms[row] = word
                    is_name: cython.bint = (case == _CAPITALIZED) & (attributes[word, 5] + follows_lower_case > 1)
                    if is_name | (attributes[word, 0] == name_row):
                        inputs[row, 0] = name_row
                    else:
                        for column in range(4):
                            inputs[row, column] = attributes[word, column]
                        inputs[row, 4] = case & _SHAPE
                    row += 1
                word_count += roles & _IS_COUNTED != 0
                known_count += roles & _IS_KNOWN != 0
                follows_lower_case = (roles & _WORD != 0) & (case == 0)
                length: Index = row - sentence_offsets[sentence]
                if length and (flags[index] & _ENDS_SENTENCE or not roles & _IS_SCORED or length == max_length):
                    sentence += 1
                    sentence_offsets[sentence] = row
            counts[0, text + 1], counts[1, text + 1] = row, sentence - first_sentence
            counts[2, text + 1], counts[3, text + 1] = word_count, known_count
    return term_array[:row], input_array[:row], sentence_array[: sentence + 1], count_array
