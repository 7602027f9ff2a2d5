"""Token contexts: negation, language votes, and the features and rows of the fast model.

`words` has the vocabulary index of each token, `flags` its TokenFlag, and `offsets` delimits the texts.
"""

import cython
import numpy as np

from emotools.kernels.flags import Role, TokenFlag

Index = cython.typedef(cython.Py_ssize_t)
Bytes = cython.typedef(cython.const[cython.uchar][::1])
Int32s = cython.typedef(cython.const[cython.int][::1])
Int64s = cython.typedef(cython.const[cython.longlong][::1])
Table = cython.typedef(cython.const[cython.int][:, ::1])
Rows = cython.typedef(cython.const[cython.float][:, ::1])

_WORD = cython.declare(cython.int, Role.WORD)
_NEGATOR = cython.declare(cython.int, Role.NEGATOR)
_CONTRAST = cython.declare(cython.int, Role.CONTRAST)
_CLAUSE_END = cython.declare(cython.int, Role.CLAUSE_END)
_TERMINATOR = cython.declare(cython.int, Role.TERMINATOR)
_IS_SCORED = cython.declare(cython.int, Role.IS_SCORED)
_MAY_BE_NAME = cython.declare(cython.int, Role.MAY_BE_NAME)
_IS_COUNTED = cython.declare(cython.int, Role.IS_COUNTED)
_IS_KNOWN = cython.declare(cython.int, Role.IS_KNOWN)
_CASE = cython.declare(cython.int, TokenFlag.CASE)
_CONTEXT = cython.declare(cython.int, TokenFlag.CONTEXT)
_CAPITALIZED = cython.declare(cython.int, TokenFlag.CAPITALIZED)
_BEFORE_CONTRAST = cython.declare(cython.int, TokenFlag.BEFORE_CONTRAST)
_AFTER_CONTRAST = cython.declare(cython.int, TokenFlag.AFTER_CONTRAST)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_negated(was_negated: cython.int, previous_roles: cython.int, roles: cython.int) -> cython.int:
    """Negation runs from a negator to the next one or the end of the clause."""
    return (was_negated | (previous_roles & _NEGATOR != 0)) & (roles & (_NEGATOR | _CLAUSE_END) == 0)


def replace_negated(codes: cython.int[::1], words: Int32s, word_roles: Int32s, replacement: cython.int):
    """Set the `codes` of negated tokens to `replacement`. `word_roles` has the Role of each vocabulary word."""
    with cython.nogil:
        index: Index
        is_negated: cython.int = 0
        for index in range(1, len(words)):
            is_negated = _is_negated(is_negated, word_roles[words[index - 1]], word_roles[words[index]])
            codes[index] = replacement if is_negated else codes[index]


def sum_votes(words: Int32s, flags: Bytes, offsets: Int64s, votes: Table):
    """Return each text's sum of `votes`, which has each vocabulary word's vote and its vote where capitalised."""
    result = np.empty(len(offsets) - 1, np.int64)
    sums: cython.longlong[::1] = result
    with cython.nogil:
        text: Index
        index: Index
        for text in range(len(offsets) - 1):
            total: Index = 0
            for index in range(offsets[text], offsets[text + 1]):
                total += votes[words[index], cython.cast(Index, flags[index] & _CASE == _CAPITALIZED)]
            sums[text] = total
    return result


def extract_features(words: Int32s, flags: Bytes, offsets: Int64s, attributes: Table, name_index: cython.int):
    """Return the features of the scored tokens, shape (5, tokens), and the counts of each text, shape (4, texts + 1).

    The features are the vocabulary index, the model index, 1 if negated, the previous model index and the context. The
    counts, from column 1 on, are the end offset, the terminators that follow a word (at least 1), the counted words
    and the known words.

    Args:
        attributes: For each vocabulary word: its model index, its model index as a previous word, its Role, and the
            TokenFlag that it gives to the words before it as a terminator.
        name_index: The model index that replaces a name.
    """
    feature_array, count_array = np.empty((5, len(words) + 1), np.int32), np.zeros((4, len(offsets)), np.int64)
    features: cython.int[:, ::1] = feature_array
    counts: cython.longlong[:, ::1] = count_array
    row: Index = 0
    with cython.nogil:
        text: Index
        index: Index
        earlier: Index
        for text in range(len(offsets) - 1):
            previous: cython.int = attributes[0, 1]
            previous_roles: cython.int = 0
            is_negated: cython.int = 0
            has_word: cython.int = 0
            prior_count: Index = 0
            word_count: Index = 0
            known_count: Index = 0
            first_row: Index = row  # since the last terminator
            contrast_row: Index = -1
            for index in range(offsets[text], offsets[text + 1]):
                word: cython.int = words[index]
                roles: cython.int = attributes[word, 2]
                model_index: cython.int = attributes[word, 0]
                as_previous: cython.int = attributes[word, 1]
                if (roles & _MAY_BE_NAME != 0) & (flags[index] & _CASE == _CAPITALIZED):
                    if previous_roles & _WORD and not flags[index - 1] & _CASE:
                        model_index = as_previous = name_index
                is_negated = _is_negated(is_negated, previous_roles, roles)
                features[0, row], features[1, row], features[2, row] = word, model_index, is_negated
                features[3, row], features[4, row] = previous, flags[index] & _CONTEXT
                contrast_row = row if roles & _CONTRAST else contrast_row
                if roles & _TERMINATOR:
                    for earlier in range(first_row, row if attributes[word, 3] or contrast_row >= 0 else 0):
                        features[4, earlier] |= attributes[word, 3] * (attributes[features[0, earlier], 2] & _WORD != 0)
                        if earlier != contrast_row >= 0:
                            features[4, earlier] |= _BEFORE_CONTRAST if earlier < contrast_row else _AFTER_CONTRAST
                    first_row, contrast_row = row + (roles & _IS_SCORED != 0), -1
                    prior_count, has_word = prior_count + has_word, 0
                row += roles & _IS_SCORED != 0
                word_count += roles & _IS_COUNTED != 0
                known_count += roles & _IS_KNOWN != 0
                has_word |= roles & _WORD != 0
                previous, previous_roles = as_previous, roles
            counts[0, text + 1], counts[1, text + 1] = row, max(prior_count, 1)
            counts[2, text + 1], counts[3, text + 1] = word_count, known_count
    return feature_array[:, :row], count_array


@cython.final
@cython.cclass
class EmbeddingTables:
    """The four tables of a fast model. A row holds the values and then the log-weights of the same dimensions."""

    _words: Rows  # two rows for each word: plain and negated
    _previous: Rows  # the last row stands for all later words
    _pairs: Rows
    _contexts: Rows

    def __init__(self, words: Rows, previous: Rows, pairs: Rows, contexts: Rows):
        self._words, self._previous, self._pairs, self._contexts = words, previous, pairs, contexts

    def sum_rows(self, words: Int32s, is_negated: Int32s, previous: Int32s, pairs: Int32s, contexts: Int32s):
        """Return the values and the log-weights, shape (2, tokens, dimensions), from each token's row in each table."""
        width: Index = self._words.shape[1] // 2
        result = np.empty((2, len(words), width))
        sums: cython.double[:, :, ::1] = result
        with cython.nogil:
            index: Index
            half: Index
            column: Index
            for index in range(len(words)):
                word_row: Index = 2 * words[index] + is_negated[index]
                previous_row: Index = min(previous[index], len(self._previous) - 1)
                pair_row: Index = pairs[index]
                context_row: Index = contexts[index]
                for column in range(width):
                    for half in range(2):
                        sums[half, index, column] = (
                            self._words[word_row, half * width + column]
                            + self._previous[previous_row, half * width + column]
                            + self._pairs[pair_row, half * width + column]
                            + self._contexts[context_row, half * width + column]
                        )
        return result
