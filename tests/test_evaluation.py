"""emo-eval and `emotools.evaluate`, against scipy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import emotools
from tests.cli_helpers import get_error_message, get_json_records, run_in_pty, write_file

RNG = np.random.default_rng(0)
GOLD = RNG.uniform(-3, 3, 200).round(1)
ACCURATE, NOISY = ((GOLD / 2 + RNG.normal(0.2, noise, 200)).clip(-4, 4).round(2) for noise in (0.4, 1.2))
SCORED_RECORDS = [
    {
        "gold": {"valence": gold},
        "vad": {"valence": accurate},
        "vad_noisy": {"valence": noisy},
        "other": accurate / 4,
        "parity": index % 2,
    }
    for index, (gold, accurate, noisy) in enumerate(zip(GOLD, ACCURATE, NOISY, strict=True))
]
GOLD_LABELS, PREDICTED_LABELS = RNG.choice(["joy", "anger", "disgust"], (2, 90)).tolist()
LABELLED_RECORDS = [
    {"gold": {"emotion": gold.title()}, "aam_emotion": predicted}
    for gold, predicted in zip(GOLD_LABELS, PREDICTED_LABELS, strict=True)
]
RECORDS_WITH_NULL = [{"gold": {"valence": gold}, "vad": {"valence": 1} if gold else None} for gold in range(3)]
RECORDS_RATED_1_TO_9 = [record | {"gold": {"valence": record["gold"]["valence"] + 5}} for record in SCORED_RECORDS]


def evaluate_valence(metric_names=()):
    return emotools.evaluate({"valence": ACCURATE}, {"valence": GOLD}, metric_names)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("r", stats.pearsonr(ACCURATE, GOLD)[0]),
        ("spearman", stats.spearmanr(ACCURATE, GOLD)[0]),
        ("rmse", metrics.root_mean_squared_error(GOLD, ACCURATE)),
        ("mae", metrics.mean_absolute_error(GOLD, ACCURATE)),
        ("r2", metrics.r2_score(GOLD, ACCURATE)),
        ("bias", (ACCURATE - GOLD).mean()),
    ],
)
def test_regression_metric_equals_reference(metric, expected):
    assert evaluate_valence(metric)[0][metric] == pytest.approx(expected, abs=1e-4)


def test_mean_of_one_dimension_equals_its_row():
    row, mean_row = evaluate_valence("r,spearman,rmse,mae,r2,bias")
    assert mean_row == row | {"dimension": "mean"}


def test_mean_row_averages_dimensions():
    valence, arousal, mean = emotools.evaluate(
        {"valence": ACCURATE, "arousal": NOISY}, {"valence": GOLD, "arousal": GOLD}, "r"
    )
    assert mean["r"] == pytest.approx((valence["r"] + arousal["r"]) / 2, abs=1e-4)


def test_interval_matches_fisher_interval():
    expected = list(stats.pearsonr(ACCURATE, GOLD).confidence_interval())
    assert evaluate_valence("r")[0]["r_ci"] == pytest.approx(expected, abs=0.01)


def test_bucketed_interval_matches_fisher_interval():
    signal, noise = np.random.default_rng(1).normal(0, 0.7, (2, 20_000))
    row, _ = emotools.evaluate({"valence": signal}, {"valence": (signal + noise) / 2}, "r")
    assert row["r_ci"] == pytest.approx(list(stats.pearsonr(signal, signal + noise).confidence_interval()), abs=0.001)


def test_macro_averages_equal_scikit_learn():
    row = get_json_records("emo-eval --metric accuracy,precision,recall,f1", LABELLED_RECORDS)[0]
    expected = metrics.precision_recall_fscore_support(GOLD_LABELS, PREDICTED_LABELS, average="macro")[:3]
    assert [row[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected, abs=1e-4)


def test_label_row_counts_its_gold_records():
    rows = emotools.evaluate(LABELLED_RECORDS, LABELLED_RECORDS)
    assert {row["dimension"]: row["n"] for row in rows}["emotion:joy"] == GOLD_LABELS.count("joy")


def test_merge_applies_to_both_sides():
    expected = np.mean(np.equal(GOLD_LABELS, "joy") == np.equal(PREDICTED_LABELS, "joy"))
    assert emotools.evaluate(LABELLED_RECORDS, LABELLED_RECORDS, merge="disgust=anger")[0]["accuracy"] == round(
        expected, 4
    )


def test_null_score_is_skipped_and_counted():
    row = emotools.evaluate(RECORDS_WITH_NULL, RECORDS_WITH_NULL)[0]
    assert (row["n"], row["missing"], row["r"], row["rmse"]) == (2, 1, None, 0.7071)


def test_null_score_can_count_as_neutral():
    row = emotools.evaluate(RECORDS_WITH_NULL, RECORDS_WITH_NULL, missing="neutral")[0]
    assert (row["n"], row["missing"], row["r"]) == (3, 1, 0.866)


def test_score_that_is_always_null_has_null_metrics():
    row = get_json_records("emo-eval", RECORDS_WITH_NULL[:1])[0]
    assert (row["n"], row["missing"], row["rmse"]) == (0, 1, None)


def test_error_metric_of_external_score_requires_scale():
    assert "--scale" in get_error_message("emo-eval --pred other", SCORED_RECORDS, 2)


def test_external_score_is_converted_to_gold_scale():
    row = get_json_records("emo-eval --pred other --scale -1,1", SCORED_RECORDS)[0]
    assert row == evaluate_valence()[0] | {"pred": "other"}


def test_gold_outside_default_scale_requires_gold_scale():
    assert "--gold-scale" in get_error_message("emo-eval", RECORDS_RATED_1_TO_9)


def test_score_is_converted_to_explicit_gold_scale():
    assert get_json_records("emo-eval --gold-scale 1,9", RECORDS_RATED_1_TO_9)[0] == evaluate_valence()[0]


def test_aam_score_is_converted_to_percent():
    records = [{"gold": {"joy": 100 * joy}, "aam": {"joy": joy}} for joy in (0.2, 0.5)]
    assert emotools.evaluate(records, records)[0]["rmse"] == 0


def test_disjoint_dimensions_are_refused():
    assert "shares a dimension" in get_error_message("emo-eval", [{"gold": {"joy": 1}, "vad": {"valence": 1}}])


def test_comparison_reports_significant_difference():
    row = get_json_records("emo-eval --compare vad_noisy", SCORED_RECORDS)[0]
    expected = stats.pearsonr(ACCURATE, GOLD)[0] - stats.pearsonr(NOISY, GOLD)[0]
    assert row["r_diff"] == pytest.approx(expected, abs=1e-4)
    assert 0 < row["r_diff_ci"][0] < row["r_diff"]
    assert row["r_p"] < 0.01


def test_external_score_with_scale_can_be_compared_with_vad():
    rows = get_json_records("emo-eval --pred other --scale -1,1 --compare vad", SCORED_RECORDS)
    assert [row["rmse_diff"] for row in rows if row["pred"] == "other"] == [0, 0]


def test_each_group_is_evaluated_on_its_records():
    rows = get_json_records("emo-eval --pred vad --by parity", SCORED_RECORDS)[::2]
    assert [(row["parity"], row["n"]) for row in rows] == [(0, 100), (1, 100)]
    assert rows[1]["r"] == pytest.approx(stats.pearsonr(ACCURATE[1::2], GOLD[1::2])[0], abs=1e-4)


def test_rater_agreement_is_mean_leave_one_out_correlation():
    ratings = np.array([GOLD, ACCURATE, NOISY])
    expected = np.mean([stats.pearsonr(rater, ratings.sum(axis=0) - rater)[0] for rater in ratings])
    records = [{"raters": [{"valence": value} for value in values]} for values in ratings.T.tolist()]
    assert get_json_records("emo-eval --raters raters", records)[0]["r"] == pytest.approx(expected, abs=1e-4)


def test_scalar_raters_field_is_refused():
    assert "must be a list" in get_error_message("emo-eval --raters raters", [{"raters": 0}])


def test_terminal_output_is_aligned():
    # On a slow machine, the progress bar on standard error would precede the header.
    path = write_file("scored.jsonl", SCORED_RECORDS)
    header, first_row, *_ = run_in_pty(f"emo-eval {path} 2> /dev/null").splitlines()
    assert header.index("dimension") == first_row.index("valence")
