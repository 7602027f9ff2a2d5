"""Names and identity words carry no emotion, so the models read a placeholder instead.

The masking determines a model's input, so each model is read with the version that it was trained with. Version 2 also
masks words for disabilities, and never takes an emotion word for a name.
"""

from functools import cache

from emotools.arrays import DATA_DIRECTORY
from emotools.text.languages import get_english_ranks

LATEST_MASKING_VERSION = 2
PERSON_PLACEHOLDER = "someone"
# The keys of people.tsv that name a word list rather than a replacement. Version 1 reads only the first.
AMBIGUOUS, DISABILITY, EMOTION_WORDS = _LIST_KEYS = "(name or word)", "(disability)", "(never a name)"


@cache
def _load_table() -> dict[str, list[str]]:
    rows = (DATA_DIRECTORY / "people.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return {key: words.split() for key, words in (row.split("\t") for row in rows)}


@cache
def get_replacements(version: int) -> dict[str, str]:
    """Return the replacement of each word that `version` of the masking replaces in any letter case."""
    table = _load_table()
    replacements = {word: key for key, words in table.items() if key not in _LIST_KEYS for word in words}
    return replacements | dict.fromkeys(table[DISABILITY], PERSON_PLACEHOLDER) if version > 1 else replacements


@cache
def _get_word_set(key: str) -> frozenset[str]:
    return frozenset(_load_table()[key])


def may_be_name(word: str, version: int) -> bool:
    """Whether `version` reads `word` as a name if capitalised after a lower-case word: Joy, Rob, or any rare one."""
    if version > 1 and word in _get_word_set(EMOTION_WORDS):
        return False
    return word in _get_word_set(AMBIGUOUS) or (word not in get_english_ranks() and word.isalpha())
