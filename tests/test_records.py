import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from emotools.records.batch import Batch
from emotools.records.blocks import Block
from emotools.records.editing import (
    append_members,
    make_key_renamer,
    remove_or_reject_existing_keys,
    serialize_values,
    split_at_strings,
    split_at_value,
)
from emotools.records.fields import extract_texts
from emotools.records.projection import Projection

KEYS = st.text(max_size=4) | st.sampled_from(["vad", "text", "%b", '"vad":', "{"])
SCALARS = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False) | KEYS
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=8
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=5)
STYLES = st.sampled_from([{}, {"separators": (",", ":"), "ensure_ascii": False}, {"separators": (" , ", " : ")}])
PROJECTION = Projection({"text": str | None}, ["vad"])


def make_batch(lines):
    return Batch(Block(b"\n".join(lines), "test", 1, "jsonl"), continue_on_error=True)


@given(st.lists(OBJECTS, max_size=5), STYLES)
def test_any_object_passes_a_filter_unchanged(objects, style):
    batch = make_batch([json.dumps(item, **style).encode() for item in objects])
    remove_or_reject_existing_keys(batch, ["vad"], overwrite=True)
    output_lines = append_members(batch.serialize_lines(), {"vad": serialize_values([1] * len(objects))}).split(b"\n")[
        :-1
    ]
    expected = [[*((key, value) for key, value in item.items() if key != "vad"), ("vad", 1)] for item in objects]
    assert [list(json.loads(line).items()) for line in output_lines] == expected


@given(OBJECTS, VALUES, OBJECTS, STYLES)
def test_renaming_changes_only_one_key(before, value, after, style):
    record = before | {"vad": value} | after
    result = json.loads(make_key_renamer("vad", "vad_raw")(json.dumps(record, **style).encode()))
    assert list(result.items()) == [("vad_raw" if key == "vad" else key, value) for key, value in record.items()]


@given(OBJECTS, KEYS, OBJECTS, STYLES)
def test_replacing_the_text_preserves_other_members(before, text, after, style):
    record = before | {"text": None} | after | {"text": text}
    line = json.dumps(record, **style).encode()
    [fast_prefix], [fast_suffix] = split_at_strings([line], "text")
    for prefix, suffix in (split_at_value(line, ["text"]), (fast_prefix, fast_suffix)):
        assert json.loads(prefix + b'"new"' + suffix) == record | {"text": "new"}


@pytest.mark.parametrize(
    "line",
    [
        rb'{"b\"text":"Go.","text":"G\u006f."}',
        rb'{"b":{"text":"Go."},"text":"G\u006f."}',
        rb'{"text":"Go.","text":"G\u006f."}',
        rb'{"text":"Go.","t\u0065xt":"Go."}',
        rb'{"b":"text","text":"Go."}',
        rb'{"text":"Go.\\","b":"c"}',
        rb'{"text":"Go.\\\"","b":"c"}',
        rb'{"b\\":"{","text":""}',
    ],
)
def test_similar_members_do_not_match_the_text_key(line):
    prefixes, suffixes = split_at_strings([line, line], "text")
    for prefix, suffix in zip(prefixes, suffixes, strict=True):
        assert json.loads(prefix + b'"new"' + suffix) == json.loads(line) | {"text": "new"}


def test_replacing_a_value_keeps_duplicates_of_other_keys():
    assert split_at_value(b'{"a":1,"a":2,"text":"x"}', ["text"]) == (b'{"a":1,"a":2,"text":', b"}")


@pytest.mark.parametrize("line", [rb'{"vad":1,"v\u0061d":2}', rb'{"v\u0061d":2,"b\"vad":1}'])
def test_renaming_finds_an_escaped_key(line):
    assert json.loads(make_key_renamer("vad", "vad_raw")(line))["vad_raw"] == 2


@given(
    st.lists(
        OBJECTS.map(lambda item: json.dumps(item).encode())
        | st.binary(max_size=9).filter(lambda line: b"\n" not in line)
    )
)
def test_written_plus_rejected_equals_read(lines):
    batch = make_batch(lines)
    extract_texts(batch, ["text"])
    assert (
        len(batch.lines) + len(batch.rejected_lines)
        == batch.counts["read"]
        == sum(bool(line.strip()) for line in lines)
    )
    assert all(lines[rejected_line.line - 1] == rejected_line.raw for rejected_line in batch.rejected_lines)


VALID_LINES = [b'{"text":"a"}\n', b'{"id":[{}],"text":null}\n', b'{"text":"%","vad":1e3}\n']
FRAGMENTS = [b'{"text":"a"', b',"x":', b"{}", b"}", b"}\n", b"\n", b"[", b"]", b",", b'"\xff"', b"NaN", b" "]


@given(st.lists(st.sampled_from(VALID_LINES) | st.sampled_from(FRAGMENTS), max_size=7))
@settings(max_examples=1500)
@example([b'{"text":"a","x":{}\n}{"text":"b"}\n'])
@example([b'{"text":"a","x":"\xff"}\n'])
@example([b'{"text":"a"}{"text":"b"}\n', b"\n"])
def test_a_projection_changes_neither_values_nor_what_is_valid(parts):
    block = Block(b"".join(parts), "test", 1, "jsonl")
    full_batch, projected_batch = (
        Batch(block, continue_on_error=True, projection=projection) for projection in (None, PROJECTION)
    )
    assert (projected_batch.serialize_lines(), projected_batch.rejected_lines, projected_batch.counts) == (
        full_batch.serialize_lines(),
        full_batch.rejected_lines,
        full_batch.counts,
    )
    assert extract_texts(projected_batch, ["text"]) == extract_texts(full_batch, ["text"])
    assert ("vad" in projected_batch.fields) == ("vad" in full_batch.fields)


def test_projected_batch_serializes_edited_lines():
    batch = Batch(Block(b'{"text":"a"}\n', "test", 1, "jsonl"), continue_on_error=True, projection=PROJECTION)
    batch.lines[0] = b"{}"
    assert (batch.is_projected, batch.serialize_lines()) == (True, b"{}\n")


def test_ordinary_lines_are_projected():
    batch = Batch(Block(b"".join(VALID_LINES), "test", 1, "jsonl"), continue_on_error=True, projection=PROJECTION)
    assert batch.records == [{"text": "a"}, {"text": None}, {"text": "%", "vad": 1000}]
