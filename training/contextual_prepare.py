"""Convert the corpus and the dev texts to the arrays from which the contextual model learns."""

import numpy as np

from emotools.arrays import pack_strings
from emotools.models.contextual_features import SentenceFeatureExtractor, hash_affixes
from emotools.models.contextual_weights import NAME_ROW, UNKNOWN_ROW, WordTable
from emotools.text.languages import ENGLISH
from emotools.text.lemmatizer import get_lemmatizer
from training.contextual_arrays import (
    CORPUS_SEQUENCES_PATH,
    DEV_SEQUENCES_PATH,
    PARAPHRASES_PATH,
    STARTS_SENTENCE,
    VOCABULARY_PATH,
    Sequences,
    save_arrays,
)
from training.contextual_paraphrases import generate_paraphrases
from training.contextual_vocabulary import build_word_table, count_words, tokenize_in_batches
from training.examples import CORPUS_PATH, load_prepared_examples, read_tsv_rows


class SequenceEncoder:
    """Numbers the types: first the rows of the words in `table`, then each distinct triple of affixes."""

    def __init__(self, table: WordTable) -> None:
        self._table, self._extractor = table, SentenceFeatureExtractor(table)
        self._index_by_affixes: dict[tuple[int, ...], int] = {}

    def encode_texts(self, genres: list[str], texts: list[str]) -> Sequences:
        """The Sequences of `texts`, each of which has an entry in `genres`."""
        batches, indices = [], self._index_by_affixes
        for features in map(self._extractor.read, tokenize_in_batches(texts)):
            types, flags = features.inputs[:, 0].copy(), features.inputs[:, 4].astype(np.uint8)
            has_affixes = features.inputs[:, 1] != 0
            triples = map(tuple, features.inputs[has_affixes, 1:4].tolist())
            first_type = self._table.affix_rows.start
            types[has_affixes] = [first_type + indices.setdefault(triple, len(indices)) for triple in triples]
            flags[features.sentence_offsets[:-1]] |= STARTS_SENTENCE
            batches.append((types, flags, np.diff(features.offsets).astype(np.int32)))
        genre_names, genre_indices = np.unique(genres, return_inverse=True)
        return Sequences(*map(np.concatenate, zip(*batches, strict=True)), genre_indices.astype(np.uint8), genre_names)

    def build_type_rows(self) -> np.ndarray:
        """For each type so far, the embedding rows of its word, its lemma and its affixes."""
        affix_rows, lemmatizer = self._table.affix_rows, get_lemmatizer(ENGLISH)
        absent = affix_rows.stop
        row_by_word = {word: row for row, word in enumerate(self._table.words[: affix_rows.start])}
        rows = [
            (row, row_by_word.get(lemmatizer.get_lemma(word), row), *hash_affixes(word, affix_rows))
            if word[0].isalpha() and row != NAME_ROW
            else (row, *[absent] * 4)
            for word, row in row_by_word.items()
        ]
        return np.array(rows + [(UNKNOWN_ROW, absent, *triple) for triple in self._index_by_affixes], np.int32)


def main() -> None:
    genres, texts = map(list, zip(*read_tsv_rows(CORPUS_PATH), strict=True))
    table = build_word_table(count_words(texts))
    encoder = SequenceEncoder(table)
    paraphrases, source_indices, factors = zip(*generate_paraphrases(genres, texts), strict=True)
    save_arrays(PARAPHRASES_PATH, {"source_indices": np.int32(source_indices), "label_factors": np.float32(factors)})
    corpus = encoder.encode_texts(genres + ["paraphrases"] * len(paraphrases), [*texts, *paraphrases])
    dev = load_prepared_examples("dev")
    save_arrays(CORPUS_SEQUENCES_PATH, corpus._asdict())
    dev_sequences = encoder.encode_texts([example.source for example in dev], [example.text for example in dev])
    save_arrays(DEV_SEQUENCES_PATH, dev_sequences._asdict())
    arrays = {"words": pack_strings(table.words), "affix_rows": [table.affix_rows.start, table.affix_rows.stop]}
    save_arrays(VOCABULARY_PATH, table._asdict() | arrays | {"type_rows": encoder.build_type_rows()})
    print(f"{len(corpus.types):,} tokens; {table.affix_rows.start:,} words with a row, {len(table.words):,} in all")


if __name__ == "__main__":
    main()
