"""Parse a block into records, and keep their serialized lines and the rejected lines."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from emotools.errors import DataError, RecordError
from emotools.records.blocks import Block
from emotools.records.projection import Projection
from emotools.streams.pipes import check_failure_marker

Record = dict[str, Any]

_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_JSON_TYPE_NAMES = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}


def get_json_type_name(value: object) -> str:
    """Return the JSON type of the parsed `value` as a phrase for error messages."""
    return _JSON_TYPE_NAMES.get(type(value), "a number")


class RejectedLine(NamedTuple):
    """An invalid line: its 1-based number, the error message and its original bytes."""

    line: int
    message: str
    raw: bytes


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError as error:
        raise RecordError(f"not UTF-8 (byte {error.start + 1}); emo-read converts other encodings") from None


def has_long_integer(data: bytes) -> bool:
    """Return whether the JSON in `data` may contain an integer beyond 64 bits."""
    digits = data.translate(_DIGITS_AS_ZERO)
    return b"0" * 19 in digits and re.search(rb"[:,\[]\s*(?:-|0)0{19}", digits) is not None


def _parse_with_stdlib(line: bytes) -> Any:
    """Unlike orjson, `json` accepts NaN and lone surrogates, which it also writes, and keeps long integers."""
    try:
        return json.loads(
            _decode_line(line), parse_int=lambda digits: int(digits) if len(digits) < 99 else float(digits)
        )
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and error.doc[error.pos - 1] == "\r":
            raise RecordError("the lines end in a bare carriage return; pipe the file through tr '\\r' '\\n'") from None
        message = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise RecordError(f"not valid JSON ({message}); each record must be one JSON object on one line") from None
    except RecursionError:
        raise RecordError("the JSON is nested too deeply") from None


def parse_record(line: bytes) -> Record:
    """Return the JSON object in `line`, or raise RecordError."""
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        record = _parse_with_stdlib(line)
    if not isinstance(record, dict):
        raise RecordError(f"a record must be a JSON object, not {get_json_type_name(record)}")
    return record


class Batch:
    """The records of `block`. `records[i]` is the parsed form of `lines[i]`; invalid lines go to `rejected_lines`.

    Without `continue_on_error` the batch ends before its first invalid line, so that output does not depend on the
    batch size. If `projection` can parse the block, `is_projected` is true and the records have only its keys.
    """

    def __init__(self, block: Block, *, continue_on_error: bool, projection: Projection | None = None) -> None:
        self._block = block
        self._continue_on_error = continue_on_error
        self._lines: list[bytes] | None = None  # split on first use, which a projected batch may never need
        self.rejected_lines: list[RejectedLine] = []
        self.counts: Counter[str] = Counter()
        self.is_conllu = block.line_format == "conllu"
        self.records: list[Record] = []
        if projection and block.line_format == "jsonl":
            self.records = projection.parse_lines(block.data)
        self.is_projected = bool(self.records)
        if block.line_format == "jsonl" and not self.records:
            with suppress(orjson.JSONDecodeError):
                self.records = list(map(orjson.loads, self.lines))
        self._line_indices: Sequence[int] = range(len(self.records))
        if not self.is_projected and set(map(type, self.records)) != {dict}:
            self._parse_line_by_line()
        self.counts["read"] = len(self.records) + len(self.rejected_lines)

    @cached_property
    def _raw_lines(self) -> list[bytes]:
        return self._block.data.split(b"\n")

    @property
    def lines(self) -> list[bytes]:
        """The serialized records, without line ends. Callers may edit or replace the list."""
        if self._lines is None:
            self._lines = list(map(bytes.strip, self._raw_lines if self._raw_lines[-1] else self._raw_lines[:-1]))
        return self._lines

    @lines.setter
    def lines(self, lines: list[bytes]) -> None:
        self._lines = lines

    def serialize_lines(self) -> bytes:
        """Return the current `lines`, each with a line end."""
        if self.is_projected and self._lines is None:
            return self._block.data
        return b"\n".join([*self.lines, b""])

    @cached_property
    def fields(self) -> set[str]:
        """The union of the records' top-level keys, cached at first use."""
        return set().union(*self.records)

    def _parse_line_by_line(self) -> None:
        # Files that were joined with cat have a byte order mark in the middle too.
        stripped = [line.removeprefix(codecs.BOM_UTF8).lstrip() for line in self.lines]
        self._line_indices = [index for index, line in enumerate(stripped) if line]
        self.lines = [line for line in stripped if line]
        for line in self.lines:
            if line.startswith(b"!"):
                check_failure_marker(line.decode(errors="replace"), self._block.name)
        if self.is_conllu:
            self._join_sentences()
        self.records = [{}] * len(self.lines)
        if self.is_conllu:
            self.records = self._convert_or_reject(lambda lines: {"lines": _decode_line(lines).split("\n")}, self.lines)
        elif self._block.line_format == "jsonl":
            self.records = self._convert_or_reject(parse_record, self.lines)
        else:
            self.records = self._convert_or_reject(self._make_text_record, self.lines)
            self.lines = list(map(orjson.dumps, self.records))

    def _join_sentences(self) -> None:
        """Merge each run of consecutive non-blank lines into one CoNLL-U sentence."""
        rows = range(len(self.lines))
        runs = [list(run) for _, run in groupby(rows, lambda row: self._line_indices[row] - row)]
        for run in runs:
            raw_lines = [self._raw_lines[self._line_indices[row]] for row in run]
            self._raw_lines[self._line_indices[run[0]]] = b"\n".join([*raw_lines, b""])
        self.lines = [b"\n".join(self.lines[row] for row in run) for run in runs]
        self._line_indices = [self._line_indices[run[0]] for run in runs]

    def _make_text_record(self, line: bytes) -> Record:
        if b"\0" in line:
            raise RecordError("binary data, not text")
        if self._block.line_format == "guessed" and line.startswith(b"{"):
            with suppress(RecordError):
                parse_record(line)
                line_number = self._block.first_line + self._line_indices[self.lines.index(line)]
                location = f"{self._block.name}:{line_number}"
                raise DataError(
                    f"{location}: a JSON object amid plain text; give `input_format=jsonl` or `input_format=text`"
                )
        return {"text": _decode_line(line)}

    def _convert_or_reject[Value](self, convert: Callable[[Any], Value], items: list[Any]) -> list[Value]:
        with suppress(RecordError):
            return list(map(convert, items))
        values, kept_rows = [], []
        for row, item in enumerate(items):
            try:
                values.append(convert(item))
                kept_rows.append(row)
            except RecordError as error:
                index = self._line_indices[row]
                self.rejected_lines.append(
                    RejectedLine(self._block.first_line + index, str(error), self._raw_lines[index])
                )
                if not self._continue_on_error:
                    break
        self.lines = list(map(self.lines.__getitem__, kept_rows))
        self.records = [self.records[row] for row in kept_rows]
        self._line_indices = [self._line_indices[row] for row in kept_rows]
        return values

    def extract[Value](self, read: Callable[[Record], Value]) -> list[Value]:
        """Return `read(record)` for each record, and reject those for which it raises RecordError."""
        return self._convert_or_reject(read, self.records)

    def extract_columns[Value](self, read: Callable[[list[Any]], Value], *, from_lines: bool = False) -> Value:
        """Return `read(records)`, after rejecting each record for which `read([record])` raises RecordError.

        With `from_lines`, `read` receives the serialized lines instead of the records.
        """
        with suppress(RecordError):
            return read(self.lines if from_lines else self.records)
        self._convert_or_reject(lambda item: read([item]), self.lines if from_lines else self.records)
        return read(self.lines if from_lines else self.records)

    def parse_all_fields(self) -> None:
        """Replace projected records by complete ones."""
        if self.is_projected:
            self.records = self._convert_or_reject(parse_record, self.lines)

    def keep_long_integers(self) -> None:
        """Reparse if needed: orjson rounds integers beyond 64 bits to floats, which would merge distinct groups."""
        if not self.is_projected and has_long_integer(self._block.data):
            self.records = self._convert_or_reject(_parse_with_stdlib, self.lines)

    def extract_with_line[Value](self, read: Callable[[Record, bytes], Value]) -> list[Value]:
        """Like `extract`, but call `read(record, line)`."""
        return self._convert_or_reject(lambda pair: read(*pair), list(zip(self.records, self.lines, strict=True)))
