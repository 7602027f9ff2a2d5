"""Decode a stream of bytes to text, and split it into lines."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from emotools.errors import DataError, UsageError
from emotools.streams.pipes import check_failure_markers

UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16")
TEXT_ENCODINGS = (*UNICODE_ENCODINGS, "cp1250", "cp1251", "cp1252", "cp932", "gb18030")
_ENCODING_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_MAX_SEGMENT_BYTES = 1 << 18
_SAMPLE_BYTES = 200_000
_CONTEXT_BYTES = 20_000  # of the ASCII text before the sample, which shows its language
_NON_ASCII = re.compile(rb"[\x80-\xff]")


def _read_sample(start: bytes, chunks: Iterator[bytes]) -> tuple[bytes, bool]:
    """Extend `start` to `_SAMPLE_BYTES`, to the end of `chunks` or until they are idle (the second result)."""
    sample = bytearray(start)
    while len(sample) < _SAMPLE_BYTES and (chunk := next(chunks, None)) is not None:
        if not chunk and (b"\n" in sample or b"\r" in sample):
            return bytes(sample), True
        sample += chunk
    return bytes(sample), False


def _decode_chunks(chunks: Iterator[bytes], encoding: str | None, candidates: Sequence[str]) -> Iterator[str]:
    if encoding is None:
        # ASCII is the same in every candidate, so detection waits for the first other byte.
        context = b""
        for chunk in chunks:
            match = not chunk.isascii() and _NON_ASCII.search(chunk)
            prefix = chunk[: match.start()] if match else chunk
            context = (context + prefix[-_CONTEXT_BYTES:])[-_CONTEXT_BYTES:]
            if prefix or not match:
                yield prefix.decode("ascii")
            if match:
                break
        else:
            return
        import chardet

        sample, is_idle = _read_sample(chunk[len(prefix) :], chunks)
        result = chardet.detect(
            (context + sample)[:_SAMPLE_BYTES], include_encodings=candidates, no_match_encoding="utf-8"
        )
        encoding = result["encoding"] or "utf-8"
        chunks = chain([sample], [b""] * is_idle, chunks)
    decoder = codecs.getincrementaldecoder(encoding)()
    for chunk in chunks:
        if (text := decoder.decode(chunk)) or not chunk:
            yield text
    decoder.decode(b"", final=True)


def validate_encoding(encoding: str | None) -> None:
    """Raise UsageError unless `encoding` is None or a text encoding."""
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f'no encoding "{encoding}"; try utf-8, utf-16, cp1252 or another of Python\'s') from None


def resolve_declared_encoding(data: bytes, declared: str) -> str | None:
    """Return the encoding of a page or mail that declares `declared`, or None if that name is unknown.

    Declarations name a subset of the encoding, or outlive a conversion to UTF-8.
    """
    if not data.isascii() and data.decode(errors="ignore").encode() == data:
        return "utf-8"
    try:
        "a".encode(declared)
    except LookupError, ValueError:
        return None
    return _ENCODING_SUPERSETS.get(name := codecs.lookup(declared).name, name)


def decode_stream(
    chunks: Iterable[bytes],
    name: str,
    encoding: str | None,
    max_line_bytes: int | None,
    candidates: Sequence[str] = TEXT_ENCODINGS,
) -> Iterator[str]:
    """The text of `chunks` in segments of whole lines; an empty chunk or segment marks idle input.

    `name` is the input's name, for errors. An `encoding` of None is detected among `candidates`. With a
    `max_line_bytes` of None, a long line comes in several segments.
    """
    validate_encoding(encoding)
    partial_line: list[str] = []
    partial_bytes, line, is_first = 0, 1, True
    try:
        for text in _decode_chunks(iter(chunks), encoding, candidates):
            if not text:
                yield text
                continue
            if is_first:
                text, is_first = text.removeprefix("\ufeff"), False
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise DataError(
                    f"{name}:{line}: a NUL byte marks binary data, not text; if it is UTF-16, give "
                    "`encoding=utf-16-le`, or else remove the byte with tr -d '\\0'"
                )
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            partial_bytes += len((text.partition("\n")[0].partition("\r")[0]).encode(errors="replace"))
            if max_line_bytes is None:
                end = len(text) if not end and partial_bytes > _MAX_SEGMENT_BYTES else end
            elif partial_bytes > max_line_bytes:
                raise DataError(
                    f"{name}:{line}: a line is longer than {max_line_bytes >> 20} MiB; raise `max_line_mib`"
                )
            if end:
                segment = "".join([*partial_line, text[:end]])
                partial_line, partial_bytes = [], len(text[end:].encode(errors="replace"))
                check_failure_markers(segment, name)
                yield segment
                line += segment.count("\n")
            partial_line.append(text[end:])
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        codec = getattr(error, "encoding", encoding)
        codec = "in the encoding of the lines before it" if codec == "charmap" else codec
        raise DataError(f"{name}:{line}: this is not {codec}; name the encoding with `encoding`") from None
    if segment := "".join(partial_line):
        check_failure_markers(segment, name)
        yield segment


def decode_text(chunks: Iterable[bytes], name: str, encoding: str | None, max_length: int) -> str:
    """The whole text of `chunks`, with line feeds as line ends. DataError if it is longer than `max_length`."""
    segments, length = [], 0
    for segment in decode_stream(chunks, name, encoding, max_length):
        segments.append(segment)
        if (length := length + len(segment)) > max_length:
            raise DataError(f"{name}: too long to hold in memory; raise the limit with `max_line_mib`")
    text = "".join(segments)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(segments: Iterable[str]) -> Iterator[str]:
    """The lines, with their ends, of `segments` of whole lines."""
    return chain.from_iterable(io.StringIO(segment, newline="") for segment in segments)
