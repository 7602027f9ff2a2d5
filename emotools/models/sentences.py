"""Prepare a text for the neural model: sentences, with capitals and emoji spelled out and people masked."""

import re
from functools import partial

from emotools.text.identity_masking import PERSON_PLACEHOLDER, get_replacements, may_be_name
from emotools.text.languages import ENGLISH
from emotools.text.normalization import clean_text, replace_emoji_with_names
from emotools.text.segmentation import find_sentence_spans

MAX_WORD_PIECES = 96  # a longer sentence is read in parts
_WORD = re.compile(r"[^\W\d_]+")
_PRECEDING_LOWER_CASE_WORD = re.compile(r"(?<![^\W\d_])[a-z]+ $")
_ALL_CAPS_MARKER = "^"
_LOOKBEHIND_LENGTH = 24


def _rewrite_word(masking_version: int, match: re.Match[str]) -> str:
    surface_form, start = match[0], match.start()
    word = surface_form.lower()
    if replacement := get_replacements(masking_version).get(word):
        return replacement
    if surface_form == word:
        return word
    if surface_form.isupper():
        return f"{_ALL_CAPS_MARKER} {word}" if len(word) > 1 else word
    if may_be_name(word, masking_version):
        if _PRECEDING_LOWER_CASE_WORD.search(match.string, max(0, start - _LOOKBEHIND_LENGTH), start):
            return PERSON_PLACEHOLDER
    return word


def prepare_sentences(text: str, masking_version: int) -> list[str]:
    """The sentences of `text` in lower case, as a network trained with `masking_version` reads them."""
    text, rewrite_word = clean_text(text), partial(_rewrite_word, masking_version)
    sentences = (_WORD.sub(rewrite_word, text[start:end]) for start, end in find_sentence_spans(text, ENGLISH))
    return [" ".join(replace_emoji_with_names(sentence).split()) for sentence in sentences]
