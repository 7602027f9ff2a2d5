import inspect
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas
import polars
import pyarrow
import pytest

import emotools
from tests.cli_helpers import get_json_records

TEXTS = ["I love it", None, "This is awful", ""]


@pytest.mark.parametrize(
    "column",
    [
        iter,
        pandas.Series,
        lambda texts: pandas.Series(texts, dtype="string"),
        polars.Series,
        pyarrow.array,
        lambda texts: np.array([text or np.nan for text in texts], object),
    ],
)
def test_every_text_column_type_is_accepted(column):
    frame = pandas.DataFrame(emotools.vad(column(TEXTS)))
    assert list(frame) == ["valence", "arousal", "dominance"]
    assert frame["valence"].isna().tolist() == [False, True, False, True]
    assert frame["valence"][0] == emotools.vad(TEXTS[0])["valence"][0]


each_scorer = pytest.mark.parametrize(
    ("key", "command", "score_texts"),
    [
        ("vad", "emo-vad", emotools.vad),
        ("be", "emo-be", emotools.be),
        ("aam", "emo-aam", emotools.aam),
        (
            "be",
            "emo-vad --lexicon wkb --weight tfidf | emo-map-be",
            lambda texts: emotools.map_be(emotools.vad(texts, lexicon="wkb", weight="tfidf")),
        ),
    ],
)


@cache
def get_scored_reviews(command):
    return get_json_records(f"cat reviews.jsonl | {command}")


@each_scorer
def test_scores_equal_those_of_the_command(key, command, score_texts):
    scored = get_scored_reviews(command)
    result = score_texts([record["text"] for record in scored])
    for name in scored[0][key]:
        assert result[name].tolist() == [record[key][name] for record in scored]


@each_scorer
def test_result_is_evaluated_like_the_output_of_the_command(key, command, score_texts):
    scored = get_scored_reviews(command)
    rows = emotools.evaluate(score_texts([record["text"] for record in scored]), [record["gold"] for record in scored])
    assert rows == get_json_records(f"emo-eval --pred {key}", scored)


@each_scorer
def test_empty_input_gives_empty_columns(key, command, score_texts):
    assert {len(column) for column in score_texts([]).values()} == {0}


def test_shared_scorer_is_thread_safe():
    texts = [f"word{n} is {'lovely' if n % 2 else 'vile'} thing{n}" for n in range(600)]
    scorer = emotools.Scorer()
    with ThreadPoolExecutor(8) as pool:
        assert [result["valence"][0] for result in pool.map(scorer, texts)] == emotools.Scorer()(texts)[
            "valence"
        ].tolist()


def test_non_string_text_is_refused():
    with pytest.raises(emotools.DataError, match="not int"):
        emotools.vad(["fine", 3])


def test_data_frame_of_texts_is_refused():
    with pytest.raises(emotools.UsageError, match="one column"):
        emotools.vad(pandas.DataFrame({"text": ["fine"]}))


def test_gold_of_different_length_is_refused():
    with pytest.raises(emotools.DataError, match="2 scores and 1 gold"):
        emotools.evaluate({"valence": [1, 2]}, {"valence": [1]})


@pytest.mark.parametrize(
    "column",
    [
        np.array,
        pandas.Series,
        polars.Series,
        pyarrow.array,
        lambda values: pandas.Series(values, dtype="Float64"),
        lambda values: np.ma.array([1.5, 3.0, -2.0], mask=[value is None for value in values]),
    ],
)
def test_every_score_column_type_is_accepted(column):
    values = [1.5, None, -2.0]
    mapped, expected = (
        emotools.map_be(dict.fromkeys(("valence", "arousal", "dominance"), input_column))
        for input_column in (column(values), values)
    )
    assert mapped["emotion"].tolist() == expected["emotion"].tolist() and mapped["emotion"][1] is None
    np.testing.assert_array_equal(mapped["joy"], expected["joy"])


def test_public_functions_have_inspectable_signatures():
    import emotools.spark

    for name in (
        "vad",
        "be",
        "aam",
        "Scorer",
        "AffectScorer",
        "shift",
        "map_be",
        "evaluate",
        "fit_repair",
        "apply_repair",
    ):
        assert inspect.signature(getattr(emotools, name)).parameters
    for function in (emotools.spark.vad, emotools.spark.be, emotools.spark.aam):
        assert list(inspect.signature(function).parameters)[:3] == ["df", "field", "into"]


def test_api_merges_labels_like_command():
    scores, gold = {"emotion": ["anger", "joy"]}, {"emotion": ["disgust", "joy"]}
    for merge in ("Disgust=Anger", ["disgust = anger"], {"Disgust": "Anger"}):
        assert emotools.evaluate(scores, gold, merge=merge)[0]["accuracy"] == 1


@pytest.mark.parametrize("value", [pandas.NA, pandas.NaT, np.float32("nan"), None])
def test_missing_scalar_gives_nan(value):
    assert np.isnan(emotools.vad(value)["valence"]).tolist() == [True]


@pytest.mark.parametrize(
    ("score", "options"),
    [(emotools.vad, {}), (emotools.vad, {"lexicon": "wkb", "weight": "tfidf"}), (emotools.aam, {})],
)
def test_generator_may_call_same_scorer(score, options):
    result = score((text for text in ["good"] if score(text, **options)), **options)
    assert [len(column) for column in result.values()] == [1] * len(result)


def test_tfidf_call_leaves_shared_scorer_unchanged():
    scorer = emotools.Scorer(lexicon="wkb", weight="tfidf")
    scorer(["good day", "bad day"])
    assert scorer.pipeline.scorer.compute_weighted_terms(["good day"]).weights is None
