import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.meta_analysis import effectsize_smd

from emotools.evaluation.groups import get_sort_key
from emotools.statistics.accumulators import StatisticsSettings
from emotools.statistics.moments import compute_confidence_interval, compute_moments, compute_power_terms
from emotools.statistics.report import build_report
from tests.cli_helpers import get_error_message, get_json_records, run_shell
from tests.stats_helpers import accumulate_records, make_record, merge_files, write_partial

RNG = np.random.default_rng(0)
A, B = RNG.normal(0.5, 1, 60).round(4), RNG.normal(0, 0.5, 40).round(4)
POSTS = [
    make_record(value, team=team, author=f"{team}{index // 5}")
    for team, values in (("b", B), ("a", A))
    for index, value in enumerate(values)
] + [make_record(None, team="a", author="a0")]
MIXED_SCORERS = [make_record(1, g="a", vad_scorer="first"), make_record(2, g="b", vad_scorer="second")]
BY_CHAPTER = StatisticsSettings(["chapter"])


def test_intervals_and_effect_sizes_agree_with_scipy_and_statsmodels():
    a, b = get_json_records("emo-stats --by team --compare b", POSTS)
    assert (a["team"], a["n"], a["missing"], b["vad_diff"]) == ("a", 60, 1, None)
    assert a["vad_sd"]["valence"] == pytest.approx(A.std(ddof=1), abs=1e-4)
    assert a["vad_ci"]["valence"] == pytest.approx(list(stats.ttest_1samp(A, 0).confidence_interval()), abs=1e-4)
    assert a["vad_diff_ci"]["valence"] == pytest.approx(
        list(stats.ttest_ind(A, B, equal_var=False).confidence_interval()), abs=1e-4
    )
    assert a["vad_g"]["valence"] == pytest.approx(
        effectsize_smd(A.mean(), A.std(ddof=1), 60, B.mean(), B.std(ddof=1), 40)[0], abs=1e-4
    )


def test_clustered_interval_agrees_with_statsmodels():
    robust = sm.OLS(A, np.ones(60)).fit(cov_type="cluster", cov_kwds={"groups": np.arange(60) // 5}, use_t=True)
    assert get_json_records("emo-stats --by team --cluster author", POSTS)[0]["vad_ci"]["valence"] == pytest.approx(
        robust.conf_int()[0], abs=1e-4
    )


def test_simulated_intervals_cover():
    moments = compute_moments(compute_power_terms(np.random.default_rng(1).normal(0, 1, (20_000, 8))).sum(axis=1))
    low, high = compute_confidence_interval(moments.mean, moments.variance_of_mean, moments.degrees_of_freedom).T
    assert 0.94 < np.mean((low <= 0) & (high >= 0)) < 0.96


def test_unknown_reference_lists_the_groups():
    assert "(there are: a, b)" in get_error_message("emo-stats --by team --compare c", POSTS)


def test_groups_of_different_types_stay_distinct_and_sorted():
    values = [10, 9, "a", None, True, 1, 10**25, 10**25 + 1]
    rows = get_json_records(
        "emo-stats --by n", [{"n": value, "be": {"joy": 5}, "be_emotion": "joy"} for value in values]
    )
    assert [row["by_n"] for row in rows] == [1, 9, 10, 10**25, 10**25 + 1, "a", True, None]
    assert (rows[0]["be_emotion"], rows[0]["be_ci"]) == ({"joy": 1}, {"joy": None})


def test_group_names_are_normalized_but_keep_their_case():
    posts = [make_record(1, team=name) for name in ("Café", " Cafe\u0301 ", "CAFÉ")]
    assert [(row["team"], row["n"]) for row in get_json_records("emo-stats --by team", posts)] == [
        ("CAFÉ", 1),
        ("Café", 2),
    ]
    assert b"different groups" in run_shell("emo-stats --by team", posts).stderr


def test_non_numeric_score_is_refused():
    assert "not a number" in get_error_message("emo-stats --pred score", [{"score": "1"}, {"score": "about 2"}])


@pytest.mark.parametrize(
    "expected",
    [
        ["week", "week2", "week2b", "week10", "weekend"],
        ["-10", "-2", "0.25", "0.5", 1, "2", "10", "1st"],
        ["1.2.9", "1.2.10", "1.10.0", "x" + "9" * 5000],
    ],
)
def test_strings_sort_naturally(expected):
    assert sorted(expected[1::2] + expected[::2], key=get_sort_key) == expected


def get_chapter_order(chapters):
    accumulator = accumulate_records(BY_CHAPTER, [make_record(1, chapter=chapter) for chapter in chapters])
    return [row["chapter"] for row in build_report(accumulator)]


@pytest.mark.parametrize(
    "chapters",
    [
        ["Letter 1", "Letter 2", "Chapter 1", "Chapter 2", "Chapter 10", None],
        ["Preface", "Chapter One", "Chapter Two", "Chapter Three", "Epilogue"],
        ["PART I", "Chapter 1. Sea", "Chapter 2. Land", "PART II", "Chapter 1. Air"],
    ],
)
def test_chapters_keep_reading_order(chapters):
    assert get_chapter_order(chapters) == chapters


@pytest.mark.parametrize(
    "expected", [["I", "II", "III", "IV", "IX", "L"], ["Chapter 1", "Chapter 2: Home", "Chapter 10"], [1, "2", 10]]
)
def test_shuffled_numbered_chapters_sort_by_number(expected):
    assert get_chapter_order(expected[::-1]) == expected


def test_each_book_has_its_own_chapter_order():
    groups = [("a", "Sea"), ("a", "Land"), ("b", "Land"), ("b", "Sea")]
    pieces = [make_record(1, book=book, chapter=chapter) for book, chapter in groups]
    rows = build_report(accumulate_records(StatisticsSettings(["book", "chapter"]), pieces))
    assert [(row["book"], row["chapter"]) for row in rows] == groups


def test_reading_order_survives_merging():
    pieces = [make_record(1, chapter=chapter) for chapter in ("Preface", "One", "Two", "Epilogue")]
    merged = merge_files(write_partial("a", BY_CHAPTER, pieces[:3]), write_partial("b", BY_CHAPTER, pieces[2:]))
    assert [row["chapter"] for row in build_report(merged)] == [piece["chapter"] for piece in pieces]


def test_min_n_counts_scored_records():
    posts = [make_record(1, g="a"), make_record(None, g="a"), make_record(1, g="b"), make_record(2, g="b")]
    assert [row["g"] for row in get_json_records("emo-stats --by g --min-n 2", posts)] == ["b"]


def test_min_n_applies_to_windows():
    assert [row["index"] for row in get_json_records("emo-stats --window 3 --min-n 3", POSTS[:5])] == [1, 2, 3]


@pytest.mark.parametrize("options", ["", "--by g", "--partial", "--window 1", "--by g --window 3"])
def test_mixed_scorers_are_refused(options):
    assert '"first" and "second"' in get_error_message(f"emo-stats {options}", MIXED_SCORERS)


def test_mixed_scorers_can_be_allowed():
    [row] = get_json_records("emo-stats --allow-mixed-scorers", MIXED_SCORERS)
    assert row["n"] == 2 and "vad_scorer" not in row


def test_grouping_by_scorer_allows_comparison():
    rows = get_json_records("emo-stats --by vad_scorer --compare first", MIXED_SCORERS)
    assert [(row["vad_scorer"], row["vad_diff"]) for row in rows] == [("first", None), ("second", {"valence": 1})]


@pytest.mark.parametrize("options", ["", "--window 2", "--pred vad.valence"])
def test_rows_end_with_the_single_scorer_id(options):
    rows = get_json_records(f"emo-stats {options}", [MIXED_SCORERS[0], make_record(2)])
    assert {list(row.items())[-1] for row in rows} == {("vad_scorer", "first")}


@pytest.mark.parametrize("option", ["--window", "--min-n"])
def test_huge_values_are_usage_errors(option):
    assert option in get_error_message(f"emo-stats {option} 99999999999999999999", POSTS, code=2)


@pytest.mark.parametrize("size", [1, 4, 7, 500])
def test_window_is_truncated_at_the_edges(size):
    posts = [post | {"padding": "x" * 20_000} for post in POSTS[:-1]]  # several batches
    rows = get_json_records(f"emo-stats --by team --window {size}", posts)
    for team, values in (("a", A), ("b", B)):
        expected = [values[max(0, index - size // 2) : index + (size + 1) // 2].mean() for index in range(len(values))]
        assert [row["vad"]["valence"] for row in rows if row["team"] == team] == pytest.approx(expected, abs=1e-4)


def test_window_index_is_the_position_in_the_input():
    lines = [make_record(1, speaker=speaker, padding="x" * 300_000) for speaker in "abbaacab"]
    rows = sorted(get_json_records("emo-stats --by speaker --window 3", lines), key=lambda row: row["index"])
    assert [(row["index"], row["speaker"]) for row in rows] == list(enumerate("abbaacab"))


def test_window_rows_do_not_depend_on_batch_boundaries():
    posts = [make_record(index % 5 - 2) for index in range(12)]
    for post in posts[8:]:
        post |= {"be": {"joy": 50}, "be_emotion": "joy", "be_scorer": "first"}
    rows = get_json_records("emo-stats --window 3", posts)
    assert rows == get_json_records("emo-stats --window 3", [post | {"padding": "x" * 300_000} for post in posts])
    assert ["be" in row for row in rows] == [False] * 7 + [True] * 5


def test_period_window_counts_empty_periods():
    posts = [make_record(day - 4, t=f"2027-01-0{day}") for day in (1, 2, 3, 7)]
    assert [row["vad"]["valence"] for row in get_json_records("emo-stats --time t --window 3", posts)] == [
        -2.5,
        -2,
        -1.5,
        3,
    ]
