"""Write the rated examples and the corpus in the forms that the teacher and the neural student read."""

import json
import random
from collections import Counter

from emotools.models.sentences import prepare_sentences
from emotools.text.identity_masking import LATEST_MASKING_VERSION
from emotools.text.normalization import clean_text, replace_emoji_with_names
from training.config import DATA_FRACTION
from training.corpus import build_corpus
from training.examples import (
    CORPUS_INPUTS_PATH,
    CORPUS_PATH,
    Example,
    PreparedExample,
    get_examples_path,
    write_atomically,
)
from training.labelled import load_dev_examples, load_train_examples

# A dev set needs some tens of texts for a correlation, whatever DATA_FRACTION is.
MIN_DEV_FRACTION = 0.1


def make_teacher_input(text: str) -> str:
    """`text` without markup and links, and with emoji spelled out."""
    return " ".join(replace_emoji_with_names(clean_text(text)).split())


def write_examples(split: str, examples: list[Example], fraction: float) -> list[Example]:
    """Write a random `fraction` of `examples` as the file of `split`, and return those."""
    rng = random.Random(0)
    examples = [example for example in examples if rng.random() < fraction]
    prepared_examples = [
        PreparedExample(
            *example, make_teacher_input(example.text), prepare_sentences(example.text, LATEST_MASKING_VERSION) or ["."]
        )
        for example in examples
    ]
    with write_atomically(get_examples_path(split)) as temporary_path:
        temporary_path.write_text(json.dumps(prepared_examples), encoding="utf-8")
    print(split, dict(Counter(example.source for example in examples)), flush=True)
    return examples


def main() -> None:
    write_examples("dev", load_dev_examples(), max(DATA_FRACTION, MIN_DEV_FRACTION))
    train_examples = write_examples("train", load_train_examples(), DATA_FRACTION)
    genre_counts: Counter[str] = Counter()
    with (
        write_atomically(CORPUS_PATH) as corpus_path,
        write_atomically(CORPUS_INPUTS_PATH) as inputs_path,
        corpus_path.open("w", encoding="utf-8", newline="\n") as corpus_file,
        inputs_path.open("w", encoding="utf-8", newline="\n") as inputs_file,
    ):
        for genre, text, teacher_text in build_corpus(train_examples):
            if sentences := prepare_sentences(text, LATEST_MASKING_VERSION):
                corpus_file.write(f"{genre}\t{text}\n")
                inputs_file.write("\t".join([genre, make_teacher_input(teacher_text), *sentences]) + "\n")
                genre_counts[genre] += 1
    print(f"corpus of {genre_counts.total():,} texts", dict(genre_counts))


if __name__ == "__main__":
    main()
