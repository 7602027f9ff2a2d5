"""The rules of the tokeniser: a chunk between spaces is split into pieces, and each piece gives one or more tokens."""

import re
from functools import cache
from typing import Any

from emotools.kernels.flags import TokenFlag
from emotools.text.languages import ENGLISH, fold_case
from emotools.text.normalization import LINK_WORDS, compile_unicode_pattern, strip_urls
from emotools.text.word_normalization import (
    CONTRACTION_STEMS,
    ELONGATION,
    UNMARKED_CONTRACTIONS,
    collapse_elongation,
    expand_contraction,
    split_camel_case,
    split_run_together,
)

_CAPITALIZED, _ALL_CAPS, _ELONGATED = map(int, (TokenFlag.CAPITALIZED, TokenFlag.ALL_CAPS, TokenFlag.ELONGATED))

DASH = "\u2014"
TERMINATORS = frozenset({".", "!", "?", "..."})
CLAUSE_ENDS = TERMINATORS | {",", ";", ":", DASH}
TITLES = ("mr", "mrs", "ms", "dr", "prof", "st", "vs")
# The words of three or more ASCII letters that some rule names.
WORDS_WITH_RULES = frozenset({*UNMARKED_CONTRACTIONS, *CONTRACTION_STEMS, *LINK_WORDS, *TITLES, "xdd"})
_MAX_TERMINATOR_TOKENS = 3

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc"
EMOTICON = r"""
    (?: >?[:;=]['^-]? (?: \)++ | \(++ | D++ | [\]\[Pp/\\|*Oo@$S] | (?<!\d:)3 )
      | </?3++ | \^[_.-]*+\^ | [-T;Q>oO0xX*@=]_++[-T;Q<oO0xX*@=] | -\.- | >\.< | [oO]\.[oO] | \\o/
      | (?<!\S) (?: [()]-?[:=] | D: ) (?!\S)
    ) (?![A-Za-z0-9])
    | :-? (?: \)++ | \(++ ) (?= [A-Za-z] [^\s()]*+ (?!\)) )  # glued to the next word, unlike "note:(sic)"
"""
EMOJI = r"""
    \p{Regional_Indicator}{2}
  | \p{Extended_Pictographic} (?: [\p{Emoji_Modifier}\U000e0020-\U000e007f] | \u200d\p{Extended_Pictographic} )*+
"""
_REPEATS = re.compile(r"(.)\1+")
_LAUGHING_FACE = re.compile(r"[xX]D+")


def _build_piece_pattern(word: str, letter: str, *others: str) -> str:
    return rf"""
        {EMOTICON}
      | (?i: {"|".join(TITLES)} ) \. (?!\.) | (?: [A-Za-z]\. ){{2,}}+ (?![A-Za-z])
      | \d++ (?: [.,:]\d++ )++
      | (?<![\w&]) \# (?={letter}) {word} (?: _{word} )*+
      | {word} (?: (?: ' | (?: (?<=(?<!\w)[A-Za-z]) | (?<=(?<!\w)[A-Za-z]{{2}}) ) \*++ ) {word} )*+
      | [.!?]++ | [,;:\u2014] | --++ | (?<!\S)-(?!\S)
    """ + "".join(f"| {other}" for other in others)


@cache
def _get_piece_pattern(is_ascii: bool) -> Any:
    """ASCII needs no Unicode classes, and so can use the standard library, which is three times as fast."""
    if is_ascii:
        return re.compile(_build_piece_pattern("[A-Za-z0-9]++", "[A-Za-z]"), re.VERBOSE)
    word = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]] [[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]*+"
    pattern = _build_piece_pattern(word, r"\p{L}", rf"[{_UNSPACED}] \p{{M}}*+", EMOJI)
    return compile_unicode_pattern(f"(?xV1){pattern}")


def split_chunk(chunk: str) -> list[str]:
    """Return the pieces of a normalised `chunk`, without links and handles."""
    pieces: list[str] = _get_piece_pattern(chunk.isascii()).findall(strip_urls(chunk))
    return pieces


def _normalize_word(piece: str, lang: str) -> tuple[list[str], int]:
    word = fold_case(piece, lang)
    flags = (
        0 if piece == word else _ALL_CAPS if piece.isupper() and len(piece) > 1 else _CAPITALIZED * piece[0].isupper()
    )
    if ELONGATION.search(word):
        word, flags = collapse_elongation(word, lang), flags | _ELONGATED
    if lang != ENGLISH:
        # An apostrophe separates two words (l'amour), except in Ukrainian, where it is a letter.
        return [word] if lang == "uk" else word.split("'"), flags
    return expand_contraction(word) if "'" in word or word in UNMARKED_CONTRACTIONS else [word], flags


def _normalize_hashtag(tag: str, lang: str) -> list[str]:
    words = [word for part in split_camel_case(tag) for word in _normalize_word(part, lang)[0]]
    if lang != ENGLISH:
        return words
    return [word for run in words for part in split_run_together(run) for word in expand_contraction(part)]


def normalize_piece(piece: str, lang: str) -> tuple[list[str], int]:
    """Return the tokens of `piece` in the language `lang`, and their TokenFlag."""
    first = piece[0]
    if first in "xX" and _LAUGHING_FACE.fullmatch(piece):
        return ["xd"], 0
    if piece.isalnum():
        return _normalize_word(piece, lang)
    if first == "#":
        return _normalize_hashtag(piece[1:], lang), 0
    if first in ".!?":
        terminators = piece.replace(".", "")
        return list(terminators[:_MAX_TERMINATOR_TOKENS]) or ["." if piece == "." else "..."], 0
    if not piece.strip("-"):
        return [DASH], 0
    if first.isalnum() and "_" not in piece and not piece.endswith(":"):
        return _normalize_word(piece.removesuffix("."), lang)
    # An emoticon, an emoji or punctuation. ":)))" is an elongated ":)".
    symbol = _REPEATS.sub(r"\1", piece) if len(piece) > 2 and piece.isascii() else piece
    return [symbol.lower()], _ELONGATED * (symbol != piece)
