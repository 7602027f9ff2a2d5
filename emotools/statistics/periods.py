"""Assign times to the hour, day, week, month or year that contains them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from emotools.statistics.timestamps import TimestampParser, parse_time_zone

PeriodUnit = Literal["hour", "day", "week", "month", "year"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_BUCKET_SECONDS = 900  # modern offsets are multiples of this, so one lookup serves every time in a bucket
_SPANS_PERIODS = ""


class PeriodParser:
    """Names the periods of length `unit` in the time zone `zone`. See TimestampParser for `time_format`."""

    def __init__(self, unit: PeriodUnit, zone: str = "UTC", time_format: str | None = None) -> None:
        self._unit, self._zone = unit, parse_time_zone(zone)
        self._timestamp_parser = TimestampParser(unit, self._zone, time_format)
        self._get_bucket_period = lru_cache(maxsize=1 << 16)(self._compute_bucket_period)

    def _format_period(self, seconds: float) -> str:
        local = (_EPOCH + timedelta(0, seconds)).astimezone(self._zone)
        if self._unit == "hour":  # the offset distinguishes the two hours that share a name when clocks go back
            return local.replace(minute=0).isoformat(timespec="minutes")
        if self._unit == "week":
            return "{:04}-W{:02}".format(*local.isocalendar())
        return local.date().isoformat()[: {"day": 10, "month": 7, "year": 4}[self._unit]]

    def _compute_bucket_period(self, bucket: float) -> str | None:
        if bucket != bucket:
            return None
        # With an offset such as local mean time's -04:56:02, a period starts inside a bucket.
        period = self._format_period(bucket * _BUCKET_SECONDS)
        return period if period == self._format_period((bucket + 1) * _BUCKET_SECONDS - 1) else _SPANS_PERIODS

    def parse_periods(self, times: Sequence[Any]) -> list[str | None]:
        """Return the period name for each of `times`, or None where it is missing. Raises RecordError."""
        seconds = self._timestamp_parser.parse_seconds(times)
        buckets, indices = np.unique(seconds // _BUCKET_SECONDS, return_inverse=True)
        names = np.array(list(map(self._get_bucket_period, buckets.tolist())), object)
        periods: list[str | None] = names[indices].tolist()
        for row in np.flatnonzero((names == _SPANS_PERIODS)[indices]).tolist():
            periods[row] = self._format_period(float(seconds[row] // 1))
        return periods


def get_period_start(period: str) -> datetime:
    """Return the naive start of a named period: in UTC for an hour, and in local time for longer periods."""
    if "T" in period:
        return datetime.fromisoformat(period).astimezone(UTC).replace(tzinfo=None)
    return datetime.fromisoformat(f"{period}-1" if "W" in period else f"{period}-01-01"[:10])


def get_period_index(period: str) -> int:
    """Return an integer that increases by one from each period to the next."""
    start = get_period_start(period)
    if "T" in period:
        return 24 * start.toordinal() + start.hour
    index_by_length = {10: start.toordinal(), 8: start.toordinal() // 7, 7: 12 * start.year + start.month}
    return index_by_length.get(len(period), start.year)
