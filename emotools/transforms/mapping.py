"""Map between valence-arousal-dominance and basic emotions: Buechel and Hahn (2016), section 4.1."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import reduce
from itertools import accumulate
from operator import getitem, mul
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import DATA_DIRECTORY, Array, FloatArray
from emotools.errors import UsageError
from emotools.lexicon.catalogue import find_builtin_lexicon, load_builtin_lexicon
from emotools.lexicon.model import Lexicon
from emotools.scales import BE, NEUTRAL, SCORE_TYPES, VAD, ScoreType, get_top_emotions, round_scores
from emotools.scorer_ids import build_scorer_id, compute_digest
from emotools.storage import StoredFormat

MAPPING_FILE = StoredFormat("emotools-mapping", 1, "emo-map-be --fit")
# Chosen on the dev sets; training/mapping.py prints it.
CENTROID_NEUTRAL_THRESHOLD = 0.82
_STORED_KEY_BY_FIELD = {
    "input_min": "lowest",
    "input_max": "highest",
    "input_mean": "centre",
    "input_sd": "spread",
    "neighbor_count": "neighbours",
    "neutral_threshold": "neutral_below",
}
_ARRAY_FIELDS = ("input_min", "input_max", "input_mean", "input_sd", "basis", "weights")
_KEYWORDS = {
    "anger": "anger angry rage enraged outrage hatred mad hostile irritate annoy",
    "disgust": "disgusted nasty filth rotten vomit foul putrid rancid stench sour",
    "fear": "fear afraid scared terrified fearful panic horror nervous danger nightmare",
    "joy": "joy joyful happy cheer delight pleasure elated merry bliss enjoyment",
    "sadness": "sad unhappy grief depressed lonely gloom misery loneliness despairing hurt",
}


class MappedScores(NamedTuple):
    """The outputs of a mapping, with their emotion labels."""

    values: FloatArray  # shape (records, outputs)
    labels: list[str | None] | None  # None if the target is VAD


def compute_monomials(inputs: FloatArray, powers: Array) -> FloatArray:
    """Return shape (terms, records), for `inputs` of shape (records, inputs) and `powers` of shape (terms, inputs)."""
    tables = [list(accumulate([column] * int(powers.max()), mul, initial=np.ones(len(column)))) for column in inputs.T]
    return np.array([reduce(mul, map(getitem, tables, term, strict=True)) for term in powers.tolist()], np.float64)


@dataclass
class EmotionMapping:
    """A polynomial (lm, svm) or the training points (knn), over standardised inputs."""

    method: str
    source: str
    target: str
    inputs: list[str]
    outputs: list[str]
    # A polynomial diverges outside its training data, so inputs are clipped to this range.
    input_min: Array
    input_max: Array
    input_mean: Array
    input_sd: Array
    basis: Array  # shape (terms, inputs): the power of each input; for knn, the points
    weights: Array  # shape (terms, outputs)
    neighbor_count: int = 0
    neutral_threshold: float = 25.0

    @property
    def source_type(self) -> ScoreType:
        return SCORE_TYPES[self.source]

    @property
    def target_type(self) -> ScoreType:
        return SCORE_TYPES[self.target]

    @property
    def transform_id(self) -> str:
        return build_scorer_id(self.method, compute_digest(self.to_stored()))

    def _predict_standardized(self, inputs: FloatArray) -> FloatArray:
        if self.method == "knn":
            from scipy.spatial import KDTree

            neighbors = KDTree(self.basis).query(inputs, list(range(1, self.neighbor_count + 1)))[1]
            return np.asarray(self.weights[neighbors].mean(axis=1))
        # A matrix product would sum in an order that depends on the size of the batch.
        total = np.zeros((len(self.outputs), len(inputs)))
        for term, weights in zip(compute_monomials(inputs, self.basis), self.weights, strict=True):
            total += weights[:, None] * term
        return total.T

    def apply(self, scores: FloatArray) -> FloatArray:
        """Map shape (records, inputs) to (records, outputs), clipped to the target scale. NaN in a row gives NaN."""
        outputs = np.full((len(scores), len(self.outputs)), np.nan)
        is_complete = ~np.isnan(scores).any(axis=1)
        inputs = (scores[is_complete].clip(self.input_min, self.input_max) - self.input_mean) / self.input_sd
        outputs[is_complete] = self._predict_standardized(inputs).clip(*self.target_type.scale)
        return round_scores(outputs)

    def map_scores(self, scores: FloatArray, threshold: float | None) -> MappedScores:
        """Return the result of `apply` with its labels, which are neutral where no emotion reaches `threshold`."""
        outputs, threshold = self.apply(scores), self.neutral_threshold if threshold is None else threshold
        labels = get_top_emotions(outputs, self.outputs, threshold) if self.target == BE.name else None
        return MappedScores(outputs, labels)

    def to_stored(self) -> dict[str, Any]:
        """Return the content of a mapping file."""
        values = {_STORED_KEY_BY_FIELD.get(field.name, field.name): getattr(self, field.name) for field in fields(self)}
        return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> EmotionMapping:
        """Invert `to_stored`. Raise LookupError, TypeError or ValueError for invalid content."""
        values = {field.name: stored[_STORED_KEY_BY_FIELD.get(field.name, field.name)] for field in fields(cls)}
        for name in _ARRAY_FIELDS:
            values[name] = np.array(values[name])
        mapping = cls(**values)
        if mapping.source not in SCORE_TYPES or np.isnan(mapping.apply(np.zeros((1, len(mapping.inputs))))).any():
            raise ValueError("the source must be a score type, and the outputs finite")
        return mapping


class CentroidClassifier:
    """Labels a VAD score with the emotion whose keywords' centroid has the highest cosine (Calvo and Kim, 2013)."""

    source_type, target_type, inputs, outputs = VAD, BE, VAD.dimensions, ()

    def __init__(self, anew: Lexicon) -> None:
        self._centroids = {
            emotion: anew.values[[anew.words.index(word) for word in words.split()]].mean(axis=0)
            for emotion, words in _KEYWORDS.items()
        }
        self.transform_id = build_scorer_id("centroid", compute_digest([_KEYWORDS, CENTROID_NEUTRAL_THRESHOLD]))

    def compute_cosines(self, scores: FloatArray) -> FloatArray:
        """Return shape (records, emotions) for `scores` of shape (records, 3). A zero vector gives 0."""
        norms = np.linalg.norm(scores, axis=1)
        products = [(scores * centroid).sum(axis=1) / np.linalg.norm(centroid) for centroid in self._centroids.values()]
        return np.asarray(np.column_stack(products) / np.where(norms == 0, 1, norms)[:, None])

    def map_scores(self, scores: FloatArray, threshold: float | None) -> MappedScores:
        """Return labels only, which are neutral where no cosine reaches `threshold`."""
        cosines = self.compute_cosines(scores)
        max_cosines, threshold = cosines.max(axis=1), CENTROID_NEUTRAL_THRESHOLD if threshold is None else threshold
        labels = np.array(list(self._centroids), object)[cosines.argmax(axis=1)]
        labels[(max_cosines < threshold) | ~scores.any(axis=1)] = NEUTRAL
        labels[np.isnan(max_cosines)] = None
        return MappedScores(scores[:, :0], labels.tolist())


def get_shipped_mapping_path(method: str, *, reverse: bool) -> Path:
    """Return the path of the built-in mapping of `method`: from VAD, or with `reverse` to VAD."""
    return DATA_DIRECTORY / "mappings" / f"{method}{'-reverse' * reverse}.json"


def load_mapping(path: str | None, method: str | None, *, reverse: bool) -> EmotionMapping | CentroidClassifier:
    """Load the mapping file at `path`, or else the built-in mapping of `method`, which defaults to svm."""
    if method == "centroid":
        if path or reverse:
            raise UsageError("`method=centroid` only names an emotion; it takes no `reverse` or `model`")
        return CentroidClassifier(load_builtin_lexicon(find_builtin_lexicon("anew", "en")))
    if not path and method not in {None, "svm", "lm"}:
        raise UsageError(
            f"there is no built-in {method} mapping; make one with emo-map-be `fit` and give it as `model`"
        )
    with MAPPING_FILE.open_json(path or str(get_shipped_mapping_path(method or "svm", reverse=reverse))) as stored:
        mapping = EmotionMapping.from_stored(stored)
    if method not in {None, mapping.method} or (reverse and mapping.target != VAD.name):
        raise UsageError(
            f"{path} maps {mapping.source} to {mapping.target} by {mapping.method}; drop `method` and `reverse`"
        )
    return mapping
