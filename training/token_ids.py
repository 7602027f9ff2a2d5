"""Tokenise the corpus once for the teacher and once for the neural student, and cut the result into batches."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from transformers import AutoTokenizer

from training.config import BUILD_DIRECTORY, STUDENT_ENCODER, TEACHER_ENCODER
from training.examples import CORPUS_INPUTS_PATH, read_tsv_rows, write_atomically

TEACHER_TOKENS_PATH = BUILD_DIRECTORY / "teacher-tokens.npz"
STUDENT_TOKENS_PATH = BUILD_DIRECTORY / "student-tokens.npz"
# For each corpus text, the index of its teacher input. The members of a swap family share one.
TEACHER_INDICES_PATH = BUILD_DIRECTORY / "teacher-indices.npy"
MAX_TOKENS = 98  # the neural scorer's limit of 96 word pieces, and the two special tokens
TOKENIZER_BATCH_SIZE = 50_000


class TokenizedTexts(NamedTuple):
    """Texts of one or more token sequences each, in flat arrays."""

    ids: np.ndarray
    sequence_offsets: np.ndarray  # sequences + 1 offsets into `ids`
    text_offsets: np.ndarray  # texts + 1 offsets into the sequences

    def save(self, path: Path) -> None:
        with write_atomically(path) as temporary_path:
            np.savez(temporary_path, **self._asdict())

    def make_batches(self, text_indices: np.ndarray, tokens_per_batch: int, seed: int) -> list[np.ndarray]:
        """Split `text_indices` into shuffled batches of similar length, of about `tokens_per_batch` with padding."""
        rng = np.random.default_rng(seed)
        widths = np.maximum.reduceat(np.diff(self.sequence_offsets), self.text_offsets[:-1])
        text_indices = text_indices[np.argsort(widths[text_indices] + rng.random(len(text_indices)))]
        batch_ids = np.cumsum((widths * np.diff(self.text_offsets))[text_indices]) // tokens_per_batch
        batches = np.split(text_indices, np.flatnonzero(np.diff(batch_ids)) + 1)
        return [batches[index] for index in rng.permutation(len(batches))]

    def pad_batch(self, text_indices: np.ndarray, padding_id: int) -> tuple[np.ndarray, np.ndarray]:
        """The texts' ids (sequences x tokens), and for each sequence the index of its text within the batch."""
        first_sequences = self.text_offsets[text_indices]
        counts = self.text_offsets[text_indices + 1] - first_sequences
        sequences = np.arange(counts.sum()) + np.repeat(first_sequences - (np.cumsum(counts) - counts), counts)
        starts, ends = self.sequence_offsets[sequences, None], self.sequence_offsets[sequences + 1, None]
        positions = starts + np.arange((ends - starts).max())
        ids = np.where(positions < ends, self.ids.take(positions, mode="clip"), padding_id)
        return ids.astype(np.int64), np.repeat(np.arange(len(text_indices)), counts)

    def get_text_indices(self) -> np.ndarray:
        return np.arange(len(self.text_offsets) - 1)


def load_tokenized_texts(path: Path) -> TokenizedTexts:
    """Read what `TokenizedTexts.save` wrote."""
    with np.load(path) as arrays:
        return TokenizedTexts(**arrays)


def tokenize_texts(encoder_name: str, texts: Sequence[Sequence[str]]) -> TokenizedTexts:
    """Tokenise each string of each text as a sequence of its own, truncated to MAX_TOKENS."""
    tokenizer = AutoTokenizer.from_pretrained(encoder_name).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    id_arrays, lengths = [], [0]
    for strings in itertools.batched(itertools.chain.from_iterable(texts), TOKENIZER_BATCH_SIZE):  # noqa: B911
        sequences = [encoding.ids for encoding in tokenizer.encode_batch_fast(strings)]
        id_arrays.append(np.fromiter(itertools.chain.from_iterable(sequences), np.int32))
        lengths += map(len, sequences)
    return TokenizedTexts(np.concatenate(id_arrays), np.cumsum(lengths), np.cumsum([0, *map(len, texts)]))


def tokenize_teacher_inputs(teacher_inputs: Sequence[str]) -> TokenizedTexts:
    """One sequence per text. The leading space gives the first word the tokens that it has elsewhere."""
    return tokenize_texts(TEACHER_ENCODER, [(f" {text}",) for text in teacher_inputs])


def main() -> None:
    index_by_input: dict[str, int] = {}
    teacher_indices, student_inputs = [], []
    for _, teacher_input, *sentences in read_tsv_rows(CORPUS_INPUTS_PATH):
        teacher_indices.append(index_by_input.setdefault(teacher_input, len(index_by_input)))
        student_inputs.append(tuple(sentences))
    np.save(TEACHER_INDICES_PATH, teacher_indices)
    tokenize_teacher_inputs(list(index_by_input)).save(TEACHER_TOKENS_PATH)
    tokenize_texts(STUDENT_ENCODER, student_inputs).save(STUDENT_TOKENS_PATH)


if __name__ == "__main__":
    main()
