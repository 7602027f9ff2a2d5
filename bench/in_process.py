"""Time the Python API inside the benchmark's own process."""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path
from typing import Any

THREAD_BATCH_SIZE = 2000


def read_texts(path: Path) -> list[str]:
    """Return the `text` of each JSON line at `path`."""
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines()]


def measure_cpu_seconds(function: Callable[..., object], *arguments: Any) -> float:
    """Return the CPU seconds of `function(*arguments)`."""
    start_time = time.process_time()
    function(*arguments)
    return time.process_time() - start_time


def measure_single_text_microseconds(load_scorer: Callable[[], Callable[[str], object]], texts: Sequence[str]) -> float:
    """Return the CPU microseconds per call of a new scorer on the second half of `texts`, after the first half."""
    warmup_texts, timed_texts = texts[: len(texts) // 2], texts[len(texts) // 2 :]
    score = load_scorer()
    list(map(score, warmup_texts))
    return 1e6 * measure_cpu_seconds(list, map(score, timed_texts)) / len(timed_texts)


def measure_threaded_seconds(scorer: Callable[[list[str]], object], texts: Sequence[str], thread_count: int) -> float:
    """Return the wall-clock seconds for `thread_count` threads that share `scorer` to score equal parts of `texts`."""
    partitions = [
        texts[len(texts) * index // thread_count : len(texts) * (index + 1) // thread_count]
        for index in range(thread_count)
    ]
    batches_by_thread = [list(map(list, batched(part, THREAD_BATCH_SIZE, strict=False))) for part in partitions]

    def score_batches(batches: list[list[str]]) -> None:
        for batch in batches:
            scorer(batch)

    with ThreadPoolExecutor(thread_count) as executor:
        start_time = time.perf_counter()
        list(executor.map(score_batches, batches_by_thread))
        return time.perf_counter() - start_time
