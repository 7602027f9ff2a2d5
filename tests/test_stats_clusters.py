import tracemalloc

import numpy as np
import pytest

from emotools.statistics import clusters, partials
from emotools.statistics.accumulators import GroupAccumulator, StatisticsSettings, compute_batch_terms, reduce_batch
from emotools.statistics.jackknife import compute_clustered_variances
from emotools.statistics.moments import compute_confidence_interval, compute_moments
from emotools.statistics.report import build_report
from emotools.statistics.sums import StatisticKey, compute_record_terms, sum_by_group
from tests.cli_helpers import get_json_records, get_stdout
from tests.stats_helpers import (
    accumulate_records,
    compute_reference_difference_interval,
    compute_reference_interval,
    compute_window_rows,
    make_record,
    merge_files,
    write_partial,
)

BY_PARTY = StatisticsSettings(["party"])
BY_PARTY_AND_DAY = StatisticsSettings(["party"], "day")


def make_pieces():
    """Shuffled pieces of 40 texts, some of which span parties and days, with nulls and records without split_id."""
    rng, pieces = np.random.default_rng(0), []
    for text_index in range(40):
        text_mean, party, day = rng.normal(0, 0.8), rng.choice(["c", "a", "b"]), rng.integers(1, 10)
        for _ in range(rng.integers(1, 20)):
            if text_index % 3 == 0:
                party, day = rng.choice(["c", "a", "b"]), rng.choice([1, 2, 3, 5, 9])
            valence = None if rng.random() < 0.1 else round(float(np.clip(text_mean + rng.normal(0, 0.5), -4, 4)), 4)
            split_id = {"split_id": f"text{text_index}"} if text_index % 7 else {}
            pieces.append(make_record(valence, party=str(party), period=f"2027-01-0{day}", **split_id))
    return [pieces[index] for index in rng.permutation(len(pieces))]


PIECES = make_pieces()


def select_pieces(party, first_day=1, last_day=9):
    return [piece for piece in PIECES if piece["party"] == party and first_day <= int(piece["period"][-1]) <= last_day]


@pytest.fixture(params=[False, True], ids=["in_memory", "spilled"])
def buffer_size(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(clusters, "MAX_BUFFER_BYTES", 500)
        monkeypatch.setattr(partials, "CELLS_PER_BLOCK", 7)


def test_pieces_cluster_by_source_text(buffer_size):
    rows = build_report(accumulate_records(BY_PARTY, PIECES))
    assert [row["vad_ci"]["valence"] for row in rows] == [
        pytest.approx(compute_reference_interval(select_pieces(party)), abs=1e-4) for party in "abc"
    ]


def test_comparison_accounts_for_texts_in_both_groups(buffer_size):
    for row in build_report(accumulate_records(BY_PARTY, PIECES), compare="b")[::2]:
        expected = compute_reference_difference_interval(select_pieces(row["party"]), select_pieces("b"))
        assert row["vad_diff_ci"]["valence"] == pytest.approx(expected, abs=1e-4)


def test_period_windows_are_clustered(buffer_size):
    compared_count = 0
    for row in build_report(accumulate_records(BY_PARTY_AND_DAY, PIECES), compare="b", window=4):
        days = int(row["period"][-1]) - 2, int(row["period"][-1]) + 1
        pieces = select_pieces(row["party"], *days)
        assert row["vad_ci"]["valence"] == pytest.approx(compute_reference_interval(pieces), abs=1e-4)
        if row["vad_diff_ci"]:
            compared_count += 1
            expected = compute_reference_difference_interval(pieces, select_pieces("b", *days))
            assert row["vad_diff_ci"]["valence"] == pytest.approx(expected, abs=1e-4)
    assert compared_count > 5


@pytest.mark.parametrize("batch_size", [7, 1000])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_record_windows_are_clustered_where_they_span_texts(batch_size, is_shuffled):
    pieces = (PIECES if is_shuffled else sorted(PIECES, key=lambda piece: piece.get("split_id", "z")))[:120]
    rows = compute_window_rows(StatisticsSettings(), pieces, 10, batch_size)
    assert [row["vad_ci"]["valence"] for row in rows] == [
        pytest.approx(compute_reference_interval(pieces[max(0, index - 5) : index + 5]), abs=1e-4)
        for index in range(len(pieces))
    ]


def test_merged_clusters_equal_single_pass(buffer_size):
    paths = [write_partial(f"{index}.json", BY_PARTY, PIECES[index::3]) for index in range(3)]
    expected = build_report(accumulate_records(BY_PARTY, PIECES), compare="a")
    assert build_report(merge_files(*paths), compare="a") == expected


def test_partial_bytes_do_not_depend_on_batches_or_spilling(monkeypatch):
    monkeypatch.setattr(partials, "CELLS_PER_BLOCK", 7)
    expected = b"".join(partials.serialize_partial(accumulate_records(BY_PARTY, PIECES, 1000), []))
    monkeypatch.setattr(clusters, "MAX_BUFFER_BYTES", 500)
    assert b"".join(partials.serialize_partial(accumulate_records(BY_PARTY, PIECES, 3), [])) == expected


def test_default_equals_explicit_split_id():
    command = "emo-stats --by party --compare a"
    assert get_stdout(command, PIECES) == get_stdout(f"{command} --cluster split_id", PIECES)


def test_cluster_none_ignores_split_id():
    unsplit = [{key: value for key, value in piece.items() if key != "split_id"} for piece in PIECES]
    assert (
        get_json_records("emo-stats --cluster none", PIECES)
        == get_json_records("emo-stats", unsplit)
        != get_json_records("emo-stats", PIECES)
    )


def test_cluster_none_applies_to_partials():
    expected = build_report(accumulate_records(StatisticsSettings(["party"], cluster="none"), PIECES))
    assert build_report(merge_files(write_partial("a.json", BY_PARTY, PIECES), cluster="none")) == expected


def test_groups_of_one_text_keep_the_ordinary_interval():
    novel = [piece | {"split_id": "novel"} for piece in PIECES]
    expected = build_report(accumulate_records(StatisticsSettings(["party"], cluster="none"), novel), compare="a")
    assert build_report(accumulate_records(BY_PARTY, novel), compare="a") == expected


def test_one_explicit_cluster_has_no_interval():
    posts = [make_record(valence, author="a") for valence in (1, 2, 3)]
    assert build_report(accumulate_records(StatisticsSettings(cluster="author"), posts))[0]["vad_ci"] == {
        "valence": None
    }


def test_stored_cluster_ids_are_stable():
    cluster_ids = clusters.hash_cluster_values(["a", 1, "x" * 33, None, ""], nulls_are_independent=True)
    assert cluster_ids.tolist() == [-5409316308257329148, -7065074718973420894, 3976406347926532507, 0, 0]


def test_similar_values_have_distinct_cluster_ids():
    values = [value for index in range(20_000) for value in (index, str(index), f"{index:032}", f"{index:040}")]
    assert len(set(clusters.hash_cluster_values(values, nulls_are_independent=False).tolist())) == len(values)


def measure_peak_bytes(cluster_count):
    settings, rng = StatisticsSettings(), np.random.default_rng(0)
    accumulator = GroupAccumulator(settings)
    tracemalloc.start()
    for _ in range(cluster_count // 2000):
        batch = compute_batch_terms(settings, 2000, {"vad": {"valence": rng.normal(size=2000)}})
        accumulator.add_batch(reduce_batch(batch._replace(cluster_ids=rng.integers(-(2**63), 2**63, 2000))))
    assert build_report(accumulator)[0]["n"] == cluster_count
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes


def test_memory_does_not_grow_with_clusters():
    measure_peak_bytes(2000)  # imports scipy
    assert measure_peak_bytes(1_200_000) < 1.3 * measure_peak_bytes(300_000)


@pytest.mark.parametrize(
    "sizes", [[10] * 20, list(range(1, 31)), [100, 50, 30, 20] + [8] * 10 + [2] * 30], ids=["equal", "graded", "skewed"]
)
@pytest.mark.parametrize("cluster_deviation", [0.3, 0.8])
def test_simulated_clustered_intervals_cover(sizes, cluster_deviation):
    rng, trial_count, statistic = np.random.default_rng(1), 8000, StatisticKey("vad", "valence")
    cluster_ids = np.arange(trial_count * len(sizes)).repeat(sizes * trial_count)
    scores = rng.normal(0, cluster_deviation, trial_count * len(sizes))[cluster_ids] + rng.normal(size=len(cluster_ids))
    terms, trial_ids = compute_record_terms({"vad": {"valence": scores}}, len(scores)), cluster_ids // len(sizes)
    sums = sum_by_group(terms, trial_ids, trial_count)
    cells = clusters.make_cells(terms, cluster_ids + 1, trial_ids)
    variance = compute_clustered_variances(sums, {statistic: 0 * sums[statistic]}, [cells])[statistic]
    low, high = compute_confidence_interval(compute_moments(sums[statistic]).mean, *variance[:2]).T
    assert 0.94 < np.mean((low <= 0) & (high >= 0)) < 0.96
