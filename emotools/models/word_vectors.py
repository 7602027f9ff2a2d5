"""Feature vectors of English words from the shipped models, for lexicon expansion."""

from collections.abc import Sequence

import numpy as np

from emotools.arrays import Array, sum_segments
from emotools.models.catalogue import load_model
from emotools.models.features import FeatureExtractor
from emotools.models.weights import FastModel
from emotools.text.normalization import replace_emoji_with_names
from emotools.text.tokenizer import Tokenizer

_FAST_MODEL_VARIANCE, _ENCODER_VARIANCE = 1.0, 2.0


def _standardize_features(features: Array, seed_word_count: int, total_variance: float) -> Array:
    """Scale the columns so that their variances over the first `seed_word_count` rows sum to `total_variance`."""
    seed_features = features[:seed_word_count]
    z_scores = (features - seed_features.mean(axis=0)) / (seed_features.std(axis=0) + 1e-3)
    return np.asarray(z_scores * np.sqrt(total_variance / features.shape[1]), np.float32)


def _compute_mean_embeddings(words: Sequence[str]) -> Array:
    model, _ = load_model("fast")
    assert isinstance(model, FastModel)
    features = FeatureExtractor(model.words).extract_features(Tokenizer().tokenize(words))
    embeddings = model.word_rows[features.words].reshape(len(features.words), -1).astype(np.float32)
    return np.asarray(sum_segments(embeddings, features.offsets) / np.maximum(np.diff(features.offsets), 1)[:, None])


def _compute_encoder_embeddings(words: Sequence[str]) -> Array:
    from emotools.models.neural import Network

    network = Network()
    subword_ids = (network.split_sentence(replace_emoji_with_names(word))[0][1] for word in words)
    return np.array([network.compute_output(ids, "embedding") for ids in subword_ids])


def compute_word_features(words: Sequence[str], seed_word_count: int, *, with_encoder: bool) -> Array:
    """Return features of shape (words, features), standardized over the first `seed_word_count` words.

    They are the embeddings of the fast model and, if `with_encoder` is set, those of the neural model's encoder.
    """
    blocks = [_standardize_features(_compute_mean_embeddings(words), seed_word_count, _FAST_MODEL_VARIANCE)]
    if with_encoder:
        blocks.append(_standardize_features(_compute_encoder_embeddings(words), seed_word_count, _ENCODER_VARIANCE))
    return np.column_stack(blocks)
