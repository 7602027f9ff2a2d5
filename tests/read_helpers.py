"""Call the readers in this process."""

import json

from emotools.errors import DataError
from emotools.formats.options import ReadOptions
from emotools.formats.reader import read_records
from emotools.streams.source import Source
from tests.cli_helpers import write_file


def read_path(path, **options):
    """The records of `path`. A rejected row raises DataError, as in the command."""
    records = []
    for result in read_records(Source(path), ReadOptions(**options)):
        if not isinstance(result, bytes):
            raise DataError(f"{path}:{result.line}: {result.message}")
        records.append(json.loads(result))
    return records


def read_content(content, name="table.csv", **options):
    return read_path(write_file(name, content), **options)


def read_column(content, column="text", name="table.csv", **options):
    return [record[column] for record in read_content(content, name, **options)]
