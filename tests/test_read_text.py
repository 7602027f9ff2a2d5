import json
import select
import subprocess
from itertools import batched
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotools.errors import DataError, UsageError
from emotools.formats.decoding import decode_stream
from tests.cli_helpers import get_error_message, get_stdout
from tests.read_helpers import read_column, read_content, read_path


def decode_bytes(data, chunk_size=1 << 19, encoding=None, max_line_bytes=1 << 26):
    chunks = map(bytes, batched(data, chunk_size, strict=False))
    return "".join(decode_stream(chunks, "input", encoding, max_line_bytes))


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), st.integers(1, 9))
def test_valid_utf8_round_trips_for_any_chunk_size(text, chunk_size):
    assert decode_bytes(text.encode(), chunk_size) == text


@pytest.mark.parametrize("prefix", ["", "plain line\n" * 30_000, "x" * 300_000, "plain line\n" * 70_000], ids=len)
def test_euro_sign_at_any_offset(prefix):
    assert decode_bytes(f"{prefix}It cost €9\n".encode()).endswith("It cost €9\n")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Мне очень понравился этот фильм", "cp1251"),
        ("Obsługa była świetna, dziękuję", "cp1250"),
        ("Très déçu, la chambre était sale", "cp1252"),
        ("とても良いホテルでした", "cp932"),
        ("这家酒店非常好", "gb18030"),
    ],
)
def test_legacy_encoding_is_detected(text, encoding):
    assert read_column(f"id;text\n1;{text}\n".encode(encoding)) == [text]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "no_suffix"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_in_unicode_encodings(name, encoding):
    assert read_content('{"text": "€9"}\r\n'.encode(encoding), name) == [{"text": "€9"}]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "no_suffix"])
def test_json_is_never_read_in_a_legacy_encoding(name):
    with pytest.raises(DataError, match=":2: this is not utf-8"):
        read_content(b'{"text": "ok"}\n{"text": "caf\xe9 noir"}\n', name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_line_limit(encoding):
    with pytest.raises(DataError, match="input:2: a line is longer"):
        decode_bytes(("short\n" + "é" * 600_000 + "\n").encode(encoding), max_line_bytes=1 << 20)


def test_nul_byte_names_its_line():
    with pytest.raises(DataError, match="input:2: a NUL byte"):
        decode_bytes(b"good\nbad\0\n")


def test_earlier_ascii_text_informs_detection():
    text = "We stayed for two nights and the staff were very kind to us.\n" * 60 + "Breakfast was ½ price\n"
    assert decode_bytes(text.encode("cp1252"), 1000) == text


def test_failure_marker_across_chunks():
    with pytest.raises(DataError, match="emo-vad failed"):
        decode_bytes(b"good\n!emotools: emo-vad failed\n", 7)


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_encoding(encoding):
    with pytest.raises(UsageError, match=encoding):
        decode_bytes(b"a", encoding=encoding)


def test_lines_are_written_while_input_is_idle():
    with subprocess.Popen(["emo-read"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for text in ("plain", "€9", "more"):
            process.stdin.write(f"{text}\n".encode())
            assert select.select([process.stdout], [], [], 30)[0]
            assert json.loads(process.stdout.readline()) == {"text": text}
        process.stdin.close()


def test_json_array_keeps_the_text_of_its_elements():
    assert (
        get_stdout("emo-read", '[\n {"id": 1.10,\n  "a": [1]},\n "hi"\n]') == b'{"id": 1.10,"a": [1]}\n{"text":"hi"}\n'
    )


def test_truncated_json_array():
    assert "truncated" in get_error_message("emo-read", '[{"a": 1}, {"a"')


def test_text_gives_one_record_per_line():
    assert read_column("Hello, you\nWell, fine\n", name="notes.txt") == ["Hello, you", "Well, fine"]


def test_directory_gives_one_record_per_file():
    assert [record["path"] for record in read_path("letters")] == ["letters/april.txt", "letters/november.txt"]


def test_whole_file():
    assert read_path("story.txt", whole=True)[0]["text"] == Path("story.txt").read_text()
