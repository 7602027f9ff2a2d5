"""Distil the teachers into the neural model: a small transformer that gives each sentence values and weights."""

import copy

import numpy as np
import torch

from training.config import BUILD_DIRECTORY, STUDENT_ENCODER
from training.encoder import DEVICE, Regressor, copy_to_device, save_state, train_model
from training.examples import CORPUS_INPUTS_PATH, DIMENSIONS, load_prepared_examples, read_tsv_rows
from training.report import report_dev_scores
from training.teacher_labels import EMBEDDINGS_PATH, LABELS_PATH
from training.token_ids import STUDENT_TOKENS_PATH, TokenizedTexts, load_tokenized_texts, tokenize_texts

DISTILLED_PATH = BUILD_DIRECTORY / "neural-distilled.pt"
WEIGHTS_PATH = BUILD_DIRECTORY / "neural.pt"
LAYER_COUNT = 9  # of twelve: as many as fit in 30 MB beside the vocabulary
EPOCH_COUNT, BATCH_TOKENS, PEAK_LEARNING_RATE = 4, 24_576, 4e-4
# The weight of predicting the teachers' embeddings, which also keeps the student's own useful to emo-lexicon.
EMBEDDING_LOSS_WEIGHT = 0.3
# How often a text of each genre occurs in an epoch, if not once: most often what is closest to real use.
GENRE_REPEATS = dict.fromkeys(("synthetic", "synthetic-wide", "emobank", "headlines", "posts", "anecdotes"), 3.0)
GENRE_REPEATS |= {"dynasent": 2.0, "hutto": 2.0, "emoji": 3.0, "web": 2.0}
GENRE_REPEATS |= {"chat": 0.5, "wordnet-glosses": 0.5, "tatoeba": 0.7, "essays": 0.5}

# The second stage adds these human-rated sets. The dev sets choose among the loss weights, or reject the stage.
RATED_SOURCES = ("emobank", "dynasent", "hutto")
RATED_LOSS_WEIGHTS = (0.1, 0.5)
TUNING_STEP_COUNT, TUNING_BATCH_TOKENS, TUNING_LEARNING_RATE = 300, 8192, 4e-5


class Student(Regressor):
    """Scores a text as the weighted mean of its sentences; the head gives nine values and nine log-weights."""

    def __init__(self) -> None:
        super().__init__(STUDENT_ENCODER, dropout=0.0, output_count=2 * len(DIMENSIONS))
        del self.encoder.encoder.layer[LAYER_COUNT:]

    def forward(self, texts: TokenizedTexts, batch: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores (batch x 9) and the mean sentence embeddings (batch x hidden size)."""
        embeddings, text_indices = self.embed_batch(texts, batch)

        def average_by_text(values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
            zeros = values.new_zeros(len(batch), values.shape[1])
            return zeros.index_add(0, text_indices, weights * values) / zeros.index_add(0, text_indices, weights)

        values, log_weights = self.head(embeddings).chunk(2, dim=1)
        return average_by_text(values, log_weights.exp()), average_by_text(embeddings, torch.ones_like(embeddings))


class Distiller:
    """The labelled corpus, and the two training stages that use it."""

    def __init__(self) -> None:
        self.texts = load_tokenized_texts(STUDENT_TOKENS_PATH)
        self.targets = copy_to_device(np.load(LABELS_PATH)).float()
        self.standard_deviations = self.targets.std(0)
        self.repeats = np.array([GENRE_REPEATS.get(row[0], 1.0) for row in read_tsv_rows(CORPUS_INPUTS_PATH)])

    def sample_epoch(self, tokens_per_batch: int, seed: int) -> list[np.ndarray]:
        """The batches of one epoch, with each text repeated as GENRE_REPEATS says, on average."""
        counts = (self.repeats + np.random.default_rng(seed).random(len(self.repeats))).astype(int)
        return self.texts.make_batches(self.texts.get_text_indices().repeat(counts), tokens_per_batch, seed)

    def compute_errors(self, scores: torch.Tensor, batch: np.ndarray) -> torch.Tensor:
        """Each text's mean squared error against the teachers' labels, in standard deviations."""
        return (((scores - self.targets[copy_to_device(batch)]) / self.standard_deviations) ** 2).mean(1)

    def distil_student(self, student: Student) -> None:
        """Train `student` on the teachers' labels and embeddings."""
        target_embeddings = copy_to_device(np.load(EMBEDDINGS_PATH))
        projection = torch.nn.Linear(student.head.in_features, target_embeddings.shape[1]).to(DEVICE)
        batches = [batch for epoch in range(EPOCH_COUNT) for batch in self.sample_epoch(BATCH_TOKENS, epoch)]
        mean_batch_size = float(np.mean([len(batch) for batch in batches]))

        def compute_loss(batch: np.ndarray) -> torch.Tensor:
            scores, embeddings = student(self.texts, batch)
            embedding_errors = ((projection(embeddings) - target_embeddings[copy_to_device(batch)]) ** 2).mean(1)
            errors = self.compute_errors(scores, batch) + EMBEDDING_LOSS_WEIGHT * embedding_errors
            return errors.sum() / max(len(batch), mean_batch_size)

        modules = torch.nn.ModuleList([student, projection])
        parameter_groups = [{"params": list(modules.parameters()), "peak_lr": PEAK_LEARNING_RATE}]
        train_model(modules, parameter_groups, batches, compute_loss, BUILD_DIRECTORY / "neural-checkpoint.pt")

    def tune_student(self, student: Student, rated_loss_weight: float) -> None:
        """Train `student` on the human ratings, converted to the shipped scale, beside the teachers' labels."""
        examples = [example for example in load_prepared_examples("train") if example.source in RATED_SOURCES]
        rated_texts = tokenize_texts(STUDENT_ENCODER, [example.sentences for example in examples])
        ratings = np.array([example.targets for example in examples], np.float32)
        predictions, sources = student.predict_scores(rated_texts), np.array([example.source for example in examples])
        for source in RATED_SOURCES:
            mask = sources == source
            for column in np.flatnonzero(~np.isnan(ratings[mask]).any(0)):
                slope, intercept = np.polyfit(predictions[mask, column], ratings[mask, column], 1)
                ratings[mask, column] = (ratings[mask, column] - intercept) / slope
        is_rated, ratings = ~np.isnan(ratings), np.nan_to_num(ratings)
        batches = self.sample_epoch(TUNING_BATCH_TOKENS, EPOCH_COUNT)[:TUNING_STEP_COUNT]
        rated_batches = rated_texts.make_batches(rated_texts.get_text_indices(), TUNING_BATCH_TOKENS // 2, seed=0)
        rng = np.random.default_rng(0)

        def compute_loss(batch: np.ndarray) -> torch.Tensor:
            rated_batch = rated_batches[rng.integers(len(rated_batches))]
            errors = student(rated_texts, rated_batch)[0] - copy_to_device(ratings[rated_batch])
            rated_loss = ((errors / self.standard_deviations) ** 2 * copy_to_device(is_rated[rated_batch])).mean()
            return self.compute_errors(student(self.texts, batch)[0], batch).mean() + rated_loss_weight * rated_loss

        parameter_groups = [{"params": list(student.parameters()), "peak_lr": TUNING_LEARNING_RATE}]
        checkpoint_path = BUILD_DIRECTORY / f"neural-tuning-{rated_loss_weight}-checkpoint.pt"
        train_model(student, parameter_groups, batches, compute_loss, checkpoint_path)


def save_student(student: Student) -> None:
    """Write the weights that `training.export` reads. It quantises them to int8, so float16 loses nothing."""
    save_state({name: tensor.half().cpu() for name, tensor in student.state_dict().items()}, WEIGHTS_PATH)


def main() -> None:
    torch.manual_seed(0)
    student, distiller, dev = Student().to(DEVICE), Distiller(), load_prepared_examples("dev")
    dev_texts = tokenize_texts(STUDENT_ENCODER, [example.sentences for example in dev])
    if DISTILLED_PATH.exists():
        student.load_state_dict(torch.load(DISTILLED_PATH, map_location=DEVICE))
    else:
        distiller.distil_student(student)
        save_state(student.state_dict(), DISTILLED_PATH)
    best_score = report_dev_scores(dev, student.predict_scores(dev_texts))
    save_student(student)
    for rated_loss_weight in RATED_LOSS_WEIGHTS:
        candidate = copy.deepcopy(student)
        distiller.tune_student(candidate, rated_loss_weight)
        if (score := report_dev_scores(dev, candidate.predict_scores(dev_texts))) > best_score:
            print(f"selected rated_loss_weight={rated_loss_weight}", flush=True)
            best_score = score
            save_student(candidate)


if __name__ == "__main__":
    main()
