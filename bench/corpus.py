"""Benchmark input, sampled with fixed seeds from the training sets and cached in CACHE_DIRECTORY."""

import json
import os
import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

from emotools.text.languages import get_language
from training.paths import DATA, ROOT

CACHE_DIRECTORY = ROOT / "build" / "bench"
TRAINING_SETS = ("emobank-train", "hutto-snippets", "goemotions-train", "brighter-train", "xed")
DAY_SECONDS = 86_400
_MIN_SCALED_COUNT = 100


def scale_count(count: int) -> int:
    """Return `count` multiplied by BENCH_SCALE, and at least _MIN_SCALED_COUNT."""
    return max(_MIN_SCALED_COUNT, round(count * float(os.environ.get("BENCH_SCALE", 1))))


@cache
def load_sentences() -> list[str]:
    """Return the texts of TRAINING_SETS."""
    files = [DATA / "train" / f"{name}.jsonl" for name in TRAINING_SETS]
    return [json.loads(line)["text"] for path in files for line in path.read_bytes().splitlines()]


def make_posts(count: int, *, dated: bool = False) -> Path:
    """Return a file of `count` records of one to three sentences, a fifth with a unique handle and URL.

    If `dated`, each has one of 20 values of `subreddit`, and a `created_utc` within 60 days.
    """
    path = CACHE_DIRECTORY / f"posts-{count}{'-dated' * dated}.jsonl"
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        rng = random.Random(count)
        with path.with_suffix(".part").open("w", encoding="utf-8") as output:
            for index in range(count):
                text = " ".join(rng.choices(load_sentences(), k=rng.randint(1, 3)))
                if index % 5 == 0:
                    text = f"@user{rng.getrandbits(32):x} {text} https://t.co/{rng.getrandbits(48):x}"
                record: dict[str, object] = {"id": index, "text": text}
                if dated:
                    timestamp = 1_767_225_600 + index * 60 * DAY_SECONDS // count
                    record |= {"subreddit": f"sub{rng.randrange(20)}", "created_utc": timestamp}
                output.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
        path.with_suffix(".part").rename(path)
    return path


def derive_file(name: str, command: str) -> Path:
    """Return the cached file `name`, running `command` to create it if needed. `{}` is replaced by its path."""
    path = CACHE_DIRECTORY / name
    if not path.exists():
        subprocess.run(["bash", "-o", "pipefail", "-c", command.replace("{}", str(path))], check=True)
    return path


def build_scoring_command(source: Path) -> str:
    """Return a pipeline that adds the default model's score to `source` as `vad`, and wkb's as `vad_b`."""
    return f"emo-vad {source} | emo-vad --lexicon wkb --into vad_b 2> /dev/null"


def make_scored_file(source: Path) -> Path:
    """Return the cached output of `build_scoring_command(source)`."""
    return derive_file(f"scored-{source.name}", f"{build_scoring_command(source)} -o {{}}")


def _write_records(name: str, records: Iterable[object]) -> Path:
    path = CACHE_DIRECTORY / name
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


def make_long_text(length: int) -> Path:
    """Return a file with one text of `length` characters."""
    sentences = random.Random(0).choices(load_sentences(), k=length // 40)
    return _write_records(f"long-text-{length}.jsonl", [{"text": " ".join(sentences)[:length]}])


def make_large_lexicon() -> Path:
    """Return a lexicon of 40,000 words and the 10,000 most frequent bigrams of the corpus, with random ratings."""
    path = CACHE_DIRECTORY / "lexicon.tsv"
    if not path.exists():
        rng, words = random.Random(0), re.findall("[a-z]+", " ".join(load_sentences()).lower())
        single_words = list(dict.fromkeys([*words, *(word + "ish" for word in words)]))[:40_000]
        stop_words = get_language("en").stop_words
        pairs = Counter(" ".join(pair) for pair in pairwise(words) if not stop_words.issuperset(pair)).most_common(
            10_000
        )
        rows = (
            "\t".join([entry, *(f"{rng.uniform(1, 9):.2f}" for _ in range(3))])
            for entry in [*single_words, *dict(pairs)]
        )
        path.write_text("\n".join(["word\tvalence\tarousal\tdominance", *rows, ""]))
    return path


def _transliterate_to_cyrillic(text: str) -> str:
    return text.lower().translate(str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз"))


_EMOJI = [chr(code) for code in (*range(0x1F600, 0x1F645), 0x2764, 0x1F44D, 0x1F525)]
# By text type: a function from a sentence sampler and a random number generator to a record.
RECORD_FACTORIES: dict[str, Callable[[Callable[[], str], random.Random], dict[str, object]]] = {
    "posts": lambda sample_text, _: {"text": f"{sample_text()} {sample_text()}"},
    "long documents": lambda sample_text, _: {
        "text": "\n\n".join(" ".join(sample_text() for _ in range(8)) for _ in range(100))
    },
    "emoji": lambda sample_text, rng: {
        "text": " ".join(
            word + "".join(rng.choices(_EMOJI, k=rng.randrange(4) // 2 * rng.randint(1, 2)))
            for word in sample_text().split()
        )
    },
    "HTML": lambda sample_text, rng: {
        "text": f'<div class="post"><p>{sample_text()}&nbsp;<a href="/p/{rng.random()}">{sample_text()}</a></p></div>'
    },
    "Cyrillic": lambda sample_text, _: {"text": _transliterate_to_cyrillic(f"{sample_text()} {sample_text()}")},
    "wide records": lambda sample_text, rng: (
        {"text": sample_text()}
        | {f"part{n}": {"n": rng.randrange(999), "tags": ["a", "b"], "on": True} for n in range(30)}
    ),
}


def make_text_type_file(text_type: str, byte_count: int) -> Path:
    """Return a file of about `byte_count` bytes of records from `RECORD_FACTORIES[text_type]`."""

    def generate_records() -> Iterator[dict[str, object]]:
        rng, size = random.Random(0), 0
        while size < byte_count:
            record = RECORD_FACTORIES[text_type](lambda: rng.choice(load_sentences()), rng)
            size += len(str(record).encode())
            yield record

    return _write_records(f"{text_type.replace(' ', '-')}-{byte_count}.jsonl", generate_records())
