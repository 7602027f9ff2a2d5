"""Assembling JSON lines from columns."""

import math

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotools.records.byte_columns import ByteColumn, concatenate_columns, join_lists
from emotools.records.editing import append_members, serialize_scores
from emotools.streams.serialization import to_json

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(st.binary(max_size=40), st.binary(max_size=3)), max_size=5))
def test_concatenation_joins_each_row(rows):
    first, second = (ByteColumn.from_list([row[index] for row in rows]) for index in range(2))
    assert concatenate_columns([first, b"|", second], len(rows)).to_list() == list(map(b"|".join, rows))


def test_columns_of_unequal_length_are_rejected():
    with pytest.raises(ValueError, match="broadcast"):
        concatenate_columns([ByteColumn.from_list([b"a", b"b"])], 3)


@given(st.lists(st.tuples(NUMBERS, NUMBERS) | st.just((math.nan, math.nan)), max_size=5))
def test_scores_are_objects_or_null(rows):
    expected = [orjson.dumps(None if math.isnan(first) else {"a": first, "b": second}) for first, second in rows]
    assert serialize_scores(["a", "b"], np.array(rows).reshape(-1, 2)).to_list() == expected


@given(st.lists(st.dictionaries(st.sampled_from(["a", "é\n"]), st.text(max_size=3)), max_size=4))
def test_members_are_appended_to_each_line(records):
    data = b"".join(orjson.dumps(record) + b"\n" for record in records)
    actual = append_members(data, {"x": ByteColumn.from_numbers(np.arange(len(records))), "y": b"null"})
    assert actual == b"".join(
        orjson.dumps(record | {"x": row, "y": None}) + b"\n" for row, record in enumerate(records)
    )


@given(st.lists(st.none() | st.text('a",\n\\\ud83d') | st.integers() | NUMBERS, max_size=5))
def test_scalars_are_serialized_one_by_one(values):
    assert ByteColumn.from_scalars(values).to_list() == list(map(to_json, values))


@given(st.lists(st.lists(st.integers(0, 999), max_size=3), max_size=4))
def test_items_are_joined_to_lists(lists):
    items = ByteColumn.from_list([b",%d" % item for row in lists for item in row])
    assert join_lists(items, np.cumsum([0, *map(len, lists)])).to_list() == list(map(orjson.dumps, lists))
