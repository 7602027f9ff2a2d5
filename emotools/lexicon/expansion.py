"""Predict the ratings of new words from those of seed words, given a vector for each word."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.errors import DataError
from emotools.evaluation.cross_validation import FOLD_COUNT, compute_pearson, compute_rmse, make_folds
from emotools.lexicon.corpus import Corpus

# Bestgen and Vincze (2012) use 300 dimensions and 30 neighbours.
MAX_LSA_DIMENSIONS, MAX_NEIGHBOURS = 300, 30
_KNN_BATCH_SIZE = 1000
_RIDGE_PENALTIES = (1e-2, 3e-2, 0.1, 0.3, 1.0, 3.0, 10.0)
_MAX_LANDMARKS = 2000

# Takes seed vectors (seeds, features), seed ratings (seeds, dimensions) and query vectors (queries, features), and
# returns the ratings of the queries (queries, dimensions).
Predictor = Callable[[Array, FloatArray, Array], FloatArray]


def _normalize_rows(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


def compute_lsa_vectors(corpus: Corpus, seed: int) -> Array:
    """Return a unit vector for each term of `corpus`, by latent semantic analysis with log-entropy weights."""
    from scipy.sparse.linalg import svds

    counts = corpus.counts.astype(np.float32)
    if min(counts.shape) < 3:
        raise DataError(
            "the corpus is too small: it needs many documents with words that recur; emo-split divides long ones"
        )
    entropy_terms = (counts / counts.sum(axis=1)[:, None]).tocsr()
    entropy_terms.data *= np.log(entropy_terms.data)
    weighted_counts = counts.log1p() * (1 + entropy_terms.sum(axis=1) / np.log(counts.shape[1] + 1))[:, None]
    # In a small corpus, all but the first few singular vectors are mostly noise.
    rank = max(2, min(MAX_LSA_DIMENSIONS, min(counts.shape) // 5))
    initial_vector = np.random.default_rng(seed).standard_normal(min(counts.shape)).astype(np.float32)
    term_vectors, singular_values, _ = svds(
        weighted_counts.tocsr(), rank, v0=initial_vector, return_singular_vectors="u"
    )
    return _normalize_rows(term_vectors * singular_values)


def predict_knn(seed_vectors: Array, seed_ratings: FloatArray, query_vectors: Array) -> FloatArray:
    """Return, for each query, the mean rating of the seeds with the highest dot product."""
    neighbour_count = max(1, min(MAX_NEIGHBOURS, len(seed_vectors) // 5))
    predictions = [np.zeros((0, seed_ratings.shape[1]))]
    for start in range(0, len(query_vectors), _KNN_BATCH_SIZE):
        distances = -query_vectors[start : start + _KNN_BATCH_SIZE] @ seed_vectors.T
        neighbours = np.argpartition(distances, neighbour_count - 1, axis=1)[:, :neighbour_count]
        predictions.append(seed_ratings[neighbours].mean(axis=1))
    return np.concatenate(predictions)


def compute_nystroem_features(features: Array, seed_word_count: int, seed: int) -> Array:
    """Return the Nyström approximation of an RBF kernel, with landmarks from the first `seed_word_count` rows."""
    landmarks = features[np.random.default_rng(seed).permutation(seed_word_count)[:_MAX_LANDMARKS]]
    bandwidth = 4 * features[:seed_word_count].var(axis=0).sum()

    def compute_kernel(rows: Array) -> Array:
        squared_distances = (rows**2).sum(axis=1)[:, None] + (landmarks**2).sum(axis=1) - 2 * rows @ landmarks.T
        return np.asarray(np.exp(-squared_distances / bandwidth))

    eigenvalues, eigenvectors = np.linalg.eigh(compute_kernel(landmarks))
    return np.asarray(compute_kernel(features) @ (eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-3))))


def predict_ridge(seed_vectors: Array, seed_ratings: FloatArray, query_vectors: Array) -> FloatArray:
    """Predict by ridge regression, with each dimension's penalty chosen by generalized cross-validation (GCV)."""
    mean_vector, mean_rating = seed_vectors.mean(axis=0), seed_ratings.mean(axis=0)
    inputs, targets = seed_vectors - mean_vector, seed_ratings - mean_rating
    eigenvalues, eigenvectors = np.linalg.eigh(inputs.T @ inputs)
    eigenvalues = np.maximum(eigenvalues, 0)[:, None]
    projections = eigenvectors.T @ (inputs.T @ targets.astype(seed_vectors.dtype))

    def compute_gcv_error(penalty: float) -> FloatArray:
        explained = (projections**2 * (eigenvalues + 2 * penalty) / (eigenvalues + penalty) ** 2).sum(axis=0)
        degrees_of_freedom = len(seed_vectors) - 1 - (eigenvalues / (eigenvalues + penalty)).sum()
        return np.asarray(((targets**2).sum(axis=0) - explained) / max(degrees_of_freedom, 1e-6) ** 2)

    penalties = np.array(_RIDGE_PENALTIES)[np.argmin(list(map(compute_gcv_error, _RIDGE_PENALTIES)), axis=0)]
    coefficients = eigenvectors @ (projections / (eigenvalues + penalties))
    return np.asarray((query_vectors - mean_vector) @ coefficients + mean_rating)


def cross_validate(
    predict: Predictor, seed_vectors: Array, seed_ratings: FloatArray, dimensions: tuple[str, ...], seed: int
) -> list[dict[str, Any]]:
    """Return a report row for each dimension, with the r and RMSE of `predict` on held-out seed words."""
    if len(seed_vectors) < FOLD_COUNT:
        raise DataError(
            f"only {len(seed_vectors)} words of the seed can be used, and cross-validation needs {FOLD_COUNT}; "
            "give a larger seed or corpus"
        )
    held_out = np.empty_like(seed_ratings)
    for fold in make_folds(len(seed_vectors), FOLD_COUNT, seed):
        held_out[fold] = predict(seed_vectors[~fold], seed_ratings[~fold], seed_vectors[fold])
    return [
        {
            "dimension": name,
            "n": len(gold),
            "r": compute_pearson(predicted, gold),
            "rmse": compute_rmse(predicted, gold),
        }
        for name, predicted, gold in zip(dimensions, held_out.T, seed_ratings.T, strict=True)
    ]
