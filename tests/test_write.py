import csv
import io
import json
import tracemalloc
from datetime import datetime, time
from itertools import batched
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotools.errors import DataError
from emotools.formats import parquet_writer
from emotools.formats.aligned_writer import AlignedWriter
from emotools.formats.delimited_writer import DelimitedWriter
from emotools.formats.parquet_writer import ParquetWriter
from emotools.formats.xlsx_writer import XlsxWriter
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, run_in_pty, write_file

INPUT_LINES = (
    '{"id":123456789012345678901,"text":"=1+1","vad":null,"p":1.10}\n'
    '{"id":2,"text":"-5","vad":{"valence":-1.5},"p":2,"late":[1.10,"x"]}\n'
    '{"id":3,"text":" @SUM(A1)\\r\\u001b[2J","p":null}\n'
)


def test_csv_output():
    assert list(csv.reader(io.StringIO(get_stdout("emo-write --to csv", INPUT_LINES).decode(), newline=""))) == [
        ["id", "text", "vad.valence", "p", "late"],
        ["123456789012345678901", "'=1+1", "", "1.10", ""],
        ["2", "-5", "-1.5", "2", '[1.10,"x"]'],
        ["3", "' @SUM(A1)\r\x1b[2J", "", "", ""],
    ]


def test_verbatim_output_of_selected_columns():
    table = get_stdout("emo-write --to tsv --columns vad,TEXT --verbatim", INPUT_LINES)
    assert table.startswith(b"vad.valence\ttext\n\t=1+1\n")


def test_unknown_column_is_an_error():
    assert "--columns" in get_error_message("emo-write --columns txet", INPUT_LINES)


def test_aligned_table_pads_by_display_width():
    texts = ["abc", "好", "e\u0301", "👨\u200d👩\u200d👧"]
    lines = render_table(AlignedWriter(), [{"a": text, "b": 1} for text in texts]).decode().splitlines()
    assert [line.count(" ") for line in lines[1:]] == [2, 3, 4, 3]


def test_xlsx_keeps_text_as_text():
    get_stdout("emo-write -o out.xlsx", INPUT_LINES + '{"text":"<r><t>x</t></r>"}')
    cells = list(openpyxl.load_workbook("out.xlsx").active.iter_rows())
    assert [(cell.value, cell.data_type) for cell in cells[1][:2]] == [("123456789012345678901", "s"), ("=1+1", "s")]
    assert (cells[2][2].value, cells[4][1].value) == (-1.5, "<r><t>x</t></r>")


def test_parquet_round_trips_values():
    get_stdout("emo-write -o out.parquet", INPUT_LINES)
    table = pyarrow.parquet.read_table("out.parquet").to_pydict()
    assert (table["id"][0], table["p"], table["text"][0]) == ("123456789012345678901", [1.1, 2.0, None], "=1+1")
    assert get_json_records("emo-read out.parquet")[1]["vad.valence"] == -1.5


def test_xlsx_cell_length_limit():
    assert "32,767" in get_error_message("emo-write -o out.xlsx", [{"text": "😂" * 20_000}])
    assert not Path("out.xlsx").exists()


def test_xlsx_row_limit():
    with pytest.raises(DataError, match="1,048,575 rows"):
        XlsxWriter().check_size(1_048_576, 1)


@pytest.mark.parametrize("options", ["", "--to csv"])
def test_terminal_gets_no_control_sequence(options):
    screen = run_in_pty(f"emo-write {options} {write_file('in.jsonl', INPUT_LINES)}")
    assert "\\x1b[2J" in screen and "\x1b" not in screen


def make_csv_writer(fields=(), delimiter=","):
    return DelimitedWriter(fields, delimiter, is_verbatim=True, has_bom=False, is_terminal=False)


def iterate_output(writer, input_records, batch_size=100_000):
    lines = [(record if isinstance(record, str) else json.dumps(record)).encode() for record in input_records]
    for batch in batched(lines, batch_size, strict=False):
        writer.add_batch(writer.encode_lines(batch))
    return writer.write_table()


def render_table(writer, input_records, batch_size=100_000):
    return b"".join(iterate_output(writer, input_records, batch_size))


def read_xlsx_rows(input_records, **options):
    data = render_table(XlsxWriter(**options), input_records, batch_size=1)
    return list(openpyxl.load_workbook(io.BytesIO(data)).active.values)


@given(
    st.lists(st.dictionaries(st.sampled_from("abcdefghijklmnopqrst"), st.text(',"\t\r\n \0é😂a\xff', max_size=4))),
    st.sampled_from(",\t"),
    st.integers(1, 20),
)
def test_delimited_output_equals_that_of_the_csv_module(input_records, delimiter, batch_size):
    names = list({name: None for record in input_records for name in record})
    expected = ""
    for row in [names, *([record.get(name, "") for name in names] for record in input_records)] if names else []:
        csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerow(row)
        expected += buffer.getvalue()[:-2] + "\n"
    assert render_table(make_csv_writer(delimiter=delimiter), input_records, batch_size).decode() == expected


@pytest.mark.parametrize("number", ["-0", "-0.0", "1E+5", "1e999", "9" * 30, "9" * 5000], ids=lambda text: text[:6])
def test_number_keeps_its_text(number):
    table = render_table(make_csv_writer(delimiter="\t"), [f'{{"a": {number},"b":[{number},1.10]}}'])
    assert table.decode() == f"a\tb\n{number}\t[{number},1.10]\n"


def test_flat_and_nested_keys_share_a_column():
    assert render_table(make_csv_writer(), [{"a": {"b": 1}}, {"a.b": 2}, {"a": 3}]) == b"a,a.b\n,1\n,2\n3,\n"


def test_flat_and_nested_key_in_one_record_is_an_error():
    assert "rename one" in get_error_message("emo-write", [{"a": {"b": 1}, "a.b": 2}])


@pytest.mark.parametrize("fields", [["text"], []])
@pytest.mark.parametrize("is_nested", [False, True])
def test_memory_is_linear_for_records_with_distinct_keys(fields, is_nested):
    input_records = [{"text": "hi", f"key{index}": {"a": 1} if is_nested else 1} for index in range(2500)]
    tracemalloc.start()
    try:
        line_count = sum(chunk.count(b"\n") for chunk in iterate_output(make_csv_writer(fields), input_records))
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert line_count == 2501
    assert peak_bytes < 15e6  # dense columns take 50 MB


def test_parquet_row_groups_do_not_depend_on_batches(monkeypatch):
    monkeypatch.setattr(parquet_writer, "MAX_GROUP_ROWS", 7)
    input_records = [{"id": index, f"key{index % 25}": index} for index in range(60)]
    [data] = {render_table(ParquetWriter(), input_records, batch_size) for batch_size in (3, 10, 60)}
    rows = pyarrow.parquet.ParquetFile(io.BytesIO(data)).read().to_pylist()
    assert [{name: value for name, value in row.items() if value is not None} for row in rows] == input_records


TYPED_VALUES = {
    "63": 63,
    "0": 0,
    "-0.25": -0.25,
    "123456789012345": 123456789012345,
    "2031-05-06": datetime(2031, 5, 6),
    "2031-05-06T07:08:59": datetime(2031, 5, 6, 7, 8, 59),
    "1900-03-01": datetime(1900, 3, 1),
    "09:30:01": time(9, 30, 1),
}
TEXT_VALUES = ["0042", "2.50", "1234567890123456", "+1", "-0", "1e5", " 5", "1.", "\u0663", "nan", "1,5", "9" * 400]
TEXT_VALUES += ["1899-12-31", "2031-02-30", "2031-W01-1", "2031-05-06T07:08:09Z", "2031-05-06 07:08:09"]
TEXT_VALUES += ["2031-05-06T00:00:00", "0.00000001"]


@pytest.mark.parametrize(("text", "expected"), TYPED_VALUES.items())
def test_xlsx_column_of_numbers_or_dates_gets_typed_cells(text, expected):
    assert read_xlsx_rows([{"a": text}, {"a": ""}, {"a": None}, {"a": text}])[-1] == (expected,)


@pytest.mark.parametrize("text", TEXT_VALUES, ids=lambda text: text[:20])
def test_one_value_that_would_change_keeps_the_xlsx_column_as_text(text):
    assert read_xlsx_rows([{"a": "63"}, {"a": text}])[1:] == [("63",), (text,)]


def test_strings_survive_the_xlsx_round_trip():
    record = {
        f"column{index}": text for index, text in enumerate([*TYPED_VALUES, *TEXT_VALUES, "00:00:00"]) if text != " 5"
    }
    get_stdout("emo-write -o out.xlsx", [record])
    assert get_json_records("emo-read out.xlsx") == [record]


def test_text_cells_option():
    get_stdout("emo-write --text-cells -o out.xlsx", [{"a": "63", "b": "2031-05-06", "c": 5}])
    assert list(openpyxl.load_workbook("out.xlsx").active.values)[1] == ("63", "2031-05-06", 5)


def test_xlsx_interval_is_two_numeric_columns():
    input_records = [
        {"vad_ci": {"valence": None}, "r_ci": None},
        {"vad_ci": {"valence": [-1, 0.5]}, "r_ci": [0.1, 0.3]},
    ]
    assert read_xlsx_rows([record | {"span": [1, 2]} for record in input_records]) == [
        ("vad_ci.valence.low", "vad_ci.valence.high", "r_ci.low", "r_ci.high", "span"),
        (None, None, None, None, "[1,2]"),
        (-1, 0.5, 0.1, 0.3, "[1,2]"),
    ]
