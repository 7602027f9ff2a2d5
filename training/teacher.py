"""Fine-tune the teachers on the rated sets. They label text for the students and are not shipped.

Usage: python -m training.teacher [SEED...]. The default is every seed below TEACHER_COUNT that has no weights yet.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from training.config import BUILD_DIRECTORY, TEACHER_COUNT, TEACHER_ENCODER
from training.encoder import DEVICE, Regressor, copy_to_device, save_state, train_model
from training.examples import DIMENSIONS, load_prepared_examples
from training.report import report_dev_scores
from training.token_ids import tokenize_teacher_inputs

# For each source: its loss weight, and the fraction of it that each epoch uses. The large, coarsely rated sets come
# early and the finely rated ones last. The first source defines the scale that ships.
SOURCE_SETTINGS = {
    "synthetic": (1.3, (1.0, 1.0, 1.0, 1.0)),
    "synthetic-wide": (1.0, (0.5, 1.0, 1.0, 1.0)),
    "emobank": (1.3, (1.0, 1.0, 1.0, 1.0)),
    "dynasent": (1.2, (1.0, 0.6, 0.5, 0.3)),
    "hutto": (1.0, (0.7, 0.4, 0.3, 0.15)),
    "essays": (0.6, (0.7, 0.4, 0.4, 0.2)),
    "goemotions": (0.6, (0.8, 0.4, 0.2, 0.08)),
    "xed": (0.4, (0.4, 0.1, 0.0, 0.0)),
    "glasgow": (0.6, (1.0, 1.0, 0.5, 0.3)),
    "emoji": (1.0, (1.0, 1.0, 1.0, 1.0)),
}
SOURCES = tuple(SOURCE_SETTINGS)
# These sources define their dimensions differently, so each has a linear correction beside its scale and offset.
CORRECTED_SOURCES = ("goemotions", "xed", "glasgow", "emoji")
BATCH_TOKENS, PEAK_LEARNING_RATE = 2048, 2.5e-5
MIN_VARIANCE = 0.01


class Teacher(Regressor):
    """Learns a scale and an offset for each source, so that all sources share one head."""

    def __init__(self) -> None:
        super().__init__(TEACHER_ENCODER, dropout=0.1, output_count=len(DIMENSIONS))
        shape = (len(SOURCES), len(DIMENSIONS))
        log_scale = torch.zeros(shape)
        log_scale[SOURCES.index("emobank")] = -0.6  # EmoBank's ratings have about half the standard deviation
        self.log_scale = torch.nn.Parameter(log_scale)
        self.offset = torch.nn.Parameter(torch.zeros(shape))
        self.correction = torch.nn.Parameter(torch.zeros(*shape, self.head.in_features))
        self.register_buffer("is_corrected", torch.tensor([source in CORRECTED_SOURCES for source in SOURCES]))
        self.encoder.embeddings.requires_grad_(False)

    def convert_scores(self, scores: torch.Tensor, embeddings: torch.Tensor, source_ids: torch.Tensor) -> torch.Tensor:
        """Convert `scores` (batch x 9) from the shipped scale to the scale of each text's source."""
        is_rescaled = (source_ids > 0)[:, None]
        correction = torch.einsum("bdh,bh->bd", self.correction[source_ids], embeddings)
        scaled_scores = scores * (self.log_scale[source_ids] * is_rescaled).exp()
        return scaled_scores + self.offset[source_ids] * is_rescaled + correction * self.is_corrected[source_ids, None]


def get_teacher_path(seed: int) -> Path:
    """The file of a trained teacher's weights."""
    return BUILD_DIRECTORY / f"teacher-{seed}.pt"


def compute_loss_weights(source_ids: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each source's weight over its variance (examples x 9), so that its range does not matter; 0 where unrated."""
    weights = np.zeros_like(targets)
    for source_id in np.unique(source_ids):
        mask = source_ids == source_id
        variance = np.ma.masked_invalid(targets[mask]).var(0).filled(np.inf)
        weights[mask] = SOURCE_SETTINGS[SOURCES[source_id]][0] / np.maximum(variance, MIN_VARIANCE)
    return weights * ~np.isnan(targets)


def train_teacher(seed: int) -> None:
    """Train one teacher, save its weights and print its dev scores."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    teacher = Teacher().to(DEVICE)
    examples = load_prepared_examples("train")
    texts = tokenize_teacher_inputs([example.teacher_input for example in examples])
    source_ids = np.array([SOURCES.index(example.source) for example in examples])
    targets = np.array([example.targets for example in examples], np.float32)
    loss_weights, targets = compute_loss_weights(source_ids, targets), np.nan_to_num(targets)
    batches = []
    for fractions in np.array([fractions for _, fractions in SOURCE_SETTINGS.values()]).T:
        sample = np.flatnonzero(rng.random(len(examples)) < fractions[source_ids])
        batches += texts.make_batches(sample, BATCH_TOKENS, seed=int(rng.integers(1 << 30)))
    mean_batch_size = float(np.mean([len(batch) for batch in batches]))

    def compute_loss(batch: np.ndarray) -> torch.Tensor:
        scores = teacher.convert_scores(*teacher(texts, batch), copy_to_device(source_ids[batch]))
        squared_errors = (scores - copy_to_device(targets[batch])) ** 2
        return (squared_errors * copy_to_device(loss_weights[batch])).sum() / (4 * max(len(batch), mean_batch_size))

    parameter_groups = [
        {"params": list(teacher.encoder.encoder.parameters()), "peak_lr": PEAK_LEARNING_RATE},
        {"params": [*teacher.head.parameters(), teacher.correction], "peak_lr": 1e-4},
        {"params": [teacher.log_scale, teacher.offset], "peak_lr": 2e-3},
    ]
    train_model(teacher, parameter_groups, batches, compute_loss, BUILD_DIRECTORY / f"teacher-{seed}-checkpoint.pt")
    save_state(teacher.state_dict(), get_teacher_path(seed))
    dev = load_prepared_examples("dev")
    report_dev_scores(dev, teacher.predict_scores(tokenize_teacher_inputs([example.teacher_input for example in dev])))


def main() -> None:
    for seed in map(int, sys.argv[1:] or range(TEACHER_COUNT)):
        if not get_teacher_path(seed).exists():
            train_teacher(seed)


if __name__ == "__main__":
    main()
