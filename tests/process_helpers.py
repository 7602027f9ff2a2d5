"""Inspect and wait for processes."""

import time
from pathlib import Path

import pytest

TIMEOUT_SECONDS = 60
requires_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc")


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def get_process_group(pid):
    """Return the process group id, or None if the process has exited."""
    try:
        state, _, group_id = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:3]
    except OSError:
        return None
    return None if state == "Z" else int(group_id)


def is_running(pid):
    return get_process_group(pid) is not None


def list_group_pids(group_id):
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return [pid for pid in pids if get_process_group(pid) == group_id]


def list_child_pids(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
