"""The cache of what the tokeniser's rules give for each distinct chunk, and its expansion to tokens."""

import cython
import numpy as np

from emotools.kernels.flags import TokenFlag

Index = cython.typedef(cython.Py_ssize_t)

PLACEHOLDER = "abc"
_MAX_TEMPLATE_BYTES = cython.declare(cython.const[cython.int], 40)
FLAG_BITS = 8  # a code is a vocabulary index shifted left by this, plus a TokenFlag
# The columns of an entry. With its first two tokens among them, nearly every chunk takes one cache line.
_LENGTH = cython.declare(cython.const[cython.int], 0)
_FIRST_WORD = cython.declare(cython.const[cython.int], 1)
_SECOND_WORD = cython.declare(cython.const[cython.int], 2)
_CLASSES = cython.declare(cython.const[cython.int], 3)  # the opening, the ending, an abbreviation bit and both flags
_ENDS_SENTENCE = cython.declare(cython.int, TokenFlag.ENDS_SENTENCE)


@cython.final
@cython.cclass
class WordList:
    """Numbers words in the order of their first appearance, after the empty word."""

    words = cython.declare(list, visibility="readonly")
    _index_by_word: dict

    def __init__(self):
        self.words, self._index_by_word = [""], {}

    @cython.ccall
    def get_index(self, word: str) -> Index:
        index: Index = self._index_by_word.setdefault(word, len(self.words))
        if index == len(self.words):
            self.words.append(word)
        return index


@cython.final
@cython.cclass
class ChunkCache:
    """Entries by chunk index. An entry is (codes, opening, ending, ends_in_abbreviation); see text/sentence_rules.py.

    A negative opening marks the chunk that closes a text.

    Most new chunks differ from an earlier one only in their plain words, which are runs of three or more ASCII
    letters. With those replaced by PLACEHOLDER in the same case, a chunk is a template, and the rules run once for
    each template.

    `rules` has `apply_rules(chunk)`, which returns an entry; `entry_by_template`, which has None where the words
    matter; `special_words`, which are never plain; `stop_words`, which are not plain where capitalised; and
    `attached_opening`.
    """

    size = cython.declare(Index, visibility="readonly")
    _word_list: WordList
    _apply_rules: object
    _entry_by_template: object
    _special_words: frozenset
    _stop_words: frozenset
    _placeholder_index: Index
    _attached_opening: cython.int
    _entries: cython.int[:, ::1]
    _starts: cython.longlong[::1]  # of each entry's codes
    _codes: cython.longlong[::1]
    _code_count: Index

    def __init__(self, word_list: WordList, rules):
        self.size, self._word_list, self._placeholder_index = 0, word_list, word_list.get_index(PLACEHOLDER)
        self._apply_rules, self._entry_by_template = rules.apply_rules, rules.entry_by_template
        self._special_words, self._stop_words = rules.special_words, rules.stop_words
        self._attached_opening = rules.attached_opening
        self._entries, self._starts = np.zeros((0, 4), np.int32), np.zeros(0, np.int64)
        self._codes, self._code_count = np.zeros(0, np.int64), 0

    @cython.cfunc
    def _fill_template(self, chunk: bytes):
        """Return the entry of `chunk` from that of its template, or None if that does not decide it."""
        template: bytes = b""
        words: list = []
        copied: Index = 0
        end: Index = 0
        if len(chunk) > _MAX_TEMPLATE_BYTES:
            return None
        while end < len(chunk):
            start: Index = end
            upper_count: Index = 0
            while end < len(chunk) and ord("a") <= chunk[end] | 0x20 <= ord("z"):
                if end > start + 1 and chunk[end] | 0x20 == chunk[end - 1] | 0x20 == chunk[end - 2] | 0x20:
                    return None  # elongated
                upper_count += chunk[end] < ord("a")
                end += 1
            if end - start > 2:
                word: str = chunk[start:end].decode("ascii")
                word = word.lower() if upper_count else word
                case: Index = (chunk[start] < ord("a")) * (
                    1 + (chunk[start + 1] < ord("a")) + (upper_count == end - start)
                )
                if word in self._special_words or (case and word in self._stop_words):
                    return None
                words.append(word)
                template, copied = template + chunk[copied:start] + (b"abc", b"Abc", b"ABc", b"ABC")[case], end
            elif end == start:
                if ord("0") <= chunk[end] <= ord("9"):
                    return None  # each number would make a template of its own
                end += 1
        entry: tuple | None = self._entry_by_template[template + chunk[copied:]] if words else None
        if entry is None:
            return None
        codes: list = []
        code: cython.longlong
        word_count: Index = 0
        for code in entry[0]:
            if code >> 8 == self._placeholder_index:
                code = self._word_list.get_index(words[word_count]) << 8 | code & 0xFF
                word_count += 1
            codes.append(code)
        return codes, entry[1], entry[2], entry[3]

    def add_chunks(self, chunks: list):
        """Append an entry for each of `chunks`."""
        if self.size + len(chunks) > len(self._entries):
            self._entries = np.resize(self._entries, (2 * (self.size + len(chunks)), 4))
            self._starts = np.resize(self._starts, len(self._entries))
        codes: list
        opening: cython.int
        ending: cython.int
        is_abbreviation: cython.bint
        for chunk in chunks:
            entry: tuple = self._fill_template(chunk) or self._apply_rules(chunk)
            codes, opening, ending, is_abbreviation = entry
            if self._code_count + len(codes) > len(self._codes):
                self._codes = np.resize(self._codes, 2 * (self._code_count + len(codes)))
            first: cython.longlong = codes[0] if codes else 0
            second: cython.longlong = codes[1] if len(codes) > 1 else 0
            self._starts[self.size], self._entries[self.size, _LENGTH] = self._code_count, len(codes)
            self._entries[self.size, _FIRST_WORD], self._entries[self.size, _SECOND_WORD] = first >> 8, second >> 8
            classes: cython.int = opening * 8 | ending << 1 | is_abbreviation
            self._entries[self.size, _CLASSES] = classes * 0x10000 | (second & 0xFF) << 8 | first & 0xFF
            for code in codes:
                self._codes[self._code_count] = code
                self._code_count += 1
            self.size += 1

    def expand_chunks(self, chunks: cython.const[cython.int][::1], text_count: Index):
        """Return the vocabulary index and the TokenFlag of each token of `chunks`, and the offsets of the texts.

        `chunks` holds `text_count` texts. The shapes are (tokens,), (tokens,) and (text_count + 1,).
        """
        entries: cython.int[:, ::1] = self._entries
        attached_opening: cython.int = self._attached_opening
        ends_sentence: cython.int = _ENDS_SENTENCE
        row: Index
        count: Index = 0
        with cython.nogil:
            for row in range(len(chunks)):
                count += entries[chunks[row], _LENGTH]
        # Element 0 takes the flag that no token gets, and the last two what a short chunk writes past its end.
        word_array, flag_array = np.empty(count + 3, np.int32), np.zeros(count + 3, np.uint8)
        offset_array = np.zeros(text_count + 1, np.int64)
        words: cython.int[::1] = word_array
        flags: cython.uchar[::1] = flag_array
        offsets: cython.longlong[::1] = offset_array
        with cython.nogil:
            text: Index = 0
            ending: cython.int = 0
            is_abbreviation: cython.int = 0
            position: Index
            count = 0
            for row in range(len(chunks)):
                chunk: Index = chunks[row]
                classes: cython.int = entries[chunk, _CLASSES]
                length: Index = entries[chunk, _LENGTH]
                opening: cython.int = classes >> 19
                is_boundary: cython.int = ending > max(opening, 0)
                flags[count] |= ends_sentence * is_boundary
                count -= is_abbreviation > (is_boundary | (opening == attached_opening))  # its full stop ends nothing
                ending = max(ending * (opening == attached_opening), classes >> 17 & 3)
                is_abbreviation = classes >> 16 & 1
                words[count + 1], flags[count + 1] = entries[chunk, _FIRST_WORD], classes & 0xFF
                words[count + 2], flags[count + 2] = entries[chunk, _SECOND_WORD], classes >> 8 & 0xFF
                for position in range(2, length):
                    code: cython.longlong = self._codes[self._starts[chunk] + position]
                    words[count + position + 1], flags[count + position + 1] = code >> 8, code & 0xFF
                count += length
                if opening < 0 and text < text_count:
                    text += 1
                    offsets[text] = count
        return word_array[1 : count + 1], flag_array[1 : count + 1], offset_array
