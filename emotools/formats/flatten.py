"""Flatten records into sparse table columns. A number keeps its JSON text, as bytes, so that nothing is rounded."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any, NamedTuple

import msgspec
import orjson

from emotools.errors import RecordError, quote_value
from emotools.records.fields import normalize_field_name

Cell = str | bytes | bool | None
Path = tuple[str, ...]

MAX_COLUMN_DEPTH = 6
MAX_CELLS_PER_VALUE = 8  # up to this ratio of cells to present values, dense columns are faster than sparse ones
_FAST_DECODER = msgspec.json.Decoder(float_hook=str.encode)
_EXACT_DECODER = json.JSONDecoder(
    parse_int=str.encode, parse_float=str.encode, parse_constant=lambda name: None if name == "NaN" else name
)
_NEGATIVE_ZERO = re.compile(rb"-0(?<=[:,\[\s]-0)\s*+[,\]}]")


class Column[Cells](NamedTuple):
    """The `cells` of one column at the ascending indices `rows`. Every other row is null."""

    rows: Sequence[int]
    cells: Cells


def _parse_lines(lines: Sequence[bytes]) -> list[dict[str, Any]]:
    data = b"\n".join(lines)
    if not _NEGATIVE_ZERO.search(data):  # the only integer that int() does not preserve
        with suppress(msgspec.DecodeError):  # NaN, or a lone surrogate
            return _FAST_DECODER.decode_lines(data)
    return [_EXACT_DECODER.raw_decode(line.decode())[0] for line in lines]


def _serialize_json(value: Any) -> str:
    try:
        return orjson.dumps(value, default=orjson.Fragment).decode()
    except TypeError:  # an integer beyond 64 bits, a lone surrogate, or deep nesting
        with suppress(TypeError):
            return orjson.dumps(_encode_integers(value), default=orjson.Fragment).decode()
        return json.dumps(value, default=json.loads, separators=(",", ":"))


def _encode_integers(value: Any) -> Any:
    if type(value) is list:
        return list(map(_encode_integers, value))
    if type(value) is dict:
        return dict(zip(value, map(_encode_integers, value.values()), strict=True))
    return b"%d" % value if type(value) is int else value


def _convert_to_cell(value: Any) -> Cell:
    return _serialize_json(value) if type(value) in {list, dict} else b"%d" % value if type(value) is int else value


def _split_interval(value: Any) -> Any:
    is_pair = type(value) is list and len(value) == 2
    if is_pair and all(bound is None or type(bound) in {bytes, int} for bound in value):
        return {"low": value[0], "high": value[1]}
    return value


def _transpose_objects(
    objects: Sequence[dict[str, Any]], rows: Sequence[int], keys: list[str]
) -> Iterator[Column[Any]]:
    """Yield a column for each of `keys`, in time that is linear in the number of members."""
    if len(keys) * len(objects) <= MAX_CELLS_PER_VALUE * sum(map(len, objects)):
        return (Column(rows, list(map(dict.get, objects, repeat(key)))) for key in keys)
    columns: defaultdict[str, Column[Any]] = defaultdict(lambda: Column([], []))
    for row, members in zip(rows, objects, strict=True):
        for key, value in members.items():
            column: Any = columns[key]
            column.rows.append(row)
            column.cells.append(value)
    return map(columns.__getitem__, keys)


def _merge_columns(name: str, first: Column[list[Cell]], second: Column[list[Cell]]) -> Column[list[Cell]]:
    pairs = [pair for column in (first, second) for pair in zip(*column, strict=True) if pair[1] is not None]
    if len(cell_by_row := dict(pairs)) < len(pairs):
        raise RecordError(f"a flat key and a nested one both make the column {quote_value(name)}; rename one")
    rows = sorted(cell_by_row)
    return Column(rows, [cell_by_row[row] for row in rows])


def _is_within(name: str, field: str) -> bool:
    """Whether the column `name` is `field` or a part of it."""
    return f"{normalize_field_name(name)}.".startswith(f"{normalize_field_name(field)}.")


class Flattener:
    """Makes a column, under its dotted name, for each path within `fields`, or for every path if there are none.

    A list is one cell of JSON. With `splits_intervals`, a pair of numbers in KEY_ci is two cells, `low` and `high`.
    """

    def __init__(self, fields: Sequence[str] = (), *, splits_intervals: bool = False) -> None:
        self._fields, self._splits_intervals = fields, splits_intervals

    def _is_selected(self, name: str) -> bool:
        return not self._fields or any(_is_within(name, field) for field in self._fields)

    def _is_traversed(self, name: str) -> bool:
        return self._is_selected(name) or any(_is_within(field, name) for field in self._fields)

    def _iterate_columns(
        self, objects: Sequence[dict[str, Any]], rows: Sequence[int], parent: Path
    ) -> Iterator[tuple[Path, Column[list[Cell]]]]:
        keys = [
            key for key in dict.fromkeys(chain.from_iterable(objects)) if self._is_traversed(".".join((*parent, key)))
        ]
        for key, (value_rows, values) in zip(keys, _transpose_objects(objects, rows, keys), strict=True):
            path, types = (*parent, key), set(map(type, values))
            if self._splits_intervals and list in types and "_ci." in ".".join(path) + ".":
                values = list(map(_split_interval, values))
                types = set(map(type, values))
            if dict not in types or len(path) >= MAX_COLUMN_DEPTH:
                yield path, Column(value_rows, self._convert_to_cells(values, types))
            elif types == {dict}:
                yield path, Column([], [])
                yield from self._iterate_columns(values, value_rows, path)
            else:
                scalars = [None if type(value) is dict else value for value in values]
                yield path, Column(value_rows, self._convert_to_cells(scalars, types - {dict}))
                child_rows = [row for row, value in zip(value_rows, values, strict=True) if type(value) is dict]
                yield from self._iterate_columns([value for value in values if type(value) is dict], child_rows, path)

    @staticmethod
    def _convert_to_cells(values: list[Any], types: set[type]) -> list[Cell]:
        if types == {int}:
            return [b"%d" % value for value in values]
        return values if types.isdisjoint((int, list, dict)) else list(map(_convert_to_cell, values))

    def flatten_lines(self, lines: Sequence[bytes]) -> tuple[list[Path], dict[str, Column[list[Cell]]]]:
        """Return the paths in `lines`, which are valid JSON objects, and the selected columns that are not all null."""
        paths, columns = [], dict[str, Column[list[Cell]]]()
        try:
            for path, column in self._iterate_columns(_parse_lines(lines), range(len(lines)), ()):
                paths.append(path)
                if self._is_selected(name := ".".join(path)) and any(cell is not None for cell in column.cells):
                    columns[name] = _merge_columns(name, columns[name], column) if name in columns else column
        except RecursionError:
            raise RecordError("the JSON is nested too deeply") from None
        return paths, columns

    def sort_column_names(self, paths: Iterable[Path], non_null_names: Collection[str]) -> list[str]:
        """Order the columns by `fields`, then by first appearance, with the members of an object together.

        An object has no column beside those of its members, unless its name is in `non_null_names`.
        """
        index_by_path = {path: index for index, path in enumerate(dict.fromkeys(paths))}
        parents = {path[:-1] for path in index_by_path}
        leaves = [path for path in index_by_path if path not in parents or ".".join(path) in non_null_names]
        leaves.sort(key=lambda path: [index_by_path[path[:depth]] for depth in range(1, len(path) + 1)])
        names = list(map(".".join, leaves))
        if self._fields:
            matches = ([name for name in names if _is_within(name, field)] or [field] for field in self._fields)
            names = list(chain.from_iterable(matches))
        return list(dict.fromkeys(names))
