"""Paraphrases of corpus texts, which inherit their labels. They show constructions that real text has too seldom."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from training.held_out import overlaps_test_case
from training.labelled import is_trainable
from training.templates import SLOT_VALUES, capitalize_first
from training.word_lists import load_affect_words

SOURCE_GENRES = {"synthetic", "synthetic-wide", "posts", "anecdotes", "dynasent", "hutto", "goemotions", "emobank"}
SOURCE_GENRES |= {"tatoeba", "diaries", "templates", "degree", "negation", "word-swap", "joined"}
MAX_SOURCE_LENGTH = 110
# The factor by which an added intensifier multiplies the labels.
INTENSIFIER_FACTOR = 1.15

_INTENSIFIERS = "very|really|so|extremely|incredibly|absolutely|totally|utterly|truly|super|completely|seriously"
_COPULA = r"(?:\b(?:is|was|are|were|am|been|feel|felt)|'m|'re)"
_ADJECTIVE = r"(?P<adjective>[a-z]+)\b"
_UNNEGATED = r"(?!.*(?:\b(?:not|no|never|nobody|none|nothing|hardly)\b|n't))"


class Rule(NamedTuple):
    """Replaces a match of `pattern` with one of `templates`, for about one in `interval` texts of the corpus."""

    pattern: str
    templates: str  # separated by "|"
    interval: int
    factor: float = 1.0


RULES = (
    # A negator that is emphatic.
    Rule(
        rf"^{_UNNEGATED}(?P<head>.*{_COPULA}) (?:{_INTENSIFIERS}) {_ADJECTIVE}",
        "{head} nothing less than {adjective}|{head} nothing but {adjective}|{head} nothing if not {adjective}"
        "|{head} little short of {adjective}|{head} more than {adjective}|{head} more than a little {adjective}"
        "|{head} without a doubt {adjective}|{head} no doubt {adjective}",
        250,
    ),
    Rule(
        rf"^(?P<head>I|We|They|You)(?:'m|'re| am| are| feel| was| were) (?:{_INTENSIFIERS}) {_ADJECTIVE}",
        "{head} have never been more {adjective}|{head}'ve never felt so {adjective}|{head} had never been this "
        "{adjective}|{head} couldn't be more {adjective}|{head} could not have been more {adjective}"
        "|{head} can't help feeling {adjective}|{head} haven't ever been so {adjective}",
        300,
    ),
    Rule(
        rf"^(?P<head>The \w+|This \w+|This|It|That|He|She) (?P<verb>is|was) (?:{_INTENSIFIERS}) {_ADJECTIVE}(?=[.!]*$)",
        "I can't believe how {adjective} {head} {verb}|{head} couldn't have been more {adjective}|You have no idea how "
        "{adjective} {head} {verb}|{head} has never been so {adjective}|Words cannot say how {adjective} {head} {verb}"
        "|{head} never fails to be {adjective}|Nothing {verb} more {adjective} than {head}",
        300,
    ),
    # A negation that ends with its clause.
    Rule(
        r"^(?P<head>(?:I|The|This|It|We|My|That|They|What)\b.*)",
        "Not gonna lie, {head}|No joke, {head}|No, {head}|Make no mistake, {head}|There's no denying that {head}"
        "|I don't know why but {head}|I won't lie {head}|No doubt about it, {head}|I don't usually post, but {head}"
        "|I can't explain it, {head}|I haven't said it before and {head}|If I'm not mistaken {head}",
        150,
    ),
    # Other forms of negation.
    Rule(
        rf"(?P<head>\b(?:is|was|are|were))(?: not|n't) (?:very |that |too )?{_ADJECTIVE}",
        "{head} far from {adjective}|{head} anything but {adjective}|{head} by no means {adjective}"
        "|{head} nowhere near {adjective}|{head} not exactly {adjective}|{head} not what I'd call {adjective}"
        "|{head} less than {adjective}|{head} not the most {adjective}|{head} not in the least {adjective}",
        200,
    ),
    # An intensifier that is a strong word itself.
    Rule(
        rf"\b(?:{_INTENSIFIERS}) {_ADJECTIVE}",
        "|".join(
            f"{word} {{adjective}}"
            for word in f"{SLOT_VALUES['strong_degree']}|dead|fucking|freaking|hella|wicked|scarily|madly|stunningly"
            "|devastatingly|outrageously|absurdly|criminally|fantastically|beautifully|exceptionally".split("|")
        ),
        120,
    ),
    # An intensifier never weakens.
    Rule(
        rf"^{_UNNEGATED}(?P<head>(?:\S+ ){{0,2}}\S*?{_COPULA}) {_ADJECTIVE}(?=[.!]*$)",
        "|".join(f"{{head}} {word} {{adjective}}" for word in _INTENSIFIERS.split("|")),
        80,
        INTENSIFIER_FACTOR,
    ),
    # Posts often lack the punctuation between clauses.
    Rule(r"(?<=[a-z])[,.;] (?=[A-Za-z])", " ", 50),
)


class Paraphrase(NamedTuple):
    text: str
    source_index: int
    label_factor: float


def generate_paraphrases(genres: list[str], texts: list[str]) -> Iterator[Paraphrase]:
    """Distinct trainable paraphrases of `texts`, each of which has an entry in `genres`."""
    rng, adjectives, seen_texts = random.Random(0), set(load_affect_words("adjectives")), set(texts)
    indices = [
        index for index, text in enumerate(texts) if genres[index] in SOURCE_GENRES and len(text) <= MAX_SOURCE_LENGTH
    ]
    for rule in RULES:
        search, templates = re.compile(rule.pattern).search, rule.templates.split("|")
        matches = [
            (index, match)
            for index in indices
            if (match := search(texts[index]))
            and ("adjective" not in match.re.groupindex or match["adjective"] in adjectives)
        ]
        for index, match in rng.choices(matches, k=len(texts) // rule.interval) if matches else ():
            fields = match.groupdict()
            if match.start() == 0 and "head" in fields and not re.match(r"I\b", fields["head"]):
                fields["head"] = fields["head"][0].lower() + fields["head"][1:]
            replacement = rng.choice(templates).format_map(fields)
            text = capitalize_first(match.string[: match.start()] + replacement + match.string[match.end() :])
            if text not in seen_texts and not overlaps_test_case(text) and is_trainable(text):
                seen_texts.add(text)
                yield Paraphrase(text, index, rule.factor)
