"""Parse written dates with dateutil or strptime, and reject those that have more than one reading.

No result depends on the current date, the local time zone or the locale.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from emotools.errors import UsageError, quote_value

Precision = Literal["hour", "day", "week", "month", "year"]  # "hour" includes every finer precision

MAX_DATE_LENGTH = 200
_ZONE_OFFSET_HOURS = {"UTC": 0, "UT": 0, "GMT": 0, "Z": 0}
_ZONE_OFFSET_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}  # RFC 5322
# A field that differs between the results for these two defaults is absent from the text.
_DEFAULTS = (datetime(2000, 1, 1, 0), datetime(2004, 3, 15, 1))
_CLOCK = re.compile(r"(?<![\d:+-])(\d\d?):([0-5]\d)(?::([0-5]\d|60)(?:[.,]\d+)?)?(?![\d:])")
_EMAIL_PREFIX = re.compile(r"(?:\w{3},? +)?\d\d? +[A-Za-z]{3} +\d{4} ")
_ZONE_COMMENT = re.compile(r" \([^()]*\)$|(?<=:\d\d [+-]\d{4}) [A-Z]{3,5}$")
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil inverts the sign of GMT+1, as POSIX does
_DOTTED_MERIDIEM = re.compile(r"([AP])\. ?M\b\.?")  # dateutil takes the M of P.M. for a time zone
_DIRECTIVES_BY_PRECISION: dict[Precision, str] = {"hour": "HIklcXRT", "day": "dejxuwaA", "month": "mbBh"}


class ParsedTime(NamedTuple):
    """A naive or aware datetime, and the finest unit that its text specifies."""

    value: datetime
    precision: Precision


class AmbiguousTimeError(ValueError):
    """A time with several readings. The message completes the sentence 'the time "..."'."""


def apply_zone_name(value: datetime, zone_name: str, zone: tzinfo, *, is_email_date: bool = False) -> datetime:
    """Make the naive `value` aware. `zone_name` is an IANA name, or an abbreviation of `zone` or of RFC 5322."""
    abbreviation = zone_name.upper()
    for fold in (0, 1):
        if (candidate := value.replace(tzinfo=zone, fold=fold)).tzname() == abbreviation:
            return candidate
    # Outside e-mail, CST is China Standard Time as often as Central Standard Time.
    hours = -6 if is_email_date and abbreviation == "CST" else _ZONE_OFFSET_HOURS.get(abbreviation)
    if hours is not None:
        return value.replace(tzinfo=timezone(timedelta(hours=hours)))
    if "/" in zone_name:
        from zoneinfo import ZoneInfo

        with suppress(KeyError, OSError):
            return value.replace(tzinfo=ZoneInfo(zone_name))
    raise AmbiguousTimeError(
        f"has the unknown or ambiguous zone {quote_value(zone_name)}; give a `tz` that uses it on that date, "
        "or put it into `time_format` as literal text"
    )


@cache
def _get_dateutil_parser() -> Any:
    from dateutil import parser

    class FourDigitYears(parser.parserinfo):  # type: ignore[misc]
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            if year < 1000:
                raise ValueError(f"the year {year} has no century")
            return year

    return parser.parser(FourDigitYears())


@lru_cache(maxsize=1 << 16)
def _parse_with_dateutil(text: str) -> tuple[datetime, Precision, str | None]:
    """Return the datetime, its precision, and the zone abbreviation if the text has one instead of an offset."""
    text, comment_count = _ZONE_COMMENT.subn("", " ".join(text.upper().split()))
    text = _DOTTED_MERIDIEM.sub(r"\1M", _ZONE_BEFORE_OFFSET.sub("", text))
    zone_name = None

    def get_fixed_zone(name: str | None, offset: int | None) -> tzinfo | None:
        nonlocal zone_name
        if offset is None:
            zone_name = name
            return None
        if name and offset:
            raise ValueError(f"the sign of the offset after {name} is ambiguous")
        return timezone(timedelta(seconds=offset))

    def parse_fields(default: datetime, *, is_day_first: bool = False) -> datetime:
        value: datetime = _get_dateutil_parser().parse(text, default, tzinfos=get_fixed_zone, dayfirst=is_day_first)
        return value

    value, other = map(parse_fields, _DEFAULTS)
    fields: tuple[Precision, ...] = ("year", "month", "day", "hour")
    present = tuple(field for field in fields if getattr(value, field) == getattr(other, field))
    if not present or present != fields[: len(present)]:
        raise ValueError("the year, month or day is missing")
    if comment_count and not (value.tzinfo or zone_name):
        raise ValueError("the comment may name a time zone")
    is_year_first = text[:4].isdigit() and text.startswith(str(value.year))
    if "day" in present and not is_year_first and parse_fields(_DEFAULTS[0], is_day_first=True) != value:
        raise AmbiguousTimeError("may be day-first or month-first; give `time_format`, such as %d/%m/%Y or %m/%d/%Y")
    return value, present[-1], zone_name


def parse_written_date(text: str, zone: tzinfo) -> ParsedTime:
    """Parse `text` without a format; `zone` resolves abbreviations. Raises ValueError unless it has one reading."""
    with suppress(ValueError):
        value = datetime.fromisoformat(text)
        is_week = "W" in text and len(text.replace("-", "")) == len("2027W01")
        return ParsedTime(value, "week" if is_week else "day" if len(text) <= len("2027-01-05") else "hour")
    if len(text) > MAX_DATE_LENGTH:
        raise ValueError("too long for a date")
    # dateutil is slow, so it runs once for each distinct hour. A leap second stays in its minute.
    seconds = 0
    if clock := _CLOCK.search(text):
        seconds = 60 * int(clock[2]) + min(int(clock[3] or 0), 59)
        text = f"{text[: clock.end(1)]}:00{text[clock.end() :]}"
    value, precision, zone_name = _parse_with_dateutil(text)
    value += timedelta(seconds=seconds)
    if zone_name:
        value = apply_zone_name(value, zone_name, zone, is_email_date=bool(_EMAIL_PREFIX.match(text)))
    return ParsedTime(value, precision)


class TimeFormat:
    """A strptime format. Raises UsageError if `pattern` is invalid or has no year."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern.replace("%F", "%Y-%m-%d").replace("%D", "%m/%d/%y")
        directives = set(re.findall(r"%[-_0^#EO]?(.)", self._pattern))
        if directives.isdisjoint("YyGcx"):
            raise UsageError(f"`time_format={pattern}` has no year; give a format such as %d/%m/%Y, %s or excel")
        try:
            sample = datetime(2000, 11, 22, tzinfo=UTC).strftime(self._pattern)
            datetime.strptime(sample, self._pattern)
        except (ValueError, re.PatternError) as error:
            raise UsageError(f"`time_format={pattern}` is not a valid strptime format ({error})") from None
        self._digit_count = len(sample) if sample.isdigit() and "f" not in directives else None
        self._has_zone_name = "Z" in directives
        if directives.isdisjoint("UWV"):  # a weekday identifies a day only beside a week number
            directives -= set("uwaA")
        precisions = (name for name, letters in _DIRECTIVES_BY_PRECISION.items() if directives & set(letters))
        self._precision: Precision = next(precisions, "year")

    def parse(self, text: str, zone: tzinfo) -> ParsedTime | None:
        """Parse `text`, or return None if it does not match. `zone` resolves the abbreviation of %Z."""
        if self._digit_count:
            # strptime accepts one-digit fields, and would read 202411 as 2024-1-1. A number loses its leading zero.
            text = "0" + text if len(text) == self._digit_count - 1 and not self._pattern.startswith("%Y") else text
            if len(text) != self._digit_count:
                return None
        # strptime's own %Z accepts the machine's zone names and then ignores them.
        for zone_name in re.findall(r"[A-Za-z][A-Za-z_/]*", text[:MAX_DATE_LENGTH]) if self._has_zone_name else [""]:
            try:
                value = datetime.strptime(text, self._pattern.replace("%Z", zone_name))
            except ValueError:
                continue
            if zone_name and not value.tzinfo:
                value = apply_zone_name(value, zone_name, zone)
            return ParsedTime(value, self._precision)
        return None

    def may_contradict(self, text: str) -> bool:
        """Whether reading `text` without the format could swap the day and month that the format declares."""
        if re.search(r"%Y.*%d.*%m", self._pattern):
            return True
        return bool(re.search(r"(?<![\d:])\d\d?[-/. ]+\d\d?[-/. ]+\d{4}", text)) and not text[:4].isdigit()
