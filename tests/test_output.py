"""Output files, the run summary and standard error."""

import json
import os
from pathlib import Path

import pytest

from tests.cli_helpers import (
    VAD_COMMAND,
    get_error_message,
    get_stdout,
    make_sample_input,
    make_text_records,
    run_in_pty,
    run_shell,
    write_file,
)

INPUT_LINES = make_sample_input()
LOW_COVERAGE_RECORDS = [*make_text_records("Сегодня всё просто ужасно") * 5, {"text": "good"}, {"id": 1}]


def test_full_device_is_reported():
    assert "No space left" in get_error_message(f"{VAD_COMMAND} > /dev/full", INPUT_LINES)


@pytest.mark.parametrize(("options", "message"), [("", "out.jsonl: File too large"), ("--weight tfidf", "TMPDIR")])
def test_write_error_leaves_output_file_unchanged(options, message):
    write_file("out.jsonl", "old")
    original_names = set(os.listdir())
    assert message in get_error_message(f"ulimit -f 64; {VAD_COMMAND} {options} -o out.jsonl", INPUT_LINES)
    assert (Path("out.jsonl").read_text(), set(os.listdir())) == ("old", original_names)


def test_output_replaces_input_through_symlink():
    os.symlink(write_file("in.jsonl", INPUT_LINES), "link")
    get_stdout(f"{VAD_COMMAND} in.jsonl -o link")
    assert Path("link").is_symlink()
    assert Path("in.jsonl").read_bytes() == get_stdout(VAD_COMMAND, INPUT_LINES)


def test_replaced_file_keeps_its_mode():
    os.chmod(write_file("out.jsonl", "old"), 0o640)
    get_stdout(f"{VAD_COMMAND} -o out.jsonl", "good")
    assert os.stat("out.jsonl").st_mode & 0o777 == 0o640


def test_output_to_dev_stdout_appends():
    get_stdout(f"echo first > log; {VAD_COMMAND} -o /dev/stdout >> log", INPUT_LINES)
    assert Path("log").read_bytes() == b"first\n" + get_stdout(VAD_COMMAND, INPUT_LINES)


@pytest.mark.parametrize("destination", ["--rejects link", ">> in.jsonl"])
def test_input_as_rejects_file_or_stdout_is_refused(destination):
    os.symlink(write_file("in.jsonl", INPUT_LINES), "link")
    assert "input" in get_error_message(f"{VAD_COMMAND} in.jsonl {destination}", code=2)


def test_low_coverage_warns():
    result = run_shell(VAD_COMMAND, LOW_COVERAGE_RECORDS)
    assert result.returncode == 0
    assert b"--lang" in result.stderr


def test_summary_has_counts_coverage_and_signature():
    get_stdout(f"{VAD_COMMAND} --summary run.json", LOW_COVERAGE_RECORDS)
    summary = json.loads(Path("run.json").read_text())
    assert [summary[key] for key in ("read", "written", "null", "without_text")] == [7, 7, 6, 1]
    assert summary["coverage"] == round(1 / 21, 4)
    assert summary["signature"]["checksum"].startswith("85f6d7e3")


def test_progress_shows_on_a_terminal_only():
    write_file("in.jsonl", INPUT_LINES * 30)
    command = f"{VAD_COMMAND} in.jsonl | (sleep 4; cat > /dev/null)"
    assert "B/s" in run_in_pty(command)
    assert run_shell(command).stderr == b""


def test_error_escapes_control_characters():
    assert "\x1b" not in get_error_message(VAD_COMMAND, [{"\x1b[2J": 1}])
