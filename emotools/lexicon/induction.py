"""Build a lexicon from rated documents, as Staiano and Guerini (2014) built DepecheMood."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.errors import DataError
from emotools.lexicon.corpus import Corpus
from emotools.lexicon.model import WordRatings
from emotools.scales import BE, LABEL, NEUTRAL, VAD, sort_dimensions

Weighting = Literal["tf", "nf", "tfidf"]


def _compute_term_weights(corpus: Corpus, weighting: Weighting) -> Any:
    counts = corpus.counts
    if weighting == "tf":
        return counts
    if weighting == "tfidf":
        # Adding 1 keeps the weight of a term that is in every document above 0.
        counts = counts * np.log((1 + counts.shape[1]) / corpus.document_frequencies)[:, None]
    return (counts / np.maximum(counts.sum(axis=0), 1e-12)).tocsr()


def _get_emotion_columns(gold: Mapping[str, Array]) -> dict[str, FloatArray]:
    """Return the emotion ratings in `gold` or, if it has none, its labels in one-hot encoding."""
    ratings = {
        name: gold[name]
        for name in sort_dimensions(gold)
        if name not in (*VAD.dimensions, LABEL) and not np.isnan(gold[name]).all()
    }
    if ratings or LABEL not in gold:
        return ratings
    labels = sort_dimensions(set(gold[LABEL]) - {None, NEUTRAL})
    return {label: (gold[LABEL] == label).astype(np.float64) for label in labels}


def learn_lexicon(corpus: Corpus, gold: Mapping[str, Array], weighting: Weighting) -> WordRatings:
    """Rate the terms of `corpus` from `gold`, which has a column of shape (documents,) for each dimension.

    A word's valence, arousal and dominance are the weighted means of its documents'. Its emotions are the product of
    the term-document and document-emotion matrices. Each emotion's column is normalized to the same sum, so that a
    frequent emotion does not dominate every word, and then each word's row to 100.
    """
    weights, columns = _compute_term_weights(corpus, weighting), {}
    with np.errstate(invalid="ignore", divide="ignore"):
        for name in VAD.dimensions:
            if name in gold and not np.isnan(gold[name]).all():
                columns[name] = weights @ np.nan_to_num(gold[name]) / (weights @ ~np.isnan(gold[name]))
        if emotions := _get_emotion_columns(gold):
            products = weights @ np.nan_to_num(np.column_stack(list(emotions.values())))
            products = np.nan_to_num(products / products.sum(axis=0))
            percentages = np.nan_to_num(BE.scale.high * products / products.sum(axis=1, keepdims=True))
            columns |= dict(zip(emotions, percentages.T, strict=True))
    if not columns or not corpus.terms:
        raise DataError(
            "nothing to learn from: the records need words, and ratings or an emotion in the field of `gold`"
        )
    values = np.column_stack(list(columns.values()))
    kept_rows = np.flatnonzero(~np.isnan(values).any(axis=1))
    return WordRatings([corpus.terms[row] for row in kept_rows.tolist()], tuple(columns), values[kept_rows])
