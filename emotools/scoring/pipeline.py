"""The path from a batch of input to its output, in one pass or in the two passes of tf-idf.

An interface supplies `Stages`, which convert its own input and output, and an `Executor`, which decides where the
batches run:

    one pass:    read_batch -> compute terms -> build_output
    two passes:  read_batch -> match and count -> spool;  idf weights;  spool -> weight the matches -> build_output
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from emotools.arrays import FloatArray
from emotools.lexicon.scorer import BatchDocumentCounts, LexiconScorer, Matches
from emotools.scorer_ids import append_threshold
from emotools.scoring.config import ScorerConfig
from emotools.text.tokens import Tokens
from emotools.weighted_mean import TermScorer, WeightedTerms

Documents = Sequence[str] | Tokens  # only a lexicon scorer accepts tokens


class Stages[Input, Context, Output](Protocol):
    """The first and the last step for each batch. Either may run in a worker process."""

    def read_batch(self, batch: Input, /) -> tuple[Documents, Context]:
        """Return the documents of `batch`, and the picklable context that `build_output` needs."""

    def build_output(self, terms: WeightedTerms, context: Context, /) -> Output:
        """Return the output for a batch's weighted terms."""


class Buffer(Protocol):
    """Holds the results of the first pass until the second."""

    def add(self, item: Any, /) -> None: ...

    def drain(self) -> Iterator[Any]: ...


class Executor[Source, Input](Protocol):
    """Applies a function to batches, and yields the results in order."""

    def map_source[Result](self, function: Callable[[Input], Result], source: Source, /) -> Iterator[Result]: ...

    def create_buffer(self) -> Buffer: ...

    def map_buffer[Result](self, function: Callable[[Any], Result], buffer: Buffer, /) -> Iterator[Result]: ...


def _tokenize_documents(scorer: LexiconScorer, documents: Documents) -> Tokens:
    return documents if isinstance(documents, Tokens) else scorer.tokenizer.tokenize(documents)


def count_documents(scorer: LexiconScorer, documents: Documents) -> BatchDocumentCounts:
    """Return the document frequencies of one batch, for an idf table that is saved or summed across machines."""
    tokens = _tokenize_documents(scorer, documents)
    return scorer.count_documents(tokens, scorer.lookup_codes(tokens))


class _TwoPassRun[Input, Context, Output]:
    """One run of tf-idf over its own corpus. The idf weights belong to the run, so runs can share a scorer."""

    def __init__(self, scorer: LexiconScorer, stages: Stages[Input, Context, Output]) -> None:
        self._scorer, self._stages = scorer, stages

    def iterate_outputs[Source](self, executor: Executor[Source, Input], source: Source) -> Iterator[Output]:
        buffer = executor.create_buffer()
        counts = self._buffer_matches(executor.map_source(self._match_batch, source), buffer)
        idf_weights = self._scorer.compute_idf_weights(self._scorer.build_idf_table(counts))
        yield from executor.map_buffer(partial(self._weight_batch, idf_weights), buffer)

    def _match_batch(self, batch: Input) -> tuple[BatchDocumentCounts, Matches, Context]:
        documents, context = self._stages.read_batch(batch)
        return *self._scorer.match_and_count(_tokenize_documents(self._scorer, documents)), context

    @staticmethod
    def _buffer_matches(
        batches: Iterable[tuple[BatchDocumentCounts, Matches, Context]], buffer: Buffer
    ) -> Iterator[BatchDocumentCounts]:
        for counts, matches, context in batches:
            buffer.add((matches, context))
            yield counts

    def _weight_batch(self, idf_weights: FloatArray, item: tuple[Matches, Context]) -> Output:
        matches, context = item
        return self._stages.build_output(self._scorer.build_weighted_terms(matches, idf_weights), context)


class ScoringPipeline:
    """A loaded scorer and the configuration that it was loaded from."""

    def __init__(self, scorer: TermScorer, config: ScorerConfig) -> None:
        self.scorer, self.config = scorer, config
        self.lexicon_scorer = scorer if isinstance(scorer, LexiconScorer) else None
        self.scorer_id = append_threshold(scorer.scorer_id, config.threshold)
        self.neutral_threshold = scorer.neutral_threshold if config.threshold is None else config.threshold
        self._requires_idf_pass = config.requires_idf_pass

    def iterate_outputs[Source, Input, Context, Output](
        self, stages: Stages[Input, Context, Output], executor: Executor[Source, Input], source: Source
    ) -> Iterator[Output]:
        """Yield the output of `stages` for each batch that `executor` reads from `source`, in order."""
        if self._requires_idf_pass and self.lexicon_scorer:
            return _TwoPassRun(self.lexicon_scorer, stages).iterate_outputs(executor, source)
        return executor.map_source(partial(self._score_batch, stages), source)

    def _score_batch[Input, Context, Output](self, stages: Stages[Input, Context, Output], batch: Input) -> Output:
        documents, context = stages.read_batch(batch)
        if isinstance(documents, Tokens):
            assert self.lexicon_scorer
            terms = self.lexicon_scorer.build_weighted_terms(self.lexicon_scorer.match_terms(documents))
        else:
            terms = self.scorer.compute_weighted_terms(documents)
        return stages.build_output(terms, context)
