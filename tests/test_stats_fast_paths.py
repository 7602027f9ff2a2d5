import json
import subprocess
import sys

import numpy as np
import pytest

from emotools.records.editing import to_json
from emotools.statistics import rolling
from emotools.statistics.accumulators import StatisticsSettings
from emotools.statistics.projection import MAX_KNOWN_KEYS, ScoreProjection
from emotools.statistics.rows import DimensionColumn, iterate_rows, serialize_rows
from tests.cli_helpers import encode_input, get_error_message
from tests.stats_helpers import compute_window_rows, make_record

BY_AUTHOR = StatisticsSettings(["author"])


@pytest.mark.parametrize("group", ["a", "100%", "é", None, 10**25, "é\ud800"], ids=ascii)
def test_serialized_columns_equal_serialized_rows(group):
    rng = np.random.default_rng(0)
    counts, means = rng.integers(0, 3, (50, 2)), np.where(rng.random((50, 2)) < 0.2, np.nan, rng.normal(size=(50, 2)))
    columns = {
        "%s": [group] * 50,
        "vad": DimensionColumn(["valence", "%b"], means, counts),
        "vad_ci": DimensionColumn(["valence", "%b"], np.stack([means - 1, means + 1], axis=-1), counts),
        "be": DimensionColumn([], np.zeros((50, 0)), np.zeros((50, 0))),
    }
    assert serialize_rows(columns).splitlines() == list(map(to_json, iterate_rows(columns)))


@pytest.mark.parametrize("window", [1, 2, 5, 1000])
def test_interleaved_groups_have_the_rows_of_separate_series(window, monkeypatch):
    monkeypatch.setattr(rolling, "FLUSH_BATCH_SIZE", 8)
    authors = np.random.default_rng(0).integers(0, 12, 120).tolist()
    posts = [make_record(index % 7 - 3, author=author, split_id=index // 30) for index, author in enumerate(authors)]
    rows = compute_window_rows(BY_AUTHOR, posts, window, 17)
    for author in set(authors):
        expected = compute_window_rows(BY_AUTHOR, [post for post in posts if post["author"] == author], window, 1000)
        assert [row | {"index": 0} for row in rows if row["author"] == author] == [r | {"index": 0} for r in expected]


def test_projection_skips_unused_fields():
    expected = {"vad": {"valence": 1}, "vad_scorer": "a", " Team": "b", "user.name": "c"}
    data = encode_input([expected | {"text": "x", "vad_words": {"total": 1}}])
    assert ScoreProjection(["team", "user.name"]).parse_lines(data) == [expected]


def test_projection_keeps_a_score_that_appears_later():
    projection, expected = ScoreProjection([]), [{"vad": None}, {"be_own": {"joy": 1}, "be_own_emotion": "joy"}]
    projection.parse_lines(encode_input(expected[:1]))
    assert projection.parse_lines(encode_input(expected)) == expected


@pytest.mark.parametrize("record", [[1], {"vad": np.nan}, dict.fromkeys(map(str, range(MAX_KNOWN_KEYS + 1)))])
def test_projection_leaves_unusual_records_to_the_full_parser(record):
    assert ScoreProjection([]).parse_lines(json.dumps(record).encode() + b"\n") == []


def test_huge_integer_score_is_refused():
    assert ":2: " in get_error_message("emo-stats", [make_record(1), make_record(10**400)])


def test_scipy_is_not_imported_without_intervals():
    code = "import sys, emotools; emotools.stats({'valence': [1, 2]}, by=[0, 1], compare=0); print(*sys.modules)"
    assert b"scipy.special" not in subprocess.check_output([sys.executable, "-c", code]).split()
