import gzip
import json
import re
import tracemalloc
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotools.records.batch import Batch
from emotools.records.blocks import Block
from emotools.text import segmentation
from emotools.transforms.splitting import RecordSplitter, SplitIdChain
from tests.cli_helpers import (
    encode_input,
    get_error_message,
    get_json_records,
    get_stdout,
    make_text_records,
    write_file,
)

BOOK = """Licence words.

*** START OF THE PROJECT GUTENBERG EBOOK X ***

Chapter 1

Chapter 2

Chapter 1

Dr. Lee came at 3.30
today. "Is it you?" she asked.

CHAPTER II. Home

The end.

*** END OF THE PROJECT GUTENBERG EBOOK X ***

More licence."""


def test_book_is_split_into_sentences_with_chapters():
    pieces = get_json_records("emo-split", make_text_records(BOOK))
    assert [(piece["text"], piece.get("chapter")) for piece in pieces[1:]] == [
        ("Chapter 2", None),
        ("Chapter 1", "Chapter 1"),
        ("Dr. Lee came at 3.30\ntoday.", "Chapter 1"),
        ('"Is it you?" she asked.', "Chapter 1"),
        ("CHAPTER II. Home", "CHAPTER II. Home"),
        ("The end.", "CHAPTER II. Home"),
    ]


def test_scores_and_tokens_of_the_source_text_are_dropped():
    pieces = split_records([{"id": 7, "text": BOOK, "vad": None, "vad_words": {}, "tokens": []}])
    assert list(pieces[0]) == ["id", "text", "index", "start", "end", "split_id"]


def test_offsets_select_each_piece():
    pieces = split_records(make_text_records(BOOK))
    assert [BOOK[piece["start"] : piece["end"]] for piece in pieces] == [piece["text"] for piece in pieces]


def test_windows_of_a_nested_field():
    pieces = get_json_records("emo-split --words 2 --field a.b", [{"a": {"b": "one two three", "c": 1}}])
    assert [piece["a"] for piece in pieces] == [{"b": "one two", "c": 1}, {"b": "three", "c": 1}]


def test_existing_index_key_is_an_error():
    assert "--into" in get_error_message("emo-split", [{"text": "One.", "index": 3}])


def test_pieces_can_be_split_again():
    pieces = get_json_records(
        "emo-split --unit paragraph | emo-split --into sentence", make_text_records("One day. Two days.\n\nThree.")
    )
    assert [(piece["index"], piece["sentence"]["index"]) for piece in pieces] == [(0, 0), (0, 1), (1, 0)]


@given(
    st.lists(
        st.sampled_from(["Word", "é😂", ". ", "! ", " ", "\n", "\n\n", '"', "“", "Mr.", "\ud83d", "。", "a b " * 30]),
        max_size=40,
    ).map("".join)
)
def test_splitting_loses_nothing(text):
    for pieces in (
        segmentation.split_sentences(text, "en"),
        segmentation.split_paragraphs(text),
        segmentation.split_windows(text, 3),
    ):
        assert "".join("".join(text[piece.start : piece.end].split()) for piece in pieces) == "".join(text.split())


FRAGMENTS = ["Hi", ". ", ".[1]", " ", "\t", "\xa0", "\n", "\r", '"', "a) ", "Chapter 1", "\ud83d", "é", "a b. " * 45]


def split_lines(batches, into=None):
    splitter, id_chain = RecordSplitter("text", None, None, "en", into, overwrite=False), SplitIdChain()
    for data in batches:
        batch = Batch(Block(data, "test", 1, "jsonl"), continue_on_error=True)
        yield from (chunk for chunk, _ in id_chain.fill_ids(splitter.split_batch(batch)))


def split_records(input_records, into=None):
    return [json.loads(line) for line in b"".join(split_lines([encode_input(input_records)], into)).splitlines()]


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), max_size=4))
def test_fast_path_equals_general_path(input_texts):
    split_text = partial(segmentation.split_sentences, lang="en")
    fast, general = (segmentation.split_texts(input_texts, split_text, lang) for lang in ("en", None))
    assert list(map(list, fast)) == list(map(list, general))


def test_pieces_of_one_text_share_an_id_that_repeated_records_do_not():
    ids = [piece["split_id"] for piece in split_records(make_text_records("It rains. We stay.", "It rains. We stay."))]
    assert ids[0] == ids[1] != ids[2] == ids[3]
    assert re.fullmatch("[0-9a-f]{16}", ids[0])


def test_ids_differ_across_shards():
    first, second = (split_records(make_text_records(start, "The same.")) for start in ("One.", "Two."))
    assert len({piece["split_id"] for piece in first + second}) == 4


def test_existing_id_is_kept():
    pieces = split_records([{"split_id": 7, "text": "It rains. We stay."}, {"text": "Sun."}])
    assert [piece["split_id"] for piece in pieces[:2]] == [7, 7]
    assert len(pieces[2]["split_id"]) == 16


def test_id_stays_top_level_with_into():
    [piece] = split_records(make_text_records("Sun."), into="50%")
    assert list(piece) == ["text", "50%", "split_id"]
    assert piece["50%"] == {"index": 0, "start": 0, "end": 4}


@pytest.mark.parametrize("record", [{}, {"text": None}, {"text": " "}, {"text": ""}, {"id": 1}])
def test_record_without_text_passes_with_an_id(record):
    [piece] = split_records([record])
    assert piece == record | {"index": 0, "start": 0, "end": 0, "split_id": piece["split_id"]}


def test_output_does_not_depend_on_batches_blank_lines_crlf_or_rejected_lines():
    lines = [b'{"text":"Post %d. It rains."}' % number for number in range(4)]
    batches = [lines[0] + b"\r\n\r\n", b"", b'broken\n{"text":3}\n', b"\n".join(lines[1:])]
    assert b"".join(split_lines(batches)) == b"".join(split_lines([b"\n".join(lines)]))


def test_output_does_not_depend_on_jobs_or_file():
    data = encode_input(make_text_records(*(f"Post {number}. It rains all day long." for number in range(40_000))))
    assert get_stdout(f"emo-split -j2 {write_file('posts.jsonl.gz', gzip.compress(data))}") == get_stdout(
        "emo-split -j1", data
    )


def test_large_second_field_uses_constant_memory():
    data = encode_input([{"text": "It rains again. " * 600, "html": "x" * 400_000}])
    tracemalloc.start()
    try:
        output_bytes = sum(map(len, split_lines([data])))
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert output_bytes > 240_000_000 and peak_bytes < 40_000_000


def test_offsets_of_a_long_text():
    text = "It rains again. " * 3000
    pieces = split_records(make_text_records(text))
    assert [(piece["index"], piece["start"], piece["end"]) for piece in pieces] == [
        (index, 16 * index, 16 * index + 15) for index in range(3000)
    ]


@pytest.mark.parametrize("options", ["--into split_id", "--into text --overwrite", "--field start --overwrite"])
def test_offsets_never_replace_the_text_or_id(options):
    assert "--into" in get_error_message(f"emo-split {options}", [{"text": "Sun.", "start": "Sun."}], code=2)
