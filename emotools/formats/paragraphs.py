"""Join the paragraphs of a document into a text in which segmentation finds sentences and chapters."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile, pairwise
from operator import attrgetter
from typing import NamedTuple

from emotools.errors import DataError
from emotools.formats.chapter_headings import CHAPTER_HEADING
from emotools.formats.options import ReadOptions

_MAX_HEADING_LENGTH = 80  # as in CHAPTER_HEADING
_MAX_VOCABULARY_LENGTH = 1_000_000
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_REPLACEMENTS = {"\xad\n": "", "\xad": "", "\u2060": "", "\ufeff": "", "\u2010\n": "-\n", **_LIGATURES}
_LINE_END_HYPHEN = re.compile(r"-\n(?<=\w-\n)(?=(\w{1,40}))")
_UNSPACED_LINE_BREAK = re.compile(r"\n(?:(?<=[\u3000-\u9fff\uff00-\uffef]\n)|(?<=\w—\n))")  # CJK, closed dashes
_SEPARATOR = " \0 "  # no reader returns a NUL
_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Z])\.\d")
_WORD_END = re.compile(r"(?<!\w)\w+\Z")
_PUNCTUATION = string.punctuation + "“”‘’«»„…"


class Paragraph(NamedTuple):
    """`text` has single spaces, and a line feed at each line break. `level` is that of a heading, or else 0."""

    text: str
    level: int = 0


def normalize_lines(text: str, separator: str) -> str:
    """Return the non-blank lines of `text`, which `separator` ends, with single spaces and joined by line feeds."""
    if separator not in text:
        text = text.replace("\n", " ")
        return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split(separator))))


def collect_paragraphs(paragraphs: Iterable[Paragraph], name: str, options: ReadOptions) -> list[Paragraph]:
    """Return `paragraphs` as a list, or raise DataError as soon as they are too long for one record."""
    result, length = [], 0
    for paragraph in paragraphs:
        result.append(paragraph)
        if (length := length + len(paragraph.text) + 2) > options.max_line_bytes:
            raise DataError(f"{name}: too long for one record; raise the limit with `max_line_mib`")
    return result


def _join_hyphenated_words(text: str) -> str:
    """Join the words that a line end divides. The document's other words show which hyphens belong to a compound."""
    breaks = list(_LINE_END_HYPHEN.finditer(text)) if "\n" in text else []
    if not breaks:
        return text
    sample = text[:_MAX_VOCABULARY_LENGTH].replace("-\n", "\ufffe").replace("—", " ")
    words = {chunk.strip(_PUNCTUATION) for chunk in set(sample.lower().split())}
    decisions: list[bool | None] = []
    guesses = []
    for match in breaks:
        word_end = _WORD_END.search(text[max(0, match.start() - 40) : match.start()])
        left, right = word_end[0] if word_end else "", match[1]
        is_compound = not (left + right).isalpha() or (right[0].isupper() and not left.isupper())
        left, right = left.lower(), right.lower()
        decisions.append(False if left + right in words else True if f"{left}-{right}" in words else None)
        are_words = len(left) > 2 and len(right) > 3 and left in words and right in words
        guesses.append(is_compound or are_words or left == "self")
    # Word processors break lines only at hyphens that are there already.
    has_hyphenation = decisions.count(True) <= 2 + 2 * decisions.count(False)
    hyphens = (
        "-" * ((guess or not has_hyphenation) if decision is None else decision)
        for decision, guess in zip(decisions, guesses, strict=True)
    )
    return _LINE_END_HYPHEN.sub(lambda _: next(hyphens), text)


def _is_conventional_heading(paragraph: Paragraph) -> bool:
    """A marked heading counts even with only a space between its number and its title."""
    text, level = paragraph
    return len(text) < 120 and bool(
        CHAPTER_HEADING.fullmatch(text) or (level and CHAPTER_HEADING.fullmatch(" ".join(text.split()[:2])))
    )


def _select_chapter_level(paragraphs: list[Paragraph]) -> tuple[int, int]:
    """Return the heading level of chapters (0 for none), and the index from which it applies."""
    conventional = [index for index, paragraph in enumerate(paragraphs) if _is_conventional_heading(paragraph)]
    levels = Counter(paragraphs[index].level for index in conventional if paragraphs[index].level)
    counts = Counter(level for _, level in paragraphs if level)
    if levels.total() > 1:  # headings before the first conventional one are front matter
        level = levels.most_common(1)[0][0]
        is_majority = 2 * levels[level] >= counts[level]
        return level, is_majority * next(index for index in conventional if paragraphs[index].level == level)
    if len(conventional) > max(1, counts.total() // 2):
        return 0, 0
    body_levels = {level for _, level in dropwhile(attrgetter("level"), paragraphs)}  # after the title page
    repeated_levels = sorted(level for level in body_levels if counts[level] > 1)
    for level, deeper_level in pairwise(repeated_levels):
        # A part has no text of its own, and several chapters.
        part_count = sum((first.level, second.level) == (level, deeper_level) for first, second in pairwise(paragraphs))
        has_sections = any(_SECTION_NUMBER.match(text) for text, other in paragraphs if other == deeper_level)
        if has_sections or 2 * part_count <= counts[level] or counts[deeper_level] < 2 * counts[level]:
            return level, 0
    return max(repeated_levels, default=0), 0


def _mark_chapter(heading: str) -> str:
    """Return `heading` in a form whose first paragraph matches CHAPTER_HEADING."""
    if CHAPTER_HEADING.fullmatch(heading):
        return heading
    first_line, _, rest = heading.partition("\n")
    if not CHAPTER_HEADING.fullmatch(first_line):
        first_line, rest = heading.replace("\n", " "), ""
        if len(first_line) > _MAX_HEADING_LENGTH:
            end = first_line.rfind(" ", 0, _MAX_HEADING_LENGTH) + 1 or _MAX_HEADING_LENGTH
            first_line, rest = first_line[:end].rstrip(), first_line[end:]
        first_line = f"# {first_line}"
    return f"{first_line}\n\n{rest}".rstrip()


def _unwrap_lines(text: str) -> str:
    return (text if text.isascii() else _UNSPACED_LINE_BREAK.sub("", text)).replace("\n", " ")


def join_paragraphs(paragraphs: list[Paragraph], *, keeps_line_breaks: bool = True) -> str:
    """Return the text of `paragraphs`, with blank lines between them.

    The heading of a chapter gets the prefix "# " unless it is a conventional one, such as "Chapter 3".
    """
    text = original = _SEPARATOR.join(text for text, _ in paragraphs)
    for characters, replacement in _REPLACEMENTS.items():
        if characters[0] in text:
            text = text.replace(characters, replacement)
    text = _join_hyphenated_words(text)
    texts = [text for text, _ in paragraphs] if text is original else text.split(_SEPARATOR)
    chapter_level, first_index = _select_chapter_level(paragraphs)
    # Some books have one heading level for "Chapter 1" and for its section "1.1".
    has_conventional = any(_is_conventional_heading(item) for item in paragraphs if 0 < item.level == chapter_level)
    for index in range(first_index, len(paragraphs)) if chapter_level else ():
        is_subtitle = index > first_index and paragraphs[index - 1].level == chapter_level
        if paragraphs[index].level == chapter_level and not (has_conventional and _SECTION_NUMBER.match(texts[index])):
            if not (is_subtitle and CHAPTER_HEADING.fullmatch(paragraphs[index - 1].text)):
                texts[index] = _mark_chapter(texts[index])
        elif texts[index].startswith("#"):  # a shell prompt or comment, which segmentation would take for a heading
            texts[index] = texts[index].replace("# ", "#\xa0", 1)
    if not keeps_line_breaks:  # a heading needs the break between its number and its title
        texts = [text if level else _unwrap_lines(text) for text, (_, level) in zip(texts, paragraphs, strict=False)]
    return "\n\n".join(texts)
