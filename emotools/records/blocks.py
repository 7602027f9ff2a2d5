"""Split an input into blocks of whole lines, and detect whether they are JSON or plain text."""

import codecs
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from emotools.errors import DataError
from emotools.streams.source import IDLE, Source, peek_stream

# "guessed" is plain text that was detected rather than declared. A JSON object in it is an error.
LineFormat = Literal["jsonl", "text", "guessed", "conllu"]

MEBIBYTE = 1 << 20
_TABLE_SUFFIXES = frozenset({"csv", "tsv", "tab", "xlsx", "xlsm", "xls", "ods", "parquet"})
_DOCUMENT_SUFFIXES = frozenset({"html", "htm", "xhtml", "srt", "vtt", "ass", "ssa", "mbox", "eml"})
_BINARY_FORMAT_MAGIC = re.compile(rb"%PDF-\d\.\d\s|PK\x03\x04|PAR1\x15|\xd0\xcf\x11\xe0")
_BARE_CARRIAGE_RETURN = re.compile(rb"\r(?!\r?\n)")
JSON_ARRAY = re.compile(rb'\s*\[\s*(?:[{\[\]]|"(?:[^"\\]|\\.)*+"\s*[,\]]|-?[\d.]++\s*,|[\d.]++\]\s*$|$)')


class Block(NamedTuple):
    """Consecutive lines of the input called `name`, of which the first has the 1-based number `first_line`."""

    data: bytes  # whole lines; only the input's last may lack its line end
    name: str
    first_line: int
    line_format: LineFormat
    is_idle: bool = False  # no more input is available yet, so pending output must be flushed
    is_last: bool = False


def _transcode_utf16(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Convert UTF-16 with a byte order mark, as PowerShell's redirection writes it, to UTF-8."""
    decoder = codecs.getincrementaldecoder("utf-16")()
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        raise DataError(f"{name}: invalid UTF-16 ({error.reason})") from error


def _translate_carriage_returns(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Convert bare carriage returns to line feeds. One at the end of a chunk is deferred to the next chunk."""
    pending = b""
    for chunk in chunks:
        data = pending + chunk
        pending = b"\r" if chunk.endswith(b"\r") else b""
        if data := _BARE_CARRIAGE_RETURN.sub(b"\n", data.removesuffix(pending)) if b"\r" in data else data:
            yield data
        if chunk == IDLE:
            yield chunk


def _detect_line_format(source: Source, head: bytes, declared: LineFormat | None, takes_text: bool) -> LineFormat:
    if _BINARY_FORMAT_MAGIC.match(head) or (source.suffix in _TABLE_SUFFIXES | _DOCUMENT_SUFFIXES and not declared):
        kind = "a table" if source.suffix in _TABLE_SUFFIXES else "a document or a table"
        hint = ", or give `input_format=text` to take each line as a text" * takes_text
        raise DataError(f"{source.name}: this is {kind}, not JSON lines; pipe it through emo-read{hint}")
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if declared != "text" and JSON_ARRAY.match(start):
        hint = ", or give `input_format=text`" * takes_text
        raise DataError(f"{source.name}: this is a JSON array, not JSON lines; pipe it through emo-read{hint}")
    if declared:
        return declared
    if takes_text and not start.startswith(b"{") and source.suffix not in {"jsonl", "ndjson"}:
        return "guessed"
    return "jsonl"


def _has_content(head: bytes) -> bool:
    content = head.removeprefix(codecs.BOM_UTF8).lstrip()
    return b"\n" in content or len(head) > 1024


def _find_last_end(data: bytes, terminator: bytes) -> int:
    """Return the offset after the last `terminator` in `data`, or 0 if there is none."""
    offset = data.rfind(terminator)
    return offset + len(terminator) if offset >= 0 else 0


def read_blocks(
    source: Source, block_bytes: int, max_line_bytes: int, declared: LineFormat | None, *, takes_text: bool
) -> Iterator[Block]:
    """Yield `source` in blocks of about `block_bytes`. A line longer than `max_line_bytes` raises DataError.

    `declared` is the line format, or None to detect it; plain text is detected only with `takes_text`.
    """
    head, chunks = peek_stream(source.read_chunks(block_bytes), _has_content)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head, chunks = peek_stream(_transcode_utf16(chunks, source.name), _has_content)
    line_format = _detect_line_format(source, head, declared, takes_text)
    if line_format in {"text", "guessed"}:
        chunks = _translate_carriage_returns(chunks)
    # A CoNLL-U sentence spans lines and ends at a blank line.
    terminators = (b"\n\n", b"\n\r\n") if line_format == "conllu" else (b"\n",)
    buffer: list[bytes] = []
    buffered_bytes = partial_line_bytes = 0
    line_number = 1
    for chunk in chunks:
        if chunk == IDLE or (buffered_bytes >= block_bytes and partial_line_bytes < buffered_bytes):
            data = b"".join(buffer)
            split_offset = max(_find_last_end(data, terminator) for terminator in terminators)
            buffer, buffered_bytes = [data[split_offset:]], len(data) - split_offset
            partial_line_bytes = buffered_bytes
            yield Block(data[:split_offset], source.name, line_number, line_format, is_idle=chunk == IDLE)
            line_number += int(np.count_nonzero(np.frombuffer(data, np.uint8, split_offset) == ord("\n")))
        first_line_end = chunk.find(b"\n")
        if partial_line_bytes + (len(chunk) if first_line_end < 0 else first_line_end) > max_line_bytes:
            line_number += sum(part.count(b"\n") for part in buffer)
            raise DataError(
                f"{source.name}:{line_number}: this line is longer than {max_line_bytes // MEBIBYTE} MiB; "
                "raise the limit with `max_line_mib`"
            )
        partial_line_bytes = (
            partial_line_bytes + len(chunk) if first_line_end < 0 else len(chunk) - chunk.rfind(b"\n") - 1
        )
        buffer.append(chunk)
        buffered_bytes += len(chunk)
    data = b"".join(buffer)
    buffer.clear()
    yield Block(data, source.name, line_number, line_format, is_last=True)
