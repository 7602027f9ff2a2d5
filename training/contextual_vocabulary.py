"""Choose the words of the contextual model, and those that it reads as names."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import batched

import numpy as np

from emotools.kernels.flags import Role, TokenFlag
from emotools.models.contextual_weights import NAME_ROW, NameRule, WordTable
from emotools.text.identity_masking import LATEST_MASKING_VERSION, PERSON_PLACEHOLDER, get_replacements, may_be_name
from emotools.text.tokenizer import Tokenizer
from emotools.text.tokens import Tokens
from training.swap_families import OTHER_BRANDS, WORD_BRANDS
from training.word_lists import AMBIGUOUS_NAMES, load_affect_words

MAX_ROW_COUNT, AFFIX_ROW_COUNT = 64_000, 16_000
MIN_WORD_COUNT = 3
TOKENIZER_BATCH_SIZE = 50_000
# Numbers that have rows of their own, because they are ratings: "1 star", "10/10".
NUMERALS = {*map(str, range(11)), "100"}
# Shares of a word's occurrences after a lower-case word that are capitalised. From the first it is a proper noun, which
# is masked in any letter case; from the second, a brand or a rare word is masked wherever it is capitalised.
MIN_PROPER_NOUN_SHARE, MIN_FREQUENT_NAME_SHARE = 0.9, 0.25
# Words that keep their meaning where they are capitalised, though some are also brands.
UNMASKED_WORDS = """
i mr mrs ms dr god gods lord jesus christ satan monday tuesday wednesday thursday friday saturday sunday mondays fridays
saturdays sundays january february march april may june july august september october november december christmas xmas
easter thanksgiving halloween valentine valentines hanukkah diwali eid ramadan passover nazi nazis nazism hitler gestapo
holocaust auschwitz chernobyl armageddon ebola covid coronavirus sars alzheimer alzheimers parkinson internet oscar
oscars grammy grammys emmy nobel olympic olympics tuesdays wednesdays thursdays blizzard calm cheer fab glad honest
innocent lucky raid riot smart triumph wish
""".split()
# Those of OTHER_BRANDS that are ordinary words in lower case.
AMBIGUOUS_BRANDS = ("visa", "ups", "domino", "greyhound", "chipotle", "nestle")


def tokenize_in_batches(texts: list[str]) -> Iterator[Tokens]:
    """The tokens of `texts`, TOKENIZER_BATCH_SIZE texts at a time."""
    return map(Tokenizer().tokenize, batched(texts, TOKENIZER_BATCH_SIZE, strict=False))


def count_words(texts: list[str]) -> dict[str, np.ndarray]:
    """The occurrences of each word: all, in lower case, and after a lower-case word in lower case and capitalised."""
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(4))
    for tokens in tokenize_in_batches(texts):
        cases = tokens.flags & TokenFlag.CASE.value
        follows_lower_case = np.roll((cases == 0) & (tokens.get_roles() & Role.WORD.value != 0), 1)
        masks = (
            None,
            cases == 0,
            follows_lower_case & (cases == 0),
            follows_lower_case & (cases == TokenFlag.CAPITALIZED),
        )
        batch_counts = np.column_stack([np.bincount(tokens.words, mask) for mask in masks])
        for index in np.flatnonzero(batch_counts[:, 0]).tolist():
            counts[tokens.vocabulary.words[index]] += batch_counts[index]
    return dict(counts)


def _list_single_words(brands: list[str]) -> set[str]:
    return {words[0] for words in Tokenizer().tokenize(brands).to_lists() if len(words) == 1}


def build_word_table(counts: dict[str, np.ndarray]) -> WordTable:
    """The most frequent words of `counts` (see `count_words`), each with a row, and then the masked words."""
    tables = ("adjectives", "adverbs", "nouns", "verbs", "interjections")
    affect_words = {word for table in tables for word in load_affect_words(table)} - set(AMBIGUOUS_NAMES)
    word_brands = _list_single_words(WORD_BRANDS) | set(AMBIGUOUS_BRANDS)
    protected_words = affect_words - word_brands | set(UNMASKED_WORDS)
    replacements = dict.fromkeys(sorted(_list_single_words(OTHER_BRANDS) - word_brands), PERSON_PLACEHOLDER)
    replacements |= get_replacements(LATEST_MASKING_VERSION)

    row_words = ["(unknown)", "(number)", PERSON_PLACEHOLDER]
    rule_by_word = {}
    for word, (count, lower_case_count, common_count, proper_count) in sorted(
        counts.items(), key=lambda item: (-item[1][0], item[0])
    ):
        if word in replacements or word in {"", ".", PERSON_PLACEHOLDER} or count < MIN_WORD_COUNT:
            continue
        if word[0].isdigit() and word not in NUMERALS:
            continue
        proper_share = proper_count / max(common_count + proper_count, 1)
        if word.isalpha() and word not in protected_words:
            if word not in word_brands and proper_count > 1 and proper_share >= MIN_PROPER_NOUN_SHARE:
                replacements[word] = PERSON_PLACEHOLDER
                continue
            if word in word_brands or may_be_name(word, LATEST_MASKING_VERSION):
                is_frequent_name = proper_share >= MIN_FREQUENT_NAME_SHARE or not lower_case_count
                rule_by_word[word] = NameRule.ALWAYS if is_frequent_name else NameRule.AFTER_LOWER_CASE
        row_words.append(word)
    del row_words[MAX_ROW_COUNT:]

    row_by_word = {word: row for row, word in enumerate(row_words)}
    row_by_word |= {word: row_by_word.get(replacement, NAME_ROW) for word, replacement in replacements.items()}
    name_rules = np.array([rule_by_word.get(word, NameRule.NEVER) for word in row_by_word], np.uint8)
    affix_rows = range(len(row_words), len(row_words) + AFFIX_ROW_COUNT)
    return WordTable(list(row_by_word), np.array(list(row_by_word.values()), np.int32), name_rules, affix_rows)
