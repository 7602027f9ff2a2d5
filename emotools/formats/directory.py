"""List the files of a directory, and read a Parquet dataset."""

import os
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from emotools.errors import DataError
from emotools.formats.options import ReadOptions
from emotools.formats.parquet_reader import read_parquet

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def list_files(directory: str, *, skips_metadata: bool = False) -> Iterator[str]:
    """File paths in name order, recursively, without hidden names and optionally without such as `_SUCCESS`."""
    with os.scandir(directory) as listing:
        entries = sorted((entry for entry in listing if not entry.name.startswith(".")), key=lambda entry: entry.name)
    for entry in entries:
        if skips_metadata and entry.name.startswith("_") and "=" not in entry.name:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from list_files(entry.path, skips_metadata=skips_metadata)
        elif entry.is_file():
            yield entry.path


def _is_parquet_file(path: str) -> bool:
    with open(path, "rb") as file:
        return path.endswith(".parquet") or file.read(5) == b"PAR1\x15"


def _parse_partitions(paths: list[str], directory: str) -> list[dict[str, Any]]:
    """The `key=value` directories of each path. A key's values are integers if all of them are written as such."""
    partitions: list[dict[str, Any]] = []
    for path in paths:
        pairs = (part.split("=", 1) for part in PurePath(path).relative_to(directory).parts[:-1] if "=" in part)
        partitions.append({unquote(key): None if value == _NULL_PARTITION else unquote(value) for key, value in pairs})
    items = {(key, value) for partition in partitions for key, value in partition.items() if value is not None}
    text_keys = {key for key, value in items if not _INTEGER.fullmatch(value)}
    return [
        {key: value if value is None or key in text_keys else int(value) for key, value in partition.items()}
        for partition in partitions
    ]


def read_dataset(directory: str, options: ReadOptions) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The path and the rows of each file of the Parquet dataset in `directory`. Read the rows before advancing."""
    # These table formats keep the files of deleted and overwritten rows.
    for log in ("_delta_log", ".hoodie", "metadata"):
        if os.path.isdir(os.path.join(directory, log)):
            raise DataError(
                f"{directory}: {log}/ marks a Delta, Hudi or Iceberg table, whose files include deleted rows; "
                "export the table as plain Parquet"
            )
    paths = list(list_files(directory, skips_metadata=True))
    for path in paths:
        if not _is_parquet_file(path):
            raise DataError(f"{path}: not Parquet, in a directory of Parquet files; move it, or name the files to read")
    for path, partition in zip(paths, _parse_partitions(paths, directory), strict=True):
        with open(path, "rb") as file:
            yield path, read_parquet(file, path, options.max_line_bytes, partition)


def is_dataset(directory: str, options: ReadOptions) -> bool:
    """Whether `directory` is to be read as a Parquet dataset."""
    return not options.whole and (
        options.input_format == "parquet" or any(map(_is_parquet_file, list_files(directory, skips_metadata=True)))
    )
