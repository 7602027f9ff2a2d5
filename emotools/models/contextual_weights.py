"""The parameters of a contextual model, and how they are stored.

A token's input is the embedding of its word, or those of an unknown word and three affixes, and a row for its shape. A
GRU reads each sentence in both directions. A hidden layer over the input and both states feeds the output layer, which
gives the token's value and log-weight in each dimension. kernels/recurrent.py has the same widths and limits.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array, pack_strings, unpack_strings
from emotools.models.weights import DIMENSIONS

STATE_WIDTH, HIDDEN_WIDTH = 32, 48
GATE_WIDTH = 3 * STATE_WIDTH  # the reset gate, the update gate and the candidate
PROJECTION_WIDTH = 2 * GATE_WIDTH + HIDDEN_WIDTH  # forward, backward and hidden
MAX_SENTENCE_TOKENS = 256
SHAPE_COUNT = 4  # the combinations of ALL_CAPS and ELONGATED
# The integers that stand for 1.
STATE_UNIT, WEIGHT_UNIT, SUM_UNIT = 1 << 14, 1 << 11, 1 << 9
MAX_PROJECTION = 12 * SUM_UNIT
_MAX_COLUMN_NORM = 39 * WEIGHT_UNIT  # with two projections, a sum then stays below 64, the limit of 16 bits
_MAX_EMBEDDING_WIDTH = 256  # a projection's sum then fits in 32 bits

# The first embedding rows.
UNKNOWN_ROW, NUMBER_ROW, NAME_ROW = range(3)

_ROW_SHAPE = (2, len(DIMENSIONS))


class NameRule(IntEnum):
    """Where a capitalised word is read as a name."""

    NEVER = 0
    AFTER_LOWER_CASE = 1  # "Joy", "Target"
    ALWAYS = 2  # "Delta"


def _validate_array(name: str, array: Array, dtype: type, shape: tuple[int, ...]) -> None:
    if array.dtype != dtype or array.shape != shape or not array.flags.c_contiguous:
        raise ValueError(f"{name} is {array.dtype} of shape {array.shape}, expected {dtype.__name__} of shape {shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{name} is not finite")


class WordTable(NamedTuple):
    """The words that a model knows. It includes the identity masking, so a stored model's inputs never change."""

    words: list[str]  # one for each row before `affix_rows`, then the masked words
    word_rows: Array  # int32 embedding rows; several words may share one, as all names do
    name_rules: Array  # uint8 NameRules
    affix_rows: range  # the embedding rows to which affixes are hashed

    def validate(self, row_count: int) -> None:
        """Raise ValueError unless the table fits `row_count` embeddings."""
        _validate_array("word_rows", self.word_rows, np.int32, (len(self.words),))
        _validate_array("name_rules", self.name_rules, np.uint8, (len(self.words),))
        if not self.affix_rows or self.affix_rows.start <= NAME_ROW or self.affix_rows.stop > row_count:
            raise ValueError(f"affix_rows is {self.affix_rows}, with {row_count} embeddings")
        if self.word_rows.min() < 0 or self.word_rows.max() >= row_count:
            raise ValueError(f"word_rows are out of range for {row_count} embeddings")


class Network(NamedTuple):
    """The fixed-point layers. A projection in SUM_UNIT is `scales[row] * embeddings[row] @ input_weights`."""

    embeddings: Array  # int8, shape (rows, any width)
    scales: Array  # float32, shape (rows,)
    input_weights: Array  # int16, shape (that width, PROJECTION_WIDTH)
    shape_rows: Array  # int16 in SUM_UNIT, shape (SHAPE_COUNT, PROJECTION_WIDTH); they include the biases
    recurrent_weights: Array  # int16 in WEIGHT_UNIT, shape (2 * STATE_WIDTH, GATE_WIDTH): forward, then backward
    hidden_weights: Array  # int16 in WEIGHT_UNIT, shape (2 * STATE_WIDTH, HIDDEN_WIDTH)

    def validate(self) -> None:
        """Raise ValueError unless the kernel can use the arrays with no index out of range and no overflow."""
        row_count, width = self.embeddings.shape
        _validate_array("embeddings", self.embeddings, np.int8, (row_count, min(width, _MAX_EMBEDDING_WIDTH)))
        _validate_array("scales", self.scales, np.float32, (row_count,))
        _validate_array("input_weights", self.input_weights, np.int16, (width, PROJECTION_WIDTH))
        _validate_array("shape_rows", self.shape_rows, np.int16, (SHAPE_COUNT, PROJECTION_WIDTH))
        _validate_array("recurrent_weights", self.recurrent_weights, np.int16, (2 * STATE_WIDTH, GATE_WIDTH))
        _validate_array("hidden_weights", self.hidden_weights, np.int16, (2 * STATE_WIDTH, HIDDEN_WIDTH))
        if np.abs(self.shape_rows, dtype=np.int32).max() > MAX_PROJECTION:
            raise ValueError(f"shape_rows exceed {MAX_PROJECTION}")
        for matrix in (self.recurrent_weights[:STATE_WIDTH], self.recurrent_weights[STATE_WIDTH:], self.hidden_weights):
            if (norm := np.abs(matrix, dtype=np.int32).sum(axis=0).max()) > _MAX_COLUMN_NORM:
                raise ValueError(f"a column of weights has the L1 norm {norm}, above {_MAX_COLUMN_NORM}")


@dataclass
class ContextualModel:
    """The float32 tables end in the axes (VALUE or LOG_WEIGHT, dimension); values are in UNITS, as in a fast model."""

    word_table: WordTable
    network: Network
    output_rows: Array  # one for each hidden unit, then the bias
    prior_row: Array  # each sentence brings it once
    neutral_threshold: float
    # Added to the output for each token of these words, unless it is read as a name. They need not be in word_table.
    correction_words: list[str] = field(default_factory=list)
    correction_rows: Array = field(default_factory=lambda: np.zeros((0, *_ROW_SHAPE), np.float32))

    def to_stored(self) -> dict[str, Any]:
        """Return the arrays of the model's file."""
        table = self.word_table
        stored = table._asdict() | self.network._asdict()
        stored.update(words=pack_strings(table.words), affix_rows=[table.affix_rows.start, table.affix_rows.stop])
        float_tables = {"output_rows": self.output_rows, "prior_row": self.prior_row}
        if self.correction_words:
            stored["correction_words"] = pack_strings(self.correction_words)
            float_tables["correction_rows"] = self.correction_rows
        stored |= {name: rows.astype(np.float32, order="C") for name, rows in float_tables.items()}
        return stored | {"neutral_threshold": self.neutral_threshold}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Array]) -> ContextualModel:
        """Invert `to_stored`. Raises ValueError if the arrays are inconsistent."""
        affix_rows = range(*stored["affix_rows"][:2].tolist())
        table = WordTable(unpack_strings(stored["words"]), stored["word_rows"], stored["name_rules"], affix_rows)
        network = Network(*(stored[name] for name in Network._fields))
        model = cls(table, network, stored["output_rows"], stored["prior_row"], float(stored["neutral_threshold"]))
        if "correction_words" in stored:
            model.correction_words = unpack_strings(stored["correction_words"])
            model.correction_rows = stored["correction_rows"]
        network.validate()
        table.validate(len(network.embeddings))
        _validate_array("output_rows", model.output_rows, np.float32, (HIDDEN_WIDTH + 1, *_ROW_SHAPE))
        _validate_array("prior_row", model.prior_row, np.float32, _ROW_SHAPE)
        _validate_array(
            "correction_rows", model.correction_rows, np.float32, (len(model.correction_words), *_ROW_SHAPE)
        )
        return model
