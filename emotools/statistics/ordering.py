"""The order of result rows."""

import re
from collections.abc import Sequence
from typing import Any

from emotools.evaluation.groups import Group, get_sort_key
from emotools.statistics.periods import get_period_start

CHAPTER = "chapter"
_NUMBERED_HEADING = re.compile(r"(?:([^\W\d]+)\.? )?([0-9]{1,18}|[IVXLC]+|[ivxlc]+)(?:\s*[.:\-\u2013\u2014].*)?")
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def _parse_numeral(numeral: str) -> int:
    if numeral.isdigit():
        return int(numeral)
    digits = [_ROMAN_DIGITS[letter] for letter in numeral.upper()]
    return sum(-digit if digit < after else digit for digit, after in zip(digits, [*digits[1:], 0], strict=True))


def sort_chapters(chapters: Sequence[Any]) -> list[Any]:
    """Return the distinct `chapters`, which come in order of first appearance, in reading order with None last.

    Headings of one series ("Chapter 2", "Chapter X") are sorted by number among the indices that they occupy, so that
    the order of shards or records does not matter to them. A series whose numbers restart keeps its order.
    """
    ordered = [chapter for chapter in chapters if chapter is not None]
    series: dict[str, list[tuple[float, int]]] = {}
    for index, chapter in enumerate(ordered):
        if isinstance(chapter, int | float):
            series.setdefault("", []).append((chapter, index))
        elif match := _NUMBERED_HEADING.fullmatch(str(chapter)):
            series.setdefault((match[1] or "").casefold(), []).append((_parse_numeral(match[2]), index))
    for members in series.values():
        if len({number for number, _ in members}) == len(members):
            sorted_chapters = [ordered[index] for _, index in sorted(members)]
            for (_, index), chapter in zip(members, sorted_chapters, strict=True):
                ordered[index] = chapter
    return ordered + [None] * (len(chapters) - len(ordered))


def _rank_chapters(groups: Sequence[Group], column: int) -> list[int]:
    """Chapters are ranked within the preceding fields, since each book has its own order."""
    chapters_by_prefix: dict[Group, dict[Any, None]] = {}
    for group in groups:
        chapters_by_prefix.setdefault(group[:column], {})[group[column]] = None
    ranks = {
        (*prefix, chapter): rank
        for prefix, chapters in chapters_by_prefix.items()
        for rank, chapter in enumerate(sort_chapters(list(chapters)))
    }
    return [ranks[group[: column + 1]] for group in groups]


def argsort_groups(groups: Sequence[Group], by: Sequence[str]) -> list[int]:
    """Return the indices of `groups`, which come in order of first appearance, in result order.

    A group has a value for each path in `by`, and then possibly a period.
    """
    key_columns: list[list[Any]] = []
    for column, values in enumerate(zip(*groups, strict=True)):
        if column == len(by):
            keys: dict[Any, Any] = {period: (0, get_period_start(period)) if period else (1,) for period in set(values)}
        elif by[column].rpartition(".")[2].casefold() == CHAPTER:
            key_columns.append(_rank_chapters(groups, column))
            continue
        else:
            keys = {value: get_sort_key(value) for value in set(values)}
        ranks = {value: rank for rank, value in enumerate(sorted(keys, key=keys.__getitem__))}
        key_columns.append(list(map(ranks.__getitem__, values)))
    return sorted(range(len(groups)), key=(list(zip(*key_columns, strict=True)) or [()]).__getitem__)
