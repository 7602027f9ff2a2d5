"""Dictionary forms, from simplemma's tables.

simplemma needs up to seconds to decode a table, so each one is kept in the user's cache directory as a hash table that
needs no loading. The cache only saves time: without it the results are the same.
"""

import mmap
import os
import re
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from emotools.cache import get_cache_directory
from emotools.kernels.lemma_table import LemmaTable, get_bucket
from emotools.text.languages import ENGLISH, fold_case, get_english_ranks, strip_accents

_CACHE_VERSION = 3  # raise it with any change to the tables or the hash
_BUCKET_COUNT = 1 << 18
_OFFSET_BYTES = 4 * (_BUCKET_COUNT + 1)
# Where simplemma reads an English form as the rarer of two words.
_ENGLISH_CORRECTIONS = {"thieves": "thief", "worse": "bad", "lives": "life", "felt": "feel", "shelves": "shelf"}
_ENGLISH_CORRECTIONS |= {
    "gone": "go",
    "broke": "break",
    "won": "win",
    "shook": "shake",
    "slew": "slay",
    "swore": "swear",
}
_ENGLISH_CORRECTIONS |= {"shot": "shoot", "hanging": "hang", "burning": "burn", "beating": "beat", "oops": "oops"}
# It also prefers old spellings, such as playe and cancell, where dropping the last letter gives the common word.
_OLD_SPELLING = re.compile(r"(?:[^aeiou]{2}|[aeiou]{2}[^aeiou]|[wxy])e$|(?:ll|rr|ck)$")
_NO_SKIN_TONES = dict.fromkeys(range(0x1F3FB, 0x1F400))


def _load_lemmas(lang: str) -> dict[str, str]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES, DefaultDictionaryFactory

    pairs = DefaultDictionaryFactory(0).get_dictionary(lang).items() if lang in SUPPORTED_LANGUAGES else ()
    # Tokens have no case, so forms that differ only in it compete: German nouns win, and elsewhere names lose.
    lemma_by_form: dict[str, str] = {}
    for form, lemma in pairs:
        folded = fold_case(form, lang)
        if folded not in lemma_by_form or form.islower() != (lang == "de"):
            lemma_by_form[folded] = lemma
    if lang == ENGLISH:
        common_words = get_english_ranks()
        archaic_lemmas = {
            lemma for lemma in set(lemma_by_form.values()) if lemma[:-1] in common_words and lemma not in common_words
        }
        archaic_lemmas = set(filter(_OLD_SPELLING.search, archaic_lemmas))
        lemma_by_form |= {
            form: lemma[:-1]
            for form, lemma in lemma_by_form.items()
            if lemma in archaic_lemmas and form in common_words
        }
        lemma_by_form |= _ENGLISH_CORRECTIONS
    return lemma_by_form


def _build_table(lang: str) -> bytes:
    """The offset of each bucket, then the buckets: lines of a form, a tab, and its lemma if that is another word."""
    buckets = [b""] * _BUCKET_COUNT
    for form, raw_lemma in _load_lemmas(lang).items():
        key, lemma = form.encode(), fold_case(raw_lemma, lang)
        stored_lemma = b"" if lemma == form or " " in lemma else lemma.encode()
        buckets[get_bucket(key, _BUCKET_COUNT)] += b"%b\t%b\n" % (key, stored_lemma)
    offsets = np.cumsum([_OFFSET_BYTES, *map(len, buckets)], dtype=np.uint32)
    return b"".join([offsets.tobytes(), *buckets])


def _get_cache_path(lang: str) -> Path:
    spec = find_spec("simplemma")
    assert spec is not None and spec.origin is not None
    release = zlib.crc32(Path(spec.origin).with_name("__metadata__.py").read_bytes())
    return get_cache_directory() / f"lemmas-{lang}-{_CACHE_VERSION}-{release:08x}.{sys.byteorder}"


def _load_table(lang: str) -> bytes | mmap.mmap:
    path = _get_cache_path(lang)
    with suppress(OSError, ValueError), path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if len(mapped) == int.from_bytes(mapped[_OFFSET_BYTES - 4 : _OFFSET_BYTES], sys.byteorder) >= _OFFSET_BYTES:
            return mapped
    from tempfile import TemporaryDirectory

    table = _build_table(lang)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as directory, Path(directory, path.name).open("wb") as file:
            file.write(table)
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, path)
    return table


class Lemmatizer:
    """The word forms of the language `lang`."""

    def __init__(self, lang: str) -> None:
        data, self._is_english = _load_table(lang), lang == ENGLISH
        self._find_lemma = LemmaTable(data, memoryview(data)[:_OFFSET_BYTES].cast("I")).find_lemma

    def contains_word(self, word: str) -> bool:
        return self._find_lemma(word) is not None

    def get_lemma(self, word: str) -> str:
        """Return the dictionary form of `word`, or else the word itself. An emoji's lemma has no skin tone."""
        if word.isascii():
            return self._find_lemma(word) or word
        if self._is_english and (plain := strip_accents(word)).isascii() and self.contains_word(plain):
            return self._find_lemma(plain) or plain  # English lists mostly spell loanwords without their accents
        return self._find_lemma(word) or word.translate(_NO_SKIN_TONES) or word


@cache
def get_lemmatizer(lang: str) -> Lemmatizer:
    return Lemmatizer(lang)
