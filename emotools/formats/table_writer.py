"""The two passes that every table writer makes: encode and spool each batch, then write all rows."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import IO, Any, NamedTuple

from emotools.formats.flatten import MAX_CELLS_PER_VALUE, Cell, Column, Flattener, Path
from emotools.streams.spool import Spool

CHUNK_BYTES = 1 << 20
_TEXT_BY_CONSTANT: dict[Cell, str] = {None: "", True: "true", False: "false"}


class TableBatch(NamedTuple):
    """Consecutive rows. A column that is absent from `columns` is null in all of them."""

    row_count: int
    columns: dict[str, Column[Any]]


class EncodedBatch(NamedTuple):
    """The first pass's result for one batch, which a worker process can return."""

    table: TableBatch
    paths: list[Path]
    metadata: dict[str, set[Any]]


def format_cells(cells: Iterable[Cell]) -> list[str]:
    """Return the text of each cell; a null is empty."""
    return [
        cell if type(cell) is str else cell.decode() if type(cell) is bytes else _TEXT_BY_CONSTANT[cell]
        for cell in cells
    ]


def escape_surrogates(text: str) -> str:
    """Replace each lone surrogate, which has no UTF-8 encoding, with its escape sequence."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the content of `file` from its start."""
    file.seek(0)
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def expand_column(column: Column[Sequence[Any]], row_count: int, null_cell: Any) -> Sequence[Any]:
    """Return `row_count` cells, with `null_cell` in the rows that `column` lacks."""
    if len(column.rows) == row_count:
        return column.cells
    cells = [null_cell] * row_count
    for row, cell in zip(*column, strict=True):
        cells[row] = cell
    return cells


def group_cells_by_row(batch: TableBatch, index_by_name: dict[str, int]) -> list[list[tuple[int, Any]]]:
    """Return the (column index, cell) pairs of each row of `batch`."""
    pairs_by_row: list[list[tuple[int, Any]]] = [[] for _ in range(batch.row_count)]
    for name, column in batch.columns.items():
        index = index_by_name[name]
        for row, cell in zip(*column, strict=True):
            pairs_by_row[row].append((index, cell))
    return pairs_by_row


def join_rows(
    batch: TableBatch, index_by_name: dict[str, int], null_cell: Any, join_cells: Callable[[Sequence[Any]], bytes]
) -> Iterator[bytes]:
    """Yield the lines that `join_cells` makes of the rows, in chunks whose size does not grow with sparsity."""
    row_count, columns = batch
    if row_count * len(index_by_name) <= MAX_CELLS_PER_VALUE * sum(len(column.rows) for column in columns.values()):
        dense_columns = [
            expand_column(columns[name], row_count, null_cell) if name in columns else repeat(null_cell, row_count)
            for name in index_by_name
        ]
        yield b"\n".join([*map(join_cells, zip(*dense_columns, strict=True)), b""])
        return
    buffer = bytearray()
    for pairs in group_cells_by_row(batch, index_by_name):
        cells = [null_cell] * len(index_by_name)
        for index, cell in pairs:
            cells[index] = cell
        buffer += join_cells(cells) + b"\n"
        if len(buffer) >= CHUNK_BYTES:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)


class TableWriter(ABC):
    """Writes the columns within `fields`, or all columns if there are none.

    Pass the result of `encode_lines` for each batch to `add_batch` in order, then call `write_table`.
    """

    is_binary = False
    splits_intervals = False

    def __init__(self, fields: Sequence[str] = ()) -> None:
        self.row_count = 0
        self.metadata: defaultdict[str, set[Any]] = defaultdict(set)  # by column, the union over all batches
        self._flattener = Flattener(fields, splits_intervals=self.splits_intervals)
        self._paths: dict[Path, None] = {}
        self._spool: Spool[TableBatch] = Spool()

    def encode_lines(self, lines: Sequence[bytes]) -> EncodedBatch:
        """Flatten and encode JSON lines without changing the writer. Raises RecordError for an unwritable record."""
        paths, columns = self._flattener.flatten_lines(lines)
        metadata = {name: self.collect_column_metadata(name, cells) for name, (_, cells) in columns.items()}
        encoded_columns = {name: Column(rows, self.encode_cells(cells)) for name, (rows, cells) in columns.items()}
        return EncodedBatch(TableBatch(len(lines), encoded_columns), paths, metadata)

    def add_batch(self, batch: EncodedBatch) -> None:
        """Spool `batch`. Raises DataError once the table is too large for the format."""
        self._spool.add(batch.table)
        self._paths |= dict.fromkeys(batch.paths)
        for name, metadata in batch.metadata.items():
            self.metadata[name] |= metadata
        self.row_count += batch.table.row_count
        self.check_size(self.row_count, len(self.metadata))

    def write_table(self) -> Iterator[bytes]:
        """Yield the bytes of the file."""
        names = self._flattener.sort_column_names(self._paths, self.metadata)
        self.check_size(self.row_count, len(names))
        batches = self._spool.drain() if names else iter(())
        return self.write_batches({name: index for index, name in enumerate(names)}, batches)

    def collect_column_metadata(self, name: str, cells: list[Cell]) -> set[Any]:
        """Return what the writer must know of these cells before it writes the first row."""
        return set()

    def encode_cells(self, cells: list[Cell]) -> Any:
        """Return the form in which `write_batches` receives these cells."""
        return cells

    def check_size(self, row_count: int, column_count: int) -> None:  # noqa: B027
        """Raise DataError if the format cannot hold a table of this size."""

    @abstractmethod
    def write_batches(self, index_by_name: dict[str, int], batches: Iterator[TableBatch]) -> Iterator[bytes]:
        """Yield the bytes of a file with the columns `index_by_name`."""
