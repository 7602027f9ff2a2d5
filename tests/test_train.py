"""emo-train."""

from pathlib import Path

import pytest

import emotools
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, write_file

TEMPLATES = ("The {} came today", "Another {} for us", "We saw the {} again", "It is a {}", "One more {}")
RATED_RECORDS = [
    {"text": template.format(word), "gold": {"valence": valence}}
    for word, valence in (("blorp", 3), ("zint", -3), ("parcel", 0))
    for template in TEMPLATES
] * 6


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    return str(tmp_path_factory.mktemp("train") / "custom.npz")


@pytest.fixture(scope="module")
def report(model_path):
    [row] = get_json_records(f"emo-train -o {model_path}", RATED_RECORDS)
    return row


def test_cross_validation_improves_on_the_base_model(report):
    assert report["r"] > 0.9 > report["stock_r"]
    assert report["rmse"] < report["stock_rmse"]


@pytest.mark.usefixtures("report")
def test_model_learns_domain_words(model_path):
    positive, negative = emotools.vad(["That was a blorp", "That was a zint"], model=model_path)["valence"]
    assert positive > 1.5 and negative < -1.5


@pytest.mark.usefixtures("report")
def test_unrated_dimension_is_unchanged(model_path):
    actual, expected = (emotools.vad("I love it", model=model)["arousal"][0] for model in (model_path, "fast"))
    assert actual == expected


@pytest.mark.usefixtures("report")
def test_training_is_deterministic(model_path):
    get_stdout("emo-train -j 1 -o repeated.npz", RATED_RECORDS)
    assert Path("repeated.npz").read_bytes() == Path(model_path).read_bytes()


@pytest.mark.usefixtures("report")
def test_truncated_model_is_rejected(model_path):
    write_file("truncated.npz", Path(model_path).read_bytes()[:5000])
    message = get_error_message("emo-vad --model truncated.npz", "hello")
    assert "truncated.npz: " in message and "emotools-fast-model file" in message


def test_too_few_ratings_is_an_error():
    assert "at least 20" in get_error_message("emo-train -o custom.npz", RATED_RECORDS[:5])
