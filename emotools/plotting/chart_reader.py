"""From records of any supported type to a chart."""

from dataclasses import dataclass

from emotools.evaluation.score_columns import GoldReader, PredictionReader, ScoreColumns
from emotools.evaluation.score_table import ScoreTable, get_shared_dimensions
from emotools.plotting.chart_builder import ChartType, build_chart, select_chart
from emotools.plotting.chart_spec import Chart
from emotools.plotting.row_columns import read_shift_columns, read_statistics_columns
from emotools.records.batch import Record
from emotools.scales import LABEL
from emotools.scorer_ids import get_scorer_key, require_single_scorer


def _is_grouped_by_scorer(columns: ScoreColumns, key: str) -> bool:
    scorer_fields = {prefix + get_scorer_key(key) for prefix in ("", "by_")}
    return not any(scorer_fields.isdisjoint(names or ()) for names in set(columns.extra.get("group_fields", [()])))


@dataclass(frozen=True)
class ChartReader:
    """Reads scored records, or the rows of emo-stats or emo-shift, and builds their chart."""

    prediction_reader: PredictionReader
    gold_reader: GoldReader
    chart_type: ChartType | None = None  # None for the first type that fits the input
    allow_mixed_scorers: bool = False

    def read_columns(self, records: list[Record]) -> ScoreColumns:
        """Return the columns of a batch; those of `row_columns` are in `extra`. Raises RecordError."""
        if records and {"term", "contribution"} <= records[0].keys():
            return ScoreColumns(len(records), extra=read_shift_columns(records))
        if records and {"n", "missing"} <= records[0].keys():
            # In these rows KEY_emotion holds shares, not a label.
            rows = [{key: value for key, value in row.items() if not key.endswith(f"_{LABEL}")} for row in records]
            columns = ScoreColumns.from_records(rows, self.prediction_reader)
            columns.extra = read_statistics_columns(records, columns.predictions)
            return columns
        return ScoreColumns.from_records(records, self.prediction_reader, self.gold_reader)

    def build_chart(self, columns: ScoreColumns) -> Chart:
        """Return the chart of the concatenated results of `read_columns`. Raises DataError."""
        reader, rows = self.prediction_reader, columns.extra
        gold = ScoreTable("gold", columns.gold, self.gold_reader.scale)
        score_tables = [
            ScoreTable(key, {name: column for name, column in table.items() if name != LABEL}, reader.get_scale(key))
            for key, table in columns.predictions.items()
        ]
        chart_type, scores = select_chart(self.chart_type, rows, score_tables, gold)
        if not self.allow_mixed_scorers and not _is_grouped_by_scorer(columns, scores.name):
            require_single_scorer(scores.name, columns.scorer_ids.get(scores.name, ()))
        if chart_type == "gold":
            self.gold_reader.check_scale({name: gold.columns[name] for name in get_shared_dimensions(scores, gold)})
        return build_chart(chart_type, rows, scores, gold, has_explicit_dimensions=bool(reader.dimensions.names))
