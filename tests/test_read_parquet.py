import math
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

from emotools.errors import DataError
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, run_shell
from tests.read_helpers import read_path

NANOSECONDS = 1_800_000_000_123_456_789
INSTANT = "2027-01-15T08:00:00.123456789"
CASES = [
    (pa.timestamp("ns"), NANOSECONDS, INSTANT),
    (pa.timestamp("ns"), -1, "1969-12-31T23:59:59.999999999"),
    (pa.timestamp("ns", "Asia/Tokyo"), NANOSECONDS, "2027-01-15T17:00:00.123456789+09:00"),
    (pa.timestamp("us", "-05:00"), 0, "1969-12-31T19:00:00-05:00"),
    (pa.timestamp("ms"), 253_402_300_799_000, "9999-12-31T23:59:59"),
    (pa.timestamp("ms"), 253_402_300_800_000, "+10000-01-01T00:00:00"),
    (pa.date32(), -719_162, "0001-01-01"),
    (pa.date32(), -719_529, "-0001-12-31"),
    (pa.time64("ns"), 3_600_000_000_001, "01:00:00.000000001"),
    (pa.time32("ms"), 60_000, "00:01:00"),
    (pa.duration("ns"), 90_000_000_000_001, "1 day, 1:00:00.000000001"),
    (pa.decimal128(38, 18), Decimal(0), "0.000000000000000000"),
    (pa.decimal128(20, 8), Decimal("1e-8"), "0.00000001"),
    (pa.float64(), math.inf, "Infinity"),
    (pa.float32(), -math.inf, "-Infinity"),
    (pa.float64(), math.nan, None),
    (pa.binary(), b"a\xff", "a\\xff"),
    (pa.string(), "good", "good"),
    (pa.map_(pa.string(), pa.float64()), [("joy", 1.5)], {"joy": 1.5}),
    (pa.map_(pa.int32(), pa.timestamp("ns")), [(1, NANOSECONDS)], {"1": INSTANT}),
    (pa.map_(pa.string(), pa.string()), [], {}),
]


def write_parquet(path="table.parquet", options=None, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pa.table(columns), path, **options or {})
    return path


@pytest.mark.parametrize(("arrow_type", "value", "expected"), CASES, ids=str)
def test_values_at_any_depth(arrow_type, value, expected):
    nested_type = pa.struct([("id", pa.string()), ("items", pa.list_(arrow_type))])
    path = write_parquet(
        flat=pa.array([value, None], arrow_type),
        nested=pa.array([{"id": "a", "items": [value, None]}, None], nested_type),
    )
    assert read_path(path) == [
        {"flat": expected, "nested": {"id": "a", "items": [expected, None]}},
        {"flat": None, "nested": None},
    ]


def test_nanoseconds_without_pandas():
    path = write_parquet(time=pa.array([NANOSECONDS], pa.timestamp("ns")))
    Path("blocked").mkdir()
    Path("blocked/pandas.py").write_text("raise ImportError")
    assert get_json_records(f"PYTHONPATH=blocked:$PYTHONPATH emo-read {path}") == [{"time": INSTANT}]


def test_int96_is_exact_and_in_utc():
    path = write_parquet(
        options={"use_deprecated_int96_timestamps": True, "store_schema": False},
        far=[datetime(9999, 12, 31, 12), datetime(1500, 1, 1)],
        nested=pa.array([[NANOSECONDS], [0]], pa.list_(pa.timestamp("ns"))),
        count=[1, 2],
    )
    assert read_path(path) == [
        {"far": "9999-12-31T12:00:00+00:00", "nested": [INSTANT + "+00:00"], "count": 1},
        {"far": "1500-01-01T00:00:00+00:00", "nested": ["1970-01-01T00:00:00+00:00"], "count": 2},
    ]


def test_int96_out_of_range_names_its_row():
    times = pa.array([0, 10**15], pa.timestamp("ms"))
    with pytest.raises(DataError, match='row 2, column "time"'):
        read_path(write_parquet(options={"use_deprecated_int96_timestamps": True}, time=times))


def test_rows_before_an_error_are_written():
    path = write_parquet(options={"use_deprecated_int96_timestamps": True}, time=pa.array([0, 10**15], "timestamp[ms]"))
    assert run_shell(f"emo-read {path}").stdout.startswith(b'{"time":"1970-01-01T00:00:00+00:00"}\n')


def test_duplicate_map_key_is_refused():
    with pytest.raises(DataError, match='"a" twice'):
        read_path(write_parquet(gold=pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8()))))


def test_duplicate_column_names_keep_both_columns():
    pyarrow.parquet.write_table(pa.table([["a"], ["b"]], names=["note", "note"]), "table.parquet")
    assert read_path("table.parquet") == [{"note": "a", "note_2": "b"}]


def test_row_groups_keep_order():
    path = write_parquet(options={"row_group_size": 5000}, text=list(map(str, range(12_000))))
    assert [record["text"] for record in read_path(path)] == list(map(str, range(12_000)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_repeated_long_value_is_read_under_a_memory_limit():
    column = pa.DictionaryArray.from_arrays([0] * 4096, ["x" * 200_000])
    path = write_parquet(options={"store_schema": False}, text=column)
    assert int(get_stdout(f"ulimit -v 1000000; emo-read {path} | wc -l")) == 4096


def test_row_above_the_line_limit_is_refused():
    column = pa.ListArray.from_arrays([0, 4096], pa.DictionaryArray.from_arrays([0] * 4096, ["x" * 200_000]))
    assert "--max-line-mib" in get_error_message(
        "emo-read " + write_parquet(options={"store_schema": False}, texts=column)
    )


def test_partitioned_dataset():
    write_parquet("data/year=2026/city=New%20York/part-0.parquet", text=["good"])
    write_parquet("data/year=2027/city=007/000000_0", text=["bad"])
    write_parquet("data/year=__HIVE_DEFAULT_PARTITION__/city=Oslo/part-0.parquet", text=["fine"])
    write_parquet("data/_temporary/part-0.parquet", text=["uncommitted"])
    for name in ("_SUCCESS", "._SUCCESS.crc", "year=2026/.part-0.parquet.crc"):
        Path("data", name).write_bytes(b"\0")
    assert read_path("data") == [
        {"text": "good", "year": 2026, "city": "New York"},
        {"text": "bad", "year": 2027, "city": "007"},
        {"text": "fine", "year": None, "city": "Oslo"},
    ]


@pytest.mark.parametrize(("path", "message"), [("_delta_log/0.json", "deleted rows"), ("more.csv", "not Parquet")])
def test_dataset_with_other_content_is_refused(path, message):
    write_parquet("data/part-0.parquet", text=["good"])
    Path("data", path).parent.mkdir(exist_ok=True)
    Path("data", path).write_text("{}")
    with pytest.raises(DataError, match=message):
        read_path("data")
