"""Write the rows of people.tsv that version 2 of the identity masking adds.

The other rows, like english-words.txt, are frozen: they determine the features of users' version 1 models.
"""

from emotools.text.identity_masking import DISABILITY, EMOTION_WORDS, may_be_name
from training.config import OUTPUT_DIRECTORY, PACKAGE_DATA_DIRECTORY
from training.examples import read_tsv_rows, write_atomically
from training.word_lists import AMBIGUOUS_NAMES, load_affect_words, load_word_groups

TABLES = ("adjectives", "adverbs", "nouns", "verbs", "interjections")


def main() -> None:
    affect_words = {word for table in TABLES for word in load_affect_words(table)} - set(AMBIGUOUS_NAMES)
    rows = dict(read_tsv_rows(PACKAGE_DATA_DIRECTORY / "people.tsv"))
    rows[DISABILITY] = " ".join(sorted(load_word_groups("identity-words.tsv")["disability"]))
    rows[EMOTION_WORDS] = " ".join(sorted(word for word in affect_words if may_be_name(word, version=1)))
    with write_atomically(OUTPUT_DIRECTORY / "people.tsv") as temporary_path:
        temporary_path.write_text("".join(f"{key}\t{words}\n" for key, words in rows.items()), encoding="utf-8")


if __name__ == "__main__":
    main()
