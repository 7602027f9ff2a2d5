"""Convert the values of a time field to epoch seconds."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

import numpy as np

from emotools.arrays import FloatArray
from emotools.errors import RecordError, UsageError, quote_value
from emotools.number_parsing import parse_number
from emotools.statistics.written_dates import AmbiguousTimeError, ParsedTime, Precision, TimeFormat, parse_written_date

MIN_YEAR, MAX_YEAR = 385, 2302
_MIN_SECONDS, _MAX_SECONDS = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (MIN_YEAR, MAX_YEAR + 1))
_MAX_SHORT_DATE = 31_12_9999  # the largest DDMMYYYY; years, serial days and YYYYMM are smaller
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d*)?(?:[eE][+]?\d+)?")
_MISSING_VALUES = {"", "na", "n/a", "nan", "nat", "null", "none"}
_NAMED_FORMATS = {"%s", "excel"}


def parse_time_zone(name: str) -> tzinfo:
    """Return the zone for an IANA name in any letter case, or for an offset such as +02:00."""
    if name.upper() in {"UTC", "Z"}:
        return UTC
    import zoneinfo

    with suppress(ValueError, KeyError, OSError):
        return datetime.strptime(name, "%z").tzinfo or UTC if name[:1] in "+-" else zoneinfo.ZoneInfo(name)
    for known_name in zoneinfo.available_timezones():
        if known_name.lower() == name.lower():
            return zoneinfo.ZoneInfo(known_name)
    raise UsageError(f'no time zone "{name}"; `tz` takes a name such as Europe/Berlin, or an offset such as +02:00')


def _convert_epoch_to_seconds(numbers: Any) -> Any:
    """Seconds, milliseconds, microseconds or nanoseconds: their ranges do not overlap from 1973 to 5138."""
    return numbers / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.abs(numbers), side="right")


def _is_compact_date_hour(digits: Any, min_year: int) -> Any:
    """Whether `digits` (a number or an array) has the form YYYYMMDDHH."""
    is_in_range = (digits >= min_year * 1e6) & (digits < 2100e6)
    if not np.any(is_in_range):
        return is_in_range
    month, day, hour = digits // 10_000 % 100, digits // 100 % 100, digits % 100
    return is_in_range & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (hour < 24)


def _may_be_date(numbers: Any) -> Any:
    """Whether `numbers` (a number or an array) may be a year, a serial day or a compact date, not an epoch time."""
    is_short = (numbers > -10_000) & (numbers <= _MAX_SHORT_DATE) & (numbers != 0)
    # As epoch times, YYYYMMDDHH from 1970 falls in 2032 to 2036, and YYYYMMDDHHMM in 1973 to 1976.
    return is_short | _is_compact_date_hour(numbers, 1970) | _is_compact_date_hour(numbers / 100, 1000)


class TimestampParser:
    """Reads times for periods of length `unit`.

    `zone` applies to times without an offset. `time_format` is a strptime format, "%s" (every number is an epoch
    time) or "excel" (every number is a serial day). A date, week or month stands for its first instant.
    """

    def __init__(self, unit: Precision, zone: tzinfo, time_format: str | None = None) -> None:
        self._unit, self._zone, self._format_name = unit, zone, time_format
        self._format = TimeFormat(time_format) if time_format and time_format not in _NAMED_FORMATS else None
        self._parse_cached = lru_cache(maxsize=1 << 12, typed=True)(self._parse_value)

    def parse_seconds(self, values: Sequence[Any]) -> FloatArray:
        """Return epoch seconds, shape (len(values),), with NaN for a missing time. Raises RecordError."""
        types = set(map(type, values))
        if self._format_name in {None, "%s"} and (seconds := self._parse_uniform_column(values, types)) is not None:
            return seconds
        parse = self._parse_cached if types.isdisjoint((list, dict)) else self._parse_value
        return np.array(list(map(parse, values)), np.float64)

    def _parse_uniform_column(self, values: Sequence[Any], types: set[type]) -> FloatArray | None:
        """The fast path: return None unless all `values` are epoch times, or all are ISO 8601 with a time of day."""
        seconds: FloatArray
        try:
            if types <= {int, float} or (types == {str} and all(map(str.isdecimal, values))):
                numbers = np.array(values, np.float64)
                if not np.isfinite(numbers).all() or (not self._format_name and _may_be_date(numbers).any()):
                    return None
                seconds = _convert_epoch_to_seconds(numbers)
            elif types == {str} and all(":" in value for value in values):
                seconds = np.array(list(map(self._convert_to_seconds, map(datetime.fromisoformat, values))))
            else:
                return None
        except ValueError, OverflowError:
            return None
        return seconds if ((seconds >= _MIN_SECONDS) & (seconds < _MAX_SECONDS)).all() else None

    def _convert_to_seconds(self, value: datetime) -> float:
        return (value if value.tzinfo else datetime.combine(value, value.time(), self._zone)).timestamp()

    def _parse_number(self, number: float) -> ParsedTime | float:
        if self._format_name == "excel":
            return ParsedTime(datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400)), "hour")
        if self._format_name == "%s" or not _may_be_date(number):
            return float(_convert_epoch_to_seconds(number))
        if number.is_integer() and not self._format:
            if MIN_YEAR <= number <= MAX_YEAR:
                return ParsedTime(datetime(int(number), 1, 1), "year")
            if 1000_00_00 < number < (MAX_YEAR + 1) * 10_000:
                with suppress(ValueError):
                    return ParsedTime(datetime.fromisoformat(str(int(number))), "day")
        if self._format:
            raise ValueError(number)
        raise AmbiguousTimeError(
            "may be a compact date, a serial day or an epoch time; "
            "give `time_format`, such as %Y%m, %Y%m%d%H%M, excel or %s"
        )

    def _parse_text(self, text: str) -> ParsedTime | float:
        """Return a datetime, or epoch seconds. A value that does not match the format may still be unambiguous."""
        if self._format and (parsed := self._format.parse(text, self._zone)):
            return parsed
        if _NUMBER.fullmatch(text):
            return self._parse_number(parse_number(text, "the time"))
        if self._format and self._format.may_contradict(text):
            raise ValueError(text)
        return parse_written_date(text, self._zone)

    def _parse_value(self, value: Any) -> float:
        text = str(int(value) if type(value) is float and value.is_integer() else value).strip()
        if text.lower() in _MISSING_VALUES:
            return math.nan
        try:
            parsed = self._parse_text(text)
            seconds = parsed if isinstance(parsed, float) else self._convert_to_seconds(parsed.value)
        except AmbiguousTimeError as error:
            raise RecordError(f"the time {quote_value(value)} {error}") from None
        except ValueError, ArithmeticError:
            if self._format:
                raise RecordError(
                    f"the time {quote_value(value)} does not match `time_format={self._format_name}`"
                ) from None
            raise RecordError(
                f"the time {quote_value(value)} is not a valid date with a four-digit year; "
                "give `time_format`, such as %d/%m/%y, %s or excel"
            ) from None
        if not _MIN_SECONDS <= seconds < _MAX_SECONDS:
            raise RecordError(
                f"the time {quote_value(value)} is outside the years {MIN_YEAR} to {MAX_YEAR}; check `time_format`"
            )
        if isinstance(parsed, ParsedTime) and parsed.precision == "year" and self._unit != "year" and not self._format:
            raise RecordError(
                f"the time {quote_value(value)} is a whole year, which does not fit in one {self._unit}; "
                "give `every=year`, or `time_format=%Y` if it means 1 January"
            )
        return seconds
