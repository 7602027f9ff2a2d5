"""The options that select predictions and gold values, and the collection of their columns from the input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from emotools.cli.context import CommandContext
from emotools.cli.options import Dimensions, Gold, GoldScale, Pred, PredScale, parse_list_option
from emotools.errors import DataError
from emotools.evaluation.score_columns import (
    DimensionFilter,
    GoldReader,
    PredictionReader,
    ScoreColumns,
    find_score_keys,
)
from emotools.records.batch import Batch, Record
from emotools.records.fields import RequiredField
from emotools.scales import LABEL, Scale


class _RequiredScore(RequiredField):
    """Any vad, be or aam key."""

    def __init__(self) -> None:
        super().__init__("vad", hint="pipe the text through emo-vad, emo-be or emo-aam, or name a score with --pred")
        self.field_label = "score"

    def is_met_by(self, record: Record) -> bool:
        return bool(find_score_keys([record]))


@dataclass
class PredictionOptions:
    """The options that select the scores to read."""

    pred: Pred = None
    scale: PredScale = None
    dimension: Dimensions = None

    @property
    def keys(self) -> list[str]:
        return parse_list_option(self.pred)

    def get_required_fields(self) -> list[RequiredField]:
        """Validate --scale, and return the score fields that the records must have."""
        self.create_reader().validate_scale()
        return [RequiredField(key, f"{key}_{LABEL}", hint="check --pred") for key in self.keys] or [_RequiredScore()]

    def create_reader(self) -> PredictionReader:
        """Return the reader for these options."""
        scale = Scale.parse(self.scale) if self.scale else None
        return PredictionReader(self.keys, scale, DimensionFilter.from_names(parse_list_option(self.dimension)))


@dataclass
class GoldOptions:
    """The options that select the gold values to read."""

    gold: Gold = None
    gold_scale: GoldScale = None

    @property
    def paths(self) -> list[str]:
        return parse_list_option(self.gold) or ["gold"]

    def get_required_fields(self) -> list[RequiredField]:
        """Return the gold fields that the records must have."""
        return [RequiredField(path, hint="name the gold values with --gold") for path in self.paths]

    def create_reader(self, dimension: Sequence[str] | None = None) -> GoldReader:
        """Return the reader for these options and the values of --dimension."""
        scale = Scale.parse(self.gold_scale) if self.gold_scale else None
        return GoldReader(self.paths, scale, DimensionFilter.from_names(parse_list_option(dimension)))


def collect_columns(
    context: CommandContext,
    read_columns: Callable[[list[Record]], ScoreColumns],
    required_fields: Sequence[RequiredField],
    *,
    has_groups: bool = False,
) -> ScoreColumns:
    """Concatenate the results of `read_columns` over the whole input. `has_groups` keeps long integers exact."""

    def read_batch(batch: Batch) -> ScoreColumns:
        if has_groups:
            batch.keep_long_integers()
        return batch.extract_columns(read_columns)

    return ScoreColumns.concatenate(context.map_batches(read_batch, required_fields))


def require_records(context: CommandContext) -> None:
    """Raise DataError if the input had no valid record."""
    if context.counts["read"] == context.counts["rejected"]:
        raise DataError(f"{context.sources[0].name}: the input has no valid record")
