"""Signals and killed workers leave no process behind and the output file unchanged."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.cli_helpers import (
    VAD_COMMAND,
    make_sample_input,
    write_file,
)
from tests.process_helpers import list_group_pids, requires_proc, wait_until

INPUT_LINES = make_sample_input()


@contextmanager
def start_command_with_workers():
    write_file("out.jsonl", "old")
    arguments = [*VAD_COMMAND.split(), "-j", "2", "-o", "out.jsonl"]
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0, "start_new_session": True}
    with subprocess.Popen(
        arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options
    ) as process:
        process.stdin.write(INPUT_LINES * 40)
        wait_until(lambda: len(list_group_pids(process.pid)) == 3)
        yield process
        process.wait(60)
    wait_until(lambda: not list_group_pids(process.pid))
    assert Path("out.jsonl").read_text() == "old"


@requires_proc
@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_signal_stops_command_and_workers(stop_signal):
    with start_command_with_workers() as process:
        (os.killpg if stop_signal == signal.SIGINT else os.kill)(process.pid, stop_signal)
        message = process.stderr.read().decode()
    assert process.returncode in (-stop_signal, 128 + stop_signal)
    if stop_signal != signal.SIGKILL:
        assert stop_signal.name in message and message.count("\n") == 1 and not list(Path().glob(".*.part"))


@requires_proc
def test_killed_worker_is_reported():
    with start_command_with_workers() as process:
        os.kill(max(list_group_pids(process.pid)), signal.SIGKILL)
        with pytest.raises(BrokenPipeError):
            for _ in range(1000):
                process.stdin.write(INPUT_LINES)
        assert b"killed by SIGKILL" in process.stderr.read()
    assert process.returncode == 1 and not list(Path().glob(".*.part"))
