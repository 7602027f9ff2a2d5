"""Read batches of records into the terms of the statistics."""

from itertools import repeat

import numpy as np

from emotools.evaluation.groups import factorize_values, read_group_column
from emotools.evaluation.score_columns import find_score_keys, read_scorer_ids
from emotools.records.batch import Batch, Record
from emotools.records.fields import RequiredField
from emotools.scorer_ids import remove_repair
from emotools.statistics.accumulators import BatchSums, BatchTerms, compute_batch_terms, reduce_batch
from emotools.statistics.clusters import SPLIT_ID
from emotools.statistics.config import StatisticsConfig
from emotools.statistics.ordering import CHAPTER
from emotools.statistics.partials import compute_input_checksum
from emotools.statistics.projection import ScoreProjection
from emotools.statistics.rolling import WindowBatch
from emotools.statistics.sums import ColumnsByKey


def _read_scorer_ids(records: list[Record], key: str) -> list[str | None]:
    scorer_ids = read_scorer_ids(records, key)
    if key.partition(".")[0].endswith("_raw"):
        return [scorer_id and remove_repair(scorer_id) for scorer_id in scorer_ids]
    return scorer_ids


def read_chapters(records: list[Record]) -> list[object]:
    """Return each record's chapter, or None."""
    return list(map(dict.get, records, repeat(CHAPTER)))


class StatisticsReader:
    """Reads the fields that `config` names. It keeps no results, so it may run in worker processes."""

    def __init__(self, config: StatisticsConfig) -> None:
        self._config, self._settings = config, config.settings

    def get_required_fields(self) -> list[RequiredField]:
        """Return the group, time and cluster fields that the records must have."""
        path = self._settings.cluster and self._settings.cluster_path
        cluster_fields = [RequiredField(path, hint="check `cluster`")] if path else []
        return self._config.group_reader.get_required_fields() + cluster_fields

    def create_projection(self) -> ScoreProjection:
        """Return a parser for the fields that this reader uses."""
        config = self._config
        paths = [config.group_reader.time, self._settings.cluster_path, CHAPTER if config.has_record_windows else None]
        return ScoreProjection([*filter(None, paths), *self._settings.by, *config.prediction_reader.keys])

    def _has_clusters(self, records: list[Record]) -> bool:
        if self._settings.cluster is None:
            return any(map(dict.__contains__, records, repeat(SPLIT_ID)))
        return self._settings.cluster_path is not None

    def read_records(self, records: list[Record], scores: ColumnsByKey | None = None) -> BatchTerms:
        """Return the terms of `records`, with `scores` in place of their own if given. Raises RecordError."""
        group_columns = self._config.group_reader.read(records)
        if scores is None:
            scores = self._config.prediction_reader.read(records)
        cluster_path = self._settings.cluster_path if self._has_clusters(records) else None
        return compute_batch_terms(
            self._settings,
            len(records),
            scores,
            group_columns,
            scorer_ids={key: _read_scorer_ids(records, key) for key in scores},
            cluster_values=read_group_column(records, cluster_path) if cluster_path else None,
        )

    def _read_terms(self, batch: Batch) -> BatchTerms:
        if self._settings.by or self._settings.cluster:
            batch.keep_long_integers()
        return batch.extract_columns(self.read_records)

    def read_sums(self, batch: Batch) -> tuple[BatchSums, int]:
        """Return the sums of the valid records and, for a partial, their checksum. Invalid records leave `batch`."""
        sums = reduce_batch(self._read_terms(batch))
        return sums, compute_input_checksum(batch.lines) if self._config.partial else 0

    def read_window_batch(self, batch: Batch) -> WindowBatch:
        """Return the valid records as the input of a rolling window. Invalid records leave `batch`."""
        terms = self._read_terms(batch)
        layouts, layout_ids = factorize_values(map(tuple, batch.records))
        explicit_keys = self._config.prediction_reader.keys
        layout_keys = [explicit_keys or find_score_keys([dict.fromkeys(layout)]) for layout in layouts]
        has_key = {
            key: np.array([key in keys for keys in layout_keys], bool)[layout_ids]
            for key in {statistic.score_key for statistic in terms.terms} - {""}
        }
        return WindowBatch(terms, read_chapters(batch.records), has_key)
