"""Apply a mapping to the columns of the API, or to the records of emo-map-be."""

from collections.abc import Mapping, Sequence

import numpy as np

from emotools.arrays import Array, FloatArray
from emotools.errors import RecordError, UsageError, quote_value
from emotools.evaluation.score_columns import DimensionFilter, PredictionReader, read_scorer_ids
from emotools.records.batch import Batch, Record
from emotools.records.byte_columns import ByteColumn
from emotools.records.editing import (
    append_members,
    remove_or_reject_existing_keys,
    serialize_scores,
)
from emotools.records.projection import Projection
from emotools.scales import LABEL, ScoreType, get_derived_keys, get_key_scale, validate_output_key
from emotools.scorer_ids import append_threshold, append_transform, get_scorer_key
from emotools.transforms.mapping import CentroidClassifier, EmotionMapping, MappedScores
from emotools.validation import validate_number


def resolve_source_key(key: str | None, source_type: ScoreType) -> str:
    """Return `key`, or by default the name of `source_type`. Raise UsageError if `key` is a score of another type."""
    if key and get_key_scale(key) != source_type.scale:
        raise UsageError(f"`pred` takes {source_type.name} or {source_type.name}_TAG here, and not {quote_value(key)}")
    return key or source_type.name


class ScoreMapper:
    """A mapping with its neutral threshold, and the key of the score that it maps."""

    def __init__(
        self, mapping: EmotionMapping | CentroidClassifier, source_key: str | None, threshold: float | None
    ) -> None:
        if threshold is not None:
            validate_number(threshold, "`threshold`")
        self.mapping = mapping
        self.source_key = resolve_source_key(source_key, mapping.source_type)
        self._threshold = threshold
        self._transform_id = append_threshold(mapping.transform_id, threshold)

    def stack_inputs(self, columns: Mapping[str, Array], record_count: int) -> FloatArray:
        """Return shape (record_count, inputs). Raise RecordError for a record that has only some of the inputs."""
        names = self.mapping.inputs
        inputs = np.column_stack([columns.get(name, np.full(record_count, np.nan)) for name in names])
        is_null = np.isnan(inputs)
        if len(gaps := np.argwhere(is_null & ~is_null.all(axis=1, keepdims=True))):
            raise RecordError(f'"{self.source_key}" has no {names[gaps[0, 1]]}; this mapping needs {", ".join(names)}')
        return inputs

    def map_inputs(self, inputs: FloatArray) -> MappedScores:
        """Map the result of `stack_inputs`."""
        return self.mapping.map_scores(inputs, self._threshold)

    def extend_scorer_ids(self, scorer_ids: Sequence[str | None]) -> list[str]:
        """Return the id of each mapped score, given that of its source."""
        new_ids = {scorer_id: append_transform(scorer_id, self._transform_id) for scorer_id in set(scorer_ids)}
        return list(map(new_ids.__getitem__, scorer_ids))


class RecordMapper:
    """Appends the mapped score, its label and its scorer id to each record, under the key `into`."""

    def __init__(self, mapper: ScoreMapper, into: str | None, *, overwrite: bool) -> None:
        mapping, source_key = mapper.mapping, mapper.source_key
        self._mapper = mapper
        self._overwrite = overwrite
        self._reader = PredictionReader([source_key], None, DimensionFilter.from_names(mapping.inputs))
        self._key = validate_output_key(into or mapping.target_type.name, mapping.target_type)
        self._output_keys = [self._key, *get_derived_keys(self._key)]
        self.projection = Projection(
            {source_key: dict[str, float] | None},
            [*self._output_keys, f"{source_key}_{LABEL}", get_scorer_key(source_key)],
        )

    def _read_inputs(self, records: Sequence[Record]) -> FloatArray:
        return self._mapper.stack_inputs(self._reader.read(records)[self._mapper.source_key], len(records))

    def map_batch(self, batch: Batch) -> bytes:
        """Return the output lines of the valid records; the others leave `batch`."""
        remove_or_reject_existing_keys(batch, self._output_keys, overwrite=self._overwrite)
        inputs = batch.extract_columns(self._read_inputs)
        batch.counts["null"] += int(np.isnan(inputs[:, 0]).sum())
        values, labels = self._mapper.map_inputs(inputs)
        members = {}
        if output_dimensions := self._mapper.mapping.outputs:
            members[self._key] = serialize_scores(output_dimensions, values)
        if labels is not None:
            members[f"{self._key}_{LABEL}"] = ByteColumn.from_scalars(labels)
        scorer_ids = self._mapper.extend_scorer_ids(read_scorer_ids(batch.records, self._mapper.source_key))
        members[get_scorer_key(self._key)] = ByteColumn.from_scalars(scorer_ids)
        return append_members(batch.serialize_lines(), members)
