"""Small contextual models with random weights."""

import numpy as np

from emotools.models.contextual import ContextualScorer
from emotools.models.contextual_weights import (
    GATE_WIDTH,
    HIDDEN_WIDTH,
    NAME_ROW,
    PROJECTION_WIDTH,
    SHAPE_COUNT,
    STATE_WIDTH,
    ContextualModel,
    NameRule,
    Network,
    WordTable,
)
from emotools.scales import VAD

WORDS = (
    "(unknown) (number) someone i we it is was not the a met very good lovely terrible film joy delta ! , 😀".split()
)
ROW_COUNT = len(WORDS) + 50


def make_network(rng, max_weight=600, scale=1e-3):
    def draw_weights(limit, *shape):
        return rng.integers(-limit, limit + 1, shape).astype(np.int16)

    return Network(
        rng.integers(-127, 128, (ROW_COUNT, 3)).astype(np.int8),
        rng.uniform(0, scale, ROW_COUNT).astype(np.float32),
        draw_weights(5000, 3, PROJECTION_WIDTH),
        draw_weights(200, SHAPE_COUNT, PROJECTION_WIDTH),
        draw_weights(max_weight, 2 * STATE_WIDTH, GATE_WIDTH),
        draw_weights(max_weight, 2 * STATE_WIDTH, HIDDEN_WIDTH),
    )


def make_model():
    rng = np.random.default_rng(0)
    words, rule_by_word = [*WORDS, "amara"], {"joy": NameRule.AFTER_LOWER_CASE, "delta": NameRule.ALWAYS}
    table = WordTable(
        words,
        np.array([*range(len(WORDS)), NAME_ROW], np.int32),
        np.array([rule_by_word.get(word, NameRule.NEVER) for word in words], np.uint8),
        range(len(WORDS), ROW_COUNT),
    )
    rows = rng.normal(0, 0.1, (HIDDEN_WIDTH + 2, 2, 9)).astype(np.float32)
    return ContextualModel(table, make_network(rng), rows[:-1], rows[-1], 10.0)


def make_scorer(model=None, kind=VAD, excluded=(), name="contextual"):
    return ContextualScorer(model or make_model(), kind, {"model": name, "checksum": "0" * 64}, excluded)


def score_texts(scorer, *texts):
    """Return the unrounded scores as lists."""
    return scorer.compute_weighted_terms(texts).compute_unclipped_scores().tolist()
