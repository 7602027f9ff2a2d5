"""The rated sets, as train and dev examples."""

import csv
import math
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from training.config import DATA_DIRECTORY, SYNTHETIC_DIRECTORY
from training.examples import DIMENSIONS, EMOTIONS, Example
from training.held_out import (
    TRIAL_PATH,
    collect_fingerprints,
    compute_fingerprints,
    may_train_on,
    may_tune_on,
    overlaps_test_case,
    read_lines,
    read_records,
)

TRAIN_DIRECTORY = DATA_DIRECTORY / "train"
UNITS = (4.0,) * 3 + (100.0,) * 6
# One in this many texts of a set without a dev file is a dev text.
DEV_INTERVAL = 16
GOEMOTIONS_DEV_SIZE = 1500
MIN_EMOJI_OCCURRENCES = 30

# GoEmotions' own merge counts mere approval as full joy and curiosity as full surprise; these grades are ours.
GOEMOTIONS_GRADES = {
    "anger": {"anger": 100, "annoyance": 55, "disapproval": 25, "disgust": 30},
    "disgust": {"disgust": 100, "disapproval": 15, "annoyance": 15, "anger": 20},
    "fear": {"fear": 100, "nervousness": 70},
    "joy": {"joy": 100, "excitement": 85, "love": 75, "amusement": 65, "pride": 65, "gratitude": 55}
    | {"admiration": 55, "relief": 55, "optimism": 35, "caring": 15, "approval": 15, "desire": 10},
    "sadness": {"sadness": 100, "grief": 100, "disappointment": 55, "remorse": 50, "embarrassment": 25},
    "surprise": {"surprise": 100, "realization": 30, "confusion": 30, "excitement": 20, "curiosity": 15},
}


def _make_example(source: str, text: str, gold: dict[str, float]) -> Example:
    # The essays and subtitles come with spaces before their punctuation, which real text lacks.
    text = re.sub(r" ' (?=(?:s|t|m|d|ve|ll|re)\b)", "'", text)
    text = re.sub(r" (?=[.,!?;](?:[\s.!?]|$))", "", text)
    targets = tuple(gold.get(name, math.nan) / unit for name, unit in zip(DIMENSIONS, UNITS, strict=True))
    return Example(source, text, targets)


def read_table(path: Path, delimiter: str = "\t") -> list[dict[str, str]]:
    """The rows of a table with a header and without quoting."""
    return list(csv.DictReader(read_lines(path), delimiter=delimiter, quoting=csv.QUOTE_NONE))


def _read_rated_set(source: str, path: Path) -> Iterator[Example]:
    for record in read_records(path):
        gold = record["gold"]
        if source == "goemotions":
            gold = {
                emotion: max(grades.get(label, 0) for label in record["labels"])
                for emotion, grades in GOEMOTIONS_GRADES.items()
            }
        yield _make_example(source, record["text"], gold)


def _read_synthetic_set(source: str, directory: Path) -> Iterator[Example]:
    emotion_by_letter = dict(zip("adfjsu", EMOTIONS, strict=True))
    for path in sorted(directory.glob("*.tsv")):
        for row in read_table(path):
            gold = dict.fromkeys(EMOTIONS, 0.0) | {name: float(row[name]) for name in DIMENSIONS[:3]}
            for letter, grade in re.findall(r"([adfjsu])(\d)", row["emotions"]):
                gold[emotion_by_letter[letter]] = int(grade) * 100 / 9
            if not overlaps_test_case(row["text"]):
                yield _make_example(source, row["text"], gold)


def _read_words_and_emoji() -> Iterator[Example]:
    for row in read_table(TRAIN_DIRECTORY / "glasgow-norms.tsv"):
        if "(" not in row["word"]:
            yield _make_example("glasgow", row["word"], {name: float(row[name]) - 5 for name in DIMENSIONS[:3]})
    for row in read_table(TRAIN_DIRECTORY / "emotag1200.csv", ","):
        yield _make_example("emoji", row["emoji"], {name: float(row[name]) * 100 for name in EMOTIONS})
    for row in read_table(TRAIN_DIRECTORY / "emoji-sentiment.csv", ","):
        if (count := int(row["Occurrences"])) >= MIN_EMOJI_OCCURRENCES:
            valence = 4 * (int(row["Positive"]) - int(row["Negative"])) / count
            yield _make_example("emoji", row["Emoji"], {"valence": valence})


def _read_unsplit_sets(*, is_dev: bool) -> list[Example]:
    examples = [
        *_read_synthetic_set("synthetic", SYNTHETIC_DIRECTORY),
        *_read_synthetic_set("synthetic-wide", SYNTHETIC_DIRECTORY / "wide-scale"),
        *_read_rated_set("hutto", TRAIN_DIRECTORY / "hutto-snippets.jsonl"),
        *_read_rated_set("essays", TRAIN_DIRECTORY / "essays.jsonl"),
    ]
    return [example for example in examples if (zlib.crc32(example.text.encode()) % DEV_INTERVAL == 0) == is_dev]


def load_dev_examples() -> list[Example]:
    """The examples on which settings are chosen. BRIGHTER's train and dev files serve only here."""
    examples = [
        *_read_unsplit_sets(is_dev=True),
        *_read_rated_set("emobank", TRAIN_DIRECTORY / "emobank-dev.jsonl"),
        *_read_rated_set("dynasent", TRAIN_DIRECTORY / "dynasent-r2-dev.jsonl.gz"),
        *_read_rated_set("brighter", TRAIN_DIRECTORY / "brighter-dev.jsonl"),
        *_read_rated_set("brighter", TRAIN_DIRECTORY / "brighter-train.jsonl"),
        *list(_read_rated_set("goemotions", TRAIN_DIRECTORY / "goemotions-dev.jsonl"))[:GOEMOTIONS_DEV_SIZE],
        *_read_rated_set("semeval-trial", TRIAL_PATH),
    ]
    return [example for example in examples if may_tune_on(example.text)]


@cache
def _load_dev_fingerprints() -> frozenset[str]:
    return collect_fingerprints(example.text for example in load_dev_examples())


def is_trainable(text: str) -> bool:
    """Whether `text` may be trained on and is no dev text either."""
    return may_train_on(text) and _load_dev_fingerprints().isdisjoint(compute_fingerprints(text))


def load_train_examples() -> list[Example]:
    """The examples that the teacher learns from."""
    examples = [
        *_read_unsplit_sets(is_dev=False),
        *_read_rated_set("emobank", TRAIN_DIRECTORY / "emobank-train.jsonl"),
        *_read_rated_set("dynasent", TRAIN_DIRECTORY / "dynasent-r2-train.jsonl.gz"),
        *_read_rated_set("goemotions", TRAIN_DIRECTORY / "goemotions-train.jsonl"),
        *_read_rated_set("xed", TRAIN_DIRECTORY / "xed.jsonl"),
        *_read_words_and_emoji(),
    ]
    return [example for example in examples if is_trainable(example.text)]
