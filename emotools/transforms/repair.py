"""The repair of Buechel and Hahn (2016), section 3.3: for each dimension, the regression line from score to gold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.errors import DataError, UsageError
from emotools.evaluation.columns import Columns
from emotools.evaluation.cross_validation import FOLD_COUNT, compute_rmse, make_folds
from emotools.evaluation.metrics import has_label
from emotools.evaluation.score_columns import GoldReader, PredictionReader, ScoreColumns
from emotools.evaluation.score_table import (
    ScoreTable,
    get_shared_dimensions,
    make_no_shared_dimension_error,
    resolve_gold_scale,
    select_rated_columns,
)
from emotools.scales import LABEL, NEUTRAL, Scale, round_scores
from emotools.scorer_ids import (
    REPAIR_LABEL,
    append_transform,
    build_scorer_id,
    compute_digest,
    require_fitted_scorer,
    require_single_scorer,
)
from emotools.storage import StoredFormat

REPAIR_FILE = StoredFormat("emotools-repair", 2, "emo-repair fit")
_MIN_PAIRS = 3


class LinearFit(NamedTuple):
    """The field names are keys in a repair file."""

    slope: float
    intercept: float
    n: int
    rmse_before: float
    rmse_after: float  # cross-validated


def _solve_least_squares(scores: FloatArray, gold: FloatArray) -> tuple[float, float]:
    centered = scores - scores.mean()
    slope = float((centered * gold).sum() / (centered**2).sum()) if np.ptp(scores) else 0.0
    return slope, float(gold.mean() - slope * scores.mean())


def _fit_line(scores: FloatArray, gold: FloatArray, scale: Scale, field_label: str, seed: int) -> LinearFit:
    mask = ~np.isnan(scores) & ~np.isnan(gold)
    scores, gold = scores[mask], gold[mask]
    if len(scores) < _MIN_PAIRS or not np.ptp(scores):
        raise DataError(f"{field_label}: a repair needs at least {_MIN_PAIRS} rated records whose scores differ")
    held_out = np.empty(len(scores))
    for fold in make_folds(len(scores), FOLD_COUNT, seed):
        slope, intercept = _solve_least_squares(scores[~fold], gold[~fold])
        held_out[fold] = slope * scores[fold] + intercept
    slope, intercept = _solve_least_squares(scores, gold)
    return LinearFit(
        round(slope, 10),
        round(intercept, 10),
        len(scores),
        compute_rmse(scores, gold),
        compute_rmse(held_out.clip(*scale), gold),
    )


@dataclass
class Repair:
    """The regression lines of one score, by dimension. A repaired score keeps its scale."""

    scale: Scale
    lines: dict[str, LinearFit]
    scorer_ids: tuple[str, ...] = ()  # of the scores that it was fitted on

    @property
    def transform_id(self) -> str:
        return build_scorer_id(REPAIR_LABEL, compute_digest({name: line[:2] for name, line in self.lines.items()}))

    @classmethod
    def fit(cls, system: ScoreTable, gold: ScoreTable, seed: int = 0, scorer_ids: Iterable[str] = ()) -> Repair:
        """Fit a line for each dimension that `system` shares with `gold`. `seed` determines the folds."""
        if system.scale is None:
            raise UsageError(f"a repair needs the scale of {system.name}; give `scale` LO,HI")
        lines = {}
        for name in get_shared_dimensions(system, gold):
            targets = (resolve_gold_scale(name, gold, system) or system.scale).convert(gold.columns[name], system.scale)
            lines[name] = _fit_line(system.columns[name], targets, system.scale, f"{system.name}.{name}", seed)
        return cls(system.scale, lines, tuple(sorted(scorer_ids)))

    def apply(self, columns: Mapping[str, Array]) -> Columns:
        """Return the repaired `columns`, each of shape (records,).

        A dimension without a line is unchanged. A label becomes the top repaired emotion, unless it is neutral or None.
        """
        repaired = {name: column for name, column in columns.items() if name != LABEL}
        for name in repaired.keys() & self.lines.keys():
            line = self.lines[name]
            repaired[name] = round_scores((line.slope * repaired[name] + line.intercept).clip(*self.scale))
        if LABEL in columns:
            old_labels, new_labels = columns[LABEL], ScoreTable("", repaired).get_labels()
            keep_mask = (old_labels == NEUTRAL) | ~has_label(old_labels)
            repaired[LABEL] = old_labels if new_labels is None else np.where(keep_mask, old_labels, new_labels)
        return repaired

    def extend_scorer_ids(
        self, key: str, scorer_ids: Sequence[str | None], file_name: str, *, allow_mixed_scorers: bool
    ) -> list[str]:
        """Return the id of each repaired score, given that of its raw score.

        Unless `allow_mixed_scorers`, an id that the repair was not fitted on raises a DataError that names `key` and
        `file_name`.
        """
        new_ids = {}
        for scorer_id in dict.fromkeys(scorer_ids):
            if not allow_mixed_scorers:
                require_fitted_scorer(key, scorer_id, self.scorer_ids, file_name)
            new_ids[scorer_id] = append_transform(scorer_id, self.transform_id)
        return list(map(new_ids.__getitem__, scorer_ids))

    def to_stored(self) -> dict[str, Any]:
        """Return the entry of this score in a repair file."""
        dimensions = {name: line._asdict() for name, line in self.lines.items()}
        return {"scale": list(self.scale), "scorers": list(self.scorer_ids), "dimensions": dimensions}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Repair:
        """Invert `to_stored`. Raise LookupError, TypeError or ValueError for invalid content."""
        lines = {name: LinearFit(**line) for name, line in stored["dimensions"].items()}
        if not lines:
            raise ValueError("a repair must have at least one dimension")
        if not np.isfinite([line[:2] for line in lines.values()]).all():
            raise ValueError("slope and intercept must be finite")
        return cls(Scale.parse(stored["scale"]), lines, tuple(map(str, stored.get("scorers", ()))))


def fit_repairs(
    columns: ScoreColumns,
    prediction_reader: PredictionReader,
    gold_reader: GoldReader,
    seed: int,
    *,
    allow_mixed_scorers: bool,
) -> dict[str, Repair]:
    """Return a repair for each score in `columns` that shares a dimension with the gold values, by its key.

    The readers supply the scales. Raise DataError for mixed scorers, a doubtful gold scale, or no shared dimension.
    """
    systems, gold = prediction_reader.build_tables(columns.predictions), gold_reader.build_table(columns.gold)
    gold_reader.check_scale(select_rated_columns(systems, gold))
    repairs = {}
    for system in systems:
        if get_shared_dimensions(system, gold):
            if not allow_mixed_scorers:
                require_single_scorer(system.name, columns.scorer_ids[system.name])
            repairs[system.name] = Repair.fit(system, gold, seed, columns.scorer_ids[system.name])
    if not repairs:
        raise make_no_shared_dimension_error(systems, gold)
    return repairs


def serialize_repairs(repairs: Mapping[str, Repair]) -> bytes:
    """Return the content of the repair file for `repairs` by score key."""
    return REPAIR_FILE.to_json({"scores": {key: repair.to_stored() for key, repair in repairs.items()}})


def load_repairs(path: str) -> dict[str, Repair]:
    """Return the repairs in the file at `path`, by score key."""
    with REPAIR_FILE.open_json(path) as stored:
        return {key: Repair.from_stored(repair) for key, repair in stored["scores"].items()}
