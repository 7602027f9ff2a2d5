"""The files that `training.prepare` writes and the PyTorch steps read. Imports nothing from emotools."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from training.config import BUILD_DIRECTORY

DIMENSIONS = ("valence", "arousal", "dominance", "anger", "disgust", "fear", "joy", "sadness", "surprise")
EMOTIONS = DIMENSIONS[3:]

# One line per corpus text, in the same order: genre and text; genre, teacher input and each student sentence.
CORPUS_PATH = BUILD_DIRECTORY / "corpus.tsv"
CORPUS_INPUTS_PATH = BUILD_DIRECTORY / "corpus-inputs.tsv"


class Example(NamedTuple):
    """A rated text. `targets` follow DIMENSIONS: VAD on -1..1, emotions on 0..1, NaN where the source has none."""

    source: str
    text: str
    targets: tuple[float, ...]


class PreparedExample(NamedTuple):
    """An Example, with its text in the form that the teacher and the neural student each read."""

    source: str
    text: str
    targets: tuple[float, ...]
    teacher_input: str
    sentences: list[str]


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the suffix of `path`, and rename it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"partial-{path.name}")
    yield temporary_path
    temporary_path.replace(path)


def get_examples_path(split: str) -> Path:
    """The file of the "train" or "dev" split."""
    return BUILD_DIRECTORY / f"{split}.json"


def load_prepared_examples(split: str) -> list[PreparedExample]:
    """The examples of the "train" or "dev" split."""
    return [PreparedExample(*fields) for fields in json.loads(get_examples_path(split).read_bytes())]


def read_tsv_rows(path: Path) -> Iterator[list[str]]:
    """The fields of each line of a file without header or quoting."""
    with path.open(encoding="utf-8", newline="\n") as lines:
        for line in lines:
            yield line.removesuffix("\n").split("\t")
