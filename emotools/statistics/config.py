"""The options of emo-stats and `emotools.stats`, and their validation."""

from dataclasses import dataclass, field
from typing import Any

from emotools.errors import UsageError
from emotools.evaluation.score_columns import PredictionReader
from emotools.statistics.accumulators import StatisticsSettings
from emotools.statistics.grouping import GroupReader
from emotools.validation import validate_number

MAX_WINDOW, MAX_MIN_N = 10**9, 10**15


@dataclass(frozen=True)
class StatisticsConfig:
    """What to compute. Raises UsageError for options that are invalid, alone or together."""

    group_reader: GroupReader = field(default_factory=GroupReader)
    prediction_reader: PredictionReader = field(default_factory=PredictionReader)
    cluster: str | None = None
    compare: str | None = None
    window: int | None = None
    min_n: int | None = None
    allow_mixed_scorers: bool = False
    partial: bool = False  # the output is sums instead of rows
    merge: bool = False  # the input is partials instead of records

    def __post_init__(self) -> None:
        if self.window is not None:
            validate_number(self.window, "`window`", 1, MAX_WINDOW, is_integer=True)
        if self.min_n is not None:
            validate_number(self.min_n, "`min_n`", 0, MAX_MIN_N, is_integer=True)
        if self.partial and (self.compare or self.window or self.min_n):
            raise UsageError("`partial` keeps sums only; give `compare`, `window` and `min_n` later, with `merge`")
        if self.merge:
            self._reject_record_options()
        else:
            self.group_reader.validate_time_options()
            self.validate_report_options(self.settings)

    def _reject_record_options(self) -> None:
        groups, predictions = self.group_reader, self.prediction_reader
        options = {"pred": predictions.keys, "scale": predictions.scale, "dimension": predictions.dimensions.names}
        for name, value in (options | {"time": groups.time, "time_format": groups.time_format}).items():
            if value:
                raise UsageError(
                    f"`{name}` applies to records, and `merge` reads partials; give it where those are made"
                )

    def validate_report_options(self, settings: StatisticsSettings) -> None:
        """Raise UsageError unless `compare` and `window` apply to `settings`, which partials may have supplied."""
        if self.window and not settings.every and (self.compare or self.merge):
            other = "compare" if self.compare else "merge"
            raise UsageError(f"`window` goes with `{other}` only over periods")
        if self.compare and not settings.group_fields:
            raise UsageError("`compare` needs groups; give `by` or `time`")

    @property
    def explicit_settings(self) -> dict[str, Any]:
        """The fields of StatisticsSettings that the user has set."""
        groups = self.group_reader
        options = {"by": groups.paths, "every": groups.every, "tz": groups.tz, "cluster": self.cluster}
        return {name: value for name, value in options.items() if value}

    @property
    def settings(self) -> StatisticsSettings:
        return StatisticsSettings(**self.explicit_settings)

    @property
    def has_record_windows(self) -> bool:
        """Whether there is a row for each record instead of each group."""
        return bool(self.window and not self.merge and not self.group_reader.every)
