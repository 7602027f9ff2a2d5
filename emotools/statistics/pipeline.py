"""From batches or partials to result rows: the steps that emo-stats and `emotools.stats` share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from emotools.statistics.accumulators import BatchSums, GroupAccumulator
from emotools.statistics.config import StatisticsConfig
from emotools.statistics.grouping import describe_case_variants
from emotools.statistics.partials import PartialMerger, make_content_id
from emotools.statistics.report import build_report, count_missing
from emotools.statistics.rolling import RollingWindow, WindowBatch
from emotools.statistics.rows import Row, RowBatch
from emotools.streams.source import Source


def iterate_window_rows(config: StatisticsConfig, batches: Iterable[WindowBatch]) -> Iterator[RowBatch]:
    """Yield the rows that each of `batches` completes, and then those at the end of each series."""
    assert config.window
    rolling = RollingWindow(
        config.settings, int(config.window), min_n=config.min_n or 0, allow_mixed_scorers=config.allow_mixed_scorers
    )
    yield from map(rolling.add_batch, batches)
    yield from rolling.flush_rows()


@dataclass(frozen=True)
class GroupSummary:
    """The sums of a whole input, and the ids of that input for a partial."""

    config: StatisticsConfig
    accumulator: GroupAccumulator
    content_ids: Sequence[str]

    def list_warnings(self) -> list[str]:
        """Return a warning for each group field whose values look like typos of each other."""
        groups, by = self.accumulator.index_by_group, self.accumulator.settings.by
        warnings = (describe_case_variants(path, (group[index] for group in groups)) for index, path in enumerate(by))
        return list(filter(None, warnings))

    def count_nulls(self) -> int:
        """Return the number of records that lack the first score."""
        return int(count_missing(self.accumulator.get_sums()).sum()) if self.accumulator.index_by_group else 0

    def build_rows(self) -> list[Row]:
        """Return a row for each group. Raise DataError if `compare` names no group."""
        config = self.config
        return build_report(self.accumulator, compare=config.compare, window=config.window, min_n=config.min_n or 0)


def summarize_batches(config: StatisticsConfig, batches: Iterable[tuple[BatchSums, int]]) -> GroupSummary:
    """Add up the (sums, input checksum) of each batch. Raise DataError if scorers mix."""
    accumulator, checksum = GroupAccumulator(config.settings, allow_mixed_scorers=config.allow_mixed_scorers), 0
    for batch_sums, batch_checksum in batches:
        accumulator.add_batch(batch_sums)
        checksum += batch_checksum
    return GroupSummary(config, accumulator, [make_content_id(checksum)])


def merge_partials(config: StatisticsConfig, sources: Sequence[Source]) -> GroupSummary:
    """Add up the partials in `sources`, of which there is at least one. Raise DataError if they are incompatible."""
    merger = PartialMerger(config.explicit_settings, config.allow_mixed_scorers)
    for source in sources:
        accumulator = merger.add_file(source)
    config.validate_report_options(accumulator.settings)
    return GroupSummary(config, accumulator, list(merger.file_by_content_id))
