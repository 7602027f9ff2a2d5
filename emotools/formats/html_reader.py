"""Read the paragraphs of an HTML page, a chapter of an EPUB or the body of a mail."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal

from emotools.errors import DataError, import_extra
from emotools.formats.chapter_headings import CHAPTER_HEADING
from emotools.formats.decoding import decode_text, resolve_declared_encoding
from emotools.formats.options import ReadOptions
from emotools.formats.paragraphs import Paragraph, normalize_lines

type HtmlContext = Literal["page", "book", "mail"]

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = frozenset(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hgroup hr li main nav ol p pre section summary table td th tr ul".split()
)
_SKIPPED_TAGS = frozenset(
    "annotation audio button canvas del dialog iframe menu nav noembed noframes noscript rp rt script select style svg "
    "template textarea title video".split()
)
_SECTION_TAGS = frozenset({"article", "section", "main", "blockquote"})
# Values of class, role and epub:type.
_SKIPPED_ROLES = frozenset(
    "navigation banner contentinfo search doc-toc doc-pagelist doc-pagebreak doc-noteref doc-backlink doc-footnote "
    "doc-endnotes toc landmarks page-list pagebreak noteref footnote footnotes endnotes rearnotes "
    "imprint colophon copyright-page".split()
)
_SKIPPED_CLASSES = frozenset(
    "pagenum pageno linenum fnanchor footnote footnotes navbar breadcrumb breadcrumbs mw-editsection sr-only "
    "navheader navfooter gmail_signature gmail_attr moz-signature moz-cite-prefix yahoo_quoted".split()
)
_PAGE_MARGIN_NAMES = frozenset({"footer", "menu", "nav", "navigation", "sidebar", "toc"})
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_DROP_CAP_CLASS = re.compile(r"drop.?cap", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\s*(?:\[\w{1,4}\]|\(?\d{1,3}\)?|[*†‡↩¶#]{1,3})\s*")
_WORD = re.compile(r"[^\W\d]")
_BREAK = "\0"  # a parser never reports this character
_BLANK_LINE = re.compile(r"\0[^\S\0]*+\0")
_DECLARED_ENCODING = re.compile(rb"""<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_INTERNAL_SUBSET = re.compile(r"<!DOCTYPE[^<>\[]*+\[[^\]]*+\]\s*>")  # of XHTML; HTML would show its end as text
_CHUNK_LENGTH = 1 << 16


class ParagraphCollector:
    """A parser target for lxml. It builds no tree, so nesting and memory are not limited by one.

    After parsing, `paragraphs` has the text, and `index_by_id` the index in it at which each element starts.
    """

    def __init__(self, context: HtmlContext) -> None:
        self.paragraphs: list[Paragraph] = []
        self.index_by_id: dict[str, int] = {}
        self._context = context
        self._parts: list[str] = []
        self.data = self._parts.append
        self._depth = self._skipped_depth = self._skipped_start = self._level = 0
        self._open_counts = dict.fromkeys((*_SECTION_TAGS, "header", "pre"), 0)
        self._link_start: int | None = None
        self._link_target = ""
        self._link_spans: list[tuple[int, int]] = []
        self._link_indices: set[int] = set()
        self._main_spans: list[int] = []
        self._is_drop_cap = False

    def _is_page_margin(self) -> bool:
        return self._context == "page" and not any(self._open_counts[tag] for tag in _SECTION_TAGS)

    def _is_skipped(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if tag in _SKIPPED_TAGS or (tag in {"footer", "aside"} and self._is_page_margin()):
            return True
        if not attributes or tag in {"html", "body"}:  # scripts reveal a hidden body
            return False
        if tag == "header" and attributes.get("id") == "pg-header" and self._is_page_margin():
            return True  # Project Gutenberg's notice, whose heading would become a chapter
        for key, value in attributes.items():
            if key in {"class", "id"} and value in _PAGE_MARGIN_NAMES and self._is_page_margin():
                return True
            if key == "class":
                self._is_drop_cap |= _DROP_CAP_CLASS.search(value) is not None
                if not _SKIPPED_CLASSES.isdisjoint(value.split()) or (self._level and value == "caption"):
                    return True
            elif key in {"id", "name"}:
                self.index_by_id[value] = len(self.paragraphs)
            elif (
                (key in {"role", "epub:type"} and not _SKIPPED_ROLES.isdisjoint(value.split()))
                or (key == "style" and _HIDDEN_STYLE.search(value))
                or (key == "hidden" and value != "until-found")
            ):
                return True
        return False

    def _has_only_links(self) -> bool:
        """Return whether the pending paragraph is links and no sentence, which an unclosed link may enclose."""
        if "".join(self._parts).rstrip().endswith((".", "!", ".”", '."')) and len("".join(self._parts).split()) > 2:
            return False
        parts = self._parts.copy()
        for start, end in self._link_spans:
            parts[start:end] = [""] * (end - start)
        return not _WORD.search("".join(parts))

    def _end_paragraph(self) -> None:
        if not self._parts:
            return
        text = "".join(self._parts)
        if text.isspace() and self._link_start is None and not self._link_spans:
            self._parts.clear()
            return
        if self._is_drop_cap and 0 < len(text.strip()) <= 2:  # a floated letter starts the next block
            self._parts[:], self._link_spans = [text.strip()], []
            return
        if self._link_start is not None:
            self._link_spans.append((self._link_start, len(self._parts)))
            self._link_start = 0
        is_banner = self._open_counts["header"] and not self._level and self._is_page_margin()
        if not (text.isspace() or is_banner):
            is_link = self._link_spans and not self._level and self._context != "mail" and self._has_only_links()
            if self._open_counts["pre"]:
                text = text.replace("\n", _BREAK)
            for block in _BLANK_LINE.split(text) if _BREAK in text and not self._level else (text,):
                if block := normalize_lines(block, _BREAK):
                    if is_link:
                        self._link_indices.add(len(self.paragraphs))
                    if self._context == "mail" and self._open_counts["blockquote"]:
                        block = "> " + block.replace("\n", "\n> ")
                    self.paragraphs.append(Paragraph(block, self._level))
            self._is_drop_cap = False
        self._parts.clear()
        self._link_spans.clear()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._skipped_depth:
            return
        if tag in _BLOCK_TAGS:
            self._end_paragraph()
        if self._is_skipped(tag, attributes):
            self._skipped_depth, self._skipped_start = self._depth, len(self._parts)
        elif tag in self._open_counts:
            self._open_counts[tag] += 1
            self._main_spans += [len(self.paragraphs)] * (tag == "main")
        elif tag in _HEADING_LEVELS:
            self._level = _HEADING_LEVELS[tag]
        elif tag == "br":
            self._parts.append(_BREAK)
        elif tag == "a" and "href" in attributes:
            self._link_start, self._link_target = len(self._parts), attributes["href"]
        elif tag == "img" and len(letter := attributes.get("alt", "").strip("“\"'‘")) == 1 and letter.isupper():
            self._parts.append(attributes["alt"])
            self._is_drop_cap = True

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._skipped_depth:
            if self._depth < self._skipped_depth:
                del self._parts[self._skipped_start :]
                self._skipped_depth = 0
        elif tag in _BLOCK_TAGS:
            self._end_paragraph()
            if tag in self._open_counts:
                self._open_counts[tag] -= 1
                self._main_spans += [len(self.paragraphs)] * (tag == "main")
            elif tag in _HEADING_LEVELS:
                self._level = 0
        elif tag == "a" and (start := self._link_start) is not None:
            is_number_heading = self._level and start < 5 and not "".join(self._parts[:start]).strip()
            if (
                "#" in self._link_target
                and not is_number_heading
                and _NOTE_MARK.fullmatch("".join(self._parts[start:]))
            ):
                del self._parts[start:]
            else:
                self._link_spans.append((start, len(self._parts)))
            self._link_start = None

    def close(self) -> None:
        """Blank the navigation, which keeps the indices of `index_by_id` valid."""
        self._is_drop_cap = False
        self._end_paragraph()
        links = self._link_indices
        # A heading that is not marked as one may link back to the contents.
        blank_indices = {
            index
            for index in links
            if index - 1 in links or index + 1 in links or not CHAPTER_HEADING.fullmatch(self.paragraphs[index].text)
        }
        if self._context == "page" and self._main_spans and (start := self._main_spans[0]) < self._main_spans[-1]:
            blank_indices.update(index for index in range(start) if self.paragraphs[index].level != 1)
            blank_indices.update(range(self._main_spans[-1], len(self.paragraphs)))
        for index in blank_indices:
            self.paragraphs[index] = Paragraph("")


def parse_html(markup: str, context: HtmlContext) -> ParagraphCollector:
    """Return the paragraphs of `markup`, of which those that were navigation are empty."""
    collector = ParagraphCollector(context)
    if declarations := _INTERNAL_SUBSET.search(markup, 0, _CHUNK_LENGTH):
        markup = markup[declarations.end() :]
    parser = import_extra("lxml.etree", "documents").HTMLParser(target=collector, no_network=True, huge_tree=True)
    for start in range(0, len(markup) + 1, _CHUNK_LENGTH):
        parser.feed(markup[start : start + _CHUNK_LENGTH])
    parser.close()
    return collector


def decode_markup(data: bytes, name: str, options: ReadOptions) -> str:
    """Return the text of the HTML `data`. An encoding that it declares counts unless the bytes are valid UTF-8."""
    declaration = _DECLARED_ENCODING.search(data, 0, 4096)
    encoding = options.encoding or resolve_declared_encoding(data, declaration[1].decode() if declaration else "utf-8")
    if encoding == "utf-8" and b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    # Bytes that are not the UTF-8 they claim to be, and UTF-16, are detected.
    encoding = options.encoding or (None if not encoding or encoding.startswith("utf") else encoding)
    return decode_text([data], name, encoding, options.max_line_bytes)


def read_html(chunks: Iterator[bytes], name: str, options: ReadOptions) -> Iterator[Paragraph]:
    """Yield the paragraphs of the page in `chunks`. `name` is for errors."""
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > options.max_line_bytes:
            raise DataError(f"{name}: too long for one record; raise the limit with `max_line_mib`")
    markup = decode_markup(bytes(data), name, options)
    # End tags are optional, so only a page that writes its other end tags can be recognised as truncated.
    if not re.search(r"</(?i:body|html)", markup[-200:]) and not re.search(r"</(?i:body|html)", markup):
        if re.search(r"<(?i:html|body)\b", markup) and re.search(r"</(?i:p|div|head)>", markup):
            if not markup.rstrip().endswith(">"):
                raise DataError(f"{name}: the page is truncated: it has no </html>; get a new copy, or append the tag")
            options.warn(f"{name}: the page has no </html> and may be truncated")
    yield from (paragraph for paragraph in parse_html(markup, "page").paragraphs if paragraph.text)
