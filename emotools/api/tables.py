"""Read scores, scorer ids and gold values from results, dicts of columns, data frames and lists of dicts.

A flat table has a column for each dimension, such as `valence`. A nested table has the keys of the commands' records,
such as `vad` or `gold.valence`. Both are validated by the readers that the commands use.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from types import NoneType
from typing import Any

import numpy as np

from emotools.api.columns import Result, Table, convert_to_list, is_missing
from emotools.errors import DataError, UsageError
from emotools.evaluation.columns import ColumnValues
from emotools.evaluation.score_columns import (
    GoldReader,
    PredictionReader,
    ScoreColumns,
    find_score_keys,
    read_scorer_ids,
)
from emotools.records.batch import Record
from emotools.scales import AAM, BE, DIMENSION_ORDER, LABEL, VAD, Scale, ScoreType, get_score_type
from emotools.scorer_ids import get_scorer_key

_STANDARD_COLUMNS = frozenset({*DIMENSION_ORDER, LABEL})
_DETAIL_COLUMNS = ("polarity", "why", "words_total", "words_matched")
_UNTYPED_KEY = "scores"  # names a flat table whose scale is not that of vad, be or aam


def _convert_scalar(value: Any) -> Any:
    return None if is_missing(value) else value.item() if isinstance(value, np.generic) else value


def list_score_columns(names: Iterable[str]) -> list[str]:
    """Return those column `names` of a Result that hold a dimension or the label."""
    return [name for name in names if name not in _DETAIL_COLUMNS and not name.endswith(("_sd", "_scorer"))]


class InputTable:
    """The columns of an API argument, by case-insensitive name. `parameter_name` names the argument in errors."""

    def __init__(self, table: Table, parameter_name: str) -> None:
        self.parameter_name = parameter_name
        self.result = table if isinstance(table, Result) else None
        titles = (
            table if isinstance(table, Mapping) else getattr(table, "column_names", getattr(table, "columns", None))
        )
        if titles is None:
            rows = list(map(_convert_scalar, convert_to_list(table))) if np.iterable(table) else [table]
            if not all(isinstance(row, Mapping | None) for row in rows):
                raise self.make_layout_error()
            keys = dict.fromkeys(key for row in rows for key in row or ())
            titles = table = {key: [row.get(key) if row else None for row in rows] for key in keys}
        self._columns = {str(title): table[title] for title in titles}
        self._title_by_name = {title.strip().lower(): title for title in self._columns}
        row_counts = {len(column) if hasattr(column, "__len__") else None for column in self._columns.values()}
        if len(row_counts) != 1 or (row_count := row_counts.pop()) is None:
            raise self.make_layout_error()
        self.row_count = row_count

    def make_layout_error(self) -> DataError:
        """Return the error for an argument that is not a table of scores."""
        return DataError(
            f"`{self.parameter_name}` must be columns of one length, named such as valence, joy or emotion"
        )

    @property
    def names(self) -> Collection[str]:
        """The lower-case column names."""
        return self._title_by_name.keys()

    def get_values(self, name: str) -> ColumnValues:
        """Return the column with the lower-case `name`, with None or NaN for every kind of missing value."""
        column = self._columns[self._title_by_name[name]]
        if hasattr(column, "__array__"):
            array = np.asanyarray(column)
            if type(array) is np.ndarray and array.ndim == 1 and array.dtype.kind in "fiu":
                return array.astype(np.float64)
        return list(map(_convert_scalar, convert_to_list(column)))

    def has_field(self, path: str) -> bool:
        """Return whether the table is nested at `path`, or has the labels of that score."""
        key = path.partition(".")[0].lower()
        return any(name.partition(".")[0] in {key, f"{key}_{LABEL}"} for name in self.names)

    def find_nested_keys(self, requested_keys: Sequence[str], default_keys: Iterable[str] = ()) -> list[str]:
        """Return the keys of the nested scores to read, or an empty list for a flat table.

        Without `requested_keys`, these are the `default_keys` that are present, or else every vad, be and aam key.
        """
        if requested_keys:
            return list(requested_keys) if any(map(self.has_field, requested_keys)) else []
        if self.result or not _STANDARD_COLUMNS.isdisjoint(self.names):
            return []
        return list(filter(self.has_field, default_keys)) or find_score_keys([dict.fromkeys(self._columns)])

    def to_records(self, paths: Sequence[str]) -> list[Record]:
        """Return a record for each row, with the fields whose names start with the first component of a path."""
        prefixes = tuple(path.partition(".")[0].lower() for path in paths)
        records: list[Record] = [{} for _ in range(self.row_count)]
        for name, title in self._title_by_name.items():
            if name.startswith(prefixes):
                for record, value in zip(records, convert_to_list(self._columns[title]), strict=True):
                    # A table cannot tell an absent field, such as KEY_raw, from a null one.
                    if (scalar := _convert_scalar(value)) is not None:
                        record[title] = scalar
        return records

    def get_scorer_types(self) -> dict[str, ScoreType]:
        """Return the score type of each KEY_scorer column, by its name."""
        stems = {name: name.removesuffix("_scorer") for name in self.names if name.endswith("_scorer")}
        return {name: score_type for name, stem in stems.items() if (score_type := get_score_type(stem))}

    def get_scorer_ids(self, key: str, *, is_nested: bool) -> list[str | None]:
        """Return the scorer id of each row's score. A flat table may have it under any tag of the type of `key`."""
        names = [name for name in self.names if name == get_scorer_key(key).lower()]
        if not names and not is_nested:
            names = [name for name, other in self.get_scorer_types().items() if get_score_type(key) in {None, other}]
        if len(names) > 1:
            raise UsageError(f"`scores` has the scorer ids {', '.join(names)}; name its key with `pred`")
        if not names:
            return [self.result.scorer_id if self.result else None] * self.row_count
        return read_scorer_ids([{get_scorer_key(key): value} for value in self.get_values(names[0])], key)


def _infer_score_key(table: InputTable, dimensions: Collection[str], scale: Scale | None) -> str:
    """The key under which the commands would find the selected `dimensions` of a flat table."""
    if table.result:
        return table.result.kind.name
    scorer_types = set(table.get_scorer_types().values())
    candidates: Sequence[ScoreType]
    if not set(dimensions).isdisjoint(VAD.dimensions):
        candidates = [VAD]
    elif set(dimensions).isdisjoint(AAM.dimensions) and set(dimensions) != {LABEL}:
        candidates = list(scorer_types) if len(scorer_types) == 1 else []
    elif set(table.names).issuperset(AAM.dimensions) or scorer_types - {VAD} == {AAM}:
        candidates = [AAM, BE]
    else:
        candidates = [BE, AAM]
    return next((candidate.name for candidate in candidates if scale in {None, candidate.scale}), _UNTYPED_KEY)


def read_flat_scores(
    table: InputTable, reader: PredictionReader, custom_dimensions: Collection[str] = ()
) -> tuple[ScoreColumns, PredictionReader]:
    """Read a flat table as one score, under the key of `reader` or else an inferred one.

    Returns:
        The standard columns and the `custom_dimensions` (for a Result, all dimensions), and the reader for that key.
    """
    if table.result:
        names = list_score_columns(table.names)
        reader = replace(reader, scale=table.result.kind.scale)
    else:
        names = [name for name in table.names if name in _STANDARD_COLUMNS or name in custom_dimensions]
    if not names:
        raise table.make_layout_error()
    if len(reader.keys) > 1:
        raise UsageError(f"`scores` has none of the keys {', '.join(reader.keys)}; check `pred`")
    selected_names = [name for name in names if name == LABEL or reader.dimensions.includes(name)]
    [key] = reader.keys or [_infer_score_key(table, selected_names, reader.scale)]
    reader = replace(reader, keys=[key])
    if table.result and reader.get_scale(key) != table.result.kind.scale:
        raise UsageError(f"`scores` is a {table.result.kind.name} score and cannot have the key {key}; check `pred`")
    predictions = {key: reader.parse_columns(key, {name: table.get_values(name) for name in selected_names})}
    scorer_ids = {key: set(filter(None, table.get_scorer_ids(key, is_nested=False)))}
    return ScoreColumns(table.row_count, predictions, scorer_ids=scorer_ids), reader


def flatten_gold(table: InputTable, reader: GoldReader) -> InputTable:
    """Return the gold values as a flat table, whether `table` is flat or has the field `gold`."""
    if _STANDARD_COLUMNS.isdisjoint(table.names) and all(map(table.has_field, reader.paths)):
        return InputTable(reader.read(table.to_records(reader.paths)), table.parameter_name)
    return table


def _is_numeric(values: ColumnValues) -> bool:
    return isinstance(values, np.ndarray) or set(map(type, values)) <= {int, float, NoneType}


def _have_equal_values(first: InputTable, second: InputTable, name: str) -> bool:
    first_values, second_values = (list(map(_convert_scalar, table.get_values(name))) for table in (first, second))
    return first_values == second_values


def find_custom_dimensions(scores: InputTable, gold: InputTable) -> list[str]:
    """Return the numeric columns of flat `scores` that `gold` rates or uses as labels, other than the standard ones.

    A column with equal values in both tables is a join key such as `id`, unless that is true of every shared column.
    """
    labels = gold.get_values(LABEL) if LABEL in gold.names else ()
    label_names = {label.strip().lower() for label in labels if isinstance(label, str)}
    names = [
        name
        for name in scores.names
        if name not in _STANDARD_COLUMNS
        and (name in gold.names or name in label_names)
        and _is_numeric(scores.get_values(name))
    ]
    join_keys = [name for name in names if name in gold.names and _have_equal_values(scores, gold, name)]
    shared_names = [name for name in (*names, *_STANDARD_COLUMNS) if name in scores.names and name in gold.names]
    if join_keys and all(_have_equal_values(scores, gold, name) for name in shared_names):
        return names
    return [name for name in names if name not in join_keys]
