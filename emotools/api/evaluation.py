"""Map, evaluate and repair columns of scores, with the code of emo-map-be, emo-eval and emo-repair.

`scores` and `gold` are results, dicts of columns, data frames or lists of dicts; see api/tables.py.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from emotools.api.columns import Path, Result, Table, get_path_string, make_object_column
from emotools.api.tables import InputTable, find_custom_dimensions, flatten_gold, read_flat_scores
from emotools.errors import DataError, UsageError
from emotools.evaluation.columns import Columns
from emotools.evaluation.config import EvaluationConfig, Names
from emotools.evaluation.report import Evaluation
from emotools.evaluation.score_columns import DimensionFilter, GoldReader, PredictionReader, ScoreColumns
from emotools.evaluation.score_table import ScoreTable
from emotools.scales import DIMENSION_ORDER, LABEL, Scale, ScoreType, get_score_type
from emotools.scorer_ids import get_scorer_key, remove_repair
from emotools.streams.output import write_file
from emotools.transforms.mapper import ScoreMapper
from emotools.transforms.mapping import load_mapping
from emotools.transforms.repair import Repair, fit_repairs, load_repairs, serialize_repairs
from emotools.transforms.repair_records import has_raw_score, restore_raw_scores, validate_repair_keys
from emotools.validation import parse_names

ScaleBounds = str | Sequence[float] | None  # such as "1,9" or (1, 9)


def _read_scores_and_gold(
    scores: Table,
    gold: Table,
    pred: Names,
    dimension: Names,
    scale: ScaleBounds,
    gold_scale: ScaleBounds,
    *,
    use_raw_scores: bool = False,
) -> tuple[ScoreColumns, PredictionReader, GoldReader]:
    dimensions = DimensionFilter.from_names(parse_names(dimension, "`dimension`"))
    explicit_scale = None if scale is None else Scale.parse(scale)
    reader = PredictionReader(parse_names(pred, "`pred`"), explicit_scale, dimensions)
    score_table, gold_table = InputTable(scores, "scores"), InputTable(gold, "gold")
    if score_table.row_count != gold_table.row_count:
        raise DataError(f"there are {score_table.row_count} scores and {gold_table.row_count} gold values")
    default_gold_scale = gold_table.result.kind.scale if gold_table.result else None
    gold_reader = GoldReader(
        ["gold"], default_gold_scale if gold_scale is None else Scale.parse(gold_scale), dimensions
    )
    gold_table = flatten_gold(gold_table, gold_reader)
    if keys := score_table.find_nested_keys(reader.keys):
        reader, records = replace(reader, keys=keys), score_table.to_records(keys)
        if use_raw_scores:
            records = [restore_raw_scores(record, keys) for record in records]
        columns = ScoreColumns.from_records(records, reader)
    else:
        custom_dimensions = dimensions.names or find_custom_dimensions(score_table, gold_table)
        columns, reader = read_flat_scores(score_table, reader, custom_dimensions)
    replace(reader, scale=explicit_scale).validate_scale()
    names = {*DIMENSION_ORDER, LABEL}.union(*columns.predictions.values())
    values = {name: gold_table.get_values(name) for name in gold_table.names if name in names}
    columns.gold = gold_reader.parse_columns("gold", values)
    return columns, reader, gold_reader


def _read_single_score(
    table: InputTable, reader: PredictionReader, default_keys: Iterable[str], custom_dimensions: Collection[str]
) -> tuple[ScoreTable, list[str | None]]:
    """Return the one score that `reader` or `default_keys` selects, and the scorer id of each row."""
    if keys := table.find_nested_keys(reader.keys, default_keys):
        _require_single_key(keys)
        reader = replace(reader, keys=keys)
        predictions = reader.read(table.to_records(keys))
    else:
        columns, reader = read_flat_scores(table, reader, custom_dimensions)
        predictions = columns.predictions
    [score] = reader.build_tables(predictions)
    return score, table.get_scorer_ids(score.name, is_nested=bool(keys))


def _require_single_key(keys: Collection[str]) -> None:
    if len(keys) > 1:
        raise UsageError(f"`scores` has several scores ({', '.join(keys)}); name one with `pred`")


def _build_result(score_type: ScoreType, columns: Columns, scorer_ids: Sequence[str | None]) -> Result:
    """Several scorer ids become the column KEY_scorer, so that later calls can still refuse to mix them."""
    if len(set(scorer_ids)) > 1:
        return Result(score_type, columns | {get_scorer_key(score_type.name): make_object_column(scorer_ids)})
    return Result(score_type, columns, next(iter(scorer_ids), None))


def map_be(
    scores: Table,
    *,
    method: Literal["svm", "lm", "centroid"] | None = None,
    reverse: bool = False,
    model: Path | None = None,
    threshold: float | None = None,
    pred: str | None = None,
) -> Result:
    """Map valence, arousal and dominance to five basic emotions, or back, as emo-map-be does.

    Args:
        scores: The scores to map. Each row has all inputs of the mapping, or none.
        method: The built-in mapping; svm by default. centroid gives only the column `emotion`.
        reverse: Map basic emotions to valence, arousal and dominance.
        model: A file from `emo-map-be --fit`, instead of a built-in mapping.
        threshold: `emotion` is neutral where no emotion, or no cosine, reaches this.
        pred: The key of the score, such as vad_anew.

    Returns:
        A column of shape (rows,) for each output dimension, and `emotion` for basic emotions.
    """
    mapping = load_mapping(get_path_string(model), method, reverse=reverse)
    mapper, table = ScoreMapper(mapping, pred, threshold), InputTable(scores, "scores")
    reader = PredictionReader(parse_names(pred, "`pred`"), None, DimensionFilter.from_names(mapping.inputs))
    score, scorer_ids = _read_single_score(table, reader, [mapper.source_key], mapping.inputs)
    if score.scale != mapping.source_type.scale:
        raise DataError(f"this mapping takes a {mapping.source_type.name} score with {', '.join(mapping.inputs)}")
    values, labels = mapper.map_inputs(mapper.stack_inputs(score.columns, table.row_count))
    columns = dict(zip(mapping.outputs, values.T, strict=True))
    if labels is not None:
        columns[LABEL] = make_object_column(labels)
    return _build_result(mapping.target_type, columns, mapper.extend_scorer_ids(scorer_ids))


def evaluate(
    scores: Table,
    gold: Table,
    metrics: Names = (),
    *,
    missing: Literal["skip", "neutral"] = "skip",
    scale: ScaleBounds = None,
    gold_scale: ScaleBounds = None,
    merge: Names | Mapping[str, str] = None,
    pred: Names = None,
    dimension: Names = None,
    allow_mixed_scorers: bool = False,
    seed: int = 0,
) -> list[dict[str, Any]]:
    """Evaluate `scores` against `gold`, which has the same number of rows, as emo-eval does.

    Args:
        metrics: The metrics of emo-eval; by default r and rmse for ratings, and accuracy and f1 for labels.
        missing: Whether a null score is skipped or counts as neutral.
        scale: The scale of another tool's scores.
        gold_scale: The scale of `gold`; by default -4..4, and 0..100 for emotions.
        merge: Labels to count as others on both sides: "OLD=NEW" items, or a dict.
        pred: The keys of the scores to evaluate, or the name of a table with a column for each dimension.
        dimension: Evaluate only these dimensions.
        allow_mixed_scorers: Accept rows with different scorer ids.
        seed: The seed of the bootstrap.

    Returns:
        For each score, a row for each dimension that it shares with `gold`, and one for their mean.
    """
    config = EvaluationConfig.from_options(metrics, missing, merge, seed)
    columns, reader, gold_reader = _read_scores_and_gold(scores, gold, pred, dimension, scale, gold_scale)
    return Evaluation(config, reader, gold_reader, allow_mixed_scorers=allow_mixed_scorers).build_report(columns)


def fit_repair(
    scores: Table,
    gold: Table,
    *,
    save_as: Path | None = None,
    scale: ScaleBounds = None,
    gold_scale: ScaleBounds = None,
    pred: str | None = None,
    dimension: Names = None,
    allow_mixed_scorers: bool = False,
    seed: int = 0,
) -> Repair:
    """Fit for each dimension the regression line from one score to `gold`, as `emo-repair fit` does.

    `save_as` is the path of the repair file to write, and `seed` determines the cross-validation folds. The other
    parameters are those of `evaluate`.
    """
    validate_repair_keys(parse_names(pred, "`pred`"))
    columns, reader, gold_reader = _read_scores_and_gold(
        scores, gold, pred, dimension, scale, gold_scale, use_raw_scores=True
    )
    repairs = fit_repairs(columns, reader, gold_reader, seed, allow_mixed_scorers=allow_mixed_scorers)
    _require_single_key(repairs)
    if save_as:
        write_file(os.fspath(save_as), serialize_repairs(repairs))
    return next(iter(repairs.values()))


def _select_repair(repairs: Collection[Repair], score: ScoreTable, file_name: str) -> Repair:
    matches = [
        repair
        for repair in repairs
        if repair.scale == score.scale and (not score.columns or repair.lines.keys() & score.columns.keys())
    ]
    if len(matches) != 1:
        raise DataError(
            f"{file_name}: {len(matches)} repairs match the scale and dimensions of {score.name}, but one must; "
            "check `scores` and `pred`"
        )
    return matches[0]


def apply_repair(
    repair: Repair | Path, scores: Table, *, pred: str | None = None, allow_mixed_scorers: bool = False
) -> Result:
    """Correct `scores`, as `emo-repair apply` does.

    Args:
        repair: The result of `fit_repair`, or the path of a repair file.
        scores: The scores to correct. A row that has KEY_raw, or whose scorer id ends in this repair, is unchanged.
        pred: The key of the score, where `scores` or the file has several.
        allow_mixed_scorers: Accept scores of a scorer that the repair was not fitted on.

    Returns:
        A column of shape (rows,) for each dimension of `scores`, and `emotion` if `scores` has it.
    """
    file_name = "`repair`" if isinstance(repair, Repair) else os.fspath(repair)
    repair_by_key = {} if isinstance(repair, Repair) else load_repairs(file_name)
    candidates = [repair] if isinstance(repair, Repair) else list(repair_by_key.values())
    table = InputTable(scores, "scores")
    keys = table.find_nested_keys(parse_names(pred, "`pred`"), repair_by_key)
    if (key := next(iter(keys), pred)) in repair_by_key:
        candidates = [repair_by_key[key]]
    dimensions = [name for candidate in candidates for name in candidate.lines]
    scale = candidates[0].scale if len(candidates) == 1 else None
    reader = PredictionReader(
        parse_names(pred, "`pred`"), scale, DimensionFilter(default=next(iter(dimensions), "valence"))
    )
    score, scorer_ids = _read_single_score(table, reader, repair_by_key, dimensions)
    selected = _select_repair(candidates, score, file_name)
    is_repaired = np.array([(each or "").endswith(selected.transform_id) for each in scorer_ids], bool)
    if keys and table.has_field(f"{score.name}_raw"):
        is_repaired |= np.array([has_raw_score(record, score.name) for record in table.to_records(keys)], bool)
        # In a table, a null KEY_raw is indistinguishable from an absent one.
        is_repaired |= np.array([bool(each) and remove_repair(each or "") != each for each in scorer_ids], bool)
    columns = {
        name: np.where(is_repaired, score.columns[name], column)
        for name, column in selected.apply(score.columns).items()
    }
    new_ids = make_object_column(scorer_ids)
    new_ids[~is_repaired] = selected.extend_scorer_ids(
        score.name, new_ids[~is_repaired].tolist(), file_name, allow_mixed_scorers=allow_mixed_scorers
    )
    score_type = get_score_type(score.name) or ScoreType(score.name, (), selected.scale)
    return _build_result(score_type, columns, new_ids.tolist())
