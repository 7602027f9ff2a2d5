"""Word lists from which templates and the identity masking are built."""

from functools import cache

from training.config import PACKAGE_DATA_DIRECTORY, RECIPE_DIRECTORY
from training.examples import read_tsv_rows

# Common given names that are also words. Capitalised after a lower-case word, they are read as names.
AMBIGUOUS_NAMES = """
ace angel bill bonnie bonny buck chance charity chase chastity chuck cliff con curt dawn faith frank ginger grace grant
harmony honey hope hunt hunter jack joy king mark max may mercy melody miles misty pat patience penny prince randy ray
rich rob rose sandy sterling sue sunny ward will wolf
""".split()


@cache
def load_affect_words(table: str) -> list[str]:
    """The entries of one table of the affect database, such as "adjectives" or "emoji"."""
    return [row[0] for row in read_tsv_rows(PACKAGE_DATA_DIRECTORY / "affect" / f"{table}.tsv")][1:]


@cache
def load_word_groups(file_name: str) -> dict[str, list[str]]:
    """The words of each group in a file of training/ with the columns group and words."""
    return {group: words.split() for group, words in list(read_tsv_rows(RECIPE_DIRECTORY / file_name))[1:]}


@cache
def load_names() -> list[str]:
    """Given names, surnames and place names from many cultures, in lower case."""
    return (RECIPE_DIRECTORY / "names.tsv").read_text(encoding="utf-8").split()[1:]
