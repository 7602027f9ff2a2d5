"""Turn each record into one record for each piece of its text.

`RecordSplitter` does the work that batches can do in parallel. `SplitIdChain` then runs in one process, in input order.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from emotools.arrays import Array, find_line_ends
from emotools.errors import RecordError, UsageError
from emotools.records.batch import Batch, Record
from emotools.records.byte_columns import ByteColumn, choose_rows, concatenate_columns
from emotools.records.editing import (
    JsonValues,
    remove_or_reject_existing_keys,
    split_at_strings,
    split_at_value,
)
from emotools.records.fields import extract_text, normalize_field_name, resolve_field_keys
from emotools.scales import is_output_key
from emotools.streams.serialization import to_json
from emotools.text import segmentation
from emotools.text.languages import get_language

SPLIT_ID_KEY = "split_id"
_ID_DIGITS = 16
_ID_TERMINATOR = b'"}\n'
_ID_PLACEHOLDER = b',"%b":"%b%b' % (SPLIT_ID_KEY.encode(), b"0" * _ID_DIGITS, _ID_TERMINATOR)
_MAX_CHUNK_BYTES = 4 << 20
_MAX_WINDOW_WORDS = 1 << 30  # the largest repeat count that a pattern takes safely


class Chunk(NamedTuple):
    """Consecutive output lines of a batch."""

    data: bytes | bytearray  # output lines, with placeholders for new ids
    rows: Array  # shape (lines,): the source record of each line


@dataclass
class PieceSerializer:
    """The output of a batch, in a form whose size is linear in the input: each piece repeats its record's fields."""

    index_label: bytes
    prefixes: ByteColumn  # this and the next three have one row for each record
    suffixes: ByteColumn
    terminators: ByteColumn
    counts: Array
    values: ByteColumn  # this and the rest have one row for each piece
    starts: Array
    ends: Array
    chapters: ByteColumn

    def __iter__(self) -> Iterator[Chunk]:
        rows = np.arange(len(self.counts)).repeat(self.counts)
        indices = np.arange(len(rows)) - (self.counts.cumsum() - self.counts)[rows]
        for start, stop in pairwise(self.get_chunk_offsets()):
            pieces = slice(start, stop)
            parts: list[ByteColumn | bytes] = [
                self.prefixes.select_rows(rows[pieces]),
                self.values.select_rows(pieces),
                self.suffixes.select_rows(rows[pieces]),
                *(self.index_label, ByteColumn.from_numbers(indices[pieces])),
                *(b',"start":', ByteColumn.from_numbers(self.starts[pieces])),
                *(b',"end":', ByteColumn.from_numbers(self.ends[pieces])),
                self.chapters.select_rows(pieces),
                self.terminators.select_rows(rows[pieces]),
            ]
            yield Chunk(concatenate_columns(parts, stop - start).data, rows[pieces])

    def get_chunk_offsets(self) -> list[int]:
        """Return the piece indices at which chunks begin and end. A chunk repeats about `_MAX_CHUNK_BYTES`."""
        repeated_bytes = self.prefixes.ends - self.prefixes.starts + self.suffixes.ends - self.suffixes.starts
        sizes = (repeated_bytes + len(self.index_label) + len(_ID_PLACEHOLDER)).repeat(self.counts)
        return [*np.diff(sizes.cumsum() // _MAX_CHUNK_BYTES, prepend=-1).nonzero()[0].tolist(), len(sizes)]


class SplitBatch(NamedTuple):
    """The pieces of a batch, before `SplitIdChain` fills in their ids."""

    lines: list[bytes]  # the accepted records
    needs_id: Array  # shape (records,)
    chunks: Iterable[Chunk]


class RecordSplitter:
    """Splits the text at `path` into sentences, paragraphs or windows of `window_words` words.

    `into` names an object for index, offsets and chapter; `overwrite` allows replacing keys that a record has.
    """

    def __init__(
        self,
        path: str,
        unit: Literal["sentence", "paragraph"] | None,
        window_words: int | None,
        lang: str,
        into: str | None,
        *,
        overwrite: bool,
    ) -> None:
        self._path, self._into, self._overwrite = path, into, overwrite
        self._output_keys = [into] if into else ["index", "start", "end"]
        if unit and window_words:
            raise UsageError("give `unit` or `words`, not both")
        if into == SPLIT_ID_KEY:
            raise UsageError(f'"{SPLIT_ID_KEY}" holds the id of the source text; name another key with `into`')
        normalized_path, output_names = normalize_field_name(path), set(map(normalize_field_name, self._output_keys))
        if {normalized_path, normalized_path.partition(".")[0]} & output_names:
            raise UsageError(f'the offsets would replace the text in "{path}"; name another key with `into`')
        code = get_language(lang).code
        self._sentence_lang = None if window_words or unit == "paragraph" else code
        self._split_text = (
            partial(segmentation.split_sentences, lang=code) if self._sentence_lang else segmentation.split_paragraphs
        )
        if window_words:
            self._split_text = partial(segmentation.split_windows, words=min(window_words, _MAX_WINDOW_WORDS))
        opening, closing = (to_json(into) + b":{", b"}") if into else (b"", b"")
        self._index_label = opening + b'"index":'
        self._terminators = closing + b"}\n", closing + _ID_PLACEHOLDER

    def _locate_text(self, record: Record, line: bytes) -> tuple[str, bytes, bytes]:
        text = extract_text(record, [self._path]) or ""
        return (text, *split_at_value(line, resolve_field_keys(record, self._path))) if text.strip() else ("", b"", b"")

    def _locate_texts(self, batch: Batch) -> tuple[list[str], JsonValues, JsonValues]:
        """Return each record's text and the bytes before and after it. Invalid records are rejected."""
        texts: list[Any] = [record.get(self._path) for record in batch.records]
        if set(map(type, texts)) == {str}:
            with suppress(RecordError):
                return texts, *split_at_strings(batch.lines, self._path)
        locations = batch.extract_with_line(self._locate_text)
        return [item[0] for item in locations], [item[1] for item in locations], [item[2] for item in locations]

    def _serialize_chapters(self, batch: Batch, pieces: segmentation.SegmentColumns) -> ByteColumn:
        if not any(pieces.chapters):
            return choose_rows([b""], np.zeros_like(pieces.starts))
        # An existing chapter key takes precedence over a heading.
        has_chapter = np.array(["chapter" in record and not self._into for record in batch.records])
        is_omitted = has_chapter.repeat(pieces.counts) | [chapter is None for chapter in pieces.chapters]
        parts: list[ByteColumn | bytes] = [b',"chapter":', ByteColumn.from_scalars(pieces.chapters)]
        return concatenate_columns(parts, len(is_omitted)).clear_rows(is_omitted)

    def split_batch(self, batch: Batch) -> SplitBatch:
        """Split the records of `batch`. Where the output exceeds one chunk, it is serialized as it is consumed."""
        remove_or_reject_existing_keys(
            batch, [key for key in batch.fields if is_output_key(key) and key != self._path], overwrite=True
        )
        remove_or_reject_existing_keys(batch, self._output_keys, overwrite=self._overwrite)
        texts, prefixes, suffixes = self._locate_texts(batch)
        pieces = segmentation.split_texts(texts, self._split_text, self._sentence_lang)
        suffixes = [suffix[:-1] + b"," for suffix in suffixes]
        last_indices = pieces.counts.cumsum() - 1
        for row in (pieces.ends[last_indices] == 0).nonzero()[0].tolist():  # a record without text passes unchanged
            prefixes[row], suffixes[row] = batch.lines[row][:-1], b"," * (batch.lines[row] != b"{}")
        needs_id = np.ones(len(texts), bool)
        if SPLIT_ID_KEY in batch.fields:
            needs_id[:] = [SPLIT_ID_KEY not in record for record in batch.records]
        serializer = PieceSerializer(
            self._index_label,
            ByteColumn.from_list(prefixes),
            ByteColumn.from_list(suffixes),
            choose_rows(self._terminators, needs_id),
            pieces.counts,
            ByteColumn.from_scalars(pieces.texts).clear_rows(pieces.ends == 0),
            pieces.starts,
            pieces.ends,
            self._serialize_chapters(batch, pieces),
        )
        is_small = len(serializer.get_chunk_offsets()) <= 2
        return SplitBatch(batch.lines, needs_id, list(serializer) if is_small else serializer)


class SplitIdChain:
    """Gives each record the hash of the previous hash and its own line, so an id depends on accepted records alone."""

    def __init__(self) -> None:
        self._digest = b""

    def _compute_ids(self, lines: list[bytes]) -> Array:
        """Return hexadecimal digits, with shape (lines, `_ID_DIGITS`)."""
        digest = self._digest
        digests = [digest := sha256(digest + line).digest() for line in lines]
        self._digest = digest
        return np.frombuffer(b"".join(digests).hex().encode(), np.uint8).reshape(-1, 64)[:, :_ID_DIGITS]

    def fill_ids(self, batch: SplitBatch) -> Iterator[tuple[bytes, int]]:
        """Yield the output of the next batch in chunks, each with its record count."""
        ids = self._compute_ids(batch.lines)
        for data, rows in batch.chunks:
            needs_id = batch.needs_id[rows]
            offsets = find_line_ends(data)[needs_id] + 1 - len(_ID_TERMINATOR) - _ID_DIGITS
            windows = sliding_window_view(np.frombuffer(data, np.uint8), _ID_DIGITS, writeable=True)
            windows[offsets] = ids[rows[needs_id]]
            yield bytes(data), len(rows)
