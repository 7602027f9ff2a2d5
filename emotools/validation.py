"""Checks of parameter values, shared by the command line and the API so that both give the same error.

`label` is how a message names the parameter: a flag, or a parameter name in backticks.
"""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

from emotools.errors import UsageError, quote_value


def validate_number(
    value: Any, label: str, minimum: float | None = None, maximum: float | None = None, *, is_integer: bool = False
) -> None:
    """Raise UsageError unless `value` is a finite number within the inclusive bounds."""
    is_number = isinstance(value, Integral if is_integer else Real) and not isinstance(value, bool)
    if not is_number or not -math.inf < value < math.inf:
        expected = "an integer" if is_integer else "a finite number"
        raise UsageError(f"{label} must be {expected}, not {quote_value(value)}")
    value_text = str(value).removesuffix(".0")
    if minimum is not None and value < minimum:
        raise UsageError(f"{label} must be at least {minimum}, not {value_text}")
    if maximum is not None and value > maximum:
        raise UsageError(f"{label} must be at most {maximum}, not {value_text}")


def validate_choice(value: Any, label: str, choices: Collection[str]) -> None:
    """Raise UsageError unless `value` is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise UsageError(f"{label} takes {', '.join(choices)}; not {quote_value(value)}")


def validate_keywords(keywords: Iterable[str], known_keywords: Collection[str]) -> None:
    """Raise UsageError for the first of `keywords` that is not in `known_keywords`."""
    for keyword in keywords:
        if keyword not in known_keywords:
            raise UsageError(f"no option {quote_value(keyword)}; the options are {', '.join(known_keywords)}")


def convert_to_strings(values: Any, label: str) -> tuple[str, ...]:
    """Return the items of an iterable of strings. Raises UsageError for any other value."""
    items = tuple(values) if isinstance(values, Iterable) else (values,)
    for item in items:
        if not isinstance(item, str):
            raise UsageError(f"{label} takes a string or a collection of strings, not {type(item).__name__}")
    return items


def parse_names(values: Iterable[str] | None, label: str, choices: Collection[str] | None = None) -> list[str]:
    """Return the distinct comma-separated names in one or several strings, in order.

    With `choices`, letter case is ignored, the result is in lower case, and any other name raises UsageError.
    """
    strings = [values] if isinstance(values, str) else () if values is None else convert_to_strings(values, label)
    names = [name for string in strings for name in map(str.strip, string.split(",")) if name]
    if choices is not None:
        names = [name.lower() if name.lower() in choices else name for name in names]
        for name in names:
            validate_choice(name, label, choices)
    return list(dict.fromkeys(names))
