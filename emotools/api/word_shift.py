"""`emotools.shift`: the terms that make two groups of texts differ."""

from collections.abc import Iterable, Mapping
from datetime import date
from itertools import chain, islice
from typing import Any, get_args

import numpy as np

from emotools.api.columns import Texts, convert_to_list, is_missing, iterate_text_batches
from emotools.api.executor import TextExecutor
from emotools.errors import DataError, UsageError
from emotools.evaluation.groups import read_group_column
from emotools.scoring.config import ScorerConfig
from emotools.statistics.group_shift import BatchSides, GroupShift, ShiftConfig
from emotools.statistics.periods import PeriodParser, PeriodUnit
from emotools.validation import validate_choice


class _TextShift(GroupShift):
    def __init__(self, config: ShiftConfig, scorer_config: ScorerConfig, groups: Iterable[Any]) -> None:
        super().__init__(config, scorer_config)
        self._remaining_groups = iter(groups)

    def read_batch(self, texts: list[str]) -> tuple[list[str], BatchSides]:
        return texts, self.assign_sides(list(islice(self._remaining_groups, len(texts))))


def _convert_to_json_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = (value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item()
    return None if is_missing(value) else value.isoformat() if isinstance(value, date) else value


def _format_group_name(group: Any) -> str:
    """Return `group` as a user would type it on the command line."""
    value = _convert_to_json_value(group)
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _read_groups(groups: Any, every: PeriodUnit | None, tz: str | None, time_format: str | None) -> list[Any]:
    if isinstance(groups, str | bytes | Mapping) or hasattr(groups, "columns") or not isinstance(groups, Iterable):
        raise UsageError("`groups` must be one column with a value for each text, such as frame['team']")
    # tolist() would turn nanosecond times into integers.
    values = list(map(_convert_to_json_value, groups if type(groups) is np.ndarray else convert_to_list(groups)))
    if every is not None:
        validate_choice(every, "`every`", get_args(PeriodUnit))
        return PeriodParser(every, tz or "UTC", time_format).parse_periods(values)
    if tz or time_format:
        raise UsageError("`tz` and `time_format` need `every`, the length of a period")
    return read_group_column([{"groups": value} for value in values], "groups")


def shift(
    texts: Texts,
    groups: Iterable[Any],
    from_group: Any,
    to_group: Any,
    *,
    dimension: str = ShiftConfig.dimension,
    top: int = ShiftConfig.top,
    reference: float | None = None,
    every: PeriodUnit | None = None,
    tz: str | None = None,
    time_format: str | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Return the rows of emo-shift, whose contributions sum to the mean of `to_group` minus that of `from_group`.

    Args:
        texts: A column of texts.
        groups: The group of each text or, with `every`, its time.
        from_group: The baseline group or period.
        to_group: The group or period to compare with it.
        dimension: The dimension to compare, such as "arousal" or "anger".
        top: The number of terms with a row of their own; 0 for all. A last row sums the other terms.
        reference: The value from which term values are measured; by default halfway between the two means.
        every: The length of a period.
        tz: The time zone of the periods; by default UTC.
        time_format: The strptime format of ambiguous times.
        **options: The options of `emotools.vad`.
    """
    config = ShiftConfig(_format_group_name(from_group), _format_group_name(to_group), dimension, top, reference)
    scorer_config = ScorerConfig.from_options(options)
    group_column = _read_groups(groups, every, tz, time_format)
    text_column = list(chain.from_iterable(iterate_text_batches(texts)))
    if len(text_column) != len(group_column):
        raise DataError(f"there are {len(text_column)} texts and {len(group_column)} groups; give one for each text")
    group_shift = _TextShift(config, scorer_config, group_column)
    for batch in group_shift.pipeline.iterate_outputs(group_shift, TextExecutor(), text_column):
        group_shift.add_batch(batch)
    group_shift.validate_groups("period" if every else "group")
    return group_shift.build_rows()
