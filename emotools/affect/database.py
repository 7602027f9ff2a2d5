"""The affect database: the shipped tables, extended or overridden by a user's entries."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from emotools.affect.vectors import ZERO_VECTOR, Vector
from emotools.arrays import DATA_DIRECTORY
from emotools.errors import DataError, RecordError
from emotools.number_parsing import parse_number
from emotools.scales import AAM, Scale
from emotools.text.normalization import normalize_text
from emotools.text.word_normalization import expand_contraction

CONTENT = ("adj", "adv", "verb", "noun")
INTERJECTION, SYMBOL, ABBREVIATION, MODIFIER = "interjection", "symbol", "abbreviation", "modifier"
# The checksum, and with it the scorer id, depends on the order of the tables.
_WORD_CLASS_BY_TABLE = {
    "adjectives": "adj",
    "adverbs": "adv",
    "verbs": "verb",
    "nouns": "noun",
    "interjections": INTERJECTION,
    "emoticons": SYMBOL,
    "emoji": SYMBOL,
    "abbreviations": ABBREVIATION,
    "modifiers": MODIFIER,
}
_WORD_CLASS_BY_ALIAS = {
    name: word_class
    for table, word_class in _WORD_CLASS_BY_TABLE.items()
    for name in (table, table.removesuffix("s"), word_class)
}
_WORD_CLASS_BY_ALIAS |= {"a": "adj", "r": "adv", "v": "verb", "n": "noun", "intj": INTERJECTION}
_COEFFICIENT_SCALE = Scale(0, 2)
_VALUE_COLUMNS = frozenset({*AAM.dimensions, "emotions", "emotion", "coefficient", "meaning"})

Rows = Iterable[tuple[int, list[str]]]  # line numbers and cells


class Idiom(NamedTuple):
    """A multi-word `entry` of the database, and the `words` that the parser splits it into."""

    words: tuple[str, ...]
    word_class: str
    entry: str


def _parse_bounded_number(cell: str, field_label: str, scale: Scale) -> float:
    number = parse_number(cell, field_label)
    if not scale.low <= number <= scale.high:
        raise RecordError(f'{field_label} is "{cell}", which is not on the scale {scale}')
    return number


def _parse_vector(row: dict[str, str]) -> Vector:
    """Parse the column `emotions` ("joy:0.8 interest:0.3"), `emotion` with `intensity`, or one column per emotion."""
    cell_by_emotion = {name: row[name] for name in AAM.dimensions if row.get(name)}
    for item in re.findall(r"[^\s:=;,]+(?:\s*[:=]\s*[^\s;]*[^\s;,])?", row.get("emotions") or row.get("emotion") or ""):
        name, _, intensity = item.replace("=", ":").partition(":")
        if (name := name.strip().lower()) not in AAM.dimensions:
            raise RecordError(f'unknown emotion "{name}"; expected one of {", ".join(AAM.dimensions)}')
        cell_by_emotion[name] = intensity or row.get("intensity", "")
    return tuple(
        _parse_bounded_number(cell_by_emotion[name], name, AAM.scale) if name in cell_by_emotion else 0.0
        for name in AAM.dimensions
    )


def _tokenize_entry(entry: str) -> tuple[str, ...]:
    """Split `entry` as the parser's tokeniser does."""
    parts = re.findall(r"[^\s-]+|-", entry)
    return tuple(
        word for part in parts for word in (expand_contraction(part) if "n't" in part else re.split("(?='s$)", part))
    )


def _read_shipped_rows(table: str) -> Iterator[tuple[int, list[str]]]:
    lines = (DATA_DIRECTORY / "affect" / f"{table}.tsv").read_text(encoding="utf-8").splitlines()
    return enumerate((line.split("\t") for line in lines), 1)


class Database:
    """Vectors by word class and entry, modifier coefficients, abbreviation expansions and idioms."""

    def __init__(self) -> None:
        self.vectors: dict[str, dict[str, Vector]] = {word_class: {} for word_class in _WORD_CLASS_BY_TABLE.values()}
        self.coefficients: dict[str, float] = {}
        self.expansions: dict[str, str] = {}
        self.idioms: defaultdict[str, list[Idiom]] = defaultdict(list)  # by first word, the longest first
        self._digest = hashlib.sha256()
        self._vector_by_cell: dict[str, Vector] = {}
        for table, word_class in _WORD_CLASS_BY_TABLE.items():
            self.add(_read_shipped_rows(table), table, word_class)
        self.shipped_checksum = self.checksum

    @property
    def checksum(self) -> str:
        """The SHA-256 of all rows added so far."""
        return self._digest.hexdigest()

    def _get_word_classes(self, row: dict[str, str], word: str) -> tuple[str, ...]:
        """Return the classes of a user's entry. A word without `pos` belongs to every content class."""
        if alias := (row.get("pos") or "").lower():
            if alias not in _WORD_CLASS_BY_ALIAS:
                raise RecordError(f'unknown pos "{alias}"; expected one of {", ".join(_WORD_CLASS_BY_TABLE)}')
            return (_WORD_CLASS_BY_ALIAS[alias],)
        if row.get("coefficient") or row.get("meaning"):
            return (MODIFIER if row.get("coefficient") else ABBREVIATION,)
        if not re.fullmatch(r"\w[\w' -]*", word):
            return (SYMBOL,)
        return (
            *CONTENT,
            *(word_class for word_class in (INTERJECTION, ABBREVIATION) if word.lower() in self.vectors[word_class]),
        )

    def _add_entry(self, row: dict[str, str], word_class: str, word: str, vector: Vector) -> None:
        entry = word if word_class == SYMBOL else word.lower()
        self.vectors[word_class][entry] = vector
        if word_class == MODIFIER:
            self.coefficients[entry] = _parse_bounded_number(
                row.get("coefficient", ""), "the coefficient", _COEFFICIENT_SCALE
            )
        if row.get("meaning"):
            self.expansions[entry] = row["meaning"]
        if (
            word_class not in {SYMBOL, ABBREVIATION}
            and not entry.isalpha()
            and len(words := _tokenize_entry(entry)) > 1
        ):
            self.idioms[words[0]].append(Idiom(words, word_class, entry))
            self.idioms[words[0]].sort(key=lambda idiom: -len(idiom.words))

    def add(self, rows: Rows, name: str, word_class: str | None = None) -> None:
        """Add `rows`, of which the first is the header, replacing existing entries.

        `name` identifies the table in errors. `word_class` applies to all rows; by default each row determines its own.
        """
        all_rows = list(rows)
        self._digest.update(repr(all_rows).encode())
        header = [cell.strip().lower() for cell in all_rows[0][1]] if all_rows else []
        header = ["word" if column in {"term", "lemma"} else column for column in header]
        if "word" not in header or _VALUE_COLUMNS.isdisjoint(header):
            raise DataError(f"{name}: the header needs the column word, and emotions or one column per emotion")
        first_row_by_key: dict[tuple[str, str], tuple[int, dict[str, str]]] = {}
        for line_number, cells in all_rows[1:]:
            row = dict(zip(header, map(str.strip, cells), strict=False))
            word = normalize_text(row.pop("word", ""))
            try:
                vector = self._vector_by_cell.get(row.get("emotions", "")) if word_class else None
                vector = self._vector_by_cell[row.get("emotions", "")] = vector or _parse_vector(row)
                for entry_class in (word_class,) if word_class else self._get_word_classes(row, word):
                    first_line, first_row = first_row_by_key.setdefault((word, entry_class), (line_number, row))
                    if first_row != row and not word_class:
                        if "intensity" not in row or first_row.get("emotion") == row.get("emotion"):
                            raise RecordError(f"line {first_line} has other values for it; keep one of the two")
                        vector = tuple(
                            map(max, vector, self.vectors[entry_class].get(word.lower(), ZERO_VECTOR), strict=True)
                        )
                    self._add_entry(row, entry_class, word, vector)
            except RecordError as error:
                raise DataError(f'{name}:{line_number}: "{word}": {error}') from None
