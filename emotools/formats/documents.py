"""Choose the reader of a document, subtitles, mail or a chat. Each is imported when it is first needed."""

from collections.abc import Iterable, Iterator
from typing import IO

from emotools.errors import DataError
from emotools.formats.archive import Archive, open_archive
from emotools.formats.decoding import UNICODE_ENCODINGS, decode_stream, decode_text
from emotools.formats.detection import COMPOUND_FILE_MAGIC, detect_content_format
from emotools.formats.json_reader import JsonReader
from emotools.formats.options import InputFormat, ReadOptions, ReadResult
from emotools.formats.paragraphs import Paragraph, collect_paragraphs, join_paragraphs
from emotools.streams.serialization import to_json
from emotools.streams.source import Source

_MAX_CHAT_BYTES_FACTOR = 4  # subtitles and chats are held in memory, up to this multiple of `max_line_bytes`
_MAX_CHAT_CANDIDATES = 20


def _serialize_document(
    paragraphs: Iterable[Paragraph], source: Source, options: ReadOptions, *, keeps_line_breaks: bool = True
) -> bytes:
    text = join_paragraphs(collect_paragraphs(paragraphs, source.name, options), keeps_line_breaks=keeps_line_breaks)
    if not text:
        options.warn(f"{source.name}: the document has no text")
    return to_json({"path": source.path, "text": text or None})


def _find_chat_member(archive: Archive) -> str | None:
    """Return the chat among the members of a WhatsApp export, whose attachments may be text files too."""
    paths = [path for path in archive.members if path.endswith(".txt") and not path.startswith("__MACOSX/")]
    chats = [
        path
        for path in sorted(paths, key=lambda path: "chat" not in path.lower())[:_MAX_CHAT_CANDIDATES]
        if detect_content_format(next(archive.read_chunks(path), b""), path) == "whatsapp"
    ]
    if len(chats) > 1:
        raise DataError(f"{archive.name}: the archive has {len(chats)} chats; unzip it, and read the directory")
    return chats[0] if chats else None


def detect_archive_format(file: IO[bytes], name: str) -> InputFormat:
    """Return the format of the zip archive `file` by its members. "xlsx" stands for any workbook."""
    with open_archive(file, name) as archive:
        directories = {path.partition("/")[0].lower() for path in archive.members}
        mime_type = next(archive.read_chunks("mimetype"), b"") if "mimetype" in archive.members else b""
        if "META-INF/container.xml" in archive.members or b"epub" in mime_type:
            return "epub"
        if "xl" in directories or b"spreadsheet" in mime_type:
            return "xlsx"
        if "word" in directories:
            return "docx"
        if _find_chat_member(archive):
            return "whatsapp"
    raise DataError(
        f"{name}: this zip archive is not EPUB, DOCX, a workbook or a WhatsApp export; "
        "save it in one of these formats, or unzip it and read the directory"
    )


def read_seekable_document(
    input_format: InputFormat, file: IO[bytes], source: Source, options: ReadOptions
) -> Iterator[ReadResult]:
    """Yield the records of a PDF, an EPUB, a DOCX or a zipped chat. `file` is a seekable copy of `source`."""
    if input_format == "pdf":
        from emotools.formats.pdf_reader import read_pdf

        yield _serialize_document(read_pdf(file, source.name, options), source, options, keeps_line_breaks=False)
        return
    file.seek(0)
    if file.read(len(COMPOUND_FILE_MAGIC)) == COMPOUND_FILE_MAGIC:
        raise DataError(f"{source.name}: locked with a password, or an old Word file; save it as DOCX without one")
    with open_archive(file, source.name) as archive:
        if input_format == "epub":
            from emotools.formats.epub_reader import read_epub

            yield _serialize_document(read_epub(archive, options), source, options)
        elif input_format == "docx":
            from emotools.formats.docx_reader import read_docx

            yield _serialize_document(read_docx(archive), source, options)
        else:
            chunks = archive.read_chunks(_find_chat_member(archive) or "_chat.txt")
            yield from read_streamed_document("whatsapp", chunks, source, options)


def read_streamed_document(
    input_format: InputFormat, chunks: Iterator[bytes], source: Source, options: ReadOptions
) -> Iterator[ReadResult]:
    """Return the records of HTML, mail, a chat or subtitles. `chunks` is the content of `source`."""
    name, max_bytes = source.name, options.max_line_bytes
    if input_format == "html":
        from emotools.formats.html_reader import read_html

        return iter([_serialize_document(read_html(chunks, name, options), source, options)])
    if input_format in {"mbox", "eml"}:
        from emotools.formats.mail_reader import read_mail

        return read_mail(chunks, name, options, is_mbox=input_format == "mbox")
    if input_format == "telegram":
        from emotools.formats.telegram_reader import read_telegram

        segments = decode_stream(chunks, name, options.encoding, None, UNICODE_ENCODINGS)
        return map(to_json, read_telegram(JsonReader(segments, name, max_bytes), name))
    text = decode_text(chunks, name, options.encoding, _MAX_CHAT_BYTES_FACTOR * max_bytes)
    if input_format == "whatsapp":
        from emotools.formats.whatsapp_reader import read_whatsapp

        return map(to_json, read_whatsapp(text, name, options))
    from emotools.formats.subtitle_reader import read_subtitles

    return map(to_json, read_subtitles(text, name, input_format))
