"""Quantise the contextual model, check the kernel against PyTorch, and choose the neutral threshold."""

from collections.abc import Mapping

import numpy as np

from emotools.arrays import unpack_strings
from emotools.models.catalogue import serialize_model
from emotools.models.contextual import ContextualScorer
from emotools.models.contextual_weights import (
    GATE_WIDTH,
    SUM_UNIT,
    WEIGHT_UNIT,
    ContextualModel,
    Network,
    WordTable,
)
from emotools.models.weights import UNITS
from emotools.scales import BE, VAD
from training.calibration import choose_neutral_threshold
from training.config import OUTPUT_DIRECTORY
from training.contextual_arrays import PARAMETERS_PATH, VOCABULARY_PATH
from training.examples import DIMENSIONS, PreparedExample, load_prepared_examples, write_atomically
from training.report import report_dev_scores

# The root mean square of the kernel's differences from PyTorch, on -1..1.
MAX_QUANTIZATION_ERROR = 0.01
# At most this share of the dev texts with a gold valence up to CLEARLY_NEGATIVE, on -1..1, is labelled neutral.
MAX_NEUTRAL_SHARE, CLEARLY_NEGATIVE = 0.1, -0.375
COMPLAINT_SOURCES = ("synthetic", "synthetic-wide")


def _round_to_int16(values: np.ndarray) -> np.ndarray:
    return np.rint(values).astype(np.int16, order="C", casting="same_value")


def quantize_network(layers: Mapping[str, np.ndarray], word_type_rows: np.ndarray) -> Network:
    """The fixed-point form of `layers`. A known word's embedding becomes the sum of its `word_type_rows`."""
    embeddings = np.concatenate(
        [layers["embeddings"][word_type_rows].sum(1), layers["embeddings"][len(word_type_rows) : -1]]
    )
    row_steps = np.abs(embeddings).max(axis=1).clip(1e-9) / np.iinfo(np.int8).max
    weight_step = np.abs(layers["input_weights"]).max() / np.iinfo(np.int16).max
    return Network(
        np.rint(embeddings / row_steps[:, None]).astype(np.int8),
        (row_steps * weight_step * SUM_UNIT).astype(np.float32),
        _round_to_int16(layers["input_weights"] / weight_step),
        _round_to_int16(layers["shape_rows"] * SUM_UNIT),
        _round_to_int16(layers["recurrent_weights"].reshape(-1, GATE_WIDTH) * WEIGHT_UNIT),
        _round_to_int16(layers["hidden_weights"] * WEIGHT_UNIT),
    )


def build_model(layers: Mapping[str, np.ndarray], vocabulary: Mapping[str, np.ndarray]) -> ContextualModel:
    """The model with `layers` from PARAMETERS_PATH and `vocabulary` from VOCABULARY_PATH, and a threshold of 0."""
    affix_rows = range(*vocabulary["affix_rows"])
    table = WordTable(
        unpack_strings(vocabulary["words"]), vocabulary["word_rows"], vocabulary["name_rules"], affix_rows
    )
    network = quantize_network(layers, vocabulary["type_rows"][: affix_rows.start])
    network.validate()
    output_rows = layers["output_rows"].reshape(-1, 2, len(DIMENSIONS))
    return ContextualModel(table, network, output_rows, layers["prior_row"].reshape(2, -1), 0.0)


def predict_scores(model: ContextualModel, texts: list[str]) -> np.ndarray:
    """The kernel's unclipped scores on -1..1, shape (texts, dimensions); NaN for a null."""
    scorers = (ContextualScorer(model, kind, {"model": "contextual", "checksum": "0"}) for kind in (VAD, BE))
    return np.hstack([scorer.compute_weighted_terms(texts).compute_unclipped_scores() for scorer in scorers]) / UNITS


def choose_threshold(dev: list[PreparedExample], predictions: np.ndarray) -> float:
    """The most accurate neutral threshold, or a lower one if that would label too many clear complaints neutral."""
    strengths = 100 * predictions[:, len(VAD.dimensions) :].max(axis=1)
    is_complaint = [example.source in COMPLAINT_SOURCES and example.targets[0] <= CLEARLY_NEGATIVE for example in dev]
    limit = np.quantile(strengths[is_complaint], MAX_NEUTRAL_SHARE)
    return min(choose_neutral_threshold(dev, strengths), float(np.floor(limit)))


def main() -> None:
    layers, dev = dict(np.load(PARAMETERS_PATH)), load_prepared_examples("dev")
    model = build_model(layers, dict(np.load(VOCABULARY_PATH)))
    predictions = predict_scores(model, [example.text for example in dev])
    differences = np.abs(predictions - layers["dev_predictions"])
    error = np.sqrt(np.nanmean(differences**2))
    print(f"the kernel differs from PyTorch by {error:.4f} (root mean square), at most {np.nanmax(differences):.4f}")
    if not error <= MAX_QUANTIZATION_ERROR:
        raise ValueError(f"the quantisation error is {error:.4f}, above {MAX_QUANTIZATION_ERROR}")
    predictions = np.nan_to_num(predictions)
    report_dev_scores(dev, predictions)
    model.neutral_threshold = choose_threshold(dev, predictions)
    print(f"neutral threshold {model.neutral_threshold}")
    with write_atomically(OUTPUT_DIRECTORY / "contextual.npz") as temporary_path:
        temporary_path.write_bytes(serialize_model(model))


if __name__ == "__main__":
    main()
