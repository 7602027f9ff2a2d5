"""Parse numbers from JSON values and table cells."""

import math
import re
import sys

from emotools.errors import RecordError, quote_value

_MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--"})
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def parse_number(value: object, field_label: str) -> float:
    """Return `value`, a number or a string with a decimal point or comma, as a float.

    A missing value such as None or "n/a" gives NaN. Anything else raises RecordError, which names `field_label`.
    """
    if value is None:
        return math.nan
    if isinstance(value, str):
        text = value.strip().replace("\u2212", "-").replace(",", ".")
        if text.lower() in _MISSING_VALUES:
            return math.nan
        if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
            return number
    elif isinstance(value, int | float) and not isinstance(value, bool) and not abs(value) > sys.float_info.max:
        return float(value)
    raise RecordError(f"{field_label} is {quote_value(value)}, not a number")
