import re
import shlex
from datetime import datetime

import numpy as np
import pandas
import polars
import pyarrow
import pytest

import emotools
from emotools.api import statistics
from tests.cli_helpers import get_error_message, get_json_records, make_text_records
from tests.stats_helpers import make_record

VALENCES = [None if index % 11 == 0 else index * 7 % 9 - 4.0 for index in range(40)]
FIELDS = {
    "team": ["abc"[index % 3] for index in range(40)],
    "level": [index % 2 for index in range(40)],
    "author": [index // 4 if index % 5 else None for index in range(40)],
    "created": [1798761600 + index * 40_000 for index in range(40)],
    "date": [f"0{1 + index % 9}/02/2027" for index in range(40)],
}
POSTS = [
    make_record(valence, **{name: values[index] for name, values in FIELDS.items()})
    for index, valence in enumerate(VALENCES)
]


def format_command(options):
    return shlex.join(["emo-stats", *(f"--{name.replace('_', '-')}={value}" for name, value in options.items())])


def call_api(options):
    columns = {name: FIELDS[value] for name, value in options.items() if name in {"time", "cluster"}}
    if "by" in options:
        columns["by"] = {name: FIELDS[name] for name in options["by"].split(",")}
    return emotools.stats({"valence": VALENCES}, **options | columns)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"by": "team,level"},
        {"by": "level", "compare": 0},
        {"by": "author", "min_n": 4},
        {"by": "team", "cluster": "author"},
        {"by": "team", "window": 4},
        {"time": "created", "tz": "Asia/Tokyo"},
        {"time": "created", "every": "week", "compare": "2027-W01"},
        {"time": "date", "time_format": "%d/%m/%Y", "window": 3},
    ],
    ids=format_command,
)
def test_api_returns_the_rows_of_the_command(options):
    rows = call_api(options)
    assert rows and [list(row.items()) for row in rows] == [
        list(row.items()) for row in get_json_records(format_command(options), POSTS)
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"window": 0},
        {"min_n": -1},
        {"every": "week"},
        {"compare": "a"},
        {"by": "team", "compare": "z"},
        {"by": "team", "compare": "a", "window": 3},
        {"time": "created", "tz": "Mars"},
        {"time": "date"},
        {"time": "date", "time_format": "%d/%m"},
    ],
    ids=format_command,
)
def test_api_raises_the_error_of_the_command(options):
    with pytest.raises(emotools.EmotoolsError) as error:
        call_api(options)
    expected = re.sub(
        r"`(\w+)(?:=([^`]+))?`",
        lambda match: f"--{match[1].replace('_', '-')} {match[2] or ''}".strip(),
        str(error.value),
    )
    exit_code = 2 if error.type is emotools.UsageError else 1
    assert get_error_message(format_command(options), POSTS, exit_code).endswith(expected)


def test_result_gives_the_rows_of_the_pipeline():
    texts = ["I am terrified", "What a lovely day", None]
    expected = get_json_records("emo-be | emo-stats", make_text_records(*texts))
    assert emotools.stats(emotools.be(texts, sd=True, words=True)) == expected


@pytest.mark.parametrize("make_table", [dict, pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_strings_name_columns_of_the_table(make_table):
    options = {"by": "team", "time": "created", "cluster": "author"}
    assert emotools.stats(make_table(FIELDS | {"valence": VALENCES}), **options) == call_api(options)


def test_scored_records_are_accepted():
    assert emotools.stats(POSTS, by="team") == call_api({"by": "team"})


@pytest.mark.parametrize(("by", "expected"), [(np.array(["a"]), "group"), (pandas.Series(["a"], name="team"), "team")])
def test_single_column_is_shown_under_its_name(by, expected):
    assert emotools.stats({"valence": [1]}, by=by)[0][expected] == "a"


@pytest.mark.parametrize("make_column", [list, pandas.Series, lambda times: np.array(times, "datetime64[ns]")])
def test_naive_datetimes_are_in_the_time_zone(make_column):
    rows = emotools.stats({"valence": [1, 2]}, time=make_column([datetime(2027, 1, 5, 23), None]), tz="Asia/Tokyo")
    assert [row["period"] for row in rows] == ["2027-01-05", None]


def test_split_id_clusters_unless_cluster_is_none():
    table = {"valence": VALENCES, "split_id": FIELDS["team"]}
    assert emotools.stats(table) == call_api({"cluster": "team"})
    assert emotools.stats(table, cluster="none") == call_api({})


def test_rows_do_not_depend_on_batch_size(monkeypatch):
    expected = call_api({"by": "team", "window": 5})
    monkeypatch.setattr(statistics, "BATCH_SIZE", 3)
    assert call_api({"by": "team", "window": 5}) == expected


@pytest.mark.parametrize(
    ("scores", "options", "expected"),
    [
        ({"valence": [1, 2]}, {"by": ["a"]}, "has 1 values, but .* has 2"),
        ({"valence": [1]}, {"by": "team"}, 'no column "team"'),
        ({"valence": [1]}, {"by": 3}, "must be a column"),
        ({"valence": [1]}, {"time": [2027], "every": "decade"}, "`every` takes"),
        ({"valence": [1]}, {"window": 2.5}, "must be an integer"),
        ({"valence": [7]}, {}, "the scale -4..4"),
        ({"valence": [1, 2], "vad_scorer": ["a", "b"]}, {}, "different scorers"),
        ({"text": ["a"]}, {}, "no column named"),
        ([1.0], {}, "must be a result"),
    ],
)
def test_invalid_arguments_are_refused(scores, options, expected):
    with pytest.raises(emotools.EmotoolsError, match=expected):
        emotools.stats(scores, **options)


def test_case_variants_give_a_warning():
    with pytest.warns(UserWarning, match="different groups"):
        emotools.stats({"valence": [1, 2]}, by=["Sales", "sales"])
