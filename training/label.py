"""Label the corpus with the mean of the teachers' scores. Finished shards are kept, so that a run can resume."""

import shutil

import numpy as np
import torch

from training.config import BUILD_DIRECTORY, TEACHER_COUNT
from training.encoder import DEVICE, INFERENCE_BATCH_TOKENS, USES_BFLOAT16
from training.examples import DIMENSIONS, EMOTIONS, load_prepared_examples, write_atomically
from training.report import report_dev_scores
from training.teacher import Teacher, get_teacher_path
from training.teacher_labels import DEV_PREDICTIONS_PATH, EMBEDDINGS_PATH, LABELS_PATH
from training.token_ids import (
    TEACHER_INDICES_PATH,
    TEACHER_TOKENS_PATH,
    TokenizedTexts,
    load_tokenized_texts,
    tokenize_teacher_inputs,
)

SHARD_DIRECTORY = BUILD_DIRECTORY / "label-shards"
SHARD_BATCH_COUNT = 200
# The neural student also learns this many principal components of the teachers' embeddings.
COMPONENT_COUNT = 64
PCA_SAMPLE_SIZE = 20_000
MIN_SCORES = [0.0 if name in EMOTIONS else -1.0 for name in DIMENSIONS]


def load_teacher(seed: int) -> Teacher:
    """A trained teacher, ready for inference."""
    teacher = Teacher()
    teacher.load_state_dict(torch.load(get_teacher_path(seed), map_location="cpu", mmap=True))
    teacher.to(DEVICE).eval()
    if USES_BFLOAT16:
        teacher.encoder.to(torch.bfloat16)
    return teacher


def run_teachers(
    teachers: list[Teacher], texts: TokenizedTexts, batch: np.ndarray
) -> tuple[torch.Tensor, torch.Tensor]:
    """The teachers' mean scores (batch x 9) and their concatenated embeddings."""
    scores, embeddings = zip(*(teacher(texts, batch) for teacher in teachers), strict=True)
    return torch.stack(scores).mean(0), torch.cat(embeddings, dim=1)


def fit_projection(teachers: list[Teacher], texts: TokenizedTexts) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean embedding, and the matrix that gives principal components with a mean variance of 1.

    A component's variance is proportional to the square root of its eigenvalue, so that the few which encode the
    scores do not dominate.
    """
    sample = np.random.default_rng(0).permutation(texts.get_text_indices())[:PCA_SAMPLE_SIZE]
    batches = texts.make_batches(sample, INFERENCE_BATCH_TOKENS, seed=0)
    embeddings = torch.cat([run_teachers(teachers, texts, batch)[1] for batch in batches])
    eigenvalues, eigenvectors = torch.linalg.eigh(torch.cov(embeddings.T).cpu())
    eigenvalues, eigenvectors = eigenvalues[-COMPONENT_COUNT:], eigenvectors[:, -COMPONENT_COUNT:]
    projection = eigenvectors / (eigenvalues.sqrt() * eigenvalues.sqrt().mean()).sqrt()
    return embeddings.mean(0), projection.to(DEVICE)


@torch.no_grad()
def main() -> None:
    teachers = [load_teacher(seed) for seed in range(TEACHER_COUNT)]
    dev = load_prepared_examples("dev")
    dev_texts = tokenize_teacher_inputs([example.teacher_input for example in dev])
    dev_predictions = np.mean([teacher.predict_scores(dev_texts) for teacher in teachers], axis=0).clip(MIN_SCORES, 1)
    report_dev_scores(dev, dev_predictions)
    np.save(DEV_PREDICTIONS_PATH, dev_predictions.astype(np.float16))

    texts = load_tokenized_texts(TEACHER_TOKENS_PATH)
    mean_embedding, projection = fit_projection(teachers, texts)
    batches = texts.make_batches(texts.get_text_indices(), INFERENCE_BATCH_TOKENS, seed=0)
    shards = []
    for start in range(0, len(batches), SHARD_BATCH_COUNT):
        shard_path = SHARD_DIRECTORY / f"{start}.npy"
        if not shard_path.exists():
            outputs = (run_teachers(teachers, texts, batch) for batch in batches[start : start + SHARD_BATCH_COUNT])
            rows = [torch.cat([scores, (vectors - mean_embedding) @ projection], dim=1) for scores, vectors in outputs]
            with write_atomically(shard_path) as temporary_path:
                np.save(temporary_path, torch.cat(rows).half().cpu().numpy())
            print(f"labelled batch {start + len(rows)}/{len(batches)}", flush=True)
        shards.append(np.load(shard_path))
    table = np.concatenate(shards)[np.argsort(np.concatenate(batches))[np.load(TEACHER_INDICES_PATH)]]
    np.save(EMBEDDINGS_PATH, table[:, len(DIMENSIONS) :])
    with write_atomically(LABELS_PATH) as temporary_path:
        np.save(temporary_path, table[:, : len(DIMENSIONS)].clip(MIN_SCORES, 1).astype(np.float16))
    shutil.rmtree(SHARD_DIRECTORY)


if __name__ == "__main__":
    main()
