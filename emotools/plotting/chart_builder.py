"""Choose a chart type for the input, and build the chart from its columns."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from emotools.arrays import Array
from emotools.errors import DataError, UsageError
from emotools.evaluation.cross_validation import compute_pearson, compute_rmse
from emotools.evaluation.groups import factorize_values
from emotools.evaluation.score_table import ScoreTable, get_shared_dimensions, resolve_gold_scale
from emotools.plotting.chart_spec import MAX_SERIES, MIN_SAMPLE_SIZE, Chart, Estimates, Panel, Series
from emotools.scales import VAD, Scale, sort_dimensions

ChartType = Literal["series", "arc", "means", "shift", "plane", "gold"]
RowColumns = Mapping[str, Array]  # from plotting.row_columns; empty for scored records

MAX_PANELS, MAX_ROWS = 100, 300
_EXPECTED_INPUTS = {
    "series": "rows of emo-stats by period",
    "arc": "rows of emo-stats with a window of records",
    "means": "rows of emo-stats",
    "shift": "rows of emo-shift",
    "plane": "scores of valence and arousal",
    "gold": "scores and gold values of one dimension",
    None: "rows of emo-stats or emo-shift, or scores of valence and arousal, that are not all null",
}


def _format_axis_label(dimension: str, scale: Scale | None) -> str:
    return f"{dimension} ({scale.low:g} to {scale.high:g})" if scale else dimension


def _check_row_count(row_count: int) -> None:
    if row_count > MAX_ROWS:
        raise DataError(f"{row_count} rows are too many for one picture, which holds {MAX_ROWS}; draw fewer")


def _build_estimates(rows: RowColumns, scores: ScoreTable, dimension: str) -> Estimates:
    means, counts = scores.columns[dimension], rows[f"{scores.name} n"]
    bounds = [rows.get(f"{scores.name} {dimension} {bound}", np.full(len(means), np.nan)) for bound in ("low", "high")]
    values = np.column_stack([means, *bounds]).clip(*scores.scale or (-np.inf, np.inf))
    is_small_sample = counts < MIN_SAMPLE_SIZE
    values[is_small_sample | np.isnan(means)] = np.nan
    return Estimates(values, np.where(is_small_sample, means, np.nan), counts)


def _build_series(label: str, rows: RowColumns, group_rows: Array, estimates: Estimates) -> Series:
    """A missing period is a gap. A jump in a record index is not: it skips the records of other groups."""
    order = group_rows[rows["index"][group_rows].argsort(kind="stable")]
    gaps = np.flatnonzero((np.diff(rows["index"][order]) > 1) & ("period" in rows)) + 1
    x = rows.get("period", rows["index"])[order]
    columns = (np.insert(column[order], gaps, np.nan, axis=0) for column in estimates)
    return Series(label, np.insert(x, gaps, x[gaps]), Estimates(*columns))


def _find_chapter_starts(rows: RowColumns) -> list[tuple[float, str]]:
    order = rows["index"].argsort(kind="stable")
    chapters = rows["chapter"][order].tolist()
    return [
        (index, str(chapter))
        for index, chapter, previous in zip(rows["index"][order].tolist(), chapters, [None, *chapters], strict=False)
        if chapter not in (None, previous)
    ]


def _build_line_chart(rows: RowColumns, scores: ScoreTable, *, has_explicit_dimensions: bool) -> Chart:
    dimensions, (groups, group_ids) = sort_dimensions(scores.columns), factorize_values(rows["group"])
    if not has_explicit_dimensions and (dimensions[0] in VAD.dimensions or len(groups) > MAX_SERIES):
        dimensions = dimensions[:1]
    if len(groups) * len(dimensions) > MAX_PANELS:
        raise DataError(
            f"{len(groups)} groups are too many for one picture, which holds {MAX_PANELS} panels; draw fewer"
        )
    if not (has_index := ~np.isnan(rows["index"])).any():
        raise DataError("nothing to draw: every period or index is null; check the time field given to emo-stats")
    x_label, annotations = ("", []) if "period" in rows else ("position in the text", _find_chapter_starts(rows))
    neutral = 0.0 if scores.scale and scores.scale.low < 0 else None
    panels = []
    for dimension in dimensions:
        estimates, y_label = _build_estimates(rows, scores, dimension), _format_axis_label(dimension, scores.scale)
        all_series = [
            _build_series(group, rows, group_rows, estimates)
            for group_id, group in enumerate(groups)
            if len(group_rows := np.flatnonzero((group_ids == group_id) & has_index))
        ]
        if len(groups) > MAX_SERIES:
            panels += [
                Panel(series.label or "(empty)", x_label, y_label, neutral, [series], annotations)
                for series in all_series
            ]
        else:
            panels.append(Panel("", x_label, y_label, neutral, all_series, annotations))
    return Chart(panels, shares_y=len(groups) > MAX_SERIES and len(dimensions) == 1)


def _build_means_chart(rows: RowColumns, scores: ScoreTable) -> Chart:
    _check_row_count(len(rows["group"]))
    labels, neutral = [group or "all" for group in rows["group"]], 0.0 if scores.scale == VAD.scale else None
    panels = []
    for dimension in sort_dimensions(scores.columns):
        x_label, estimates = _format_axis_label(dimension, scores.scale), _build_estimates(rows, scores, dimension)
        panels.append(Panel("", x_label, "", neutral, row_labels=labels, estimates=estimates))
    return Chart(panels)


def _build_shift_chart(rows: RowColumns) -> Chart:
    _check_row_count(len(rows["term"]))
    dimension, from_group, to_group = (str(rows[name][0]) for name in ("dimension", "from_group", "to_group"))
    frequency_changes = np.where(np.isnan(rows["value"]), np.nan, rows["to_frequency"] - rows["from_frequency"])
    categories = [
        "all other terms" if change != change else f"more frequent in {to_group if change > 0 else from_group}"
        for change in frequency_changes
    ]
    bars, terms = np.nan_to_num(rows["contribution"]), list(map(str, rows["term"]))
    title = f"{dimension.capitalize()} of {to_group} minus {from_group}: {bars.sum():+.3f}"
    x_label = f"contribution to the difference in {dimension}"
    return Chart([Panel(title, x_label, "", 0.0, row_labels=terms, bars=bars, bar_categories=categories)])


def _stack_points(x: Array, y: Array) -> Array:
    return np.column_stack([x, y])[~np.isnan(x) & ~np.isnan(y)]


def _build_gold_chart(scores: ScoreTable, gold: ScoreTable) -> Chart:
    """Figure 2 of Buechel and Hahn (2016)."""
    if not scores.scale:
        raise UsageError(f"comparing {scores.name} with gold values requires its scale; give `scale=LO,HI`")
    panels = []
    for dimension in get_shared_dimensions(scores, gold):
        scale = resolve_gold_scale(dimension, gold, scores) or scores.scale
        points = _stack_points(scores.scale.convert(scores.columns[dimension], scale), gold.columns[dimension])
        label = _format_axis_label(dimension, scale)
        panel = Panel(f"n = {len(points):,}", f"predicted {label}", f"true {label}", points=points, limits=scale)
        if (r := compute_pearson(*points.T)) is not None:
            slope, intercept = np.polyfit(points[:, 0], points[:, 1], 1)
            panel.title += f", r = {r:.2f}, RMSE = {compute_rmse(*points.T):.2f}"
            panel.regression = (slope, intercept)
        panels.append(panel)
    return Chart(panels)


def _build_plane_chart(scores: ScoreTable) -> Chart:
    points = _stack_points(scores.columns["valence"], scores.columns["arousal"])
    x_label, y_label = (_format_axis_label(dimension, scores.scale) for dimension in ("valence", "arousal"))
    neutral = sum(scores.scale or (0, 0)) / 2
    return Chart([Panel(f"n = {len(points):,}", x_label, y_label, neutral, points=points, limits=scores.scale)])


def select_chart(
    requested_type: ChartType | None, rows: RowColumns, score_tables: Sequence[ScoreTable], gold: ScoreTable
) -> tuple[ChartType, ScoreTable]:
    """Return `requested_type`, or the first type that fits the input, and the score to draw. Raises DataError."""
    candidates: dict[ChartType, ScoreTable] = {"shift": ScoreTable("", {})} if "term" in rows else {}
    for scores in score_tables:
        if all(np.isnan(column).all() for column in scores.columns.values()):
            continue
        if rows:
            candidates.setdefault("series" if "period" in rows else "arc" if "index" in rows else "means", scores)
            continue
        if get_shared_dimensions(scores, gold):
            candidates.setdefault("gold", scores)
        if {"valence", "arousal"} <= scores.columns.keys():
            candidates.setdefault("plane", scores)
    chart_type = requested_type or ("gold" if "gold" in candidates else next(iter(candidates), None))
    if chart_type is None or chart_type not in candidates:
        expected = _EXPECTED_INPUTS[requested_type]
        raise DataError(f"nothing to draw: this takes {expected}; check `kind`, `pred` and `dimension`")
    return chart_type, candidates[chart_type]


def build_chart(
    chart_type: ChartType, rows: RowColumns, scores: ScoreTable, gold: ScoreTable, *, has_explicit_dimensions: bool
) -> Chart:
    """Build the chart that `select_chart` chose. A line chart of `vad` shows only valence by default."""
    match chart_type:
        case "shift":
            return _build_shift_chart(rows)
        case "gold":
            return _build_gold_chart(scores, gold)
        case "plane":
            return _build_plane_chart(scores)
        case "means":
            return _build_means_chart(rows, scores)
    return _build_line_chart(rows, scores, has_explicit_dimensions=has_explicit_dimensions)
