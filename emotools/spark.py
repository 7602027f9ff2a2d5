"""Score a Spark DataFrame. Each function adds a struct column with the commands' numbers, and `KEY_scorer`.

`field` names the text column, `into` the new column, and `options` are those of the function of the same name in
`emotools`.
"""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict
from functools import cache
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from emotools.api.columns import iterate_text_batches
from emotools.api.scoring import create_scorer
from emotools.errors import UsageError, import_extra
from emotools.lexicon.catalogue import BUILTIN_NAMES
from emotools.lexicon.idf import IdfTable
from emotools.models.catalogue import MODEL_NAMES
from emotools.scales import AAM, SCORE_TYPES, validate_output_key
from emotools.scorer_ids import get_scorer_key
from emotools.scoring.config import ScorerConfig
from emotools.scoring.factory import IDF_FILE
from emotools.scoring.pipeline import count_documents

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
else:
    DataFrame = Any  # inspect.signature evaluates annotations, and pyspark may be missing

_BUILTIN_NAMES = (*BUILTIN_NAMES, *MODEL_NAMES)
_FILE_OPTIONS = ("model", "lexicon", "idf", "exclude", "stopwords")
_MAX_CACHED_SCORERS = 4
_scorer_by_key: dict[str, Any] = {}  # on the driver and in each worker, the most recently used last


class _ScorerFactory:
    """Loads a scorer on a machine that has none of the user's files.

    The files are part of the pickled function, since Spark Connect has no broadcast variables.
    """

    def __init__(self, kind: str, options: Mapping[str, Any], idf_table: IdfTable | None = None) -> None:
        self._kind = kind
        self._options = {name: os.fspath(v) if isinstance(v, os.PathLike) else v for name, v in options.items()}
        self._files = {"idf": ("idf.json", IDF_FILE.to_json(idf_table.to_stored()))} if idf_table else {}
        for name in _FILE_OPTIONS:
            path = self._options.get(name)
            if isinstance(path, str) and path not in _BUILTIN_NAMES and os.path.isfile(path):
                with open(path, "rb") as file:
                    self._files[name] = (os.path.basename(path), file.read())
        self._cache_key = self._compute_cache_key()

    def _compute_cache_key(self) -> str:
        options = self._options
        if options.get("parser") or (options.get("idf") and not options.get("lexicon")):
            return uuid4().hex  # the scorer reads files whose content is unknown here
        values = {
            name: list(value) if isinstance(value, Collection) and not isinstance(value, str) else value
            for name, value in options.items()
        }
        checksums = {name: hashlib.sha256(data).hexdigest() for name, (_, data) in self._files.items()}
        return repr((self._kind, sorted(values.items()), sorted(checksums.items())))

    def _load_scorer(self) -> Any:
        with TemporaryDirectory() as directory:
            options = dict(self._options)
            for name, (file_name, data) in self._files.items():
                os.mkdir(os.path.join(directory, name))
                options[name] = os.path.join(directory, name, file_name)  # a lexicon's name can imply its dimension
                with open(options[name], "wb") as file:
                    file.write(data)
            return create_scorer(self._kind, **options)

    def get_scorer(self) -> Any:
        scorer = _scorer_by_key.pop(self._cache_key, None) or self._load_scorer()
        _scorer_by_key[self._cache_key] = scorer
        for expired_key in list(_scorer_by_key)[:-_MAX_CACHED_SCORERS]:
            _scorer_by_key.pop(expired_key, None)
        return scorer


@cache
def _import_arrow() -> Any:
    import_extra("pyspark", "spark")
    return import_extra("pyarrow", "spark")


def _get_text_column(frame: DataFrame, field: str) -> Any:
    # As in the commands, a column named "review.text" takes precedence over the field `text` of a struct `review`.
    is_top_level = field.lower() in map(str.lower, frame.columns)
    column = frame["`" + field.replace("`", "``") + "`" if is_top_level else field]
    type_name = frame.select(column).schema[0].dataType.typeName()
    if type_name not in {"string", "varchar", "char", "void"}:
        raise UsageError(f'"{field}" is {type_name}, not text; name the text with field=')
    return column.cast("string")


def _build_idf_table(frame: DataFrame, field: str, factory: _ScorerFactory) -> IdfTable:
    """Sum the counts of the partitions by a query. An accumulator would count a retried task twice."""

    def count_partition(batches: Iterator[Any]) -> Iterator[Any]:
        arrow, scorer = _import_arrow(), factory.get_scorer().pipeline.scorer
        table = scorer.build_idf_table(
            count_documents(scorer, texts) for batch in batches for texts in iterate_text_batches(batch.column(0))
        )
        # The row with a null term holds the number of documents.
        columns = {"term": [None, *table.counts], "documents": [table.documents, *table.counts.values()]}
        yield arrow.record_batch(columns, arrow.schema({"term": "string", "documents": "int64"}))

    total: IdfTable = factory.get_scorer().pipeline.scorer.build_idf_table()
    texts = frame.select(_get_text_column(frame, field).alias("text"))
    rows = texts.mapInArrow(count_partition, "term string, documents long").groupBy("term").sum("documents").collect()
    count_by_term: dict[Any, int] = {row[0]: row[1] for row in rows}
    total.documents = count_by_term.pop(None, 0)
    total.counts.update(count_by_term)
    return total


def _add_scores(frame: DataFrame, kind: str, field: str, into: str | None, options: Mapping[str, Any]) -> DataFrame:
    arrow = _import_arrow()
    functions = import_extra("pyspark.sql.functions", "spark")
    key = validate_output_key(into or kind, SCORE_TYPES[kind])
    scorer_key = get_scorer_key(key)
    for name in (key, scorer_key):
        if name.lower() in map(str.lower, frame.columns):
            raise UsageError(f'the frame already has "{name}"; name another column with into=, or drop it')
    idf_table = None
    if kind != AAM.name:
        config = ScorerConfig.from_options(options)
        options = asdict(config)
        if config.requires_idf_pass:
            idf_table = _build_idf_table(frame, field, _ScorerFactory(kind, options))
    factory = _ScorerFactory(kind, options, idf_table)
    scorer = factory.get_scorer()  # on the driver too, so that an invalid option fails once and not in every task
    type_by_name = {name: "string" if column.dtype == object else "double" for name, column in scorer([]).items()}

    def score_texts(texts: Any) -> Any:
        result = factory.get_scorer()(texts)
        columns = [arrow.array(result[name], type_name) for name, type_name in type_by_name.items()]
        is_null = arrow.array(np.isnan(next(iter(result.values()))))
        return arrow.StructArray.from_arrays(columns, list(type_by_name), mask=is_null)

    score_texts.__annotations__ = {"texts": arrow.Array, "return": arrow.Array}
    schema = ", ".join(f"`{name}` {type_name}" for name, type_name in type_by_name.items())
    scores = functions.arrow_udf(score_texts, schema)(_get_text_column(frame, field))
    return frame.withColumns({key: scores, scorer_key: functions.lit(scorer.scorer_id)})


def vad(df: DataFrame, field: str = "text", *, into: str | None = None, **options: Any) -> DataFrame:
    """Add `vad`, a struct of valence, arousal and dominance; null where a text gives no evidence."""
    return _add_scores(df, "vad", field, into, options)


def be(df: DataFrame, field: str = "text", *, into: str | None = None, **options: Any) -> DataFrame:
    """Add `be`, a struct of the basic emotions and the strongest as `emotion`."""
    return _add_scores(df, "be", field, into, options)


def aam(df: DataFrame, field: str = "text", *, into: str | None = None, **options: Any) -> DataFrame:
    """Add `aam`, a struct of nine emotions, `emotion` and `polarity`. A parser must be installed on the executors."""
    return _add_scores(df, "aam", field, into, options)
