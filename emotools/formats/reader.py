"""Detect the format of an input, and read it as records or as rows."""

import codecs
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice, starmap
from tempfile import TemporaryFile
from typing import IO, Any, get_args

from emotools.errors import DataError
from emotools.formats.decoding import (
    TEXT_ENCODINGS,
    UNICODE_ENCODINGS,
    decode_stream,
    decode_text,
    split_lines,
    validate_encoding,
)
from emotools.formats.delimited import DELIMITERS, detect_dialect, is_delimited_table, read_delimited_rows
from emotools.formats.detection import COMPOUND_FILE_MAGIC, ZIP_MAGIC, detect_document_format, read_head
from emotools.formats.directory import is_dataset, list_files, read_dataset
from emotools.formats.header import SAMPLE_ROWS, Row, skip_titles
from emotools.formats.json_reader import JsonReader, read_json_lines
from emotools.formats.metadata import MetadataTable, append_record_members
from emotools.formats.options import DocumentFormat, InputFormat, ReadOptions, ReadResult
from emotools.formats.parquet_reader import read_parquet
from emotools.formats.table_records import convert_rows
from emotools.records.batch import RejectedLine, parse_record
from emotools.records.blocks import JSON_ARRAY, MEBIBYTE
from emotools.streams.serialization import to_json
from emotools.streams.source import Source, peek_stream

_FORMAT_BY_SUFFIX: dict[str, InputFormat] = {
    "csv": "csv",
    "tsv": "csv",
    "tab": "csv",
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
}
_FORMAT_BY_MAGIC: dict[bytes, InputFormat] = {ZIP_MAGIC: "xlsx", COMPOUND_FILE_MAGIC: "xlsx", b"PAR1": "parquet"}
_WORKBOOK_SUFFIXES = frozenset({"xlsx", "xlsm", "xlsb", "xls", "ods"})
_SINGLE_RECORD_FORMATS = frozenset({"epub", "docx", "html", "pdf"})
_MIN_TABLE_CONFIDENCE = 0.95


def _read_seekable[Item](chunks: Iterator[bytes], read: Callable[[IO[bytes]], Iterator[Item]]) -> Iterator[Item]:
    """Call `read` on a temporary copy of `chunks`, which may come from a pipe or a compressed file."""
    with TemporaryFile() as file:
        file.writelines(chunks)
        file.seek(0)
        yield from read(file)


def _is_json(start: bytes) -> bool:
    start = start[:4096].removeprefix(codecs.BOM_UTF8).lstrip()
    return start.startswith(b"{") or JSON_ARRAY.match(start) is not None


def _detect_text_format(source: Source, sample: list[str]) -> InputFormat:
    if _is_json("".join(sample[:20]).lstrip()[:4096].encode()):
        return "json"
    # Excel's tab-separated export has the suffix .txt; commas in such a file are far more often prose.
    delimiters = "\t;|" if source.suffix in {"txt", "md"} else DELIMITERS
    if len(sample) > 1 and detect_dialect(sample, source.name, delimiters)[1] >= _MIN_TABLE_CONFIDENCE:
        return "csv"
    return "csv" if is_delimited_table(sample) else "text"


def _open_source(source: Source, chunks: Iterator[bytes], options: ReadOptions) -> tuple[InputFormat, Iterator[Any]]:
    """The format, and the content: chunks of bytes for a binary format, segments of text for any other."""
    head, chunks = peek_stream(chunks, lambda head: len(head) >= 4)
    input_format = (
        options.input_format or ("json" if options.records is not None else None) or _FORMAT_BY_MAGIC.get(head[:4])
    )
    if input_format is None and source.suffix in {"xlsx", "parquet"}:
        raise DataError(f"{source.name}: the content is not {source.suffix}; name its format with `input_format`")
    if input_format in {"xlsx", "parquet"}:
        return input_format, chunks
    if input_format is None:
        has_table_options = options.delimiter or options.header_row is not None
        input_format = "csv" if has_table_options else _FORMAT_BY_SUFFIX.get(source.suffix)
    is_json = input_format in {"json", "jsonl"} if input_format else _is_json(head)
    candidates = UNICODE_ENCODINGS if is_json else TEXT_ENCODINGS
    # JSON is often one long line, and JsonReader limits each element instead.
    max_line_bytes = None if is_json and input_format != "jsonl" else options.max_line_bytes
    segments = decode_stream(chunks, source.name, options.encoding, max_line_bytes, candidates)
    if input_format:
        return input_format, segments
    start = ""
    for segment in segments:
        start += segment
        if start.count("\n") > SAMPLE_ROWS or len(start) > MEBIBYTE or (start and not segment):
            break
    return _detect_text_format(source, list(islice(split_lines([start]), SAMPLE_ROWS))), chain([start], segments)


def _read_table_rows(
    input_format: InputFormat, content: Iterator[Any], name: str, options: ReadOptions
) -> Iterator[Row]:
    if input_format == "xlsx":
        from emotools.formats.xlsx_reader import read_sheet_rows

        return _read_seekable(content, lambda file: read_sheet_rows(file, name, options))
    delimiter = options.delimiter or ("\t" if input_format == "tsv" else None)
    return read_delimited_rows(split_lines(content), name, delimiter, has_quotes=options.has_quotes)


def _read_content(
    input_format: InputFormat, content: Iterator[Any], name: str, options: ReadOptions
) -> Iterator[ReadResult]:
    match input_format:
        case "parquet":
            return _read_seekable(content, lambda file: read_parquet(file, name, options.max_line_bytes))
        case "json":
            reader = JsonReader(content, name, options.max_line_bytes)
            return reader.read_records(options.records, rejects_envelope=options.input_format is None)
        case "jsonl":
            return read_json_lines(split_lines(content))
        case "text":
            return (to_json({"text": text}) for text in map(str.strip, split_lines(content)) if text)
    return convert_rows(_read_table_rows(input_format, content, name, options), name, options)


def _serialize_whole_file(source: Source, text: str | None) -> bytes:
    return to_json({"path": source.path, "text": text})


def _join_records(results: Iterator[ReadResult], source: Source) -> Iterator[ReadResult]:
    """One record whose paragraphs are the texts of `results`, after any rejections among them."""
    texts = []
    for result in results:
        if isinstance(result, RejectedLine):
            yield result
        elif text := parse_record(result)["text"]:
            texts.append(text)
    yield _serialize_whole_file(source, "\n\n".join(texts) or None)


def _add_path(results: Iterator[ReadResult], path: str) -> Iterator[ReadResult]:
    """Add the key `path` to the records that lack it."""
    members = to_json({"path": path})
    for result in results:
        if isinstance(result, RejectedLine) or (b'"path"' in result and "path" in parse_record(result)):
            yield result
        else:
            yield append_record_members(result, members)


def _detect_document(source: Source, head: bytes, options: ReadOptions) -> InputFormat | None:
    """The format that `options` name, or that of a document or chat which is not zipped, or else None."""
    has_reading_options = options.delimiter or options.header_row is not None or options.records is not None
    if options.input_format or has_reading_options or head.startswith(ZIP_MAGIC):
        return options.input_format
    if _FORMAT_BY_SUFFIX.get(source.suffix, "json") != "json":
        return None
    validate_encoding(options.encoding)
    return detect_document_format(head, source.suffix, source.name, options.encoding)


def _read_document(
    input_format: InputFormat | None, head: bytes, chunks: Iterator[bytes], source: Source, options: ReadOptions
) -> Iterator[ReadResult]:
    """The results of a document, subtitles, mail or a chat. An `input_format` of None stands for any zip archive."""
    from emotools.formats import documents

    magic = {"epub": ZIP_MAGIC, "docx": ZIP_MAGIC, "pdf": b"%PDF-"}.get(input_format or "", b"")
    is_unexpected_zip = head.startswith(ZIP_MAGIC) and input_format not in {None, "epub", "docx", "whatsapp"}
    if is_unexpected_zip or not (magic in head[:1024] or head.startswith(COMPOUND_FILE_MAGIC)):
        raise DataError(f"{source.name}: the content is not {input_format}; leave out `input_format` to detect it")
    with ExitStack() as stack:
        if input_format in {"epub", "docx", "pdf"} or input_format is None or head.startswith(ZIP_MAGIC):
            file = stack.enter_context(TemporaryFile())
            file.writelines(chunks)
            input_format = input_format or documents.detect_archive_format(file, source.name)
            if input_format == "xlsx":
                file.seek(0)
                yield from _read_content("xlsx", iter(partial(file.read, MEBIBYTE), b""), source.name, options)
                return
            results = documents.read_seekable_document(input_format, file, source, options)
        else:
            results = documents.read_streamed_document(input_format, chunks, source, options)
        is_joined = options.whole and input_format not in _SINGLE_RECORD_FORMATS
        yield from _join_records(results, source) if is_joined else results


def _read_file(source: Source, options: ReadOptions, *, is_in_directory: bool = False) -> Iterator[ReadResult]:
    head, chunks = read_head(source.read_chunks())
    input_format = _detect_document(source, head, options)
    is_archive = head.startswith(ZIP_MAGIC) and source.suffix not in _WORKBOOK_SUFFIXES
    if input_format in get_args(DocumentFormat) or (is_archive and not input_format):
        return _read_document(input_format, head, chunks, source, options)
    # In a directory, only a suffix or an option makes a file a table: a letter may look like one.
    is_table = source.suffix in {*_FORMAT_BY_SUFFIX, *_WORKBOOK_SUFFIXES} or options.records or options.delimiter
    is_text = input_format == "text" if input_format else not is_table
    if options.whole or (is_in_directory and is_text):
        text = decode_text(chunks, source.name, options.encoding, options.max_line_bytes)
        return iter([_serialize_whole_file(source, text)])
    return _read_content(*_open_source(source, chunks, options), source.name, options)


def read_files(
    source: Source, options: ReadOptions, metadata: MetadataTable | None = None
) -> Iterator[tuple[str, Iterator[ReadResult]]]:
    """The name and the results of the file `source`, or of each file in the directory `source`.

    A result is a JSON line or a rejected row. Consume a file's results before advancing to the next file.
    """
    files: Iterable[tuple[str, Iterator[ReadResult]]]
    if not stat.S_ISDIR(source.get_file_status().st_mode):
        files = [(source.name, _read_file(source, options))]
    elif is_dataset(source.path, options):
        files = read_dataset(source.path, options)
    else:
        paths = (path for path in list_files(source.path) if not (metadata and metadata.is_stored_at(path)))
        files = ((path, _add_path(_read_file(Source(path), options, is_in_directory=True), path)) for path in paths)
    for name, results in files:
        yield name, metadata.add_columns(results, name) if metadata else results


def read_records(source: Source, options: ReadOptions, metadata: MetadataTable | None = None) -> Iterator[ReadResult]:
    """A JSON line, or a rejected row, for each record of the file or directory `source`."""
    return chain.from_iterable(results for _, results in read_files(source, options, metadata))


def read_metadata(path: str, column: str) -> MetadataTable:
    """The table at `path`, whose `column` names files."""
    return MetadataTable(read_records(Source(path), ReadOptions()), path, column)


def read_rows(source: Source) -> tuple[Iterator[Row], bool]:
    """A table of any format as rows of strings without titles, and whether it was JSON records with numbers."""
    options = ReadOptions()
    input_format, content = _open_source(source, source.read_chunks(), options)
    if input_format not in {"parquet", "json", "jsonl"}:
        rows = _read_table_rows(input_format, content, source.name, options)
        return skip_titles(rows, source.name, requires_header=False), False
    records = []
    input_format = "parquet" if input_format == "parquet" else "json"
    for result in _read_content(input_format, content, source.name, ReadOptions(input_format)):
        if isinstance(result, RejectedLine):
            raise DataError(f"{source.name}:{result.line}: {result.message}")
        records.append(parse_record(result))
    names = list(dict.fromkeys(chain.from_iterable(records)))
    cells = ([("" if record.get(name) is None else str(record[name])) for name in names] for record in records)
    has_numbers = any(isinstance(value, int | float) for record in records[:1] for value in record.values())
    return starmap(Row, enumerate(chain([names], cells))), has_numbers and input_format != "parquet"
