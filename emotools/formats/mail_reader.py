"""Read mail messages, singly or from an mbox, through the standard library."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email import errors, message_from_bytes
from email.header import decode_header
from email.message import Message
from email.utils import parseaddr, parsedate_to_datetime

from emotools.errors import DataError, RecordError
from emotools.formats.decoding import decode_text, resolve_declared_encoding
from emotools.formats.mail_replies import remove_quoted_text
from emotools.formats.options import ReadOptions, ReadResult
from emotools.records.batch import Record, RejectedLine
from emotools.streams.serialization import to_json

# mailbox.mbox needs a path, and also splits at a line of a body that starts with "From ".
_SEPARATOR = re.compile(rb"\nFrom (?:[^\n]{0,200}\d:\d\d[^\n]{0,50})?\r?\n(?=[!-9;-~]{1,80}:)")
_MAX_SEPARATOR_BYTES = 400
_ESCAPED_FROM = re.compile(rb"\n>(?=>*From )")
_HEADER_END = re.compile(rb"\n\r?\n")


def _decode_bytes(data: bytes, charset: str | None, options: ReadOptions) -> str:
    """Decode `data` in its declared `charset`. Mail programs often omit or misstate it, and then it is detected."""
    with suppress(ValueError):
        return data.decode((charset and "ascii" not in charset and resolve_declared_encoding(data, charset)) or "utf-8")
    try:
        return decode_text([data], "the message", options.encoding, options.max_line_bytes)
    except DataError:
        raise RecordError("the message is not in its declared encoding; name the encoding with `encoding`") from None


def _decode_header(value: str, options: ReadOptions) -> str:
    if "=?" in value:
        with suppress(errors.HeaderParseError):
            value = "".join(
                part
                if isinstance(part, str)
                else _decode_bytes(part, charset.partition("*")[0], options)
                if charset
                else part.decode("raw-unicode-escape", "replace")
                for part, charset in decode_header(" ".join(value.split()))
            )
    return " ".join(value.split())


def _decode_raw_header(value: str, message: Message, options: ReadOptions) -> str:
    """Decode a header with 8-bit bytes, which old programs wrote in the charset of the body."""
    charset = next(filter(None, message.get_charsets()), None)
    return _decode_bytes(value.encode(errors="surrogateescape"), charset, options)


def _rank_alternative(parts: list[Message]) -> tuple[bool, bool]:
    return not parts[0].get_payload(decode=True).strip(), parts[0].get_content_subtype() != "plain"  # type: ignore[union-attr]


def _find_body_parts(part: Message) -> list[Message]:
    """Return the inline text parts of `part`, with plain text preferred among alternatives."""
    content_type = part.get_content_type()
    if part.get_content_disposition() == "attachment" or content_type.startswith("message/"):
        return []
    if not part.is_multipart():
        return [part] if content_type in {"text/plain", "text/html"} else []
    children = [
        parts for child in part.get_payload() if isinstance(child, Message) if (parts := _find_body_parts(child))
    ]
    if part.get_content_subtype() == "alternative":
        return min(children, key=_rank_alternative, default=[])
    return [child for parts in children for child in parts]


def _unwrap_flowed_text(text: str, *, deletes_space: bool) -> str:
    """Join the lines of format=flowed text (RFC 3676) that end in a space. Quoted lines stay as they are."""
    parts: list[str] = []
    for line in text.split("\n"):
        if line.startswith(">") or line == "-- ":
            parts.append(f"{'' if not parts or parts[-1].endswith('\n') else '\n'}{line}\n")
        else:
            line = line.removeprefix(" ")
            parts.append(line.removesuffix(" " * deletes_space) if line.endswith(" ") else f"{line}\n")
    return "".join(parts)


def _read_body_part(part: Message, options: ReadOptions) -> str:
    data = part.get_payload(decode=True)
    if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):
        raise RecordError("the message is truncated or corrupt: its base64 is invalid")
    assert isinstance(data, bytes)
    content_type = str(part["content-type"]).lower().lstrip()
    is_ascii = data.isascii() and b"\x1b" not in data and b"\0" not in data and "utf-7" not in content_type
    text = (data.decode() if is_ascii else _decode_bytes(data, part.get_content_charset(), options)).replace(
        "\r\n", "\n"
    )
    if content_type.startswith("text/html"):
        from emotools.formats.html_reader import parse_html

        return "\n\n".join(paragraph.text for paragraph in parse_html(text, "mail").paragraphs)
    if "flowed" in content_type:
        return _unwrap_flowed_text(text, deletes_space=str(part.get_param("delsp")).lower() == "yes")
    return text


def _parse_time(*values: str) -> str | None:
    """Return the first of `values` that is a date, in ISO 8601."""
    for value in values:
        with suppress(ValueError, OverflowError):
            time = parsedate_to_datetime(value)
            return (time.replace(tzinfo=UTC) if "-0000" in value else time).isoformat()
    return None


def _parse_message(data: bytes, options: ReadOptions, *, is_last: bool) -> Record:
    message = message_from_bytes(data)  # the default policy takes several times as long
    headers = {key.lower(): value for key, value in reversed(list(message.raw_items()))}
    if not ("from" in headers or "date" in headers):
        raise RecordError("not a mail message: it has no From or Date header; name the format with `input_format`")
    defects = set(map(type, message.defects))
    # Some senders omit the closing boundary, so it shows truncation only at the end of a file.
    is_unclosed = is_last and errors.CloseBoundaryNotFoundDefect in defects
    if not _HEADER_END.search(data) or is_unclosed or errors.StartBoundaryNotFoundDefect in defects:
        raise RecordError("the message is truncated or corrupt: its body or a MIME boundary is missing")
    sender, subject = (
        value if value.isascii() else _decode_raw_header(value, message, options)
        for value in (headers.get("from", ""), headers.get("subject", ""))
    )
    # parseaddr rejects an unquoted comma in a name, and the "ann at example.org" of list archives.
    match = re.fullmatch(r"\s*([^<]*)<([^<>]*)>\s*", sender)
    speaker, address = (match[1], match[2]) if match else parseaddr(sender.replace(" at ", "@", 1))
    address = address.lower() if match or "@" in address else sender.strip()
    envelope_time = (message.get_unixfrom() or "").removeprefix("From ").partition(" ")[2]
    bodies = (remove_quoted_text(_read_body_part(part, options)) for part in _find_body_parts(message))
    text = "\n\n".join(filter(None, bodies))
    return {
        "time": _parse_time(headers.get("date", ""), envelope_time),
        "speaker": _decode_header(speaker, options).strip("\"' ").replace('\\"', '"') or address or None,
        "address": address or None,
        "subject": _decode_header(subject, options) or None,
        "text": text if text and not text.startswith("-----BEGIN PGP MESSAGE") else None,
    }


def _split_messages(
    chunks: Iterator[bytes], name: str, max_bytes: int, *, is_mbox: bool
) -> Iterator[tuple[bytes, bool]]:
    """Yield each message, and whether it is the last."""
    buffer = bytearray()
    has_line_feeds = False
    for chunk in chunks:
        has_line_feeds = has_line_feeds or b"\n" in chunk or chunk.count(b"\r") == 1
        chunk = chunk if has_line_feeds else chunk.replace(b"\r", b"\n")  # mail programs of classic Mac OS
        search_start, start = max(0, len(buffer) - _MAX_SEPARATOR_BYTES), 0
        buffer += chunk
        ends = [match.start() + 1 for match in _SEPARATOR.finditer(buffer, search_start)] if is_mbox else []
        for end in ends:
            yield bytes(buffer[start:end]), False
            start = end
        del buffer[:start]
        if len(buffer) > max_bytes:
            raise DataError(f"{name}: a message is longer than {max_bytes >> 20} MiB; raise `max_line_mib`")
    if buffer or not is_mbox:
        yield bytes(buffer), True


def read_mail(chunks: Iterator[bytes], name: str, options: ReadOptions, *, is_mbox: bool) -> Iterator[ReadResult]:
    """Yield a JSON line, or a rejection, for each message in `chunks`. `name` is for errors."""
    line = 1
    for data, is_last in _split_messages(chunks, name, options.max_line_bytes, is_mbox=is_mbox):
        content = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        try:
            if is_mbox and content and not content.endswith(b"\n"):
                raise RecordError("the message is truncated: its last line has no end; get a new copy")
            if content or not is_mbox:
                content = _ESCAPED_FROM.sub(b"\n", content) if is_mbox else content
                yield to_json(_parse_message(content, options, is_last=is_last))
        except RecordError as error:
            yield RejectedLine(line, str(error), data.removesuffix(b"\n"))
        except RecursionError:
            yield RejectedLine(line, "the parts of the message are nested too deeply", data.removesuffix(b"\n"))
        line += data.count(b"\n")
