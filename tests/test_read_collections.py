"""Arrays inside JSON objects, directories of mixed formats, and metadata tables."""

import json
from pathlib import Path

import pytest

from emotools.errors import DataError
from emotools.formats.json_reader import JsonReader
from emotools.formats.options import ReadOptions
from emotools.formats.reader import read_metadata, read_records
from emotools.streams.source import Source
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, write_file
from tests.read_helpers import read_content, read_path

ENVELOPE = '{"count": 12.5e3, "data": {"skip": [[1], {"items": 2}], "items": [{"id": 1.10}, "hi"]}, "next": null}'


def test_records_keep_their_values_as_written():
    assert get_stdout("emo-read --records data.items", ENVELOPE) == b'{"id": 1.10}\n{"text":"hi"}\n'


def test_records_do_not_depend_on_segment_boundaries():
    for end in range(1, len(ENVELOPE)):
        reader = JsonReader(iter([ENVELOPE[:end], ENVELOPE[end:]]), "input", 1000)
        assert list(reader.read_records("data.items")) == [b'{"id": 1.10}', b'{"text":"hi"}']


def test_records_stream_from_a_line_longer_than_the_limit():
    content = json.dumps({"data": [{"text": "a" * 1000}] * 3000})
    assert len(read_content(content, "a.json", records="data", max_line_bytes=1 << 20)) == 3000


def test_records_of_each_page():
    assert read_content('{"data": [{"a": 1}]}\n{"data": [{"a": 2}]}\n', "a.jsonl", records="data") == [
        {"a": 1},
        {"a": 2},
    ]


@pytest.mark.parametrize(("path", "cause"), [("data.item", "has: skip, items"), ("count", "but a number")])
def test_records_path_without_an_array(path, cause):
    with pytest.raises(DataError, match=cause):
        read_content(ENVELOPE, "a.json", records=path)


def test_object_with_an_array_of_objects_names_the_option():
    assert "--records data.items" in get_error_message("emo-read", '{"data": {"items": [{"text": "a"}]}, "ids": [1]}')


@pytest.mark.parametrize(
    ("content", "options"),
    [('{"text": "a", "tags": [{}]}', {}), ('{"tags": [{}]}\n' * 2, {}), ('{"tags": [{}]}', {"input_format": "json"})],
)
def test_record_with_an_array_is_not_an_envelope(content, options):
    assert read_content(content, "a.json", **options) == list(map(json.loads, content.splitlines()))


@pytest.fixture
def speeches():
    Path("speeches").mkdir()
    write_file("speeches/a.txt", "x;y\n1;2\n")
    write_file("speeches/b.html", "<p>Hello</p>")
    write_file("speeches/c.csv", "id,text\n1,Bye\n")


def read_with_metadata(table, path="years.csv"):
    metadata = read_metadata(write_file(path, table), "file")
    return list(map(json.loads, read_records(Source("speeches"), ReadOptions(), metadata)))


def test_files_in_a_directory_are_read_by_their_formats(speeches):
    assert read_path("speeches") == [
        {"path": "speeches/a.txt", "text": "x;y\n1;2\n"},
        {"path": "speeches/b.html", "text": "Hello"},
        {"id": "1", "text": "Bye", "path": "speeches/c.csv"},
    ]


def test_from_text_gives_the_raw_files_of_a_directory(speeches):
    assert read_path("speeches", input_format="text")[1]["text"] == "<p>Hello</p>"


def test_rejected_row_names_its_file_in_the_directory(speeches):
    write_file("speeches/d.jsonl", "{}\nnot JSON\n")
    assert "speeches/d.jsonl:2" in get_error_message("emo-read speeches")


def test_metadata_matches_a_path_a_name_or_a_stem(speeches):
    write_file("years.csv", "file,year\nspeeches\\a.txt,1861\nb.html,1933\nc,1961\nunused,2000\n")
    records = get_json_records("emo-read speeches --metadata years.csv --on file")
    assert [record["year"] for record in records] == ["1861", "1933", "1961"]


def test_metadata_table_inside_the_directory_is_not_an_input(speeches):
    assert len(read_with_metadata("file,year\na,1\nb,2\nc,3\n", "speeches/years.csv")) == 3


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,year\na,1\nc,3\n", "b.html: no rows"),
        ("file,year\na,1\na.txt,2\n", "a.txt: 2 rows"),
        ("name,year\na,1\n", r'no column "file".*name, year'),
        ("file,text\na,1\n", 'already have the key "text"'),
    ],
)
def test_invalid_metadata(speeches, table, cause):
    with pytest.raises(DataError, match=cause):
        read_with_metadata(table)
