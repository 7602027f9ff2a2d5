"""Normalise, compare, sort and output the field values by which records are grouped."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from types import NoneType
from typing import Any

import numpy as np

from emotools.arrays import Array
from emotools.errors import RecordError
from emotools.evaluation.columns import get_field_values
from emotools.records.batch import Record, get_json_type_name

Group = tuple[Any, ...]  # an encoded value for each group field

_DECIMAL_NUMBER = re.compile(r"[+-]?[0-9]{1,98}(\.[0-9]+)?")
_DIGIT_RUN = re.compile(r"([0-9]{1,98})")  # int() refuses very long strings


def _encode_group_value(value: Any, path: str) -> Any:
    if isinstance(value, dict | list):
        raise RecordError(f'"{path}" is {get_json_type_name(value)}, which cannot name a group')
    if isinstance(value, str):
        return value.strip() if value.isascii() else unicodedata.normalize("NFKC", value).strip()
    if isinstance(value, bool):  # as a dict key, True equals 1
        return (value,)
    if isinstance(value, float):
        return int(value) if value.is_integer() else value if value == value else None
    return value


def read_group_column(records: Sequence[Record], path: str) -> list[Any]:
    """Return the values at `path`, encoded so that they are equal exactly for records of the same group."""
    values = get_field_values(records, path)
    types = set(map(type, values))
    if types == {str} and all(map(str.isascii, values)):
        return list(map(str.strip, values))
    if types <= {int, NoneType}:
        return values
    if types <= {str, int, NoneType}:
        encoded_by_value = {value: _encode_group_value(value, path) for value in set(values)}
        return list(map(encoded_by_value.__getitem__, values))
    return [_encode_group_value(value, path) for value in values]


def decode_group_value(value: Any) -> Any:
    """Return the JSON value for an element of `read_group_column`."""
    return value[0] if isinstance(value, tuple | list) else value


def prepend_group(fields: Sequence[str], group: Group, row: Mapping[str, Any]) -> dict[str, Any]:
    """Return `row` preceded by the values of `group` under `fields`. A field that `row` also has becomes `by_NAME`."""
    names = (f"by_{field}" if field in row else field for field in fields)
    return {**dict(zip(names, map(decode_group_value, group), strict=True)), **row}


def matches_group_name(value: Any, name: str) -> bool:
    """Return whether the user's `name` denotes the group `value`. "0" denotes both the number and the string."""
    value = decode_group_value(value)
    if isinstance(value, bool | None):
        return name.lower() == {True: "true", False: "false", None: "null"}[value]
    return _encode_group_value(name, "") == str(value) or (isinstance(value, int) and name == f"{value}.0")


def get_sort_key(value: Any) -> tuple[Any, ...]:
    """Order numbers by value, also those in strings; then text naturally (week2, week10); then booleans; null last."""
    if not isinstance(value, str):
        return (3,) if value is None else (2, value[0]) if isinstance(value, tuple) else (0, value, "")
    if number := _DECIMAL_NUMBER.fullmatch(value):
        return 0, float(value) if number[1] else int(value), value
    parts: list[Any] = _DIGIT_RUN.split(value)  # text at even indices, digits at odd ones
    parts[1::2] = map(int, parts[1::2])
    return 1, parts, value


def factorize_values[Value: Hashable](values: Iterable[Value]) -> tuple[list[Value], Array]:
    """Return the distinct values in order of first appearance, and the index of each value among them."""
    value_list = list(values)
    index_by_value = {value: index for index, value in enumerate(dict.fromkeys(value_list))}
    return list(index_by_value), np.fromiter(map(index_by_value.__getitem__, value_list), np.int64, len(value_list))
