"""A model is read with the version of the identity masking that it was trained with."""

from dataclasses import replace

import numpy as np
import pytest

from emotools.models.adapters import _add_recurring_words
from emotools.models.catalogue import load_model
from emotools.models.features import FeatureExtractor
from emotools.models.sentences import prepare_sentences
from emotools.models.weights import MASKING_V2_MARKER, RESERVED_WORDS
from emotools.text.identity_masking import PERSON_PLACEHOLDER
from emotools.text.tokenizer import Tokenizer

VERSION_1_WORDS = [*RESERVED_WORDS, PERSON_PLACEHOLDER, "so", "happy", "enraptured", "deaf", "grace"]
VERSION_2_WORDS = [*VERSION_1_WORDS, MASKING_V2_MARKER]


def read_last_word(words, text):
    return words[FeatureExtractor(words).extract_features(Tokenizer().tokenize([text])).words[-1]]


@pytest.mark.parametrize(
    ("text", "version_1_word", "version_2_word"),
    [
        ("so Happy", PERSON_PLACEHOLDER, "happy"),
        ("so Enraptured", PERSON_PLACEHOLDER, "enraptured"),
        ("so deaf", "deaf", PERSON_PLACEHOLDER),
        ("so Grace", PERSON_PLACEHOLDER, PERSON_PLACEHOLDER),
    ],
)
def test_masking_follows_the_model_version(text, version_1_word, version_2_word):
    assert read_last_word(VERSION_1_WORDS, text) == version_1_word
    assert read_last_word(VERSION_2_WORDS, text) == version_2_word


@pytest.mark.parametrize(
    ("version", "expected"), [(1, "we someone our autistic tutor"), (2, "we love our someone tutor")]
)
def test_neural_input_follows_the_masking_version(version, expected):
    assert prepare_sentences("we Love our autistic tutor", version) == [expected]


@pytest.mark.parametrize(("words", "expected"), [(VERSION_1_WORDS, ["autistic"]), (VERSION_2_WORDS, [])])
def test_adaptation_adds_no_row_for_a_masked_word(words, expected):
    model = replace(load_model("fast")[0], words=words, word_rows=np.zeros((len(words), 2, 2, 9)))
    model = _add_recurring_words(model, Tokenizer().tokenize(["so autistic"] * 2))
    assert model.words[len(words) :] == expected
