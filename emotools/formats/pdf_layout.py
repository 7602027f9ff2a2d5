"""Rebuild paragraphs and headings from the positioned lines of a PDF's pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from emotools.formats.chapter_headings import CHAPTER_HEADING
from emotools.formats.paragraphs import Paragraph

_SIZE_TOLERANCE = 1.08  # font sizes within this factor count as one
_HEADING_SCALE = 1.15
_GAP_TOLERANCE = 1.2  # a line pitch above this multiple of the usual one separates two blocks
_MAX_SAMPLE_LINES = 2000
_MAX_MARGIN_ROWS = 3
_MAX_HEADING_LINES = 3
_MIN_COLUMN_LINES = 10
_HEAD_PREFIX_LENGTH = 20
_PAGE_NUMBER = re.compile(
    r"\W{0,3}(?:(?i:page|seite|p[aá]gina|p\.) )?"
    r"(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))(?: ?(?:/|\w\w\w?) ?\d+)?\W{0,3}"
)
_NUMERALS = frozenset("0123456789ivxIVX")
_NUMBER = re.compile(r"\d{1,9}")
_SENTENCE_END = re.compile(r"""[.!?:…。！？]["'”’»«)\]_]*\Z""")
_BULLET = re.compile(r"[•◦▪‣●\uf0b7]")
_CONTENTS_LEADER = re.compile(r"(?:\. ?){5}\s*\w{1,5}\Z")


class Line(NamedTuple):
    """A line of text. Coordinates are in points and grow to the right and upwards; `size` is the font's."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


class _BodyMetrics(NamedTuple):
    """The usual font size, line pitch and line width of a document."""

    size: float
    pitch: float
    width: float


def _measure_body(lines: list[Line]) -> _BodyMetrics:
    step = 1 + len(lines) // _MAX_SAMPLE_LINES
    lengths: Counter[float] = Counter()
    for line in lines[::step]:
        lengths[round(line.size, 1)] += len(line.text)
    size = lengths.most_common(1)[0][0]
    widths = sorted(line.right - line.left for line in lines[::step])
    # A line that starts in lower case continues a paragraph, so the distance to it has no paragraph spacing.
    neighbours = zip(lines[::step], lines[1::step], strict=False)
    pairs = [pair for pair in neighbours if size / 2 < pair[0].baseline - pair[1].baseline < 3 * size]
    pitches = sorted(upper.baseline - lower.baseline for upper, lower in pairs if lower.text[0].islower()) or sorted(
        upper.baseline - lower.baseline for upper, lower in pairs if not _SENTENCE_END.search(upper.text[-4:])
    )
    return _BodyMetrics(size, pitches[len(pitches) // 2] if pitches else 1.2 * size, widths[len(widths) * 4 // 5])


def _find_margin_lines(page: list[Line], body: _BodyMetrics) -> Iterator[tuple[Line, bool]]:
    """Yield the lines that a gap separates from the rest at either end of `page`, and whether they are at its foot."""
    rows = sorted(page, key=attrgetter("baseline"))
    for edge_rows, is_foot in ((rows, True), (rows[::-1], False)):
        edge_rows = edge_rows[: _MAX_MARGIN_ROWS + 1]
        gaps = [
            abs(outer.baseline - inner.baseline) > _GAP_TOLERANCE * body.pitch for outer, inner in pairwise(edge_rows)
        ]
        count = max((index for index, is_gap in enumerate(gaps, 1) if is_gap), default=len(page) == 1)
        count = count or any(line.text.isdigit() for line in edge_rows[:1])  # a page number may touch the text
        yield from ((line, is_foot) for line in edge_rows[:count])


def _get_repetition_keys(line: Line, page_index: int, is_foot: bool) -> Iterator[Hashable]:
    """Yield keys that a running head shares with those of other pages: its text, with any page number relative."""
    yield line.text[:_HEAD_PREFIX_LENGTH]  # the title of the section may follow that of the chapter
    matches = list(_NUMBER.finditer(line.text[:200]))
    for match in matches[CHAPTER_HEADING.fullmatch(line.text) is not None :]:  # a chapter's number is no page number
        before, after, offset = line.text[: match.start()], line.text[match.end() :], int(match[0]) - page_index
        yield before, offset, after
        if not (is_foot or (before and after)):  # a title beside the number may change, as footnotes do
            yield offset


def _get_row(line: Line) -> tuple[int, int]:
    return round(line.baseline / 2), round(line.size)


def _remove_running_heads(pages: list[list[Line]], body: _BodyMetrics) -> list[list[Line]]:
    """Return `pages` without page numbers, and without the margin rows whose text mostly repeats across pages."""
    keys_by_row: dict[tuple[int, int], dict[tuple[int, Line], set[Hashable]]] = defaultdict(dict)
    removed = set()
    for index, page in enumerate(pages):
        for line, is_foot in _find_margin_lines(page, body):
            keys_by_row[_get_row(line)][index, line] = set(_get_repetition_keys(line, index, is_foot))
            if (is_foot or len(pages) < 3) and line.size < _HEADING_SCALE * body.size:
                page_baselines = [other.baseline for other in page]
                if _PAGE_NUMBER.fullmatch(line.text) and line.baseline in {min(page_baselines), max(page_baselines)}:
                    removed.add((index, line))
    baselines = {line.baseline for keys in keys_by_row.values() for _, line in keys}
    row_counts = Counter(_get_row(line) for page in pages for line in page if line.baseline in baselines)
    for row, keys in keys_by_row.items():
        counts = Counter(chain.from_iterable(keys.values()))
        repeated = {candidate for candidate in keys if any(counts[key] > 1 for key in keys[candidate])}
        is_large = row[1] > _HEADING_SCALE * body.size + 1
        if 2 * len(repeated) > max(row_counts[row], len(pages) if is_large else len(pages) // 20):
            removed.update(keys)
    return [
        [line for line in page if line.baseline not in baselines or (index, line) not in removed]
        for index, page in enumerate(pages)
    ]


def _is_paragraph_break(previous: Line, line: Line, following: Line, body: _BodyMetrics) -> bool:
    """Return whether `line` starts a paragraph. A break needs more evidence inside a sentence than after one."""
    is_sentence_end = not previous.text[-1].isalnum() and _SENTENCE_END.search(previous.text[-4:]) is not None
    if line.text[0].islower() and not is_sentence_end and previous.size < _HEADING_SCALE * line.size:
        return False
    if max(previous.size, line.size) > _SIZE_TOLERANCE * min(previous.size, line.size) or _BULLET.match(line.text):
        return True
    pitch = previous.baseline - line.baseline  # negative at the top of a column or page
    if abs(pitch) < line.size / 2 and abs(line.left - previous.right) < line.size:
        return False  # PDFium divides a line at a superscript
    if pitch > _GAP_TOLERANCE * body.pitch * max(1, line.size / body.size):
        return True
    if line.size > _HEADING_SCALE * body.size:
        return pitch < line.size / 2
    previous_width, width = previous.right - previous.left, line.right - line.left
    if not is_sentence_end:
        # "Chapter 3." with a full stop is a reference that ends the sentence.
        is_heading = not line.text.endswith(".") and CHAPTER_HEADING.fullmatch(line.text) and width < 0.6 * body.width
        follows_heading = len(previous.text) < 30 and CHAPTER_HEADING.fullmatch(previous.text)
        return bool(is_heading or follows_heading) or previous_width < max(0.4 * body.width, 0.6 * width)
    if line.text[0].islower() and previous_width > 0.8 * width:  # after an abbreviation
        return False
    neighbour = previous if pitch > 0 else following
    word_width = width * (len(line.text.split(maxsplit=1)[0]) + 1) / len(line.text)
    return (
        line.left - neighbour.left > line.size / 2
        or previous_width + word_width + line.size < max(body.width, width)
        or (width < 0.6 * body.width and pitch < 0)
        or (len(line.text) < 30 and CHAPTER_HEADING.fullmatch(line.text) is not None)
    )


def _is_reference(line: Line, body: _BodyMetrics) -> bool:
    """Return whether `line` is a raised footnote mark, or an entry of the contents."""
    if len(line.text) < 4:
        return line.text.isdigit() and line.size < 0.8 * body.size
    return line.text.count(".", -24) > 4 and _CONTENTS_LEADER.search(line.text[-24:]) is not None


def _is_drop_cap(letter: Line, line: Line) -> bool:
    return len(letter.text) == 1 and letter.size > 1.8 * line.size and line.baseline > letter.baseline


def _attach_drop_cap(group: list[Line]) -> list[Line]:
    if len(group) > 1 and _is_drop_cap(*group[:2]):
        return [group[1]._replace(text=group[0].text + group[1].text), *group[2:]]
    return group


def _group_lines(lines: list[Line], body: _BodyMetrics) -> list[list[Line]]:
    groups = [lines[:1]] if lines else []
    for previous, line, following in zip(lines, lines[1:], [*lines[2:], *lines[-1:]], strict=False):
        if _is_paragraph_break(previous, line, following, body) and not _is_drop_cap(previous, line):
            groups.append([])
        groups[-1].append(line)
    return groups


def _split_columns(page: list[Line], body: _BodyMetrics) -> Iterator[list[Line]]:
    """Yield the columns of `page` without their references. Each may end in footnotes."""
    page = [line for line in page if not (line.text[-1] in _NUMERALS and _is_reference(line, body))]
    starts = [
        index
        for index, (previous, line) in enumerate(pairwise(page), 1)
        if line.baseline - previous.baseline > _MIN_COLUMN_LINES * body.pitch
    ]
    return (page[start:end] for start, end in pairwise([0, *starts, len(page)]))


def build_paragraphs(pages: list[list[Line]]) -> Iterator[Paragraph]:
    """Yield the paragraphs of `pages`. Footnotes follow the paragraph that they would otherwise interrupt."""
    if not any(pages):
        return
    body = _measure_body(list(chain.from_iterable(pages)))
    lines: list[Line] = []
    footnotes_by_line: dict[Line, list[Line]] = {}
    for column in chain.from_iterable(_split_columns(page, body) for page in _remove_running_heads(pages, body)):
        end = len(column)
        while end and _SIZE_TOLERANCE * column[end - 1].size < body.size:
            end -= 1
        lines += column[: end or None]
        if 0 < end < len(column):
            footnotes_by_line.setdefault(lines[-1], []).extend(column[end:])
    groups: list[list[Line]] = []
    for group in _group_lines(lines, body):
        footnotes = (
            [footnote for line in group for footnote in footnotes_by_line.pop(line, ())] if footnotes_by_line else []
        )
        groups += [_attach_drop_cap(group), *_group_lines(footnotes, body)]
    heading_sizes = sorted({round(group[0].size) for group in groups}, reverse=True)
    for group in groups:
        is_heading = group[0].size > _HEADING_SCALE * body.size and len(group) <= _MAX_HEADING_LINES
        level = heading_sizes.index(round(group[0].size)) + 1 if is_heading else 0
        yield Paragraph("\n".join(line.text for line in group), level)
