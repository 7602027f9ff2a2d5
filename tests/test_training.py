"""The data side of the training recipe: held-out texts, minimal pairs and swap families."""

import random

import pytest

from tests.cli_helpers import requires_data
from training import augmentation, held_out, swap_families
from training.config import DATA_DIRECTORY
from training.labelled import load_train_examples
from training.leak_check import find_leaked_texts

HELD_OUT_FILES = (
    "test/emobank.jsonl",
    "test/dynasent.jsonl.gz",
    "test/ewt-test.conllu.gz",
    "train/brighter-train.jsonl",
)


@requires_data
@pytest.mark.parametrize("file_name", [*HELD_OUT_FILES, "../cases.jsonl"])
def test_leak_check_finds_held_out_text_in_any_case_and_punctuation(file_name):
    is_cases = file_name.endswith("cases.jsonl")
    texts = held_out.load_case_texts() if is_cases else held_out.read_texts(DATA_DIRECTORY / file_name)
    variant = f" {texts[3].upper()}!"
    assert find_leaked_texts([variant, "a sentence of our own making"]) == [variant]


@requires_data
def test_leak_check_finds_held_out_sentence_inside_longer_text():
    sentence = next(text for text in held_out.read_texts(DATA_DIRECTORY / HELD_OUT_FILES[0]) if len(text) > 80)
    assert not held_out.may_train_on(f"A sentence of our own making. {sentence}")


@requires_data
def test_train_examples_exclude_brighter_and_test_texts():
    examples = load_train_examples()
    assert "brighter" not in {example.source for example in examples}
    assert not find_leaked_texts(example.text for example in examples)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("We didn't enjoy it.", "We did enjoy it."), ("It is not far.", "It is far."), ("I am late.", "I am not late.")],
)
def test_toggle_negation(text, expected):
    assert augmentation.toggle_negation(text, random.Random(0)) == expected


def test_brand_family_members_differ_only_in_the_brand():
    family = swap_families.swap_businesses("I rang the airline twice.", random.Random(0))
    assert family.neutral_text == f"I rang {swap_families.NEUTRAL_BRAND} twice."
    assert len(set(family.members)) == swap_families.FAMILY_SIZE
    assert all(text.startswith("I rang ") and text.endswith(" twice.") for text in family.members)
