"""No command opens a network socket, or writes outside its outputs, TMPDIR and our cache."""

import os
import re
import shutil
from pathlib import Path

import pytest

from emotools.cli import COMMANDS
from emotools.cli.commands.overview import load_app
from tests.cli_helpers import get_stdout, write_file

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

EXTRA_EXAMPLES = {
    "vad": ["echo hi | emo-vad --model neural"],
    "write": ["emo-write reviews.jsonl -o a.parquet", "emo-read a.parquet", "emo-read scores.xlsx"],
}
WRITING_CALL = re.compile(r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(?:creat|mkdir|rename|link|symlink|truncate|mknod)")


def trace_violations(script, tmp_path):
    """Run `script` with a new home directory. Return the system calls that use the network or write elsewhere."""
    home, cache = tmp_path / "home", tmp_path.parent / "cache"
    home.mkdir()
    environment = {"HOME": str(home), "XDG_CACHE_HOME": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    strace = f"strace -f -qq --seccomp-bpf -e trace=%file,socket -e signal=none -o {tmp_path}/trace"
    cache.mkdir(exist_ok=True)
    get_stdout(f"{strace} bash -e -o pipefail {write_file('script.sh', script)}", **environment)
    allowed = tuple(f"{path}/" for path in (Path.cwd(), os.environ["TMPDIR"], cache / "emotools", "/dev"))
    violations = []
    for call in (tmp_path / "trace").read_text().splitlines():
        paths = [os.path.abspath(path) + "/" for path in re.findall(r'"([^"]*)"', call)]
        is_stray_write = WRITING_CALL.search(call) and not all(path.startswith(allowed) for path in paths)
        if "socket(AF_INET" in call or is_stray_write:
            violations.append(call)
    return violations


@pytest.mark.parametrize("command", COMMANDS)
def test_man_page_examples_run_in_isolation(command, tmp_path):
    examples = [
        line[2:] for text in load_app(command).paragraphs if text.startswith("$ ") for line in text.splitlines()
    ]
    assert examples
    assert trace_violations("\n".join(examples + EXTRA_EXAMPLES.get(command, [])), tmp_path) == []


def test_trace_detects_socket_and_stray_file(tmp_path):
    violations = trace_violations("python -c 'import socket; socket.socket()'; echo > ~/stray", tmp_path)
    assert ["AF_INET" in violations[0], "stray" in violations[-1]] == [True, True]
