"""Read the rows of emo-stats and emo-shift into the columns from which charts are built."""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from emotools.arrays import Array
from emotools.errors import RecordError, quote_value
from emotools.evaluation.columns import get_field_values, parse_number_column, transpose_objects
from emotools.records.batch import Record
from emotools.statistics.periods import get_period_index, get_period_start


def _make_object_array(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def _parse_period(value: Any) -> tuple[Any, float]:
    try:
        return (None, np.nan) if value is None else (get_period_start(value), get_period_index(value))
    except TypeError, ValueError:
        raise RecordError(f"the period {quote_value(value)} is not in a format that emo-stats writes") from None


def read_shift_columns(rows: Sequence[Record]) -> dict[str, Array]:
    """Return the columns of emo-shift's `rows` under their field names."""
    text_fields = ("term", "dimension", "from_group", "to_group")
    number_fields = ("contribution", "value", "from_frequency", "to_frequency")
    columns = {name: _make_object_array(get_field_values(rows, name)) for name in text_fields}
    return columns | {name: parse_number_column(get_field_values(rows, name), f'"{name}"') for name in number_fields}


def read_statistics_columns(rows: Sequence[Record], score_keys: Collection[str]) -> dict[str, Array]:
    """Return the columns of emo-stats' `rows` other than the means.

    These are "group_fields", "group" and "chapter"; "period" and "index" for a series, or "index" for an arc; and for
    each of `score_keys`, "KEY n", "KEY DIMENSION low" and "KEY DIMENSION high".
    """
    group_fields = [tuple(takewhile(lambda name: name not in {"period", "index", "n"}, row)) for row in rows]
    group_names = [
        ", ".join("(none)" if row[name] is None else str(row[name]) for name in names)
        for row, names in zip(rows, group_fields, strict=True)
    ]
    columns = {
        "group_fields": _make_object_array(group_fields),
        "group": _make_object_array(group_names),
        "chapter": _make_object_array([row.get("chapter") for row in rows]),
    }
    if "period" in rows[0]:
        starts, indices = zip(*map(_parse_period, get_field_values(rows, "period")), strict=True)
        columns |= {"period": np.array(starts, "datetime64[m]"), "index": np.array(indices, np.float64)}
    elif "window" in rows[0]:
        columns["index"] = parse_number_column(get_field_values(rows, "index"), '"index"')
    for key in score_keys:
        columns[f"{key} n"] = parse_number_column([row.get(f"{key}_n", row.get("n")) for row in rows], '"n"')
        for dimension, intervals in transpose_objects(get_field_values(rows, f"{key}_ci"), "").items():
            for index, bound in enumerate(("low", "high")):
                bounds = [pair[index] if type(pair) is list and len(pair) == 2 else None for pair in intervals]
                columns[f"{key} {dimension} {bound}"] = parse_number_column(bounds, f'"{key}_ci"')
    return columns
