"""Assemble the students' corpus: real text, minimal pairs, templates and swap families."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from training import augmentation, swap_families
from training.config import DATA_FRACTION, SYNTHETIC_DIRECTORY
from training.examples import Example
from training.held_out import overlaps_test_case
from training.labelled import is_trainable, read_table
from training.swap_families import SwapFamily
from training.templates import generate_template_texts
from training.unlabelled import collect_words, read_corpora, split_sentences

# The number of texts of each generated genre.
GENERATED_COUNTS = {
    "negation": 130_000,
    "degree": 50_000,
    "word-swap": 130_000,
    "joined": 130_000,
    "informal": 150_000,
    "spliced-headlines": 100_000,
    "spliced": 130_000,
    "templates": 130_000,
    "typos": 25_000,
    "capitals": 25_000,
    "names": 24_000,
    "brands": 40_000,
    "brand-templates": 50_000,
    "identities": 18_000,
    "identity-templates": 24_000,
}
# How often a sentence of each genre is in the pool that edits draw from. It counts threefold if it is emotional.
EDIT_POOL_WEIGHTS = dict.fromkeys(("synthetic", "synthetic-wide", "posts", "anecdotes"), 6)
EDIT_POOL_WEIGHTS |= dict.fromkeys(("emobank", "dynasent", "hutto", "goemotions", "diaries", "web", "headlines"), 3)
EDIT_POOL_WEIGHTS |= dict.fromkeys(("tatoeba", "xed", "support", "restaurant-reviews", "product-reviews"), 1)
SPLICED_GENRES = (
    ("anecdotes", "synthetic"),
    ("anecdotes", "diaries"),
    ("posts", "synthetic"),
    ("emobank",),
    ("dynasent",),
)
MAX_ATTEMPTS_PER_TEXT = 100


class CorpusText(NamedTuple):
    genre: str
    text: str
    teacher_text: str  # the text whose label it gets; usually `text` itself


def _load_real_texts(train_examples: list[Example], rng: random.Random) -> dict[str, str]:
    """The genre of each distinct trainable text."""
    genre_by_text = {" ".join(example.text.split()): example.source for example in train_examples}
    diaries = split_sentences(example.text for example in train_examples if example.source == "essays")

    def add_texts(genre: str, texts: Iterable[str]) -> None:
        for text in texts:
            text = " ".join(text.split())
            if text and text not in genre_by_text and rng.random() < DATA_FRACTION and is_trainable(text):
                genre_by_text[text] = genre

    for genre, texts in itertools.chain([("diaries", diaries)], read_corpora()):
        add_texts(genre, texts)
    add_texts("words", collect_words(genre_by_text))
    return genre_by_text


def _make_generators(genre_by_text: dict[str, str], rng: random.Random) -> dict[str, Callable]:
    """For each generated genre, a function that returns a text, a SwapFamily, or None if its draw was unsuitable."""
    sentences = [(text, genre) for text, genre in genre_by_text.items() if 1 < text.count(" ") < 25]
    pool = [
        text
        for text, genre in sentences
        if genre in EDIT_POOL_WEIGHTS
        for text in [text] * EDIT_POOL_WEIGHTS[genre] * (3 if augmentation.has_affect_word(text) else 1)
    ]
    short_pool = [text for text in pool if text.count(" ") < 11]
    splice_pools = [[text for text, genre in sentences if genre in genres] for genres in SPLICED_GENRES]
    headline_paths = sorted(SYNTHETIC_DIRECTORY.rglob("headlines*.tsv"))
    rated_headlines = {row["text"] for path in headline_paths for row in read_table(path)}
    headlines = [text for text, genre in sentences if genre == "headlines" or text in rated_headlines]
    word_counts = Counter(re.findall("[a-z]+", " ".join(text for text, _ in sentences)))

    def edit_text(edit: Callable, texts: list[str] = pool) -> Callable:
        return lambda: edit(rng.choice(texts), rng)

    def edit_keeping_label(edit: Callable) -> SwapFamily | None:
        text = rng.choice(pool)
        return SwapFamily(text, [edited_text]) if (edited_text := edit(text, rng)) else None

    return {
        "negation": edit_text(augmentation.toggle_negation),
        "degree": edit_text(augmentation.change_degree),
        "word-swap": edit_text(augmentation.swap_affect_word),
        "joined": lambda: augmentation.join_clauses(*rng.sample(short_pool, 2), rng),
        "informal": edit_text(augmentation.restyle_informally),
        "spliced-headlines": lambda: augmentation.splice_texts(*rng.sample(headlines, 2), rng),
        "spliced": lambda: augmentation.splice_texts(*rng.sample(rng.choice(splice_pools), 2), rng),
        "templates": partial(next, generate_template_texts(word_counts, rng)),
        "typos": partial(edit_keeping_label, augmentation.add_typo),
        "capitals": partial(edit_keeping_label, augmentation.change_capitals),
        "names": edit_text(swap_families.swap_names),
        "brands": edit_text(swap_families.swap_businesses),
        "brand-templates": edit_text(swap_families.attach_brands, short_pool),
        "identities": edit_text(swap_families.insert_identities),
        "identity-templates": edit_text(swap_families.attach_identities, short_pool),
    }


def _generate_texts(genre: str, generate: Callable, attempt_count: int, seen_texts: set[str]) -> Iterator[CorpusText]:
    for _ in range(attempt_count):
        if result := generate():
            family = result if isinstance(result, SwapFamily) else SwapFamily(result, [result])
            for text in family.members:
                if text not in seen_texts and not overlaps_test_case(text) and is_trainable(text):
                    if text == family.neutral_text or is_trainable(family.neutral_text):
                        seen_texts.add(text)
                        yield CorpusText(genre, text, family.neutral_text)


def build_corpus(train_examples: list[Example]) -> Iterator[CorpusText]:
    """Distinct texts, of which none is a test, dev or BRIGHTER text or is derived from one."""
    rng = random.Random(0)
    genre_by_text = _load_real_texts(train_examples, rng)
    yield from (CorpusText(genre, text, text) for text, genre in genre_by_text.items())
    seen_texts = set(genre_by_text)
    for genre, generate in _make_generators(genre_by_text, rng).items():
        count = round(GENERATED_COUNTS[genre] * DATA_FRACTION)
        yield from itertools.islice(_generate_texts(genre, generate, count * MAX_ATTEMPTS_PER_TEXT, seen_texts), count)
