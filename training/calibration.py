"""Choose on dev data the strength below which a text has no emotion to name."""

from collections.abc import Sequence

import numpy as np

from training.examples import Example, PreparedExample

# A gold rating below this, on 0..1, counts as no emotion.
MIN_GOLD_STRENGTH = 0.25


def choose_threshold(strengths: np.ndarray, has_emotion: np.ndarray) -> float:
    """The threshold for `strengths`, on 0..100, that predicts `has_emotion` with the best balanced accuracy."""

    def compute_accuracy(threshold: int) -> float:
        return (strengths[has_emotion] >= threshold).mean() + (strengths[~has_emotion] < threshold).mean()

    return float(max(range(1, 100), key=compute_accuracy))


def choose_neutral_threshold(dev: Sequence[Example | PreparedExample], strengths: np.ndarray) -> float:
    """The threshold for `strengths`, each example's highest predicted emotion, from the examples with emotions."""
    gold = np.array([example.targets[3:] for example in dev])
    is_rated = ~np.isnan(gold).all(axis=1)
    return choose_threshold(strengths[is_rated], np.nanmax(gold[is_rated], axis=1) >= MIN_GOLD_STRENGTH)
