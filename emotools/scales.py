"""The three score types, their scales and their record keys."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from emotools.arrays import Array, BoolArray, FloatArray
from emotools.errors import DataError, UsageError
from emotools.kernels.terms import round_in_place

DECIMALS = 4
NEUTRAL = "neutral"
# KEY_suffix describes KEY and is not a score.
DERIVED_KEY_SUFFIXES = ("emotion", "polarity", "words", "sd", "why", "raw", "scorer")
# The number of ratings from which a narrow range indicates another scale.
_MIN_RATINGS_FOR_SIGN, _MIN_RATINGS_FOR_RANGE = 20, 50
_RESERVED_TAGS = (*DERIVED_KEY_SUFFIXES, "ci", "diff", "g", "n")


class Scale(NamedTuple):
    """The closed interval of valid values."""

    low: float
    high: float

    @classmethod
    def parse(cls, bounds: str | Sequence[float]) -> Scale:
        """Return the scale for `bounds`: "1,9", "1..9" or a pair of numbers. Raise UsageError if it is invalid."""
        try:
            low, high = map(float, bounds.replace("..", ",").split(",") if isinstance(bounds, str) else bounds)
        except TypeError, ValueError:
            low = high = 0.0
        if not -np.inf < low < high < np.inf:
            raise UsageError(f'"{bounds}" is not a valid scale; give its minimum and maximum, such as 1,9')
        return cls(low, high)

    def convert(self, values: FloatArray, target: Scale) -> FloatArray:
        """Map `values`, of any shape, linearly from this scale to `target`."""
        if target == self:
            return values
        return (values - self.low) * ((target.high - target.low) / (self.high - self.low)) + target.low

    def excludes(self, values: FloatArray) -> BoolArray:
        """Return a mask of the `values` that are outside this scale. NaN is not outside."""
        return (values < self.low - 1e-9) | (values > self.high + 1e-9)

    def __str__(self) -> str:
        return f"{self.low:g}..{self.high:g}"


class ScoreType(NamedTuple):
    """The default record key of a score, with its dimensions and scale."""

    name: str
    dimensions: tuple[str, ...]
    scale: Scale


VAD = ScoreType("vad", ("valence", "arousal", "dominance"), Scale(-4.0, 4.0))
BE = ScoreType("be", ("anger", "disgust", "fear", "joy", "sadness", "surprise"), Scale(0.0, 100.0))
AAM = ScoreType(
    "aam", ("anger", "disgust", "fear", "guilt", "interest", "joy", "sadness", "shame", "surprise"), Scale(0.0, 1.0)
)
SCORE_TYPES = {score_type.name: score_type for score_type in (VAD, BE, AAM)}
DIMENSION_ORDER = (*VAD.dimensions, *AAM.dimensions)
POSITIVE_EMOTIONS = frozenset({"interest", "joy", "surprise"})
LABEL = "emotion"  # the key, next to the dimensions, that names the strongest emotion


def get_score_type(key: str) -> ScoreType | None:
    """Return the score type of a `key` such as vad or be_nrc, or None if it is not a score key."""
    name, *tags = key.split("_")
    return None if tags and (tags[-1] in _RESERVED_TAGS or not all(tags)) else SCORE_TYPES.get(name)


def get_key_scale(key: str) -> Scale | None:
    """Return the scale of a path such as vad, be_raw or vad.valence, or None for any other field."""
    score_type = get_score_type(key.partition(".")[0].removesuffix("_raw"))
    return score_type.scale if score_type else None


def is_output_key(key: str) -> bool:
    """Return whether `key` is one that emotools derives from a text."""
    stem, _, suffix = key.partition(".")[0].rpartition("_")
    return (
        key == "tokens" or get_score_type(stem if suffix in DERIVED_KEY_SUFFIXES else key.partition(".")[0]) is not None
    )


def validate_output_key(key: str, score_type: ScoreType) -> str:
    """Return `key` if it can hold a score of `score_type`; otherwise raise UsageError."""
    if get_score_type(key) != score_type or "." in key:
        raise UsageError(
            f'`into` takes {score_type.name} or {score_type.name}_TAG, not "{key}", '
            f"because later commands infer the scale from the key (reserved tags: {', '.join(_RESERVED_TAGS)})"
        )
    return key


def get_derived_keys(key: str) -> list[str]:
    """Return the keys that describe the score under `key`, such as vad_words."""
    return [f"{key}_{suffix}" for suffix in DERIVED_KEY_SUFFIXES]


def get_gold_scale(dimension: str) -> Scale:
    """Return the default scale of gold values for `dimension`."""
    return VAD.scale if dimension in VAD.dimensions else BE.scale


def validate_gold_scale(columns: Mapping[str, Array], parameter_name: str) -> None:
    """Raise DataError if gold values that lie within our scales are more likely on another one.

    Args:
        columns: The gold values by dimension, each of shape (records,), with NaN where there is none.
        parameter_name: The parameter by which the user states the scale.
    """
    ratings = {name: columns[name][~np.isnan(columns[name])] for name in DIMENSION_ORDER if name in columns}
    for score_type, names in ((VAD, VAD.dimensions), (BE, AAM.dimensions)):
        present = [ratings[name] for name in names if name in ratings]
        values, record_count = np.concatenate([[], *present]), max(map(len, present), default=0)
        if not values.any():
            continue
        magnitude, valences = np.abs(values).max(), ratings.get("valence", np.zeros(0))
        if score_type is BE:
            is_suspect = magnitude <= 1 or (magnitude <= 10 and record_count >= _MIN_RATINGS_FOR_SIGN)
        elif len(valences) >= _MIN_RATINGS_FOR_SIGN and valences.min() >= 0:
            is_suspect, values = True, valences
        else:
            is_suspect = magnitude <= 1 and record_count >= _MIN_RATINGS_FOR_RANGE
        if is_suspect:
            label = "emotions" if score_type is BE else "ratings"
            raise DataError(
                f"the gold {label} only span {values.min():g}..{values.max():g}, "
                f"so their scale may not be {score_type.scale}; give it with {parameter_name} "
                f"({score_type.scale.low:g},{score_type.scale.high:g} confirms ours)"
            )


def round_scores(values: Array, low: float = -np.inf, high: float = np.inf) -> FloatArray:
    """Return `values`, of any shape, clipped to `low`..`high` and rounded to DECIMALS places, with ties upwards."""
    result = np.array(values, np.float64, order="C")
    round_in_place(result.ravel(), 10.0**DECIMALS, low, high)
    return result


def get_top_emotions(values: FloatArray, dimensions: Sequence[str], threshold: float = 0.0) -> list[str | None]:
    """Return the strongest emotion of each row of `values`, which has shape (records, len(dimensions)).

    The label is "neutral" if the maximum is zero or below `threshold`, and None if it is NaN.
    """
    columns = [column for column, name in enumerate(dimensions) if name not in {"positive", "negative"}]
    columns = columns or list(range(len(dimensions)))
    maxima = values[:, columns].max(axis=1)
    label_indices = np.where((maxima >= threshold) & (maxima > 0), values[:, columns].argmax(axis=1), -2)
    label_indices[np.isnan(maxima)] = -1
    candidates = np.array([*(dimensions[column] for column in columns), NEUTRAL, None])
    labels: list[str | None] = candidates[label_indices].tolist()
    return labels


def get_polarity(emotion: str | None) -> str | None:
    """Return "positive" or "negative" for `emotion`. "neutral" and None are returned unchanged."""
    if emotion is None or emotion == NEUTRAL:
        return emotion
    return "positive" if emotion in POSITIVE_EMOTIONS else "negative"


def sort_dimensions(dimensions: Iterable[str]) -> list[str]:
    """Return the distinct `dimensions`: the built-in ones in DIMENSION_ORDER, then the others by name."""
    names = set(dimensions)
    return [name for name in DIMENSION_ORDER if name in names] + sorted(names.difference(DIMENSION_ORDER))


def sort_score_keys(keys: Iterable[str]) -> list[str]:
    """Return the distinct `keys`, ordered by score type and then by name."""
    score_types = [*SCORE_TYPES.values(), None]
    return sorted(set(keys), key=lambda key: (score_types.index(get_score_type(key)), key))
