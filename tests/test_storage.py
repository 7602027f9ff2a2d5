"""Versioned JSON and npz files."""

import io
from zipfile import ZipFile

import numpy as np
import pytest

from emotools.errors import DataError
from emotools.storage import StoredFormat
from tests.cli_helpers import write_file

FILE_FORMAT = StoredFormat("example", 2, "emo-example")


@pytest.mark.parametrize("compressed", [False, True])
def test_npz_round_trips(compressed):
    with FILE_FORMAT.open_npz(FILE_FORMAT.to_npz({"a": np.arange(3)}, compressed=compressed), "a.npz") as content:
        assert content["a"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("compressed", [False, True])
def test_npz_has_a_fixed_timestamp(compressed):
    archive = ZipFile(io.BytesIO(FILE_FORMAT.to_npz({"a": np.arange(3)}, compressed=compressed)))
    assert {member.date_time for member in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_json_round_trips_a_lone_surrogate():
    with FILE_FORMAT.open_json(write_file("a.json", FILE_FORMAT.to_json({"term": "\ud83d"}))) as content:
        assert content["term"] == "\ud83d"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format":"example"', "invalid or truncated"),
        ("[]", "invalid or truncated"),
        pytest.param("[" * 1_000_000, "invalid or truncated", id="deep nesting"),
        ('{"format":"other","version":1}', "this is other"),
        ('{"format":"example","version":3}', "needs a newer emotools"),
    ],
)
def test_invalid_json_file_is_refused(content, message):
    with pytest.raises(DataError, match=message), FILE_FORMAT.open_json(write_file("a.json", content)):
        pass
