import json
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas
import pytest

import emotools
from tests.cli_helpers import get_error_message, get_json_records, write_file

GROUPS = "--field body --by subreddit --from-group gardening --to-group commuting posts.jsonl"
TEXTS = ["a kind answer", "a rude answer", "war"]


def read_posts(field):
    return [json.loads(line).get(field) for line in Path("posts.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("key", "dimension", "scorer"),
    [("vad", "valence", ""), ("be", "anger", ""), ("vad", "arousal", "--lexicon wkb --weight tfidf --negation")],
)
def test_contributions_sum_to_the_difference_of_emo_stats(key, dimension, scorer):
    rows = get_json_records(f"emo-shift {scorer} --dimension {dimension} --top 0 {GROUPS}")
    summary = get_json_records(
        f"emo-{key} {scorer} --field body posts.jsonl | emo-stats --by subreddit --compare gardening"
    )[0]
    assert sum(row["contribution"] for row in rows) == pytest.approx(summary[f"{key}_diff"][dimension], abs=1e-9)
    assert abs(rows[-1]["contribution"]) < 0.02  # with every term listed, the last row is the rounding error


def test_contributions_have_the_sign_of_the_change():
    rows = {row["term"]: row for row in emotools.shift(TEXTS, [0, 1, 2], 0, 1, lexicon="wkb")}
    assert rows["rude"]["contribution"] < 0 and rows["kind"]["contribution"] < 0 and rows["answer"]["contribution"] == 0
    assert (rows["rude"]["from_count"], rows["rude"]["to_frequency"]) == (0, 1) and "war" not in rows


def test_unknown_group_lists_the_groups():
    records = [{"text": text, "g": index} for index, text in enumerate(TEXTS)]
    message = get_error_message("emo-shift --lexicon wkb --by g --from-group 0 --to-group 3", records)
    assert "0, 1, 2); check --to-group" in message


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        ("--lexicon wkb --weight tfidf --top 5", {"lexicon": "wkb", "weight": "tfidf", "top": 5}),
        ("--dimension Anger --reference 0", {"dimension": "Anger", "reference": 0}),
    ],
)
def test_api_returns_the_rows_of_the_command(arguments, options):
    rows = emotools.shift(read_posts("body"), read_posts("subreddit"), "gardening", "commuting", **options)
    assert rows == get_json_records(f"emo-shift {arguments} {GROUPS}")


@pytest.mark.parametrize("column_type", [list, pandas.Series, lambda times: np.array(times, "datetime64[ns]")])
def test_api_compares_periods(column_type):
    times = column_type([datetime(2027, month, 5) for month in (1, 2, 3)])
    expected = emotools.shift(TEXTS, ["2027-01", "2027-02", "2027-03"], "2027-01", "2027-02", lexicon="wkb")
    assert emotools.shift(TEXTS, times, "2027-01", "2027-02", every="month", lexicon="wkb") == expected


def test_api_compares_a_custom_dimension():
    write_file("custom.csv", "word,trust\nkind,0.75\nrude,0.25\n")
    rows = emotools.shift(TEXTS, [0, 1, 2], 0, 1, dimension="Trust", lexicon="custom.csv", scale=(0, 1))
    assert sum(row["contribution"] for row in rows) == -50


def test_api_aligns_groups_across_batches():
    rows = emotools.shift(["kind"] * 3000 + ["rude"] * 3000, [True] * 3000 + [False] * 3000, True, False, lexicon="wkb")
    assert [(row["from_count"], row["to_count"]) for row in rows if row["term"] == "rude"] == [(0, 3000)]


def test_api_refuses_columns_of_different_lengths():
    with pytest.raises(emotools.DataError, match="3 texts and 2 groups"):
        emotools.shift(TEXTS, [0, 1], 0, 1)


@pytest.mark.parametrize(
    "options", [{"top": -1}, {"reference": np.nan}, {"model": "neural"}, {"every": "decade"}, {"tz": "UTC"}], ids=str
)
def test_api_refuses_invalid_option(options):
    with pytest.raises(emotools.UsageError, match=f"`{next(iter(options))}`"):
        emotools.shift(TEXTS, [0, 1, 2], 0, 1, **options)
