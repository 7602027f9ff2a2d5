"""Stage 1: detect emoticons, emoji, abbreviations and emphasis, and normalise the text for the parser."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from emotools.affect.database import ABBREVIATION, SYMBOL, Database
from emotools.affect.vectors import ZERO_VECTOR, Affect, Vector, scale_vector, select_dominant
from emotools.text.languages import ENGLISH
from emotools.text.token_rules import EMOJI, EMOTICON, normalize_piece
from emotools.text.word_normalization import ELONGATION

EXCLAMATION_FACTOR = 1.2
REPEATED_PUNCTUATION_FACTOR = 1.4
ALL_CAPS_FACTOR = 1.2
_SYMBOL = regex.compile(f"({EMOTICON}|{EMOJI})", regex.VERBOSE | regex.VERSION1)
_WORD = re.compile(r"(?<![\w'&/.-])#?\w+(?:/\w?)?(?![\w'&/-]|\.\w)|(?i:r\.i\.p\.?)")
_REPEATED_PUNCTUATION = re.compile(r"[!?]{2}")
_SKIN_TONES = dict.fromkeys(range(0x1F3FB, 0x1F400))


class Chunk(NamedTuple):
    """A whitespace-delimited string: its text without symbols and with abbreviations expanded, and its symbols."""

    parser_text: str
    symbols: tuple[Vector, ...] = ()


class SymbolDetector:
    """Converts whitespace-delimited strings to `Chunk`s through the cached `parse_chunk`."""

    def __init__(self, database: Database) -> None:
        self._symbols, self._abbreviations = database.vectors[SYMBOL], database.vectors[ABBREVIATION]
        self._expansions = database.expansions
        self.parse_chunk = lru_cache(maxsize=1 << 16)(self._parse_chunk)

    def _look_up_symbol(self, surface_form: str) -> Vector:
        base_form = surface_form.translate(_SKIN_TONES)
        forms = (
            base_form,
            re.sub(r"(.)\1+", r"\1", base_form),
            base_form.replace("-", "", 1),
            base_form.partition("\u200d")[0],
        )
        return next((self._symbols[form] for form in forms if form in self._symbols), ZERO_VECTOR)

    def _parse_chunk(self, chunk: str) -> Chunk:
        if (stripped := chunk.rstrip(".,!?")) in self._symbols or chunk in self._symbols:
            vector = self._symbols.get(chunk) or self._symbols[stripped]
            return Chunk("", (vector,) if any(vector) else ())
        symbols: list[Vector] = []

        def expand_word(match: re.Match[str]) -> str:
            surface_form = match[0]
            if surface_form[0] == "#" or ELONGATION.search(surface_form):
                normalized = " ".join(normalize_piece(surface_form, ENGLISH)[0])
                surface_form = normalized.upper() if surface_form.isupper() else normalized
            word = surface_form.lower()
            if any(vector := self._abbreviations.get(word, ZERO_VECTOR)):
                symbols.append(vector)
            # A capital letter on its own is an initial.
            return surface_form if len(word) == 1 and surface_form != word else self._expansions.get(word, surface_form)

        parts = [chunk] if chunk[:-1].isalpha() and chunk.isascii() else _SYMBOL.split(chunk)
        for index, part in enumerate(parts):
            if index % 2:  # split() puts the captured symbols at odd indices
                symbols.append(self._look_up_symbol(part))
                parts[index] = " "
            else:
                parts[index] = _WORD.sub(expand_word, part).strip("*_")
        return Chunk(" ".join("".join(parts).split()), tuple(filter(any, symbols)))


def read_symbol(vector: Vector, index: int) -> Affect:
    """Return the affect of an emoticon, emoji or abbreviation in the chunk at `index`."""
    return Affect(vector, read_symbol, (index, index))


def let_last_symbol_lead(symbols: Sequence[Affect]) -> Affect:
    """Return the strongest of the `symbols` whose top emotion is that of the last one."""

    def get_emotion_index(symbol: Affect) -> int:
        return symbol.vector.index(max(symbol.vector))

    last_emotion = get_emotion_index(symbols[-1])
    candidates = (symbol for symbol in reversed(symbols) if get_emotion_index(symbol) == last_emotion)
    dominant = max(candidates, key=lambda symbol: max(symbol.vector))
    return select_dominant(let_last_symbol_lead, dominant, *symbols) if len(symbols) > 1 else dominant


def strengthen_by_marks(affect: Affect, sentence: str) -> Affect:
    """Scale `affect` up if `sentence` contains "!" or repeated punctuation."""
    if _REPEATED_PUNCTUATION.search(sentence):
        return scale_vector(strengthen_by_marks, affect, REPEATED_PUNCTUATION_FACTOR)
    return scale_vector(strengthen_by_marks, affect, EXCLAMATION_FACTOR) if "!" in sentence else affect


def strengthen_by_capitals(affect: Affect, surface_form: str) -> Affect:
    """Scale `affect` up if `surface_form` is in upper case and longer than one character."""
    is_all_caps = surface_form.isupper() and len(surface_form) > 1
    return scale_vector(strengthen_by_capitals, affect, ALL_CAPS_FACTOR) if is_all_caps else affect
