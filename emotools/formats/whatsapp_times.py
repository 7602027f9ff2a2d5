"""Convert the localised dates and times of a WhatsApp export to ISO 8601."""

import re
from collections.abc import Iterable
from datetime import date
from itertools import pairwise

from emotools.errors import RecordError
from emotools.formats.options import DateOrder

_YEARS = range(2000, 2050)  # any other year belongs to another calendar
_BUDDHIST_ERA_OFFSET = 543
_NUMBER = re.compile(r"\d+")
_LETTERS = re.compile(r"[^\W\d]+")
_NAMES_BY_PERIOD = {
    "none": "h uhr kl klo à at um às uur ч",
    "am": "am vorm morgens vormittags fm dop de öö sa pg πμ ص 上午 凌晨 清晨 早上 午前 오전 inthemorning damanhã "
    "damadrugada delamañana delamadrugada",
    "pm": "pm nachm mittags nachmittags abends em odp du ös ch ptg μμ م 下午 傍晚 晚上 午後 오후 intheafternoon "
    "intheevening datarde delatarde noon meiodia",
    "midday": "中午",
    "night": "nachts atnight danoite delanoche midnight meianoite 半夜 午夜",
}
_PERIOD_BY_NAME = {"": "none"} | {name: key for key, names in _NAMES_BY_PERIOD.items() for name in names.split()}


def format_clock_time(text: str) -> str:
    """Return a time of day such as "9:05 p. m." as "21:05:00". Raise RecordError if it is invalid."""
    hour, minute, second = [*map(int, _NUMBER.findall(text)), 0][:3]
    period = _PERIOD_BY_NAME.get("".join(_LETTERS.findall(text)).lower())
    if period is None or hour > 23 or max(minute, second) > 59:
        raise RecordError(f'cannot read the time "{text.strip()}"; export the chat again with a 24-hour clock')
    if period != "none" and hour <= 12:
        is_afternoon = {"am": False, "pm": True, "midday": hour != 11, "night": 6 <= hour < 12}[period]
        hour = hour % 12 + 12 * is_afternoon
    return f"{hour:02}:{minute:02}:{second:02}"


def _parse_date(text: str, order: str) -> date | None:
    fields = dict(zip(order, map(int, _NUMBER.findall(text)), strict=True))
    year = fields["y"] + 2000 * (fields["y"] < 100)
    year -= _BUDDHIST_ERA_OFFSET * (year - _BUDDHIST_ERA_OFFSET in _YEARS)
    try:
        return date(year, fields["m"], fields["d"]) if year in _YEARS else None
    except ValueError:
        return None


def _is_chronological(dates: Iterable[date]) -> bool:
    """A step back by one day is allowed, since a message may arrive late or in another time zone."""
    return all((later - earlier).days >= -1 for earlier, later in pairwise(dates))


def resolve_dates(texts: list[str], date_order: DateOrder | None) -> dict[str, str]:
    """Return the ISO date of each of `texts`, the distinct dates of a chat in order.

    Without `date_order`, one order must be the only valid or the only chronological one, or RecordError is raised.
    """
    # No locale puts the month first and separates with dots.
    orders = [date_order] if date_order else ["dmy", "ymd"] if "." in texts[0] else ["dmy", "mdy", "ymd"]
    parsed = {order: [_parse_date(text, order) for text in texts] for order in orders}
    valid = {order: list(filter(None, dates)) for order, dates in parsed.items() if all(dates)}
    if not valid:
        dates = min(parsed.values(), key=lambda dates: dates.count(None))
        cause = f"for `date_order={date_order}`" if date_order else "in the order of the chat's other dates"
        raise RecordError(f'"{texts[dates.index(None)]}" is not a Gregorian date {cause}')
    spans = {order: max(dates) - min(dates) for order, dates in valid.items()}
    # A two-digit year rarely comes first: it is a candidate only where it makes the chat shorter.
    if any(span <= spans.get("ymd", span) for order, span in spans.items() if order != "ymd"):
        valid.pop("ymd", None)
    valid = {order: dates for order, dates in valid.items() if _is_chronological(dates)} or valid
    first, *others = valid.values()
    for text, *readings in zip(texts, first, *others, strict=True):
        if len(set(readings)) > 1:
            raise RecordError(
                f'"{text}" may be {" or ".join(map(str, readings))}, and no date in the chat settles it; '
                f"give {' or '.join(f'`date_order={order}`' for order in valid)}"
            )
    return dict(zip(texts, map(date.isoformat, first), strict=True))
