"""Summarise columns of scores by group and period."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from types import NoneType
from typing import Any

import numpy as np

from emotools.api.columns import Result, Table, convert_to_list, is_missing
from emotools.api.tables import list_score_columns
from emotools.errors import DataError, UsageError, quote_value
from emotools.evaluation.columns import Columns, parse_label_column, parse_number_column, validate_range
from emotools.evaluation.score_columns import PredictionReader, find_score_keys
from emotools.records.batch import Record
from emotools.scales import AAM, BE, LABEL, VAD, ScoreType
from emotools.scorer_ids import get_scorer_key
from emotools.statistics.accumulators import NO_CLUSTERING, BatchTerms, reduce_batch
from emotools.statistics.clusters import SPLIT_ID
from emotools.statistics.config import StatisticsConfig
from emotools.statistics.grouping import GroupReader
from emotools.statistics.ordering import CHAPTER
from emotools.statistics.periods import PeriodUnit
from emotools.statistics.pipeline import iterate_window_rows, summarize_batches
from emotools.statistics.reader import StatisticsReader, read_chapters
from emotools.statistics.rolling import WindowBatch

Column = str | Iterable[Any]  # a value for each record, or the name of a column of the scores

BATCH_SIZE = 10_000
_JSON_TYPES = frozenset({str, int, float, bool, dict, list, NoneType})


def _convert_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = str(value) if isinstance(value, np.datetime64) else value.item()
    if is_missing(value):
        return None
    return value if type(value) in _JSON_TYPES else str(value)


def _convert_column(column: Any) -> list[Any]:
    """Return JSON values. Dates and times become ISO 8601, so that `tz` applies to naive ones."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = np.where(np.isnat(column), np.array(None), column.astype(str))
    values = list(convert_to_list(column))
    return values if set(map(type, values)) <= _JSON_TYPES else list(map(_convert_value, values))


class _InputTable:
    """The scores as arrays, and the other columns in use as the fields of records."""

    def __init__(self, table: Table) -> None:
        if isinstance(table, Sequence) and all(isinstance(row, Mapping | NoneType) for row in table):
            names = dict.fromkeys(name for row in table for name in row or ())
            table = {name: [(row or {}).get(name) for row in table] for name in names} if table else {"vad": []}
        if not isinstance(table, Mapping) and not hasattr(table, "columns"):
            raise UsageError(f"`scores` must be a result, dict of columns or data frame, not {type(table).__name__}")
        titles: Any = getattr(table, "column_names", getattr(table, "columns", table))
        self._table, self._title_by_name = table, {str(title): title for title in titles}
        self._lengths: dict[str, int] = {}
        self._scores: dict[str, Columns] = {}
        self._fields: dict[str, list[Any]] = {}
        self._nested_keys = find_score_keys([self._title_by_name])
        for score_type, dimension_names in self._find_dimensions().items():
            if score_type.name not in self._nested_keys:
                self._scores[score_type.name] = {
                    name.lower(): self._parse_scores(name, score_type) for name in dimension_names
                }
        self.score_keys = [*self._scores, *self._nested_keys]
        if not self.score_keys:
            raise DataError(f"`scores` has no column named such as valence, joy or vad (it has: {self._list_names()})")
        scorer_keys = set(map(get_scorer_key, self.score_keys))
        for name in self._title_by_name:
            if name in {SPLIT_ID, CHAPTER, *scorer_keys} or find_score_keys([{name: None}]):
                self.add_field(name, name, "scores")
        if isinstance(table, Result) and table.scorer_id:
            self._fields.setdefault(get_scorer_key(table.kind.name), [table.scorer_id] * self._get_row_count())

    def _list_names(self) -> str:
        return ", ".join(self._title_by_name) or "no columns"

    def _get_row_count(self) -> int:
        return next(iter(self._lengths.values()))

    def _check_length(self, label: str, length: int) -> None:
        self._lengths[label] = length
        if length != self._get_row_count():
            raise DataError(f"{label} has {length} values, but {next(iter(self._lengths))} has {self._get_row_count()}")

    def _find_dimensions(self) -> dict[ScoreType, list[str]]:
        """Return the names of the dimension and label columns of each score type."""
        names = list(self._title_by_name)
        if isinstance(self._table, Result):
            return {self._table.kind: list_score_columns(names)}
        vad_names = [name for name in names if name.lower() in VAD.dimensions]
        emotion_names = [name for name in names if name.lower() in AAM.dimensions]
        emotion_type = BE if set(map(str.lower, emotion_names)) <= set(BE.dimensions) else AAM
        if emotion_names or not (vad_names or self._nested_keys):
            emotion_names += [name for name in names if name.lower() == LABEL]
        return {key: value for key, value in {VAD: vad_names, emotion_type: emotion_names}.items() if value}

    def _parse_scores(self, name: str, score_type: ScoreType) -> Any:
        values, label = _convert_column(self._table[self._title_by_name[name]]), f'"{score_type.name}.{name}"'
        self._check_length(f"`scores` column {quote_value(name)}", len(values))
        if name.lower() == LABEL:
            return parse_label_column(values, label)
        return validate_range(parse_number_column(values, label), score_type.scale, label, "convert it to that scale")

    def add_field(self, name: str, column: Column, parameter: str) -> str:
        """Give each record the field `name`, and return `name`. `parameter` is for errors."""
        if isinstance(column, str):
            if column not in self._title_by_name:
                raise DataError(
                    f"no column {quote_value(column)} (`scores` has: {self._list_names()}); check `{parameter}`"
                )
            column = self._table[self._title_by_name[column]]
        if isinstance(column, Mapping) or not (isinstance(column, Iterable) or hasattr(column, "__len__")):
            raise UsageError(f"`{parameter}` must be a column or the name of one, not {type(column).__name__}")
        self._fields[name] = _convert_column(column)
        self._check_length(f"`{parameter}` column {quote_value(name)}", len(self._fields[name]))
        return name

    def add_unlisted_field(self, column: Column, parameter: str) -> str:
        """Add a field that rows do not show, under an unused name, and return that name."""
        name = _get_column_name(column, parameter)
        if name == SPLIT_ID and parameter == "cluster":  # its nulls are independent records
            return self.add_field(name, column, parameter)
        while name in self._fields or name in {NO_CLUSTERING, SPLIT_ID, CHAPTER}:
            name += "_"
        return self.add_field(name, column, parameter)

    def iterate_batches(self, reader: StatisticsReader) -> Iterator[tuple[BatchTerms, list[Record]]]:
        """Yield the terms and the records of each batch."""
        row_count = self._get_row_count()
        for start in range(0, row_count, BATCH_SIZE):
            rows = slice(start, min(start + BATCH_SIZE, row_count))
            columns = [values[rows] for values in self._fields.values()]
            cells = zip(*columns, strict=True) if columns else repeat((), rows.stop - start)
            records = [dict(zip(self._fields, values, strict=True)) for values in cells]
            scores = {key: {name: a[rows] for name, a in arrays.items()} for key, arrays in self._scores.items()}
            if self._nested_keys:
                scores |= PredictionReader(self._nested_keys).read(records)
            yield reader.read_records(records, scores), records


def _get_column_name(column: Column, default: str) -> str:
    name = column if isinstance(column, str) else getattr(column, "name", None)
    return name if isinstance(name, str) and name else default


def stats(
    scores: Table,
    *,
    by: Column | Mapping[str, Column] | None = None,
    time: Column | None = None,
    every: PeriodUnit | None = None,
    tz: str | None = None,
    time_format: str | None = None,
    cluster: Column | None = None,
    compare: object = None,
    window: int | None = None,
    min_n: int | None = None,
    allow_mixed_scorers: bool = False,
) -> list[dict[str, Any]]:
    """Return the rows of emo-stats: counts, means, standard deviations and 95% intervals.

    A column has one value for each score, matched by position; a string names a column of `scores`.

    Args:
        scores: A result, a dict of columns, a data frame or a list of records. Its scores are columns such as valence
            or joy, or columns of objects such as vad. Its split_id, chapter and KEY_scorer count as in emo-stats.
        by: A column, which rows show under its name or as "group", or a dict of named columns.
        time: A column of times.
        every: The length of a period; "day" by default.
        tz: The time zone of the periods and of naive times; UTC by default.
        time_format: The format of ambiguous times, such as "%d/%m/%Y".
        cluster: A column whose equal values mark dependent records, or "none" to ignore split_id.
        compare: The reference group: a value of the first `by` column, or else a period.
        window: The size of a rolling window, in periods with `time` and otherwise in records.
        min_n: Omit rows with fewer scored records.
        allow_mixed_scorers: Accept scores of different scorers together.
    """
    table = _InputTable(scores)
    if not isinstance(by, Mapping):
        by = {} if by is None else {_get_column_name(by, "group"): by}
    paths = [table.add_field(str(name), column, "by") for name, column in by.items()]
    time_path = None if time is None else table.add_unlisted_field(time, "time")
    if cluster is not None and not (isinstance(cluster, str) and cluster == NO_CLUSTERING):
        cluster = table.add_unlisted_field(cluster, "cluster")
    config = StatisticsConfig(
        GroupReader(paths, time_path, every, tz, time_format),
        cluster=cluster,
        compare=None if compare is None else str(compare),
        window=window,
        min_n=min_n,
        allow_mixed_scorers=allow_mixed_scorers,
    )
    batches = table.iterate_batches(StatisticsReader(config))
    if config.has_record_windows:
        window_batches = (
            WindowBatch(terms, read_chapters(records), dict.fromkeys(table.score_keys, np.ones(len(records), bool)))
            for terms, records in batches
        )
        return [row for rows in iterate_window_rows(config, window_batches) for row in rows]
    summary = summarize_batches(config, ((reduce_batch(terms), 0) for terms, _ in batches))
    for message in summary.list_warnings():
        warnings.warn(message, stacklevel=2)
    return summary.build_rows()
