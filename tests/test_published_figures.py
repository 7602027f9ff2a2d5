"""The accuracy figures in README.md, and Table 9 of Buechel and Hahn (2016), on the public test sets."""

import json
from functools import cache

import numpy as np
import pytest

import emotools
from tests.cli_helpers import get_json_records, requires_data
from training.paths import DATA, ROOT

pytestmark = requires_data

TOLERANCE = 0.006  # rounding to two decimals, plus the variation of int8 arithmetic between processors
FOUR_EMOTIONS = ("anger", "fear", "joy", "sadness")
CORPUS_BY_COLUMN = {"EmoBank valence": "emobank", "Facebook valence": "facebook", "SemEval-2007": "semeval2007"}


@cache
def load_corpus(name):
    return [json.loads(line) for line in (DATA / "test" / f"{name}.jsonl").read_bytes().splitlines()]


def read_figure(page, row_label, column_label):
    """Return the number in a Markdown table, by substrings of its row's first cell and of its column's header."""
    for block in (ROOT / page).read_text().split("\n\n"):
        rows = [line.strip()[1:-1].split("|") for line in block.splitlines() if line.startswith("|")]
        columns = [index for index, title in enumerate(rows[0] if rows else ()) if column_label in title]
        for row in rows[2:]:
            if columns and row_label in row[0]:
                return float(row[columns[0]])
    pytest.fail(f"{page} has no table with the row {row_label!r} and the column {column_label!r}")


def score_wkb_emotions(texts):
    return emotools.map_be(emotools.vad(texts, lexicon="wkb", weight="tfidf"))


# The methods are those of `make reproduce`: the lexicon's valence skips nulls, and elsewhere they count as neutral.
@pytest.mark.parametrize(
    ("row_label", "column_label", "score_texts", "missing"),
    [
        ("the default", "EmoBank valence", emotools.vad, "neutral"),
        ("the default", "Facebook valence", emotools.vad, "neutral"),
        ("the default", "SemEval-2007", emotools.be, "neutral"),
        ("--model neural", "EmoBank valence", lambda texts: emotools.vad(texts, model="neural"), "neutral"),
        ("--lexicon wkb", "EmoBank valence", lambda texts: emotools.vad(texts, lexicon="wkb"), "skip"),
        ("--lexicon wkb", "SemEval-2007", score_wkb_emotions, "neutral"),
        ("emo-aam", "SemEval-2007", emotools.aam, "neutral"),
    ],
)
def test_readme_accuracy_is_reproduced(row_label, column_label, score_texts, missing):
    records = load_corpus(CORPUS_BY_COLUMN[column_label])
    scores, gold = score_texts([record["text"] for record in records]), [record["gold"] for record in records]
    dimensions = "valence" if column_label.endswith("valence") else FOUR_EMOTIONS
    mean_row = emotools.evaluate(scores, gold, "r", missing=missing, dimension=dimensions)[-1]
    assert mean_row["r"] == pytest.approx(read_figure("README.md", row_label, column_label), abs=TOLERANCE)


@cache
def measure_table_9():
    pipeline = "emo-tokenize | emo-vad --lexicon wkb --weight tfidf | emo-map-be | emo-eval --pred be --missing neutral"
    return {row["dimension"]: row["r"] for row in get_json_records(pipeline, load_corpus("semeval2007"))}


@pytest.mark.parametrize("emotion", FOUR_EMOTIONS)
def test_table_9_is_reproduced(emotion):
    expected = read_figure("docs/accuracy.md", "wkb, tf-idf, svm", emotion)
    assert measure_table_9()[emotion] == pytest.approx(expected, abs=TOLERANCE)


def test_table_9_mean_reaches_paper():
    published_mean = read_figure("README.md", "Buechel and Hahn", "SemEval-2007")
    assert np.mean([measure_table_9()[emotion] for emotion in FOUR_EMOTIONS]) > published_mean - TOLERANCE
