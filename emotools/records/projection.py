"""Parse only the keys that a command uses. The rest of a record is validated, but not converted to objects."""

from collections.abc import Collection, Mapping
from typing import Any, NotRequired, TypedDict

import msgspec
import numpy as np

from emotools.arrays import find_line_ends

Unparsed = msgspec.Raw  # a value's original JSON


def _has_one_object_per_line(data: bytes, object_count: int) -> bool:
    """Inside one JSON value "{" never follows "}", so a line end between them separates two records."""
    raw, ends = np.frombuffer(data, np.uint8), find_line_ends(data)
    if len(ends) != object_count or not data.startswith(b"{") or not data.endswith(b"\n"):
        return False
    return bool((raw[ends - 1] == ord("}")).all() and (raw[ends[:-1] + 1] == ord("{")).all())


class Projection:
    """A parser for selected top-level keys.

    `required_types` maps the keys that every record must have to their types. `optional_keys` are parsed where present,
    and `unparsed_keys` are returned as `Unparsed`.
    """

    def __init__(
        self, required_types: Mapping[str, Any], optional_keys: Collection[str], unparsed_keys: Collection[str] = ()
    ) -> None:
        types = dict.fromkeys(optional_keys, NotRequired[Any]) | dict.fromkeys(unparsed_keys, NotRequired[Unparsed])
        types |= required_types
        self._decoder = msgspec.json.Decoder(TypedDict("Record", types))  # type: ignore[operator]

    def parse_lines(self, data: bytes) -> list[dict[str, Any]]:
        """Return a record for each line of `data`, or [] if any line needs the full parser."""
        try:
            records: list[dict[str, Any]] = self._decoder.decode_lines(data)
            data.decode()  # msgspec does not check the encoding of what it skips
        except msgspec.DecodeError, ValueError, RecursionError:
            return []
        return records if _has_one_object_per_line(data, len(records)) else []
