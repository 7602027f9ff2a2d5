"""Read predictions, gold values and scorer ids from records into validated columns."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

import numpy as np

from emotools.arrays import Array
from emotools.errors import RecordError, UsageError
from emotools.evaluation.columns import (
    Columns,
    ColumnValues,
    concatenate_columns,
    get_field_values,
    parse_label_column,
    parse_number_column,
    transpose_objects,
    validate_range,
)
from emotools.evaluation.score_table import ScoreTable
from emotools.number_parsing import parse_number
from emotools.records.batch import Record
from emotools.scales import (
    AAM,
    DIMENSION_ORDER,
    LABEL,
    NEUTRAL,
    Scale,
    get_gold_scale,
    get_key_scale,
    get_score_type,
    sort_score_keys,
    validate_gold_scale,
)
from emotools.scorer_ids import get_scorer_key, require_single_scorer

_KNOWN_LABELS = frozenset({*AAM.dimensions, NEUTRAL})  # any other word in a numeric field is an error


@lru_cache(maxsize=4096)
def _get_score_key(field_name: str) -> str | None:
    key = field_name.partition(".")[0].removesuffix(f"_{LABEL}")
    return key if get_score_type(key) else None


def find_score_keys(records: Iterable[Record]) -> list[str]:
    """Return the sorted vad, be and aam keys for which `records` have a score or a label."""
    return sort_score_keys(filter(None, map(_get_score_key, set(chain.from_iterable(records)))))


def read_scorer_ids(records: Sequence[Record], key: str) -> list[str | None]:
    """Return the scorer id of each record's score under `key`, or None where it has none."""
    values = map(dict.get, records, repeat(get_scorer_key(key)))
    return [value or None if type(value) is str else None for value in values]


def _is_metadata(value: Any) -> bool:
    if isinstance(value, dict | list | bool):
        return True
    with suppress(RecordError):
        parse_number(value, "")
        return False
    return isinstance(value, str) and value.strip()[:1].isalpha()


def _read_values_by_dimension(records: Sequence[Record], path: str, default_dimension: str) -> dict[str, list[Any]]:
    last_component = path.rpartition(".")[2].strip().lower()
    values = get_field_values(records, path)
    if last_component in (*DIMENSION_ORDER, LABEL):
        return transpose_objects(values, last_component)
    if str in set(map(type, values)):
        values = [{LABEL: value} if str(value).strip().lower() in _KNOWN_LABELS else value for value in values]
    return transpose_objects(values, default_dimension)


@dataclass(frozen=True)
class DimensionFilter:
    """The dimensions to read, and the one that a bare number measures."""

    names: Sequence[str] = ()  # lower-case; empty for all
    default: str = "valence"

    @classmethod
    def from_names(cls, names: Sequence[str]) -> DimensionFilter:
        """Select `names`. A bare number measures the first."""
        return cls([name.lower() for name in names], names[0].lower()) if names else cls()

    def includes(self, name: str) -> bool:
        """Return whether the lower-case dimension `name` is selected."""
        return not self.names or name in self.names


@dataclass(frozen=True)
class PredictionReader:
    """Reads scores and their labels."""

    keys: Sequence[str] = ()  # empty for every vad, be and aam key
    scale: Scale | None = None  # of the keys whose name implies none
    dimensions: DimensionFilter = field(default_factory=DimensionFilter)

    def get_scale(self, key: str) -> Scale | None:
        """Return the scale of the score under `key`, if it is known."""
        return get_key_scale(key) or self.scale

    def validate_scale(self) -> None:
        """Raise UsageError if `scale` is set but is the scale of none of `keys`."""
        if self.scale and self.scale not in map(self.get_scale, self.keys):
            raise UsageError("`scale` is for another tool's score; name that with `pred`")

    def build_tables(self, predictions: Mapping[str, Columns]) -> list[ScoreTable]:
        """Return the result of `read` as a table for each score."""
        return [ScoreTable(key, columns, self.get_scale(key)) for key, columns in predictions.items()]

    def parse_columns(self, key: str, values_by_dimension: Mapping[str, ColumnValues]) -> Columns:
        """Return the selected dimensions and the labels of the score `key`. Raise RecordError for an invalid value."""
        hint = (
            "another tool's score needs a key of its own, `pred` and `scale`" if get_key_scale(key) else "check `scale`"
        )
        columns = {}
        for name, values in values_by_dimension.items():
            field_label = f'"{key}.{name}"'
            if name == LABEL:
                columns[name] = parse_label_column(values, field_label)
            elif self.dimensions.includes(name):
                numbers = parse_number_column(values, field_label)
                columns[name] = validate_range(numbers, self.get_scale(key), field_label, hint)
        return columns

    def read(self, records: Sequence[Record]) -> dict[str, Columns]:
        """Return the columns of each score by its key. A score that is null in every record has no columns."""
        field_names = set(chain.from_iterable(records))
        predictions = {}
        for key in self.keys or find_score_keys([dict.fromkeys(field_names)]):
            values_by_dimension = _read_values_by_dimension(records, key, self.dimensions.default)
            if f"{key}_{LABEL}" in field_names:
                values_by_dimension[LABEL] = get_field_values(records, f"{key}_{LABEL}")
            predictions[key] = self.parse_columns(key, values_by_dimension)
        return predictions


@dataclass(frozen=True)
class GoldReader:
    """Reads gold ratings and labels."""

    paths: Sequence[str] = ("gold",)
    scale: Scale | None = None  # None for the default scale of each dimension
    dimensions: DimensionFilter = field(default_factory=DimensionFilter)

    def parse_columns(self, path: str, values_by_dimension: Mapping[str, ColumnValues]) -> Columns:
        """Return the selected dimensions and the labels of the field `path`. Raise RecordError for an invalid value."""
        columns = {}
        for name, values in values_by_dimension.items():
            field_label = f'"{path}"' if path.lower().endswith(name) else f'"{path}.{name}"'
            if name == LABEL:
                columns[name] = parse_label_column(values, field_label)
            elif name in DIMENSION_ORDER and self.dimensions.includes(name):
                numbers, scale = parse_number_column(values, field_label), self.scale or get_gold_scale(name)
                columns[name] = validate_range(numbers, scale, field_label, "give `gold_scale`")
            elif self.dimensions.includes(name):
                # A custom key of a gold object may hold metadata instead of ratings.
                if not isinstance(values, np.ndarray):
                    values = [None if _is_metadata(value) else value for value in values]
                columns[name] = parse_number_column(values, field_label)
        return columns

    def read(self, records: Sequence[Record]) -> Columns:
        """Return the gold columns by dimension, on the scale of the input."""
        columns: Columns = {}
        for path in self.paths:
            columns |= self.parse_columns(path, _read_values_by_dimension(records, path, self.dimensions.default))
        return columns

    def build_table(self, columns: Columns) -> ScoreTable:
        """Return the result of `read` as a table."""
        return ScoreTable(", ".join(self.paths), columns, self.scale)

    def check_scale(self, columns: Mapping[str, Array]) -> None:
        """Raise DataError if no scale is stated and `columns` suggest another one than the default."""
        if not self.scale and not all(map(get_key_scale, self.paths)):
            validate_gold_scale(columns, "`gold_scale`")

    def convert_to_default_scales(self, columns: Mapping[str, Array]) -> Columns:
        """Return `columns` with VAD ratings on -4..4 and all other ratings on 0..100."""
        return {
            name: self.scale.convert(column, get_gold_scale(name)) if self.scale and name != LABEL else column
            for name, column in columns.items()
        }


def read_rater_columns(records: Sequence[Record], path: str, dimensions: DimensionFilter) -> dict[str, Columns]:
    """Return each rater's ratings by dimension. `path` holds a list, or an object keyed by rater."""
    panels = []
    for value in get_field_values(records, path):
        if not isinstance(value, list | dict) and value not in (None, ""):
            raise RecordError(f'"{path}" must be a list with an entry for each rater')
        panels.append({str(index): item for index, item in enumerate(value)} if type(value) is list else value or {})
    return {
        rater: {
            name: parse_number_column(values, f'"{path}.{rater}.{name}"')
            for name, values in transpose_objects(ratings, dimensions.default).items()
            if name != LABEL and dimensions.includes(name)
        }
        for rater, ratings in transpose_objects(panels, "").items()
    }


def _concatenate_tables(parts: Sequence[tuple[int, Mapping[str, Columns]]]) -> dict[str, Columns]:
    return {
        key: concatenate_columns([(row_count, tables.get(key, {})) for row_count, tables in parts])
        for key in sort_score_keys(key for _, tables in parts for key in tables)
    }


@dataclass
class ScoreColumns:
    """The columns of `record_count` records. Each has the shape (record_count,), with NaN or None for null."""

    record_count: int
    predictions: dict[str, Columns] = field(default_factory=dict)  # by score key, then by dimension or LABEL
    gold: Columns = field(default_factory=dict)  # by dimension or LABEL
    raters: dict[str, Columns] = field(default_factory=dict)  # by rater, then by dimension
    extra: Columns = field(default_factory=dict)  # anything else that the caller reads, such as texts or groups
    scorer_ids: dict[str, set[str]] = field(default_factory=dict)  # the distinct ids of each key of `predictions`

    @classmethod
    def from_records(
        cls,
        records: Sequence[Record],
        prediction_reader: PredictionReader | None = None,
        gold_reader: GoldReader | None = None,
        *,
        extra: Columns | None = None,
    ) -> ScoreColumns:
        """Read the predictions with their scorer ids and the gold values, each if it has a reader."""
        predictions = prediction_reader.read(records) if prediction_reader else {}
        return cls(
            len(records),
            predictions,
            gold_reader.read(records) if gold_reader else {},
            extra=extra or {},
            scorer_ids={key: set(filter(None, read_scorer_ids(records, key))) for key in predictions},
        )

    @classmethod
    def concatenate(cls, batches: Iterable[ScoreColumns]) -> ScoreColumns:
        """Concatenate the columns of `batches`, and sort the score keys."""
        parts = [batch for batch in batches if batch.record_count]
        predictions = _concatenate_tables([(part.record_count, part.predictions) for part in parts])
        return cls(
            sum(part.record_count for part in parts),
            predictions,
            concatenate_columns([(part.record_count, part.gold) for part in parts]),
            _concatenate_tables([(part.record_count, part.raters) for part in parts]),
            concatenate_columns([(part.record_count, part.extra) for part in parts]),
            {key: set().union(*(part.scorer_ids.get(key, ()) for part in parts)) for key in predictions},
        )

    def require_unmixed_scorers(self, group_fields: Sequence[str] = ()) -> None:
        """Raise DataError if a score has several scorer ids and `group_fields` do not separate them."""
        for key, scorer_ids in sorted(self.scorer_ids.items()):
            if get_scorer_key(key) not in group_fields:
                require_single_scorer(key, scorer_ids)
