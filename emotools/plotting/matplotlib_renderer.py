"""Draw a chart as PNG, SVG or PDF."""

import io
import math
import textwrap
import unicodedata
import warnings
from typing import Any

import numpy as np

from emotools.errors import escape_control_characters, import_extra
from emotools.plotting.chart_spec import (
    SMALL_SAMPLE_LABEL,
    Chart,
    Estimates,
    Panel,
    clamp_small_samples,
    compute_axis_limits,
    format_count_range,
)

# Okabe and Ito's colours, which people with any common colour blindness tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_LINE_STYLES = ("-", "-", "-", "-", "--", "--", "--", "--")
_GREY = "#777777"
_MAX_SCATTER_POINTS, _MAX_VERTICES, _MAX_LABEL_LENGTH = 5000, 4000, 40
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "emotools",
}
_STYLE |= {"pdf.fonttype": 42, "axes.spines.top": False, "axes.spines.right": False, "date.converter": "concise"}
_SMALL_SAMPLE_STYLE: dict[str, Any] = {"fillstyle": "none", "markersize": 4, "markeredgewidth": 0.7, "alpha": 0.8}
_METADATA_WITHOUT_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class _FontFallback:
    """Finds fonts for user text. A character that no installed font has is spelled out."""

    def __init__(self, *, draws_glyphs: bool) -> None:
        from matplotlib import font_manager

        self.families = ["DejaVu Sans"]
        self._draws_glyphs, self._manager = draws_glyphs, font_manager
        self._supported_codes = set(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())
        fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name, font.fname))
        self._fallback_fonts = [
            f
            for f in fonts
            if f.style == "normal" and f.weight == 400 and "mpl-data" not in f.fname and "Color" not in f.name
        ]

    def _resolve_character(self, character: str) -> str:
        if ord(character) in self._supported_codes:
            return character
        for font in self._fallback_fonts:
            if ord(character) in (codes := self._manager.get_font(font.fname).get_charmap()):
                self.families.append(font.name)
                self._supported_codes.update(codes)
                return character
        if not self._draws_glyphs:
            return character
        name = unicodedata.name(character, "").lower() if unicodedata.category(character) == "So" else ""
        return f"[{name or f'U+{ord(character):04X}'}]"

    def __call__(self, text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
        text = escape_control_characters(text if len(text) <= max_length else text[: max_length - 1] + "\u2026")
        return "".join(map(self._resolve_character, text.replace("\ufffe", "?").replace("\uffff", "?")))


def _draw_small_samples(
    axes: Any, positions: Any, estimates: Estimates, limits: tuple[float, float], colour: str, *, is_horizontal: bool
) -> None:
    """Draw hollow circles, and hollow triangles at the edge for the means beyond `limits`."""
    means, masks = clamp_small_samples(estimates, limits)
    for marker, mask in zip("o<>" if is_horizontal else "ov^", masks, strict=True):
        if mask.any():
            coordinates = (means[mask], positions[mask]) if is_horizontal else (positions[mask], means[mask])
            axes.plot(*coordinates, marker, color=colour, rasterized=mask.sum() > _MAX_VERTICES, **_SMALL_SAMPLE_STYLE)


def _pad_limits(limits: tuple[float, float]) -> tuple[float, float]:
    padding = 0.05 * (limits[1] - limits[0])
    return limits[0] - padding, limits[1] + padding


def _draw_series(axes: Any, panel: Panel, limits: tuple[float, float]) -> None:
    if panel.neutral is not None:
        limits = min(limits[0], panel.neutral), max(limits[1], panel.neutral)
    for colour, line_style, (_, x, estimates) in zip(_COLOURS, _LINE_STYLES, panel.series, strict=False):
        mean, low, high = estimates.values.T
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0, rasterized=len(x) > _MAX_VERTICES)
        # A point between two gaps has no line to show it.
        is_isolated = ~np.isnan(mean) & np.isnan(np.append(np.nan, mean[:-1])) & np.isnan(np.append(mean[1:], np.nan))
        has_marker = is_isolated | (len(x) < 40)
        axes.plot(
            x, mean, line_style, color=colour, linewidth=1.3, marker="o", markersize=3, markevery=has_marker, gid="line"
        )
        axes.vlines(x[is_isolated], low[is_isolated], high[is_isolated], color=colour, alpha=0.4)
        _draw_small_samples(axes, x, estimates, limits, colour, is_horizontal=False)
    axes.margins(x=0.01)
    axes.set_ylim(_pad_limits(limits))
    if panel.neutral is not None:
        axes.axhline(panel.neutral, color=_GREY, linewidth=0.6, zorder=0)


def _draw_counts(axes: Any, panel: Panel) -> None:
    for colour, line_style, (_, x, estimates) in zip(_COLOURS, _LINE_STYLES, panel.series, strict=False):
        axes.plot(
            x, estimates.counts, line_style, color=colour, linewidth=0.8, marker=".", markersize=2 * (len(x) < 400)
        )
    axes.margins(x=0.01)
    axes.set(xlabel=panel.x_label, ylabel="n", ylim=(0, None))
    axes.locator_params(axis="y", nbins=3, integer=True)


def _draw_annotations(axes: Any, panel: Panel, format_label: _FontFallback, *, is_labelled: bool) -> None:
    low, high = axes.get_xlim()
    next_label_position = -math.inf
    for position, label in panel.annotations:
        axes.axvline(position, color=_GREY, linewidth=0.4, linestyle=":", zorder=0)
        if is_labelled and position >= next_label_position:
            transform = axes.get_xaxis_transform()
            axes.text(
                position,
                1.01,
                format_label(label, 16),
                transform=transform,
                rotation=90,
                fontsize=7,
                color="#444444",
                va="bottom",
                ha="center",
            )
            next_label_position = position + (high - low) / 70


def _draw_rows(axes: Any, panel: Panel, format_label: _FontFallback) -> None:
    positions = np.arange(len(panel.row_labels))
    if panel.bars is not None:
        for index, category in enumerate(sorted(set(panel.bar_categories), reverse=True)):
            mask = np.array(panel.bar_categories) == category
            colour = _GREY if category.startswith("all") else _COLOURS[index]
            axes.barh(positions[mask], panel.bars[mask], color=colour, label=format_label(category, 60))
        axes.figure.legend(frameon=False, loc="outside lower center", ncols=3)
    elif panel.estimates:
        mean, low, high = panel.estimates.values.T
        limits = compute_axis_limits([panel.estimates])
        axes.hlines(positions, low, high, color=_COLOURS[0])
        axes.plot(mean, positions, "o", color=_COLOURS[0], markersize=4)
        _draw_small_samples(axes, positions, panel.estimates, limits, _COLOURS[0], is_horizontal=True)
        axes.set_xlim(_pad_limits(limits))
    axes.set_yticks(positions, list(map(format_label, panel.row_labels)))
    axes.set_ylim(len(positions) - 0.3, -0.7)
    axes.grid(axis="y", linewidth=0.3, color="#dddddd")
    axes.set_axisbelow(True)
    if panel.neutral is not None:
        axes.set_xlim(axes.get_xlim())  # the reference line must not widen the axis
        axes.axvline(panel.neutral, color=_GREY, linewidth=0.6)


def _draw_points(axes: Any, panel: Panel) -> None:
    assert panel.points is not None
    x, y = panel.points.T
    limits = np.array(panel.limits or (panel.points.min(initial=0), panel.points.max(initial=1)))
    if len(x) > _MAX_SCATTER_POINTS:
        density = axes.hexbin(
            x,
            y,
            gridsize=60,
            bins="log",
            mincnt=1,
            cmap="viridis",
            extent=(*limits, *limits),
            linewidths=0.1,
            rasterized=True,
        )
        axes.figure.colorbar(density, ax=axes, label="texts", shrink=0.7, format="{x:,.0f}")
    else:
        axes.scatter(
            x, y, s=14 if len(x) < 500 else 6, color=_COLOURS[0], alpha=0.7 if len(x) < 200 else 0.35, linewidths=0
        )
    if panel.neutral is not None:
        for draw in (axes.axhline, axes.axvline):
            draw(panel.neutral, color=_GREY, linewidth=0.6, zorder=0)
    else:
        axes.plot(limits, limits, "--", color="black", linewidth=1, label="identity")
        if panel.regression:
            axes.plot(
                limits,
                panel.regression[0] * limits + panel.regression[1],
                color=_COLOURS[1],
                linewidth=1.3,
                label="regression",
            )
        axes.legend(frameon=False, loc="upper left")
    padded = limits + np.ptp(limits) * np.array([-0.02, 0.02])
    axes.set(xlim=padded, ylim=padded, aspect="equal")


def _compute_layout(chart: Chart) -> tuple[int, int, tuple[float, float]]:
    """Return the row count, the column count and the size in inches."""
    count, first = len(chart.panels), chart.panels[0]
    if first.series:
        column_count = 1 if count <= 6 or not first.title else min(5, math.ceil(math.sqrt(count)))
        row_count = math.ceil(count / column_count)
        return row_count, column_count, (max(8.0, 2.6 * column_count), 2.0 + row_count * (2.5 if count == 1 else 1.6))
    column_count = min(count, 3)
    row_count = math.ceil(count / column_count)
    if first.row_labels:
        return row_count, column_count, (4 + 2.5 * column_count, row_count * (1.3 + 0.19 * len(first.row_labels)))
    return row_count, column_count, (1.4 + 3.6 * column_count, 0.5 + 3.9 * row_count)


def _draw_panels(figure: Any, chart: Chart, row_count: int, column_count: int, format_label: _FontFallback) -> None:
    first = chart.panels[0]
    has_count_panel = bool(first.series) and not first.title  # with a panel for each group, the title gives n
    grid = figure.subplots(
        row_count + has_count_panel,
        column_count,
        squeeze=False,
        sharex=bool(first.series),
        sharey=chart.shares_y or bool(first.row_labels),
        height_ratios=[1] * row_count + [0.25] * has_count_panel,
    )
    axes_count = len(chart.panels) + has_count_panel
    for index, (axes, panel) in enumerate(zip(grid.flat, chart.panels, strict=False)):
        title = format_label(panel.title, 80 if column_count == 1 else _MAX_LABEL_LENGTH)
        is_bottom_row = index + column_count >= axes_count
        if panel.series:
            linked_panels = chart.panels if chart.shares_y else [panel]
            _draw_series(
                axes,
                panel,
                compute_axis_limits([series.estimates for other in linked_panels for series in other.series]),
            )
            _draw_annotations(axes, panel, format_label, is_labelled=index == 0 and not panel.title)
            axes.tick_params(labelbottom=is_bottom_row)
            title += "" if has_count_panel else f"\n{format_count_range(panel.series[0].estimates.counts)}"
        elif panel.row_labels:
            _draw_rows(axes, panel, format_label)
        else:
            _draw_points(axes, panel)
        if panel.estimates and ((index + 1) % column_count == 0 or index + 1 == axes_count):
            count_axis = axes.secondary_yaxis("right")
            count_axis.set_yticks(
                range(len(panel.row_labels)), list(map(format_count_range, panel.estimates.counts[:, None]))
            )
            count_axis.tick_params(length=0)
            count_axis.spines["right"].set_visible(False)
        axes.set_title(title)
        if not chart.shares_y:
            x_label = panel.x_label if is_bottom_row or not panel.series else ""
            axes.set(xlabel=format_label(x_label, 80), ylabel=format_label(panel.y_label, 80))
    if has_count_panel:
        _draw_counts(grid.flat[axes_count - 1], first)
    for axes in grid.flat[axes_count:]:
        axes.remove()
    if chart.shares_y:
        figure.supxlabel(format_label(first.x_label, 80), fontsize=9)
        figure.supylabel(format_label(first.y_label, 80), fontsize=9)


def _draw_legend(figure: Any, chart: Chart, format_label: _FontFallback) -> None:
    from matplotlib.lines import Line2D

    handles, labels = [], []
    if len(chart.panels[0].series) > 1:
        handles = [line for line in figure.axes[0].lines if line.get_gid()]
        labels = [format_label(series.label) for series in chart.panels[0].series]
    markers = {line.get_marker() for axes in figure.axes for line in axes.lines if line.get_fillstyle() == "none"}
    for marker in sorted(markers, key="o<>v^".index):
        handles.append(Line2D([], [], marker=marker, color=_GREY, linestyle="", **_SMALL_SAMPLE_STYLE))
        labels.append(SMALL_SAMPLE_LABEL + ", beyond the axis" * (marker != "o"))
    if handles and chart.panels[0].series:
        figure.legend(handles, labels, frameon=False, loc="outside right upper")
    elif handles:
        figure.legend(handles, labels, frameon=False, loc="outside lower center", ncols=3)


def render_image(chart: Chart, file_format: str, size: tuple[float, float] | None = None) -> bytes:
    """Return `chart` as a png, svg or pdf file. `size` is the width and height in inches."""
    matplotlib = import_extra("matplotlib", "plot")
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    format_label = _FontFallback(draws_glyphs=file_format != "svg")
    row_count, column_count, default_size = _compute_layout(chart)
    # The defaults replace the user's matplotlibrc, so that equal input gives equal bytes.
    with matplotlib.rc_context(matplotlib.rcParamsDefault | _STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        figure = Figure(size or default_size, layout="constrained")
        _draw_panels(figure, chart, row_count, column_count, format_label)
        _draw_legend(figure, chart, format_label)
        if chart.title:
            figure.suptitle(textwrap.fill(format_label(chart.title, 300), 90))
        for text in figure.findobj(Text) if len(format_label.families) > 1 else ():
            text.set_fontfamily(format_label.families)
        buffer = io.BytesIO()
        figure.savefig(buffer, format=file_format, dpi=200, metadata=_METADATA_WITHOUT_DATE[file_format])
    return buffer.getvalue()
