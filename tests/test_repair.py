"""emo-repair, `emotools.fit_repair` and `emotools.apply_repair`."""

import json
from pathlib import Path
from unittest.mock import ANY

import pytest

import emotools
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, write_file

RATED_RECORDS = [
    {"vad": {"valence": step / 10, "arousal": 1}, "gold": {"valence": 3 * step / 10 - 1}} for step in range(12)
]
UNRATED_RECORDS = [{"vad": {"valence": 2, "arousal": 1}}, {"vad": None}, {"id": 1}]


@pytest.fixture
def repair_path(working_directory):
    emotools.fit_repair(RATED_RECORDS, RATED_RECORDS, save_as="repair.json")
    return "repair.json"


def test_fit_recovers_exact_line():
    [stored] = get_json_records("emo-repair fit", RATED_RECORDS)
    line = stored["scores"]["vad"]["dimensions"]["valence"]
    assert (line["slope"], line["intercept"], line["rmse_after"]) == (3, -1, 0)
    assert line["rmse_before"] > 0.5


def test_apply_clips_score_and_keeps_raw_score(repair_path):
    assert get_json_records(f"emo-repair apply {repair_path}", UNRATED_RECORDS) == [
        {"vad_raw": {"valence": 2, "arousal": 1}, "vad": {"valence": 4, "arousal": 1}, "vad_scorer": ANY},
        {"vad_raw": None, "vad": None, "vad_scorer": ANY},
        {"id": 1},
    ]


def test_apply_is_idempotent(repair_path):
    repaired = get_stdout(f"emo-repair apply {repair_path}", UNRATED_RECORDS)
    assert get_stdout(f"emo-repair apply {repair_path}", repaired) == repaired


def test_apply_repair_is_idempotent(repair_path):
    once = emotools.apply_repair(repair_path, {"valence": [0.1]})
    twice = emotools.apply_repair(repair_path, once)
    assert (twice["valence"].tolist(), twice.scorer_id) == ([-0.7], once.scorer_id)


def test_fit_uses_raw_scores(repair_path):
    content = get_stdout(f"emo-repair apply {repair_path} | emo-repair fit", RATED_RECORDS)
    assert content == Path(repair_path).read_bytes()


def test_constant_scores_are_refused():
    assert "differ" in get_error_message("emo-repair fit", [RATED_RECORDS[0]] * 5)


def test_label_follows_repaired_emotions():
    records = [
        {"aam": {"joy": step / 10, "fear": 0.3}, "aam_emotion": "fear", "gold": {"joy": 20 * step}} for step in range(3)
    ]
    get_stdout("emo-repair fit -o repair.json", records)
    repaired = get_json_records("emo-repair apply repair.json", records)
    expected = [(0, "fear"), (0.2, "fear"), (0.4, "joy")]
    assert [(record["aam"]["joy"], record["aam_emotion"]) for record in repaired] == expected


def test_valence_on_unit_scale_is_not_stored_as_aam():
    emotools.fit_repair({"valence": [0, 0.5, 1]}, {"valence": [-2, 0, 3]}, scale="0,1", save_as="repair.json")
    assert list(json.loads(Path("repair.json").read_text())["scores"]) == ["scores"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "invalid or truncated"),
        ('{"format":"emotools-idf","version":1}', "not emotools-repair"),
        ('{"format":"emotools-repair","version":99}', "newer"),
        ('{"format":"emotools-repair","version":2,"scores":{"vad":{"scale":[-4,4],"dimensions":{}}}}', "invalid"),
    ],
)
def test_invalid_repair_file_is_refused(content, expected):
    assert expected in get_error_message(f"emo-repair apply {write_file('repair.json', content)}", UNRATED_RECORDS)
