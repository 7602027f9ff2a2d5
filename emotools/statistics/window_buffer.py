"""The records that unfinished rolling windows still need, for all groups in one set of columns."""

from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array, BoolArray, IntArray
from emotools.statistics.sums import Sums, resize_column


class WindowRecords(NamedTuple):
    """Columns with one row for each record."""

    terms: Sums
    group_ids: IntArray
    series_indices: IntArray  # the index among the records of the group
    input_indices: IntArray
    cluster_ids: IntArray
    chapters: Array

    def select_rows(self, rows: IntArray) -> WindowRecords:
        """Return the records at the indices `rows`."""
        terms = {statistic: column.take(rows, axis=0) for statistic, column in self.terms.items()}
        return WindowRecords(terms, *(column[rows] for column in self[1:]))


def _write_slots(column: Array, slots: IntArray, values: Any, capacity: int) -> Array:
    column = resize_column(column, capacity).astype(np.result_type(column, values), copy=False)
    column[slots] = values
    return column


class WindowBuffer:
    """Records stay in their slots until removed, so a batch copies only the records of its own groups."""

    def __init__(self) -> None:
        empty = np.zeros(0, np.int64)
        self._records = WindowRecords({}, empty, empty, empty, empty, np.zeros(0, object))
        self._is_used = np.zeros(0, bool)

    def add_records(self, records: WindowRecords) -> None:
        """Store `records`. A statistic that a record lacks is zero."""
        record_count, capacity = len(records.group_ids), len(self._is_used)
        if (required_capacity := np.count_nonzero(self._is_used) + record_count) > capacity:
            capacity = int(required_capacity) * 3 // 2
        self._is_used = resize_column(self._is_used, capacity)
        slots = np.flatnonzero(~self._is_used)[:record_count]
        self._is_used[slots] = True
        terms = {statistic: column[:0] for statistic, column in records.terms.items()} | self._records.terms
        self._records = WindowRecords(
            {key: _write_slots(column, slots, records.terms.get(key, 0), capacity) for key, column in terms.items()},
            *(
                _write_slots(column, slots, values, capacity)
                for column, values in zip(self._records[1:], records[1:], strict=True)
            ),
        )

    def get_records(self, is_selected: BoolArray) -> tuple[WindowRecords, IntArray]:
        """Return the records of the groups in the mask `is_selected`, sorted by group and index, and their slots."""
        slots = np.flatnonzero(self._is_used & is_selected[self._records.group_ids])
        slots = slots[np.lexsort((self._records.input_indices[slots], self._records.group_ids[slots]))]
        return self._records.select_rows(slots), slots

    def remove_records(self, slots: IntArray) -> None:
        """Free `slots` for later records."""
        self._is_used[slots] = False
