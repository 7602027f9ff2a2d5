"""The contextual model's kernels in every build, against numpy. Uncompiled, a bad index or an overflow raises."""

import importlib
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emotools.models import contextual, contextual_features
from emotools.models.contextual import import_recurrent_kernel, pack_output_weights
from emotools.models.contextual_weights import (
    GATE_WIDTH,
    HIDDEN_WIDTH,
    MAX_PROJECTION,
    MAX_SENTENCE_TOKENS,
    SHAPE_COUNT,
    STATE_UNIT,
    STATE_WIDTH,
    SUM_UNIT,
    WEIGHT_UNIT,
)
from tests.contextual_helpers import ROW_COUNT, WORDS, make_network, make_scorer
from tests.test_kernels import load_source

pytestmark = pytest.mark.filterwarnings("error:overflow")

BASELINE = importlib.import_module("emotools.kernels.recurrent")
COMPILED_KERNELS = [pytest.param(BASELINE, id="baseline"), pytest.param(import_recurrent_kernel(), id="fastest")]
ALL_KERNELS = [*COMPILED_KERNELS, pytest.param(load_source("recurrent"), id="uncompiled")]


def make_inputs(rng, lengths):
    """Return random inputs, a third of them with affixes, and the offsets of sentences of `lengths`."""
    inputs = rng.integers(1, ROW_COUNT, (sum(lengths), 5)).astype(np.int32)
    inputs[rng.random(len(inputs)) > 1 / 3, 1:4] = 0
    inputs[:, 4] %= SHAPE_COUNT
    return inputs, np.array([0, *accumulate(lengths)])


def project_inputs(network, inputs):
    products = network.embeddings.astype(int) @ network.input_weights * network.scales.astype(float)[:, None]
    rows = np.floor(products + 0.5).clip(-MAX_PROJECTION, MAX_PROJECTION).astype(int)
    sums = rows[inputs[:, 0]] + network.shape_rows[inputs[:, 4]] + rows[inputs[:, 1:4]].sum(1) * (inputs[:, 1:2] > 0)
    return sums.clip(-2 * MAX_PROJECTION, 2 * MAX_PROJECTION)


def multiply_state(state, weights):
    return (state[:, None] * weights >> 16).sum(0) + len(state) // 2


def apply_gate(gate, value):
    return (value >> 1) + (gate.clip(-256, 255) * 128 * value >> 16)


def run_integer_gru(rows, weights):
    state = np.zeros(STATE_WIDTH, int)
    for step, row in enumerate(rows):
        reset, update, candidate = row.reshape(3, -1)
        products = multiply_state(state, weights).reshape(3, -1) * (step > 0)
        candidate = (candidate + apply_gate(reset + products[0], products[2]) + 1).clip(-511, 511)
        state = state + apply_gate(update + products[1], 32 * candidate - state)
        yield state


def run_float_gru(rows, weights):
    state = np.zeros(STATE_WIDTH)
    for row in rows / SUM_UNIT:
        row, products = row.reshape(3, -1), (state @ weights / WEIGHT_UNIT).reshape(3, -1)
        reset, update = (0.5 + row[:2] + products[:2]).clip(0, 1)
        state = (1 - update) * state + update * (row[2] + reset * products[2]).clip(-1, 1)
        yield np.rint(state * STATE_UNIT).astype(int)


def compute_expected_hidden(network, inputs, offsets, run_gru=run_integer_gru):
    projections, rows = project_inputs(network, inputs), []
    for start, end in pairwise(offsets):
        forward_rows, backward_rows, hidden_rows = np.split(projections[start:end], [GATE_WIDTH, 2 * GATE_WIDTH], 1)
        forward = list(run_gru(forward_rows, network.recurrent_weights[:STATE_WIDTH]))
        backward = list(run_gru(backward_rows[::-1], network.recurrent_weights[STATE_WIDTH:]))[::-1]
        states = np.hstack([forward, backward])
        rows += list(hidden_rows + [multiply_state(state, network.hidden_weights) for state in states])
    return np.reshape(rows, (-1, HIDDEN_WIDTH)).clip(0)


@pytest.mark.parametrize("kernel", ALL_KERNELS)
@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.lists(st.integers(1, 4), max_size=3), st.sampled_from([1e-3, 1.0]))
def test_hidden_activations_equal_the_integer_reference(kernel, seed, lengths, scale):
    rng = np.random.default_rng(seed)
    network, (inputs, offsets) = make_network(rng, scale=scale), make_inputs(rng, lengths)
    hidden = kernel.RecurrentNetwork(*network).compute_hidden(inputs, offsets)
    assert np.array_equal(hidden, compute_expected_hidden(network, inputs, offsets))


@pytest.mark.parametrize("kernel", COMPILED_KERNELS)
def test_sentences_across_chunks_equal_the_integer_reference(kernel):
    rng = np.random.default_rng(0)
    network, (inputs, offsets) = make_network(rng), make_inputs(rng, [3, MAX_SENTENCE_TOKENS, 200, 56, 1, 90])
    hidden = kernel.RecurrentNetwork(*network).compute_hidden(inputs, offsets)
    assert np.array_equal(hidden, compute_expected_hidden(network, inputs, offsets))


@pytest.mark.parametrize("kernel", ALL_KERNELS)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_valid_weights_do_not_overflow(kernel, sign):
    rng = np.random.default_rng(0)
    network, (inputs, offsets) = make_network(rng), make_inputs(rng, [3])
    network.embeddings[:], network.input_weights[:], network.scales[:] = 127, sign * 32767, 1
    network.shape_rows[:] = sign * MAX_PROJECTION
    network.shape_rows[:, STATE_WIDTH : 2 * STATE_WIDTH] = network.input_weights[:, STATE_WIDTH : 2 * STATE_WIDTH] = 99
    network.recurrent_weights[:], network.hidden_weights[:] = 39 * WEIGHT_UNIT // 32, 39 * WEIGHT_UNIT // 64
    network.validate()
    hidden = kernel.RecurrentNetwork(*network).compute_hidden(inputs, offsets)
    assert np.array_equal(hidden, compute_expected_hidden(network, inputs, offsets))


def test_hidden_activations_approximate_a_float_gru():
    rng = np.random.default_rng(0)
    network, (inputs, offsets) = make_network(rng), make_inputs(rng, [40, 7])
    hidden = BASELINE.RecurrentNetwork(*network).compute_hidden(inputs, offsets)
    expected = compute_expected_hidden(network, inputs, offsets, run_float_gru)
    assert np.abs(hidden - expected).mean() < 0.01 * expected.mean()


@pytest.mark.parametrize("kernel", ALL_KERNELS)
@pytest.mark.parametrize("dimension_count", [3, 6])
def test_outputs_are_float32_sums_in_the_order_of_the_hidden_units(kernel, dimension_count):
    rng = np.random.default_rng(0)
    network, (inputs, offsets) = make_network(rng), make_inputs(rng, [2, 3])
    rows = rng.normal(size=(HIDDEN_WIDTH + 1, 2, dimension_count)).astype(np.float32)
    hidden = compute_expected_hidden(network, inputs, offsets).astype(np.float32) / SUM_UNIT
    expected = sum(hidden[:, unit, None, None] * rows[unit] for unit in range(HIDDEN_WIDTH)) + rows[-1]
    compute_outputs = kernel.RecurrentNetwork(*network).compute_outputs
    outputs = compute_outputs(inputs, offsets, pack_output_weights(rows), dimension_count)
    assert np.array_equal(outputs, expected.swapaxes(0, 1))


@pytest.mark.parametrize("kernel", ALL_KERNELS)
def test_exponential_is_accurate_clipped_and_equal_in_every_build(kernel):
    values = np.linspace(-20, 20, 101)
    results, baseline_results = values.copy(), values.copy()
    kernel.exponentiate_in_place(results)
    BASELINE.exponentiate_in_place(baseline_results)
    assert results == pytest.approx(np.exp(values.clip(-16, 16)), rel=1e-4)
    assert np.array_equal(results, baseline_results)


def test_processor_without_avx2_gets_the_baseline_build(monkeypatch):
    monkeypatch.setattr(contextual, "__cpu_features__", {"AVX2": False})
    assert import_recurrent_kernel() is BASELINE


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from([*WORDS[2:], "Joy", "GOOD", "zorbly", "Delta", ".", "7"])), max_size=4))
def test_uncompiled_feature_kernel_equals_the_compiled_one(word_lists):
    scorer = make_scorer()
    tokens = scorer.tokenizer.tokenize(list(map(" ".join, word_lists)))
    expected = scorer.extractor.extract_features(tokens)
    with pytest.MonkeyPatch.context() as patch:
        uncompiled = load_source("sentence_features").extract_sentence_features
        patch.setattr(contextual_features, "extract_sentence_features", uncompiled)
        assert all(map(np.array_equal, scorer.extractor.extract_features(tokens), expected, strict=True))
