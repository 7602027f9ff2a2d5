"""Format aligned tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from emotools.errors import escape_control_characters

_COLUMN_SEPARATOR = "  "


def get_display_width(text: str) -> int:
    """Return the number of terminal columns that the printable `text` occupies."""
    if text.isascii():
        return len(text)
    import wcwidth

    return wcwidth.width(text, control_codes="ignore")


def format_aligned_line(cells: Iterable[str], widths: Sequence[int], is_numeric: Sequence[bool]) -> str:
    """Return `cells`, which must be printable, padded to `widths`. Numeric columns are right-aligned."""
    padded = []
    for cell, width, is_right_aligned in zip(cells, widths, is_numeric, strict=True):
        padding = " " * (width - get_display_width(cell))
        padded.append(padding + cell if is_right_aligned else cell + padding)
    return _COLUMN_SEPARATOR.join(padded).rstrip() + "\n"


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_value, value))}]"
    return (
        "-" if value is None else f"{value:.4f}" if isinstance(value, float) else escape_control_characters(str(value))
    )


def format_report_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Return a few flat result `rows` as an aligned table with a header."""
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    lines = [
        list(map(escape_control_characters, names)),
        *([_format_value(row.get(name, "")) for name in names] for row in rows),
    ]
    widths = [max(map(get_display_width, column)) for column in zip(*lines, strict=True)]
    is_numeric = [not any(isinstance(row.get(name), str) for row in rows) for name in names]
    return "".join(format_aligned_line(line, widths, is_numeric) for line in lines) if rows else ""
