"""Convert the rows of a delimited file or worksheet to records."""

from collections.abc import Iterator
from itertools import chain, islice

import orjson

from emotools.formats.header import SAMPLE_ROWS, Row, make_column_names, skip_titles
from emotools.formats.options import ReadOptions, ReadResult
from emotools.records.batch import RejectedLine


def convert_rows(rows: Iterator[Row], name: str, options: ReadOptions) -> Iterator[ReadResult]:
    """A record of strings for each row below the header. A row with more cells than the header is rejected."""
    rows = skip_titles(rows, name, options.header_row)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return
    header_line = sample[0].line
    header = sample.pop(0).cells if options.header_row != 0 else [""] * len(sample[0].cells)
    # Spreadsheets pad a table with columns that have neither a name nor a value.
    used_columns = {
        index
        for cells in chain([header], (row.cells for row in sample))
        for index, cell in enumerate(cells)
        if cell.strip()
    }
    blank_columns = [index for index in range(len(header)) if index not in used_columns]
    names = make_column_names(header)
    width, last_name = len(names), header[-1]
    for line, cells in chain(sample, rows):
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                message = (
                    f"too many cells: this row has {len(cells)} cells and the header has {width}; quote cells that "
                    f"contain the separator, or give `header_row` if line {header_line} is not the header"
                )
                yield RejectedLine(line, message, (options.delimiter or "\t").join(cells).encode())
                continue
            cells = (cells + [""] * width)[:width]
        if cells[-1] == last_name and width > 1 and [cells[0].removeprefix("\ufeff"), *cells[1:]] == header:
            continue  # the header of a concatenated file
        record = dict(zip(names, cells, strict=False))
        for index in blank_columns:
            if not cells[index].strip():
                del record[names[index]]
        yield orjson.dumps(record)
