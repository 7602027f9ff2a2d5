"""The bit flags and sentinel values that the kernels share with their callers. This module is not compiled."""

from enum import IntFlag

END = 0  # the vocabulary index of the empty word, which closes each text
UNKNOWN, SKIPPED = -1, -2  # codes of tokens without a lexicon entry: a word that counts as unknown, and any other


class TokenFlag(IntFlag):
    """How one token is written and where it stands. The flags in CONTEXT index a table of the stored fast models."""

    ALL_CAPS = 1
    ELONGATED = 2
    BEFORE_CONTRAST = 4
    AFTER_CONTRAST = 8
    EXCLAMATION = 16
    QUESTION = 32
    CAPITALIZED = 64
    ENDS_SENTENCE = 128
    CASE = ALL_CAPS | ELONGATED | CAPITALIZED
    CONTEXT = ALL_CAPS | ELONGATED | BEFORE_CONTRAST | AFTER_CONTRAST | EXCLAMATION | QUESTION


class Role(IntFlag):
    """What a word of the vocabulary is. The last four are set by the models."""

    WORD = 1
    STOP_WORD = 2
    NEGATOR = 4
    CONTRAST = 8
    CLAUSE_END = 16
    TERMINATOR = 32
    IS_SCORED = 64
    MAY_BE_NAME = 128
    IS_COUNTED = 256
    IS_KNOWN = 512
