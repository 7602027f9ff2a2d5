"""From records or columns to the rows of emo-eval and `emotools.evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from emotools.arrays import Array
from emotools.evaluation.config import EvaluationConfig
from emotools.evaluation.evaluator import Row, compute_rater_agreement, evaluate_systems
from emotools.evaluation.groups import Group, factorize_values, get_sort_key, prepend_group, read_group_column
from emotools.evaluation.score_columns import (
    GoldReader,
    PredictionReader,
    ScoreColumns,
    find_score_keys,
    read_rater_columns,
)
from emotools.evaluation.score_table import ScoreTable, select_rated_columns
from emotools.records.batch import Record
from emotools.scales import get_score_type


@dataclass(frozen=True)
class Evaluation:
    """Which columns to read, and how to compare them."""

    config: EvaluationConfig
    prediction_reader: PredictionReader
    gold_reader: GoldReader
    group_fields: Sequence[str] = ()
    baseline: str | None = None  # the key of the score against which the others are tested
    raters_path: str | None = None
    allow_mixed_scorers: bool = False

    def read_columns(self, records: Sequence[Record]) -> ScoreColumns:
        """Return the columns of `records` that `build_report` needs. The group values are the extra columns."""
        reader = self.prediction_reader
        if self.baseline:
            reader = replace(reader, keys=[*(reader.keys or find_score_keys(records)), self.baseline])
        columns = ScoreColumns.from_records(records, reader, self.gold_reader)
        if self.raters_path:
            columns.raters = read_rater_columns(records, self.raters_path, reader.dimensions)
        columns.extra = {path: np.fromiter(read_group_column(records, path), object) for path in self.group_fields}
        return columns

    def _build_systems(self, columns: ScoreColumns) -> list[ScoreTable]:
        systems = self.prediction_reader.build_tables(columns.predictions)
        for system in systems:
            # A score that is null in every record still gets rows, which count the records as missing.
            if not system.columns and (score_type := get_score_type(system.name)):
                system.columns = dict.fromkeys(score_type.dimensions, np.full(columns.record_count, np.nan))
        return systems

    def _split_groups(self, columns: ScoreColumns) -> Sequence[tuple[Group, Array | slice]]:
        if not self.group_fields:
            return [((), slice(None))]
        groups, group_ids = factorize_values(zip(*(columns.extra[path] for path in self.group_fields), strict=True))
        indices = np.split(group_ids.argsort(kind="stable"), np.bincount(group_ids).cumsum()[:-1])
        return sorted(zip(groups, indices, strict=True), key=lambda pair: list(map(get_sort_key, pair[0])))

    def build_report(self, columns: ScoreColumns) -> list[Row]:
        """Return the rows of each group in sorted order. Raise DataError for mixed scorers or a doubtful gold scale."""
        if not self.allow_mixed_scorers:
            columns.require_unmixed_scorers(self.group_fields)
        systems, gold = self._build_systems(columns), self.gold_reader.build_table(columns.gold)
        raters = [ScoreTable(name, ratings) for name, ratings in columns.raters.items()]
        if self.config.depends_on_scale:
            self.gold_reader.check_scale(select_rated_columns(systems, gold))
        report: list[Row] = []
        for group, indices in self._split_groups(columns):
            rows = []
            if not self.raters_path or (systems and gold.columns):
                group_systems = [system.select_rows(indices) for system in systems]
                rows += evaluate_systems(group_systems, gold.select_rows(indices), self.config, self.baseline)
            if self.raters_path:
                group_raters = [rater.select_rows(indices) for rater in raters]
                rows += compute_rater_agreement(self.raters_path, group_raters, self.config)
            report += [prepend_group(self.group_fields, group, row) for row in rows]
        return report
