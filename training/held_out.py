"""Keep test texts out of everything that is trained or tuned on."""

import gzip
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from emotools.text.normalization import clean_text
from training.config import DATA_DIRECTORY

TRIAL_PATH = DATA_DIRECTORY / "test" / "semeval2007-trial.jsonl"
CASES_PATH = DATA_DIRECTORY.parent / "cases.jsonl"
# Files in test/ on which settings may be chosen.
TUNING_FILE_NAMES = (TRIAL_PATH.name, "brighter-multilingual-dev.jsonl.gz")
# A sentence within a longer text counts as a copy from this many letters and digits; shorter ones recur by chance.
MIN_SENTENCE_LENGTH = 25
NGRAM_LENGTH = 4

_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_SENTENCE_BOUNDARY = re.compile(r"""[.!?]["')]* """)
_WORD = re.compile(r"[\w']+")


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, which may be gzip-compressed."""
    data = path.read_bytes()
    return [line.decode() for line in (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()]


def read_records(path: Path) -> list[dict[str, Any]]:
    """The records of a JSON lines file."""
    return list(map(json.loads, read_lines(path)))


def read_texts(path: Path) -> list[str]:
    """The texts of a JSON lines or CoNLL-U file."""
    if ".conllu" in path.suffixes:
        return [line.removeprefix("# text = ") for line in read_lines(path) if line.startswith("# text = ")]
    return [record["text"] for record in read_records(path)]


def compute_fingerprints(text: str) -> list[str]:
    """The letters and digits of `text` and of each of its long sentences, ignoring spacing, case and punctuation."""
    sentences = [_NON_ALPHANUMERIC.sub("", part) for part in _SENTENCE_BOUNDARY.split(clean_text(text).casefold())]
    return ["".join(sentences) or text.strip(), *(part for part in sentences if len(part) >= MIN_SENTENCE_LENGTH)]


def collect_fingerprints(texts: Iterable[str]) -> frozenset[str]:
    """The fingerprints of all `texts`."""
    return frozenset(fingerprint for text in texts for fingerprint in compute_fingerprints(text))


@cache
def load_case_texts() -> list[str]:
    """The texts of the behavioural test cases."""
    return [text for record in read_records(CASES_PATH) for text in record["texts"]]


@cache
def load_test_fingerprints() -> frozenset[str]:
    """The fingerprints of the texts that may be neither trained nor tuned on."""
    paths = [path for pattern in ("*.jsonl*", "*.conllu*") for path in (DATA_DIRECTORY / "test").glob(pattern)]
    if not paths:
        raise FileNotFoundError(f"no test sets in {DATA_DIRECTORY}; set EMOTOOLS_DATA")
    texts = [text for path in paths if path.name not in TUNING_FILE_NAMES for text in read_texts(path)]
    return collect_fingerprints(texts + load_case_texts())


@cache
def load_untrainable_fingerprints() -> frozenset[str]:
    """Those of the test texts, the tuning files and all of BRIGHTER, whose authors forbid commercial use."""
    paths = [*(DATA_DIRECTORY / "test" / name for name in TUNING_FILE_NAMES), *DATA_DIRECTORY.glob("train/brighter-*")]
    return load_test_fingerprints() | collect_fingerprints(text for path in paths for text in read_texts(path))


def may_train_on(text: str) -> bool:
    """Whether a shipped model may learn from `text`."""
    return load_untrainable_fingerprints().isdisjoint(compute_fingerprints(text))


def may_tune_on(text: str) -> bool:
    """Whether settings may be chosen on `text`."""
    return load_test_fingerprints().isdisjoint(compute_fingerprints(text))


def _extract_ngrams(text: str) -> Iterable[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    return zip(*(words[start:] for start in range(NGRAM_LENGTH)), strict=False)


@cache
def _load_case_ngrams() -> frozenset[tuple[str, ...]]:
    return frozenset(ngram for text in load_case_texts() for ngram in _extract_ngrams(clean_text(text)))


def overlaps_test_case(text: str) -> bool:
    """Whether `text` shares NGRAM_LENGTH consecutive words with a test case, which no generated text may."""
    return not _load_case_ngrams().isdisjoint(_extract_ngrams(text))
