"""Each kernel against a plain reference, compiled and uncompiled. Uncompiled, an index out of range raises."""

import importlib
import importlib.util
import json
import math
import re
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import accumulate, pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotools.kernels import build
from emotools.kernels.flags import END, SKIPPED, UNKNOWN, Role, TokenFlag
from emotools.lexicon import phrases
from emotools.text import tokenizer
from emotools.text.memo import Memo

NAMES = [path.stem for path in build.list_sources()]


@cache
def load_source(name):
    spec = importlib.util.spec_from_file_location(f"uncompiled_{name}", build.KERNEL_DIRECTORY / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module", params=["compiled", "uncompiled"])
def kernels(request):
    load = (
        load_source
        if request.param == "uncompiled"
        else lambda name: importlib.import_module(f"emotools.kernels.{name}")
    )
    return SimpleNamespace(**{name: load(name) for name in NAMES})


def flatten(rows, dtype=np.int32):
    """Return the concatenation of `rows` and its offsets."""
    return np.array([item for row in rows for item in row], dtype), np.array([0, *accumulate(map(len, rows))])


def split_rows(values, offsets):
    return [values[start:end].tolist() for start, end in pairwise(offsets)]


@pytest.mark.parametrize("name", NAMES)
def test_imported_kernel_is_an_extension_module(name):
    assert importlib.import_module(f"emotools.kernels.{name}").__file__.endswith(EXTENSION_SUFFIXES[0])


def test_missing_compiler_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(SystemExit, match="needs a C compiler"):
        build.compile_kernels(build.list_sources(), tmp_path)


@given(st.lists(st.text("a<&\n😂é\ud83d ", max_size=5), max_size=5))
def test_join_texts(kernels, texts):
    encoded = [text.encode(errors="ignore") for text in texts]
    expected = [b"[%b]" % text if re.search(rb"[<&\n\xf0]", text) or text.endswith(b"a ") else text for text in encoded]
    actual = kernels.spans.join_texts(texts, lambda text: b"[%b]" % text, (b"a ",), b"|", b"..")
    assert actual == b"|".join([*expected, b".."])


FRAGMENTS = st.sampled_from([b"http://", b"https://", b"http", b"@", b"a", b"h", b"7", b"_", b".", b'"', b" ", b"\t"])


@given(st.lists(FRAGMENTS | st.binary(max_size=2), max_size=15).map(b"".join))
def test_find_chunks(kernels, data):
    plain = re.compile(rb"(@)\w*|(https?://)[\w/.\-?=%#~+:]*[A-Za-z0-9]")
    chunks = re.findall(rb"[^\0- ]+", data)
    expected = [match[match.lastindex] if (match := plain.fullmatch(chunk)) else chunk for chunk in chunks]
    assert [data[start:end] for start, end in kernels.spans.find_chunks(data + b" ")] == expected


STRINGS = st.text('ab[],"\\é:', max_size=4)
JSON_VALUES = st.recursive(
    STRINGS | st.none() | st.just(1), lambda x: st.lists(x, max_size=3) | st.dictionaries(STRINGS, x), max_leaves=6
)


@given(st.lists(st.lists(STRINGS, max_size=3) | JSON_VALUES, max_size=3), st.sampled_from([(",", ":"), (", ", ": ")]))
def test_find_list_strings(kernels, values, separators):
    data = b"".join(json.dumps(value, separators=separators).encode() + b"\xff" for value in values)
    spans = kernels.spans.find_list_strings(data + b" " * 32, 0xFF)
    if all(type(value) is list and set(map(type, value)) <= {str} for value in values):
        expected = [[*(json.dumps(text)[1:-1].encode() for text in value if text), b"\xff"] for value in values]
        assert [data[start:end] for start, end in spans] == [item for items in expected for item in items]
    else:
        assert spans is None


KEYS = st.lists(st.sampled_from([b"a", b"\0", b"\xff", b"abcdefg", b"abc", b"x" * 40]), max_size=4).map(b"".join)


@given(st.lists(st.lists(KEYS, max_size=60), max_size=3), st.sampled_from([0, 1, 0x9E3779B97F4A7C15]))
def test_byte_table_is_a_dict_even_where_all_hashes_collide(kernels, batches, multiplier):
    table, index_by_key = kernels.byte_table.ByteTable(multiplier), {}
    for keys in batches:
        spans = np.array(list(pairwise([0, *accumulate(map(len, keys))])), np.int32).reshape(-1, 2)
        indices = table.intern_spans(b"".join(keys) + b" " * 32, spans)
        assert indices.tolist() == [index_by_key.setdefault(key, len(index_by_key)) for key in keys]
    assert table.get_keys(0) == list(index_by_key)


CHUNK_PARTS = [
    *"aAbDIoOpsxX3_@#:;.,!?()\"*'-/&<=^é😂",
    "dont",
    "mr",
    "http",
    "www",
    "The",
    "Gen",
    "etc",
    "Happy",
    "BAD",
    "ooo",
]
CHUNKS = st.lists(
    st.sampled_from([*CHUNK_PARTS, "good", "Good", "iPad", "TVs", "it", "that", "won", "com", "io", "’", "…"]),
    min_size=1,
    max_size=6,
).map("".join)


@given(st.lists(st.lists(CHUNKS, max_size=20), max_size=4), st.sampled_from(["en", "en", "fr", "tr"]))
def test_chunk_cache_gives_what_the_rules_give(kernels, texts, lang):
    word_list = kernels.chunks.WordList()
    rules = tokenizer._ChunkRules(SimpleNamespace(word_list=word_list, language=tokenizer.get_language(lang)))
    chunks, expected = [], []
    for text in texts:
        chunks += [*map(str.encode, text), b"\xff"]
        expected.append(codes := [])
        ending, is_abbreviation = 0, False
        for chunk in chunks[-len(text) - 1 :]:
            chunk_codes, opening, next_ending, ends_in_abbreviation = rules.apply_rules(chunk)
            is_attached = opening == tokenizer.Opening.ATTACHED
            if ending > max(opening, 0):
                codes[-1:] = [code | TokenFlag.ENDS_SENTENCE for code in codes[-1:]]
            elif is_abbreviation and not is_attached:
                codes.pop()
            codes += chunk_codes
            ending, is_abbreviation = max(next_ending, ending * is_attached), ends_in_abbreviation
    cache = kernels.chunks.ChunkCache(word_list, rules)
    cache.add_chunks(chunks)
    words, flags, offsets = cache.expand_chunks(np.arange(len(chunks), dtype=np.int32), len(texts))
    flags[words == END] = 0
    assert split_rows(words.astype(np.int64) << kernels.chunks.FLAG_BITS | flags, offsets) == expected


FORMS = st.text("abé", min_size=1, max_size=3)


@given(st.dictionaries(FORMS, st.just("") | FORMS), st.lists(st.text("abé\t\n", max_size=4)), st.integers(1, 4))
def test_lemma_table_is_a_dict(kernels, lemma_by_form, words, bucket_count):
    buckets = [b""] * bucket_count
    for form, lemma in lemma_by_form.items():
        buckets[kernels.lemma_table.get_bucket(form.encode(), bucket_count)] += f"{form}\t{lemma}\n".encode()
    offsets = np.array([0, *accumulate(map(len, buckets))], np.uint32)
    table, words = kernels.lemma_table.LemmaTable(b"".join(buckets), offsets), [*words, *lemma_by_form]
    assert list(map(table.find_lemma, words)) == list(map(lemma_by_form.get, words))


PAIRS = st.lists(st.tuples(*[st.integers(0, 4) | st.just(2**31 - 1)] * 2), unique=True)


@given(PAIRS, PAIRS)
def test_pair_table_is_a_dict(kernels, pairs, queries):
    table = kernels.pairs.PairTable(np.array(pairs, np.int32).reshape(-1, 2))
    rows = table.find_rows(*np.array(queries, np.int32).reshape(-1, 2).T.copy())
    assert rows.tolist() == [pairs.index(pair) if pair in pairs else len(pairs) for pair in queries]


@given(st.lists(st.text("abc", min_size=2, max_size=4), unique=True, max_size=12), st.text("abcABx", max_size=15))
def test_phrases_match_leftmost_longest(kernels, entries, text):
    lemma_by_word = {"A": "a", "B": "b", "c": "a"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(phrases, "PairTable", kernels.pairs.PairTable)
        trie = phrases.PhraseTrie({" ".join(entry): code for code, entry in enumerate(entries)})
    attributes = [[100 + ord(word), *trie.get_attributes(word, lemma_by_word.get(word, word))] for word in text + "$"]
    words = np.arange(len(attributes), dtype=np.int32)
    codes = kernels.pairs.lookup_codes(words, np.array(attributes, np.int32), trie.edges, trie.node_codes)
    expected = []
    while (start := len(expected)) < len(words):
        readings = [(word, lemma_by_word.get(word, word)) for word in text[start:]]
        # Among matches of one length, a later word as written outranks an earlier one.
        candidates = ("".join(reversed(words)) for size in (4, 3, 2) for words in product(*readings[:size][::-1]))
        match = next((candidate for candidate in candidates if candidate in entries), None)
        expected += [entries.index(match), *[SKIPPED] * (len(match) - 1)] if match else [attributes[start][0]]
    assert codes.tolist() == expected


CODE_ROWS = st.lists(st.lists(st.integers(SKIPPED - 3, 2), max_size=6), max_size=4)


@given(CODE_ROWS)
def test_select_entries(kernels, rows):
    entries, offsets, totals = kernels.terms.select_entries(*flatten(rows))
    assert split_rows(entries, offsets) == [[code for code in row if code >= 0] for row in rows]
    assert totals.tolist() == [sum(code >= UNKNOWN for code in row) for row in rows]


@given(CODE_ROWS)
def test_count_documents(kernels, rows):
    expected = [sum(entry in row or SKIPPED - 1 - entry in row for row in rows) for entry in range(3)]
    assert kernels.terms.count_documents(*flatten(rows), 3).tolist() == expected


@given(st.lists(st.lists(st.integers(0, 3), max_size=6), max_size=4))
def test_group_terms(kernels, rows):
    occurrences = [(text, term) for text, row in enumerate(rows) for term in row]
    distinct = list(dict.fromkeys(occurrences))
    groups, firsts = kernels.terms.group_terms(*flatten(rows), 4)
    assert groups.tolist() == list(map(distinct.index, occurrences))
    assert firsts.tolist() == list(map(occurrences.index, distinct))


@given(st.lists(st.integers(0, 4), max_size=4), st.sampled_from([0, 1, 2]), st.booleans(), st.integers(0, 99))
def test_compute_means(kernels, lengths, weight_columns, has_prior, seed):
    rng, offsets = np.random.default_rng(seed), np.array([0, *accumulate(lengths)])
    values, weights = rng.normal(size=(offsets[-1], 2)), rng.uniform(0.1, 1, (offsets[-1], weight_columns))
    prior = (rng.uniform(0.1, 1, (len(lengths), 2)), rng.normal(size=(1, 2))) if has_prior else (None, None)
    matched = np.array(lengths, np.int64) // 2
    result = kernels.terms.compute_means(values, offsets, matched, weights if weight_columns else None, *prior)
    weights = np.broadcast_to(weights if weight_columns else 1.0, values.shape)
    for text, (start, end) in enumerate(pairwise(offsets)):
        rows = np.vstack([values[start:end], *[prior[1]] * has_prior])
        row_weights = np.vstack([weights[start:end], *([prior[0][text]] if has_prior else [])])
        expected = np.average(rows, 0, row_weights, returned=True) if matched[text] else np.full((2, 2), np.nan)
        np.testing.assert_allclose(result[:, text], expected, rtol=1e-9)


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from([math.nan, -0.0, -1e-9, 0.00005, -1.23455, 1e300])))
def test_round_in_place(kernels, numbers):
    values = np.array(numbers, np.float64)
    expected = np.rint(values.clip(-5, 1e200) * 1e4 + 1e-5) / 1e4 + 0.0
    kernels.terms.round_in_place(values, 1e4, -5.0, 1e200)
    assert list(map(repr, values.tolist())) == list(map(repr, expected.tolist()))


SCORED_WORD = Role.WORD | Role.IS_SCORED | Role.IS_COUNTED
WORD_ATTRIBUTES = np.array(
    [
        [1, 0, Role.CLAUSE_END | Role.TERMINATOR, 0],  # END
        [11, 0, Role.CLAUSE_END | Role.TERMINATOR, 0],
        [12, 0, Role.CLAUSE_END | Role.TERMINATOR | Role.IS_SCORED, TokenFlag.QUESTION],
        [13, 13, Role.CLAUSE_END | Role.IS_SCORED, 0],
        [14, 14, SCORED_WORD | Role.IS_KNOWN | Role.NEGATOR, 0],
        [15, 15, SCORED_WORD | Role.IS_KNOWN | Role.CONTRAST | Role.CLAUSE_END, 0],
        [16, 16, SCORED_WORD | Role.IS_KNOWN, 0],
        [17, 17, SCORED_WORD | Role.MAY_BE_NAME, 0],
    ],
    np.int32,
)
NAME_INDEX = 99
TOKEN_FLAGS = st.sampled_from([0, 0, 0, 1, 2, 64, 64, 66, 128, 192])
TOKEN_ROWS = st.lists(st.lists(st.tuples(st.integers(1, 7), TOKEN_FLAGS), max_size=12), max_size=3)


def make_token_arrays(rows):
    words, offsets = flatten([[*(word for word, _ in row), END] for row in rows])
    return words, flatten([[*(flags for _, flags in row), 0] for row in rows], np.uint8)[0], offsets


def is_negated(roles, index):
    stops = [role for role in roles[: index + 1] if role & (Role.NEGATOR | Role.CLAUSE_END)]
    return bool(stops and stops[-1] & Role.NEGATOR and not roles[index] & Role.NEGATOR)


@given(TOKEN_ROWS)
def test_replace_negated(kernels, rows):
    words = make_token_arrays(rows)[0]
    codes, roles = words.copy(), WORD_ATTRIBUTES[words, 2].tolist()
    kernels.features.replace_negated(codes, words, WORD_ATTRIBUTES[:, 2].copy(), -1)
    assert codes.tolist() == [-1 if is_negated(roles, index) else word for index, word in enumerate(words)]


@given(TOKEN_ROWS)
def test_sum_votes(kernels, rows):
    votes = np.array([[-word, 10 * word] for word in range(8)], np.int32)
    expected = [sum(10 * word if flags in (64, 192) else -word for word, flags in row) for row in rows]
    assert kernels.features.sum_votes(*make_token_arrays(rows), votes).tolist() == expected


def extract_reference_features(row):
    words, flags = zip(*row, (END, 0), strict=True)
    indices, as_previous, roles, terminator_flags = WORD_ATTRIBUTES[list(words)].T.tolist()
    features, segments = [], list(pairwise([-1, *(n for n, role in enumerate(roles) if role & Role.TERMINATOR)]))
    for before, end in segments:
        contrasts = [n for n in range(before + 1, end) if roles[n] & Role.CONTRAST]
        for n in range(before + 1, end + 1):
            follows_lower_case = n and roles[n - 1] & Role.WORD and flags[n - 1] in (0, 128)
            if roles[n] & Role.MAY_BE_NAME and flags[n] in (64, 192) and follows_lower_case:
                indices[n] = as_previous[n] = NAME_INDEX
            context = flags[n] & 3 | (terminator_flags[end] if roles[n] & Role.WORD else 0)
            if contrasts and n not in (contrasts[-1], end):
                context |= TokenFlag.BEFORE_CONTRAST if n < contrasts[-1] else TokenFlag.AFTER_CONTRAST
            if roles[n] & Role.IS_SCORED:
                features.append([words[n], indices[n], is_negated(roles, n), as_previous[n - 1], context])
    prior_count = sum(any(role & Role.WORD for role in roles[before + 1 : end]) for before, end in segments)
    word_counts = (sum(bool(role & bit) for role in roles) for bit in (Role.IS_COUNTED, Role.IS_KNOWN))
    return features, [max(prior_count, 1), *word_counts]


@given(TOKEN_ROWS)
def test_extract_features(kernels, rows):
    features, counts = kernels.features.extract_features(*make_token_arrays(rows), WORD_ATTRIBUTES, NAME_INDEX)
    actual = zip(split_rows(features.T, counts[0]), counts[1:, 1:].T.tolist(), strict=True)
    assert list(actual) == list(map(extract_reference_features, rows))


@given(st.integers(0, 20), st.integers(1, 9), st.integers(0, 99))
def test_sum_rows(kernels, token_count, width, seed):
    rng = np.random.default_rng(seed)
    tables = [rng.normal(size=(size, 2 * width)).astype(np.float32) for size in (10, 3, 4, 64)]
    words, negated, previous, pairs, contexts = (rng.integers(0, n, token_count, np.int32) for n in (5, 2, 5, 4, 64))
    expected = tables[0][2 * words + negated] + tables[1][previous.clip(0, 2)] + tables[2][pairs] + tables[3][contexts]
    sums = kernels.features.EmbeddingTables(*tables).sum_rows(words, negated, previous, pairs, contexts)
    assert np.hstack(sums).tolist() == expected.tolist()


@given(st.binary(max_size=80), st.lists(st.tuples(*[st.integers(0, 80)] * 4), max_size=5))
def test_gather_spans(kernels, data, rows):
    spans = np.sort(np.minimum(np.array(rows, np.int64).reshape(-1, 2, 2), len(data)))
    expected, padding = (
        b"".join(data[start:end] for start, end in spans.reshape(-1, 2)),
        bytes(kernels.json_text.BLOCK_BYTES),
    )
    starts, ends = spans.T.copy()
    kernels.json_text.gather_spans(output := bytearray(len(expected)) + padding, data + padding, starts, ends - starts)
    assert output[: len(expected)] == expected


@given(st.lists(st.sampled_from(["a", "B", ".", "!", "…", "1", " ", "\n", "\u3000"]), max_size=20).map("".join))
def test_split_paragraph(kernels, paragraph):
    def classify_end(chunk):
        return 2 * chunk.endswith(".") + 3 * chunk.endswith("…"), [
            match.end() for match in re.finditer("!(?=B)", chunk)
        ]

    def classify_start(chunk):
        return "B.a".find(chunk[0]) % 4

    starts, ending = [0], 0
    for match in re.finditer(r"\S+", paragraph):
        opening, (next_ending, inner_boundaries) = classify_start(match[0]), classify_end(match[0])
        starts += [match.start()] * (ending > opening) + [match.start() + offset for offset in inner_boundaries]
        ending = max(next_ending, ending * (opening == 3))
    actual = kernels.sentences.split_paragraph(Memo(classify_end), Memo(classify_start), 3, paragraph)
    assert actual == [paragraph[start:end] for start, end in pairwise([*starts, len(paragraph)])]
