"""Sentences from templates, which show each affect word in constructions that real text has too seldom.

No template may repeat the wording of a test; `held_out.overlaps_test_case` rejects the texts that do so by chance.
"""

import random
import re
from collections.abc import Iterator

from training.word_lists import load_affect_words

# Alternatives are separated by "|".
SLOT_VALUES = {
    "person_is": "I'm|I felt|I feel|we were|we're|he seemed|she looked|he's|you sound|my neighbour was|the kids are"
    "|our driver was|I've been|Dad got|the audience seemed|I got|I am feeling|her parents were|I was",
    "person_is_not": "I'm not|I didn't feel|I don't feel|we weren't|we aren't|he didn't seem|she isn't|he was not"
    "|you don't sound|my neighbour wasn't|the kids are not|I haven't been|I was never|I'm no longer|nobody seemed"
    "|none of us felt|no one here is|I'm not at all|I'm not really|she was hardly|we're far from|I was not|im not",
    "person": "I|we|she|my uncle|the locals|our customers|people|you|he|most of us",
    "person_does_not": "I don't|we didn't|she doesn't|my uncle never did|the locals won't|people no longer|I can't"
    "|you shouldn't|he did not|I do not|not one of us could|we hardly|I would never|no one will",
    "thing": "the lecture|this update|our flat|the ferry ride|that episode|the new schedule|their reply|the ending"
    "|my shift|the interview|this keyboard|the exam|the soundtrack|your essay|the delivery|last weekend|the campsite"
    "|the checkout|his speech|the wedding|this neighbourhood|the second half|the repair|her performance|it|this",
    "is": "is|was|seems|has been|turned out|looked|felt",
    "is_not": "isn't|wasn't|is not|was not|doesn't seem|was never|is hardly|wasn't that|isn't exactly|was anything but"
    "|is by no means|wasn't even|is not too|was not very|is far from|wasn't remotely",
    "degree": "very|extremely|so|really|incredibly|absolutely|totally|quite|rather|slightly|somewhat|utterly|a bit"
    "|a little|pretty|super|deeply|kind of|completely|seriously|truly|too|mildly|beyond|thoroughly|fairly",
    "strong_degree": "terribly|awfully|insanely|ridiculously|painfully|shockingly|amazingly|wonderfully|damn|crazy"
    "|dreadfully|horribly|perfectly|stupidly|frighteningly|spectacularly|brutally|disgustingly|remarkably|bloody",
    "absence": "no|no more|zero|not a hint of|hardly any|no sign of|never any|less|an end to|no further|little",
    "presence": "more|so much|constant|a lot of|nothing but|pure|some|yet more|total|plenty of|real|endless",
    "ended": "is over|has stopped|is gone|has finally ended|went away|has eased|faded|is behind us|never came",
    "continues": "is back|goes on|keeps growing|has begun|never stops|won't go away|has spread|returned|is still here",
    "time": "today|lately|since June|at work|at home|so far|tonight|all year|on the way back|around here|right now",
    "end": ".|.|.|.|||!",
}
TEMPLATES = {
    "adjectives": (
        "{person_is} {word}{end}",
        "{person_is} {word} about {thing}{end}",
        "{person_is} {degree} {word}{end}",
        "{person_is_not} {word}{end}",
        "{person_is_not} {word} {time}{end}",
        "{person_is_not} {word}, just {other}{end}",
        "{thing} {is} {word}{end}",
        "{thing} {is} {degree} {word}{end}",
        "{thing} {is} {strong_degree} {word}{end}",
        "{thing} {is_not} {word}{end}",
        "{thing} {is} {word}, but {thing} {is} {other}{end}",
        "{thing} {is_not} {word}, {thing} {is} {other}{end}",
        "{person} used to be {word}{end}",
        "{person} could not have felt more {word}{end}",
        "{person} had never seen anything so {word}{end}",
        "{thing} {is} nothing if not {word}{end}",
        "{thing} {is} little short of {word}{end}",
        "{person_does_not} think {thing} {is} {word}{end}",
    ),
    "verbs": (
        "{person} really {word} {thing}{end}",
        "{person} will {word} {thing}{end}",
        "{person_does_not} {word} {thing}{end}",
        "{person_does_not} {word} anyone{end}",
        "{thing} made me {word}{end}",
    ),
    "nouns": (
        "{absence} {word} {time}{end}",
        "{presence} {word} {time}{end}",
        "the {word} {ended}{end}",
        "the {word} {continues}{end}",
        "{person} got through {thing} without any {word}{end}",
        "{thing} {is} nothing less than {word}{end}",
        "{thing} brought {presence} {word} and {absence} {other}{end}",
    ),
}


def fill_template(template: str, rng: random.Random, **fixed_values: str) -> str:
    """Replace each {slot} of `template` with its entry in `fixed_values`, or else with a random one of SLOT_VALUES."""

    def choose_value(match: re.Match[str]) -> str:
        return fixed_values[match[1]] if match[1] in fixed_values else rng.choice(SLOT_VALUES[match[1]].split("|"))

    return capitalize_first(re.sub(r"\{(\w+)\}", choose_value, template))


def capitalize_first(text: str) -> str:
    """Upper-case the first character and leave the others."""
    return text[:1].upper() + text[1:]


def generate_template_texts(word_counts: dict[str, int], rng: random.Random) -> Iterator[str]:
    """An endless stream of filled templates; a word's probability grows with the root of its `word_counts` entry."""
    while True:
        for table, templates in TEMPLATES.items():
            words = load_affect_words(table)
            weights = [(word_counts.get(word, 0) + 10) ** 0.5 for word in words]
            sample = iter(rng.choices(words, weights, k=200 * len(templates)))
            for template in templates * 100:
                yield fill_template(template, rng, word=next(sample), other=next(sample))
