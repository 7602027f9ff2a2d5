"""emo-map-be and `emotools.map_be`."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVR

import emotools
from emotools.scales import BE, VAD
from emotools.transforms.mapping import get_shipped_mapping_path, load_mapping
from emotools.transforms.mapping_fit import GAMMA, fit_mapping
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, requires_data
from training.mapping import load_paired_ratings

PROTOTYPES = {"joy": (3, 2, 2), "fear": (-2.5, 2.5, -2.5), "sadness": (-3, -1.5, -2), "anger": (-2.5, 2.5, 1)}
PROTOTYPE_RECORDS = [{"vad": dict(zip(VAD.dimensions, point, strict=True))} for point in PROTOTYPES.values()]
INPUTS = np.random.default_rng(0).uniform(-3, 3, (300, 3)).round(2)
JOY = (40 + 8 * INPUTS[:, 0] + 2 * INPUTS[:, 0] * INPUTS[:, 1]).round(2)


@pytest.mark.parametrize("method", ["svm", "centroid"])
def test_prototypes_get_their_labels(method):
    records = [*PROTOTYPE_RECORDS, {"vad": None}, {"vad": dict.fromkeys(VAD.dimensions, 0)}]
    mapped = get_json_records(f"emo-map-be --method {method}", records)
    assert [record["be_emotion"] for record in mapped] == [*PROTOTYPES, None, "neutral"]


@pytest.mark.parametrize(("method", "threshold"), [("svm", 101), ("centroid", 1.01)])
def test_label_is_neutral_below_threshold(method, threshold):
    assert set(emotools.map_be(PROTOTYPE_RECORDS, method=method, threshold=threshold)["emotion"]) == {"neutral"}


@pytest.mark.parametrize("method", ["svm", "lm"])
def test_extreme_inputs_map_within_scale(method):
    grid = np.array(np.meshgrid(*[[-4, 0, 4]] * 3)).reshape(3, -1)
    emotions = emotools.map_be(dict(zip(VAD.dimensions, grid, strict=True)), method=method)
    assert all(emotions[name].min() >= 0 and emotions[name].max() <= 100 for name in BE.dimensions[:5])


@pytest.mark.parametrize("method", ["svm", "lm"])
def test_round_trip_preserves_valence(method):
    round_trip = emotools.map_be(emotools.map_be(PROTOTYPE_RECORDS, method=method), method=method, reverse=True)
    assert np.abs(round_trip["valence"] - [point[0] for point in PROTOTYPES.values()]).max() < 1


def test_incomplete_score_is_refused():
    assert "has no arousal" in get_error_message("emo-map-be", [{"vad": {"valence": 1}}])


def test_score_outside_scale_is_refused():
    records = [{"vad": {"valence": 7, "arousal": 5, "dominance": 5}}]
    assert "off the scale" in get_error_message("emo-map-be", records)


def test_svm_equals_libsvm():
    targets = JOY + np.random.default_rng(1).normal(0, 4, len(JOY))
    mapping, _ = fit_mapping("svm", VAD, dict(zip(VAD.dimensions, INPUTS.T, strict=True)), BE, {"joy": targets})
    inputs = (INPUTS - INPUTS.mean(axis=0)) / INPUTS.std(axis=0)
    reference = SVR(kernel="poly", gamma=GAMMA, coef0=1).fit(inputs, (targets - targets.mean()) / targets.std())
    expected = reference.predict(inputs) * targets.std() + targets.mean()
    np.testing.assert_allclose(mapping.apply(INPUTS)[:, 0], expected, atol=0.6)


@pytest.mark.parametrize(("method", "min_r2", "max_r2"), [("lm", 0.7, 0.9), ("knn", 0.9, 0.99), ("svm", 0.99, 1)])
def test_fitted_mapping_has_its_cross_validated_accuracy(method, min_r2, max_r2):
    records = [
        {"vad": dict(zip(VAD.dimensions, row, strict=True)), "be": {"joy": joy}}
        for row, joy in zip(INPUTS.tolist(), JOY, strict=True)
    ]
    get_stdout(f"emo-map-be --fit --method {method} -o mapping.json", records)
    assert min_r2 < json.loads(Path("mapping.json").read_text())["cross_validation"][0]["r2"] <= max_r2
    assert np.corrcoef(emotools.map_be(records, model="mapping.json")["joy"], JOY)[0, 1] ** 2 > min_r2


def test_stored_keys_survive_round_trip():
    content = json.loads(get_shipped_mapping_path("svm", reverse=False).read_text())
    expected = [item for item in content.items() if item[0] not in {"format", "version", "cross_validation"}]
    assert list(load_mapping(None, "svm", reverse=False).to_stored().items()) == expected


@requires_data
@pytest.mark.parametrize(
    ("method", "reverse", "published_r2"),
    [
        ("lm", False, 0.720),
        ("svm", False, 0.765),
        ("knn", False, 0.763),
        ("lm", True, 0.722),
        ("svm", True, 0.743),
        ("knn", True, 0.720),
    ],
)
def test_tables_7_and_8_are_reproduced(method, reverse, published_r2):
    vad, emotions = load_paired_ratings()
    arguments = (BE, emotions, VAD, vad) if reverse else (VAD, vad, BE, emotions)
    assert fit_mapping(method, *arguments)[1][-1]["r2"] > published_r2 - 0.02
