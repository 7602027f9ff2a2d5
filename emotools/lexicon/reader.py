"""Read and validate a lexicon from the rows of a table."""

from collections.abc import Iterable, Sequence

import numpy as np

from emotools.arrays import FloatArray
from emotools.errors import DataError, UsageError
from emotools.lexicon.formats import (
    NRC_VAD_2_SCALE,
    STANDARD_DIMENSIONS,
    UNIT_SCALE,
    LongSchema,
    WideSchema,
    detect_schema,
)
from emotools.lexicon.model import Lexicon
from emotools.lexicon.table import LexiconTable, Row, parse_cell
from emotools.scales import BE, VAD, Scale, ScoreType

_RANGE_SAMPLE_SIZE = 500
# Above these row counts, a narrow range of ratings is evidence of another scale.
_MIN_ROWS_FOR_SIGN, _MIN_ROWS_FOR_RANGE = 50, 20


def _resolve_score_type(
    name: str, dimensions: Sequence[str], requested_type: ScoreType | None
) -> tuple[ScoreType, list[str]]:
    """Return the score type and the dimensions to read: those of that type, then the custom ones."""
    if not dimensions:
        raise DataError(f"{name}: no column of ratings found")
    rated_types = [score_type for score_type in (VAD, BE) if set(score_type.dimensions) & set(dimensions)]
    score_type = requested_type or (rated_types[0] if rated_types else BE)
    if rated_types and score_type not in rated_types:
        raise UsageError(f"{name} rates {', '.join(dimensions)}; that is a lexicon for emo-{rated_types[0].name}")
    custom_dimensions = [dimension for dimension in dimensions if dimension not in STANDARD_DIMENSIONS]
    return score_type, [dimension for dimension in score_type.dimensions if dimension in dimensions] + custom_dimensions


def _select_rating_dimensions(
    table: LexiconTable, schema: WideSchema, dimensions: list[str], scale: Scale
) -> list[str]:
    """Next to standard dimensions, omit custom columns that are mostly outside `scale`: they are not ratings."""

    def is_out_of_range(dimension: str) -> bool:
        cells = table.columns[schema.column_by_dimension[dimension]][:_RANGE_SAMPLE_SIZE]
        values = np.array(list(map(parse_cell, cells)))
        return bool(2 * scale.excludes(values).sum() > np.count_nonzero(~np.isnan(values)))

    if dimensions[0] not in STANDARD_DIMENSIONS:
        return dimensions
    return [dimension for dimension in dimensions if dimension in STANDARD_DIMENSIONS or not is_out_of_range(dimension)]


def _validate_range(table: LexiconTable, words: list[str], values: FloatArray, scale: Scale) -> None:
    if len(invalid_cells := np.argwhere(scale.excludes(values))):
        row, column = invalid_cells[0].tolist()
        message = f"is rated {values[row, column]:g}, outside the scale {scale}; check `scale`"
        raise table.make_row_error(row, words[row], message)


def _validate_inferred_scale(name: str, values: FloatArray, scale: Scale, *, is_on_our_scales: bool) -> None:
    if scale == NRC_VAD_2_SCALE and len(values) > _MIN_ROWS_FOR_SIGN and values.min() >= 0:
        raise UsageError(f"{name} has NRC-VAD 2's header but no negative rating; give its scale with `scale=LO,HI`")
    if is_on_our_scales and len(values) > _MIN_ROWS_FOR_RANGE and not UNIT_SCALE.excludes(values).any():
        raise UsageError(
            f"{name} has ratings between 0 and 1 only, and records are assumed to be on {scale}; give `scale=LO,HI`"
        )


def _validate_duplicates(table: LexiconTable, schema: WideSchema | LongSchema, values: FloatArray) -> None:
    """Raise DataError if two rows for the same word, sense and dimension have different ratings."""
    words = schema.words
    row_keys: Sequence[object] = list(zip(words, schema.senses, strict=True)) if schema.senses else words
    if isinstance(schema, LongSchema):
        row_keys = list(zip(row_keys, schema.row_dimensions, strict=True))
    if len(set(row_keys)) == len(row_keys):
        return
    first_row_by_key: dict[object, int] = {}
    for row, key in enumerate(row_keys):
        first_row = first_row_by_key.setdefault(key, row)
        if first_row != row and (values[first_row] != values[row]).any():
            message = f"has other values in line {table.get_line_number(first_row)}; keep one of the two"
            raise table.make_row_error(row, words[row], message)


def _pivot_to_wide(
    name: str, schema: LongSchema, ratings: FloatArray, dimensions: list[str], fill_value: float
) -> tuple[list[str], FloatArray]:
    """Return the distinct words and their ratings. A `fill_value` of NaN makes a missing rating an error."""
    words = list(dict.fromkeys(schema.words))
    index_by_word = {word: index for index, word in enumerate(words)}
    values = np.full((len(words), len(dimensions)), fill_value)
    for word, dimension, rating in zip(schema.words, schema.row_dimensions, ratings.tolist(), strict=True):
        if dimension in dimensions:
            values[index_by_word[word], dimensions.index(dimension)] = rating
    if len(missing_cells := np.argwhere(np.isnan(values))):
        row, column = missing_cells[0].tolist()
        raise DataError(f'{name}: "{words[row]}" has no row for {dimensions[column]}')
    return words, values


def read_lexicon(
    name: str,
    checksum: str,
    rows: Iterable[Row],
    requested_type: ScoreType | None,
    explicit_scale: Scale | None,
    lang: str,
    *,
    is_on_our_scales: bool = False,
) -> Lexicon:
    """Return the lexicon in `rows`, converted to the scale of its score type.

    Args:
        name: The file name, for error messages and for formats that it identifies.
        checksum: The checksum of the file.
        rows: The line number and cells of each row.
        requested_type: The score type to read, or None to infer it from the dimensions.
        explicit_scale: The scale of the ratings, or None if the format determines it.
        lang: The language code, which selects the word column in a table of translations.
        is_on_our_scales: Whether the ratings default to the scale of the score type, as they do in JSON records.
    """
    table = LexiconTable(name, rows)
    schema = detect_schema(table, lang)
    rated_dimensions = (
        sorted(set(schema.row_dimensions)) if isinstance(schema, LongSchema) else list(schema.column_by_dimension)
    )
    score_type, dimensions = _resolve_score_type(name, rated_dimensions, requested_type)
    scale = explicit_scale or (score_type.scale if is_on_our_scales else schema.scale)
    if scale is None:
        raise UsageError(f"{name}: give the scale of its ratings with `scale=LO,HI`, such as `scale=1,9`")

    if isinstance(schema, LongSchema):
        rating_columns = [schema.rating_column]
    else:
        dimensions = _select_rating_dimensions(table, schema, dimensions, scale)
        rating_columns = [schema.column_by_dimension[dimension] for dimension in dimensions]
    words = schema.words
    values = np.column_stack([table.parse_ratings(column, words) for column in rating_columns])
    _validate_range(table, words, values, scale)
    if not explicit_scale:
        _validate_inferred_scale(name, values, scale, is_on_our_scales=is_on_our_scales)
    _validate_duplicates(table, schema, values)

    if isinstance(schema, LongSchema):
        fill_value = float(max(scale.low, 0)) if score_type == BE else np.nan
        words, values = _pivot_to_wide(name, schema, values[:, 0], dimensions, fill_value)
    if not all(words):  # such as missing translations
        words, values = list(filter(None, words)), values[np.array(list(map(bool, words)))]
    return Lexicon(name, checksum, score_type, tuple(dimensions), words, scale.convert(values, score_type.scale))
