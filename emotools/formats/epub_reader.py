"""Read the paragraphs of an EPUB in the order of its spine."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from emotools.errors import DataError
from emotools.formats.archive import Archive
from emotools.formats.chapter_headings import CHAPTER_HEADING
from emotools.formats.html_reader import decode_markup, parse_html
from emotools.formats.options import ReadOptions
from emotools.formats.paragraphs import Paragraph, collect_paragraphs

_ENCRYPTION_PATH = "META-INF/encryption.xml"
_EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"


class _ContentsEntry(NamedTuple):
    path: str
    fragment: str
    heading: Paragraph


def _resolve_link(base_path: str, link: str) -> tuple[str, str]:
    """Return the member path and the fragment of `link`, which is in the member `base_path`."""
    path, _, fragment = link.partition("#")
    return posixpath.normpath(posixpath.join(posixpath.dirname(base_path), unquote(path))), unquote(fragment)


def _read_contents(archive: Archive, path: str) -> Iterator[_ContentsEntry]:
    """Yield the entries of the NCX or navigation document at `path`."""
    root = archive.parse_xml(path)
    targets: list[tuple[Any, Any, str]] = [
        (point, point.find("{*}navLabel"), content.get("src", ""))
        for point in root.iter("{*}navPoint")
        if (content := point.find("{*}content")) is not None
    ]
    for navigation in root.iter("{*}nav"):
        if "toc" in navigation.get(_EPUB_TYPE, ""):
            targets += [(link.getparent(), link, link.get("href", "")) for link in navigation.iter("{*}a")]
    for item, label, link in targets:
        if label is not None and (text := " ".join("".join(label.itertext()).split())):
            level = 1 + len(list(item.iterancestors(item.tag)))
            yield _ContentsEntry(*_resolve_link(path, link), Paragraph(text, level))


def _insert_headings(paragraphs: list[Paragraph], headings: dict[int, list[Paragraph]]) -> Iterator[Paragraph]:
    """Add the `headings` of the contents, by paragraph index, if most of them are not headings in the text."""
    marked_count = sum(
        any(level or CHAPTER_HEADING.fullmatch(text) for text, level in paragraphs[index : index + 3])
        for index in headings
    )
    if len(headings) < 2 or 2 * marked_count >= len(headings):
        headings = {}
    for index, paragraph in enumerate(paragraphs):
        labels = headings.get(index, [])
        yield from labels
        if paragraph.text and not (labels and labels[-1].text.casefold() == paragraph.text.casefold()):
            yield Paragraph(paragraph.text) if headings else paragraph


def read_epub(archive: Archive, options: ReadOptions) -> Iterator[Paragraph]:
    """Yield the paragraphs of the book in `archive`, without its contents and non-linear items such as notes."""
    package_paths = archive.parse_xml("META-INF/container.xml").xpath("//*[local-name()='rootfile']/@full-path")
    if not package_paths:
        raise DataError(f"{archive.name}: the EPUB is corrupt: container.xml names no package; get a new copy")
    package = archive.parse_xml(package_paths[0])
    items = {item.get("id"): item for item in package.iter("{*}item")}
    path_by_id = {key: _resolve_link(package_paths[0], item.get("href", ""))[0] for key, item in items.items()}
    contents_paths = [
        path_by_id[key]
        for key, item in items.items()
        if "nav" in item.get("properties", "").split() or "dtbncx" in item.get("media-type", "")
    ]
    spine = [reference for reference in package.iter("{*}itemref") if reference.get("linear") != "no"]
    if not spine or any(reference.get("idref") not in items for reference in spine):
        raise DataError(f"{archive.name}: the EPUB is corrupt: its spine is empty or names a missing item")
    paths = [
        path_by_id[key]
        for key in dict.fromkeys(reference.get("idref") for reference in spine)
        if not items[key].get("media-type", "").startswith("image/") and path_by_id[key] not in contents_paths
    ]
    if _ENCRYPTION_PATH in archive.members:  # an unprotected book may list its fonts here
        references = archive.parse_xml(_ENCRYPTION_PATH).iter("{*}CipherReference")
        if not set(paths).isdisjoint(_resolve_link("", node.get("URI", ""))[0] for node in references):
            raise DataError(f"{archive.name}: locked with DRM; use a copy without it")
    entries_by_path = defaultdict(list)
    for contents_path in [path for path in contents_paths if path in archive.members][:1]:
        for entry in _read_contents(archive, contents_path):
            entries_by_path[entry.path].append(entry)
    headings: dict[int, list[Paragraph]] = defaultdict(list)

    def iterate_paragraphs() -> Iterator[Paragraph]:
        offset = 0
        for path in paths:
            markup = decode_markup(b"".join(archive.read_chunks(path)), f"{archive.name}/{path}", options)
            collector = parse_html(markup, "book")
            for entry in entries_by_path[path]:
                headings[offset + collector.index_by_id.get(entry.fragment, 0)].append(entry.heading)
            offset += len(collector.paragraphs)
            yield from collector.paragraphs

    yield from _insert_headings(collect_paragraphs(iterate_paragraphs(), archive.name, options), headings)
