"""Convert JSON lines to CSV, TSV, xlsx, Parquet or a table.

Nested keys become columns such as `vad.valence`, a list becomes one cell of JSON, and a null an empty cell. Numbers
keep every digit. The format is that of --to, or else of the suffix of -o, or else a table on a terminal and CSV in a
pipe.

$ emo-vad reviews.jsonl | emo-write --to csv --columns id,text,vad
$ emo-vad reviews.jsonl | emo-write -o scores.xlsx
$ emo-be reviews.jsonl | emo-write --to table --columns be_emotion,text

XLSX

A column of strings gets number, date or time cells if emo-read would read every one of them back unchanged: 41,
2027-01-02 and 2027-01-02T09:30:00 qualify; 007, 1.10 and 16 digits do not. With --text-cells every string is a text
cell. A JSON number is a number cell, except for an integer of more than 15 digits. An interval is two numeric columns,
such as `vad_ci.valence.low` and `vad_ci.valence.high`.

A sheet holds 1,048,575 records, 16,384 columns and 32,767 characters a cell; more is an error.

NOTES

The whole input is read first, and kept in TMPDIR, so that a key which first appears late still gets its column.

Text never becomes a formula. In CSV and TSV, a text that a spreadsheet would run (it starts with =, +, - or @) gets an
apostrophe in front, unless --verbatim is given. On a terminal, control characters are shown as escapes.

In Parquet a column of mixed types is text. xlsx and Parquet need the extra `tables`.
"""

from typing import Annotated, Literal

from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import StreamOptions, make_required_fields, parse_list_option
from emotools.errors import UsageError
from emotools.formats.aligned_writer import AlignedWriter
from emotools.formats.delimited_writer import DelimitedWriter
from emotools.formats.parquet_writer import ParquetWriter
from emotools.formats.table_writer import TableWriter
from emotools.formats.xlsx_writer import XlsxWriter
from emotools.records.projection import Projection
from emotools.streams.compression import get_inner_suffix

app = App(__doc__)

_FORMAT_BY_SUFFIX = {"csv": "csv", "tsv": "tsv", "tab": "tsv", "xlsx": "xlsx", "parquet": "parquet"}
_UNSUPPORTED_SUFFIXES = {"xls", "ods", "json", "jsonl", "html"}


def _infer_format(path: str | None, *, is_terminal: bool) -> str:
    if (suffix := get_inner_suffix(path or "")) in _UNSUPPORTED_SUFFIXES:
        raise UsageError(f"emo-write makes no .{suffix} files; use .csv, .tsv, .xlsx or .parquet, or give --to")
    return _FORMAT_BY_SUFFIX.get(suffix) or ("table" if is_terminal else "csv")


@app.command
def write_table(
    stream: StreamOptions,
    to: Annotated[Literal["csv", "tsv", "xlsx", "parquet", "table"] | None, Option(help="The format.")] = None,
    columns: Annotated[
        list[str] | None, Option(metavar="PATHS", help="Write only these columns, in this order [all].")
    ] = None,
    verbatim: Annotated[bool, Option("--verbatim", help="Do not escape formulas in CSV and TSV.")] = False,
    bom: Annotated[bool, Option("--bom", help="Start CSV with a UTF-8 byte order mark, for Excel.")] = False,
    text_cells: Annotated[bool, Option("--text-cells", help="In xlsx, write every string as a text cell.")] = False,
) -> None:
    fields = parse_list_option(columns)
    with CommandContext(
        stream, {"to": to, "columns": fields, "verbatim": verbatim, "text_cells": text_cells}
    ) as context:
        is_terminal = context.output.is_terminal()
        file_format = to or _infer_format(stream.output, is_terminal=is_terminal)
        writer: TableWriter
        if file_format in {"csv", "tsv"}:
            delimiter = "," if file_format == "csv" else "\t"
            writer = DelimitedWriter(fields, delimiter, is_verbatim=verbatim, has_bom=bom, is_terminal=is_terminal)
        elif file_format == "xlsx":
            writer = XlsxWriter(fields, has_text_cells=text_cells)
        else:
            writer = ParquetWriter(fields) if file_format == "parquet" else AlignedWriter(fields)
        if writer.is_binary and is_terminal:
            raise UsageError(f"{file_format} is not for a terminal; give -o FILE")
        for encoded_batch in context.map_batches(
            lambda batch: batch.extract_columns(writer.encode_lines, from_lines=True),
            make_required_fields(fields, "--columns"),
            projection=Projection({}, ()),  # validate only: the writer parses the lines, keeping the text of numbers
        ):
            writer.add_batch(encoded_batch)
        context.counts["written"] = writer.row_count
        for data in context.close_on_exit(writer.write_table()):
            context.write(data)
