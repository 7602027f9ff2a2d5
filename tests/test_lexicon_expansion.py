"""emo-lexicon expand."""

import json
import random

import pytest

from tests.cli_helpers import (
    get_json_records,
    make_text_records,
    run_shell,
    write_file,
)


@pytest.mark.parametrize("model", ["fast", "neural"])
def test_expansion_from_the_models(model):
    write_file("new.txt", "heartwarming\ngruesome\nlove\n")
    report = get_json_records(f"emo-lexicon expand anew --words new.txt --model {model} -o new.jsonl")
    warm, gruesome, love = get_json_records("cat new.jsonl")
    assert warm["valence"] > 1 and gruesome["valence"] < -1 and love["valence"] == 3.72
    assert report[0]["r"] > 0.8


def test_expansion_from_a_corpus():
    rng = random.Random(0)
    topics = [[f"{prefix}{letter}x" for letter in "bcdfghjklmnpqrstvwxz"] for prefix in ("ja", "nu")]
    write_file("corpus.jsonl", make_text_records(*(" ".join(rng.choices(topics[n % 2], k=8)) for n in range(400))))
    write_file(
        "seed.jsonl", [{"word": word, "valence": 3 - 6 * topic} for topic in (0, 1) for word in topics[topic][1:]]
    )
    write_file("new.txt", "jabx,nubx,absent")
    process = run_shell("emo-lexicon expand seed.jsonl --corpus corpus.jsonl --lang es --words new.txt")
    assert [json.loads(line) for line in process.stdout.splitlines()] == [
        {"word": "jabx", "valence": 3},
        {"word": "nubx", "valence": -3},
    ]
    assert json.loads(process.stderr.splitlines()[0])["r"] > 0.9 and b"absent" in process.stderr
