"""What holds for any contextual model, whatever its weights."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from emotools.errors import DataError
from emotools.models.catalogue import CONTEXTUAL_MODEL_FILE
from emotools.models.contextual import create_network
from emotools.models.contextual_weights import MAX_SENTENCE_TOKENS, SUM_UNIT, ContextualModel
from emotools.models.weights import LOG_WEIGHT, UNITS, VALUE, get_dimension_slice
from emotools.scales import BE, VAD
from tests.contextual_helpers import ROW_COUNT, make_model, make_scorer, score_texts

TEXTS = ["It was a lovely film!", "We met. It was not very good, it was terrible 😀", "zorbly GOOD", "I met Amara"]


@pytest.fixture(scope="module")
def scorer():
    return make_scorer()


def load_arrays(arrays):
    with CONTEXTUAL_MODEL_FILE.open_npz(CONTEXTUAL_MODEL_FILE.to_npz(arrays), "model.npz") as stored:
        return ContextualModel.from_stored(stored)


def make_corrected_model(word):
    rows = np.zeros((1, 2, 9), np.float32)
    rows[0, :, 0] = 0.5, 1.0
    return replace(make_model(), correction_words=[word], correction_rows=rows)


def test_score_does_not_depend_on_the_batch(scorer):
    assert score_texts(scorer, *TEXTS * 50) == [score_texts(make_scorer(), text)[0] for text in TEXTS] * 50


def test_threads_may_share_a_scorer():
    scorer, expected = make_scorer(), score_texts(make_scorer(), *TEXTS * 200)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: score_texts(scorer, *TEXTS * 200), range(12))) == [expected] * 12


def test_state_starts_afresh_at_each_sentence(scorer):
    joined = scorer.compute_weighted_terms(["It was good! The film is not terrible."])
    separate = scorer.compute_weighted_terms(["It was good!", "The film is not terrible."])
    assert np.array_equal(joined.values, separate.values)


def test_value_depends_on_earlier_and_later_words(scorer):
    values = scorer.compute_weighted_terms(["very good film", "not good film", "very good joy"]).values
    assert len(set(values[1::3, 0])) == 3


@pytest.mark.parametrize("text", ["It was a lovely film!", "it was good. we met.", "Not good! 😀"])
def test_repeating_a_text_keeps_its_score(scorer, text):
    once, repeated = score_texts(scorer, text, " ".join([text] * 300))
    assert repeated == pytest.approx(once)


def test_long_sentence_is_split(scorer):
    features = scorer.extractor.extract_features(scorer.tokenizer.tokenize(["good " * (MAX_SENTENCE_TOKENS + 5)]))
    assert np.diff(features.sentence_offsets).tolist() == [MAX_SENTENCE_TOKENS, 5]


@pytest.mark.parametrize(
    ("text", "equivalent"),
    [
        ("It was good.", "it was good"),
        ("It was Lovely", "it was lovely"),
        ("Joy is good", "joy is good"),
        ("we met Joy", "we met someone"),
        ("we met AMARA", "we met someone"),
        ("Delta is good", "someone is good"),
        ("Zorbly is good", "someone is good"),
        ("it was terirble", "it was terrible"),
        ("good films", "good film"),
        ("good 17", "good 2024"),
    ],
)
def test_equivalent_texts_have_equal_scores(scorer, text, equivalent):
    assert score_texts(scorer, text) == score_texts(scorer, equivalent)


@pytest.mark.parametrize("other", ["it was GOOD zorbly", "it was goooood zorbly", "it was good quaxed"])
def test_capitals_elongation_and_affixes_change_the_score(scorer, other):
    assert score_texts(scorer, other) != score_texts(scorer, "it was good zorbly")


@pytest.mark.parametrize("text", ["", ".", "!", "12 34", "zorbly", "der Film ist nicht sehr gut und zu lang"])
def test_text_without_english_evidence_is_null(scorer, text):
    assert scorer.compute_weighted_terms([text, "good"]).is_null.tolist() == [True, False]


def test_excluded_word_is_left_out_in_every_form(scorer):
    assert score_texts(make_scorer(excluded=["Film"]), "good films. Not good") == score_texts(scorer, "good. Not good")


def test_scorer_id_names_the_model_and_depends_on_exclude(scorer):
    assert scorer.scorer_id.startswith("contextual")
    assert make_scorer(name="mine.npz").scorer_id.startswith("custom")
    assert make_scorer(excluded=["film"]).scorer_id != scorer.scorer_id


@pytest.mark.parametrize("kind", [VAD, BE])
def test_output_layer_over_hidden_activations_gives_the_terms(kind):
    model, scorer, columns = make_model(), make_scorer(kind=kind), get_dimension_slice(kind)
    features = scorer.extractor.extract_features(scorer.tokenizer.tokenize(TEXTS))
    hidden = create_network(model).compute_hidden(features.inputs, features.sentence_offsets) / SUM_UNIT
    outputs = (np.tensordot(hidden, model.output_rows[:-1], 1) + model.output_rows[-1])[..., columns]
    terms = scorer.compute_weighted_terms(TEXTS)
    assert terms.values / UNITS[columns] == pytest.approx(outputs[:, VALUE], abs=1e-5)
    assert np.log(terms.weights) == pytest.approx(outputs[:, LOG_WEIGHT], abs=1e-5)


def test_correction_changes_only_its_word_and_dimension(scorer):
    corrected = make_scorer(make_corrected_model("joy")).compute_weighted_terms(["the joy we met Joy"])
    plain = scorer.compute_weighted_terms(["the joy we met Joy"])
    expected = np.zeros((5, 3))
    expected[1, 0] = 1
    assert corrected.values - plain.values == pytest.approx(2 * expected)
    assert np.log(corrected.weights / plain.weights) == pytest.approx(expected, abs=1e-6)


def test_correction_makes_a_new_word_known():
    assert not make_scorer(make_corrected_model("zorbly")).compute_weighted_terms(["Zorbly"]).is_null[0]


def test_stored_model_gives_equal_scores():
    model = make_corrected_model("film")
    assert score_texts(make_scorer(load_arrays(model.to_stored())), *TEXTS) == score_texts(make_scorer(model), *TEXTS)


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [
        ("word_rows", lambda rows: rows + ROW_COUNT),
        ("word_rows", lambda rows: rows[1:]),
        ("affix_rows", lambda rows: [rows[0], ROW_COUNT + 1]),
        ("scales", lambda scales: scales * np.float32("nan")),
        ("input_weights", lambda weights: weights[1:]),
        ("shape_rows", lambda rows: rows * 100),
        ("recurrent_weights", lambda weights: weights * 50),
        ("hidden_weights", lambda weights: weights.astype(np.int32)),
        ("output_rows", lambda rows: rows[1:]),
        ("correction_rows", lambda rows: rows[1:]),
    ],
)
def test_inconsistent_file_is_refused(name, corrupt):
    arrays = make_corrected_model("film").to_stored()
    with pytest.raises(DataError, match=r"model\.npz: invalid or truncated emotools-contextual-model file"):
        load_arrays(arrays | {name: corrupt(arrays[name])})
