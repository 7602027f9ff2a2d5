"""The options and the body of emo-vad and emo-be."""

from dataclasses import asdict, dataclass
from typing import Annotated

import numpy as np
from typer import Option

from emotools.cli.context import CommandContext
from emotools.cli.options import Into, Lang, LexiconScale, Overwrite, StreamOptions, TextInput
from emotools.cli.scoring import LexiconName, RecordSource, extract_documents, run_pipeline
from emotools.records.batch import Batch
from emotools.records.byte_columns import ByteColumn
from emotools.records.editing import (
    append_members,
    remove_or_reject_existing_keys,
    serialize_scores,
)
from emotools.scales import BE, ScoreType, get_derived_keys, get_top_emotions, validate_output_key
from emotools.scoring.config import ScorerConfig, Weighting
from emotools.scoring.explanations import serialize_explanations
from emotools.scoring.factory import load_scorer
from emotools.scoring.pipeline import Documents, ScoringPipeline
from emotools.streams.serialization import to_json
from emotools.weighted_mean import WeightedTerms, compute_standard_deviation, compute_weighted_mean

_EXPLAIN_BLOCK_BYTES = 1 << 17  # explanations make the output about twenty times the size of the input


@dataclass
class ScorerOptions:
    """The flags and help texts of the fields of `ScorerConfig`, which validates them."""

    model: Annotated[
        str | None, Option("--model", metavar="NAME|FILE", help="fast (the default), neural, or a file from emo-train.")
    ] = None
    lexicon: LexiconName = None
    scale: LexiconScale = None
    weight: Annotated[Weighting | None, Option("--weight", help="The weighting of a lexicon's words [tf].")] = None
    idf: Annotated[
        str | None, Option("--idf", metavar="FILE", help="Weigh by tf-idf with this table from emo-idf.")
    ] = None
    lang: Lang = ScorerConfig.lang
    exclude: Annotated[
        str | None, Option("--exclude", metavar="WORDS|FILE", help="Ignore these words (a,b,c or one a line).")
    ] = None
    stopwords: Annotated[
        str | None, Option("--stopwords", metavar="FILE|none", help="Stop words for a lexicon [the language's own].")
    ] = None
    neutral_band: Annotated[
        float,
        Option("--neutral-band", metavar="X", help="Ignore a lexicon's words that are closer to 0 than X."),
    ] = ScorerConfig.neutral_band
    negation: Annotated[
        bool, Option("--negation", help="Ignore a lexicon's words from a negation to the end of its clause.")
    ] = False

    def build_config(self, threshold: float | None = None) -> ScorerConfig:
        return ScorerConfig(**asdict(self), threshold=threshold)


@dataclass
class ScoreOutputOptions:
    sd: Annotated[bool, Option("--sd", help="Add KEY_sd, the standard deviation of the word values.")] = False
    explain: Annotated[bool, Option("--explain", help="Add KEY_why: each term, with its share of the score.")] = False
    into: Into = None
    overwrite: Overwrite = False


class _RecordStages:
    """From a batch of records to its lines with the scores appended, and their count."""

    def __init__(self, pipeline: ScoringPipeline, text: TextInput, output: ScoreOutputOptions, key: str) -> None:
        self._pipeline, self._text, self._output, self._key = pipeline, text, output, key
        self.output_keys = [key, *get_derived_keys(key)]

    def read_batch(self, batch: Batch) -> tuple[Documents, bytes]:
        remove_or_reject_existing_keys(batch, self.output_keys, overwrite=self._output.overwrite)
        documents = extract_documents(batch, self._pipeline, self._text)
        return documents, batch.serialize_lines()

    def build_output(self, terms: WeightedTerms, lines: bytes) -> tuple[bytes, int]:
        pipeline, key = self._pipeline, self._key
        kind, dimensions = pipeline.scorer.kind, pipeline.scorer.dimensions
        scores = compute_weighted_mean(terms, kind)
        members: dict[str, ByteColumn | bytes] = {key: serialize_scores(dimensions, scores)}
        if kind.name == BE.name:
            emotions = get_top_emotions(scores, dimensions, pipeline.neutral_threshold)
            members[f"{key}_emotion"] = ByteColumn.from_scalars(emotions)
        word_counts = np.column_stack([terms.total, terms.matched])
        members[f"{key}_words"] = serialize_scores(("total", "matched"), word_counts)
        members[f"{key}_scorer"] = to_json(pipeline.scorer_id)
        if self._output.sd:
            members[f"{key}_sd"] = serialize_scores(dimensions, compute_standard_deviation(terms))
        if self._output.explain:
            members[f"{key}_why"] = serialize_explanations(terms, scores, dimensions)
        return append_members(lines, members), len(scores)


def score_records(
    kind: ScoreType,
    options: ScorerOptions,
    text: TextInput,
    output: ScoreOutputOptions,
    stream: StreamOptions,
    threshold: float | None = None,
) -> None:
    """Append scores of type `kind` to each input record."""
    key = validate_output_key(output.into or kind.name, kind)
    config = options.build_config(threshold)
    with CommandContext(stream, asdict(options) | asdict(output) | {"field": text.paths}) as run:
        pipeline = ScoringPipeline(load_scorer(config, kind), config)
        stages = _RecordStages(pipeline, text, output, key)
        block_bytes = pipeline.scorer.block_bytes
        if output.explain:
            block_bytes = min(block_bytes, _EXPLAIN_BLOCK_BYTES)
        source = RecordSource(text, block_bytes, projection=text.build_projection(stages.output_keys))
        for data, record_count in run_pipeline(run, pipeline, stages, source):
            run.write(data, record_count)
