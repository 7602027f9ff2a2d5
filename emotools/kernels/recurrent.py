"""The network of the contextual model: a bidirectional GRU and a ReLU layer in 16-bit fixed point, then a float layer.

A state has 14 fraction bits, a weight 11, and every sum 9. No sum overflows if the weights have passed
`Network.validate` of models/contextual_weights.py. Integer sums are exact and float sums have a fixed order, so the
results depend on neither the batch nor the instruction set; build.py also compiles this file for AVX2.

The widths are constants, so that the C compiler keeps the sums in vector registers.
"""

import cython
import numpy as np

Index = cython.typedef(cython.Py_ssize_t)
Int64s = cython.typedef(cython.const[cython.longlong][::1])
Inputs = cython.typedef(cython.const[cython.int][:, ::1])
Weights = cython.typedef(cython.const[cython.short][:, ::1])
OutputWeights = cython.typedef(cython.const[cython.float][:, :, ::1])
Shorts = cython.typedef(cython.short[:, ::1])
Floats = cython.typedef(cython.float[:, ::1])
Outputs = cython.typedef(cython.double[:, :, ::1])

_STATE = cython.declare(cython.const[cython.Py_ssize_t], 32)
_GATES = cython.declare(cython.const[cython.Py_ssize_t], 96)  # the reset gate, the update gate and the candidate
_HIDDEN = cython.declare(cython.const[cython.Py_ssize_t], 48)
_PROJECTION = cython.declare(
    cython.const[cython.Py_ssize_t], 240
)  # the forward gates, the backward gates and the hidden layer
_MAX_PROJECTION = cython.declare(cython.const[cython.short], 6144)  # five of them fit in 16 bits
_CHUNK_TOKENS = cython.declare(cython.const[cython.Py_ssize_t], 256)  # also the maximum length of a sentence


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _multiply_high(left: cython.short, right: cython.short) -> cython.short:
    """The upper 16 bits of the product, which take one vector instruction. It is too low by 0.5 on average."""
    return cython.cast(cython.int, left) * cython.cast(cython.int, right) >> 16


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _clip_short(value: cython.short, low: cython.short, high: cython.short) -> cython.short:
    return min(max(value, low), high)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _apply_gate(gate: cython.short, value: cython.short) -> cython.short:
    """`value` times (0.5 + `gate`), with `gate` clipped to -0.5..0.5."""
    return (value >> 1) + _multiply_high(_clip_short(gate, -256, 255) * 128, value)


def _allocate_aligned(row_count, column_count):
    """An int16 matrix that starts on a cache line, since a vector load across two lines costs twice as much."""
    buffer = np.empty(row_count * column_count + 32, np.int16)
    start = -buffer.__array_interface__["data"][0] % 64 // 2
    return buffer[start : start + row_count * column_count].reshape(row_count, column_count)


def _copy_aligned(matrix):
    result = _allocate_aligned(*matrix.shape)
    result[:] = matrix
    return result


@cython.final
@cython.cclass
class _Workspace:
    """The intermediate results of one chunk of sentences, with a row for each token."""

    inputs: Shorts
    states: Shorts  # forward and backward; the last row is the initial state
    hidden: Floats
    sums: cython.float[::1]

    def __init__(self):
        self.inputs = _allocate_aligned(_CHUNK_TOKENS, _PROJECTION)
        self.states = _copy_aligned(np.zeros((_CHUNK_TOKENS + 1, 2 * _STATE), np.int16))
        self.hidden = np.zeros((_CHUNK_TOKENS, _HIDDEN), np.float32)
        self.sums = np.zeros(32, np.float32)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _apply_output_layer(
    work: _Workspace, token_count: Index, weights: OutputWeights, outputs: Outputs, start: Index
) -> cython.void:
    sums = cython.declare(cython.float[32])  # eight for each of four tokens, so that no addition waits for the last
    block: Index
    group: Index
    source: Index
    index: Index
    token: Index
    for block in range(0, token_count, 4):
        for group in range(len(weights)):
            for index in range(32):
                sums[index] = 0
            for source in range(_HIDDEN):
                for index in range(8):
                    sums[index] += work.hidden[block, source] * weights[group, source, index]
                    sums[8 + index] += work.hidden[block + 1, source] * weights[group, source, index]
                    sums[16 + index] += work.hidden[block + 2, source] * weights[group, source, index]
                    sums[24 + index] += work.hidden[block + 3, source] * weights[group, source, index]
            for index in range(32):
                work.sums[index] = sums[index]
            for index in range(min(4, outputs.shape[2] - 4 * group)):
                for token in range(min(4, token_count - block)):
                    value: cython.float = work.sums[8 * token + index] + weights[group, _HIDDEN, index]
                    log_weight: cython.float = work.sums[8 * token + 4 + index] + weights[group, _HIDDEN, 4 + index]
                    outputs[0, start + block + token, 4 * group + index] = value
                    outputs[1, start + block + token, 4 * group + index] = log_weight


@cython.final
@cython.cclass
class RecurrentNetwork:
    """Takes the arrays of `models.contextual_weights.Network`, in their order. Threads may share it."""

    _embeddings: cython.const[cython.schar][:, ::1]
    _scales: cython.const[cython.float][::1]
    _input_weights: Weights
    _recurrent_weights: Weights
    _hidden_weights: Weights
    _projections: Shorts  # of the embeddings, filled in as they occur, and then of the shapes
    _is_projected: cython.uchar[::1]
    _idle_workspaces: list

    def __init__(self, embeddings, scales, input_weights, shape_rows, recurrent_weights, hidden_weights):
        self._embeddings, self._scales, self._input_weights = embeddings, scales, input_weights
        self._recurrent_weights, self._hidden_weights = _copy_aligned(recurrent_weights), _copy_aligned(hidden_weights)
        projections = _allocate_aligned(len(embeddings) + len(shape_rows), _PROJECTION)
        projections[len(embeddings) :] = shape_rows
        self._projections, self._is_projected = projections, np.zeros(len(embeddings), np.uint8)
        self._idle_workspaces = []

    @cython.cfunc
    @cython.exceptval(check=False)
    def _project_row(self, row: Index) -> cython.void:
        sums = cython.declare(cython.int[240])
        source: Index
        column: Index
        for column in range(_PROJECTION):
            sums[column] = 0
        for source in range(self._embeddings.shape[1]):
            value: cython.int = cython.cast(cython.int, self._embeddings[row, source])
            for column in range(_PROJECTION):
                sums[column] += value * cython.cast(cython.int, self._input_weights[source, column])
        scale: cython.double = cython.cast(cython.double, self._scales[row])
        for column in range(_PROJECTION):
            # With the offset, the truncation of the cast rounds to the nearest integer.
            shifted: cython.double = min(max(sums[column] * scale + (_MAX_PROJECTION + 0.5), 0), 2 * _MAX_PROJECTION)
            self._projections[row, column] = cython.cast(cython.int, shifted) - _MAX_PROJECTION
        self._is_projected[row] = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _sum_projections(self, work: _Workspace, inputs: Inputs, start: Index, token_count: Index) -> cython.void:
        token: Index
        affix: Index
        column: Index
        for token in range(token_count):
            row: Index = inputs[start + token, 0]
            shape: Index = self._embeddings.shape[0] + inputs[start + token, 4]
            for column in range(_PROJECTION):
                work.inputs[token, column] = self._projections[row, column] + self._projections[shape, column]
            if inputs[start + token, 1]:
                for affix in range(1, 4):
                    row = inputs[start + token, affix]
                    for column in range(_PROJECTION):
                        work.inputs[token, column] += self._projections[row, column]
                for column in range(_PROJECTION):
                    total: cython.short = work.inputs[token, column]
                    work.inputs[token, column] = _clip_short(total, -2 * _MAX_PROJECTION, 2 * _MAX_PROJECTION)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _update_state(self, work: _Workspace, token: Index, previous: Index, direction: Index) -> cython.void:
        sums = cython.declare(cython.short[96])
        source: Index
        column: Index
        state_start: Index = direction * _STATE
        gate_start: Index = direction * _GATES
        source_count: Index = _STATE * (previous != _CHUNK_TOKENS)  # the initial state is 0
        for column in range(_GATES):
            sums[column] = source_count // 2
        if source_count:
            for source in range(_STATE):
                value: cython.short = work.states[previous, state_start + source]
                for column in range(_GATES):
                    sums[column] += _multiply_high(value, self._recurrent_weights[state_start + source, column])
        for column in range(_STATE):
            reset: cython.short = work.inputs[token, gate_start + column] + sums[column]
            update: cython.short = work.inputs[token, gate_start + _STATE + column] + sums[_STATE + column]
            candidate: cython.short = work.inputs[token, gate_start + 2 * _STATE + column]
            candidate += _apply_gate(reset, sums[2 * _STATE + column]) + 1
            state: cython.short = work.states[previous, state_start + column]
            sums[column] = state + _apply_gate(update, _clip_short(candidate, -511, 511) * 32 - state)
        for column in range(_STATE):
            work.states[token, state_start + column] = sums[column]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _compute_states(self, work: _Workspace, first: Index, last: Index) -> cython.void:
        """The two directions alternate, so that the processor can overlap their steps."""
        step: Index
        for step in range(last - first + 1):
            self._update_state(work, first + step, first + step - 1 if step else _CHUNK_TOKENS, 0)
            self._update_state(work, last - step, last - step + 1 if step else _CHUNK_TOKENS, 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _compute_hidden(self, work: _Workspace, token_count: Index) -> cython.void:
        sums = cython.declare(cython.short[48])
        token: Index
        source: Index
        column: Index
        for token in range(token_count):
            for column in range(_HIDDEN):
                sums[column] = work.inputs[token, 2 * _GATES + column] + _STATE
            for source in range(2 * _STATE):
                value: cython.short = work.states[token, source]
                for column in range(_HIDDEN):
                    sums[column] += _multiply_high(value, self._hidden_weights[source, column])
            for column in range(_HIDDEN):
                work.hidden[token, column] = _clip_short(sums[column], 0, 32767)

    @cython.cfunc
    def _run_chunks(
        self,
        inputs: Inputs,
        offsets: Int64s,
        hidden: Floats = None,
        weights: OutputWeights = None,
        outputs: Outputs = None,
    ):
        token: Index
        column: Index
        for token in range(len(inputs)):  # the GIL guards the cache
            for column in range(4 if inputs[token, 1] else 1):
                if not self._is_projected[inputs[token, column]]:
                    self._project_row(inputs[token, column])
        work: _Workspace = self._idle_workspaces.pop() if self._idle_workspaces else _Workspace()
        with cython.nogil:
            sentence: Index = 0
            while sentence < len(offsets) - 1:
                start: Index = offsets[sentence]
                end_sentence: Index = sentence + 1
                while end_sentence < len(offsets) - 1 and offsets[end_sentence + 1] - start <= _CHUNK_TOKENS:
                    end_sentence += 1
                token_count: Index = offsets[end_sentence] - start
                self._sum_projections(work, inputs, start, token_count)
                while sentence < end_sentence:
                    self._compute_states(work, offsets[sentence] - start, offsets[sentence + 1] - start - 1)
                    sentence += 1
                self._compute_hidden(work, token_count)
                if outputs is not None:
                    _apply_output_layer(work, token_count, weights, outputs, start)
                else:
                    for token in range(token_count):
                        for column in range(_HIDDEN):
                            hidden[start + token, column] = work.hidden[token, column]
        self._idle_workspaces.append(work)

    def compute_hidden(self, inputs: Inputs, offsets: Int64s):
        """Return the hidden layer's activations times 512, float32 of shape (tokens, 48).

        Args:
            inputs: Shape (tokens, 5): an embedding row, three more to add to it or else zeros, and a shape row.
            offsets: Delimits the sentences, of 1 to 256 tokens each.
        """
        result = np.empty((len(inputs), _HIDDEN), np.float32)
        self._run_chunks(inputs, offsets, result)
        return result

    def compute_outputs(self, inputs: Inputs, offsets: Int64s, weights: OutputWeights, dimension_count: Index):
        """Return the values and the log-weights, shape (2, tokens, dimension_count).

        `weights` has shape (groups of four dimensions, 49, 8): a row for each result of `compute_hidden` and one for
        the bias, with the columns of four values and then of their log-weights.
        """
        result = np.empty((2, len(inputs), dimension_count))
        self._run_chunks(inputs, offsets, None, weights, result)
        return result


def exponentiate_in_place(values: cython.double[::1]):
    """Set `values` to the exponentials of their values clipped to -16..16, within a relative error of 1e-4.

    The last bits of numpy's and the C library's `exp` depend on the processor.
    """
    with cython.nogil:
        index: Index
        for index in range(len(values)):
            values[index] = min(max(values[index], -16.0), 16.0)
        for index in range(len(values)):
            value: cython.double = values[index] / 64
            value = 1 + value * (1 + value * (1 / 2.0 + value * (1 / 6.0 + value * (1 / 24.0 + value * (1 / 120.0)))))
            for _ in range(6):
                value *= value
            values[index] = value
