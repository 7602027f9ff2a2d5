"""The corpus with the teachers' labels, as the students read it."""

from typing import NamedTuple

import numpy as np

from training.config import BUILD_DIRECTORY
from training.examples import CORPUS_PATH, read_tsv_rows

# float16 arrays with a row for each corpus text, or for each dev example.
LABELS_PATH = BUILD_DIRECTORY / "labels.npy"
EMBEDDINGS_PATH = BUILD_DIRECTORY / "teacher-embeddings.npy"
DEV_PREDICTIONS_PATH = BUILD_DIRECTORY / "teacher-dev-predictions.npy"


class LabelledCorpus(NamedTuple):
    genres: list[str]
    texts: list[str]
    targets: np.ndarray  # texts x 9, float32: VAD on -1..1, emotions on 0..1


def load_labelled_corpus() -> LabelledCorpus:
    """Every corpus text with its genre and labels."""
    genres, texts = zip(*read_tsv_rows(CORPUS_PATH), strict=True)
    targets = np.load(LABELS_PATH).astype(np.float32)
    if len(targets) != len(texts):
        raise ValueError(f"{LABELS_PATH} has {len(targets)} rows, expected {len(texts)}; rerun training.label")
    return LabelledCorpus(list(genres), list(texts), targets)
