"""The arrays that the steps of the contextual model pass to each other. Imports nothing from emotools."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.config import BUILD_DIRECTORY
from training.examples import write_atomically

CORPUS_SEQUENCES_PATH = BUILD_DIRECTORY / "contextual-corpus.npz"
DEV_SEQUENCES_PATH = BUILD_DIRECTORY / "contextual-dev.npz"
# The WordTable's arrays, and `type_rows`: for each type, the embedding rows whose sum is its input.
VOCABULARY_PATH = BUILD_DIRECTORY / "contextual-vocabulary.npz"
# The corpus sequences end with paraphrases. This has the `source_indices` and `label_factors` of those.
PARAPHRASES_PATH = BUILD_DIRECTORY / "contextual-paraphrases.npz"
# The float32 parameters, and `dev_predictions`.
PARAMETERS_PATH = BUILD_DIRECTORY / "contextual-parameters.npz"

# The columns of `type_rows`: the word, its lemma and three affixes. The last embedding row is 0, for absent ones.
WORD_COLUMNS = 2
# A token's flags are its shape, plus this if it is the first of a sentence.
STARTS_SENTENCE = 4


class Sequences(NamedTuple):
    """The scored tokens of texts. A type is the embedding row of a known word, or a later index for an unknown one."""

    types: np.ndarray  # int32, shape (tokens,)
    flags: np.ndarray  # uint8, shape (tokens,)
    lengths: np.ndarray  # int32, shape (texts,)
    genres: np.ndarray  # uint8 indices into genre_names, shape (texts,)
    genre_names: np.ndarray


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write `arrays` to the npz file `path`, atomically."""
    with write_atomically(path) as temporary_path:
        np.savez(temporary_path, **arrays)


def load_sequences(path: Path) -> Sequences:
    """The Sequences in the npz file `path`."""
    return Sequences(**np.load(path))
