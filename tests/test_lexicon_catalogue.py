"""The built-in lexicons, and emo-lexicon list and show."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from emotools.lexicon.catalogue import CATALOGUE, find_builtin_lexicon, load_builtin_lexicon
from emotools.scoring.factory import load_lexicon
from tests.cli_helpers import (
    get_error_message,
    get_json_records,
    get_stdout,
    write_file,
)


def test_missing_file_does_not_fall_back_to_a_builtin():
    assert "no such lexicon" in get_error_message("emo-vad --lexicon wkb.tsv", "good")


def test_list_reports_the_size():
    assert {"name": "wkb", "size": 13_915}.items() <= get_json_records("emo-lexicon list")[0].items()


def test_shown_lexicon_scores_like_the_original():
    get_stdout("emo-lexicon show wkb -o wkb.jsonl")
    assert get_stdout("emo-vad --lexicon wkb.jsonl reviews.jsonl") == get_stdout("emo-vad --lexicon wkb reviews.jsonl")


@pytest.mark.parametrize("builtin", [item for item in CATALOGUE if item.name == "labmt"], ids=lambda item: item.lang)
def test_labmt_by_path_equals_labmt_by_name(builtin):
    path = Path(find_spec("labMTsimple").origin).parent / "data" / builtin.path
    actual, expected = (load_lexicon(name, None, None, builtin.lang) for name in (str(path), "labmt"))
    assert actual.words == expected.words
    np.testing.assert_array_equal(actual.values, expected.values)


@pytest.mark.parametrize("options", ["labmt --lang es", "wkb"])
def test_command_suggested_for_a_valence_lexicon_runs(options):
    assert get_json_records(
        get_error_message(f"emo-be --lexicon {options}", "amor", code=2).rpartition(" use ")[2], "amor"
    )


@pytest.mark.parametrize(("name", "expected"), [("wkb", "126148c5"), ("anew", "1b5b15dc"), ("labmt", "0fdae1bf")])
def test_content_checksum_is_stable(name, expected):
    assert load_builtin_lexicon(find_builtin_lexicon(name, "en")).compute_content_checksum().startswith(expected)


def test_show_averages_the_senses_of_a_word():
    write_file("senses.csv", "word,pos,valence\nwell,n,5\ncake,n,7\nwell,adv,8\n")
    expected = [{"word": "well", "valence": 1.5}, {"word": "cake", "valence": 2}]
    assert get_json_records("emo-lexicon show senses.csv --scale 1,9") == expected
