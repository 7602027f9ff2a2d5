"""Errors for users: one line, with the cause and a hint.

A message names a parameter in backticks, as `gold_scale` or `weight=tfidf`. The commands show it as its flag.
"""

import importlib
import re
from types import ModuleType


class EmotoolsError(Exception):
    """The base class of all errors that emotools reports."""


class DataError(EmotoolsError, ValueError):
    """Bad input, or input that cannot be read."""


class RecordError(DataError):
    """An invalid record, which can be rejected without ending the run. The caller adds the file and line."""


class UsageError(EmotoolsError, ValueError):
    """Invalid or conflicting options or arguments."""


# Control characters, line separators and bidirectional overrides.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Return `text` on one line, with escapes for the characters that a terminal would interpret."""
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def quote_value(value: object, max_length: int = 60) -> str:
    """Return `value` in double quotes for an error message, truncated to `max_length` characters."""
    text = str(value)
    return f'"{text[:max_length]}{"..." * (len(text) > max_length)}"'


def import_extra(module: str, extra: str) -> ModuleType:
    """Import the optional `module`, or raise EmotoolsError with the command that installs `extra`."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EmotoolsError(
            f"this needs {module.partition('.')[0]}, which comes with the extra '{extra}': "
            f"pip install 'emotools[{extra}]' (in a checkout: pip install '.[{extra}]')"
        ) from error
