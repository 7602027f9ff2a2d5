"""Speed beside the peers: `make bench`, or `python -m bench.speed SECTION...`. Run it on an idle machine."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import emotools
from bench.corpus import (
    CACHE_DIRECTORY,
    build_scoring_command,
    derive_file,
    make_large_lexicon,
    make_long_text,
    make_posts,
    scale_count,
)
from bench.in_process import measure_cpu_seconds, measure_single_text_microseconds, measure_threaded_seconds, read_texts
from bench.readers import measure_readers
from bench.report import Row, print_table, select_sections
from bench.spark_job import EXECUTOR_COUNT, create_spark_session, measure_spark_seconds
from bench.timing import ResourceUsage, compare_commands, measure_command, prepare_checkout, run_interleaved
from training.paths import DATA, ROOT

RECORD_COUNT = scale_count(300_000)
# The shipped models, each with the number of records that it is timed on.
MODELS = {"fast": RECORD_COUNT, "neural": scale_count(2000)}
DEFAULT_COMMAND = "emo-vad -j 1"
WKB_COMMAND = f"{DEFAULT_COMMAND} --lexicon wkb"
PEER_COMMAND = f"{sys.executable} bench/peer.py"
API_OPTIONS_BY_SCORER = {"default model": {}, "wkb": {"lexicon": "wkb"}}
HEADER = ["Measure", "Result", "From"]


def format_ratio(label: str, numerator: float, denominator: float, unit: str = "s CPU") -> Row:
    """Return a table row with `numerator / denominator` and both operands."""
    return label, f"{numerator / denominator:.3g}x", f"{numerator:.4g} and {denominator:.4g} {unit}"


def compare_with_vader(label: str, command: str, record_count: int) -> Row:
    """Compare the time per record, so that a slow `command` can run on fewer records than VADER."""
    system, vader = compare_commands(
        f"{command} {make_posts(record_count)}", f"{PEER_COMMAND} vader {make_posts(RECORD_COUNT)}", run_count=2
    )
    milliseconds = 1000 * vader.cpu_seconds / RECORD_COUNT, 1000 * system.cpu_seconds / record_count
    return format_ratio(f"{label} against VADER", *milliseconds, "ms CPU a record")


def measure_headline() -> Iterator[Row]:
    """The default model and wkb: throughput against VADER and afinn, start-up time and memory."""
    source = make_posts(RECORD_COUNT)
    vader, afinn, wkb, default, pipeline = compare_commands(
        f"{PEER_COMMAND} vader {source}",
        f"{PEER_COMMAND} afinn {source}",
        f"{WKB_COMMAND} {source}",
        f"{DEFAULT_COMMAND} {source}",
        f"emo-tokenize -j 1 {source} | {WKB_COMMAND} --weight tfidf | emo-map-be -j 1",
    )
    yield format_ratio("wkb against VADER", vader.cpu_seconds, wkb.cpu_seconds)
    yield format_ratio("wkb against afinn", afinn.cpu_seconds, wkb.cpu_seconds)
    yield format_ratio("tokenize, tf-idf and map-be against VADER", vader.cpu_seconds, pipeline.cpu_seconds)
    yield format_ratio("default model against VADER", vader.cpu_seconds, default.cpu_seconds)
    imports, *startups = compare_commands(
        f"{sys.executable} -c 'import numpy, typer'",
        *(f"echo I love it | {command}" for command in (WKB_COMMAND, DEFAULT_COMMAND)),
        run_count=7,
    )
    for name, startup in zip(("wkb", "default model"), startups, strict=True):
        yield format_ratio(
            f"{name}, one text, over importing numpy and typer", startup.cpu_seconds, imports.cpu_seconds
        )
    yield "peak memory, wkb and default model", f"{wkb.peak_megabytes:.0f} and {default.peak_megabytes:.0f} MB", ""


def measure_models() -> Iterator[Row]:
    """Each of MODELS against VADER."""
    for model, record_count in MODELS.items():
        yield compare_with_vader(f"{model} model", f"{DEFAULT_COMMAND} --model {model}", record_count)


def measure_scaling() -> Iterator[Row]:
    """Memory by record count, time by text length, and the overhead of compressed input."""
    source = make_posts(RECORD_COUNT)
    small, large = (measure_command(f"{WKB_COMMAND} {path}") for path in (source, make_posts(10 * RECORD_COUNT)))
    label = f"memory at {10 * RECORD_COUNT:,} records over that at {RECORD_COUNT:,}"
    yield format_ratio(label, large.peak_megabytes, small.peak_megabytes, "MB")
    length = scale_count(5_000_000)
    short, long = compare_commands(*(f"{WKB_COMMAND} {make_long_text(size)}" for size in (length, 10 * length)))
    label = f"one text of {10 * length / 1e6:g} MB over one of {length / 1e6:g} MB"
    yield format_ratio(label, long.cpu_seconds, short.cpu_seconds)
    paths = [derive_file(f"{source.name}.{suffix}", f"emo-read {source} -o {{}}") for suffix in ("gz", "zst")]
    plain, *compressed = compare_commands(*(f"{WKB_COMMAND} {path}" for path in (source, *paths)))
    for name, usage in zip(("gzip", "zstd"), compressed, strict=True):
        yield format_ratio(f"{name} over plain input", usage.cpu_seconds, plain.cpu_seconds)


def measure_cores() -> Iterator[Row]:
    """The speed-up of -j 2, and that of two independent processes, which is its upper bound."""
    source = make_posts(scale_count(60_000))
    serial, parallel = compare_commands(*(f"emo-aam -j {jobs} {source}" for jobs in (1, 2)), run_count=2)
    yield format_ratio("-j 2 against -j 1 (emo-aam)", serial.wall_seconds, parallel.wall_seconds, "s")
    command = f"emo-aam -j 1 {make_posts(scale_count(6000))}"
    single, concurrent = compare_commands(command, f"{command} & {command}; wait", run_count=1)
    label = "two concurrent runs against two sequential runs"
    yield format_ratio(label, 2 * single.wall_seconds, concurrent.wall_seconds, "s")


def measure_threads() -> Iterator[Row]:
    """Two threads that share a scorer against one thread. Loading is not timed; a warm scorer has seen the texts."""
    texts = read_texts(make_posts(RECORD_COUNT))

    def measure_new_scorer(options: dict[str, str], thread_count: int) -> float:
        return measure_threaded_seconds(emotools.Scorer(**options), texts, thread_count)

    for name, options in API_OPTIONS_BY_SCORER.items():
        warm_scorer = emotools.Scorer(**options)
        measure_threaded_seconds(warm_scorer, texts, 1)
        for state, measure in (
            ("new", partial(measure_new_scorer, options)),
            ("warm", partial(measure_threaded_seconds, warm_scorer, texts)),
        ):
            seconds = run_interleaved(partial(measure, 1), partial(measure, 2))
            yield format_ratio(f"two threads against one, {name}, {state} scorer", *seconds, "s")


def measure_aam() -> Iterator[Row]:
    """emo-aam: throughput against VADER, and memory by record count."""
    command, small_count, large_count = "emo-aam -j 1", scale_count(6000), scale_count(24_000)
    yield compare_with_vader("emo-aam", command, large_count)
    small, large = (measure_command(f"{command} {make_posts(count)}") for count in (small_count, large_count))
    label = f"emo-aam, memory at {large_count:,} records over that at {small_count:,}"
    yield format_ratio(label, large.peak_megabytes, small.peak_megabytes, "MB")


def measure_tables() -> Iterator[Row]:
    """emo-read and emo-write against csvkit."""
    source = make_posts(scale_count(100_000), dated=True)
    table = derive_file(f"{source.stem}.csv", f"emo-write {source} -o {{}}")
    reader, untyped, typed = compare_commands(
        f"emo-read {table}", f"csvjson --stream --no-inference --snifflimit 0 {table}", f"csvjson --stream {table}"
    )
    yield format_ratio("emo-read against csvjson --stream --no-inference", untyped.cpu_seconds, reader.cpu_seconds)
    yield format_ratio("emo-read against csvjson --stream", typed.cpu_seconds, reader.cpu_seconds)
    writer, in2csv = compare_commands(f"emo-write -j 1 --to csv {source}", f"in2csv --no-inference -f ndjson {source}")
    yield format_ratio("emo-write against in2csv --no-inference", in2csv.cpu_seconds, writer.cpu_seconds)


def measure_analysis() -> Iterator[Row]:
    """emo-stats against jq and pandas, emo-shift against scoring, and a whole pipeline from a novel to a plot."""
    source = make_posts(RECORD_COUNT, dated=True)
    scored = derive_file(f"vad-{source.name}", f"{DEFAULT_COMMAND} {source} -o {{}}")
    stats, jq, pandas = compare_commands(
        f"emo-stats -j 1 --by subreddit --time created_utc {scored}",
        f"jq -c . {scored}",
        f"{PEER_COMMAND} pandas {scored}",
    )
    yield format_ratio("emo-stats against jq -c .", jq.cpu_seconds, stats.cpu_seconds)
    yield format_ratio("emo-stats against pandas", pandas.cpu_seconds, stats.cpu_seconds)
    yield format_ratio("memory of pandas over that of emo-stats", pandas.peak_megabytes, stats.peak_megabytes, "MB")
    scoring, shift = compare_commands(
        f"{DEFAULT_COMMAND} {source}", f"emo-shift -j 1 --by subreddit --from-group sub0 --to-group sub1 {source}"
    )
    yield format_ratio("emo-shift over scoring", shift.cpu_seconds, scoring.cpu_seconds)
    split_command = f"emo-read --whole {DATA / 'texts' / 'frankenstein.txt'} | emo-split"
    sentences = derive_file("novel.jsonl", f"{split_command} -o {{}}")
    peer, pipeline = compare_commands(
        f"{PEER_COMMAND} vader-and-pyplot {sentences}",
        f"{split_command} | emo-vad | emo-stats --window 100 | emo-plot -o {CACHE_DIRECTORY}/arc.png",
    )
    yield format_ratio("the novel's arc over pyplot and VADER", pipeline.cpu_seconds, peer.cpu_seconds)
    yield format_ratio("the same in wall-clock time", pipeline.wall_seconds, peer.wall_seconds, "s")


def measure_lexicons() -> Iterator[Row]:
    """Throughput and start-up time of other lexicon options against plain wkb."""
    options = {
        "50,000 entries": f"--lexicon {make_large_lexicon()} --scale 1,9",
        "--negation": "--lexicon wkb --negation",
        "--lang es": "--lexicon labmt --lang es",
    }
    commands = [WKB_COMMAND, *(f"{DEFAULT_COMMAND} {option}" for option in options.values())]
    wkb_startup, *startups = compare_commands(*(f"echo love | {command}" for command in commands))
    wkb_run, *runs = compare_commands(*(f"{command} {make_posts(RECORD_COUNT)} 2> /dev/null" for command in commands))
    for name, startup, run in zip(options, startups, runs, strict=True):
        yield format_ratio(f"{name}: speed against wkb", wkb_run.cpu_seconds, run.cpu_seconds)
        yield format_ratio(f"{name}: start-up over that of wkb", startup.cpu_seconds, wkb_startup.cpu_seconds)


def measure_interfaces() -> Iterator[Row]:
    """The API on a list against the command, and on single texts against VADER."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    source = make_posts(RECORD_COUNT)
    seconds = run_interleaved(
        lambda: measure_command(f"{DEFAULT_COMMAND} {source}").cpu_seconds,
        lambda: measure_cpu_seconds(lambda texts: emotools.Scorer()(texts), read_texts(source)),
    )
    yield format_ratio("the API on a list against the command", *seconds)
    texts = read_texts(make_posts(scale_count(6000)))
    for name, options in API_OPTIONS_BY_SCORER.items():
        microseconds = run_interleaved(
            partial(measure_single_text_microseconds, lambda: SentimentIntensityAnalyzer().polarity_scores, texts),
            partial(measure_single_text_microseconds, partial(emotools.Scorer, **options), texts),
        )
        yield format_ratio(f"one text through a loaded scorer against VADER, {name}", *microseconds, "µs")


def measure_neural() -> Iterator[Row]:
    """The neural model against the same network in the PyTorch of TORCH_PYTHON."""
    label, source = "neural model against the same network in PyTorch, in batches of 32", make_posts(MODELS["neural"])
    if not (torch_python := os.environ.get("TORCH_PYTHON")):
        yield label, "not measured", "set TORCH_PYTHON to the Python of training/requirements.txt"
        return
    torch_seconds = float(subprocess.check_output([torch_python, "-m", "bench.torch_peer", source]).split()[-1])
    yield format_ratio(label, torch_seconds, measure_command(f"{DEFAULT_COMMAND} --model neural {source}").cpu_seconds)


def measure_spark() -> Iterator[Row]:
    """Spark's throughput per core, after a warm-up job, against the command."""
    source = make_posts(10 * RECORD_COUNT)
    with create_spark_session() as session:
        measure_spark_seconds(session, make_posts(scale_count(60_000)))
        core_seconds = EXECUTOR_COUNT * measure_spark_seconds(session, source)
    command_seconds = measure_command(f"{DEFAULT_COMMAND} {source}").cpu_seconds
    yield format_ratio("Spark on two executors against the command, per core", command_seconds, core_seconds, "s")


def _compare_checkouts(
    checkouts: Sequence[Path], command: str, source: Path, *, reads_scores: bool
) -> list[ResourceUsage]:
    """Time `command` in each checkout. Each scores `source` itself, since an older one may reject newer keys."""
    with TemporaryDirectory(dir=CACHE_DIRECTORY) as directory:
        commands = []
        for index, checkout in enumerate(checkouts):
            prefix = f"export PYTHONPATH={shlex.quote(str(checkout))};"
            path = Path(directory, f"{index}.jsonl") if reads_scores else source
            if reads_scores:
                measure_command(f"{prefix} {build_scoring_command(source)} > {path}")
            commands.append(f"{prefix} {command} -j 1 {path} 2> /dev/null")
        return compare_commands(*commands, run_count=3)


def _run_spark_job(checkout: Path, source: Path) -> list[float]:
    """Return the wall-clock seconds of the first and the second job of a new session that imports `checkout`."""
    arguments = [sys.executable, "-P", ROOT / "bench" / "spark_job.py", source]
    output = subprocess.check_output(arguments, env=os.environ | {"PYTHONPATH": str(checkout)})
    return list(map(float, output.split()[-2:]))


def measure_baseline() -> Iterator[Row]:
    """This checkout against the one in BASELINE, on the same texts. A ratio above 1 favours this checkout."""
    if not os.environ.get("BASELINE"):
        yield "this checkout against another", "not measured", "set BASELINE to the directory of the other checkout"
        return
    baseline = Path(os.environ["BASELINE"]).expanduser().resolve()
    if not (baseline / "emotools" / "__init__.py").is_file():  # Python would silently import the installed package
        raise SystemExit(f"BASELINE={baseline} is not a checkout: it has no emotools/__init__.py")
    prepare_checkout(baseline)
    checkouts = baseline, ROOT
    posts = make_posts(RECORD_COUNT, dated=True)
    for command, source, reads_scores in (
        ("emo-vad --lexicon wkb", make_posts(RECORD_COUNT), False),
        ("emo-vad", make_posts(RECORD_COUNT), False),
        ("emo-vad --explain", make_posts(scale_count(60_000), dated=True), False),
        ("emo-split", posts, False),
        ("emo-stats --window 100", posts, True),
        ("emo-stats --cluster id", posts, True),
        ("emo-write --to csv", posts, False),
        ("emo-train --gold vad_b", make_posts(scale_count(20_000), dated=True), True),
    ):
        old, new = _compare_checkouts(checkouts, command, source, reads_scores=reads_scores)
        yield format_ratio(f"`{command}` against the baseline", old.cpu_seconds, new.cpu_seconds)
        label = f"`{command}`, the baseline's memory over ours"
        yield format_ratio(label, old.peak_megabytes, new.peak_megabytes, "MB")
    spark_source = make_posts(scale_count(100_000))
    timings = run_interleaved(*(partial(_run_spark_job, checkout, spark_source) for checkout in checkouts), run_count=2)
    for job, seconds in zip(("first", "second"), zip(*timings, strict=True), strict=True):
        yield format_ratio(f"Spark, a session's {job} job against the baseline", *seconds, "s")


SECTIONS = {
    "headline": measure_headline,
    "models": measure_models,
    "scaling": measure_scaling,
    "cores": measure_cores,
    "threads": measure_threads,
    "aam": measure_aam,
    "tables": measure_tables,
    "readers": measure_readers,
    "analysis": measure_analysis,
    "lexicons": measure_lexicons,
    "interfaces": measure_interfaces,
    "neural": measure_neural,
    "spark": measure_spark,
    "baseline": measure_baseline,
}


def main() -> None:
    prepare_checkout()
    for name, measure in select_sections(SECTIONS, sys.argv[1:]).items():
        print_table(name.capitalize(), HEADER, measure())


if __name__ == "__main__":
    main()
