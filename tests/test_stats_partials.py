import json
from pathlib import Path

import pytest

from emotools.errors import DataError
from emotools.statistics.accumulators import StatisticsSettings
from emotools.statistics.partials import compute_input_checksum
from emotools.statistics.report import build_report
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, write_file
from tests.stats_helpers import make_record, merge_files, write_partial

STORED = Path(__file__).parent / "stored"
VERSION_1_PARTIAL = str(STORED / "partial-1.json")
BY_GROUP = StatisticsSettings(["g"])
POSTS = [
    make_record(index * 7 % 9 - 4, g="ab"[index % 2], author=index % 7, t=1798761600 + index * 7000)
    for index in range(60)
]
NEW_MODEL_ID, LEXICON_ID = "fast-00000000", "wkb-126148c5"


def write_scored_partial(path, scorer_id):
    return write_partial(path, BY_GROUP, [make_record(1, g="a", vad_scorer=scorer_id)])


def test_merged_partials_equal_single_pass():
    grouping = "--by g --time t --cluster author"
    get_stdout(f"emo-stats {grouping} --partial -o history.json", POSTS[::3])
    for shard in (POSTS[1::3], [], POSTS[2::3]):
        get_stdout(
            f"emo-stats {grouping} --partial | emo-stats --merge --partial history.json - -o history.json", shard
        )
    assert get_stdout("emo-stats --merge history.json --compare a") == get_stdout(
        f"emo-stats {grouping} --compare a", POSTS
    )


def test_rerun_is_refused_and_history_is_unchanged():
    get_stdout("emo-stats --partial -o history.json", POSTS[:30])
    command = "emo-stats --partial -o new.json && emo-stats --merge --partial history.json new.json -o history.json"
    get_stdout(command, POSTS[30:])
    history = Path("history.json").read_bytes()
    assert "new.json: has records that are already counted in history.json" in get_error_message(command, POSTS[30:])
    assert Path("history.json").read_bytes() == history


def test_overlapping_histories_are_refused():
    for name, posts in {"a": POSTS[:20], "b": POSTS[20:40], "c": POSTS[40:]}.items():
        write_partial(name, BY_GROUP, posts)
    get_stdout("emo-stats --merge --partial a b -o ab && emo-stats --merge --partial b c -o bc")
    with pytest.raises(DataError, match=r"bc: .* already counted in ab"):
        merge_files("ab", "bc")


def test_same_file_twice_is_refused():
    for path in (write_partial("a.json", BY_GROUP, POSTS), VERSION_1_PARTIAL):
        with pytest.raises(DataError, match="already counted"):
            merge_files(path, path)


def test_content_id_ignores_line_ends_compression_and_jobs():
    write_file("posts.jsonl", [post | {"padding": "x" * 50_000} for post in POSTS])
    expected = get_stdout("emo-stats --partial -j 1 posts.jsonl")
    assert get_stdout(r"sed 's/$/\r\n/' posts.jsonl | gzip | emo-stats --partial -j 2") == expected


def test_checksum_detects_values_swapped_between_lines():
    assert compute_input_checksum([b"a1", b"b2"]) != compute_input_checksum([b"a2", b"b1"])


def test_different_shards_with_equal_sums_merge():
    for name in "ab":
        get_stdout(f"emo-stats --partial -o {name}", [make_record(1, id=name)])
    assert build_report(merge_files("a", "b"))[0]["n"] == 2


def test_empty_partials_never_conflict():
    empty = write_partial("empty.json", BY_GROUP, [])
    assert build_report(merge_files(empty, empty, VERSION_1_PARTIAL, empty))[0]["n"] == 2


def test_version_1_clusters_give_the_same_rows():
    expected = list(map(json.loads, (STORED / "partial-1-clustered.expected.jsonl").read_text().splitlines()))
    assert build_report(merge_files(str(STORED / "partial-1-clustered.json")), compare="a") == expected


def test_version_1_clusters_join_those_of_version_2():
    get_stdout("emo-stats --by g --cluster author --partial -o new.json", POSTS[40:])
    merged = merge_files(str(STORED / "partial-1-clustered.json"), "new.json")
    assert build_report(merged) == get_json_records("emo-stats --by g --cluster author", POSTS)


def test_long_integers_survive_a_partial():
    path = write_partial("a.json", BY_GROUP, [make_record(1, g=10**25), make_record(2, g=10**25 + 1)])
    assert [row["g"] for row in build_report(merge_files(path))] == [10**25, 10**25 + 1]


def test_reformatted_partial_opens():
    path = write_partial("a.json", StatisticsSettings(cluster="author"), POSTS)
    reformatted = write_file("b.json", json.dumps(json.loads(Path(path).read_text()), indent=2))
    assert build_report(merge_files(reformatted)) == build_report(merge_files(path))


@pytest.mark.parametrize("line_indices", [[], [0], [0, 1], [0, 1, 2, 0, 1, 2]])
def test_truncated_or_concatenated_partial_is_refused(line_indices):
    lines = Path(write_partial("a.json", StatisticsSettings(cluster="author"), POSTS)).read_text().splitlines(True)
    with pytest.raises(DataError, match=r"b\.json: .*emotools-partial-statistics"):
        merge_files(write_file("b.json", "".join(lines[index] for index in line_indices)))


def test_partials_with_different_settings_are_refused():
    with pytest.raises(DataError, match=r"b: made with no `by`, so it cannot be merged with `by=g`"):
        merge_files(write_partial("a", BY_GROUP, POSTS), write_partial("b", StatisticsSettings(), POSTS))


@pytest.mark.parametrize("option", ["--pred vad", "--dimension valence", "--scale 1,9", "--time t", "--time-format %Y"])
def test_record_options_are_refused_beside_merge(option):
    assert f"{option.split()[0]} applies to records" in get_error_message(
        f"emo-stats --merge {VERSION_1_PARTIAL} {option}", code=2
    )


@pytest.mark.parametrize("option", ["--tz UTC", "--by author", "--every week", "--cluster author"])
def test_settings_beside_merge_must_match(option):
    write_partial("a.json", StatisticsSettings(["g"], "day", "Asia/Tokyo"), POSTS)
    assert f"cannot be merged with {option}" in get_error_message(f"emo-stats --merge a.json {option}")


def test_time_zone_is_refused_for_partials_without_periods():
    with pytest.raises(DataError, match="`tz` has no effect"):
        merge_files(VERSION_1_PARTIAL, tz="UTC")


def test_partials_of_different_scorers_are_refused():
    paths = write_scored_partial("a", "first"), write_scored_partial("b", "second")
    with pytest.raises(DataError, match='"first" and "second"'):
        merge_files(*paths)
    assert build_report(merge_files(*paths, allow_mixed_scorers=True))[0]["n"] == 2


def test_version_1_partial_merges_with_a_lexicon():
    [row] = build_report(merge_files(VERSION_1_PARTIAL, write_scored_partial("a", LEXICON_ID)))
    assert (row["n"], row["vad_scorer"]) == (3, LEXICON_ID)


@pytest.mark.parametrize("step", [1, -1])
def test_merged_version_1_data_refuses_a_later_model(step):
    get_stdout(f"emo-stats --merge --partial {VERSION_1_PARTIAL} -o history.json")
    with pytest.raises(DataError, match=r"history\.json: made from scores of an earlier model"):
        merge_files(*["history.json", write_scored_partial("a", NEW_MODEL_ID)][::step])
