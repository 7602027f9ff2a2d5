"""Accumulate the sums of each group from batches of columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import IntArray
from emotools.evaluation.groups import Group, factorize_values
from emotools.scorer_ids import get_scorer_key, require_single_scorer, require_version_1_compatible
from emotools.statistics.clusters import (
    NO_CLUSTER,
    SPLIT_ID,
    ClusterCells,
    ClusterStore,
    hash_cluster_values,
    make_cells,
)
from emotools.statistics.sums import (
    ColumnsByKey,
    StatisticKey,
    Sums,
    SumTable,
    compute_record_terms,
    get_numeric_keys,
    get_scorer_ids,
    sum_by_group,
)

NO_CLUSTERING = "none"


@dataclass(frozen=True)
class StatisticsSettings:
    """How records are grouped and clustered. Partials store these fields and merge only if they are equal."""

    by: list[str] = field(default_factory=list)
    every: str | None = None
    tz: str = "UTC"
    cluster: str | None = None  # a path, NO_CLUSTERING, or None for split_id in groups with several source texts

    @property
    def group_fields(self) -> list[str]:
        """The names of a group's values in a result row."""
        return [*self.by, *["period"] * bool(self.every)]

    @property
    def cluster_path(self) -> str | None:
        return None if self.cluster == NO_CLUSTERING else self.cluster or SPLIT_ID


class BatchTerms(NamedTuple):
    """The contribution of each record of a batch."""

    groups: list[Group]  # in order of first appearance
    group_ids: IntArray
    terms: Sums
    cluster_ids: IntArray


def compute_batch_terms(
    settings: StatisticsSettings,
    record_count: int,
    scores: ColumnsByKey,
    group_columns: Sequence[Sequence[Any]] = (),
    *,
    scorer_ids: Mapping[str, list[str | None]] | None = None,
    cluster_values: Sequence[Any] | None = None,
) -> BatchTerms:
    """Convert columns of `record_count` values to terms.

    `scores` and `scorer_ids` are as in `compute_record_terms`. `group_columns` has a column for each of
    `settings.group_fields`, and `cluster_values` is the column at `settings.cluster_path`, if there is one; both hold
    values as `read_group_column` returns them.
    """
    groups, group_ids = factorize_values(zip(*group_columns, strict=True) if group_columns else [()] * record_count)
    if cluster_values is None:
        cluster_ids = np.full(record_count, NO_CLUSTER)
    else:
        cluster_ids = hash_cluster_values(cluster_values, nulls_are_independent=settings.cluster_path == SPLIT_ID)
    return BatchTerms(groups, group_ids, compute_record_terms(scores, record_count, scorer_ids), cluster_ids)


class BatchSums(NamedTuple):
    """A batch reduced to one row for each of `groups`; small enough to return from a worker process."""

    groups: list[Group]
    sums: Sums
    clustered_sums: Sums  # the numeric sums of the records that are in a cluster
    cells: Iterable[ClusterCells]  # group ids are indices into `groups`


def reduce_batch(batch: BatchTerms) -> BatchSums:
    """Return the sums by group and by cluster."""
    groups, group_ids, terms, cluster_ids = batch
    sums = sum_by_group(terms, group_ids, len(groups)) if groups else {}
    is_clustered = cluster_ids != NO_CLUSTER
    if not is_clustered.any():
        return BatchSums(groups, sums, {}, [])
    clustered_sums = {statistic: sums[statistic] for statistic in get_numeric_keys(sums)}
    if not is_clustered.all():
        clustered_terms = {statistic: terms[statistic] * is_clustered[:, None] for statistic in clustered_sums}
        clustered_sums = sum_by_group(clustered_terms, group_ids, len(groups))
    return BatchSums(groups, sums, clustered_sums, [make_cells(terms, cluster_ids, group_ids)])


def check_scorer_ids(
    statistics: Iterable[StatisticKey], by: Sequence[str], version_1_files: Mapping[str, str] | None = None
) -> None:
    """Raise DataError if a score key has incompatible scorer ids and `by` does not separate them.

    `version_1_files` maps each score key that includes version 1 data to the name of a file with such data.
    """
    for key, scorer_ids in get_scorer_ids(statistics).items():
        if get_scorer_key(key) not in by:
            require_single_scorer(key, scorer_ids)
            if version_1_files and key in version_1_files:
                require_version_1_compatible(key, scorer_ids[0], version_1_files[key])


class GroupAccumulator:
    """The sums of all groups. Memory grows with the groups, and not with the records or clusters."""

    def __init__(self, settings: StatisticsSettings, *, allow_mixed_scorers: bool = False) -> None:
        self.settings = settings
        self.index_by_group: dict[Group, int] = {}  # in order of first appearance
        self.clusters = ClusterStore()
        self.version_1_files: dict[str, str] = {}  # as in `check_scorer_ids`
        self._allow_mixed_scorers = allow_mixed_scorers
        self._sums, self._clustered_sums = SumTable(), SumTable()

    def add_batch(self, batch: BatchSums) -> None:
        """Add the result of `reduce_batch`. Raise DataError if that mixes scorers."""
        indices = self.index_by_group
        rows = np.array([indices.setdefault(group, len(indices)) for group in batch.groups], np.int64)
        self._sums.add_rows(rows, batch.sums)
        if not self._allow_mixed_scorers:
            check_scorer_ids(self._sums.columns, self.settings.by, self.version_1_files)
        if self.settings.cluster_path:
            self._clustered_sums.add_rows(rows, batch.clustered_sums)
            for cells in batch.cells:
                self.clusters.add_cells(cells._replace(group_ids=rows[cells.group_ids]))

    def get_sums(self) -> Sums:
        """Return one row for each group, in order of first appearance."""
        return self._sums.get_sums(len(self.index_by_group))

    def get_clustered_sums(self) -> Sums:
        """Return the part of `get_sums` that is in clusters; statistics without such a part are absent."""
        return self._clustered_sums.get_sums(len(self.index_by_group))
