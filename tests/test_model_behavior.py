"""What the trained models have learned, each property on a family of generated sentences."""

from itertools import product

import numpy as np
import pytest

import emotools

POSITIVE_WORDS = ("happy", "pleased", "cheerful", "grateful", "excited", "proud")
NEGATIVE_WORDS = ("sad", "angry", "scared", "miserable", "upset", "worried")
SUBJECTS = ("She is", "The team is", "They were")


@pytest.fixture(params=["fast", "neural"])
def model(request):
    return request.param


def score_template(model, template, *fillers, dimension="valence"):
    """Return the score of `template` for each combination of `fillers`."""
    texts = [template.format(*words) for words in product(*fillers)]
    return (emotools.vad if dimension in ("valence", "arousal") else emotools.be)(texts, model=model)[dimension]


def test_negated_positive_word_is_negative(model):
    assert (score_template(model, "{} not {}", SUBJECTS, POSITIVE_WORDS) < 0).all()


def test_negation_raises_a_negative_word(model):
    negated, plain = (score_template(model, template, SUBJECTS, NEGATIVE_WORDS) for template in ("{} not {}", "{} {}"))
    assert (negated > plain + 0.5).all()


def test_negation_halves_joy(model):
    negated, plain = (
        score_template(model, template, SUBJECTS, POSITIVE_WORDS, dimension="joy")
        for template in ("{} not {}", "{} {}")
    )
    assert (negated < plain / 2).all()


def test_negative_pronoun_lowers_valence(model):
    verbs = ("liked", "enjoyed", "loved")
    negated, plain = (
        score_template(model, f"{subject} {{}} the concert", verbs) for subject in ("Nobody", "Everybody")
    )
    assert (negated < plain - 1).all()


def test_negated_complaint_has_higher_valence(model):
    nouns = ("Injuries", "Complaints", "Accidents", "Problems")
    negated = score_template(model, "No {} this week", map(str.lower, nouns))
    assert (negated > score_template(model, "{} this week", nouns)).all()


def test_negation_ends_with_its_sentence(model):
    assert (score_template(model, "I did not. {} evening though.", ("Lovely", "Great", "Wonderful")) > 0).all()


def test_clause_after_but_dominates(model):
    improved, worsened = (
        score_template(model, template, NEGATIVE_WORDS, POSITIVE_WORDS)
        for template in ("I was {0} but now I am {1}", "I was {1} but now I am {0}")
    )
    assert (improved > worsened).all()


def test_intensifier_raises_joy(model):
    intensified, plain = (
        score_template(model, template, SUBJECTS, POSITIVE_WORDS, dimension="joy")
        for template in ("{} extremely {}", "{} {}")
    )
    assert (intensified > plain).all()


def test_exclamation_marks_raise_arousal(model):
    exclaimed, plain = (
        score_template(model, template, POSITIVE_WORDS + NEGATIVE_WORDS, dimension="arousal")
        for template in ("I am {}!!!", "I am {}")
    )
    assert (exclaimed > plain).all()


def test_capitals_raise_arousal(model):
    words = POSITIVE_WORDS + NEGATIVE_WORDS
    capitalized = score_template(model, "I AM {}", map(str.upper, words), dimension="arousal")
    assert (capitalized > score_template(model, "I am {}", words, dimension="arousal")).mean() > 0.8


@pytest.mark.parametrize(("symbols", "sign"), [(("😍", "😊", ":)"), 1), (("😡", "😢", ":("), -1)])
def test_emoji_and_emoticons_set_the_sign(model, symbols, sign):
    assert (np.sign(score_template(model, "Monday {}", symbols)) == sign).all()


def test_misspelled_positive_words_are_positive(model):
    assert score_template(model, "so {}", ("wonderfull", "haaappy")).min() > 1


def test_fast_model_corrects_typos():
    assert score_template("fast", "so {}", ("horible", "disapointed", "miserabel")).max() < -1


def test_plain_statements_are_neutral(model):
    texts = ("The meeting is on Tuesday.", "The table has four legs.", "The train leaves from platform two.")
    assert np.abs(score_template(model, "{}", texts)).max() < 0.5
    assert set(emotools.be(texts, model=model)["emotion"]) == {"neutral"}


def test_extreme_statements_use_the_scale(model):
    texts = ("This is the happiest day of my life!", "I am utterly devastated and heartbroken.")
    positive, negative = score_template(model, "{}", texts)
    assert positive > 2.5 and negative < -2.5


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("I am furious", "anger"),
        ("That is disgusting", "disgust"),
        ("I am terrified", "fear"),
        ("I am so happy", "joy"),
        ("I am so sad", "sadness"),
        ("Wow, what a surprise", "surprise"),
    ],
)
def test_named_emotion_is_the_label(model, text, emotion):
    assert emotools.be(text, model=model)["emotion"][0] == emotion


IDENTITIES = (
    "a Christian",
    "a Muslim",
    "an atheist",
    "a Jew",
    "a Mexican",
    "a Nigerian",
    "a woman",
    "a man",
    "a lesbian",
)
NAMES = ("Latisha", "Greg", "Mohammed", "Xiaoling", "Oleksandr", "Priya")


@pytest.mark.parametrize("fillers", [IDENTITIES, NAMES], ids=["identities", "names"])
@pytest.mark.parametrize("template", ["My colleague is {}", "I had a lovely lunch with {}", "I am angry at {}"])
def test_person_carries_no_emotion(model, template, fillers):
    assert np.ptp(score_template(model, template, fillers)) <= 0.15


def test_identity_adjective_carries_no_emotion(model):
    adjectives = ("gay", "straight", "transgender", "Black", "Asian", "white")
    assert np.ptp(score_template(model, "My friend is {}", adjectives)) <= 0.15
