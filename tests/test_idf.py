import json
import shutil
from pathlib import Path

import pytest

import emotools
from emotools.lexicon.idf import merge_tables
from emotools.scoring.factory import load_idf_table
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, make_text_records, write_file

VERSION_1_TABLE = Path(__file__).parent / "stored" / "idf-1.json"


@pytest.fixture(scope="module")
def table_directory(tmp_path_factory):
    """a.json and b.json have equal counts from different records, and ab.json is their sum."""
    directory = tmp_path_factory.mktemp("tables")
    for name in "ab":
        get_stdout(f"emo-idf -o {directory}/{name}.json", [{"id": name, "text": "a good day"}])
    get_stdout(f"cd {directory} && emo-idf --merge a.json b.json -o ab.json")
    return directory


@pytest.fixture(autouse=True)
def copy_tables(table_directory):
    shutil.copytree(table_directory, ".", dirs_exist_ok=True)


def merge_files(*paths):
    return merge_tables((str(path), load_idf_table(str(path))) for path in paths)


def test_different_shards_with_equal_counts_merge():
    merged = load_idf_table("ab.json")
    assert (merged.documents, merged.counts) == (2, {"good": 2, "day": 2})


@pytest.mark.parametrize("paths", [("a.json", "a.json"), ("ab.json", "b.json"), ("a.json", "b.json", "ab.json")])
def test_no_input_is_counted_twice(paths):
    with pytest.raises(emotools.DataError, match="counted twice"):
        merge_files(*paths)


def test_recounted_shard_is_rejected():
    get_stdout("emo-idf -o again.json", '\r\n{"id": "a", "text": "a good day"}\r\n\r\n')
    assert "again.json: includes the same documents as a.json" in get_error_message("emo-idf --merge a.json again.json")


def test_version_1_table_is_not_counted_twice():
    with pytest.raises(emotools.DataError, match="counted twice"):
        merge_files(VERSION_1_TABLE, VERSION_1_TABLE)


def test_version_1_tables_add_up():
    other = write_file("other.json", [json.loads(VERSION_1_TABLE.read_text()) | {"documents": 5}])
    merged = merge_files(VERSION_1_TABLE, other)
    assert (merged.documents, merged.counts) == (7, {"bad": 2, "good": 2})


def test_empty_tables_merge():
    get_stdout("emo-idf -o empty.json", make_text_records(""))
    assert merge_files("empty.json", "empty.json", "a.json").documents == 1


@pytest.mark.parametrize(
    ("option", "value", "exit_code"),
    [
        ("--lexicon", "anew", 1),
        ("--lang", "de", 1),
        ("--scale", "1,9", 2),
        ("--field", "body", 2),
        ("--from", "text", 2),
    ],
)
def test_options_beside_merge_are_not_ignored(option, value, exit_code):
    assert option in get_error_message(f"emo-idf --merge a.json b.json {option} {value}", code=exit_code)


def test_matching_options_beside_merge_pass():
    assert get_json_records("emo-idf --merge a.json b.json --lexicon wkb --lang en")[0]["documents"] == 2


@pytest.fixture
def version_1_hashtag_table():
    """As version 1 wrote it for the words good, bad and #imsotired, of which the last was a single token."""
    header = {"format": "emotools-idf", "version": 1, "lexicon": "custom.tsv", "lang": "en"}
    content = {"entries_checksum": "349d13f7163b7732", "documents": 4, "frequencies": {"bad": 1, "good": 2}}
    return write_file("version-1.json", json.dumps(header | content))


def test_version_1_table_opens_for_a_lexicon_with_hashtags(version_1_hashtag_table):
    write_file("custom.tsv", "word\tvalence\ngood\t8\n#imsotired\t3\nbad\t2\n")
    assert emotools.vad("good bad", idf=version_1_hashtag_table, scale="1,9")["valence"][0] == -1


def test_version_1_table_of_other_words_is_rejected(version_1_hashtag_table):
    write_file("custom.tsv", "word\tvalence\ngood\t8\nbad\t2\n")
    with pytest.raises(emotools.DataError, match="counted for the words"):
        emotools.vad("good bad", idf=version_1_hashtag_table, scale="1,9")
