"""KEY_scorer, and the refusal to mix scorers."""

from pathlib import Path

import pytest

import emotools
from emotools.scorer_ids import require_version_1_compatible
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, write_file

WKB = "emo-vad --lexicon wkb"
MIXED = f"(emo-vad reviews.jsonl; {WKB} reviews.jsonl)"


def get_scorer_id(**options):
    return emotools.Scorer(**options).scorer_id


def test_each_setting_that_affects_scores_changes_id():
    variants = [{}, {"weight": "tfidf"}, {"negation": True}, {"neutral_band": 1}, {"exclude": "love"}]
    scorer_ids = [get_scorer_id(lexicon="wkb", **options) for options in [*variants, {"stopwords": "none"}]]
    scorer_ids += [get_scorer_id(), get_scorer_id(exclude="love"), get_scorer_id(lexicon="anew")]
    scorer_ids += [get_scorer_id(kind="be", threshold=5), get_scorer_id(model="neural")]
    scorer_ids += [emotools.AffectScorer(**options).scorer_id for options in ({}, {"without": "negation"})]
    assert len(set(scorer_ids)) == len(scorer_ids)


def test_id_ignores_idf_table():
    get_stdout("emo-idf reviews.jsonl -o idf.json")
    assert get_scorer_id(lexicon="wkb", idf="idf.json") == get_scorer_id(lexicon="wkb", weight="tfidf")


def test_id_ignores_lexicon_file_format_and_order():
    write_file("a.csv", "word,valence\ngood,8\nbad,2\n")
    write_file("b.tsv", "Word\tValence\r\nbad\t2.0\r\ngood\t8\r\n")
    assert get_scorer_id(lexicon="a.csv", scale="1,9") == get_scorer_id(lexicon="b.tsv", scale="1,9")


def test_copy_of_shipped_model_has_its_id():
    write_file("copy.npz", (Path(emotools.__file__).parent / "data" / "fast.npz").read_bytes())
    assert get_scorer_id(model="copy.npz") == get_scorer_id()


def test_transforms_extend_id():
    get_stdout(f"{WKB} reviews.jsonl | emo-repair fit -o fix.json")
    [record] = get_json_records(f"{WKB} | emo-repair apply fix.json | emo-map-be", "good")
    repaired = emotools.apply_repair("fix.json", emotools.vad("good", lexicon="wkb"))
    assert (record["vad_scorer"], record["be_scorer"]) == (repaired.scorer_id, emotools.map_be(repaired).scorer_id)
    assert [part.partition("-")[0] for part in record["be_scorer"].split("+")] == ["wkb", "repair", "svm"]


def test_repair_of_other_scorer_is_refused_with_both_ids():
    get_stdout(f"{WKB} reviews.jsonl | emo-repair fit -o fix.json")
    message = get_error_message("emo-repair apply fix.json", get_stdout("emo-vad reviews.jsonl"))
    assert get_scorer_id() in message and get_scorer_id(lexicon="wkb") in message
    with pytest.raises(emotools.DataError, match=get_scorer_id(lexicon="wkb")):
        emotools.apply_repair("fix.json", emotools.vad("good"))


def test_repair_accepts_other_scorer_when_allowed():
    get_stdout(f"{WKB} reviews.jsonl | emo-repair fit -o fix.json")
    assert "vad_raw" in get_json_records("emo-vad | emo-repair apply --allow-mixed-scorers fix.json", "good")[0]


@pytest.mark.parametrize("command", ["emo-eval", "emo-repair fit", "emo-be | emo-map-be --fit --method lm"])
def test_fitting_and_evaluating_refuse_mixed_scorers(command):
    scored = get_stdout(MIXED)
    assert "different scorers" in get_error_message(command, scored)
    assert get_stdout(f"{command} --allow-mixed-scorers", scored)


def test_evaluation_groups_by_scorer():
    assert len({row["vad_scorer"] for row in get_json_records(f"{MIXED} | emo-eval --by vad_scorer")}) == 2


@pytest.mark.parametrize("scorer_id", [None, "fast-3b9ad820", "fast-3b9ad820-12ab34+svm-1", "wkb-1", "custom-00000000"])
def test_version_1_file_accepts_lexicons_and_earlier_models(scorer_id):
    assert require_version_1_compatible("vad", scorer_id, "fix.json") is None


def test_version_1_repair_refuses_later_shipped_model():
    stored = Path(__file__).parent / "stored" / "repair-1.json"
    scored = [{"vad": {"valence": 1}, "vad_scorer": "fast-00000000"}]
    assert "earlier model" in get_error_message(f"emo-repair apply {stored}", scored)
