"""What a chart shows, independent of the renderer."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from emotools.arrays import Array, BoolArray, FloatArray
from emotools.scales import Scale

MAX_SERIES = 8  # the number of distinguishable colours; more series get a panel each
MIN_SAMPLE_SIZE = 3
SMALL_SAMPLE_LABEL = f"n < {MIN_SAMPLE_SIZE}"


class Estimates(NamedTuple):
    """Means with intervals. A mean of fewer than MIN_SAMPLE_SIZE records is only in `small_sample_means`."""

    values: FloatArray  # shape (points, 3): mean, lower and upper bound; NaN is a gap
    small_sample_means: FloatArray  # shape (points,); NaN elsewhere
    counts: FloatArray  # shape (points,)


class Series(NamedTuple):
    """One line of a panel."""

    label: str
    x: Array  # numbers, or datetime64
    estimates: Estimates


@dataclass
class Panel:
    """One pair of axes, with `series`, or `row_labels`, or `points`."""

    title: str = ""
    x_label: str = ""
    y_label: str = ""
    neutral: float | None = None  # the value of the reference line
    series: list[Series] = field(default_factory=list)
    annotations: list[tuple[float, str]] = field(default_factory=list)  # chapter starts
    # Each row has an estimate, or a bar with its category.
    row_labels: list[str] = field(default_factory=list)
    estimates: Estimates | None = None
    bars: FloatArray | None = None
    bar_categories: list[str] = field(default_factory=list)
    points: FloatArray | None = None  # shape (points, 2)
    limits: Scale | None = None
    regression: tuple[float, float] | None = None  # slope and intercept


class Chart(NamedTuple):
    """The panels of one image. With `shares_y`, all have the same value axis."""

    panels: list[Panel]
    title: str = ""
    shares_y: bool = False


def compute_axis_limits(estimates: list[Estimates], *, has_intervals: bool = True) -> tuple[float, float]:
    """Return the range of the value axis. Small samples determine it only if there is nothing else."""
    values = np.concatenate([item.values[:, : 3 if has_intervals else 1].ravel() for item in estimates])
    if np.isnan(values).all():
        values = np.concatenate([item.small_sample_means for item in estimates])
    if np.isnan(values).all():
        return 0.0, 1.0
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return (low, high) if low < high else (low - 0.5, high + 0.5)


def clamp_small_samples(estimates: Estimates, limits: tuple[float, float]) -> tuple[FloatArray, list[BoolArray]]:
    """Return the small-sample means clamped to `limits`, and the masks of those within, below and above them."""
    means, (low, high) = estimates.small_sample_means, limits
    return means.clip(low, high), [(means >= low) & (means <= high), means < low, means > high]


def format_count_range(counts: FloatArray) -> str:
    """Return "n = 12" or "n = 3 to 40" for the positive `counts`."""
    if not len(counts := counts[counts > 0]):
        return "n = 0"
    return f"n = {counts.min():,.0f}" + f" to {counts.max():,.0f}" * bool(np.ptp(counts))
