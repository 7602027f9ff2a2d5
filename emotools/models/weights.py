"""The parameters of a fast model, and how they are stored.

A token's value and log-weight in each dimension are the sum of four rows: for its word (plain or negated), the word
before it, the two as a pair, and its context.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from emotools.arrays import Array, pack_strings, unpack_strings
from emotools.kernels.flags import TokenFlag
from emotools.scales import BE, VAD, ScoreType

DIMENSIONS = (*VAD.dimensions, *BE.dimensions)
UNITS = np.array([VAD.scale.high] * len(VAD.dimensions) + [BE.scale.high] * len(BE.dimensions))
VALUE, LOG_WEIGHT = 0, 1

# The first words of every model. A previous token that is no word counts as START.
START, UNKNOWN, NUMBER = 0, 1, 2
RESERVED_WORDS = ["(start)", "(unknown)", "(number)"]
# In the vocabulary of a model that was trained with version 2 of the identity masking; the others use version 1.
MASKING_V2_MARKER = "(masking 2)"
PREFIX_LETTERS, PREFIX_MARK = 5, "-"  # "amazi-" stands for unseen words that begin so

CONTEXTS = int(TokenFlag.CONTEXT) + 1


def get_dimension_slice(kind: ScoreType) -> slice:
    first = DIMENSIONS.index(kind.dimensions[0])
    return slice(first, first + len(kind.dimensions))


@dataclass
class FastModel:
    """Each table ends in the axes (VALUE or LOG_WEIGHT, dimension); values are in UNITS."""

    words: list[str]  # the most frequent first
    word_rows: Array  # words x (plain, negated)
    previous_rows: Array  # for the most frequent words; the others have that of UNKNOWN
    pairs: Array  # pairs x (previous word, word)
    pair_rows: Array
    context_rows: Array
    prior_row: Array
    neutral_threshold: float

    def to_stored(self) -> dict[str, Any]:
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        stored["neutral_below"] = stored.pop("neutral_threshold")
        tables = {name: table.astype(np.float16) for name, table in stored.items() if name.endswith("_rows")}
        pairs = self.pairs.astype(np.min_scalar_type(len(self.words)))
        return stored | tables | {"words": pack_strings(self.words), "pairs": pairs}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Array]) -> FastModel:
        arrays: dict[str, Any] = {field.name: stored[field.name] for field in fields(cls)[:-1]}
        arrays.update(words=unpack_strings(stored["words"]), neutral_threshold=float(stored["neutral_below"]))
        model = cls(**arrays)
        row = (2, len(DIMENSIONS))
        shapes = (model.word_rows.shape, model.pair_rows.shape, model.context_rows.shape, model.prior_row.shape)
        is_consistent = shapes == (
            (len(model.words), 2, *row),
            (len(model.pairs), *row),
            (CONTEXTS, *row),
            row,
        ) and model.pairs.shape[1:] == (2,)
        if not is_consistent or model.previous_rows.shape[1:] != row or len(model.previous_rows) <= UNKNOWN:
            raise ValueError("the tables have inconsistent shapes")
        return model
