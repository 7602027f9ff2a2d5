"""Verify that no model learns from a test text, a test case or BRIGHTER."""

from collections.abc import Iterable

from training.corpus import GENERATED_COUNTS
from training.examples import CORPUS_PATH, load_prepared_examples, read_tsv_rows
from training.held_out import may_train_on, overlaps_test_case


def find_leaked_texts(texts: Iterable[str]) -> list[str]:
    """Those of `texts` that equal a held-out text or share a sentence with one."""
    return [text for text in texts if not may_train_on(text)]


def main() -> None:
    from training.parser import get_sentence_text, read_training_trees  # spaCy takes seconds to import

    corpus = list(read_tsv_rows(CORPUS_PATH))
    texts_by_learner = {
        "teachers": [example.text for example in load_prepared_examples("train")],
        "students": [text for _, text in corpus],
        "parser": list(map(get_sentence_text, read_training_trees())),
    }
    leak_count = 0
    for learner, texts in texts_by_learner.items():
        leaked_texts = find_leaked_texts(texts)
        leak_count += len(leaked_texts)
        print(f"{learner}: {len(leaked_texts)} held-out texts among {len(texts):,}", *leaked_texts[:3], sep="\n  ")
    overlap_count = sum(overlaps_test_case(text) for genre, text in corpus if genre in GENERATED_COUNTS)
    print(f"generated texts that overlap a test case: {overlap_count}")
    raise SystemExit(1 if leak_count or overlap_count else 0)


if __name__ == "__main__":
    main()
