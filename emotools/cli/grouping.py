"""The options by which emo-stats and emo-shift put records into groups and periods."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from emotools.cli.context import CommandContext
from emotools.cli.options import By, parse_list_option
from emotools.statistics.grouping import GroupReader, describe_case_variants
from emotools.statistics.periods import PeriodUnit


@dataclass
class GroupingOptions(GroupReader):
    """The flags for the fields of `GroupReader`."""

    by: By = None
    time: Annotated[str | None, Option("--time", metavar="PATH", help="The field with each record's time.")] = None
    every: Annotated[PeriodUnit | None, Option("--every", help="The length of a period [day].")] = None
    tz: Annotated[
        str | None, Option("--tz", metavar="ZONE", help="The zone of the periods, and of times that name none [UTC].")
    ] = None
    time_format: Annotated[
        str | None, Option("--time-format", metavar="FORMAT", help="The format of ambiguous times, such as %d/%m/%Y.")
    ] = None

    def __post_init__(self) -> None:
        self.by = parse_list_option(self.by)
        super().__post_init__()


def warn_case_variants(context: CommandContext, field: str, values: Iterable[Any]) -> None:
    """Warn if two `values` of `field` look like typos of each other."""
    if message := describe_case_variants(field, values):
        context.warn(message)
