"""Look up fields in records by dotted path, and check that required fields exist."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from typing import Any, Final

from emotools.errors import DataError, RecordError, quote_value
from emotools.records.batch import Batch, Record, get_json_type_name
from emotools.records.blocks import Block

ABSENT: Final = object()
MAX_VALIDATED_RECORDS = 1000
_MAX_LISTED_FIELDS = 30
_SAMPLE_BYTES = 4096


def normalize_field_name(name: str) -> str:
    """Return `name` case-folded and without white space."""
    return "".join(name.split()).casefold()


@lru_cache(maxsize=1024)
def _find_similar_keys(name: str, keys: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Return the `keys` that equal `name` apart from case and spaces, and those of the form `name.child`."""
    normalized = normalize_field_name(name)
    equivalent_keys = [key for key in keys if normalize_field_name(key) == normalized]
    child_keys = [key for key in keys if normalize_field_name(key).startswith(normalized + ".")]
    return equivalent_keys, child_keys


def find_field(node: Any, path: str) -> Any:
    """Return the value in `node` at a `path` such as "a.b.0", or ABSENT.

    Flat keys from a table, such as "gold.valence", count as nested. Without an exact match, case and spaces are
    ignored.
    """
    if type(node) is list:
        node = {str(index): item for index, item in enumerate(node)}
    if not isinstance(node, dict):
        return None if node is None else ABSENT
    if path in node:
        return node[path]
    first, dot, rest = path.partition(".")
    if dot and first in node and (value := find_field(node[first], rest)) is not ABSENT:
        return value
    equivalent_keys, child_keys = _find_similar_keys(path, tuple(node))
    if len(equivalent_keys) > 1:
        raise RecordError(f'"{path}" could mean {" or ".join(map(quote_value, equivalent_keys))}; name it exactly')
    if equivalent_keys:
        return node[equivalent_keys[0]]
    if child_keys:
        return {key.split(".", path.count(".") + 1)[-1]: node[key] for key in child_keys}
    return find_field(find_field(node, first), rest) if dot and first not in node else ABSENT


def get_field(record: Record, path: str) -> Any:
    """Like `find_field`, but return None for an absent field."""
    value = find_field(record, path)
    return None if value is ABSENT else value


def resolve_field_keys(node: Any, path: str) -> list[str]:
    """Return the exact keys that lead from `node` to the value at `path`, which must exist."""
    if not isinstance(node, dict):
        raise RecordError("a text inside a list cannot be replaced; move it to a field of its own")
    for key in [path] if path in node else _find_similar_keys(path, tuple(node))[0]:
        return [key]
    first, _, rest = path.partition(".")
    [key] = resolve_field_keys(node, first)
    return [key, *resolve_field_keys(node[key], rest)]


def extract_text(record: Record, paths: Sequence[str]) -> str | None:
    """Return the texts at `paths` in `record`, joined as paragraphs, or None if there are none."""
    parts = []
    for path in paths:
        value = get_field(record, path)
        if type(value) is str:
            parts.append(value)
        elif value is not None and value == value:  # pandas writes NaN for an empty cell
            raise RecordError(f'"{path}" is {get_json_type_name(value)}, not text; name the text with `field`')
    return "\n\n".join(parts) if parts else None


def extract_texts(batch: Batch, paths: Sequence[str]) -> list[str]:
    """Return `extract_text` for each record of `batch`, with "" for None. Non-text values are rejected."""
    if len(paths) == 1:
        with suppress(KeyError):
            values = list(map(itemgetter(paths[0]), batch.records))
            if set(map(type, values)) == {str}:
                return values
    texts = batch.extract(lambda record: extract_text(record, paths))
    batch.counts["without_text"] += texts.count(None)
    return [text or "" for text in texts]


def _iterate_field_paths(record: Record) -> Iterable[str]:
    for key, value in record.items():
        yield from [f"{key}.{child_key}" for child_key in value] if isinstance(value, dict) and value else [key]


class RequiredField:
    """A field that must exist under one of `paths`. `hint` ends the error message if it does not."""

    def __init__(self, *paths: str, hint: str) -> None:
        self.paths = paths
        self.field_label = f'field "{paths[0]}"'
        self.hint = hint

    def is_met_by(self, record: Record) -> bool:
        """Return whether `record` has the field, even with a null value."""
        try:
            return any(find_field(record, path) is not ABSENT for path in self.paths)
        except RecordError:
            return True  # the command itself reports this, with its line


class RequiredFieldValidator:
    """Fails if none of an input's first records has a required field: a typo would otherwise give only nulls."""

    def __init__(self, required_fields: Iterable[RequiredField]) -> None:
        self._missing_fields = list(required_fields)
        self._record_count = 0
        self._seen_paths: dict[str, None] = {}

    def validate_block(self, block: Block) -> None:
        """Check the input's next `block`. Raise DataError if a field is missing from all validated records."""
        if not self._missing_fields:
            return
        if (end := block.data.find(b"\n", _SAMPLE_BYTES)) > 0:  # the first records nearly always suffice
            self._scan_records(block._replace(data=block.data[: end + 1], is_last=False))
            if self._missing_fields:
                self._scan_records(block._replace(data=block.data[end + 1 :]))
        else:
            self._scan_records(block)

    def _scan_records(self, block: Block) -> None:
        for record in Batch(block, continue_on_error=True).records[: MAX_VALIDATED_RECORDS - self._record_count]:
            self._missing_fields = [field for field in self._missing_fields if not field.is_met_by(record)]
            if not self._missing_fields:
                return
            self._record_count += 1
            self._seen_paths |= dict.fromkeys(_iterate_field_paths(record))
        if self._record_count == MAX_VALIDATED_RECORDS or (block.is_last and self._record_count):
            fields = ", ".join(list(self._seen_paths)[:_MAX_LISTED_FIELDS]) or "no fields"
            subject = "this record has" if self._record_count == 1 else f"the first {self._record_count:,} records have"
            field = self._missing_fields[0]
            raise DataError(f"{block.name}:1: no {field.field_label} ({subject}: {fields}); {field.hint}")
