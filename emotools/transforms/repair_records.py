"""Repair the scores in records. A repaired record keeps its original score as KEY_raw, and is not repaired again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.errors import UsageError
from emotools.evaluation.score_columns import (
    DimensionFilter,
    GoldReader,
    PredictionReader,
    ScoreColumns,
    find_score_keys,
    read_scorer_ids,
)
from emotools.records.batch import Batch, Record
from emotools.records.editing import (
    JsonValues,
    append_members,
    make_key_renamer,
    replace_values,
    serialize_scores,
)
from emotools.records.fields import ABSENT, find_field
from emotools.scales import LABEL, get_polarity
from emotools.scorer_ids import get_scorer_key, remove_repair
from emotools.streams.serialization import to_json
from emotools.transforms.repair import Repair

_BARE_SCORE_TYPES = {int, float, str}


def validate_repair_keys(keys: Sequence[str]) -> None:
    """Raise UsageError for a dotted path, which has no KEY_raw."""
    if any("." in key for key in keys):
        raise UsageError("`pred` takes a key of the record itself here; choose dimensions with `dimension`")


def has_raw_score(record: Record, key: str) -> bool:
    """Return whether the score under `key` is already repaired."""
    return find_field(record, f"{key}_raw") is not ABSENT


def restore_raw_scores(record: Record, keys: Sequence[str]) -> Record:
    """Return `record` with the score and the scorer id that each of `keys` had before any repair."""
    restored = record.copy()
    for key in keys:
        if (raw_score := find_field(record, f"{key}_raw")) is not ABSENT:
            restored[key] = raw_score
        if type(scorer_id := record.get(scorer_key := get_scorer_key(key))) is str:
            restored[scorer_key] = remove_repair(scorer_id)
    return restored


def read_raw_columns(
    records: Sequence[Record], prediction_reader: PredictionReader, gold_reader: GoldReader
) -> ScoreColumns:
    """Return the columns on which repairs are fitted: the raw scores, and the gold values."""
    keys = prediction_reader.keys or find_score_keys(records)
    columns = ScoreColumns.from_records([restore_raw_scores(record, keys) for record in records], prediction_reader)
    columns.gold = gold_reader.read(records)
    return columns


def _serialize_repaired_scores(
    scores: Mapping[str, FloatArray], is_bare: list[bool], bare_dimension: str
) -> JsonValues:
    """Each score keeps its form: a bare number, or an object of the dimensions that it had."""
    if not scores:
        return [b"null"] * len(is_bare)
    table = np.column_stack(list(scores.values()))
    serialized = serialize_scores(list(scores), table).to_list()
    for row in (np.isnan(table).any(axis=1) | np.array(is_bare, bool)).nonzero()[0].tolist():
        score = {name: number for name, number in zip(scores, table[row].tolist(), strict=True) if number == number}
        serialized[row] = to_json(score.get(bare_dimension) if is_bare[row] else score or None)
    return serialized


def _replace_labels(batch: Batch, rows: list[int], key: str, old_labels: Array, new_labels: Array) -> None:
    for row, old_label, new_label in zip(rows, old_labels, new_labels, strict=True):
        if new_label != old_label:
            values = {f"{key}_{LABEL}": new_label, f"{key}_polarity": get_polarity(new_label)}
            batch.lines[row] = replace_values(batch.lines[row], values)


def _rename_to_raw(batch: Batch, rows: list[int], key: str, score_fields: Sequence[str]) -> None:
    for field in score_fields:
        rename_key = make_key_renamer(field, f"{key}_raw{field[len(key) :]}")
        for row in rows:
            if field in batch.records[row]:
                batch.lines[row] = rename_key(batch.lines[row])


def _append_scores(batch: Batch, rows: list[int], key: str, scores: JsonValues) -> None:
    data = append_members(b"\n".join([*map(batch.lines.__getitem__, rows), b""]), {key: scores})
    for row, line in zip(rows, data.split(b"\n"), strict=False):
        batch.lines[row] = line


def _replace_scorer_id(line: bytes, scorer_key: str, old_id: str, new_id: str) -> bytes:
    serialized_key = to_json(scorer_key)
    if line.count(serialized_key) == 1 and (member := serialized_key + b":" + to_json(old_id)) in line:
        return line.replace(member, serialized_key + b":" + to_json(new_id))
    return replace_values(line, {scorer_key: new_id})


@dataclass(frozen=True)
class RecordRepairer:
    """Applies the repairs of the file `file_name`, by score key, by editing the bytes of each line."""

    repairs: Mapping[str, Repair]
    file_name: str
    allow_mixed_scorers: bool = False

    def repair_batch(self, batch: Batch) -> bytes:
        """Return the output lines of the valid records; the others leave `batch`."""
        for key, repair in self.repairs.items():
            self._repair_score(batch, key, repair)
        return batch.serialize_lines()

    def _repair_score(self, batch: Batch, key: str, repair: Repair) -> None:
        bare_dimension = next(iter(repair.lines))
        reader = PredictionReader([key], repair.scale, DimensionFilter(default=bare_dimension))
        columns = batch.extract_columns(reader.read)[key]
        # A table has a field for each dimension, such as "vad.valence".
        score_fields = [field for field in batch.fields if field.partition(".")[0].lower() == key.lower()]
        may_have_raw = any(field.startswith(f"{key}_raw") for field in batch.fields)
        rows = [
            row
            for row, record in enumerate(batch.records)
            if not record.keys().isdisjoint(score_fields) and not (may_have_raw and has_raw_score(record, key))
        ]
        batch.counts["left_as_they_were"] += len(batch.records) - len(rows)
        repaired = repair.apply({name: column[rows] for name, column in columns.items()})
        if LABEL in columns:
            _replace_labels(batch, rows, key, columns[LABEL][rows], repaired.pop(LABEL))
        _rename_to_raw(batch, rows, key, score_fields)
        is_bare = [type(batch.records[row].get(key)) in _BARE_SCORE_TYPES for row in rows]
        scores = _serialize_repaired_scores(repaired, is_bare, bare_dimension)
        batch.counts["null"] += scores.count(b"null")
        _append_scores(batch, rows, key, scores)
        self._update_scorer_ids(batch, rows, key, repair)

    def _update_scorer_ids(self, batch: Batch, rows: list[int], key: str, repair: Repair) -> None:
        scorer_key, old_ids = get_scorer_key(key), read_scorer_ids([batch.records[row] for row in rows], key)
        new_ids = repair.extend_scorer_ids(key, old_ids, self.file_name, allow_mixed_scorers=self.allow_mixed_scorers)
        for row, old_id, new_id in zip(rows, old_ids, new_ids, strict=True):
            if scorer_key in batch.records[row]:
                batch.lines[row] = _replace_scorer_id(batch.lines[row], scorer_key, old_id or "", new_id)
            else:
                batch.lines[row] = b"%b,%b:%b}" % (batch.lines[row][:-1], to_json(scorer_key), to_json(new_id))
