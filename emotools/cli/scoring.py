"""Run the scoring pipeline on the records of a command's input."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from typer import Option

from emotools.arrays import sum_segments
from emotools.cli.context import CommandContext
from emotools.cli.options import TextInput
from emotools.errors import RecordError
from emotools.kernels.flags import Role
from emotools.records.batch import Batch, Record
from emotools.records.fields import RequiredField, extract_text, extract_texts
from emotools.records.projection import Projection, Unparsed
from emotools.scoring.pipeline import Buffer, Documents, ScoringPipeline, Stages
from emotools.streams.serialization import to_json
from emotools.streams.workers import map_in_order
from emotools.text.tokenizer import INVALID_TOKENS_MESSAGE, Tokenizer
from emotools.text.tokens import Tokens
from emotools.weighted_mean import WeightedTerms

LexiconName = Annotated[
    str | None, Option("--lexicon", metavar="NAME|FILE", help="wkb, anew, labmt, or a file of ratings.")
]


def _serialize_record_tokens(record: Record) -> bytes | None:
    tokens = record.get("tokens")
    if tokens is None:
        extract_text(record, ["text"])  # validates the text while its line number is known
        return None
    if type(tokens) is not list or not set(map(type, tokens)) <= {str}:
        raise RecordError(INVALID_TOKENS_MESSAGE)
    return to_json(tokens)


def extract_tokens(batch: Batch, tokenizer: Tokenizer, text: TextInput) -> Tokens:
    """Return each record's `tokens` if it has them and no --field is given, and otherwise the tokens of its text."""
    if text.field or "tokens" not in batch.fields:
        return tokenizer.tokenize(extract_texts(batch, text.paths))
    raw_lists: list[Any] = [record.get("tokens") for record in batch.records]
    if set(map(type, raw_lists)) == {Unparsed}:
        with suppress(RecordError):
            return tokenizer.parse_token_lists(raw_lists)
    batch.parse_all_fields()
    token_lists = batch.extract(_serialize_record_tokens)
    texts = [extract_text(batch.records[row], ["text"]) or "" for row, item in enumerate(token_lists) if item is None]
    new_lists = map(to_json, tokenizer.tokenize(texts).to_lists() if texts else ())
    return tokenizer.parse_token_lists([item or next(new_lists) for item in token_lists])


def _require_negators(batch: Batch, tokenizer: Tokenizer) -> None:
    """Reject records whose `tokens` lost the negators of their text, as they do when stop words are dropped."""

    def validate_records(records: list[Record]) -> None:
        records = [record for record in records if _serialize_record_tokens(record)]
        tokens = tokenizer.parse_token_lists([to_json(record["tokens"]) for record in records])
        has_negator = sum_segments(tokens.get_roles() & Role.NEGATOR > 0, tokens.offsets)
        texts = [
            extract_text(record, ["text"]) or ""
            for record, is_negated in zip(records, has_negator, strict=True)
            if not is_negated
        ]
        if (tokenizer.tokenize(texts).get_roles() & Role.NEGATOR).any():
            raise RecordError(
                '"tokens" lacks the negators of the text, which --negation needs; '
                "tokenise without --drop-stopwords, or give --field text"
            )

    batch.parse_all_fields()
    batch.extract_columns(validate_records)


def extract_documents(batch: Batch, pipeline: ScoringPipeline, text: TextInput) -> Documents:
    """Return tokens for a lexicon and texts for a model. Invalid records are removed from `batch`."""
    if not pipeline.lexicon_scorer:
        return extract_texts(batch, text.paths)
    if pipeline.config.negation and not text.field and "tokens" in batch.fields:
        _require_negators(batch, pipeline.scorer.tokenizer)
    return extract_tokens(batch, pipeline.scorer.tokenizer, text)


class RecordSource(NamedTuple):
    """How to read the input. `required_fields` are those other than the text."""

    text: TextInput
    block_bytes: int
    required_fields: Sequence[RequiredField] = ()
    projection: Projection | None = None


class _RecordExecutor:
    """Runs batches in worker processes, and spools them to disk between two passes."""

    def __init__(self, run: CommandContext, *, accepts_tokens: bool) -> None:
        self._run, self._accepts_tokens = run, accepts_tokens

    def map_source[Result](self, function: Callable[[Batch], Result], source: RecordSource) -> Iterator[Result]:
        return self._run.map_batches(
            function,
            [*source.text.get_required_fields(may_be_tokens=self._accepts_tokens), *source.required_fields],
            block_bytes=source.block_bytes,
            takes_text=True,
            declared=source.text.line_format,
            projection=source.projection,
        )

    def create_buffer(self) -> Buffer:
        from emotools.streams.spool import Spool

        return Spool[Any]()

    def map_buffer[Result](self, function: Callable[[Any], Result], buffer: Buffer) -> Iterator[Result]:
        results: Iterator[Result] = self._run.close_on_exit(
            map_in_order(function, buffer.drain(), self._run.options.jobs)
        )
        return results


class _CountingStages[Context, Output]:
    """Adds a batch's word counts to the output of `stages`, since a worker process cannot update the summary."""

    def __init__(self, stages: Stages[Batch, Context, Output]) -> None:
        self._stages = stages

    def read_batch(self, batch: Batch) -> tuple[Documents, Context]:
        return self._stages.read_batch(batch)

    def build_output(self, terms: WeightedTerms, context: Context) -> tuple[Output, dict[str, int]]:
        return self._stages.build_output(terms, context), terms.get_counts()


def run_pipeline[Context, Output](
    run: CommandContext, pipeline: ScoringPipeline, stages: Stages[Batch, Context, Output], source: RecordSource
) -> Iterator[Output]:
    """Yield the output of `stages` for each input batch, update the summary, and warn if the coverage is low."""
    run.signature |= pipeline.scorer.signature
    executor = _RecordExecutor(run, accepts_tokens=pipeline.lexicon_scorer is not None)
    for output, counts in pipeline.iterate_outputs(_CountingStages(stages), executor, source):
        run.counts.update(counts)
        yield output
    matched_count, word_count = run.counts["words_matched"], run.counts["words"]
    if matched_count < pipeline.scorer.min_coverage * word_count:
        run.warn(
            f"only {matched_count} of {word_count} words ({matched_count / word_count:.0%}) were known; "
            "if the text is in another language, give --lang and a --lexicon for it"
        )
