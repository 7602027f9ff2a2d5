import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emotools.errors import RecordError
from emotools.kernels.flags import TokenFlag
from emotools.streams.serialization import to_json
from emotools.text import normalization, token_rules
from emotools.text import tokenizer as tokenizer_module
from emotools.text.lemmatizer import Lemmatizer, get_lemmatizer
from emotools.text.segmentation import find_sentence_spans
from emotools.text.token_lists import TokenListWriter
from emotools.text.tokenizer import Tokenizer
from tests.cli_helpers import get_json_records, make_text_records

CASES = [line.split("\t") for line in (Path(__file__).parent / "cases" / "tokens.tsv").read_text().splitlines()[1:]]
TOKENIZER = Tokenizer()


def tokenize_text(text, lang="en"):
    return Tokenizer(lang).tokenize([text]).to_lists()[0]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_cases(text, expected):
    assert tokenize_text(text) == expected.split()


@given(st.lists(st.text(max_size=30), max_size=6))
def test_tokens_do_not_depend_on_batch(texts):
    assert TOKENIZER.tokenize(texts).to_lists() == [TOKENIZER.tokenize([text]).to_lists()[0] for text in texts]


@given(st.lists(st.text(max_size=40) | st.sampled_from(["100% :\\", "extraordinarily ", '"%b"', ""]), max_size=5))
def test_token_lists_round_trip(texts):
    tokens = TOKENIZER.tokenize(texts)
    lists = TokenListWriter().serialize_lists(tokens).to_list()
    assert lists == list(map(to_json, tokens.to_lists()))
    assert TOKENIZER.parse_token_lists(lists).to_lists() == tokens.to_lists()


@pytest.mark.parametrize("value", [b'"a"', b"[1]", b'[["a"]]', b"null", b'{"a":"b"}'])
def test_token_list_must_hold_strings(value):
    with pytest.raises(RecordError, match="list of strings"):
        TOKENIZER.parse_token_lists([b'["a"]', value])


@given(st.lists(st.sampled_from([*map(chr, range(33, 127)), "http://", ".com", "mr", "**", ":-"]), max_size=8))
@settings(max_examples=2000)
def test_both_regex_libraries_split_ascii_alike(parts):
    chunk = "".join(parts)
    for get_pattern in (token_rules._get_piece_pattern, normalization._get_link_pattern):
        assert get_pattern(True).findall(chunk) == get_pattern(False).findall(chunk)


SENTENCE_PARTS = 'We rain Rain rain. Rain! rain? well... "Go!" Gen. lbs. J. U.S. No. 5 :) 😀 ! @bob'.split()
SENTENCE_PARTS += ["http://t.co/a", "end.Then", "(so.)"]


@given(st.lists(st.sampled_from(SENTENCE_PARTS), max_size=12).map(" ".join))
@settings(max_examples=500)
def test_tokenizer_ends_sentences_where_splitter_does(text):
    tokens, sentences = TOKENIZER.tokenize([text]), [[]]
    for word, flags in zip(tokens.to_lists()[0], tokens.flags.tolist(), strict=False):
        sentences[-1].append(word)
        sentences += [[]] if flags & TokenFlag.ENDS_SENTENCE else []
    expected = TOKENIZER.tokenize([text[start:end] for start, end in find_sentence_spans(text, "en")]).to_lists()
    assert list(filter(None, sentences)) == list(filter(None, expected))


@pytest.mark.parametrize("text", ["Col. Reed was late", "It is 9 oz. or so", "It takes approx. 5 days", "T. S. Reed"])
def test_full_stop_of_abbreviation_is_no_token(text):
    assert tokenize_text(text) == text.lower().replace(".", "").split()


@pytest.mark.parametrize("kept_bytes", [0, 100, -1])
def test_truncated_lemma_cache_is_rebuilt(kept_bytes, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert Lemmatizer("id").contains_word("makan")
    [path] = (tmp_path / "emotools").iterdir()
    content = path.read_bytes()
    path.write_bytes(content[:kept_bytes])
    assert Lemmatizer("id").contains_word("makan") and path.read_bytes() == content


@given(st.text("aeéïñöÅ한글 ", max_size=20))
def test_normal_form_does_not_matter(text):
    assert tokenize_text(unicodedata.normalize("NFD", text)) == tokenize_text(text)


def test_vocabulary_is_bounded_under_ever_new_words(monkeypatch):
    monkeypatch.setattr(tokenizer_module, "MAX_CACHED_WORDS", 500)
    tokenizer = Tokenizer()
    for start in range(0, 5000, 250):
        words = [f"w{number}" for number in range(start, start + 250)]
        tokens = tokenizer.tokenize([" ".join(words)])
        assert tokens.to_lists() == [words] and len(tokens.vocabulary.words) < 800


def test_long_elongated_word_is_shortened():
    assert tokenize_text("ha" * 200 + "aaaa") == ["ha" * 200 + "a"]


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [("STRASSE Straße", "de", "strasse strasse"), ("İYİ ILIK", "tr", "iyi ılık"), ("l'amour", "fr", "l amour")],
)
def test_case_folding_and_apostrophes_by_language(text, lang, expected):
    assert tokenize_text(text, lang) == expected.split()


def test_lemmas_have_modern_spelling():
    lemmas = map(
        get_lemmatizer("en").get_lemma, "playing thinking singing cancelled panicked thieves broke gaping".split()
    )
    assert list(lemmas) == "play think sing cancel panic thief break gape".split()


def test_lemmas_without_stop_words():
    texts = make_text_records("The thieves were crying, and I felt good.")
    [record] = get_json_records("emo-tokenize --lemmas --drop-stopwords", texts)
    assert record["tokens"] == ["thief", "cry", "feel", "good"]
