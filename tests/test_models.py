"""What holds for every trained model, whatever it has learned. test_model_behavior.py tests what they have learned."""

from collections import defaultdict

import numpy as np
import pytest

import emotools
from emotools.arrays import DATA_DIRECTORY

TEXTS = ["Nice view, cold soup.", "I hate waiting! We got home late, so late.", "word " * 3000 + "terrible"]


@pytest.fixture(params=["fast", "neural"])
def model(request):
    return request.param


def get_valences(model, texts):
    return emotools.vad(texts, model=model)["valence"]


def test_score_does_not_depend_on_the_batch(model):
    assert get_valences(model, TEXTS).tolist() == [get_valences(model, text)[0] for text in TEXTS]


def test_repetition_does_not_move_a_score(model):
    repeated = [" ".join([text] * 9) for text in TEXTS[:2]]
    assert get_valences(model, repeated) == pytest.approx(get_valences(model, TEXTS[:2]), abs=1e-4)


def test_end_of_a_long_text_is_read(model):
    assert get_valences(model, "The door is shut. " * 300 + "I love you. " * 300)[0] > 1


def test_excluded_words_are_not_read(model):
    expected, actual = emotools.vad(["the film", "the horror film"], model=model, exclude="horror")["valence"]
    assert actual == expected


@pytest.mark.parametrize(
    "text", ["", "[removed]", "<Media omitted>", "\u200evideo omitted", "This message was deleted"]
)
def test_placeholder_is_null(model, text):
    assert np.isnan(get_valences(model, text)).all()


@pytest.mark.parametrize(
    "text",
    [
        "Сегодня прекрасный день",
        "Heute bin ich sehr traurig und müde",
        "Estoy muy feliz con mi familia",
        "今日は楽しかった",
    ],
)
def test_foreign_text_is_null(model, text):
    assert np.isnan(get_valences(model, text)).all()


@pytest.mark.parametrize("text", ["omg luv u sooo much", "Merkel meets Zelensky in Kyiv", "😂", "meh"])
def test_unusual_english_is_scored(model, text):
    assert np.isfinite(get_valences(model, text)).all()


@pytest.mark.parametrize("kind", ["vad", "be"])
def test_shares_sum_to_the_score(model, kind):
    scorer = emotools.Scorer(kind, model=model)
    result = scorer(TEXTS[:2], explain=True)
    for name in scorer.pipeline.scorer.dimensions:
        sums = [sum(row["share"][name] for row in explanation) for explanation in result["why"]]
        assert sums == pytest.approx(result[name], abs=1e-9)


@pytest.mark.parametrize("kind", ["vad", "be"])
def test_share_is_weight_times_value_over_total_weight(model, kind):
    scorer = emotools.Scorer(kind, model=model)
    terms = scorer.pipeline.scorer.compute_weighted_terms([TEXTS[1]])
    occurrences = list(zip([terms.names[index] for index in terms.terms], terms.values, terms.weights, strict=True))
    if terms.prior:
        occurrences.append(("(prior)", terms.prior.values[0], terms.prior.weights[0]))
    total_weights = sum(weights for _, _, weights in occurrences)
    expected = defaultdict(float)
    for name, values, weights in occurrences:
        expected[name] += weights * values / total_weights
    actual = {row["term"]: list(row["share"].values()) for row in scorer(TEXTS[1], explain=True)["why"][0]}
    assert list(actual) == list(expected)
    expected_shares = np.array(list(expected.values()))
    is_unclipped = expected_shares.sum(axis=0) > (-4 if kind == "vad" else 0)
    assert is_unclipped.sum() >= 3
    np.testing.assert_allclose(
        np.array(list(actual.values()))[:, is_unclipped], expected_shares[:, is_unclipped], atol=1e-3
    )


@pytest.mark.parametrize(("name", "max_bytes"), [("fast.npz", 10e6), ("neural", 30e6), ("parser", 10e6)])
def test_model_size(name, max_bytes):
    path = DATA_DIRECTORY / name
    assert 0 < sum(file.stat().st_size for file in [path, *path.rglob("*")]) <= max_bytes
