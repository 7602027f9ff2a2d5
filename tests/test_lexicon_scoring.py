"""Scoring with a lexicon."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emotools
from emotools.lexicon import catalogue
from emotools.lexicon.model import Lexicon
from emotools.lexicon.scorer import LexiconFilters, LexiconScorer
from emotools.scales import VAD
from emotools.text.tokenizer import Tokenizer
from emotools.weighted_mean import compute_weighted_mean
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, make_text_records, write_file

RATINGS = {
    "good": 3.0,
    "bad": -2.5,
    "feed": 1.0,
    "fed up": -2.0,
    "up good": 0.5,
    "bad bad cat": -3.5,
    "cat": 1.25,
    "bored": -1.0,
    "bore": -0.5,
}
LEMMAS = {"cats": "cat", "fed": "feed", "bored": "bore"}
STOP_WORDS = {"the", "up"}
WORDS = st.sampled_from(["good", "bad", "fed", "up", "cat", "cats", "the", "bored", "zebra", "feed"])
WKB = "emo-vad --lexicon wkb"


def match_reference_terms(words):
    """Leftmost-longest matching, by brute force."""
    terms, index = [], 0
    while index < len(words):
        for entry in sorted(RATINGS, key=lambda entry: (-entry.count(" "), entry != words[index])):
            parts, window = entry.split(), words[index : index + entry.count(" ") + 1]
            if len(window) == len(parts) and all(
                part in (word, LEMMAS.get(word)) for part, word in zip(parts, window, strict=True)
            ):
                terms += [entry] * (entry not in STOP_WORDS)
                index += len(parts) - 1
                break
        index += 1
    return terms


def compute_reference_scores(documents, weighting):
    """Equation 3 of Buechel and Hahn (2016)."""
    term_lists = list(map(match_reference_terms, documents))
    for terms in term_lists:
        weights = [math.log(len(term_lists) / sum(term in other for other in term_lists)) for term in terms]
        weights = weights if weighting == "tfidf" and any(weights) else None
        yield np.average([RATINGS[term] for term in terms], weights=weights) if terms else math.nan


def get_explained_terms(text, **options):
    return [row["term"] for row in emotools.vad(text, lexicon="wkb", explain=True, **options)["why"][0]]


@given(st.lists(st.lists(WORDS, min_size=1, max_size=12), min_size=1, max_size=8), st.sampled_from(["tf", "tfidf"]))
def test_batched_scorer_equals_reference(documents, weighting):
    lexicon = Lexicon("custom", "", VAD, ("valence",), list(RATINGS), np.array(list(RATINGS.values()))[:, None])
    scorer = LexiconScorer(lexicon, Tokenizer(), LexiconFilters(stop_words=STOP_WORDS))
    counts, matches = scorer.match_and_count(scorer.tokenizer.tokenize([" ".join(words) for words in documents]))
    if weighting == "tfidf":
        scorer.set_idf_table(scorer.build_idf_table([counts]))
    np.testing.assert_allclose(
        compute_weighted_mean(scorer.build_weighted_terms(matches), VAD)[:, 0],
        list(compute_reference_scores(documents, weighting)),
        atol=6e-5,
    )


@pytest.mark.parametrize(
    "spellings",
    [
        ("She isn’t “happy”…", 'She isn\'t "happy"...'),
        ("TRAGEDY at sea", "tragedy at sea"),
        ("<i>Warm &amp; safe</i> http://war.example/death @angry_al", "Warm & safe"),
        ("They abandoned kittens", "They abandoned kitten"),
        ("#VeryAngry", "veeery aaangry", "very angry"),
        ("Nice view, cold soup.", "Nice view, cold soup. " * 7),
        ("a shabby façade", "a shabby facade"),
        ("two CLICHÉS", "two cliches"),
        ("#dontworry", "dont worry"),
        ("late:(sorry", "late :( sorry"),
    ],
)
def test_equivalent_spellings_have_one_score(spellings):
    valences = emotools.vad(spellings, lexicon="wkb")["valence"]
    assert not np.isnan(valences).any() and len(set(valences)) == 1


def test_nulls_have_the_keys_of_any_other_record():
    scored = get_json_records(f"{WKB} --sd --explain", make_text_records("good", "", None, "[removed]", "qwzx"))
    assert len({tuple(record) for record in scored}) == 1
    assert [record["vad"] is None for record in scored] == [False, True, True, True, True]


@pytest.fixture
def explained_record():
    write_file("custom.tsv", "word\tvalence\ngood\t8\nbad\t2\nfed up\t3\nfeed\t6\n")
    command = "emo-vad --lexicon custom.tsv --scale 1,9 --sd --explain"
    return get_json_records(command, make_text_records("Good good zebra, and fed up"))[0]


def test_score_and_word_counts(explained_record):
    assert explained_record["vad"] == {"valence": 1.3333}
    assert explained_record["vad_words"] == {"total": 4, "matched": 3}


def test_standard_deviation_is_that_of_the_ratings(explained_record):
    assert explained_record["vad_sd"]["valence"] == round(float(np.std([3, 3, -2])), 4)


def test_explanation_has_the_share_of_each_term(explained_record):
    shares = [(row["term"], row["share"]["valence"]) for row in explained_record["vad_why"]]
    assert shares == [("good", 2.0), ("fed up", -0.6667)]


def test_tokens_give_the_scores_of_the_text():
    actual = get_json_records(f"emo-tokenize reviews.jsonl | {WKB}")
    expected = get_json_records(f"{WKB} reviews.jsonl")
    assert [record["vad"] for record in actual] == [record["vad"] for record in expected]


@pytest.mark.parametrize(("options", "sign"), [("", 1), ("--field text", -1)])
def test_tokens_are_used_unless_a_field_is_named(options, sign):
    [record] = get_json_records(f"{WKB} {options}", [{"text": "awful", "tokens": ["Lovely"]}])
    assert np.sign(record["vad"]["valence"]) == sign


def test_idf_tables_of_shards_add_up_to_one_pass():
    get_stdout("head -n 9 reviews.jsonl | emo-idf -o a.json; tail -n +10 reviews.jsonl | emo-idf -o b.json")
    get_stdout("emo-idf --merge a.json b.json -o all.json")
    [merged], [single_pass] = get_json_records("cat all.json"), get_json_records("emo-idf reviews.jsonl")
    assert merged | {"parts": None} == single_pass | {"parts": None}
    assert get_stdout(f"{WKB} --idf all.json reviews.jsonl") == get_stdout(f"{WKB} --weight tfidf < reviews.jsonl")


def test_idf_table_of_another_lexicon_is_rejected():
    get_stdout("emo-idf reviews.jsonl -o idf.json")
    assert "same --lexicon" in get_error_message("emo-vad --lexicon anew --idf idf.json reviews.jsonl")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Kindly remove the chairs", {"exclude": "kindly,chair"}, ["remove"]),
        ("not happy at all, but calm", {"negation": True}, ["calm"]),
        ("a lovely table", {"neutral_band": 1.0}, ["lovely"]),
        ("have fun", {}, ["fun"]),
        ("have fun", {"stopwords": "none"}, ["have", "fun"]),
    ],
)
def test_filters_select_terms(text, options, expected):
    assert get_explained_terms(text, **options) == expected


def test_stop_word_file_replaces_the_default_list():
    assert get_explained_terms("have fun", stopwords=write_file("stop.txt", "Fun\n")) == ["have"]


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("es", ["Estamos muy felices", "Una muerte triste"]),
        ("zh", ["我们很幸福快乐", "战争和死亡"]),
        ("de", ["GLÜCKLICH", "Krieg"]),
    ],
)
def test_labmt_scores_other_languages(lang, texts):
    positive, negative = emotools.vad(texts, lexicon="labmt", lang=lang)["valence"]
    assert positive > 1 and negative < -1


@pytest.mark.parametrize(
    "command", [f"{WKB} --lang es", "emo-vad --lang es", "emo-aam --lang es", "emo-vad --lexicon labmt --lang xx"]
)
def test_unsupported_language_is_a_usage_error(command):
    assert "--lang" in get_error_message(command, "hola", code=2)


def test_builtin_lexicon_with_wrong_checksum_is_rejected():
    with pytest.raises(emotools.DataError, match="checksum"):
        catalogue.load_builtin_lexicon(catalogue.CATALOGUE[0]._replace(sha256="0"))
