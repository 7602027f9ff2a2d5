"""Measure the time and memory of shell commands."""

import compileall
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from training.paths import ROOT

# A child inherits its parent's peak RSS, so a minimal interpreter spawns the command instead of the benchmark.
_MEASURE_SCRIPT = """
import os, sys, time
start_time, discard_stdout = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
pid = os.posix_spawnp("bash", ["bash", "-o", "pipefail", "-c", sys.argv[1]], os.environ, file_actions=discard_stdout)
_, status, usage = os.wait4(pid, 0)
print(status, usage.ru_utime + usage.ru_stime, time.perf_counter() - start_time, usage.ru_maxrss / 1024)
"""


class ResourceUsage(NamedTuple):
    """The cost of one run of a command."""

    cpu_seconds: float  # summed over all processes of the command
    wall_seconds: float
    peak_megabytes: float  # the RSS of the largest process


def prepare_checkout(checkout: Path = ROOT) -> None:
    """Make `checkout` run like an installed package: with compiled bytecode and buffered output."""
    compileall.compile_dir(checkout / "emotools", quiet=1)
    os.environ.pop("PYTHONUNBUFFERED", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def measure_command(command: str) -> ResourceUsage:
    """Run `command` once in bash, discarding its standard output. Exit if it fails."""
    status, *usage = map(float, subprocess.check_output([sys.executable, "-S", "-c", _MEASURE_SCRIPT, command]).split())
    if status:
        raise SystemExit(f"command failed: {command}")
    return ResourceUsage(*usage)


def run_interleaved[Result](*measurements: Callable[[], Result], run_count: int = 5) -> list[Result]:
    """Call `measurements` round-robin `run_count` times, and return the minimum result of each.

    Background load only adds time, and interleaving distributes it over all measurements.
    """
    run_count = int(os.environ.get("BENCH_RUNS", run_count))
    runs = [[measure() for measure in measurements] for _ in range(run_count)]
    return [min(results) for results in zip(*runs, strict=True)]


def compare_commands(*commands: str, run_count: int = 5) -> list[ResourceUsage]:
    """Return the usage of each of `commands` in its run with the least CPU time."""
    return run_interleaved(*(partial(measure_command, command) for command in commands), run_count=run_count)
