"""The options and result type that all readers share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from emotools.records.batch import RejectedLine
from emotools.records.blocks import MEBIBYTE

DocumentFormat = Literal["epub", "docx", "html", "pdf", "srt", "vtt", "ass", "mbox", "eml", "whatsapp", "telegram"]
InputFormat = Literal["csv", "tsv", "xlsx", "parquet", "json", "jsonl", "text", DocumentFormat]
DateOrder = Literal["dmy", "mdy", "ymd"]
ReadResult = bytes | RejectedLine  # a record's JSON line, or a rejected row


@dataclass(frozen=True)
class ReadOptions:
    """How to read an input. None means that the value is detected."""

    input_format: InputFormat | None = None
    whole: bool = False  # one record for each file
    delimiter: str | None = None
    has_quotes: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # 0: there is no header
    max_line_bytes: int = 64 * MEBIBYTE
    warn: Callable[[str], None] = lambda _: None
    records: str | None = None  # the dotted path of an array in a JSON object
    date_order: DateOrder | None = None
