import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from emotools.errors import RecordError, UsageError
from emotools.statistics.periods import PeriodParser, get_period_index
from tests.cli_helpers import get_error_message, get_json_records, get_stdout


def parse_period(value, unit="day", zone="UTC", time_format=None):
    """Parse `value` alone and beside a null, which disables the fast path."""
    parser = PeriodParser(unit, zone, time_format)
    [period] = parser.parse_periods([value])
    assert parser.parse_periods([value, None]) == [period, None]
    return period


@pytest.mark.parametrize(
    "value",
    [
        *(1800918000, "1800918000", 1800918000123, 1800918000.5, 1800918000123456, "1800918000123456789"),
        *("2027-01-25T23:00:00Z", "2027-01-26 00:00:00", "2027-01-25T18:00:00.5-05:00", "20270125T230000Z"),
        *("Mon Jan 25 23:00:00 +0000 2027", "Mon, 25 Jan 2027 18:00:00 EST", "Mon, 25 Jan 2027 17:00:00 CST"),
        *("Mon, 25 Jan 2027 23:00:00 -0000", "25 Jan 2027 15:00 -0800 (PST)", "2027-01-25 23:00:00 utc"),
        *("2027/1/26 0:00", "26.01.2027 00:30", "1/26/2027 12:30 AM", "26-Jan-2027 00:59:59", "2027-01-25T23:59:60Z"),
        *("2027-01-25 11:30 PM UTC", "January 25, 2027 at 11:05 p.m. GMT", "Jan 26th, 2027 12:05\u202fA.M."),
        *("Tue Jan 26 2027 08:00:00 GMT+0900 (Japan Standard Time)", "2027-01-26 02:00 UTC+3", "2027-01-26 00:10 CET"),
        *("2027-01-26 04:45:00.25 +0530 IST", "26 Jan 2027 05:29 +05:30"),
    ],
)
def test_spellings_of_one_hour(value):
    assert parse_period(value, "hour", "Europe/Berlin") == "2027-01-26T00:00+01:00"


@pytest.mark.parametrize(
    ("value", "unit", "expected"),
    [
        *((year, "year", "1605") for year in (1605, "1605", 1605.0, "1605.0")),
        (2000, "year", "2000"),
        (800, "year", "0800"),
        *((month, "month", "1999-11") for month in ("1999-11", "Nov 1999", "11/1999", "1999/11")),
        *((day, "day", "1851-02-03") for day in (18510203, "18510203", "3 February 1851", "1851.2.3", "03-Feb-1851")),
        ("4/4/2027", "day", "2027-04-04"),
        ("2027-W07", "week", "2027-W07"),
        ("2027-01-03", "week", "2026-W53"),
        ("2027-01-03", "month", "2027-01"),
        (0, "day", "1970-01-01"),
        (-1_000_000_000, "day", "1938-04-24"),
        (63_072_000, "day", "1972-01-01"),
        (1801010100, "day", "2027-01-27"),
        (631152000000, "day", "1990-01-01"),
    ],
)
def test_dates_years_and_epochs(value, unit, expected):
    assert parse_period(value, unit) == expected


@pytest.mark.parametrize(
    "value",
    [
        *("03/04/2027", "3.4.2027 10:00", "25/01/27", "27-01-25", "05-Jan-27", "Jan 27", "5 March", "10:30", "Monday"),
        *("4 Jan 2027 18:00 CEST", "2027-01-04 18:00 IST", "Mon Jan 4 18:00:00 CST 2027", "2027-01-04 18:00 (Tokyo)"),
        *("2027-01-04 18:00 CET+1", "soon", "posted on 5 January 2027", "5-7 Jan 2027", "Jan 2027 10:00", "2027-02-30"),
        *("1990s", "1.20.345", "9999-12-31", "1e999", "1:" + "9" * 40, "Jan " * 10_000, True, [1], {"a": 1}, 1e30),
    ],
    ids=lambda value: str(value)[:30],
)
def test_ambiguous_or_invalid_time_is_rejected(value):
    with pytest.raises(RecordError, match="`time_format"):
        parse_period(value, "year")


@pytest.mark.parametrize("convert", [lambda number: number, str], ids=["number", "string"])
@pytest.mark.parametrize(
    "number",
    [12, -44, 199911, 991105, 45000, 45000.75, 2021.5, 2021045, 25012027, 2021110510, 186311191020, 20211105102030],
)
def test_possible_compact_date_or_serial_day_is_rejected(number, convert):
    with pytest.raises(RecordError, match="`time_format"):
        PeriodParser("year").parse_periods([convert(1800918000), convert(number)])


def test_bare_year_is_rejected_for_shorter_period():
    with pytest.raises(RecordError, match="`every=year`"):
        parse_period(1605, "day")


@pytest.mark.parametrize(
    ("value", "time_format", "unit", "expected"),
    [
        ("03/04/2027", "%d/%m/%Y", "day", "2027-04-03"),
        ("03/04/27", "%m/%d/%y", "day", "2027-03-04"),
        ("2027-04-03T10:00:00Z", "%d/%m/%Y", "day", "2027-04-03"),
        (199911.0, "%Y%m", "month", "1999-11"),
        (1122027, "%d%m%Y", "day", "2027-12-01"),
        (202111051020, "%Y%m%d%H%M", "hour", "2021-11-05T10:00+00:00"),
        ("46391", "excel", "day", "2027-01-04"),
        (86400, "%s", "day", "1970-01-02"),
        ("2027-02-03", None, "hour", "2027-02-03T00:00+00:00"),
        ("1999-11", None, "day", "1999-11-01"),
        ("1605", "%Y", "month", "1605-01"),
    ],
)
def test_time_format(value, time_format, unit, expected):
    assert parse_period(value, unit, time_format=time_format) == expected


@pytest.mark.parametrize(("value", "time_format"), [("1/25/2027", "%d/%m/%Y"), (202411, "%Y%m%d"), (2011, "%Y%m")])
def test_value_that_contradicts_time_format_is_rejected(value, time_format):
    with pytest.raises(RecordError, match="does not match `time_format"):
        parse_period(value, "year", time_format=time_format)


@pytest.mark.parametrize("time_format", ["%d/%m", "%H:%M", "dd/mm/yyyy", "%Y %Q", "%Y %d %d"])
def test_invalid_time_format_is_a_usage_error(time_format):
    with pytest.raises(UsageError, match="`time_format"):
        PeriodParser("day", time_format=time_format)


@pytest.mark.parametrize(
    ("zone_name", "expected"),
    [("UTC", "03T07"), ("GMT", "03T07"), ("EST", "03T12"), ("JST", "02T22"), ("Europe/Rome", "03T06")],
)
def test_zone_name_in_time_format(zone_name, expected):
    period = parse_period(f"02/02/2021 22:20 {zone_name}", "hour", "Asia/Tokyo", "%d/%m/%Y %H:%M %Z")
    assert period == f"2021-02-{expected}:00+09:00"


def test_abbreviation_selects_the_repeated_hour():
    periods = PeriodParser("hour", "Europe/Berlin").parse_periods(["2027-10-31 02:30 CEST", "2027-10-31 02:30 CET"])
    assert periods == ["2027-10-31T02:00+02:00", "2027-10-31T02:00+01:00"]


def test_local_zone_of_the_machine_is_ignored():
    stdin = [{"t": "25 Jan 2027 23:30", "vad": {"valence": 1}}]
    assert json.loads(get_stdout("emo-stats --time t", stdin, TZ="IST+8"))["period"] == "2027-01-25"
    assert "IST" in get_error_message("TZ=IST+8 emo-stats --time t", [stdin[0] | {"t": "25 Jan 2027 23:30 IST"}])


@pytest.mark.parametrize(
    ("zone", "year"), [("America/New_York", 1850), ("Asia/Tokyo", 1880), ("Africa/Monrovia", 1971)]
)
def test_local_mean_time(zone, year):
    times = [datetime(year, 1, 1, tzinfo=ZoneInfo(zone)) + timedelta(seconds=offset) for offset in (-1, 0, 3599, 3600)]
    values = [time.replace(tzinfo=None).isoformat() for time in times]
    assert PeriodParser("day", zone).parse_periods(values) == [value[:10] for value in values]
    indices = list(map(get_period_index, PeriodParser("hour", zone).parse_periods(values)))
    assert [index - indices[0] for index in indices] == [0, 1, 1, 2]
    assert parse_period(year, "year", zone) == str(year)


def test_day_with_a_clock_change():
    hours = [{"t": 1824933600 + 3600 * hour, "vad": {"valence": 1}} for hour in range(26)]
    rows = get_json_records("emo-stats --time t --tz Europe/Berlin", hours)
    assert [(row["period"], row["n"]) for row in rows] == [("2027-10-31", 25), ("2027-11-01", 1)]
