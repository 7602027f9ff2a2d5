"""Convert columns of texts to batches, and scores to result columns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from emotools.arrays import Array
from emotools.errors import DataError, UsageError
from emotools.scales import ScoreType

Texts = str | Iterable[Any]
Path = str | os.PathLike[str]
Table = Any  # columns by name: a result, a dict, or a pandas, Polars or Arrow table

_MAX_BATCH_TEXTS, _MAX_BATCH_CHARACTERS = 2500, 1 << 19


class Result(dict[str, Array]):
    """Columns by name. `kind` is their score type, which gives their scale, and `scorer_id` identifies their scorer."""

    def __init__(self, kind: ScoreType, columns: Mapping[str, Array], scorer_id: str | None = None) -> None:
        super().__init__(columns)
        self.kind, self.scorer_id = kind, scorer_id

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self.kind, dict(self), self.scorer_id)


def get_path_string(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def convert_to_list(column: Any) -> Iterable[Any]:
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            values: list[Any] = getattr(column, method)()
            return values
    iterable: Iterable[Any] = column
    return iterable


def is_missing(value: Any) -> bool:
    return (
        value is None
        or type(value).__name__ in {"NAType", "NaTType"}
        or (isinstance(value, float | np.floating) and value != value)
    )


def _convert_to_text(value: Any) -> str:
    if not isinstance(value, str) and not is_missing(value):
        raise DataError(f"a text must be a string, None or NaN, not {type(value).__name__}")
    return str(value) if isinstance(value, str) else ""


def _is_column(value: Any) -> bool:
    return (isinstance(value, Iterable) or hasattr(value, "__getitem__")) and getattr(value, "ndim", 1) > 0


def iterate_text_batches(texts: Texts | None) -> Iterator[list[str]]:
    """Yield at least one batch of bounded length. A missing value becomes an empty text."""
    if type(texts) is str:
        yield [texts]
        return
    if isinstance(texts, Mapping | bytes) or hasattr(texts, "columns"):
        raise UsageError("give a string or one column of texts, such as frame['text']")
    remaining_texts = iter([texts] if isinstance(texts, str) or not _is_column(texts) else convert_to_list(texts))
    batch = list(islice(remaining_texts, _MAX_BATCH_TEXTS))
    while True:
        batch = batch if set(map(type, batch)) == {str} else list(map(_convert_to_text, batch))
        batch_size = max(1, len(batch) * _MAX_BATCH_CHARACTERS // max(_MAX_BATCH_CHARACTERS, sum(map(len, batch))))
        yield from (batch[start : start + batch_size] for start in range(0, max(1, len(batch)), batch_size))
        if not (batch := list(islice(remaining_texts, _MAX_BATCH_TEXTS))):
            return


def make_object_column(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def concatenate_results(kind: ScoreType, parts: list[dict[str, Array]], scorer_id: str) -> Result:
    return Result(
        kind,
        parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        scorer_id,
    )
