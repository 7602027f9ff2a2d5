"""Parse one field of many records into a column of numbers or labels.

An invalid value raises RecordError, which `Batch.extract_columns` traces to its line.
`field_label` names the field in that error.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.errors import RecordError
from emotools.number_parsing import parse_number
from emotools.records.batch import Record, get_json_type_name
from emotools.records.fields import get_field
from emotools.scales import Scale

Columns = dict[str, Array]  # each of shape (records,)
ColumnValues = Sequence[Any] | FloatArray  # JSON values, or finite numbers with NaN for null


def get_field_values(records: Sequence[Record], path: str) -> list[Any]:
    """Return the value at `path` in each record, or None where it is absent."""
    try:
        return list(map(itemgetter(path), records))
    except KeyError:
        return [get_field(record, path) for record in records]


def parse_number_column(values: ColumnValues, field_label: str) -> FloatArray:
    """Return `values` as floats, with NaN for null."""
    if isinstance(values, np.ndarray) or set(map(type, values)) <= {int, float, NoneType}:
        with suppress(OverflowError):  # parse_number reports an integer that no float holds
            column = np.array(values, np.float64)
            if not np.isinf(column).any():
                return column
    return np.array([parse_number(value, field_label) for value in values], np.float64)


def validate_range(column: FloatArray, scale: Scale | None, field_label: str, hint: str) -> FloatArray:
    """Return `column`, or raise RecordError with `hint` if a value is outside `scale`."""
    if scale and (is_outside := scale.excludes(column)).any():
        raise RecordError(f"{field_label} is {column[is_outside][0]:g}, off the scale {scale}; {hint}")
    return column


def parse_label_column(values: ColumnValues, field_label: str) -> Array:
    """Return `values` as lower-case labels, with None for null, NaN and blank strings."""
    if not set(map(type, values)) <= {str, NoneType}:
        for value in values:
            if value == value and not isinstance(value, str | None):
                raise RecordError(f"{field_label} is {get_json_type_name(value)}, not the name of an emotion")
    label_by_value = {value: value.strip().lower() or None for value in set(values) if isinstance(value, str)}
    return np.array(list(map(label_by_value.get, values)), object)


def transpose_objects(values: Sequence[Any], default_key: str) -> dict[str, list[Any]]:
    """Return a list for each lower-cased key of the objects in `values`. A non-object goes under `default_key`."""
    if set(map(type, values)) != {dict}:
        values = [
            value if type(value) is dict else {} if value in (None, "") else {default_key: value} for value in values
        ]
    columns: dict[str, list[Any]] = {}
    for key in dict.fromkeys(chain.from_iterable(values)):
        column, name = list(map(dict.get, values, repeat(key))), key.strip().lower()
        if name in columns:
            column = [new if old is None else old for old, new in zip(columns[name], column, strict=True)]
        columns[name] = column
    return columns


def concatenate_columns(parts: Sequence[tuple[int, Mapping[str, Array]]]) -> Columns:
    """Concatenate the (row count, columns) of several batches. A column that a batch lacks is NaN or None there."""
    dtypes = {name: column.dtype for _, columns in parts for name, column in columns.items()}
    return {
        name: np.concatenate(
            [columns[name] if name in columns else np.full(row_count, None, dtype) for row_count, columns in parts]
        )
        for name, dtype in dtypes.items()
    }
