"""Convert tables, documents, mail and chats to JSON lines.

Reads CSV and TSV in common dialects, xlsx, Parquet, JSON, EPUB, DOCX, HTML, PDF, SRT, WebVTT, ASS, mbox, .eml, the
exports of WhatsApp and Telegram, or text with one record per line. The format is known by suffix or content, and
--from text gives the raw lines of any text file. The cells of CSV and xlsx stay strings, so 007 and N/A survive; later
commands accept numbers in strings.

$ emo-read survey.csv | emo-vad --field answer
$ emo-read --whole story.txt | emo-split | emo-vad
$ emo-read letters | emo-vad --lexicon wkb --weight tfidf
$ echo '25/01/2027, 09:05 - Ann: I love it' | emo-read | emo-vad | emo-stats --by speaker --time time --every month
$ echo '{"data": {"items": [{"text": "I love it"}]}}' | emo-read --records data.items

ENCODINGS

UTF-8, UTF-16 with a byte order mark, Windows-1250, -1251 and -1252, Shift JIS and GB18030 are detected from 200 kB
around the first non-ASCII byte. Any other needs --encoding. A legacy encoding can be misdetected in a file with only a
few non-ASCII characters; give --encoding there too. JSON is UTF-8, or UTF-16 with a byte order mark.

TABLES

The separator (comma, semicolon, tab or bar) and the header are found in the first 200 rows, which are read before any
is written. Title rows, empty rows, repeated headers and spaces around every separator are left out. Where a file is
ambiguous, the error names the option that resolves it. A column without a name becomes `column_3`, and a second `note`
becomes `note_2`. A row with more cells than the header is rejected.

WORKBOOKS

The first visible worksheet with data is read, with a warning if there are others. An error cell gives its text, such as
#N/A. A sheet is held in memory. A workbook is refused if it expands to more than 128 MiB and
100 times its size, and so is an xlsx sheet that spans more than 10 million cells of which under 5% have a value. xlsx
and Parquet need the extra `tables`.

PARQUET

Numbers, lists and structs keep their types, and a map becomes an object. Dates and times are ISO 8601 strings, exact to
the nanosecond; INT96 timestamps are in UTC. Decimals and infinities are strings, and NaN is null. --max-line-mib limits
the decoded size of a row.

DOCUMENTS

EPUB, DOCX, HTML and PDF give one record, with `path` and `text`. Blank lines separate paragraphs, and a chapter's
heading gets the prefix "# " unless emo-split knows it without one. Scripts, navigation, page numbers and running heads
are left out, tracked changes are accepted, and words divided at a line's end are joined. A locked file, or a PDF
without text, is an error. So is an archive whose text expands to more than 16 MiB and 100 times its compressed size,
and a PDF with a stream that expands to more than 32 MiB. Documents, subtitles and HTML mail need the extra `documents`.

SUBTITLES, MAIL AND CHATS

A cue has `start_seconds`, `end_seconds`, `speaker` if the file names any, and `text` without styling. A mail has
`time`, `speaker`, `address`, `subject`, and `text` without quoted replies and signature. A chat message has `time`,
`speaker` and `text`, which is null for what the app wrote. WhatsApp's order of day and month is decided from the whole
chat, which may be zipped; where the dates allow two orders, give --date-order. --whole joins the texts of a file.

JSON

The elements of an array are streamed with their values as written. --records names an array inside an object.

DIRECTORIES AND METADATA

Each file is read in its own format, and its records get `path`; a plain text file is one record. --metadata adds a
table's columns to the records of the file that the column --on names, by its path or by its name with or without the
suffix. A file with no row, or with two, is an error.

Files are read in the order of their names, subdirectories too. Names that start with a dot are skipped. In a Parquet
dataset so are names such as _SUCCESS, and a subdirectory `year=2027` adds the key `year` to its rows.
"""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

from emotools.cli.app import App, translate_parameter_names
from emotools.cli.context import CommandContext
from emotools.cli.options import StreamOptions
from emotools.errors import DataError, UsageError
from emotools.formats.options import DateOrder, InputFormat, ReadOptions, ReadResult
from emotools.formats.reader import read_files, read_metadata
from emotools.records.blocks import MEBIBYTE
from emotools.streams.source import CHUNK_BYTES

app = App(__doc__)


@app.command
def read_inputs(
    stream: StreamOptions,
    input_format: Annotated[InputFormat | None, Option("--from", help="The format [by content and suffix].")] = None,
    whole: Annotated[bool, Option("--whole", help="Make one record of each file, with its path.")] = False,
    sheet: Annotated[str | None, Option(metavar="NAME|N", help="The sheet of a workbook.")] = None,
    delimiter: Annotated[
        str | None, Option(metavar="CHAR", help="The separator; write tab for a tab character.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The encoding, such as cp1251.")] = None,
    header_row: Annotated[
        int | None, Option(min=0, metavar="N", help="The line of the header; 0 if there is none.")
    ] = None,
    no_quotes: Annotated[bool, Option("--no-quotes", help="Treat quotation marks as ordinary text.")] = False,
    quotes: Annotated[bool, Option("--quotes", help="Always treat quotation marks as cell quoting.")] = False,
    records: Annotated[
        str | None, Option(metavar="PATH", help="The array to read in a JSON object, such as data.items.")
    ] = None,
    date_order: Annotated[
        DateOrder | None, Option(help="The order of day, month and year in a WhatsApp chat [by its dates].")
    ] = None,
    metadata: Annotated[
        str | None, Option(metavar="TABLE", help="Add this table's columns to each file's records.")
    ] = None,
    on: Annotated[str | None, Option(metavar="COLUMN", help="The column of --metadata that names the files.")] = None,
) -> None:
    if (metadata is None) != (on is None):
        raise UsageError("give --metadata and --on together")
    if records is not None and (whole or input_format not in {None, "json"}):
        raise UsageError("--records is for JSON; leave out --whole and --from")
    if quotes and no_quotes:
        raise UsageError("give --quotes or --no-quotes, not both")
    has_quotes = quotes if quotes or no_quotes else None
    delimiter = "\t" if delimiter in {"tab", "\\t"} else delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UsageError("--delimiter takes one character, or tab")
    with CommandContext(
        stream, {"from": input_format, "whole": whole, "sheet": sheet, "delimiter": delimiter}
    ) as context:

        def print_warning(message: str) -> None:
            context.warn(translate_parameter_names(message, app.build("emo-read")))

        max_line_bytes = stream.max_line_mib * MEBIBYTE
        options = ReadOptions(
            input_format,
            whole,
            delimiter,
            has_quotes,
            encoding,
            sheet,
            header_row,
            max_line_bytes,
            print_warning,
            records,
            date_order,
        )
        table = read_metadata(metadata, on) if metadata is not None and on is not None else None
        pending: list[bytes] = []

        def flush_pending() -> None:
            context.counts["read"] += len(pending)
            context.write(b"\n".join([*pending, b""]), len(pending))
            pending.clear()

        def write_results(name: str, results: Iterator[ReadResult]) -> None:
            size = 0
            for item in results:
                if isinstance(item, bytes):
                    pending.append(item)
                    if (size := size + len(item)) < CHUNK_BYTES:
                        continue
                flush_pending()
                size = 0
                if not isinstance(item, bytes):
                    context.counts["read"] += 1
                    context.reject_lines([item], name)
            flush_pending()

        for source in context.sources:
            source.on_idle = flush_pending
            try:
                for name, results in read_files(source, options, table):
                    write_results(name, results)
            except DataError:
                flush_pending()  # the records before an error do not depend on the buffer size
                raise
