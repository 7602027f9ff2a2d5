"""Recognise documents, subtitles, mail and chats by their suffix or their first bytes."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from emotools.errors import DataError
from emotools.formats.options import InputFormat

ZIP_MAGIC = b"PK\x03\x04"
COMPOUND_FILE_MAGIC = b"\xd0\xcf\x11\xe0"  # old Office files, and new ones that have a password
_SAMPLE_BYTES = 16_384
_FORMAT_BY_SUFFIX: dict[str, InputFormat] = {
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("ass", "ssa"), "ass"),
    **dict.fromkeys(("docx", "docm"), "docx"),
    "epub": "epub",
    "pdf": "pdf",
    "srt": "srt",
    "vtt": "vtt",
    "mbox": "mbox",
    "eml": "eml",
}
_PATTERN_BY_FORMAT: dict[InputFormat, str] = {
    "pdf": r"%PDF-\d",
    "html": r"(?is)(?:<\?xml[^>]*>\s*)?(?:(?><!--.*?-->)\s*)*+<(?:!doctype\s+html[\s>]|(?:html|head|body)[\s>].*?<)",
    "vtt": r"WEBVTT(?:\s|\Z)",
    "srt": r"\d+\s*\n\d+:\d+:\d+[,.]\d+ *--> *\d",
    "ass": r"(?i)\[Script Info\] *\n",
    "mbox": r"From (?:.*\d:\d\d.* \d{4}.*)?\n[!-9;-~]+:",
    # A memo may start with From, To and Date too, but has no header that a mail program adds.
    "eml": r"(?i)Received: from \S+\.\S+ \(|Return-Path: <|Delivered-To: \S+@"
    r"|(?=(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?From:.*@)"
    r"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?(?:(?:Message-ID|MIME-Version|Received):|Date:.*\d:\d\d:\d\d [+-]\d{4})",
    # One chat, known by its first message, or an account, whose chats may start after the sample.
    "telegram": r'(?s)\{(?:[^{\[]*?"messages":\s*\[\s*\{(?=.*?"type":\s*"(?:message|service)")(?=.*?"(?:from|actor)":)'
    r'(?=.*?"date":\s*"\d{4}-)|\s*"about":\s*"Here is the data you requested'
    r'|[^{\[]*?"(?:personal_information":\s*\{\s*"user_id"|chats":\s*\{[^{\[]*?"list":))',
}
_UNSUPPORTED_SUFFIXES = frozenset({"doc", "odt", "rtf", "mobi", "azw", "azw3", "pages"})


def read_head(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return the first bytes of `chunks`, fewer where they are idle, and the complete stream."""
    consumed, byte_count = [], 0
    for chunk in chunks:
        consumed.append(chunk)
        if (byte_count := byte_count + len(chunk)) >= _SAMPLE_BYTES or (not chunk and byte_count >= len(ZIP_MAGIC)):
            break
    head = b"".join(consumed)
    return head[:_SAMPLE_BYTES], chain([head] * bool(head), [b""] * (consumed[-1:] == [b""]), chunks)


def detect_content_format(head: bytes, name: str, encoding: str | None = None) -> InputFormat | None:
    """Return the format that `head`, the start of the file `name`, shows. Its signature is in ASCII."""
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    sample = head.decode(encoding or ("utf-16" if is_utf16 else "utf-8"), "replace").lstrip("\ufeff \t\r\n")
    sample = sample.replace("\r\n", "\n").replace("\r", "\n")
    for input_format, pattern in _PATTERN_BY_FORMAT.items():
        if re.match(pattern, sample):
            return input_format
    if re.search(r"\d\u200f?[./-] ?\d\d?\u200f?[./-] ?\d", sample) and not sample.startswith("{"):
        from emotools.formats.whatsapp_reader import is_whatsapp_export

        return "whatsapp" if is_whatsapp_export(sample, name) else None
    return None


def detect_document_format(head: bytes, suffix: str, name: str, encoding: str | None) -> InputFormat | None:
    """Return the format of a file that is no zip archive, or None for a table, JSON or plain text."""
    expected = _FORMAT_BY_SUFFIX.get(suffix)
    if head.startswith(COMPOUND_FILE_MAGIC):
        if suffix == "msg":
            raise DataError(f"{name}: Outlook's .msg is not supported; save the message as .eml")
        if expected or suffix == "doc":
            raise DataError(f"{name}: locked with a password, or an old Word file; save it as DOCX without a password")
        return None
    if head.startswith(b"{\\rtf") or (suffix in _UNSUPPORTED_SUFFIXES and b"\0" in head):
        raise DataError(f"{name}: this document format is not supported; save it as DOCX, EPUB or PDF")
    detected = detect_content_format(head, name, encoding)
    if expected == "pdf" and b"%PDF-" in head[:1024]:
        return expected
    if expected in {"epub", "docx", "pdf"} and detected != "pdf":
        raise DataError(f"{name}: the content is not {suffix}; get a new copy, or name its format with `input_format`")
    return detected or expected
