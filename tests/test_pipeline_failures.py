"""A stage that dies, or an input without records, must leave the pipeline's `-o` file unchanged."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.cli_helpers import encode_input, get_error_message, get_stdout, make_text_records, run_shell, write_file
from tests.process_helpers import is_running, list_child_pids, requires_proc, wait_until

REPETITIONS = 20
RECORDS = encode_input(make_text_records("I love it") * 50)


def start_pipeline(first_stage, **options):
    """Return both processes of `first_stage | emo-stats -o daily.jsonl`."""
    write_file("daily.jsonl", "old")
    first = subprocess.Popen(first_stage, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, **options)
    last = subprocess.Popen(["emo-stats", "-o", "daily.jsonl"], stdin=first.stdout, stderr=subprocess.PIPE)
    first.stdout.close()
    return first, last


def assert_pipeline_failed(first, last):
    with first, last:
        message = last.communicate(timeout=60)[1].decode()
    assert (last.returncode, Path("daily.jsonl").read_text()) == (1, "old")
    return message


@pytest.mark.parametrize("repetition", range(REPETITIONS))
def test_sigkill_after_output_leaves_file_unchanged(repetition):
    first, last = start_pipeline(["emo-vad", "--lexicon", "anew", f"-j{1 + repetition % 2}"], process_group=0)
    first.stdin.write(RECORDS * 4000)  # returns only after most of it is scored
    (os.killpg if repetition % 4 < 2 else os.kill)(first.pid, signal.SIGKILL)
    message = assert_pipeline_failed(first, last)
    assert "emo-vad failed" in message or "not valid JSON" in message


@pytest.mark.parametrize("repetition", range(REPETITIONS))
def test_sigterm_at_start_leaves_file_unchanged(repetition):
    first, last = start_pipeline(["emo-vad"], stderr=subprocess.DEVNULL)
    time.sleep(repetition * 0.004)
    first.terminate()
    assert_pipeline_failed(first, last)


@pytest.mark.parametrize("repetition", range(REPETITIONS))
def test_empty_input_leaves_file_unchanged(repetition):
    first, last = start_pipeline(["emo-vad", "--lexicon", "anew"])
    first.stdin.write(b"\n" * repetition)
    first.stdin.close()
    assert "--allow-empty" in assert_pipeline_failed(first, last)


def test_allow_empty_replaces_file():
    get_stdout(f"emo-vad --allow-empty -o {write_file('out.jsonl', 'old')}")
    assert Path("out.jsonl").read_text() == ""


def test_empty_input_creates_new_file():
    get_stdout("emo-vad -o out.jsonl")
    assert Path("out.jsonl").read_text() == ""


def test_fully_rejected_input_keeps_file_and_rejects():
    assert "rejected" in get_error_message(f"emo-vad --rejects bad -o {write_file('out.jsonl', 'old')}", "{broken\n")
    assert (Path("out.jsonl").read_text(), Path("bad").read_text()) == ("old", "{broken\n")


@pytest.mark.parametrize("stages", ["emo-stats --partial | emo-stats --merge", "emo-idf | emo-idf --merge"])
def test_merge_of_empty_input_leaves_file_unchanged(stages):
    assert "--allow-empty" in get_error_message(f"{stages} -o {write_file('out.json', 'old')}")
    assert Path("out.json").read_text() == "old"


def test_failure_marker_reaches_pipe_named_by_output_option():
    run_shell("emo-vad -o >(cat > received); wait $!", RECORDS + b"{broken\n")
    assert Path("received").read_text().endswith("!emotools: emo-vad failed\n")


@requires_proc
@pytest.mark.parametrize("is_killed", [False, True])
def test_watchdog_ends_with_command(is_killed):
    with subprocess.Popen(["emo-tokenize"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"hello\n")
        assert process.stdout.readline()
        [watchdog_pid] = list_child_pids(process.pid)
        process.kill() if is_killed else process.stdin.close()
        assert process.stdout.read().strip() == (b"!emotools: emo-tokenize failed" if is_killed else b"")
    wait_until(lambda: not is_running(watchdog_pid))
