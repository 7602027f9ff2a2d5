import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest

from emotools.evaluation.score_table import ScoreTable
from emotools.plotting.chart_builder import build_chart
from emotools.plotting.chart_spec import compute_axis_limits
from emotools.plotting.row_columns import read_statistics_columns
from emotools.scales import VAD
from tests.cli_helpers import get_error_message, get_stdout

GROUPS = "--field body --by subreddit --from-group gardening --to-group commuting posts.jsonl"
SCORED = "emo-vad --lexicon wkb --field body posts.jsonl"


@pytest.mark.parametrize(
    ("pipeline", "labels"),
    [
        (f"{SCORED} | emo-stats --by subreddit --time created_utc", {"gardening", "valence (-4 to 4)"}),
        (f"{SCORED} | emo-stats --by author --time created_utc", {"user24"}),
        (f"{SCORED} | emo-map-be | emo-stats --by subreddit --pred be", {"commuting", "fear (0 to 100)"}),
        ("emo-read --whole story.txt | emo-split | emo-vad --lexicon wkb | emo-stats --window 5", {"Chapter 2"}),
        (f"emo-shift --lexicon wkb {GROUPS}", {"(all other terms)", "more frequent in commuting"}),
        (SCORED, {"arousal (-4 to 4)"}),
        ("emo-vad --lexicon wkb reviews.jsonl", {"identity", "regression", "true dominance (-4 to 4)"}),
    ],
)
def test_each_chart_type_is_rendered(pipeline, labels):
    get_stdout(f"{pipeline} > rows.jsonl; emo-plot rows.jsonl -o picture.svg")
    assert labels <= {text.strip() for text in ElementTree.parse("picture.svg").getroot().itertext()}
    assert len(get_stdout("emo-plot rows.jsonl").splitlines()) > 5


def test_markup_in_group_names_is_drawn_literally():
    names = ["$5 or $^6", "<b>&", "🎉 日本", "_x\x1b[2J"]
    rows = get_stdout(
        "emo-stats --by g --time t", [{"g": name, "t": "2027-01-01", "vad": {"valence": 1}} for name in names]
    )
    svg_texts = set(ElementTree.fromstring(get_stdout("emo-plot --to svg", rows)).itertext())
    assert {*names[:3], "_x\\x1b[2J"} <= svg_texts
    assert b"\x1b" not in get_stdout("emo-plot", rows)
    get_stdout("emo-plot -o a.png", rows)
    assert Path("a.png").read_bytes()[1:4] == b"PNG" and get_stdout("emo-plot --to pdf", rows).startswith(b"%PDF")


def make_row(n, mean, **group):
    interval = [mean - 0.1, mean + 0.1] if n > 2 else [-4, 4] if n == 2 else None
    return group | {"n": n, "missing": 0, "vad": {"valence": mean}, "vad_ci": {"valence": interval}}


def make_daily_rows(*counts_and_means):
    return [make_row(n, mean, period=f"2027-01-{day:02}") for day, (n, mean) in enumerate(counts_and_means, 1)]


def get_first_panel(rows):
    scores = ScoreTable("vad", {"valence": np.array([row["vad"]["valence"] for row in rows])}, VAD.scale)
    columns = read_statistics_columns(rows, ["vad"])
    return build_chart("series", columns, scores, scores, has_explicit_dimensions=False).panels[0]


def test_small_samples_are_not_part_of_the_line_or_the_axis_range():
    [series] = get_first_panel(make_daily_rows((30, 0.5), (1, -3.9), (3, 0.7), (2, 3.5))).series
    np.testing.assert_equal(series.estimates.values[:, 0], [0.5, np.nan, 0.7, np.nan])
    np.testing.assert_equal(series.estimates.small_sample_means, [np.nan, -3.9, np.nan, 3.5])
    assert compute_axis_limits([series.estimates]) == pytest.approx((0.4, 0.8))


def test_missing_period_is_a_gap():
    first, _, third = make_daily_rows((9, 1), (9, 2), (9, 3))
    np.testing.assert_equal(get_first_panel([first, third]).series[0].estimates.values[:, 0], [1, np.nan, 3])


def test_jump_in_record_index_is_not_a_gap():
    rows = [make_row(5, 1, speaker=speaker, index=index, window=5) for index, speaker in enumerate("abbab")]
    assert [series.x.tolist() for series in get_first_panel(rows).series] == [[0, 3], [1, 2, 4]]


@pytest.mark.parametrize("group_field", ["period", "team"])
@pytest.mark.parametrize("file_format", ["text", "svg"])
def test_outlying_small_sample_does_not_change_the_rendered_axis(group_field, file_format):
    def render_chart(outlier):
        points = [(30, 0.5), (40, 0.7), (2, outlier)]
        rows = [make_row(n, mean, **{group_field: f"202{index}"}) for index, (n, mean) in enumerate(points)]
        return get_stdout(f"emo-plot --to {file_format}", rows).decode().replace(f"{outlier:+.4f}", "")

    chart = render_chart(-3.9)
    assert chart == render_chart(-2.5)
    assert ">n<" in chart if (group_field, file_format) == ("period", "svg") else "n = 2" in chart
    assert "beyond the axis" in chart


def test_chart_of_only_small_samples():
    assert "\u25cb" in get_stdout("emo-plot", make_daily_rows((1, -1), (2, 2))).decode().splitlines()[2]


@pytest.mark.parametrize(
    "input_records",
    [make_daily_rows((9, 1), (9, 2)), [{"vad": {"valence": 1, "arousal": 1}}] * 2],
    ids=["rows", "records"],
)
def test_mixed_scorers_are_refused(input_records):
    mixed = [record | {"vad_scorer": name} for record, name in zip(input_records, ("old-1", "new-2"), strict=True)]
    assert '"new-2" and "old-1"' in get_error_message("emo-plot", mixed)
    assert get_stdout("emo-plot --allow-mixed-scorers", mixed)


def test_scorers_as_groups_are_drawn():
    scored = [{"t": "2027-01-01", "vad": {"valence": 1}, "vad_scorer": name} for name in ("old-1", "new-2")]
    assert b"old-1" in get_stdout("emo-stats --by vad_scorer --time t | emo-plot", scored)


def test_gold_on_another_scale_is_refused():
    scored = [{"be": {"joy": index}, "gold": {"joy": index / 100}} for index in range(100)]
    assert "--gold-scale" in get_error_message("emo-plot", scored)
    assert b"RMSE = 0.00" in get_stdout("emo-plot --gold-scale 0,1", scored)
