"""Assign records to groups and periods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from emotools.errors import DataError, UsageError, quote_value
from emotools.evaluation.columns import get_field_values
from emotools.evaluation.groups import decode_group_value, get_sort_key, read_group_column
from emotools.records.batch import Record
from emotools.records.fields import RequiredField
from emotools.statistics.periods import PeriodParser, PeriodUnit
from emotools.validation import validate_choice

MAX_LISTED_GROUPS = 20


@dataclass
class GroupReader:
    """Reads the fields `by`, and the period of the field `time`. See PeriodParser for the other parameters."""

    by: list[str] | None = None
    time: str | None = None
    every: PeriodUnit | None = None
    tz: str | None = None
    time_format: str | None = None

    def __post_init__(self) -> None:
        if self.every is not None:
            validate_choice(self.every, "`every`", get_args(PeriodUnit))
        self.every = self.every or ("day" if self.time else None)

    @property
    def paths(self) -> list[str]:
        return self.by or []

    @property
    def fields(self) -> list[str]:
        """The names of a group's values in a result row."""
        return [*self.paths, *["period"] * bool(self.every)]

    @cached_property
    def _period_parser(self) -> PeriodParser:
        return PeriodParser(self.every or "day", self.tz or "UTC", self.time_format)

    def validate_time_options(self) -> None:
        """Raise UsageError unless periods can be read from records with these options."""
        if not self.time and (self.every or self.time_format or self.tz):
            raise UsageError("`every`, `tz` and `time_format` need `time`, the field that holds the time")
        self._period_parser.parse_periods([])

    def get_required_fields(self) -> list[RequiredField]:
        """Validate the time options, and return the fields that the records must have."""
        self.validate_time_options()
        time_fields = [RequiredField(self.time, hint="check `time`")] if self.time else []
        return [RequiredField(path, hint="check `by`") for path in self.paths] + time_fields

    def read(self, records: Sequence[Record]) -> list[list[Any]]:
        """Return a column for each of `fields`. Raise RecordError for an invalid value."""
        columns = [read_group_column(records, path) for path in self.paths]
        if self.time:
            columns.append(self._period_parser.parse_periods(get_field_values(records, self.time)))
        return columns


def describe_case_variants(field: str, values: Iterable[Any]) -> str | None:
    """Return a warning if two `values` differ only in letter case or a final full stop.

    They stay separate groups, because ids are case-sensitive, but in a typed column one is probably a typo.
    """
    first_variants: dict[str, str] = {}
    for value in sorted(value for value in set(values) if isinstance(value, str)):
        if (other := first_variants.setdefault(value.casefold().rstrip("."), value)) != value:
            return (
                f"{field} has both {quote_value(other)} and {quote_value(value)}, which are taken as different groups"
            )
    return None


def make_unknown_group_error(parameter: str, name: str, field: str, values: set[Any]) -> DataError:
    """Return the error for a `parameter` whose group `name` is not among the `values` of `field`."""
    known_names = [str(decode_group_value(value)) for value in sorted(values - {None}, key=get_sort_key)]
    listing = ", ".join(known_names[:MAX_LISTED_GROUPS]) + ", ..." * (len(known_names) > MAX_LISTED_GROUPS)
    return DataError(f"no record has {field} {quote_value(name)} (there are: {listing or 'none'}); check {parameter}")
