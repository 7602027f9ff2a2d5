"""The regression problem of a model, and the model that its parameters give."""

import numpy as np
import pytest

from emotools.models.adapters import ContextualAdapter, FastAdapter
from emotools.models.catalogue import load_model
from emotools.models.fast import FastScorer
from emotools.models.regression import Parameters
from emotools.models.weights import UNITS
from emotools.scales import VAD
from emotools.text.tokenizer import Tokenizer
from tests.contextual_helpers import make_model, make_scorer, score_texts

TEXTS = ["The blorp was not good, but we met Joy!", "A very lovely blorp. The joy, the JOY", "we met a zint 😀"]


def make_fast_scorer(model):
    return FastScorer(model, VAD, {"model": "custom.npz", "checksum": "0" * 64})


@pytest.mark.parametrize(
    ("adapter_class", "create_model", "create_scorer"),
    [(FastAdapter, lambda: load_model("fast")[0], make_fast_scorer), (ContextualAdapter, make_model, make_scorer)],
    ids=["fast", "contextual"],
)
def test_adapted_model_gives_the_scores_of_the_regression(adapter_class, create_model, create_scorer):
    model, rng = create_model(), np.random.default_rng(0)
    for column in (0, 1):  # the second round starts from a model that has been adapted
        adapter = adapter_class(model, Tokenizer().tokenize(TEXTS))
        widths = len(adapter.training_set.features), adapter.training_set.word_ids.max() + 1
        parameters = Parameters(*(rng.normal(0, 0.1, (2, width)).astype(np.float32) for width in widths))
        model = adapter.apply_parameters({column: parameters})
        actual = np.array(score_texts(create_scorer(model), *TEXTS))[:, column]
        assert actual == pytest.approx(UNITS[column] * adapter.training_set.predict_scores(parameters), abs=1e-4)
