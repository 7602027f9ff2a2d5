"""Line ends, format detection and size limits of the input."""

import pytest

from tests.cli_helpers import (
    VAD_COMMAND,
    get_error_message,
    get_json_records,
    get_stdout,
    make_text_records,
    write_file,
)

MEMORY_LIMITED_COMMAND = f"ulimit -v 1000000; {VAD_COMMAND}"
LONG_RECORDS = make_text_records("good " * 300_000)


def test_endless_line_is_refused_under_a_memory_limit():
    producer = """echo -n '{"text":"'; tr '\\0' a < /dev/zero 2>&-"""
    assert "--max-line-mib" in get_error_message(f"{MEMORY_LIMITED_COMMAND} < <({producer})")


def test_deep_nesting_is_refused_under_a_memory_limit():
    line = '{"text":"a","b":' + "[" * 1_000_000 + "]" * 1_000_000 + "}"
    assert "nested too deeply" in get_error_message(MEMORY_LIMITED_COMMAND, line)


def test_line_above_the_limit_is_refused():
    assert "1 MiB" in get_error_message(f"{VAD_COMMAND} --max-line-mib 1", LONG_RECORDS)


def test_line_below_the_limit_is_read():
    assert get_json_records(f"{VAD_COMMAND} --max-line-mib 2", LONG_RECORDS)[0]["vad_words"]["matched"] == 300_000


def test_json_with_bare_carriage_returns_gets_a_valid_hint():
    data = b'{"text":"good"}\r{"text":"bad"}\r'
    assert "carriage return" in get_error_message(VAD_COMMAND, data)
    assert len(get_json_records(f"tr '\\r' '\\n' | {VAD_COMMAND}", data)) == 2


@pytest.mark.parametrize("line_end", ["\r", "\r\n", "\r\r\n"])
def test_plain_text_accepts_any_line_end(line_end):
    assert [record["text"] for record in get_json_records(VAD_COMMAND, f"good{line_end}bad{line_end}")] == [
        "good",
        "bad",
    ]


@pytest.mark.parametrize(
    "table", ["cat survey.csv", "emo-write --to csv reviews.jsonl", "emo-write --to tsv posts.jsonl"]
)
def test_piped_table_is_refused_unless_declared_as_text(table):
    data = get_stdout(table)
    assert "emo-read" in get_error_message(VAD_COMMAND, data)
    assert get_json_records(f"{VAD_COMMAND} --from text", data)


@pytest.mark.parametrize(
    ("name", "content"),
    [("page.html", "<p>good</p>"), ("film.srt", "1\n"), ("list.mbox", "From a"), ("book", "%PDF-1.7\n")],
)
def test_document_is_referred_to_emo_read(name, content):
    assert "emo-read" in get_error_message(f"{VAD_COMMAND} {write_file(name, content)}")
