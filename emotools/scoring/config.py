"""The options of the `vad` and `be` scorers, validated once for the commands, the API and Spark."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

from emotools.errors import UsageError, quote_value
from emotools.scales import Scale
from emotools.text.languages import ENGLISH, get_language
from emotools.validation import convert_to_strings, validate_choice, validate_keywords, validate_number

Weighting = Literal["tf", "tfidf"]

_LEXICON_OPTIONS = ("weight", "idf", "scale", "stopwords", "neutral_band", "negation")


def convert_to_string(value: Any, name: str) -> str | None:
    """Return the name or path that is the value of parameter `name`. Raises UsageError for another type."""
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if value is None or isinstance(value, str):
        return value
    raise UsageError(f"`{name}` takes a name or a path, not {type(value).__name__}")


@dataclass(frozen=True, kw_only=True)
class ScorerConfig:
    """The options of emo-vad and emo-be. An invalid value or combination raises UsageError; no file is opened.

    Attributes:
        model: "fast" (the default), "neural", or the path of a trained model.
        lexicon: The name of a built-in lexicon or the path of a lexicon file, instead of a model.
        scale: The scale of a lexicon file's ratings, as "1,9" or (1, 9).
        weight: The weighting of a lexicon's terms.
        idf: The path of an idf table; implies tf-idf.
        lang: The language code of the texts.
        exclude: Words to ignore: a collection, a comma-separated string, or the path of a word list.
        stopwords: A collection, the path of a word list, or "none", instead of the language's stop words.
        neutral_band: A lexicon's terms are ignored if their value is closer to 0 than this.
        negation: Whether a lexicon's terms are ignored from a negator to the end of its clause.
        threshold: The score that the top emotion must reach to be the label; for `be` only.
    """

    model: str | None = None
    lexicon: str | None = None
    scale: str | Sequence[float] | None = None
    weight: Weighting | None = None
    idf: str | None = None
    lang: str = ENGLISH
    exclude: str | Collection[str] | None = None
    stopwords: str | Collection[str] | None = None
    neutral_band: float = 0.0
    negation: bool = False
    threshold: float | None = None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Build a configuration from a caller's keywords. Raises UsageError for an unknown keyword."""
        validate_keywords(options, [field.name for field in fields(cls)])
        return cls(**options)

    def __post_init__(self) -> None:
        self._normalize_values()
        self._validate_values()
        self._validate_combinations()

    @property
    def uses_lexicon(self) -> bool:
        """An idf table names its lexicon, so it selects lexicon scoring too."""
        return bool(self.lexicon or (self.idf and not self.model))

    @property
    def requires_idf_pass(self) -> bool:
        """Whether document frequencies come from the scored texts themselves."""
        return self.weight == "tfidf" and not self.idf

    def _normalize_values(self) -> None:
        """Convert paths to strings, and copy collections so that the caller cannot change them."""
        for name in ("model", "lexicon", "idf", "exclude", "stopwords"):
            value = getattr(self, name)
            is_collection = name in {"exclude", "stopwords"} and not isinstance(value, str | os.PathLike | None)
            value = convert_to_strings(value, f"`{name}`") if is_collection else convert_to_string(value, name)
            object.__setattr__(self, name, value)
        if self.scale is not None:
            try:
                object.__setattr__(self, "scale", Scale.parse(self.scale))
            except TypeError:
                raise UsageError(f"`scale` takes two numbers, such as 1,9; not {quote_value(self.scale)}") from None

    def _validate_values(self) -> None:
        get_language(str(self.lang))
        if self.weight is not None:
            validate_choice(self.weight, "`weight`", get_args(Weighting))
        validate_number(self.neutral_band, "`neutral_band`", minimum=0)
        if self.threshold is not None:
            validate_number(self.threshold, "`threshold`")
        if self.negation not in (True, False):
            raise UsageError(f"`negation` must be True or False, not {quote_value(self.negation)}")

    def _validate_combinations(self) -> None:
        if self.lexicon and self.model:
            raise UsageError("give `lexicon` or `model`, not both")
        if self.uses_lexicon:
            if self.idf and self.weight == "tf":
                raise UsageError("`idf` is for `weight=tfidf`, not tf")
            return
        for name in _LEXICON_OPTIONS:
            if getattr(self, name) and (name, self.weight) != ("weight", "tf"):
                raise UsageError(f"`{name}` is for lexicons; name one, such as `lexicon=wkb`")
