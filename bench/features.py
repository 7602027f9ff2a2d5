"""Time every feature by input size and text type: `make bench-features`, or `python -m bench.features SECTION...`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import emotools
from bench.corpus import RECORD_FACTORIES, derive_file, make_posts, make_scored_file, make_text_type_file, scale_count
from bench.in_process import measure_cpu_seconds, read_texts
from bench.report import Row, print_table, select_sections
from bench.spark_job import EXECUTOR_COUNT, create_spark_session, measure_spark_seconds
from bench.timing import ResourceUsage, compare_commands, prepare_checkout

MAX_RECORD_COUNT = 1_000_000
SHIFT_COMMAND = "emo-shift --by subreddit --from-group sub0 --to-group sub1"
TEXT_COMMANDS = (
    "emo-read --from jsonl",
    "emo-split",
    "emo-split --unit paragraph",
    "emo-tokenize",
    "emo-tokenize --lemmas --drop-stopwords",
    "emo-idf",
    "emo-vad --lexicon wkb",
    "emo-vad --lexicon wkb --weight tfidf",
    "emo-vad --lexicon wkb --negation",
    "emo-vad",
    "emo-vad --sd",
    "emo-vad --exclude love,hate",
    "emo-be",
    SHIFT_COMMAND,
    "emo-lexicon coverage",
    "emo-write --to csv",
    "emo-write --to parquet",
    "emo-write --to table",
)
SCORE_COMMANDS = (
    "emo-map-be",
    "emo-map-be --method lm",
    "emo-map-be --method centroid",
    "emo-eval --gold vad_b",
    "emo-eval --gold vad_b --by subreddit",
    "emo-repair fit --pred vad --gold vad_b",
    "emo-repair apply {repair}",
    "emo-stats --by subreddit --time created_utc",
    "emo-stats --by subreddit --compare sub0",
    "emo-stats --by subreddit --cluster id",
    "emo-stats --window 100",
    "emo-plot --to png",
    "emo-lexicon learn --gold vad_b",
)
# Each with the divisor of MAX_RECORD_COUNT that gives its largest input.
SLOW_COMMANDS = {
    "emo-vad --explain": 5,
    "emo-write --to xlsx": 5,
    "emo-lexicon expand wkb --corpus": 10,
    "emo-train --gold vad_b": 50,
    "emo-aam": 50,
    "emo-aam --explain": 50,
    "emo-vad --model neural": 250,
}
TEXT_TYPE_BYTES = 30_000_000
AAM_TEXT_TYPE_BYTES = 1_000_000
# Commands that fit or compare fail on a single record, so their smallest input has MIN_FIT_RECORD_COUNT.
FIT_KEYWORDS = ("shift", "fit", "learn", "train", "compare", "expand")
MIN_FIT_RECORD_COUNT = 100
MIN_MEASURABLE_SECONDS = 0.01


def _make_dated_posts(count: int) -> Path:
    return make_posts(count, dated=True)


def _make_scored_posts(count: int) -> Path:
    return make_scored_file(_make_dated_posts(count))


def _make_table(suffix: str, count: int) -> Path:
    return derive_file(f"posts-{count}.{suffix}", f"emo-write {_make_dated_posts(count)} -o {{}}")


def _make_repair_file() -> Path:
    return derive_file("repair.json", f"emo-repair fit --pred vad --gold vad_b {_make_scored_posts(1000)} -o {{}}")


def _make_text_type_files(byte_count: int) -> list[Path]:
    return [make_text_type_file(text_type, scale_count(byte_count)) for text_type in RECORD_FACTORIES]


def _measure_on_files(command: str, paths: Iterable[Path]) -> list[ResourceUsage]:
    command = command.format(repair=_make_repair_file())
    return compare_commands(*(f"{command} {path} -j 1 2> /dev/null" for path in paths), run_count=2)


def _format_command(command: str) -> str:
    return f"`{command.replace(' {repair}', '')}`"


def _compute_megabytes_per_second(path: Path, seconds: float) -> float:
    return path.stat().st_size / 1e6 / max(seconds, MIN_MEASURABLE_SECONDS)


def _measure_by_size(command: str, make_input: Callable[[int], Path], divisor: int = 1, label: str = "") -> Row:
    min_count = MIN_FIT_RECORD_COUNT if any(keyword in command for keyword in FIT_KEYWORDS) else 1
    max_count = scale_count(MAX_RECORD_COUNT // divisor)
    counts = min_count, 1000, max(min_count, max_count // 10), max_count
    smallest, thousand, tenth, largest = _measure_on_files(command, map(make_input, counts))
    return (
        label or _format_command(command),
        *(f"{usage.cpu_seconds:.2f}" for usage in (smallest, thousand, largest)),
        f"{max_count:,}",
        f"{_compute_megabytes_per_second(make_input(max_count), largest.cpu_seconds - smallest.cpu_seconds):.3g}",
        f"{largest.cpu_seconds / tenth.cpu_seconds:.1f}",
        f"{largest.peak_megabytes:.0f}",
    )


def measure_sizes() -> Iterator[Row]:
    """Every command by record count. Growth is the time for the largest input over that for a tenth of it."""
    for suffix, divisor in (("csv", 1), ("parquet", 1), ("xlsx", 5)):
        yield _measure_by_size("emo-read", partial(_make_table, suffix), divisor, f"`emo-read` on {suffix}")
    yield from (_measure_by_size(command, _make_dated_posts) for command in TEXT_COMMANDS)
    yield from (_measure_by_size(command, _make_scored_posts) for command in SCORE_COMMANDS)
    for command, divisor in SLOW_COMMANDS.items():
        yield _measure_by_size(command, _make_scored_posts if "--gold" in command else _make_dated_posts, divisor)


def _format_rates(label: str, paths: Sequence[Path], durations: Iterable[float]) -> Row:
    rates = map(_compute_megabytes_per_second, paths, durations, strict=True)
    return label, *(f"{rate:.0f}" if rate >= 10 else f"{rate:.2g}" for rate in rates)


def _measure_rates(command: str, paths: Sequence[Path], single_record_path: Path) -> Row:
    startup, *usages = _measure_on_files(command, [single_record_path, *paths])
    return _format_rates(_format_command(command), paths, [usage.cpu_seconds - startup.cpu_seconds for usage in usages])


def measure_text_types() -> Iterator[Row]:
    """Throughput on each text type of RECORD_FACTORIES, excluding start-up."""
    paths = _make_text_type_files(TEXT_TYPE_BYTES)
    for command in ("split", "tokenize", "idf", "vad --lexicon wkb", "vad", "be", "write --to csv"):
        yield _measure_rates(f"emo-{command}", paths, _make_dated_posts(1))
    yield _measure_rates("emo-aam", _make_text_type_files(AAM_TEXT_TYPE_BYTES), _make_dated_posts(1))
    for command in ("emo-map-be", "emo-stats", "emo-repair apply {repair}"):
        yield _measure_rates(command, list(map(make_scored_file, paths)), _make_scored_posts(1))
    for label, options in (("API, vad, wkb", {"lexicon": "wkb"}), ("API, vad", {})):
        durations = [measure_cpu_seconds(emotools.Scorer(**options), read_texts(path)) for path in paths]
        yield _format_rates(label, paths, durations)
    with create_spark_session() as session:
        measure_spark_seconds(session, paths[0])  # warm-up
        durations = [EXECUTOR_COUNT * measure_spark_seconds(session, path) for path in paths]
        yield _format_rates("Spark, vad", paths, durations)


def _measure_call_by_size(label: str, measure: Callable[[Path], float], divisor: int = 1, min_count: int = 1) -> Row:
    max_count = scale_count(MAX_RECORD_COUNT // divisor)
    measure(_make_dated_posts(min_count))  # warm-up
    smallest, thousand, largest = (measure(_make_dated_posts(count)) for count in (min_count, 1000, max_count))
    return label, f"{smallest:.2g}", f"{thousand:.2g}", f"{largest:.3g}", f"{max_count:,}"


def _measure_on_texts(function: Callable[..., object], path: Path, container: Callable[..., object] = list) -> float:
    return measure_cpu_seconds(function, container(read_texts(path)))


def _measure_on_scores(function: Callable[..., object], path: Path) -> float:
    texts = read_texts(path)
    return measure_cpu_seconds(function, emotools.vad(texts), emotools.vad(texts, lexicon="wkb"))


def measure_interfaces() -> Iterator[Row]:
    """The API in CPU seconds and Spark in wall-clock seconds, by text count."""
    import pandas
    import polars
    import pyarrow

    aam_divisor, repair_path = SLOW_COMMANDS["emo-aam"], _make_repair_file()
    containers = {"a list": list, "pandas": pandas.Series, "Polars": polars.Series, "Arrow": pyarrow.array}
    for name, container in containers.items():
        measure = partial(_measure_on_texts, emotools.Scorer(), container=container)
        yield _measure_call_by_size(f"`vad` on {name}", measure)
    for label, function, divisor in (
        ("`vad`, wkb", emotools.Scorer(lexicon="wkb"), 1),
        ("`vad`, wkb, tf-idf", emotools.Scorer(lexicon="wkb", weight="tfidf"), 1),
        ("`be`", emotools.be, 1),
        ("`aam`", emotools.aam, aam_divisor),
    ):
        yield _measure_call_by_size(label, partial(_measure_on_texts, function), divisor)
    for label, function, min_count in (
        ("`map_be`", lambda scores, _: emotools.map_be(scores), 1),
        ("`evaluate`", emotools.evaluate, 1),
        ("`fit_repair`", emotools.fit_repair, MIN_FIT_RECORD_COUNT),
        ("`apply_repair`", lambda scores, _: emotools.apply_repair(repair_path, scores), 1),
    ):
        yield _measure_call_by_size(label, partial(_measure_on_scores, function), min_count=min_count)
    with create_spark_session() as session:
        measure = partial(measure_spark_seconds, session)
        yield _measure_call_by_size("Spark, `vad`", measure)
        yield _measure_call_by_size("Spark, `vad`, wkb, tf-idf", partial(measure, lexicon="wkb", weight="tfidf"))
        yield _measure_call_by_size("Spark, `be`", partial(measure, score_type="be"))
        yield _measure_call_by_size("Spark, `aam`", partial(measure, score_type="aam"), aam_divisor)


SECTIONS = {
    "sizes": (
        "CPU seconds by size",
        ["Command", "1 record", "1,000", "Largest", "Records", "MB/s", "Growth", "Peak MB"],
        measure_sizes,
    ),
    "text-types": ("MB per CPU second by text type", ["Feature", *RECORD_FACTORIES], measure_text_types),
    "interfaces": (
        "Seconds through the API and Spark",
        ["Function", "1 text", "1,000", "Largest", "Texts"],
        measure_interfaces,
    ),
}


def main() -> None:
    prepare_checkout()
    for title, header, measure in select_sections(SECTIONS, sys.argv[1:]).values():
        print_table(title, header, measure())


if __name__ == "__main__":
    main()
