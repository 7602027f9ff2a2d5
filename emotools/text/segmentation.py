"""Split a text into paragraphs, sentences or windows of words, by offsets into it."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from emotools.arrays import Array
from emotools.formats.chapter_headings import CHAPTER_HEADING
from emotools.text.languages import ENGLISH
from emotools.text.sentence_rules import split_english_paragraph

Span = tuple[int, int]

_GUTENBERG_START = re.compile(r"^\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}+\**+", re.MULTILINE)
_GUTENBERG_CREDITS = re.compile(r"\s*+(?:Produced by|E-?text prepared by)(?:.*+\n(?!\s*\n)){0,9}+.*+")
_GUTENBERG_END = re.compile(
    r"^(?:\*{3} ?END OF TH(?:E|IS)|End of(?: [Tt]he| this)?) (?i:Project Gutenberg)", re.MULTILINE
)
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*+\n\s*+|\u2029")
_OPENING_QUOTE = re.compile(r"""["'\u201c\u2018\u201e\u00ab(](?<![^\s(].)(?=\S)""")
_LINE_ENDS_AS_SPACES = str.maketrans("\r\n", "  ")
_MAX_WINDOW_LENGTH = 20_000


class Segment(NamedTuple):
    start: int
    end: int
    chapter: str | None = None


def _trim_spans(text: str, offsets: list[int]) -> Iterator[Span]:
    """The spans between consecutive `offsets`, without outer white space. Blank ones are left out."""
    for start, end in pairwise(offsets):
        if rest := text[start:end].lstrip():
            yield end - len(rest), end - len(rest) + len(rest.rstrip())


def _find_body(text: str) -> Span:
    """The span of `text` without the header and footer of Project Gutenberg."""
    if "GUTENBERG" not in text or not (header := _GUTENBERG_START.search(text)):
        return 0, len(text)
    start = (_GUTENBERG_CREDITS.match(text, header.end()) or header).end()
    footer = _GUTENBERG_END.search(text, start)
    return start, footer.start() if footer else len(text)


def split_paragraphs(text: str) -> list[Segment]:
    """The paragraphs of `text`, which blank lines separate, each with the heading of its chapter."""
    start, end = _find_body(text)
    if "\n" not in text and "\u2029" not in text:
        return [Segment(*span) for span in _trim_spans(text, [start, end])]
    breaks = (match.end() for match in _PARAGRAPH_BREAK.finditer(text, start, end))
    spans = list(_trim_spans(text, [start, *breaks, end]))
    are_headings = [bool(CHAPTER_HEADING.fullmatch(text, *span)) for span in spans]
    segments, chapter = [], None
    for (start, end), (is_heading, precedes_heading) in zip(spans, pairwise([*are_headings, True]), strict=True):
        if is_heading and not precedes_heading:  # consecutive headings are a table of contents
            chapter = " ".join(text[start:end].lstrip("#").split())
        segments.append(Segment(start, end, chapter))
    return segments


def _split_foreign_paragraph(paragraph: str, lang: str) -> list[str]:
    """sentencex knows other languages' abbreviations. Its time is superlinear, so it gets one window at a time."""
    from sentencex import segment

    line = paragraph.translate(_LINE_ENDS_AS_SPACES).encode(errors="replace").decode()
    line = _OPENING_QUOTE.sub("A", line)  # it would keep a quotation of any length in one sentence
    starts, offset = [0], 0
    while True:
        lengths = map(len, segment(lang, line[offset : offset + _MAX_WINDOW_LENGTH])[:-1])
        starts += list(accumulate(lengths, initial=offset))[1:]
        if offset + _MAX_WINDOW_LENGTH >= len(line):
            return [paragraph[start:end] for start, end in pairwise([*starts, len(paragraph)])]
        offset = max(starts[-1], offset + _MAX_WINDOW_LENGTH // 2)


def _split_paragraph(paragraph: str, lang: str) -> list[str]:
    return split_english_paragraph(paragraph) if lang == ENGLISH else _split_foreign_paragraph(paragraph, lang)


def find_sentence_spans(paragraph: str, lang: str) -> Iterator[Span]:
    """The span of each sentence of one `paragraph` in the language `lang`."""
    return _trim_spans(paragraph, [0, *accumulate(map(len, _split_paragraph(paragraph, lang)))])


def split_sentences(text: str, lang: str) -> list[Segment]:
    """The sentences of `text` in the language `lang`. A heading is one sentence."""
    segments = []
    for start, end, chapter in split_paragraphs(text):
        is_heading = CHAPTER_HEADING.fullmatch(text, start, end)
        spans = [(0, end - start)] if is_heading else find_sentence_spans(text[start:end], lang)
        segments += [Segment(start + span_start, start + span_end, chapter) for span_start, span_end in spans]
    return segments


def split_windows(text: str, words: int) -> list[Segment]:
    """Segments of `words` chunks each, except the last. A segment belongs to the chapter in which it starts."""
    paragraphs = split_paragraphs(text)
    if not paragraphs:
        return []
    window = re.compile(rf"\S++(?:\s++\S++){{0,{words - 1}}}+")
    segments, index = [], 0
    for match in window.finditer(text, paragraphs[0].start, paragraphs[-1].end):
        while paragraphs[index].end <= match.start():
            index += 1
        segments.append(Segment(*match.span(), paragraphs[index].chapter))
    return segments


class SegmentColumns(NamedTuple):
    """The pieces of a batch of texts. `counts` has shape (texts,); the others have one element for each piece."""

    counts: Array
    starts: Array
    ends: Array
    texts: list[str]
    chapters: list[str | None]


def _get_lengths(items: Sequence[Sequence[object]]) -> Array:
    return np.fromiter(map(len, items), np.int64, len(items))


def _segment_plain_text(text: str, lang: str) -> list[str]:
    """Return the sentences with their spaces, or none where `split_sentences` has more to do than that."""
    if "\n" in text or "\r" in text or "\u2029" in text or "***" in text or text[:1].isspace():
        return []
    if CHAPTER_HEADING.fullmatch(text := text.rstrip()):
        return []
    return _split_paragraph(text, lang) if text else []


def split_texts(texts: Sequence[str], split_text: Callable[[str], list[Segment]], lang: str | None) -> SegmentColumns:
    """Apply `split_text` to each of `texts`. A text without pieces gets one empty piece at offset 0.

    `lang` is given where `split_text` is `split_sentences`. It enables a fast path for texts of one plain paragraph.
    """
    groups = [_segment_plain_text(text, lang) for text in texts] if lang else [[]] * len(texts)
    pieces_by_row = {row: split_text(texts[row]) or [Segment(0, 0)] for row, group in enumerate(groups) if not group}
    for row, pieces in pieces_by_row.items():
        groups[row] = [texts[row][start:end] for start, end, _ in pieces]
    segments = list(chain.from_iterable(groups))
    counts, lengths = _get_lengths(groups), _get_lengths(segments)
    first_indices = counts.cumsum() - counts
    starts = lengths.cumsum() - lengths
    starts -= starts[first_indices].repeat(counts)
    chapters: list[str | None] = [None] * len(segments)
    for row, pieces in pieces_by_row.items():
        indices = slice(first_indices[row], first_indices[row] + len(pieces))
        starts[indices], _, chapters[indices] = zip(*pieces, strict=True)
    piece_texts = list(map(str.lstrip, segments))
    if piece_texts != segments:  # rare, and comparing identical objects is cheap
        starts += lengths - _get_lengths(piece_texts)
    piece_texts = list(map(str.rstrip, piece_texts))
    return SegmentColumns(counts, starts, starts + _get_lengths(piece_texts), piece_texts, chapters)
