"""Draw a chart in characters, for a terminal."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from emotools.arrays import Array
from emotools.errors import escape_control_characters, import_extra
from emotools.formats.terminal import get_display_width
from emotools.plotting.chart_spec import (
    SMALL_SAMPLE_LABEL,
    Chart,
    Panel,
    clamp_small_samples,
    compute_axis_limits,
    format_count_range,
)

_MARKERS = ("braille", "*", "o", "+", "x", "#", "=", "~")
_HOLLOW_MARKER = "\u25cb"
# For a small sample within, below and above the limits of the axis.
_SERIES_SMALL_SAMPLE_MARKERS = _HOLLOW_MARKER + "\u25bd\u25b3"
_ROW_SMALL_SAMPLE_MARKERS = _HOLLOW_MARKER + "\u25c1\u25b7"
_HEIGHT, _MAX_POINTS, _MAX_LABEL_LENGTH = 16, 1500, 24


def _format_small_sample_key(markers: str) -> str:
    return f"{markers[0]} {SMALL_SAMPLE_LABEL}   {markers[1]} {markers[2]} {SMALL_SAMPLE_LABEL}, beyond the axis"


def _get_cell_index(value: float, limits: tuple[float, float], cell_count: int) -> int:
    return round((value - limits[0]) / (limits[1] - limits[0] or 1) * (cell_count - 1))


def _render_bars(values: Array, available_width: int) -> Iterator[str]:
    cell_count, limits = max(10, available_width - 11), (values.min(initial=0), values.max(initial=0))
    zero_index = _get_cell_index(0, limits, cell_count)
    for value in values.tolist():
        cells = [" "] * cell_count
        first, last = sorted((zero_index, _get_cell_index(value, limits, cell_count)))
        cells[first : last + 1] = "\u2588" * (last + 1 - first)
        cells[zero_index] = "\u2502"
        yield f"{value:>+9.4f} {''.join(cells)}"


def _render_estimates(panel: Panel, available_width: int) -> Iterator[str]:
    assert panel.estimates is not None
    values, small_sample_means, counts = panel.estimates
    count_labels = [format_count_range(count) for count in counts[:, None]]
    count_width, limits = max(map(len, count_labels)), compute_axis_limits([panel.estimates])
    cell_count = max(10, available_width - count_width - 14)
    clamped_means, masks = clamp_small_samples(panel.estimates, limits)
    for row, (mean, low, high) in enumerate(values.tolist()):
        cells = [" "] * cell_count
        if not np.isnan(mean):
            bounds = (mean, mean) if np.isnan(low + high) else (low, high)
            first, last = (_get_cell_index(bound, limits, cell_count) for bound in bounds)
            cells[first : last + 1] = "\u2500" * (last + 1 - first)
            cells[_get_cell_index(mean, limits, cell_count)] = "\u25cf"
        for marker, mask in zip(_ROW_SMALL_SAMPLE_MARKERS, masks, strict=True):
            if mask[row]:
                cells[_get_cell_index(clamped_means[row], limits, cell_count)] = marker
                mean = small_sample_means[row]
        yield f"{'-' if np.isnan(mean) else f'{mean:+.4f}':>9}  {count_labels[row]:<{count_width}}  {''.join(cells)}"


def _render_rows(panel: Panel, terminal_width: int) -> Iterator[str]:
    labels = [escape_control_characters(label)[:_MAX_LABEL_LENGTH] for label in panel.row_labels]
    margin = max(map(get_display_width, labels))
    available_width = terminal_width - margin - 1
    lines = (
        _render_estimates(panel, available_width) if panel.bars is None else _render_bars(panel.bars, available_width)
    )
    for label, line in zip(labels, lines, strict=True):
        yield f"{' ' * (margin - get_display_width(label))}{label} {line}".rstrip()
    if panel.estimates and not np.isnan(panel.estimates.small_sample_means).all():
        yield _format_small_sample_key(_ROW_SMALL_SAMPLE_MARKERS)


def _convert_to_numbers(x: Array) -> Array:
    return x.astype("datetime64[m]").astype(np.float64) if x.dtype.kind == "M" else x


def _sample_indices(mask: Array) -> Array:
    indices = np.flatnonzero(mask)
    return indices[:: 1 + len(indices) // _MAX_POINTS]


def _draw_series(figure: Any, panel: Panel) -> None:
    limits = compute_axis_limits([series.estimates for series in panel.series], has_intervals=False)
    for marker, (_, x, estimates) in zip(_MARKERS, panel.series, strict=False):
        x, means = _convert_to_numbers(x), estimates.values[:, 0]
        indices = _sample_indices(~np.isnan(means))
        segment_ids = np.isnan(means).cumsum()[indices]
        for segment in np.split(indices, np.flatnonzero(np.diff(segment_ids)) + 1) if len(indices) else ():
            figure.draw(figure.signal(x[segment].tolist(), means[segment].tolist(), marker=marker).lines())
        clamped_means, masks = clamp_small_samples(estimates, limits)
        for small_sample_marker, mask in zip(_SERIES_SMALL_SAMPLE_MARKERS, masks, strict=True):
            if len(indices := _sample_indices(mask)):
                figure.draw(
                    figure.signal(x[indices].tolist(), clamped_means[indices].tolist(), marker=small_sample_marker)
                )
    figure.ruler("y").lim(*limits)
    x = np.unique(np.concatenate([series.x for series in panel.series]))
    ticks = np.unique(x[np.linspace(0, len(x) - 1, 4).round().astype(int)])
    labels = [str(tick).removesuffix("T00:00") if x.dtype.kind == "M" else f"{tick:.0f}" for tick in ticks]
    figure.ruler("x").ticks(_convert_to_numbers(ticks).tolist(), labels)


def _draw_points(figure: Any, panel: Panel) -> None:
    assert panel.points is not None
    limits = np.array(panel.limits or (panel.points.min(initial=0), panel.points.max(initial=1)))
    cell = np.ptp(limits) / 200
    points = np.unique((panel.points / cell).round(), axis=0) * cell  # no finer than the screen
    if panel.neutral is None:
        figure.draw(figure.signal(limits.tolist(), limits.tolist(), marker=".").lines())
    if panel.regression and len(points):
        x = points[[0, -1], 0]
        figure.draw(
            figure.signal(x.tolist(), (panel.regression[0] * x + panel.regression[1]).tolist(), marker="*").lines()
        )
    if len(points):
        figure.draw(figure.signal(*points.T.tolist(), marker="braille"))
    for axis in "xy":
        figure.ruler(axis).lim(*limits.tolist())


def _render_canvas(panel: Panel, terminal_width: int) -> Iterator[str]:
    """User text stays outside the canvas, where wide characters cannot misalign it."""
    plotext = import_extra("plotext", "plot")
    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(terminal_width, _HEIGHT)
    (_draw_series if panel.series else _draw_points)(figure, panel)
    yield escape_control_characters(panel.y_label)
    yield from (line.rstrip() for line in figure.build().string(colorless=True).splitlines())
    for marker, (label, _, estimates) in zip(_MARKERS, panel.series, strict=False):
        name = f"{marker.replace('braille', chr(0x2836))} {escape_control_characters(label)}: " if label else ""
        yield f"{name}{format_count_range(estimates.counts)} per point"
    if any(not np.isnan(series.estimates.small_sample_means).all() for series in panel.series):
        yield _format_small_sample_key(_SERIES_SMALL_SAMPLE_MARKERS)
    if panel.regression:
        yield ". identity   * regression"


def render_terminal_chart(chart: Chart, terminal_width: int) -> str:
    """Return `chart` as lines of text, drawn for `terminal_width` columns."""
    lines = [escape_control_characters(chart.title)] * bool(chart.title)
    for panel in chart.panels:
        lines += [escape_control_characters(panel.title)] * bool(panel.title)
        lines += (_render_rows if panel.row_labels else _render_canvas)(panel, terminal_width)
        lines += [escape_control_characters(panel.x_label).center(terminal_width).rstrip(), ""]
    return "\n".join(lines)
