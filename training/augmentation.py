"""Minimal pairs: edits of real sentences, which the teachers label as they do the originals.

Each function takes a sentence and a random generator, and returns None where its edit does not apply.
"""

import random
import re
from functools import cache

from training.templates import SLOT_VALUES, capitalize_first
from training.word_lists import load_affect_words

DEGREE_WORDS = [*SLOT_VALUES["degree"].split("|") * 4, *SLOT_VALUES["strong_degree"].split("|")]
CONJUNCTIONS = (
    *("{a}, but {b}", "{a} but {b}") * 3,
    *("{a}, and {b}", "{a} and {b}", "{a}, {b}", "{a}, {b}", "{a}; {b}", "{a} - {b}", "{a}, so {b}"),
    *("Although {a}, {b}", "Even though {a}, {b}", "{a}, though {b}", "{a}, yet {b}", "{a} because {b}"),
    *("{a}. {B}", "{a}. {B}", "{a}! {B}", "{a}. But {b}", "{a}. However, {b}", "{a}... {b}"),
)
INFORMAL_SPELLINGS = dict(
    pair.split(":")
    for pair in """you:u your:ur you're:ur are:r please:pls thanks:thx because:cuz people:ppl really:rly so:sooo
    tonight:tonite though:tho with:w/ to:2 what:wat love:luv okay:ok about:abt tomorrow:tmrw the:teh yes:yeah
    no:nooo very:v something:smth just:jus night:nite good:gud probably:prob""".split()
)
COMMON_SYMBOLS = ":) :( :D ;) :P <3 :/ :'( =) xD -_- lol omg haha ugh smh wtf yay sigh".split()
COMMON_SYMBOLS += "😂 😭 😍 😊 😡 🙄 ❤ 👍 😢 🔥".split()
ENDINGS = ("", "", "", ".", "!", "!", "!!", "!!!", "!!!!!!", "...", "..", "?", "?!")

_WORD = re.compile(r"[A-Za-z']+")
_DEGREE_WORD = re.compile(rf"\b(?:{'|'.join(dict.fromkeys(DEGREE_WORDS))}) $")
_POSITIVE_FORMS = {"can't": "can", "cannot": "can", "won't": "will", "ain't": "is", "no": "some", "nobody": "everyone"}
_POSITIVE_FORMS |= {"nothing": "everything", "never": "always", "without": "with", "none": "all", "not": ""}
_NEGATIVE_FORMS = {word: (f"{word} not", f"{word}n't") for word in "is are was were would should could".split()}
_NEGATIVE_FORMS |= {word: (f"{word} not",) for word in "am i'm it's that's he's she's we're they're you're".split()}
_NEGATIVE_FORMS |= {"can": ("can't", "cannot"), "will": ("won't", "will never"), "always": ("never",)}
_NEGATIVE_FORMS |= {"everyone": ("no one",), "everybody": ("nobody",), "everything": ("nothing",)}
_NEGATABLE_VERBS = "like love hate want feel enjoy think recommend trust regret miss need care appreciate mind".split()
_NEGATIVE_FORMS |= {verb: (f"don't {verb}", f"do not {verb}", f"never {verb}") for verb in _NEGATABLE_VERBS}
_NEGATIVE_FORMS |= {f"{verb}d": (f"didn't {verb}", f"never {verb}d") for verb in ("like", "love", "hate")}


@cache
def _load_word_set(*tables: str) -> frozenset[str]:
    return frozenset(word for table in tables for word in load_affect_words(table))


def has_affect_word(text: str) -> bool:
    """Whether `text` has a word of the affect database."""
    return not _load_word_set("adjectives", "adverbs", "nouns", "verbs").isdisjoint(_WORD.findall(text.lower()))


def _find_affect_words(text: str, table: str) -> list[re.Match[str]]:
    words = _load_word_set(table)
    return [match for match in _WORD.finditer(text) if match[0].lower() in words]


def replace_match(match: re.Match[str], replacement: str) -> str:
    """The searched string with `replacement` for `match`, keeping an initial capital and correcting "a" and "an"."""
    prefix, suffix = match.string[: match.start()], match.string[match.end() :]
    if not replacement:
        return prefix + suffix.lstrip()
    if prefix.endswith((" a ", " an ")):
        prefix = prefix[: prefix.rindex(" a")] + (" an " if replacement[0].lower() in "aeiou" else " a ")
    return prefix + (capitalize_first(replacement) if match[0][0].isupper() else replacement) + suffix


def toggle_negation(text: str, rng: random.Random) -> str | None:
    """Remove the first negation, or add one if there is none."""
    matches = [(match, match[0].lower()) for match in _WORD.finditer(text)]
    for match, word in matches:
        if word in _POSITIVE_FORMS or word.endswith("n't"):
            return replace_match(match, _POSITIVE_FORMS.get(word, word.removesuffix("n't")))
    for match, word in matches:
        if word in _NEGATIVE_FORMS:
            return replace_match(match, rng.choice(_NEGATIVE_FORMS[word]))
    return None


def change_degree(text: str, rng: random.Random) -> str | None:
    """Put an intensifier or a downtoner before an affect adjective, or remove the one that is there."""
    if not (matches := _find_affect_words(text, "adjectives")):
        return None
    match = rng.choice(matches)
    if degree := _DEGREE_WORD.search(text, 0, match.start()):
        return replace_match(degree, "")
    return replace_match(match, f"{rng.choice(DEGREE_WORDS)} {match[0].lower()}")


def swap_affect_word(text: str, rng: random.Random) -> str | None:
    """Replace an affect word with a random one of its part of speech, which gives rare words real contexts."""
    table = rng.choice(("adjectives", "adjectives", "adjectives", "nouns", "verbs", "adverbs"))
    matches = _find_affect_words(text, table)
    return replace_match(rng.choice(matches), rng.choice(load_affect_words(table))) if matches else None


def restyle_informally(text: str, rng: random.Random) -> str:
    """Rewrite as on social media: spelling, case, final punctuation, and an emoji, emoticon or hashtag."""
    words = text.rstrip(".!? ").split() or [text]
    if rng.random() < 0.35:
        words = [INFORMAL_SPELLINGS.get(word, word) if rng.random() < 0.6 else word for word in map(str.lower, words)]
        words = [word.replace("'", "") for word in words]
    if (case_draw := rng.random()) < 0.1:
        words = [word.upper() for word in words]
    elif case_draw < 0.22:
        index = rng.randrange(len(words))
        words[index] = words[index].upper()
    symbol_table = rng.choice(("emoji", "emoji", "emoticons", "interjections", "abbreviations"))
    symbols = (rng.choice(COMMON_SYMBOLS), rng.choice(load_affect_words(symbol_table)))
    symbol = rng.choices(("", *symbols, f"#{rng.choice(load_affect_words('adjectives'))}"), (10, 5, 4, 1))[0]
    return f"{' '.join(words)}{rng.choice(ENDINGS)} {symbol}".strip()


def add_typo(text: str, rng: random.Random) -> str | None:
    """Drop, repeat or transpose a letter of a long word."""
    if not (matches := [match for match in _WORD.finditer(text) if len(match[0]) > 5]):
        return None
    match = rng.choice(matches)
    index = rng.randrange(2, len(match[0]) - 1)
    head, letter, tail = match[0][:index], match[0][index], match[0][index + 1 :]
    return replace_match(match, head + rng.choice((tail, letter * 2 + tail, tail[0] + letter + tail[1:])))


def change_capitals(text: str, rng: random.Random) -> str | None:
    """Capitalise one affect word or every word, which changes no emotion."""
    if rng.random() < 0.3:
        return " ".join(map(capitalize_first, text.split()))
    matches = _find_affect_words(text, rng.choice(("adjectives", "nouns", "verbs")))
    return replace_match(match := rng.choice(matches), match[0].capitalize()) if matches else None


def join_clauses(first: str, second: str, rng: random.Random) -> str:
    """Join two sentences with a conjunction or punctuation."""
    a, b = (text if re.match(r"I\b", text) else text[0].lower() + text[1:] for text in (first, second))
    return capitalize_first(rng.choice(CONJUNCTIONS).format(a=a.rstrip(".!? "), b=b, B=second))


def splice_texts(first: str, second: str, rng: random.Random) -> str:
    """The start of `first` and the end of `second`: new contexts for the words of a genre with few texts."""
    fraction, first_words, second_words = rng.uniform(0.3, 0.7), first.split(), second.split()
    head, tail = first_words[: round(fraction * len(first_words))], second_words[round(fraction * len(second_words)) :]
    return " ".join(head + tail)
