"""What the tokeniser knows of each language: case, function words, and which words are common in English."""

import unicodedata
from dataclasses import dataclass
from functools import cache

from emotools.arrays import DATA_DIRECTORY
from emotools.errors import UsageError

ENGLISH = "en"
_NO_ACCENTS = dict.fromkeys(range(0x300, 0x370))


@dataclass(frozen=True)
class Language:
    code: str
    negators: frozenset[str]
    contrasts: frozenset[str]
    stop_words: frozenset[str]


def fold_case(text: str, code: str) -> str:
    """Lower case in which STRASSE equals Straße, and Turkish keeps its dotted and dotless i apart."""
    if code == "tr":
        text = text.replace("I", "\u0131")
    if text.isascii():
        return text.lower()
    return text.replace("\u0130", "i").lower().replace("ß", "ss")


def strip_accents(word: str) -> str:
    return unicodedata.normalize("NFD", word).translate(_NO_ACCENTS)


@cache
def _load_function_words() -> dict[str, list[str]]:
    rows = (DATA_DIRECTORY / "function-words.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return {code: cells for code, *cells in (row.split("\t") for row in rows)}


def get_language_codes() -> list[str]:
    return sorted(_load_function_words())


@cache
def get_language(code: str) -> Language:
    """Return the language of a `code` such as "de" or "pt-BR"."""
    code = code.lower().replace("_", "-").partition("-")[0]
    if code not in _load_function_words():
        raise UsageError(f'no language "{code}"; `lang` takes: {" ".join(get_language_codes())}')
    return Language(code, *(frozenset(fold_case(cell, code).split()) for cell in _load_function_words()[code]))


@cache
def get_english_ranks() -> dict[str, int]:
    """The frequency rank of each common English word, from 1."""
    words = (DATA_DIRECTORY / "english-words.txt").read_text(encoding="utf-8").split()
    return dict(zip(words, range(1, len(words) + 1), strict=True))


def get_foreign_function_words() -> set[str]:
    return {word for code, cells in _load_function_words().items() if code != ENGLISH for word in cells[-1].split()}
