"""Serialize values as JSON, for both records and stored files."""

import json
from typing import Any

import orjson


def to_json(value: Any) -> bytes:
    """Return `value` as compact JSON."""
    try:
        return orjson.dumps(value, None, orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # a lone surrogate, or an integer beyond 64 bits
        return json.dumps(value, separators=(",", ":")).encode()
