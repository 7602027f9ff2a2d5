"""Convert Arrow values to JSON values without pandas, and without the range limits of `datetime`."""

import math
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import partial
from typing import Any

import pyarrow

from emotools.errors import RecordError

Converter = Callable[[Any], Any]

_NANOSECONDS_BY_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_DAY_NANOSECONDS = 86_400 * 10**9
_CYCLE_NANOSECONDS = 146_097 * _DAY_NANOSECONDS  # the Gregorian calendar repeats every 400 years
# Years 2 to 9998, so that no UTC offset leaves the range of `datetime`.
_MIN_NANOSECONDS = (date(2, 1, 1) - _EPOCH.date()).days * _DAY_NANOSECONDS
_MAX_NANOSECONDS = (date(9999, 1, 1) - _EPOCH.date()).days * _DAY_NANOSECONDS


def _format_timestamp(scale: int, zone: tzinfo | None, value: int) -> str:
    """ISO 8601 for `value * scale` nanoseconds after 1970. A year outside 0..9999 has a sign."""
    nanoseconds, cycle_count = value * scale, 0
    if not _MIN_NANOSECONDS <= nanoseconds < _MAX_NANOSECONDS:
        base = _MIN_NANOSECONDS if nanoseconds < 0 else _MAX_NANOSECONDS - _CYCLE_NANOSECONDS
        cycle_count = (nanoseconds - base) // _CYCLE_NANOSECONDS
        nanoseconds -= cycle_count * _CYCLE_NANOSECONDS
    microseconds, remainder = divmod(nanoseconds, 1000)
    offset = timedelta(0, 0, microseconds)
    instant = (_UTC_EPOCH + offset).astimezone(zone) if zone else _EPOCH + offset
    text = instant.isoformat("T", "microseconds" if remainder else "auto")
    if remainder:
        text = f"{text[:26]}{remainder:03}{text[26:]}"
    if cycle_count:
        year = instant.year + 400 * cycle_count
        text = (f"{year:04}" if 0 <= year <= 9999 else f"{year:+05}") + text[4:]
    return text


def _format_int96(value: int) -> str:
    # Spark writes instants past this range with an overflow, so their values cannot be recovered.
    if not _MIN_NANOSECONDS - 367 * _DAY_NANOSECONDS < value < _MAX_NANOSECONDS + 367 * _DAY_NANOSECONDS:
        raise RecordError("an INT96 timestamp is outside the years 1 to 9999")
    return _format_timestamp(1, UTC, value)


def _format_date(scale: int, value: int) -> str:
    return _format_timestamp(scale, None, value).partition("T")[0]


def _format_time(scale: int, value: int) -> str:
    return _format_timestamp(scale, None, value).partition("T")[2]


def _format_duration(scale: int, value: int) -> str:
    days, nanoseconds = divmod(value * scale, _DAY_NANOSECONDS)
    time = _format_time(1, nanoseconds).removeprefix("0")
    return f"{days} day{'s' * (abs(days) != 1)}, {time}" if days else time


def _convert_float(value: float) -> float | str:
    return ("Infinity" if value > 0 else "-Infinity") if math.isinf(value) else value


def needs_conversion(converter: Converter, values: list[Any]) -> bool:
    """Whether `converter` may change any of `values`. Most float columns have no infinity."""
    return converter is not _convert_float or math.inf in values or -math.inf in values


def convert_other(value: Any) -> str:
    """The text of a value that JSON has no type for, such as bytes."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _apply_converter(converter: Converter | None, value: Any) -> Any:
    return value if converter is None or value is None else converter(value)


def _convert_map(key_converter: Converter | None, item_converter: Converter | None, pairs: list[Any]) -> dict[str, Any]:
    result = {}
    for key, item in pairs:
        if (name := convert_other(_apply_converter(key_converter, key))) in result:
            raise RecordError(f'a map has the key "{name}" twice')
        result[name] = _apply_converter(item_converter, item)
    return result


def _convert_list(converter: Converter, items: list[Any]) -> list[Any]:
    return [None if item is None else converter(item) for item in items]


def _convert_struct(converters: dict[str, Converter | None], members: dict[str, Any]) -> dict[str, Any]:
    return {name: _apply_converter(converters[name], member) for name, member in members.items()}


def _make_temporal_converter(arrow_type: Any, has_int96: bool) -> Converter:
    types = pyarrow.types
    if types.is_date(arrow_type):
        return partial(_format_date, _DAY_NANOSECONDS if types.is_date32(arrow_type) else 10**6)
    scale = _NANOSECONDS_BY_UNIT[arrow_type.unit]
    if not types.is_timestamp(arrow_type):
        return partial(_format_time if types.is_time(arrow_type) else _format_duration, scale)
    if arrow_type.tz is None and has_int96 and scale == 1:
        return _format_int96
    zone = arrow_type.tz and pyarrow.scalar(0, pyarrow.timestamp("s", arrow_type.tz)).as_py().tzinfo
    return partial(_format_timestamp, scale, zone)


def plan_conversion(arrow_type: Any, *, has_int96: bool = False) -> tuple[Any, Converter | None]:
    """The type as which to view an array of `arrow_type`, and the converter of its non-null values, if any.

    The view has integers in place of temporal types. With `has_int96`, nanosecond timestamps are in UTC.
    """
    types, plan = pyarrow.types, partial(plan_conversion, has_int96=has_int96)
    if types.is_temporal(arrow_type):
        view_type = pyarrow.int32() if arrow_type.bit_width == 32 else pyarrow.int64()
        return view_type, _make_temporal_converter(arrow_type, has_int96)
    if types.is_floating(arrow_type):
        return arrow_type, _convert_float
    if types.is_decimal(arrow_type):
        return arrow_type, "{:f}".format
    if types.is_map(arrow_type):
        (key_type, key_converter), (item_type, item_converter) = plan(arrow_type.key_type), plan(arrow_type.item_type)
        return pyarrow.map_(key_type, item_type), partial(_convert_map, key_converter, item_converter)
    if types.is_struct(arrow_type):
        plans = [(field.name, *plan(field.type)) for field in arrow_type]
        if converters := {name: converter for name, _, converter in plans if converter}:
            view_type = pyarrow.struct([(name, member_type) for name, member_type, _ in plans])
            return view_type, partial(_convert_struct, dict.fromkeys(arrow_type.names) | converters)
    for is_type, make_type in (
        (types.is_list, pyarrow.list_),
        (types.is_large_list, pyarrow.large_list),
        (types.is_list_view, pyarrow.list_view),
        (types.is_large_list_view, pyarrow.large_list_view),
        (types.is_fixed_size_list, lambda item_type: pyarrow.list_(item_type, arrow_type.list_size)),
    ):
        if is_type(arrow_type):
            item_type, item_converter = plan(arrow_type.value_type)
            if item_converter:
                return make_type(item_type), partial(_convert_list, item_converter)
    return arrow_type, None
