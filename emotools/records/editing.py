"""Add and remove keys by editing a line's bytes, so that every other value keeps its exact serialization."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson

from emotools.arrays import Array
from emotools.errors import RecordError
from emotools.records.batch import Batch, Record
from emotools.records.byte_columns import ByteColumn, choose_rows, concatenate_columns, replace_with_null
from emotools.streams.serialization import to_json

_SKIPPING_DECODER = json.JSONDecoder(parse_int=len, parse_float=len)
_OPENING = re.compile(r"\s*[{,]\s*")
_ESCAPED_ASCII = re.compile(rb"\\u00[3-7]")
_COLON = re.compile(r"\s*:\s*")


JsonValues = list[bytes]  # one JSON value for each record


def serialize_values(values: Sequence[Any]) -> JsonValues:
    """Return the JSON of each of `values`."""
    try:
        return list(map(orjson.dumps, values))
    except TypeError:
        return list(map(to_json, values))


def serialize_scores(names: Sequence[str], rows: Array) -> ByteColumn:
    """Return an object with the keys `names` for each of `rows`, shape (n, len(names)). A row of NaN is null."""
    numbers = ByteColumn.from_numbers(rows)
    parts: list[ByteColumn | bytes] = []
    for index, name in enumerate(names):
        parts += b"%b%b:" % (b"," if index else b"{", to_json(name)), numbers.select_rows(np.s_[index :: len(names)])
    return replace_with_null(concatenate_columns([*parts, b"}"], len(rows)), np.isnan(rows[:, 0]))


def append_members(data: bytes, members: Mapping[str, ByteColumn | JsonValues | bytes]) -> bytes:
    """Return the lines of `data` with `members` appended: key -> a JSON value for each line, or one for all lines."""
    lines = ByteColumn.from_terminated(data, b"\n")
    is_empty = lines.ends - lines.starts == len(b"{}")
    parts: list[ByteColumn | bytes] = [lines._replace(ends=lines.ends - 1)]
    for key, values in members.items():
        label = to_json(key) + b":"
        parts.append(b"," + label if parts[1:] else choose_rows([b"," + label, label], is_empty))
        parts.append(ByteColumn.from_list(values) if isinstance(values, list) else values)
    return bytes(concatenate_columns([*parts, b"}\n"], len(is_empty)).data)


class JsonMember(NamedTuple):
    key: str
    label: str  # the serialized key and colon
    value: str  # the serialized value


def iterate_members(text: str) -> Iterator[JsonMember]:
    """Yield the members of the valid JSON object `text`."""
    position = 0
    while (opening := _OPENING.match(text, position)) and text[opening.end()] == '"':
        key, after_key = _SKIPPING_DECODER.raw_decode(text, opening.end())
        colon = _COLON.match(text, after_key)
        assert colon is not None
        try:
            position = _SKIPPING_DECODER.raw_decode(text, colon.end())[1]
        except RecursionError:
            raise RecordError("the JSON is nested too deeply") from None
        yield JsonMember(key, text[opening.end() : colon.end()], text[colon.end() : position])


def serialize_members(members: Iterator[JsonMember] | list[JsonMember]) -> str:
    """Return the JSON object that consists of `members`."""
    return "{" + ",".join(member.label + member.value for member in members) + "}"


def make_key_renamer(key: str, new_key: str) -> Callable[[bytes], bytes]:
    """Return a function that renames the top-level `key` of a JSON line to `new_key`."""
    label, new_label = to_json(key) + b":", to_json(new_key) + b":"

    def rename_key(line: bytes) -> bytes:
        head, separator, tail = line.rpartition(label)
        # If the rest of the line closes exactly one object, the label is a top-level key.
        if separator and head.endswith((b",", b"{", b", ")):
            try:
                if key not in orjson.loads(b'{"":' + tail):  # a later, escaped duplicate takes precedence
                    return head + new_label + tail
            except orjson.JSONDecodeError:
                pass
        members = iterate_members(line.decode())
        return serialize_members(
            member._replace(label=new_label.decode()) if member.key == key else member for member in members
        ).encode()

    return rename_key


def replace_values(line: bytes, values: Mapping[str, Any]) -> bytes:
    """Return `line` with `values` (key -> value) substituted for those top-level keys that it has."""
    members = iterate_members(line.decode())
    return serialize_members(
        member._replace(value=to_json(values[member.key]).decode()) if member.key in values else member
        for member in members
    ).encode()


def split_at_value(line: bytes, keys: Sequence[str]) -> tuple[bytes, bytes]:
    """Return the bytes of a JSON object before and after the value under the nested `keys`.

    Of duplicates of a key in `keys`, only the last is kept: it is the one that parsers return.
    """

    def insert_placeholder(serialized: str, keys: Sequence[str]) -> str:
        members = list(iterate_members(serialized))
        target = next(member for member in reversed(members) if member.key == keys[0])
        replacement = target._replace(value=insert_placeholder(target.value, keys[1:]) if keys[1:] else "\0")
        return serialize_members(
            replacement if member is target else member
            for member in members
            if member is target or member.key != target.key
        )

    prefix, _, suffix = insert_placeholder(line.decode(), keys).encode().partition(b"\0")
    return prefix, suffix


def split_at_strings(lines: JsonValues, key: str) -> tuple[JsonValues, JsonValues]:
    """Return the prefixes and suffixes of `split_at_value`, for `lines` that have a string under the top-level `key`.

    Only the lines in which a pattern could match another member are parsed.
    """
    label = re.escape(to_json(key))
    prefixes, suffixes = [b""] * len(lines), [b""] * len(lines)
    if lines and key.isascii() and key.isidentifier():
        # An unescaped quote before a letter opens a string, and a key before the second "{" is top-level.
        prefix = rb'\{[^{"\n]*+(?:(?!%b)"[^{"\n]*+)*+(?<!\\)%b\s*+:\s*+' % (label, label)
        value = rb'"[^"]*+(?:(?<=[^\\]\\)"[^"]*+)*+(?<!\\)"'
        matches = re.findall(rb"(?:(%b)%b(.*)|.*)\n" % (prefix, value), b"\n".join([*lines, b""]))
        prefixes, suffixes = map(list, zip(*matches, strict=True))
    # A later duplicate of the key is either literal or has an escaped ASCII character.
    patterns, all_suffixes = (re.compile(label), _ESCAPED_ASCII), b"".join(suffixes)
    matching_patterns = [pattern for pattern in patterns if pattern.search(all_suffixes)]
    if matching_patterns or not all(prefixes):
        for row, line in enumerate(lines):
            if not prefixes[row] or any(pattern.search(suffixes[row]) for pattern in matching_patterns):
                prefixes[row], suffixes[row] = split_at_value(line, [key])
    return prefixes, suffixes


def remove_or_reject_existing_keys(batch: Batch, keys: Sequence[str], *, overwrite: bool) -> None:
    """Remove `keys` from the lines of `batch` if `overwrite` is true; otherwise reject records that have one."""
    if not all(batch.records):
        batch.lines = [line if record else b"{}" for line, record in zip(batch.lines, batch.records, strict=True)]
    keys_to_remove = set(keys)
    if keys_to_remove.isdisjoint(batch.fields):
        return

    def remove_keys(record: Record, line: bytes) -> bytes:
        if keys_to_remove.isdisjoint(record):
            return line
        if not overwrite:
            key = next(key for key in keys if key in record)
            raise RecordError(f'the record already has "{key}"; name another key with `into`, or give `overwrite`')
        return serialize_members(
            member for member in iterate_members(line.decode()) if member.key not in keys_to_remove
        ).encode()

    batch.lines = batch.extract_with_line(remove_keys)
