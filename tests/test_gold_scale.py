"""Gold values that are probably on another scale are refused."""

import json
from pathlib import Path

import pytest

import emotools
from tests.cli_helpers import get_error_message, get_json_records, get_stdout


def rescale_gold(dimensions, convert):
    records = list(map(json.loads, Path("reviews.jsonl").read_text().splitlines()))
    return [record | {"gold": {name: convert(record["gold"][name]) for name in dimensions}} for record in records]


@pytest.mark.parametrize("command", ["emo-eval", "emo-repair fit", "emo-train -o own.npz"])
@pytest.mark.parametrize(
    ("scorer", "dimensions", "convert"),
    [("emo-be", ["joy", "fear"], lambda value: value / 100), ("emo-vad", ["valence"], lambda value: (value + 4) / 8)],
)
def test_gold_on_unit_scale_requires_gold_scale(command, scorer, dimensions, convert):
    scored = get_stdout(scorer, rescale_gold(dimensions, convert))
    assert "--gold-scale" in get_error_message(command, scored)
    assert get_stdout(f"{command} --gold-scale 0,1", scored)


def test_correlation_needs_no_gold_scale():
    assert (
        get_json_records("emo-be | emo-eval --metric r", rescale_gold(["joy"], lambda value: value / 100))[0]["r"] > 0.5
    )


@pytest.mark.parametrize("function", [emotools.evaluate, emotools.fit_repair])
@pytest.mark.parametrize(
    "gold",
    [{"joy": [0.1, 0.9, 0.4]}, {"joy": [1, 3, 5] * 10}, {"valence": [1, 2, 3] * 10}, {"valence": [-1, 0, 1] * 20}],
)
def test_api_refuses_gold_on_another_scale(function, gold):
    with pytest.raises(emotools.DataError, match="gold_scale"):
        function(gold, gold)
