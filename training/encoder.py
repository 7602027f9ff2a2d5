"""A transformer with a linear head, and the resumable loop that trains both the teacher and the neural student."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel

from training.config import MAX_SECONDS
from training.examples import write_atomically
from training.token_ids import TokenizedTexts

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# On a processor without bfloat16 instructions, float32 is faster.
USES_BFLOAT16 = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
INFERENCE_BATCH_TOKENS = 32_768 if DEVICE.type == "cuda" else 2048
CHECKPOINT_INTERVAL_SECONDS = 600
LOG_INTERVAL_STEPS = 500
WARMUP_FRACTION = 0.06

# cuDNN builds a plan for each new input shape, and batches grouped by length have hundreds of shapes.
torch.backends.cuda.enable_cudnn_sdp(False)


def copy_to_device(array: np.ndarray) -> torch.Tensor:
    """Copy without waiting for the work that is queued on the device."""
    return torch.from_numpy(array).to(DEVICE, non_blocking=True)


class Regressor(torch.nn.Module):
    """A pretrained encoder, mean pooling and a linear head."""

    def __init__(self, encoder_name: str, dropout: float, output_count: int) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            encoder_name,
            add_pooling_layer=False,
            hidden_dropout_prob=dropout,
            attention_probs_dropout_prob=0.0,
            attn_implementation="sdpa",
            dtype=torch.float32,
        )
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, output_count)
        torch.nn.init.normal_(self.head.weight, std=0.002)
        torch.nn.init.zeros_(self.head.bias)

    def embed_batch(self, texts: TokenizedTexts, batch: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean state of each sequence (sequences x hidden size), and the index of its text within `batch`."""
        padding_id = self.encoder.config.pad_token_id
        ids, text_indices = map(copy_to_device, texts.pad_batch(batch, padding_id))
        mask = ids != padding_id
        # The layers are called directly because the model's own mask construction synchronises with the device.
        with torch.autocast(DEVICE.type, dtype=torch.bfloat16, enabled=USES_BFLOAT16):
            states = self.encoder.embeddings(input_ids=ids, token_type_ids=torch.zeros_like(ids))
            for layer in self.encoder.encoder.layer:
                states = layer(states, mask[:, None, None, :])
        return (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True), text_indices

    def forward(self, texts: TokenizedTexts, batch: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores (batch x outputs) and embeddings (batch x hidden size) of texts of one sequence each."""
        embeddings, _ = self.embed_batch(texts, batch)
        return self.head(embeddings), embeddings

    @torch.no_grad()
    def predict_scores(self, texts: TokenizedTexts) -> np.ndarray:
        """The scores of all texts (texts x 9)."""
        self.eval()
        batches = texts.make_batches(texts.get_text_indices(), INFERENCE_BATCH_TOKENS, seed=0)
        scores = torch.cat([self(texts, batch)[0] for batch in batches]).cpu().numpy()
        return scores[np.argsort(np.concatenate(batches))]


def save_state(state: dict, path: Path) -> None:
    """Write a state dictionary atomically."""
    with write_atomically(path) as temporary_path:
        torch.save(state, temporary_path)


def train_model(
    model: torch.nn.Module,
    parameter_groups: list[dict],
    batches: Sequence[np.ndarray],
    compute_loss: Callable[[np.ndarray], torch.Tensor],
    checkpoint_path: Path,
) -> None:
    """Train with AdamW, linear warm-up and linear decay, resuming from `checkpoint_path` if it exists.

    Each of `parameter_groups` has "params" and "peak_lr". The checkpoint is deleted on completion.
    """
    optimizer = torch.optim.AdamW(parameter_groups, betas=(0.9, 0.98), eps=1e-6, fused=True)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    step = 0
    if checkpoint_path.exists():
        checkpoint = torch.load(checkpoint_path, map_location=DEVICE)
        model.load_state_dict(checkpoint["model"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        step = checkpoint["step"]
    model.train()
    start_time = checkpoint_time = time.monotonic()
    losses = []
    while step < len(batches):
        progress = (step + 1) / len(batches)
        for group in optimizer.param_groups:
            group["lr"] = group["peak_lr"] * min(progress / WARMUP_FRACTION, (1.005 - progress) / (1 - WARMUP_FRACTION))
        loss = compute_loss(batches[step])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
        elapsed_seconds = time.monotonic() - start_time
        step = max(step + 1, int(len(batches) * elapsed_seconds / MAX_SECONDS))
        if len(losses) % LOG_INTERVAL_STEPS == 0 or step >= len(batches):
            mean_loss = torch.stack(losses[-LOG_INTERVAL_STEPS:]).mean().item()
            position = f"batch {step}/{len(batches)}, {len(losses)} updates, {elapsed_seconds:.0f} s"
            print(f"{checkpoint_path.stem}: {position}, loss {mean_loss:.4f}", flush=True)
        if time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
            save_state(
                {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, checkpoint_path
            )
            checkpoint_time = time.monotonic()
    checkpoint_path.unlink(missing_ok=True)
