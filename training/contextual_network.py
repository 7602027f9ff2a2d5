"""The contextual model in PyTorch, with the clipped activations of emotools/kernels/recurrent.py."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from training.contextual_arrays import STARTS_SENTENCE
from training.examples import DIMENSIONS

EMBEDDING_WIDTH, STATE_WIDTH, HIDDEN_WIDTH = 64, 32, 48
# The slope of a gate, which is that of the logistic function.
GATE_SLOPE = 0.25
MAX_LOG_WEIGHT = 16.0


class Batch(NamedTuple):
    """A grid of shape (steps, columns). Each column holds whole texts one after another, and then padding."""

    rows: Tensor  # shape (steps, columns, 5): the embedding rows to sum
    flags: Tensor  # padding has STARTS_SENTENCE
    first_steps: Tensor  # the step at which each token's text starts; padding has its own step


class GatedRecurrence(torch.autograd.Function):
    """The states of a GRU. Its gradient is written out, which takes a third of the operations of autograd's.

    `inputs` has shape (steps, directions, columns, 3 * width), `keep` (steps, directions, columns, 1), which is 0
    where the state starts afresh, and `weights` (directions, width, 3 * width).
    """

    @staticmethod
    def forward(context, inputs: Tensor, keep: Tensor, weights: Tensor) -> Tensor:
        width = weights.shape[1]
        products = inputs.new_empty(inputs.shape)
        gates = inputs.new_empty(*inputs.shape[:-1], 2 * width)
        previous, candidates, states = (inputs.new_empty(*inputs.shape[:-1], width) for _ in range(3))
        state = torch.zeros_like(states[0])
        for step in range(len(inputs)):
            torch.bmm(torch.mul(state, keep[step], out=previous[step]), weights, out=products[step])
            torch.add(inputs[step, ..., : 2 * width], products[step, ..., : 2 * width], out=gates[step]).clamp_(0, 1)
            reset, update = gates[step].chunk(2, dim=-1)
            torch.addcmul(inputs[step, ..., -width:], reset, products[step, ..., -width:], out=candidates[step])
            state = torch.lerp(previous[step], candidates[step].clamp_(-1, 1), update, out=states[step])
        context.save_for_backward(keep, weights, previous, products, gates, candidates)
        return states

    @staticmethod
    def backward(context, output_gradients: Tensor) -> tuple[Tensor, None, Tensor]:
        keep, weights, previous, products, gates, candidates = context.saved_tensors
        reset, update = gates.chunk(2, dim=-1)
        # The derivatives of a state by the input of its candidate, and by its three products.
        mask_clipped = torch.ops.aten.hardtanh_backward
        candidate_slopes = mask_clipped(update, candidates, -1, 1)
        reset_slopes = mask_clipped(candidate_slopes * products.chunk(3, dim=-1)[2], reset, 0, 1)
        update_slopes = mask_clipped(candidates - previous, update, 0, 1)
        slopes = torch.stack([reset_slopes, update_slopes, candidate_slopes * reset], -2)
        retention = 1 - update
        gradients = output_gradients.clone(memory_format=torch.contiguous_format)
        transposed_weights = weights.transpose(1, 2).contiguous()
        for step in reversed(range(len(gradients))):
            step_gradients = slopes[step].mul_(gradients[step].unsqueeze(-2)).flatten(-2)
            if step:
                carried = retention[step].mul_(gradients[step]).baddbmm_(step_gradients, transposed_weights)
                gradients[step - 1].addcmul_(carried, keep[step])
        weight_gradients = (previous.transpose(-1, -2) @ slopes.flatten(-2)).sum(0)
        torch.mul(candidate_slopes, gradients, out=slopes[..., 2, :])
        return slopes.flatten(-2), None, weight_gradients


class ContextualNetwork(nn.Module):
    def __init__(self, row_count: int, dropout: float = 0.0) -> None:
        """The last of `row_count` embeddings stands for an absent row; the trainer keeps it at 0."""
        super().__init__()
        self.dropout = dropout
        self.embeddings = nn.Parameter(0.03 * torch.randn(row_count, EMBEDDING_WIDTH))
        projection_width = 6 * STATE_WIDTH + HIDDEN_WIDTH
        self.input_weights = nn.Parameter(torch.randn(EMBEDDING_WIDTH, projection_width) / EMBEDDING_WIDTH**0.5)
        self.shape_bit_rows = nn.Parameter(torch.zeros(3, projection_width))  # ALL_CAPS, ELONGATED and the bias
        self.recurrent_weights = nn.Parameter(0.6 * torch.randn(2, STATE_WIDTH, 3 * STATE_WIDTH) / STATE_WIDTH**0.5)
        self.hidden_weights = nn.Parameter(torch.randn(2 * STATE_WIDTH, HIDDEN_WIDTH) / (2 * STATE_WIDTH) ** 0.5)
        self.output_rows = nn.Parameter(0.02 * torch.randn(HIDDEN_WIDTH + 1, 2 * len(DIMENSIONS)))
        self.prior_row = nn.Parameter(torch.zeros(2 * len(DIMENSIONS)))
        is_gate = torch.cat([(torch.arange(3 * STATE_WIDTH) < 2 * STATE_WIDTH).repeat(2), torch.zeros(HIDDEN_WIDTH)])
        self.register_buffer("slopes", 1 - (1 - GATE_SLOPE) * is_gate)
        self.register_buffer("gate_midpoints", 0.5 * is_gate)
        self.register_buffer("shape_bits", torch.tensor([[0.0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]]))
        # Values span a narrower range than log-weights, so equal steps must move them less.
        self.register_buffer("output_scales", torch.tensor([0.25, 1.0]).repeat_interleave(len(DIMENSIONS)))

    def compute_layers(self) -> dict[str, Tensor]:
        """The parameters with their constant factors applied. A gate is its sum plus 0.5, clipped to 0..1."""
        return {
            "embeddings": self.embeddings,
            "input_weights": self.input_weights * self.slopes,
            "shape_rows": self.shape_bits @ self.shape_bit_rows * self.slopes,
            "recurrent_weights": self.recurrent_weights * self.slopes[: 3 * STATE_WIDTH],
            "hidden_weights": self.hidden_weights,
            "output_rows": self.output_rows * self.output_scales,
            "prior_row": self.prior_row * self.output_scales,
        }

    def forward(self, batch: Batch) -> Tensor:
        """The scores, shape (steps, columns, dimensions). Those of a text are at its first step."""
        layers = self.compute_layers()
        vectors = layers["embeddings"].index_select(0, batch.rows.flatten()).view(*batch.rows.shape, -1).sum(2)
        vectors = vectors * nn.functional.dropout(torch.ones_like(vectors[0]), self.dropout, self.training)
        shapes = (batch.flags[..., None] % STARTS_SENTENCE == torch.arange(4, device=vectors.device)).float()
        weights = torch.cat([layers["input_weights"], layers["shape_rows"] + self.gate_midpoints])
        forward_weights, backward_weights, hidden_weights = weights.split(3 * STATE_WIDTH, -1)
        vectors = torch.cat([vectors, shapes], -1)

        starts = (batch.flags >= STARTS_SENTENCE).float()[..., None]
        keep = 1 - torch.stack([starts, starts.roll(-1, 0).flip(0)])
        directed_vectors = torch.stack([vectors, vectors.flip(0)])
        inputs = directed_vectors.flatten(1, 2) @ torch.stack([forward_weights, backward_weights])
        inputs, keep = inputs.unflatten(1, batch.flags.shape).transpose(0, 1), keep.transpose(0, 1)
        forward_states, backward_states = GatedRecurrence.apply(inputs, keep, layers["recurrent_weights"]).unbind(1)
        states = torch.cat([forward_states, backward_states.flip(0)], -1)
        hidden = (vectors @ hidden_weights + states @ layers["hidden_weights"]).relu()
        values, log_weights = (hidden @ layers["output_rows"][:-1] + layers["output_rows"][-1]).chunk(2, -1)

        token_weights = log_weights.clamp(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT).exp()
        prior_values, prior_log_weights = layers["prior_row"].chunk(2)
        prior_weights = starts * prior_log_weights.exp()
        terms = torch.cat([token_weights * values + prior_weights * prior_values, token_weights + prior_weights], -1)
        sums = torch.zeros_like(terms).scatter_add(0, batch.first_steps[..., None].expand_as(terms), terms)
        totals, total_weights = sums.chunk(2, -1)
        return totals / total_weights.clamp(min=1e-9)
