"""Score texts through the same pipeline as the commands."""

import os
from collections.abc import Collection
from functools import lru_cache
from threading import Lock
from typing import Any, Literal

import orjson

from emotools.api.columns import Path, Result, Texts, concatenate_results, iterate_text_batches, make_object_column
from emotools.api.executor import TextExecutor
from emotools.arrays import Array
from emotools.errors import UsageError, quote_value
from emotools.scales import AAM, BE, LABEL, SCORE_TYPES, VAD, get_polarity, get_top_emotions
from emotools.scoring.config import ScorerConfig, convert_to_string
from emotools.scoring.explanations import serialize_explanations
from emotools.scoring.factory import load_affect_model, load_scorer
from emotools.scoring.pipeline import ScoringPipeline
from emotools.text.languages import ENGLISH
from emotools.validation import validate_keywords
from emotools.weighted_mean import WeightedTerms, compute_standard_deviation, compute_weighted_mean


class _ColumnStages:
    """From a batch of texts to the columns of a result."""

    def __init__(self, pipeline: ScoringPipeline, sd: bool, words: bool, explain: bool) -> None:
        self._pipeline, self._sd, self._words, self._explain = pipeline, sd, words, explain

    def read_batch(self, texts: list[str]) -> tuple[list[str], None]:
        return texts, None

    def build_output(self, terms: WeightedTerms, _context: None) -> dict[str, Array]:
        kind, dimensions = self._pipeline.scorer.kind, self._pipeline.scorer.dimensions
        scores = compute_weighted_mean(terms, kind)
        columns: dict[str, Array] = {name: scores[:, index] for index, name in enumerate(dimensions)}
        if kind.name == BE.name:
            columns[LABEL] = make_object_column(get_top_emotions(scores, dimensions, self._pipeline.neutral_threshold))
        if self._sd:
            deviations = compute_standard_deviation(terms)
            columns |= {f"{name}_sd": deviations[:, index] for index, name in enumerate(dimensions)}
        if self._words:
            columns |= {"words_total": terms.total, "words_matched": terms.matched}
        if self._explain:
            explanations = serialize_explanations(terms, scores, dimensions)
            columns["why"] = make_object_column(list(map(orjson.loads, explanations.to_list())))
        return columns


class Scorer:
    """Loads a model or a lexicon once. One scorer may be called from many threads.

    Args:
        kind: "vad" or "be".
        **options: The options of emo-vad and emo-be, as documented in `ScorerConfig`.
    """

    def __init__(self, kind: Literal["vad", "be"] = "vad", **options: Any) -> None:
        if kind not in (VAD.name, BE.name):
            raise UsageError(f'a Scorer is for "vad" or "be", not {quote_value(kind)}; for aam there is AffectScorer')
        config = ScorerConfig.from_options(options)
        self.pipeline = ScoringPipeline(load_scorer(config, SCORE_TYPES[kind]), config)
        self.signature, self.scorer_id = self.pipeline.scorer.signature, self.pipeline.scorer_id
        self._executor = TextExecutor()
        self._default_stages = _ColumnStages(self.pipeline, False, False, False)

    def __call__(self, texts: Texts | None, *, sd: bool = False, words: bool = False, explain: bool = False) -> Result:
        """Return a column of shape (texts,) for each dimension, with NaN where a text has no score.

        Args:
            texts: A string, or a column of strings and missing values.
            sd: Add the standard deviation of the term values, as `valence_sd` and so on.
            words: Add `words_total` and `words_matched`.
            explain: Add `why`, each term with its share of the score.
        """
        stages = _ColumnStages(self.pipeline, sd, words, explain) if sd or words or explain else self._default_stages
        parts = list(self.pipeline.iterate_outputs(stages, self._executor, texts))
        return concatenate_results(self.pipeline.scorer.kind, parts, self.scorer_id)


class AffectScorer:
    """Loads the Affect Analysis Model once, with the options of emo-aam. It may be called from many threads."""

    def __init__(
        self,
        *,
        lexicon: Path | None = None,
        parser: Path | None = None,
        without: Collection[str] = (),
        pos: Collection[str] = (),
        lang: str = ENGLISH,
        **unknown_options: object,
    ) -> None:
        validate_keywords(unknown_options, ("lexicon", "parser", "without", "pos", "lang"))
        self._model = load_affect_model(
            convert_to_string(lexicon, "lexicon"), convert_to_string(parser, "parser"), without, pos, str(lang)
        )
        self._lock = Lock()  # the parser is not thread-safe
        self.scorer_id = self._model.scorer_id

    def _score_batch(self, texts: list[str], explain: bool) -> dict[str, Array]:
        with self._lock:
            scores, explanations = self._model.analyse_texts(texts, explain=explain)
        emotions = get_top_emotions(scores, AAM.dimensions)
        columns = dict(zip(AAM.dimensions, scores.T, strict=True))
        columns[LABEL] = make_object_column(emotions)
        columns["polarity"] = make_object_column(list(map(get_polarity, emotions)))
        if explain:
            columns["why"] = make_object_column(explanations)
        return columns

    def __call__(self, texts: Texts | None, *, explain: bool = False) -> Result:
        """Return a column of shape (texts,) for each emotion, `emotion`, `polarity` and, with `explain`, `why`."""
        parts = [self._score_batch(batch, explain) for batch in iterate_text_batches(texts)]
        return concatenate_results(AAM, parts, self.scorer_id)


def create_scorer(kind: Any, /, **options: Any) -> Scorer | AffectScorer:
    """Load the scorer for the score type named `kind`."""
    return AffectScorer(**options) if kind == AAM.name else Scorer(kind, **options)


_get_cached_scorer = lru_cache(maxsize=8, typed=True)(create_scorer)


def _is_cacheable(value: Any) -> bool:
    """A user's file or a mutable collection can change between calls."""
    if isinstance(value, str):
        return not os.path.exists(value)
    if isinstance(value, tuple | frozenset):
        return all(isinstance(item, str | int | float) for item in value)
    return value is None or isinstance(value, int | float)


def _get_scorer(kind: str, options: dict[str, Any]) -> Any:
    if not options:
        return _get_cached_scorer(kind)
    return (_get_cached_scorer if all(map(_is_cacheable, options.values())) else create_scorer)(kind, **options)


def vad(texts: Texts | None, *, sd: bool = False, words: bool = False, explain: bool = False, **options: Any) -> Result:
    """Valence, arousal and dominance on -4..4; NaN where a text gives no evidence. See `Scorer` for the parameters."""
    scorer: Scorer = _get_scorer(VAD.name, options)
    return scorer(texts, sd=sd, words=words, explain=explain)


def be(texts: Texts | None, *, sd: bool = False, words: bool = False, explain: bool = False, **options: Any) -> Result:
    """The basic emotions on 0..100, and the strongest as `emotion`. See `Scorer` for the parameters."""
    scorer: Scorer = _get_scorer(BE.name, options)
    return scorer(texts, sd=sd, words=words, explain=explain)


def aam(texts: Texts | None, *, explain: bool = False, **options: Any) -> Result:
    """The nine emotions of the Affect Analysis Model on 0..1. See `AffectScorer` for the parameters."""
    scorer: AffectScorer = _get_scorer(AAM.name, options)
    return scorer(texts, explain=explain)
