"""Read the paragraphs of a Word document, with its tracked changes accepted.

python-docx leaves out tracked insertions, content controls and text boxes, so this reads the XML with lxml.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from emotools.errors import DataError, import_extra
from emotools.formats.archive import XML_OPTIONS, Archive
from emotools.formats.paragraphs import Paragraph, normalize_lines

_NAMESPACES = (
    "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}",
    "{http://purl.oclc.org/ooxml/wordprocessingml/main}",
)
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # repeats a text box
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\0", "cr": "\0", "noBreakHyphen": "-"}
_CONTAINERS = ("del", "moveFrom", "rt")  # of text that is not read
_LOCAL_NAMES = {
    namespace + name: name
    for namespace in _NAMESPACES
    for name in ("p", "t", "pStyle", "outlineLvl", "framePr", "vanish", *_CHARACTERS, *_CONTAINERS)
} | {_FALLBACK: "del"}
_HEADING_STYLE = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_CONTENTS_STYLE = re.compile(r"toc ?(?:[1-9]|heading)|table of figures", re.IGNORECASE)
_CONTENTS_LEVEL = -1


def _get_value(element: Any, attribute: str = "val") -> str:
    """Return an attribute of `element` in its own namespace, or "" if either is absent."""
    return "" if element is None else element.get(element.tag[: element.tag.find("}") + 1] + attribute, "")


def _parse_outline_level(element: Any) -> int:
    return int(value) + 1 if (value := _get_value(element)) in set("012345678") else 0


def _read_style_levels(archive: Archive, path: str) -> dict[str, int]:
    """Return the heading level of each style. Ids are translated, but the names of built-in styles are not."""
    if path not in archive.members:
        return {}
    styles = {_get_value(style, "styleId"): style for style in archive.parse_xml(path).iter("{*}style")}

    def get_level(style_id: str, max_depth: int = 10) -> int:
        if (style := styles.get(style_id)) is None or not max_depth:
            return 0
        if _CONTENTS_STYLE.fullmatch(name := _get_value(style.find("{*}name"))):
            return _CONTENTS_LEVEL
        if match := _HEADING_STYLE.fullmatch(name):
            return int(match[1])
        if (outline := style.find("{*}pPr/{*}outlineLvl")) is not None:
            return _parse_outline_level(outline)
        return get_level(_get_value(style.find("{*}basedOn")), max_depth - 1)

    return {style_id: get_level(style_id) for style_id in styles}


def _read_paragraph(paragraph: Any, level_by_style: dict[str, int]) -> tuple[str, int, bool]:
    """Return the text of a `w:p` element, its heading level, and whether the next paragraph continues it."""
    parts, level, is_continued = [], 0, False
    skipped_elements: set[Any] = set()
    for element in paragraph.iter():
        if not (name := _LOCAL_NAMES.get(element.tag)) or element in skipped_elements:
            continue
        if name == "t":
            parts.append(element.text or "")
        elif name in _CHARACTERS:
            parts += _CHARACTERS[name] * (not element.getparent().tag.endswith("}tabs"))
        elif name in _CONTAINERS:
            skipped_elements.update(element.iter())
            is_continued |= element.getparent().tag.endswith("}rPr")  # the paragraph mark is deleted
        elif name == "vanish":
            if _get_value(element) not in {"0", "false"} and (run := element.getparent().getparent()) is not None:
                skipped_elements.update(run.iter())
        elif name != "p" and element.getparent().getparent() is paragraph:  # not a tracked earlier format
            if name == "framePr":
                is_continued |= _get_value(element, "dropCap") in {"drop", "margin"}
            else:
                level = (
                    level_by_style.get(_get_value(element), 0) if name == "pStyle" else _parse_outline_level(element)
                )
    return "".join(parts), level, is_continued


def read_docx(archive: Archive) -> Iterator[Paragraph]:
    """Yield the paragraphs of the body, tables and text boxes. Headers, notes and comments are in other members."""
    relations = archive.parse_xml("_rels/.rels") if "_rels/.rels" in archive.members else ()
    targets = (node.get("Target", "") for node in relations if node.get("Type", "").endswith("/officeDocument"))
    path = next(targets, "word/document.xml").lstrip("/")
    level_by_style = _read_style_levels(archive, posixpath.join(posixpath.dirname(path), "styles.xml"))
    tags = [namespace + name for namespace in _NAMESPACES for name in ("p", "altChunk")]
    parser = import_extra("lxml.etree", "documents").XMLPullParser(tag=tags, **XML_OPTIONS)
    container_tags = [tag for tag, name in _LOCAL_NAMES.items() if name in _CONTAINERS]
    pending: list[str] = []
    for chunk in archive.read_chunks(path):
        parser.feed(chunk)
        for _, element in parser.read_events():
            if element.tag.endswith("altChunk"):
                raise DataError(f"{archive.name}: part of the text is an embedded file; save the document in Word")
            parent = element.getparent()
            is_top_level = parent is None or parent.tag.endswith("}body")
            if len(element) and (is_top_level or next(element.iterancestors(container_tags), None) is None):
                text, level, is_continued = _read_paragraph(element, level_by_style)
                pending.append(text)
                if not is_continued:
                    if level != _CONTENTS_LEVEL and (text := normalize_lines("".join(pending), "\0")):
                        yield Paragraph(text, level)
                    pending.clear()
            element.clear()  # also keeps a text box out of the paragraph that anchors it
            if parent is not None and element.getprevious() is not None:
                del parent[0]
    parser.close()
    if text := normalize_lines("".join(pending), "\0"):
        yield Paragraph(text)
