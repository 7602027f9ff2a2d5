"""Compare two groups of texts by their terms: the body of emo-shift and `emotools.shift`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import IntArray
from emotools.errors import DataError, UsageError, quote_value
from emotools.evaluation.groups import factorize_values, matches_group_name
from emotools.scoring.config import ScorerConfig
from emotools.scoring.factory import load_dimension_scorer
from emotools.scoring.pipeline import ScoringPipeline
from emotools.statistics.grouping import make_unknown_group_error
from emotools.statistics.word_shift import FROM, NEITHER, TO, TermShares, WordShift, compute_term_shares
from emotools.validation import validate_number
from emotools.weighted_mean import WeightedTerms

_MAX_SAMPLED_GROUPS = 100


@dataclass(frozen=True)
class ShiftConfig:
    """The names of the two groups, the dimension to compare, and the arguments of `WordShift.build_rows`."""

    from_group: str
    to_group: str
    dimension: str = "valence"
    top: int = 30
    reference: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "dimension", str(self.dimension).lower())
        validate_number(self.top, "`top`", minimum=0, is_integer=True)
        if self.reference is not None:
            validate_number(self.reference, "`reference`")
        if self.from_group == self.to_group:
            raise UsageError(
                f"`from_group` and `to_group` are both {quote_value(self.to_group)}; name two different groups"
            )


class BatchSides(NamedTuple):
    """The side of the comparison that each text of a batch is on."""

    sides: IntArray  # FROM, TO or NEITHER for each text
    sampled_groups: list[Any]  # some of the batch's distinct groups, for messages


class BatchShift(NamedTuple):
    """The partial result of one batch."""

    shares: TermShares
    distinct_sides: list[int]
    sampled_groups: list[Any]


class GroupShift:
    """Loads the scorer and sums the batches of one comparison. A subclass supplies the `read_batch` stage."""

    def __init__(self, config: ShiftConfig, scorer_config: ScorerConfig) -> None:
        if scorer_config.model == "neural":
            raise UsageError("a shift needs a value for each word, which the neural model lacks; omit `model`")
        self.config = config
        self.pipeline = ScoringPipeline(load_dimension_scorer(scorer_config, config.dimension), scorer_config)
        self.sampled_groups: set[Any] = set()
        self._present_sides: set[int] = set()
        self._word_shift = WordShift()

    def _get_side(self, group: Any) -> int:
        if matches_group_name(group, self.config.from_group):
            return FROM
        return TO if matches_group_name(group, self.config.to_group) else NEITHER

    def assign_sides(self, groups: Sequence[Any]) -> BatchSides:
        """Return the context of a batch, given each text's group as `read_group_column` returns it."""
        distinct_groups, indices = factorize_values(groups)
        sides = np.array(list(map(self._get_side, distinct_groups)), np.int64)
        return BatchSides(sides[indices], distinct_groups[:_MAX_SAMPLED_GROUPS])

    def build_output(self, terms: WeightedTerms, context: BatchSides) -> BatchShift:
        """Return the partial result of a batch. The totals do not change, so a worker process can call this."""
        scorer = self.pipeline.scorer
        shares = compute_term_shares(terms, scorer.kind, scorer.dimensions.index(self.config.dimension), context.sides)
        return BatchShift(shares, np.unique(context.sides).tolist(), context.sampled_groups)

    def add_batch(self, batch: BatchShift) -> None:
        """Add a result of `build_output` to the totals."""
        self._word_shift.add_shares(batch.shares)
        self._present_sides.update(batch.distinct_sides)
        if len(self.sampled_groups) < _MAX_SAMPLED_GROUPS:
            self.sampled_groups.update(batch.sampled_groups)

    def validate_groups(self, field: str) -> None:
        """Raise DataError if a group is absent or has no scored text. `field` names the source of the groups."""
        for side, parameter in ((FROM, "from_group"), (TO, "to_group")):
            name = getattr(self.config, parameter)
            if side not in self._present_sides:
                raise make_unknown_group_error(f"`{parameter}`", name, field, self.sampled_groups)
            if not self._word_shift.text_sums[side, 0]:
                raise DataError(f"no text of {quote_value(name)} has a score, so it has no mean to compare")

    def compute_means(self) -> dict[str, float]:
        """Return the mean score of each group, by name."""
        means = self._word_shift.compute_means().round(4).tolist()
        return {self.config.from_group: means[FROM], self.config.to_group: means[TO]}

    def build_rows(self, *, with_labels: bool = True) -> list[dict[str, Any]]:
        """Return the result rows. `with_labels` adds the dimension and the group names to each."""
        config = self.config
        labels = {"dimension": config.dimension, "from_group": config.from_group, "to_group": config.to_group}
        rows = self._word_shift.build_rows(config.top, config.reference)
        return [row | labels for row in rows] if with_labels else rows
