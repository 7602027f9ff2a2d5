"""The one tokeniser: texts in, `Tokens` out.

No rule looks past white space, so the rules run once for each distinct chunk, and kernels look up the rest.
"""

import json
import os
import re
from collections.abc import Sequence
from itertools import pairwise
from threading import Lock

from emotools.arrays import IntArray
from emotools.errors import DataError, RecordError
from emotools.kernels.byte_table import PADDING_BYTES, ByteTable
from emotools.kernels.chunks import FLAG_BITS, PLACEHOLDER, ChunkCache
from emotools.kernels.flags import END, TokenFlag
from emotools.kernels.spans import find_chunks, find_list_strings, join_texts
from emotools.text import sentence_rules
from emotools.text.languages import ENGLISH, fold_case, get_language
from emotools.text.memo import Memo
from emotools.text.normalization import PLACEHOLDER_SUFFIXES, normalize_text, strip_markup
from emotools.text.sentence_rules import Opening
from emotools.text.token_rules import WORDS_WITH_RULES, normalize_piece, split_chunk
from emotools.text.tokens import Tokens, Vocabulary, make_role_getter

INVALID_TOKENS_MESSAGE = '"tokens" is not a list of strings; give `field=text` to score the text instead'
# Beyond these limits the caches start afresh, so that a stream of ever new words needs no more memory than any other.
MAX_CACHED_CHUNKS, MAX_CACHED_WORDS, MAX_CACHED_BYTES = 500_000, 150_000, 1 << 24

_MAX_BATCH_BYTES = (1 << 30) + (1 << 24)  # spans are 32-bit
_TEXT_END = b"\xff"  # never part of UTF-8, so it can follow each text of a batch
_SEPARATOR, _PADDING = b" %b " % _TEXT_END, b" " * PADDING_BYTES
# A space before each emoji (but for flags, skin tones and joined parts) keeps word-emoji pairs from being new chunks.
_EMOJI_START = re.compile(rb"\xf0\x9f(?<!\xe2\x80\x8d..)(?=[\x8c-\xab])(?!\x8f[\xbb-\xbf])")
_WORD_SENSITIVE_SYMBOL = re.compile(rb"[#&@_]")  # in hashtags, entities, addresses and faces the letters matter

Entry = tuple[list[int], int, int, bool]  # codes, Opening, Ending, and whether the last code is an abbreviation's stop
_TEXT_END_ENTRY: Entry = ([END], -1, 0, False)


class _ChunkRules:
    """The entry of each chunk of text, and what `ChunkCache` needs to derive it from a template."""

    special_words = WORDS_WITH_RULES | sentence_rules.SPECIAL_WORDS
    attached_opening = int(Opening.ATTACHED)

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._get_index, self._lang = vocabulary.word_list.get_index, vocabulary.language.code
        self._codes_by_piece = Memo(self._compute_piece_codes)
        self.stop_words = vocabulary.language.stop_words
        self.entry_by_template = Memo(self._compute_template_entry)

    def _compute_piece_codes(self, piece: str) -> list[int]:
        words, flags = normalize_piece(piece, self._lang)
        return [self._get_index(word) << FLAG_BITS | flags for word in words]

    def _compute_codes(self, chunk: str) -> list[int]:
        return [code for piece in split_chunk(chunk) for code in self._codes_by_piece[piece]]

    def _has_abbreviation_stop(self, chunk: str, codes: list[int]) -> bool:
        return sentence_rules.is_abbreviation(chunk) and codes[-1:] == self._codes_by_piece["."]

    def _compute_template_entry(self, template: bytes) -> Entry | None:
        if self._lang == "tr" or _WORD_SENSITIVE_SYMBOL.search(template):  # Turkish lower-cases "I" to "\u0131"
            return None
        entry, placeholder_index = self.apply_rules(template), self._get_index(PLACEHOLDER)
        placeholder_count = sum(code >> FLAG_BITS == placeholder_index for code in entry[0])
        return entry if placeholder_count == template.lower().count(PLACEHOLDER.encode()) else None

    def apply_rules(self, chunk: bytes) -> Entry:
        if chunk == _TEXT_END:
            return _TEXT_END_ENTRY
        raw_chunk = chunk.decode()
        normalized = normalize_text(raw_chunk)
        if self._lang != ENGLISH:
            return self._compute_codes(normalized), 0, 0, False
        if not (inner_boundaries := sentence_rules.find_inner_boundaries(raw_chunk)):
            codes = self._compute_codes(normalized)
        else:
            codes = []
            for start, end in pairwise([0, *inner_boundaries, len(raw_chunk)]):
                codes[-1:] = [code | TokenFlag.ENDS_SENTENCE.value for code in codes[-1:]]
                codes += self._compute_codes(normalize_text(raw_chunk[start:end]))
        is_abbreviation = normalized[-1:] == "." and self._has_abbreviation_stop(normalized, codes)
        stripped = normalized.strip()
        return codes, sentence_rules.get_opening(stripped), sentence_rules.get_ending(stripped), is_abbreviation


class _TokenRules(_ChunkRules):
    """The entry of each string of a JSON token list, which is normalised but not split."""

    def _compute_template_entry(self, template: bytes) -> Entry | None:
        return self.apply_rules(template) if template == PLACEHOLDER.encode() else None

    def apply_rules(self, chunk: bytes) -> Entry:
        if chunk == _TEXT_END:
            return _TEXT_END_ENTRY
        word = json.loads(b'"%b"' % chunk).encode(errors="ignore").decode() if b"\\" in chunk else chunk.decode()
        word = fold_case(normalize_text(" ".join(word.split())), self._lang) or " "
        return [self._get_index(word) << FLAG_BITS], 0, 0, False


def _prepare_text(text: bytes) -> bytes:
    text = strip_markup(text)
    return _EMOJI_START.sub(b" \xf0\x9f", text) if 0xF0 in text else text


def _validate_length(data: bytes) -> None:
    if len(data) >= _MAX_BATCH_BYTES:
        raise DataError("a text is larger than 1 GiB; split it into several records")


class Tokenizer:
    """Tokenises text in the language `lang`. Threads may share it."""

    def __init__(self, lang: str = ENGLISH) -> None:
        self.language = get_language(lang)
        self.get_role = make_role_getter(self.language)
        self._lock = Lock()
        self.clear_caches()

    def clear_caches(self) -> None:
        """Start a new vocabulary. Existing `Tokens` keep the old one."""
        self._vocabulary = Vocabulary(self.language, self.get_role)
        self._caches: dict[type[_ChunkRules], tuple[ByteTable, ChunkCache]] = {}

    def _lookup_spans(self, rules: type[_ChunkRules], data: bytes, spans: IntArray, text_count: int) -> Tokens:
        with self._lock:
            vocabulary = self._vocabulary
            if rules not in self._caches:
                multiplier = int.from_bytes(os.urandom(8)) | 1  # no input can then provoke collisions
                self._caches[rules] = ByteTable(multiplier), ChunkCache(vocabulary.word_list, rules(vocabulary))
            table, cache = self._caches[rules]
            chunks = table.intern_spans(data, spans)
            if cache.size < table.size:
                cache.add_chunks(table.get_keys(cache.size))
                is_full = table.size > MAX_CACHED_CHUNKS or table.byte_count > MAX_CACHED_BYTES
                if is_full or len(vocabulary.words) > MAX_CACHED_WORDS:
                    self.clear_caches()
            return Tokens(vocabulary, *cache.expand_chunks(chunks, text_count))

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """Return the tokens of `texts`."""
        data = join_texts(texts, _prepare_text, PLACEHOLDER_SUFFIXES, _SEPARATOR, _PADDING)
        _validate_length(data)
        return self._lookup_spans(_ChunkRules, data, find_chunks(data), len(texts))

    def parse_token_lists(self, lists: Sequence[bytes]) -> Tokens:
        """Return the tokens in `lists`, which are valid JSON. Raises RecordError unless each is a list of strings."""
        data = _TEXT_END.join([*lists, _PADDING])
        _validate_length(data)
        if (spans := find_list_strings(data, _TEXT_END[0])) is None:
            raise RecordError(INVALID_TOKENS_MESSAGE)
        return self._lookup_spans(_TokenRules, data, spans, len(lists))
