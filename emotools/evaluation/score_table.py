"""The columns of one score, or of the gold values, with their scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from emotools.arrays import Array
from emotools.errors import DataError
from emotools.evaluation.columns import Columns
from emotools.scales import DIMENSION_ORDER, LABEL, VAD, Scale, get_gold_scale, get_top_emotions, sort_dimensions


@dataclass
class ScoreTable:
    """Predictions or gold values: a column of shape (records,) for each dimension, and optionally one under LABEL."""

    name: str
    columns: Columns
    scale: Scale | None = None

    @property
    def row_count(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def select_rows(self, rows: Array | slice) -> ScoreTable:
        """Return the table with only `rows`."""
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    def get_labels(self) -> Array | None:
        """Return the label column, else each row's top emotion, or None if there are no labels or emotions."""
        emotions = sort_dimensions(name for name in self.columns if name not in VAD.dimensions)
        if LABEL in self.columns or not emotions:
            return self.columns.get(LABEL)
        return np.array(get_top_emotions(np.column_stack([self.columns[name] for name in emotions]), emotions), object)


def get_shared_dimensions(system: ScoreTable, gold: ScoreTable) -> list[str]:
    """Return the sorted numeric dimensions that both tables have."""
    return sort_dimensions((system.columns.keys() & gold.columns.keys()) - {LABEL})


def resolve_gold_scale(dimension: str, gold: ScoreTable, system: ScoreTable) -> Scale | None:
    """Return the stated scale of `gold`, else the default of `dimension`. A custom one defaults to that of `system`."""
    return gold.scale or (get_gold_scale(dimension) if dimension in DIMENSION_ORDER else system.scale)


def select_rated_columns(systems: Sequence[ScoreTable], gold: ScoreTable) -> Columns:
    """Return the gold columns of each family (VAD or emotions) that shares a dimension with one of `systems`."""
    families = {name in VAD.dimensions for system in systems for name in get_shared_dimensions(system, gold)}
    return {name: column for name, column in gold.columns.items() if (name in VAD.dimensions) in families}


def make_no_shared_dimension_error(systems: Sequence[ScoreTable], gold: ScoreTable) -> DataError:
    """Return the error that lists the dimensions of each table."""
    listings = (
        f"{table.name} has: {', '.join(sort_dimensions(table.columns)) or 'only nulls'}" for table in (gold, *systems)
    )
    return DataError(
        f"no score shares a dimension with the gold values ({'; '.join(listings)}); "
        "check `pred`, `gold`, `dimension` and `metrics`"
    )
