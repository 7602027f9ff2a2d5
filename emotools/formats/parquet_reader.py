"""Read a Parquet file as records, in batches of bounded size."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import IO, Any

import orjson

from emotools.errors import DataError, RecordError, import_extra
from emotools.formats.header import make_column_names
from emotools.records.blocks import MEBIBYTE

_MAX_BATCH_ROWS = 4096
_MAX_BATCH_BYTES = 16 * MEBIBYTE
_ASSUMED_DELTA_VALUE_BYTES = MEBIBYTE // 4  # the metadata does not bound prefix-encoded values


def _open_parquet(file: IO[bytes], **options: Any) -> Any:
    parquet = import_extra("pyarrow.parquet", "tables")
    return parquet.ParquetFile(file, pre_buffer=False, buffer_size=MEBIBYTE, **options)


def _get_leaf_values(array: Any) -> Any:
    """The innermost array of a column that was read with one leaf."""
    while array.type.num_fields:
        array = array.field(0) if hasattr(array, "field") else array.values
    return array


def _measure_dictionary(dictionary_file: Any, group_index: int, column_index: int) -> tuple[float, int]:
    """The mean and maximum length in a column chunk's dictionary, which its first value loads whole."""
    for batch in dictionary_file.reader.iter_batches(64, [group_index], [column_index], use_threads=False):
        dictionary = getattr(_get_leaf_values(batch.column(0)), "dictionary", None)
        if dictionary is None:
            break
        if lengths := [len(value) for value in dictionary.to_pylist()]:
            return sum(lengths) / len(lengths), max(lengths)
    return 0, 0


def _choose_batch_size(dictionary_file: Any, group_index: int, name: str, max_line_bytes: int) -> int:
    """How many rows of a row group fit in `_MAX_BATCH_BYTES` when decoded. Refuses rows above `max_line_bytes`."""
    group = dictionary_file.metadata.row_group(group_index)
    row_count = max(1, group.num_rows)
    mean_bytes = max_bytes = 0.0
    for index in range(group.num_columns):
        column = group.column(index)
        values_per_row = column.num_values / row_count
        mean_length = max_length = max(8, dictionary_file.schema.column(index).length)
        if column.physical_type == "BYTE_ARRAY" and mean_bytes + 8 * values_per_row <= max_line_bytes:
            if "DELTA_BYTE_ARRAY" in column.encodings:
                max_length += min(column.total_uncompressed_size, _ASSUMED_DELTA_VALUE_BYTES)
            elif column.has_dictionary_page and column.total_uncompressed_size / row_count <= max_line_bytes:
                lengths = _measure_dictionary(dictionary_file, group_index, index)
                mean_length, max_length = mean_length + lengths[0], max_length + lengths[1]
        stored_bytes = column.total_uncompressed_size / row_count
        mean_bytes += max(stored_bytes, values_per_row * mean_length)
        max_bytes += max(stored_bytes, values_per_row * max_length)
    if mean_bytes > max_line_bytes:
        raise DataError(
            f"{name}: a row decodes to about {mean_bytes / MEBIBYTE:,.0f} MiB, above the limit of "
            f"{max_line_bytes // MEBIBYTE} MiB; raise `max_line_mib`"
        )
    return max(1, min(_MAX_BATCH_ROWS, int(_MAX_BATCH_BYTES / max(1, max_bytes))))


def _restore_int96(wrapped: Any, coarse: Any) -> Any:
    """Exact nanoseconds, from a value read as nanoseconds modulo 2**64 and the same value read as milliseconds."""
    if isinstance(wrapped, int) and wrapped != coarse:
        return coarse * 10**6 + (wrapped - coarse * 10**6) % 2**64
    if isinstance(wrapped, list | tuple):
        return list(map(_restore_int96, wrapped, coarse, strict=True))
    if isinstance(wrapped, dict):
        return {key: _restore_int96(value, coarse[key]) for key, value in wrapped.items()}
    return wrapped


def _read_records(file: IO[bytes], name: str, max_line_bytes: int, constants: Mapping[str, Any]) -> Iterator[bytes]:
    from emotools.formats.arrow_values import convert_other, needs_conversion, plan_conversion

    parquet_file = _open_parquet(file)
    metadata, schema = parquet_file.metadata, parquet_file.schema_arrow
    physical_types = [column.physical_type for column in parquet_file.schema]
    string_indices = [index for index, physical_type in enumerate(physical_types) if physical_type == "BYTE_ARRAY"]
    dictionary_file = _open_parquet(file, metadata=metadata, read_dictionary=string_indices)
    has_int96 = "INT96" in physical_types
    coarse_file = _open_parquet(file, metadata=metadata, coerce_int96_timestamp_unit="ms") if has_int96 else None
    plans = [plan_conversion(field.type, has_int96=has_int96) for field in schema]
    names = schema.names if len(set(schema.names)) == len(schema) else make_column_names(schema.names)
    constants = {key: value for key, value in constants.items() if key not in names}
    keys = [*names, *constants]

    def read_batches(source: Any, group_index: int, batch_size: int) -> Iterator[list[list[Any]]]:
        for batch in source.iter_batches(batch_size, [group_index], use_threads=False):
            yield [
                (column.view(view_type) if converter else column).to_pylist()
                for column, (view_type, converter) in zip(batch.columns, plans, strict=True)
            ]

    row_number = 0
    for group_index in range(metadata.num_row_groups):
        batch_size = _choose_batch_size(dictionary_file, group_index, name, max_line_bytes)
        batches = read_batches(parquet_file, group_index, batch_size)
        if coarse_file:
            batches = map(_restore_int96, batches, read_batches(coarse_file, group_index, batch_size), strict=True)
        for columns in filter(None, batches):
            converters = [
                (key, converter)
                for key, (_, converter), column in zip(names, plans, columns, strict=True)
                if converter and needs_conversion(converter, column)
            ]
            for values in zip(*columns, *map(repeat, constants.values()), strict=False):
                record = dict(zip(keys, values, strict=False))
                row_number += 1
                try:
                    for key, converter in converters:
                        if (value := record[key]) is not None:
                            record[key] = converter(value)
                except RecordError as error:
                    raise DataError(f'{name}: row {row_number}, column "{key}": {error}') from None
                yield orjson.dumps(record, convert_other)


def read_parquet(
    file: IO[bytes], name: str, max_line_bytes: int, constants: Mapping[str, Any] | None = None
) -> Iterator[bytes]:
    """A JSON line for each row of the seekable `file`.

    `name` is for errors. `constants` are added to every record, unless the file has a column of that name.
    """
    pyarrow = import_extra("pyarrow", "tables")
    try:
        yield from _read_records(file, name, max_line_bytes, constants or {})
    except DataError:
        raise
    except MemoryError:
        raise DataError(f"{name}: not enough memory to decode this file; write it with smaller pages") from None
    except (OSError, ValueError, orjson.JSONEncodeError, pyarrow.ArrowException) as error:
        raise DataError(f"{name}: not a readable Parquet file ({error})") from error
