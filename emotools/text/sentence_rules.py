"""Where an English sentence ends. emo-split and every scorer use these rules.

A chunk is a run of characters between spaces. A sentence ends between two chunks where the `Ending` of the first is
greater than the `Opening` of the second. Both depend on one chunk alone, so they can be cached.
"""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache, partial
from typing import Any

from emotools.kernels.sentences import split_paragraph
from emotools.text.languages import ENGLISH, get_language
from emotools.text.memo import Memo
from emotools.text.normalization import compile_unicode_pattern, normalize_text, strip_urls
from emotools.text.token_rules import EMOTICON, TITLES


class Ending(IntEnum):
    NONE = 0
    INITIAL = 1  # "J.", "p.m."
    WEAK = 2  # "etc.", "well...", 'Go!"'
    STRONG = 3


class Opening(IntEnum):
    FUNCTION_WORD = 0  # capitalised: "The", "We"
    OTHER = 1
    LOWER_CASE = 2  # also a number or a handle
    ATTACHED = 3  # an emoticon, emoji, link or closing punctuation belongs to the sentence before it


# In lower case these are ordinary words, or stand for something else.
_CAPITALIZED_TITLES = "Adm Capt Cmdr Col Cpl Fr Ft Gen Gov Hon Lt Maj Messrs Mlle Mme Mt Pres Rep Rev Sen Sgt".split()
_ENDING_BY_ABBREVIATION = (
    dict.fromkeys([*TITLES, *_CAPITALIZED_TITLES, "approx", "cf", "viz"], Ending.NONE)
    | dict.fromkeys(["st", *"ABCDEFGHJKLMNOPQRSTUVWXYZ"], Ending.INITIAL)
    | dict.fromkeys(
        "etc esp incl lb lbs oz ft hr hrs mins yr yrs tbsp tsp pp vol Fig inc ltd corp Co Bros jr sr dept govt ave "
        "blvd Jan feb Apr aug Sep sept oct nov dec".split(),
        Ending.WEAK,
    )
)
# Words whose full stop these rules treat specially.
SPECIAL_WORDS = frozenset({"no", *map(str.lower, _ENDING_BY_ABBREVIATION)})

_OPENERS = "\"'([*_"
_REVERSED_TAIL = re.compile(r"[\W_]*+")
_TERMINATOR = re.compile(r"([.!?]++)([\"')\]*_]*+)([^.!?]*+)$")
_MAX_TAIL_LENGTH = 200  # bounds the search for a terminator
_DOTTED_ACRONYM = re.compile(r"(?:[A-Za-z]\.){1,9}[A-Za-z]")
# A short cut: no emoticon or link starts like this.
_LOWER_CASE_START = re.compile(r"[a-z]{2}[a-z'-]*+[^\w\s/]*+$|\d[\d,.%]*+$")
_FIRST_WORD = re.compile(r"[^\W_]++\.?")
_HAS_INNER_TERMINATOR = re.compile(r"[.!?][A-Z]|[\u3002\uff01\uff1f]")
_INNER_TERMINATOR = re.compile(
    r"(?<![A-Za-z])([A-Za-z]++)[.!?]++(?=[A-Z][a-z])"
    r"|[\u3002\uff01\uff1f][\u3002\uff01\uff1f\u300d\u300f\u201d\uff09]*+(?=\w)"
)


@cache
def _get_attached_pattern(is_ascii: bool) -> Any:
    symbols = rf"""{EMOTICON} | [xX]D+ | [.!?)\]]"""
    if is_ascii:
        return re.compile(f"(?: {symbols} )*+", re.VERBOSE)
    emoji_parts = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\p{Cf}]"
    return compile_unicode_pattern(f"(?x)(?: {symbols} | {emoji_parts} )*+")


def _get_abbreviation_ending(word: str) -> Ending | None:
    return _ENDING_BY_ABBREVIATION.get(word, _ENDING_BY_ABBREVIATION.get(word.lower()))


def is_abbreviation(chunk: str) -> bool:
    """Whether a normalised `chunk` is an abbreviation with its full stop."""
    return chunk.endswith(".") and _get_abbreviation_ending(chunk[:-1].lstrip(_OPENERS)) is not None


def get_ending(chunk: str) -> Ending:
    """How strongly a normalised `chunk` ends a sentence."""
    if chunk[-1:].isalnum():
        return Ending.NONE
    tail_length = _REVERSED_TAIL.match(chunk[:-_MAX_TAIL_LENGTH:-1]).end()  # type: ignore[union-attr]
    if not (match := _TERMINATOR.search(chunk, len(chunk) - tail_length)):
        return Ending.NONE
    (terminator, closers, rest), stem = match.groups(), chunk[: match.start()].lstrip(_OPENERS)
    if rest.strip() and not _get_attached_pattern(rest.isascii()).fullmatch(rest.strip()):  # 'Go!",' or "-.-"
        return Ending.NONE
    if terminator == "." and not closers:
        if (ending := _get_abbreviation_ending(stem)) is not None:
            return ending
        if _DOTTED_ACRONYM.fullmatch(stem):
            return Ending.INITIAL
    is_ellipsis = len(terminator) > 1 and not terminator.strip(".")
    return Ending.WEAK if closers or is_ellipsis or chunk == "No." else Ending.STRONG


def get_opening(chunk: str) -> Opening:
    """How strongly a normalised `chunk` continues the sentence before it."""
    if chunk.startswith("@") or _LOWER_CASE_START.match(chunk):
        return Opening.LOWER_CASE
    if not (chunk := strip_urls(chunk).strip()) or _get_attached_pattern(chunk.isascii()).fullmatch(chunk):
        return Opening.ATTACHED
    word = match[0] if (match := _FIRST_WORD.search(chunk)) else ""
    if word[:1].islower() or word[:1].isdigit():
        return Opening.LOWER_CASE
    word = word if word[1:] == "." else word.removesuffix(".")  # "A." is an initial
    return Opening.FUNCTION_WORD if word.lower() in get_language(ENGLISH).stop_words else Opening.OTHER


def find_inner_boundaries(chunk: str) -> list[int]:
    """The offsets at which a sentence starts inside a raw `chunk`, as in "good.Then" and in scripts without spaces."""
    if not _HAS_INNER_TERMINATOR.search(chunk):
        return []
    matches = list(_INNER_TERMINATOR.finditer(chunk))
    if not matches or strip_urls(chunk) != chunk:
        return []
    words = (match[1] for match in matches)
    return [
        match.end()
        for match, word in zip(matches, words, strict=True)
        if not word or (len(word) > 1 and _get_abbreviation_ending(word) is None)
    ]


def _classify_start(chunk: str) -> Opening:
    """Return the opening of a raw `chunk`."""
    return get_opening(normalize_text(chunk).strip())


def _classify_end(chunk: str) -> tuple[Ending, list[int]]:
    """Return the ending and the inner boundaries of a raw `chunk`."""
    return get_ending(normalize_text(chunk).strip()), find_inner_boundaries(chunk)


# Returns the sentences of a paragraph, each with the white space after it.
split_english_paragraph: Callable[[str], list[str]] = partial(
    split_paragraph, Memo(_classify_end), Memo(_classify_start), int(Opening.ATTACHED)
)
