"""Distil the teachers into the fast model."""

import time
from collections import defaultdict

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from emotools.arrays import concatenate_ranges
from emotools.kernels.flags import TokenFlag
from emotools.kernels.pairs import PairTable
from emotools.models.catalogue import serialize_model
from emotools.models.features import FeatureExtractor, Features
from emotools.models.weights import (
    CONTEXTS,
    MASKING_V2_MARKER,
    PREFIX_LETTERS,
    PREFIX_MARK,
    RESERVED_WORDS,
    UNKNOWN,
    FastModel,
)
from emotools.text.identity_masking import LATEST_MASKING_VERSION, PERSON_PLACEHOLDER, get_replacements
from emotools.text.normalization import replace_emoji_with_names
from emotools.text.tokenizer import Tokenizer
from training.calibration import choose_neutral_threshold
from training.config import BUILD_DIRECTORY, OUTPUT_DIRECTORY, TEACHER_ENCODER
from training.examples import DIMENSIONS, load_prepared_examples, write_atomically
from training.report import report_dev_scores
from training.teacher_labels import LabelledCorpus, load_labelled_corpus

CHECKPOINT_PATH = BUILD_DIRECTORY / "fast-checkpoint.pt"
EPOCH_COUNT, BATCH_SIZE = 4, 4096
MAX_WORD_COUNT, MAX_PREVIOUS_WORD_COUNT, MAX_PAIR_COUNT, MIN_PAIR_FREQUENCY = 50_000, 6_000, 125_000, 4
# A word that is rarer than this and never in lower case is taken for a name.
MIN_CAPITALIZED_FREQUENCY = 100
VECTOR_WIDTH, HIDDEN_WIDTH = 300, 256
TOKENIZER_BATCH_SIZE = 100_000
# Penalties on the squared free rows, per text.
PENALTIES = {"plain": 0.3, "negated": 1.5, "previous": 6.0, "pair": 2.5}
# The loss weight of each genre, if not 1.
GENRE_WEIGHTS = dict.fromkeys(("emobank", "synthetic", "synthetic-wide", "headlines", "emoji"), 6.0)
GENRE_WEIGHTS |= dict.fromkeys(("anecdotes", "posts", "dynasent", "hutto"), 3.0)
GENRE_WEIGHTS |= dict.fromkeys(("chat", "tatoeba", "wordnet-glosses", "templates", "word-swap"), 0.5)
ROW_WIDTH = 2 * len(DIMENSIONS)
# Log-weights span a wider range than values, so equal steps and penalties must move them further.
STEP_SIZES = torch.tensor([1.0] * len(DIMENSIONS) + [2.5] * len(DIMENSIONS))


def choose_vocabulary(texts: list[str]) -> list[str]:
    """The reserved words, then the most frequent words of `texts` that are neither masked nor rare names."""
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    tokenizer = Tokenizer()
    for start in range(0, len(texts), TOKENIZER_BATCH_SIZE):
        tokens = tokenizer.tokenize(texts[start : start + TOKENIZER_BATCH_SIZE])
        is_lower_case = tokens.flags & TokenFlag.CASE.value == 0
        batch_counts = np.column_stack([np.bincount(tokens.words), np.bincount(tokens.words, is_lower_case)])
        for word_id in np.flatnonzero(batch_counts[:, 0]).tolist():
            counts[tokens.vocabulary.words[word_id]] += batch_counts[word_id]
    excluded_words = {"", ".", PERSON_PLACEHOLDER, *get_replacements(LATEST_MASKING_VERSION)}
    words = [
        word
        for word, (count, lower_case_count) in sorted(counts.items(), key=lambda item: (-item[1][0], item[0]))
        if word not in excluded_words and not word[0].isdigit()
        if lower_case_count > 1 or count >= MIN_CAPITALIZED_FREQUENCY
    ]
    return [*RESERVED_WORDS, PERSON_PLACEHOLDER, MASKING_V2_MARKER, *words][:MAX_WORD_COUNT]


def extract_features(words: list[str], texts: list[str]) -> Features:
    """The features of `texts` for a model with the vocabulary `words`."""
    extractor, tokenizer = FeatureExtractor(words), Tokenizer()
    starts = range(0, len(texts), TOKENIZER_BATCH_SIZE)
    batches = [
        extractor.extract_features(tokenizer.tokenize(texts[start : start + TOKENIZER_BATCH_SIZE])) for start in starts
    ]
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(batch.offsets) for batch in batches)]))
    return Features(*map(np.concatenate, zip(*batches, strict=True)))._replace(offsets=offsets)


def choose_pairs(features: Features, text_weights: np.ndarray) -> np.ndarray:
    """The pairs (previous word, word) with the highest weighted frequency."""
    token_keys = features.previous.astype(np.int64) * MAX_WORD_COUNT + features.words
    keys, pair_ids = np.unique(token_keys, return_inverse=True)
    frequencies = np.bincount(pair_ids, text_weights.repeat(np.diff(features.offsets)))
    order = np.argsort(-frequencies, kind="stable")[:MAX_PAIR_COUNT]
    return np.column_stack(np.divmod(keys[order[frequencies[order] >= MIN_PAIR_FREQUENCY]], MAX_WORD_COUNT))


def build_word_vectors(words: list[str], corpus: LabelledCorpus) -> torch.Tensor:
    """For each word, the principal components of its pretrained vector and the teachers' labels for it alone."""
    tokenizer = AutoTokenizer.from_pretrained(TEACHER_ENCODER)
    inputs = [" " + replace_emoji_with_names(word) for word in words]
    piece_ids = tokenizer(inputs, add_special_tokens=False)["input_ids"]
    table = AutoModel.from_pretrained(TEACHER_ENCODER).embeddings.word_embeddings.weight.detach()
    vectors = torch.stack([table[ids or [tokenizer.unk_token_id]].mean(0) for ids in piece_ids])
    vectors = (vectors - vectors.mean(0)) @ torch.pca_lowrank(vectors, VECTOR_WIDTH)[2]
    index_by_text = {text: index for index, text in enumerate(corpus.texts) if " " not in text}
    labels = np.zeros((len(words), len(DIMENSIONS) + 1), np.float32)
    for word_id, word in enumerate(words):
        if word in index_by_text:
            labels[word_id] = [*corpus.targets[index_by_text[word]], 0.2]  # the last column marks presence
    return torch.cat([vectors / vectors.std(), 20 * torch.tensor(labels)], dim=1)


class Student(torch.nn.Module):
    """A word's rows are a function of its vector plus a free part, so that rare words generalise."""

    def __init__(self, word_vectors: torch.Tensor, pair_count: int) -> None:
        super().__init__()
        self.word_vectors = word_vectors
        self.word_network = torch.nn.Sequential(
            torch.nn.Linear(word_vectors.shape[1], HIDDEN_WIDTH),
            torch.nn.GELU(),
            torch.nn.Linear(HIDDEN_WIDTH, 2 * ROW_WIDTH),
        )
        self.word_network[-1].weight.data *= 0.05
        row_counts = dict.fromkeys(("plain", "negated"), len(word_vectors))
        row_counts |= {"previous": MAX_PREVIOUS_WORD_COUNT, "pair": pair_count + 1}
        self.free_rows = torch.nn.ParameterDict({name: torch.zeros(n, ROW_WIDTH) for name, n in row_counts.items()})
        self.negation = torch.nn.Parameter(torch.eye(ROW_WIDTH))
        self.context_bit_rows = torch.nn.Parameter(torch.zeros(CONTEXTS.bit_length() - 1, ROW_WIDTH))
        self.prior = torch.nn.Parameter(torch.zeros(ROW_WIDTH))

    def compute_word_rows(self, word_ids: torch.Tensor) -> torch.Tensor:
        """words x (plain, negated) x ROW_WIDTH"""
        plain_rows, negated_rows = self.word_network(self.word_vectors[word_ids]).chunk(2, dim=1)
        plain_rows = plain_rows + self.free_rows["plain"].index_select(0, word_ids)
        negated_rows = plain_rows @ self.negation + negated_rows + self.free_rows["negated"].index_select(0, word_ids)
        return torch.stack([plain_rows, negated_rows], dim=1)

    def compute_context_rows(self) -> torch.Tensor:
        """CONTEXTS x ROW_WIDTH"""
        bits = torch.arange(CONTEXTS)[:, None] >> torch.arange(len(self.context_bit_rows)) & 1
        return bits.float() @ self.context_bit_rows

    def forward(self, features: Features, pair_ids: np.ndarray, batch: np.ndarray) -> torch.Tensor:
        """The scores (batch x 9) of the texts with the indices `batch`; `pair_ids` has an entry for each token."""
        lengths = features.offsets[batch + 1] - features.offsets[batch]
        positions = concatenate_ranges(features.offsets[batch], lengths)
        word_ids, word_indices = np.unique(features.words[positions], return_inverse=True)
        previous_ids, batch_pair_ids = features.previous[positions], torch.tensor(pair_ids[positions])
        previous_ids = np.where(previous_ids < MAX_PREVIOUS_WORD_COUNT, previous_ids, UNKNOWN)
        is_paired = batch_pair_ids[:, None] < len(self.free_rows["pair"]) - 1
        word_rows = self.compute_word_rows(torch.tensor(word_ids)).flatten(0, 1)
        rows = word_rows.index_select(0, torch.tensor(2 * word_indices + features.is_negated[positions]))
        rows = rows + self.free_rows["previous"].index_select(0, torch.tensor(previous_ids))
        rows = rows + self.free_rows["pair"].index_select(0, batch_pair_ids) * is_paired
        rows = rows + self.compute_context_rows().index_select(0, torch.tensor(features.contexts[positions]).long())
        values, log_weights = (rows * STEP_SIZES).chunk(2, dim=1)
        weights = log_weights.exp()
        prior_values, prior_log_weights = (self.prior * STEP_SIZES).chunk(2)
        prior_weights = torch.tensor(features.sentences[batch])[:, None] * prior_log_weights.exp()
        text_indices = torch.tensor(np.arange(len(batch)).repeat(lengths))
        sums = (prior_weights * prior_values).index_add(0, text_indices, weights * values)
        return sums / prior_weights.index_add(0, text_indices, weights)


def add_prefix_rows(words: list[str], rows: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Add a row for each prefix of several words: the mean of their rows and that of an unknown word."""
    word_ids_by_prefix = defaultdict(list)
    for word_id, word in enumerate(words):
        if word.isalpha() and len(word) >= PREFIX_LETTERS:
            word_ids_by_prefix[word[:PREFIX_LETTERS] + PREFIX_MARK].append(word_id)
    means = {prefix: rows[[*ids, UNKNOWN]].mean(axis=0) for prefix, ids in word_ids_by_prefix.items() if len(ids) > 1}
    return [*words, *means], np.concatenate([rows, list(means.values())])


def build_model(student: Student, words: list[str], pairs: np.ndarray, neutral_threshold: float) -> FastModel:
    """The tables of `student` in the shipped format."""

    def convert_rows(rows: torch.Tensor) -> np.ndarray:
        return (rows.detach() * STEP_SIZES).unflatten(-1, (2, len(DIMENSIONS))).numpy()

    words, word_rows = add_prefix_rows(words, convert_rows(student.compute_word_rows(torch.arange(len(words)))))
    tables = map(convert_rows, (student.free_rows["pair"][:-1], student.compute_context_rows(), student.prior))
    return FastModel(words, word_rows, convert_rows(student.free_rows["previous"]), pairs, *tables, neutral_threshold)


def train_student(
    student: Student, features: Features, pair_ids: np.ndarray, targets: torch.Tensor, text_weights: torch.Tensor
) -> None:
    """Minimise the weighted squared error in standard deviations, resuming after the last finished epoch."""
    shared_parameters = [student.negation, student.context_bit_rows, student.prior]
    groups = [(student.word_network.parameters(), 3e-3, 2e-5), (shared_parameters, 1e-2, 0.0)]
    groups += [([student.free_rows[name]], 1e-2, 2 * penalty / len(targets)) for name, penalty in PENALTIES.items()]
    optimizer = torch.optim.Adam(
        [{"params": parameters, "lr": rate, "weight_decay": decay} for parameters, rate, decay in groups], fused=True
    )
    batch_count = max(len(targets) // BATCH_SIZE, 1)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, EPOCH_COUNT * batch_count)
    components = (student, optimizer, scheduler)
    if CHECKPOINT_PATH.exists():
        for component, state in zip(components, torch.load(CHECKPOINT_PATH), strict=True):
            component.load_state_dict(state)
    standard_deviations = targets.std(0)
    for epoch in range(scheduler.last_epoch // batch_count, EPOCH_COUNT):
        losses = []
        for batch in np.array_split(np.random.default_rng(epoch).permutation(len(targets)), batch_count):
            errors = (student(features, pair_ids, batch) - targets[batch]) / standard_deviations
            loss = ((errors**2).mean(1) * text_weights[batch]).mean()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            scheduler.step()
            losses.append(loss.item())
        print(f"{time.strftime('%X')} epoch {epoch} loss {np.mean(losses):.4f}", flush=True)
        with write_atomically(CHECKPOINT_PATH) as temporary_path:
            torch.save([component.state_dict() for component in components], temporary_path)
    CHECKPOINT_PATH.unlink()


def main() -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # the penalties drive unused rows towards zero
    corpus, dev = load_labelled_corpus(), load_prepared_examples("dev")
    text_weights = np.array([GENRE_WEIGHTS.get(genre, 1.0) for genre in corpus.genres], np.float32)
    words = choose_vocabulary(corpus.texts)
    features = extract_features(words, corpus.texts)
    pairs = choose_pairs(features, text_weights)
    pair_table = PairTable(np.ascontiguousarray(pairs, np.int32))
    student = Student(build_word_vectors(words, corpus), len(pairs))
    pair_ids = pair_table.find_rows(features.previous, features.words)
    train_student(student, features, pair_ids, torch.tensor(corpus.targets), torch.tensor(text_weights))
    dev_features = extract_features(words, [example.text for example in dev])
    dev_pair_ids = pair_table.find_rows(dev_features.previous, dev_features.words)
    predictions = student(dev_features, dev_pair_ids, np.arange(len(dev))).detach().numpy()
    report_dev_scores(dev, predictions)
    model = build_model(student, words, pairs, choose_neutral_threshold(dev, 100 * predictions[:, 3:].max(axis=1)))
    with write_atomically(OUTPUT_DIRECTORY / "fast.npz") as temporary_path:
        temporary_path.write_bytes(serialize_model(model))


if __name__ == "__main__":
    main()
