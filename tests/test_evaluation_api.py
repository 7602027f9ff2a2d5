"""`evaluate`, `map_be` and the repairs give the result or the error of their commands, for any kind of table."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas
import polars
import pyarrow
import pytest

import emotools
from emotools.scales import BE, VAD
from tests.cli_helpers import get_json_records, run_shell

MAPPING_PATH = str(Path(__file__).parent / "stored" / "mapping-1.json")


def make_records():
    rng, records = np.random.default_rng(0), []
    for index in range(24):
        vad = dict(zip((*VAD.dimensions, "trust"), rng.uniform(-3, 3, 4).round(2).tolist(), strict=True))
        emotions = dict(zip(BE.dimensions[:5], rng.uniform(0, 100, 5).round(2).tolist(), strict=True))
        gold = {name: round(value / 2 + rng.uniform(-1, 1), 2) for name, value in vad.items()}
        gold["emotion"] = ["joy", "anger", "disgust"][index % 3]
        scores = {"vad": vad if index else None, "be": emotions, "other": vad["valence"] / 4}
        records.append(scores | {"vad_scorer": "first", "gold": gold})
    return records


RECORDS = make_records()
MIXED_RECORDS = [record | {"vad_scorer": ["first", "second"][index % 2]} for index, record in enumerate(RECORDS)]
UNIT_GOLD_RECORDS = [record | {"gold": {"joy": record["be"]["joy"] / 100}} for record in RECORDS]
OFF_SCALE_RECORDS = [*RECORDS, RECORDS[1] | {"vad": RECORDS[1]["vad"] | {"valence": 7}}]
INCOMPLETE_RECORDS = [*RECORDS, RECORDS[1] | {"vad": {"valence": 1}}]


def normalize_message(message):
    """Remove the command, the input position and the notation of parameter names."""
    message = re.sub(r"^emo[\w-]*: (\S+( input)?:\d+: )?", "", message.strip())
    return re.sub(r"[`_=\s-]+", " ", message).replace("metrics", "metric").replace(" ,", ",").replace(" ;", ";").strip()


def run_command(command, options, records):
    """Return the exit status with the output records or the error message."""
    arguments = []
    for name, value in options.items():
        flag = "--metric" if name == "metrics" else f"--{name.replace('_', '-')}"
        arguments.append(flag if value is True else f"{flag}={value}")
    process = run_shell(f"{command} {shlex.join(arguments)}", records)
    if process.returncode:
        return process.returncode, normalize_message(process.stderr.decode())
    return 0, [json.loads(line) for line in process.stdout.splitlines()]


def call_api(function, *arguments, **options):
    """Return the exit status that a command would have, with the result or the error message."""
    try:
        return 0, function(*arguments, **options)
    except emotools.EmotoolsError as error:
        return 2 if isinstance(error, emotools.UsageError) else 1, normalize_message(str(error))


def extract_scores(records, key):
    return [(record.get(key), record.get(f"{key}_emotion"), record[f"{key}_scorer"]) for record in records]


def convert_result(result):
    """Return the rows of an API result in the form of `extract_scores`."""
    rows = pandas.DataFrame(result).astype(object).where(pandas.notna, None).to_dict("records")
    converted = []
    for row in rows:
        label, scorer_id = row.pop("emotion", None), row.pop(f"{result.kind.name}_scorer", result.scorer_id)
        converted.append(({name: value for name, value in row.items() if value is not None} or None, label, scorer_id))
    return converted


@pytest.mark.parametrize(
    ("options", "records", "expected_status"),
    [
        ({}, RECORDS, 0),
        ({"metrics": "Spearman, mae,recall", "missing": "neutral", "seed": 3}, RECORDS, 0),
        ({"merge": "Disgust = Anger", "pred": "be"}, RECORDS, 0),
        ({"dimension": "Trust", "gold_scale": "-5,5"}, RECORDS, 0),
        ({"pred": "other", "scale": "-1,1"}, RECORDS, 0),
        ({"allow_mixed_scorers": True}, MIXED_RECORDS, 0),
        ({}, MIXED_RECORDS, 1),
        ({}, UNIT_GOLD_RECORDS, 1),
        ({}, OFF_SCALE_RECORDS, 1),
        ({"gold_scale": "1,9"}, RECORDS[:1], 1),
        ({"metrics": "auc"}, RECORDS, 2),
        ({"merge": "disgust"}, RECORDS, 2),
        ({"pred": "other"}, RECORDS, 2),
        ({"pred": "vad", "scale": "1,9"}, RECORDS, 2),
        ({"gold_scale": "9,1"}, RECORDS, 2),
    ],
)
def test_evaluate_equals_command(options, records, expected_status):
    status, output = run_command("emo-eval", options, records)
    assert call_api(emotools.evaluate, records, records, **options) == (status, output)
    assert status == expected_status


@pytest.mark.parametrize(
    ("options", "records", "expected_status"),
    [
        ({}, RECORDS, 0),
        ({"method": "lm", "threshold": 60.0}, MIXED_RECORDS, 0),
        ({"method": "centroid", "threshold": 0.5}, RECORDS, 0),
        ({"reverse": True}, RECORDS, 0),
        ({"model": MAPPING_PATH}, RECORDS, 0),
        ({}, INCOMPLETE_RECORDS, 1),
        ({}, OFF_SCALE_RECORDS, 1),
        ({"method": "knn"}, RECORDS, 2),
        ({"method": "centroid", "reverse": True}, RECORDS, 2),
        ({"model": MAPPING_PATH, "reverse": True}, RECORDS, 2),
        ({"pred": "be"}, RECORDS, 2),
        ({"threshold": float("nan")}, RECORDS, 2),
    ],
)
def test_map_be_equals_command(options, records, expected_status):
    status, output = run_command("emo-map-be --overwrite", options, records)
    expected = output if status else extract_scores(output, "vad" if options.get("reverse") else "be")
    api_status, result = call_api(emotools.map_be, records, **options)
    assert (api_status, result if api_status else convert_result(result)) == (status, expected)
    assert status == expected_status


@pytest.mark.parametrize(
    ("options", "records", "expected_status"),
    [
        ({}, RECORDS, 0),
        ({"dimension": "trust", "gold_scale": "-5,5", "seed": 3}, RECORDS, 0),
        ({"pred": "other", "scale": "-1,1"}, RECORDS, 0),
        ({"allow_mixed_scorers": True}, MIXED_RECORDS, 0),
        ({}, MIXED_RECORDS, 1),
        ({}, UNIT_GOLD_RECORDS, 1),
        ({}, RECORDS[:3], 1),
        ({"pred": "other"}, RECORDS, 2),
        ({"pred": "vad.valence"}, RECORDS, 2),
    ],
)
def test_fit_repair_equals_command(options, records, expected_status):
    status, output = run_command("emo-repair fit", options, records)
    api_status, result = call_api(emotools.fit_repair, records, records, save_as="repair.json", **options)
    assert (api_status, result if api_status else [json.loads(Path("repair.json").read_text())]) == (status, output)
    assert status == expected_status


@pytest.mark.parametrize(
    ("options", "records", "expected_status"),
    [
        ({}, RECORDS, 0),
        ({}, [*RECORDS, RECORDS[1] | {"vad_raw": RECORDS[2]["vad"]}], 0),
        ({"allow_mixed_scorers": True}, MIXED_RECORDS, 0),
        ({}, MIXED_RECORDS, 1),
        ({}, OFF_SCALE_RECORDS, 1),
    ],
)
def test_apply_repair_equals_command(options, records, expected_status):
    emotools.fit_repair(RECORDS, RECORDS, save_as="repair.json")
    status, output = run_command("emo-repair apply repair.json", options, records)
    expected = output if status else extract_scores(output, "vad")
    api_status, result = call_api(emotools.apply_repair, "repair.json", records, **options)
    assert (api_status, result if api_status else convert_result(result)) == (status, expected)
    assert status == expected_status


def flatten_scores(records):
    empty_score = dict.fromkeys(RECORDS[1]["vad"])
    return [
        {"id": index, **(record["vad"] or empty_score), "vad_scorer": record["vad_scorer"]}
        for index, record in enumerate(records)
    ]


FLAT_GOLD = [{"id": index, **record["gold"]} for index, record in enumerate(RECORDS)]
each_table_type = pytest.mark.parametrize(
    "make_table", [list, pandas.DataFrame, polars.DataFrame, pyarrow.Table.from_pylist]
)


@pytest.fixture(scope="module")
def expected_rows():
    return get_json_records("emo-eval --pred vad --metric r,rmse", RECORDS)


@each_table_type
def test_flat_table_has_custom_dimensions_but_not_its_join_key(make_table, expected_rows):
    rows = emotools.evaluate(make_table(flatten_scores(RECORDS)), make_table(FLAT_GOLD), "r,rmse")
    assert [row["dimension"] for row in rows] == [*VAD.dimensions, "trust", "mean"]
    assert rows == expected_rows


@pytest.mark.parametrize("make_table", [pandas.DataFrame, pandas.json_normalize, polars.DataFrame])
def test_data_frame_of_records_equals_command(make_table, expected_rows):
    table = make_table(RECORDS)
    assert emotools.evaluate(table, table, "r,rmse", pred="vad") == expected_rows


def test_table_of_only_custom_dimensions_can_be_correlated():
    assert emotools.evaluate({"trust": [1, 20, 300]}, {"trust": [-1, -20, -300]}, "r")[0]["r"] == -1


@each_table_type
@pytest.mark.parametrize("function", [emotools.evaluate, emotools.fit_repair])
def test_mixed_scorer_column_is_refused(make_table, function):
    with pytest.raises(emotools.DataError, match="different scorers"):
        function(make_table(flatten_scores(MIXED_RECORDS)), FLAT_GOLD)


@each_table_type
def test_repair_refuses_other_scorer_in_column(make_table):
    repair = emotools.fit_repair(make_table(flatten_scores(RECORDS)), FLAT_GOLD)
    with pytest.raises(emotools.DataError, match='is from "second"'):
        emotools.apply_repair(repair, make_table(flatten_scores(MIXED_RECORDS)))


def test_mapped_result_keeps_mixed_scorer_ids():
    with pytest.raises(emotools.DataError, match="different scorers"):
        emotools.evaluate(emotools.map_be(flatten_scores(MIXED_RECORDS)), FLAT_GOLD)


@pytest.mark.parametrize("scores", [[1, 2], "valence", {"valence": 1}, {"text": ["a", "b"]}, {"joy": [1], "fear": []}])
def test_invalid_table_is_refused(scores):
    with pytest.raises(emotools.DataError, match="columns of one length"):
        emotools.evaluate(scores, {"valence": [1, 2]})


@pytest.mark.parametrize("function", [emotools.evaluate, emotools.fit_repair])
def test_negative_seed_is_refused(function):
    with pytest.raises(emotools.UsageError, match="seed"):
        function(RECORDS, RECORDS, seed=-1)


@pytest.mark.parametrize("function", [emotools.evaluate, emotools.fit_repair])
@pytest.mark.parametrize(("options", "message"), [({"seed": 0.5}, "`seed`"), ({"gold_scale": 9}, "valid scale")])
def test_option_of_wrong_type_is_refused(function, options, message):
    with pytest.raises(emotools.UsageError, match=message):
        function(RECORDS, RECORDS, **options)


def test_integer_beyond_float_range_is_refused():
    with pytest.raises(emotools.DataError, match="not a number"):
        emotools.evaluate({"valence": [10**400]}, {"valence": [1]})


def test_mapped_result_with_mixed_scorer_ids_can_be_summarized():
    mapped = emotools.map_be(flatten_scores(MIXED_RECORDS))
    assert emotools.stats(mapped, allow_mixed_scorers=True)[0]["n"] == len(MIXED_RECORDS) - 1
