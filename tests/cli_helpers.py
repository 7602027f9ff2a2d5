"""Run the commands as processes."""

import json
import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from training.paths import DATA, ROOT

EXAMPLES = ROOT / "examples"
VAD_COMMAND = "emo-vad --lexicon wkb"
requires_data = pytest.mark.skipif(
    not DATA.exists(), reason="the data sets are absent; EMOTOOLS_DATA names their directory"
)


def encode_input(content):
    """Return `content` as bytes. A list becomes JSON lines."""
    if isinstance(content, list):
        return "".join(json.dumps(record) + "\n" for record in content).encode()
    return content.encode() if isinstance(content, str) else content


def run_shell(command, stdin=b"", **environment):
    arguments = ["bash", "-o", "pipefail", "-c", command]
    return subprocess.run(
        arguments, input=encode_input(stdin), capture_output=True, timeout=240, env=os.environ | environment
    )


def get_stdout(command, stdin=b"", **environment):
    result = run_shell(command, stdin, **environment)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def get_json_records(command, stdin=b""):
    return [json.loads(line) for line in get_stdout(command, stdin).splitlines()]


def get_error_message(command, stdin=b"", code=1):
    """Return the single error line of `command`, which must exit with `code`."""
    result = run_shell(command, stdin)
    assert result.returncode == code, result.stderr.decode()
    [line] = result.stderr.decode().splitlines()
    assert line.startswith("emo") and "internal error" not in line
    return line


def run_in_pty(command):
    """Return what `command` writes to a pseudo-terminal."""
    master_descriptor, slave_descriptor = pty.openpty()
    os.set_blocking(master_descriptor, True)
    with subprocess.Popen(
        ["bash", "-c", f"stty cols 100 rows 30 <&1; {command}"],
        stdin=subprocess.DEVNULL,
        stdout=slave_descriptor,
        stderr=slave_descriptor,
    ):
        os.close(slave_descriptor)
        output = b""
        with suppress(OSError):
            while chunk := os.read(master_descriptor, 65536):
                output += chunk
    os.close(master_descriptor)
    return output.decode().replace("\r\n", "\n")


def make_text_records(*texts):
    return [{"text": text} for text in texts]


def make_sample_input():
    """Return JSON lines that exceed a pipe's default capacity."""
    return encode_input(make_text_records(*(f"a happy day, number {number}" for number in range(3000))))


def write_file(name, content):
    Path(name).write_bytes(encode_input(content))
    return name
