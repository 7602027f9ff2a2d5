"""Each scorer option gives the same result or the same error in a command and in the API."""

import json
import math
from dataclasses import fields
from pathlib import Path

import pytest

import emotools
from emotools.cli.app import translate_parameter_names
from emotools.cli.commands.overview import load_app
from emotools.cli.score_command import ScorerOptions
from emotools.scoring.config import ScorerConfig
from tests.cli_helpers import make_text_records, write_file

TEXTS = ["a good day, and a very sad happy dog", "I am not happy about the lovely war", "I am furious", ""]
WKB = {"lexicon": "wkb"}
RATINGS = {"lexicon": "ratings.csv", "scale": "1,9"}
VALID_CASES = [
    ("vad", {"model": "fast"}),
    ("vad", {"model": "neural"}),
    ("vad", {"exclude": "happy, sad"}),
    ("vad", {"weight": "tf"}),
    ("vad", WKB | {"weight": "tfidf"}),
    ("vad", WKB | {"stopwords": "none"}),
    ("vad", WKB | {"neutral_band": 2.5}),
    ("vad", WKB | {"negation": True}),
    ("vad", {"idf": "idf.json"}),
    ("vad", RATINGS | {"lang": "DE"}),
    ("be", {"threshold": 90}),
    ("be", {"lexicon": "custom.csv", "scale": "0,1"}),
    ("aam", {"without": "Negation, correction"}),
    ("aam", {"pos": "NOUN,Verb", "lang": "en-GB"}),
]
INVALID_CASES = [
    *(("vad", WKB | {"neutral_band": value}) for value in (-1, math.nan, math.inf, "wide", 9)),
    *(("be", {"threshold": value}) for value in (math.nan, -math.inf)),
    ("vad", WKB | {"model": "fast"}),
    ("vad", WKB | {"weight": "TFIDF"}),
    ("vad", WKB | {"scale": "0,1"}),
    ("vad", WKB | {"stopwords": "missing.txt"}),
    ("vad", RATINGS | {"scale": "9,1"}),
    ("vad", {"idf": "idf.json", "weight": "tf"}),
    ("vad", {"lexicon": "missing.csv"}),
    ("vad", {"model": "missing.npz"}),
    ("vad", {"idf": "missing.json"}),
    ("vad", {"exclude": "missing.txt"}),
    ("vad", {"negation": True}),
    ("vad", {"lang": "de"}),
    ("vad", {"lang": "xx"}),
    ("be", WKB),
    ("aam", {"without": "Sarcasm"}),
    ("aam", {"pos": "adj,pronoun"}),
    ("aam", {"lang": "de"}),
    ("aam", {"lexicon": "missing.csv"}),
]


@pytest.fixture(autouse=True)
def write_inputs(working_directory):
    write_file("in.jsonl", make_text_records(*TEXTS))
    write_file("ratings.csv", "word,valence\nhappy,8\nwar,2\n")
    write_file("custom.csv", "word,joy,trust\nhappy,0.9,0.4\nwar,0.1,0\n")


def run_command(command, options):
    arguments = [f"--{name.replace('_', '-')}" + f"={value}" * (value is not True) for name, value in options.items()]
    load_app(command).run(f"emo-{command}", [*arguments, "in.jsonl", "-j1", "-o", f"{command}.json"])
    return list(map(json.loads, Path(f"{command}.json").read_text().splitlines()))


@pytest.mark.parametrize(("command", "options"), VALID_CASES, ids=str)
def test_valid_option_gives_same_result(command, options):
    if "idf" in options:
        run_command("idf", {})
    records, result = run_command(command, options), getattr(emotools, command)(TEXTS, **options)
    expected = {name: [(record[command] or {}).get(name) for record in records] for name in records[0][command]}
    for name in ("emotion", "polarity"):
        if f"{command}_{name}" in records[0]:
            expected[name] = [record[f"{command}_{name}"] for record in records]
    actual = {name: [value if value == value else None for value in column] for name, column in result.items()}
    assert (actual, result.scorer_id) == (expected, records[0][f"{command}_scorer"])


@pytest.mark.parametrize(("command", "options"), INVALID_CASES, ids=str)
def test_invalid_option_gives_same_error(command, options):
    with pytest.raises(emotools.EmotoolsError) as command_error:
        run_command(command, options)
    with pytest.raises(command_error.type) as api_error:
        getattr(emotools, command)(TEXTS, **options)
    assert translate_parameter_names(str(api_error.value), load_app(command).build(command)) == str(command_error.value)


@pytest.mark.parametrize(("command", "name"), [("vad", "colour"), ("aam", "weight"), ("vad", "threshold")])
def test_unknown_option_is_usage_error(command, name):
    with pytest.raises(emotools.UsageError, match=name):
        run_command(command, {name: 1})
    with pytest.raises(emotools.UsageError, match=name):
        getattr(emotools, command)(TEXTS, **{name: 1})


@pytest.mark.parametrize(
    "options", [{"lexicon": 3}, WKB | {"scale": 9}, {"exclude": [1]}, WKB | {"negation": "no"}], ids=str
)
def test_value_of_wrong_type_is_usage_error(options):
    with pytest.raises(emotools.UsageError, match=list(options)[-1]):
        emotools.vad(TEXTS, **options)


def test_flags_have_the_defaults_of_every_config_field():
    assert {field.name for field in fields(ScorerOptions)} | {"threshold"} == {f.name for f in fields(ScorerConfig)}
    assert ScorerOptions().build_config() == ScorerConfig()
