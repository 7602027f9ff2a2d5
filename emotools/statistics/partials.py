"""Partial statistics: the state of a GroupAccumulator as a file.

The file is one JSON object. Its last member, "clusters", has one block of cells on each line, so that any number of
clusters is written and read in constant memory.
"""

import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import chain
from typing import Any

import numpy as np

from emotools.errors import DataError
from emotools.evaluation.groups import Group, factorize_values
from emotools.records.batch import has_long_integer, parse_record
from emotools.scorer_ids import compute_digest
from emotools.statistics.accumulators import (
    NO_CLUSTERING,
    BatchSums,
    BatchTerms,
    GroupAccumulator,
    StatisticsSettings,
    reduce_batch,
)
from emotools.statistics.clusters import SPLIT_ID, ClusterCells, hash_cluster_values, merge_cells, mix_bits
from emotools.statistics.sums import StatisticKey, Sums, get_numeric_keys
from emotools.storage import StoredFormat
from emotools.streams.pipes import check_failure_markers
from emotools.streams.serialization import to_json
from emotools.streams.source import Source

PARTIAL_FORMAT = StoredFormat("emotools-partial-statistics", 2, "emo-stats --partial")
CELLS_PER_BLOCK = 10_000
_CLUSTERS_START, _CLUSTERS_END = b',"clusters":[', b"]}"
_CONTENT_ID_LENGTH = 32


def compute_input_checksum(lines: Sequence[bytes]) -> int:
    """Return the sum of 64-bit checksums of `lines`, which is additive over batches and independent of their order."""
    crcs = np.fromiter(map(zlib.crc32, lines), np.uint64, len(lines))
    adlers = np.fromiter(map(zlib.adler32, lines), np.uint64, len(lines))
    # Both checksums are linear. Mixing keeps values that are swapped between two lines from cancelling out.
    return sum(mix_bits(adlers << 32 | crcs).tolist())


def make_content_id(content: object) -> str:
    """Return the id of a partial from JSON-serialisable content, such as the total of `compute_input_checksum`."""
    return compute_digest(content)[:_CONTENT_ID_LENGTH]


def _serialize_sums(sums: Sums) -> list[dict[str, Any]]:
    return [{"measure": list(statistic), "sums": column.tolist()} for statistic, column in sums.items()]


def _iterate_blocks(accumulator: GroupAccumulator, statistics: list[StatisticKey]) -> Iterator[ClusterCells]:
    """Blocks have a fixed size, so the file does not depend on where the store's chunks end."""
    remainder: list[ClusterCells] = []
    for chunk in accumulator.clusters.iterate_chunks(statistics):
        cells = merge_cells([*remainder, chunk], statistics) if remainder else chunk
        end = len(cells.sums) // CELLS_PER_BLOCK * CELLS_PER_BLOCK
        yield from (
            cells.select_rows(slice(start, start + CELLS_PER_BLOCK)) for start in range(0, end, CELLS_PER_BLOCK)
        )
        remainder = [cells.select_rows(slice(end, None))] if end < len(cells.sums) else []
    yield from remainder


def serialize_partial(accumulator: GroupAccumulator, content_ids: Sequence[str]) -> Iterator[bytes]:
    """Yield the file in pieces. `content_ids` identifies the inputs that `accumulator` has counted."""
    sums = accumulator.get_sums()
    header = PARTIAL_FORMAT.to_json(
        {
            "settings": asdict(accumulator.settings),
            "content_ids": sorted(content_ids) if accumulator.index_by_group else [],
            "version_1_keys": sorted(accumulator.version_1_files),
            "groups": list(accumulator.index_by_group),
            "measures": _serialize_sums(sums),
            "clustered_measures": _serialize_sums(accumulator.get_clustered_sums()),
        }
    )
    if not accumulator.clusters:
        yield header
        return
    yield header.removesuffix(b"}\n") + _CLUSTERS_START
    for index, cells in enumerate(_iterate_blocks(accumulator, get_numeric_keys(sums))):
        fits_int64 = np.abs(cells.sums).max(initial=0) < 2.0**62
        block = {
            "ids": cells.cluster_ids.astype(">i8").tobytes().hex(),
            "groups": cells.group_ids.tolist(),
            "sums": (cells.sums.astype(np.int64) if fits_int64 else cells.sums).ravel().tolist(),
        }
        yield (b",\n" if index else b"\n") + to_json(block)
    yield b"\n" + _CLUSTERS_END + b"\n"


def _iterate_lines(source: Source) -> Iterator[bytes]:
    """Yield the stripped, non-blank lines."""
    pieces: list[bytes] = []
    for chunk in chain(source.read_chunks(), [b"\n"]):
        for piece in io.BytesIO(chunk):
            pieces.append(piece)
            if piece.endswith(b"\n"):
                line, pieces = b"".join(pieces).strip(), []
                check_failure_markers(line[-200:].decode(errors="replace"), source.name)
                yield from [line] if line else []


def _parse_block_lines(lines: Iterator[bytes]) -> Iterator[dict[str, Any]]:
    for line in iter(lambda: next(lines, b""), _CLUSTERS_END):
        yield parse_record(line.removesuffix(b","))
    if next(lines, None):
        raise ValueError("data after the end of the object")


def _parse_document(source: Source) -> dict[str, Any]:
    """Return the file's object. Its "clusters" is a lazy iterator unless the file has been reformatted."""
    lines = _iterate_lines(source)
    first_line = next(lines, b"").decode("utf-8-sig").encode()
    is_streamed = first_line.endswith(_CLUSTERS_START)
    data = first_line + (_CLUSTERS_END if is_streamed else b"".join(lines))
    # orjson reads an integer beyond 64 bits as a float, which would merge groups and round sums.
    document: dict[str, Any] = json.loads(data) if has_long_integer(data) else parse_record(data)
    return document | {"clusters": _parse_block_lines(lines)} if is_streamed else document


def _parse_sums(measures: Sequence[Mapping[str, Any]], group_count: int) -> Sums:
    sums = {}
    for measure in measures:
        statistic, column = StatisticKey(*measure["measure"]), np.array(measure["sums"], object)
        if column.shape != (group_count, 3 if statistic.is_numeric else 1):
            raise ValueError("sums and groups have inconsistent shapes")
        sums[statistic] = column.astype(np.int64) if np.abs(column).max() < 2**62 else column
    return sums


def _parse_block(block: Mapping[str, Any], statistics: list[StatisticKey], group_count: int) -> ClusterCells:
    cluster_ids = np.frombuffer(bytes.fromhex(block["ids"]), ">i8").astype(np.int64)
    group_ids = np.array(block["groups"], np.int64).reshape(len(cluster_ids))
    if not 0 <= group_ids.min() <= group_ids.max() < group_count:
        raise ValueError("group index out of range")
    sums = np.array(block["sums"], np.float64).reshape(len(cluster_ids), len(statistics), 2)
    return ClusterCells(statistics, cluster_ids, group_ids, sums)


def _parse_batch(document: Mapping[str, Any]) -> BatchSums:
    groups: list[Group] = [
        tuple(tuple(value) if isinstance(value, list) else value for value in group) for group in document["groups"]
    ]
    if len(set(groups)) < len(groups):
        raise ValueError("duplicate groups")
    sums = _parse_sums(document["measures"], len(groups))
    if document["version"] > 1:
        blocks = (_parse_block(block, get_numeric_keys(sums), len(groups)) for block in document.get("clusters", ()))
        return BatchSums(groups, sums, _parse_sums(document["clustered_measures"], len(groups)), blocks)
    if not document["settings"]["cluster"]:
        return BatchSums(groups, sums, {}, [])
    # In version 1 the cluster is the last value of each group.
    cluster_ids = hash_cluster_values([group[-1] for group in groups], nulls_are_independent=False)
    return reduce_batch(BatchTerms(*factorize_values(group[:-1] for group in groups), sums, cluster_ids))


def _format_setting(name: str, value: Any) -> str:
    return f"`{name}={','.join(value) if isinstance(value, list) else value}`" if value else f"no `{name}`"


@dataclass
class PartialMerger:
    """Adds partials to one accumulator, and refuses any that would give a wrong result.

    `requested_settings` has the fields of StatisticsSettings that every partial must match; the first partial supplies
    the others. A requested `cluster` of NO_CLUSTERING discards the clusters of any partial.
    """

    requested_settings: Mapping[str, Any]
    allow_mixed_scorers: bool = False

    def __post_init__(self) -> None:
        self.accumulator: GroupAccumulator | None = None
        self.file_by_content_id: dict[str, str] = {}

    def _check_settings(self, stored: StatisticsSettings, expected: StatisticsSettings, file_name: str) -> None:
        if "tz" in self.requested_settings and not stored.every:
            raise DataError(f"{file_name}: made without `time`, so `tz` has no effect; omit `tz`")
        requested_cluster = self.requested_settings.get("cluster")
        converts_clusters = requested_cluster == NO_CLUSTERING or (requested_cluster == SPLIT_ID and not stored.cluster)
        for name in (setting.name for setting in fields(stored)):
            stored_value, expected_value = getattr(stored, name), getattr(expected, name)
            if name == "tz":
                is_compatible = stored_value.casefold() == expected_value.casefold()
            else:
                is_compatible = stored_value == expected_value or (name == "cluster" and converts_clusters)
            if not is_compatible:
                raise DataError(
                    f"{file_name}: made with {_format_setting(name, stored_value)}, so it cannot be merged with "
                    f"{_format_setting(name, expected_value)}; make the partials and merge them with the same `{name}`"
                )

    def _register_content_ids(self, content_ids: Sequence[str], file_name: str) -> None:
        for content_id in content_ids:
            if (other_name := self.file_by_content_id.get(content_id)) is not None:
                raise DataError(
                    f"{file_name}: has records that are already counted in {other_name} (content id {content_id}); "
                    "merge each input only once"
                )
            self.file_by_content_id[content_id] = file_name

    def add_file(self, source: Source) -> GroupAccumulator:
        """Add the partial in `source` and return the accumulator. After a DataError the merger must not be used."""
        with PARTIAL_FORMAT.translate_errors(source.name):
            document = _parse_document(source)
            PARTIAL_FORMAT.validate_header(document, source.name)
            settings, batch = StatisticsSettings(**document["settings"]), _parse_batch(document)
            if self.accumulator is None:
                merged_settings = StatisticsSettings(**asdict(settings) | dict(self.requested_settings))
                self.accumulator = GroupAccumulator(merged_settings, allow_mixed_scorers=self.allow_mixed_scorers)
            self._check_settings(settings, self.accumulator.settings, source.name)
            if document["version"] > 1:
                content_ids, version_1_keys = document["content_ids"], document["version_1_keys"]
            else:
                content_ids = [make_content_id([document["groups"], document["measures"]])] if batch.groups else []
                version_1_keys = {statistic.score_key for statistic in batch.sums} - {""}
            self._register_content_ids(content_ids, source.name)
            for key in version_1_keys:
                self.accumulator.version_1_files.setdefault(key, source.name)
            self.accumulator.add_batch(batch)
        return self.accumulator
