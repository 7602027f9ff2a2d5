"""Distil the teachers into the contextual model. Reads only the arrays of `training.contextual_prepare` and the labels.

Texts are packed into columns of equal length, so every batch has one shape, and a GPU replays a step as one graph.
"""

import time
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from training.config import MAX_SECONDS
from training.contextual_arrays import (
    CORPUS_SEQUENCES_PATH,
    DEV_SEQUENCES_PATH,
    PARAMETERS_PATH,
    PARAPHRASES_PATH,
    STARTS_SENTENCE,
    VOCABULARY_PATH,
    WORD_COLUMNS,
    Sequences,
    load_sequences,
    save_arrays,
)
from training.contextual_network import Batch, ContextualNetwork
from training.examples import load_prepared_examples
from training.report import report_dev_scores
from training.teacher_labels import LABELS_PATH

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
COLUMN_LENGTH = 64  # longer texts are left out
WARMUP_FRACTION, LOG_COUNT = 0.02, 10
# The loss weight of each dimension, and of each genre if not 1.
DIMENSION_WEIGHTS = (3.0, 1.3, 1.0, 0.9, 0.6, 0.8, 0.9, 0.9, 0.6)
GENRE_WEIGHTS = dict.fromkeys(("emobank", "synthetic", "synthetic-wide", "headlines", "emoji", "posts"), 4.0)
GENRE_WEIGHTS |= dict.fromkeys(("anecdotes", "dynasent", "hutto", "diaries", "support"), 3.0)
GENRE_WEIGHTS |= dict.fromkeys(("goemotions", "web", "news", "restaurant-reviews", "words", "glasgow"), 2.0)
GENRE_WEIGHTS |= dict.fromkeys(("chat", "wordnet-glosses", "spliced", "spliced-headlines"), 0.6)


class Settings(NamedTuple):
    epoch_count: float = 30
    batch_columns: int = 512 if DEVICE.type == "cuda" else 128
    embedding_rate: float = 1e-2
    layer_rate: float = 5e-3
    embedding_decay: float = 0.02
    layer_decay: float = 0.02
    dropout: float = 0.05
    # A word that occurs n times is read as unknown, from its affixes, with probability 1 / (n + 1 / this) + 0.002.
    word_dropout: float = 0.2


class Columns(NamedTuple):
    """Texts in columns, as tensors of shape (columns, steps)."""

    types: Tensor
    flags: Tensor
    first_steps: Tensor
    text_indices: Tensor  # at a text's first step; -1 elsewhere


def pack_columns(sequences: Sequences, column_length: int) -> Columns:
    """Fill each column with texts in random order, while they fit. Empty and longer texts are left out."""
    lengths = sequences.lengths.astype(np.int64)
    order = np.random.default_rng(0).permutation(np.flatnonzero((lengths > 0) & (lengths <= column_length)))
    starts, position = [], 0
    for length in lengths[order].tolist():
        if position % column_length + length > column_length:
            position += -position % column_length
        starts.append(position)
        position += length
    size = position + -position % column_length
    text_starts, counts = np.array(starts), lengths[order]
    steps = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    sources, targets = (lengths.cumsum() - lengths)[order].repeat(counts) + steps, text_starts.repeat(counts) + steps
    types, flags = np.zeros(size, np.int32), np.full(size, STARTS_SENTENCE, np.uint8)
    first_steps, text_indices = np.arange(size, dtype=np.int32) % column_length, np.full(size, -1, np.int32)
    types[targets], flags[targets] = sequences.types[sources], sequences.flags[sources]
    first_steps[targets], text_indices[text_starts] = (text_starts % column_length).repeat(counts), order
    arrays = (types, flags, first_steps, text_indices)
    return Columns(*(torch.from_numpy(array).view(-1, column_length).to(DEVICE) for array in arrays))


class TrainingData:
    """The corpus with its labels, on DEVICE."""

    def __init__(self) -> None:
        sequences, vocabulary = load_sequences(CORPUS_SEQUENCES_PATH), np.load(VOCABULARY_PATH)
        self.columns = pack_columns(sequences, COLUMN_LENGTH)
        self.row_count = int(vocabulary["affix_rows"][1]) + 1
        self.type_rows = torch.from_numpy(vocabulary["type_rows"]).to(DEVICE)
        self.type_counts = torch.tensor(np.bincount(sequences.types, minlength=len(self.type_rows)), device=DEVICE)
        labels, paraphrases = np.load(LABELS_PATH).astype(np.float32), np.load(PARAPHRASES_PATH)
        if len(labels) != (expected_count := len(sequences.lengths) - len(paraphrases["source_indices"])):
            raise ValueError(f"{LABELS_PATH} has {len(labels)} rows, expected {expected_count}")
        inherited_labels = labels[paraphrases["source_indices"]] * paraphrases["label_factors"][:, None]
        labels = np.concatenate([labels, inherited_labels.clip(-1, 1)])
        genre_weights = np.array([GENRE_WEIGHTS.get(name, 1.0) for name in sequences.genre_names], np.float32)
        self.labels = torch.from_numpy(labels).to(DEVICE)
        self.text_weights = torch.from_numpy(genre_weights[sequences.genres]).to(DEVICE)
        dimension_weights = torch.tensor(DIMENSION_WEIGHTS, device=DEVICE)
        self.error_weights = dimension_weights / dimension_weights.sum() / self.labels.var(0)


class Trainer:
    """Minimises the weighted squared error in standard deviations."""

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        self.data, self.settings = data, settings
        self.network = ContextualNetwork(data.row_count, settings.dropout).to(DEVICE)
        layers = [parameter for name, parameter in self.network.named_parameters() if name != "embeddings"]
        groups = [([self.network.embeddings], settings.embedding_decay), (layers, settings.layer_decay)]
        self.optimizer = torch.optim.AdamW(
            [
                {"params": parameters, "weight_decay": decay, "lr": torch.zeros((), device=DEVICE)}
                for parameters, decay in groups
            ],
            betas=(0.9, 0.998),
            fused=True,
            capturable=DEVICE.type == "cuda",
        )
        self.dropout_rates = 1 / (data.type_counts + 1 / settings.word_dropout) + 0.002
        self.unknown_rows = data.type_rows.clone()
        has_affixes = data.type_rows[:, -1] < data.row_count - 1
        unknown_word = torch.tensor([0, data.row_count - 1], dtype=torch.int32, device=DEVICE)
        self.unknown_rows[:, :WORD_COLUMNS] = torch.where(has_affixes[:, None], unknown_word, data.type_rows[:, :2])
        self.column_indices = torch.zeros(settings.batch_columns, dtype=torch.long, device=DEVICE)
        self.mean_loss = torch.zeros((), device=DEVICE)
        self.step_count, self._order = 0, self.column_indices[:0]
        self._run_step = self._capture_step() if DEVICE.type == "cuda" else self._compute_step

    def _compute_step(self) -> None:
        data = self.data
        types, flags, first_steps, text_indices = (
            tensor[self.column_indices].T.contiguous().long() for tensor in data.columns
        )
        is_dropped = torch.rand(types.shape, device=DEVICE) < self.dropout_rates[types]
        rows = torch.where(is_dropped[..., None], self.unknown_rows[types], data.type_rows[types])
        errors = self.network(Batch(rows.long(), flags, first_steps)) - data.labels[text_indices.clamp(min=0)]
        weights = data.text_weights[text_indices.clamp(min=0)] * (text_indices >= 0)
        loss = ((errors.square() * data.error_weights).sum(-1) * weights).sum() / weights.sum()
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.optimizer.param_groups[1]["params"], 1.0)
        self.optimizer.step()
        self.network.embeddings.data[-1].zero_()
        self.mean_loss.lerp_(loss.detach(), 0.01)

    def _capture_step(self):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):  # allocates the optimiser's state; the learning rates are still 0
                self._compute_step()
        torch.cuda.synchronize()
        self.optimizer.zero_grad()
        with torch.cuda.graph(graph, stream=stream):
            self._compute_step()
        return graph.replay

    @property
    def epoch(self) -> float:
        return self.step_count * self.settings.batch_columns / len(self.data.columns.types)

    def run_step(self, progress: float) -> None:
        """Learn from the next batch, at the learning rates for `progress`, which runs from 0 to 1."""
        factor = min((progress + 1e-4) / WARMUP_FRACTION, (1 - progress) / (1 - WARMUP_FRACTION))
        rates = (self.settings.embedding_rate, self.settings.layer_rate)
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"].fill_(rate * factor)
        while len(self._order) < (size := self.settings.batch_columns):
            self._order = torch.cat([self._order, torch.randperm(len(self.data.columns.types), device=DEVICE)])
        self.column_indices.copy_(self._order[:size])
        self._order = self._order[size:]
        self._run_step()
        self.step_count += 1


@torch.no_grad()
def predict_scores(network: ContextualNetwork, type_rows: Tensor, sequences: Sequences) -> np.ndarray:
    """The scores of `sequences`, shape (texts, dimensions); 0 for a text without tokens."""
    columns = pack_columns(sequences, int(sequences.lengths.max()))
    types, flags, first_steps, text_indices = (tensor.T.contiguous().long() for tensor in columns)
    scores = network.eval()(Batch(type_rows[types].long(), flags, first_steps))
    network.train()
    predictions = scores.new_zeros(len(sequences.lengths), scores.shape[-1])
    predictions[text_indices[text_indices >= 0]] = scores[text_indices >= 0]
    return predictions.cpu().numpy()


def collect_results(trainer: Trainer) -> dict[str, np.ndarray]:
    """The layers of the network, and its `dev_predictions`."""
    results = {name: layer.detach().cpu().numpy() for name, layer in trainer.network.compute_layers().items()}
    predictions = predict_scores(trainer.network, trainer.data.type_rows, load_sequences(DEV_SEQUENCES_PATH))
    return results | {"dev_predictions": predictions}


def train_network(trainer: Trainer) -> None:
    """Run the epochs of the trainer's settings, or a shorter schedule that takes MAX_SECONDS."""
    start_time, log_count = time.monotonic(), 0
    while (
        progress := max(trainer.epoch / trainer.settings.epoch_count, (time.monotonic() - start_time) / MAX_SECONDS)
    ) < 1:
        trainer.run_step(progress)
        if progress * LOG_COUNT >= log_count + 1:
            log_count += 1
            print(f"{time.strftime('%X')} epoch {trainer.epoch:.2f} loss {trainer.mean_loss.item():.4f}", flush=True)


def main() -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # the moments of unused rows decay towards zero
    torch.backends.cuda.matmul.allow_tf32 = True
    trainer = Trainer(TrainingData(), Settings())
    train_network(trainer)
    results = collect_results(trainer)
    report_dev_scores(load_prepared_examples("dev"), results["dev_predictions"])
    save_arrays(PARAMETERS_PATH, results)


if __name__ == "__main__":
    main()
