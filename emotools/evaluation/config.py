"""The validated options that determine how scores are compared with gold values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from emotools.errors import UsageError
from emotools.evaluation.metrics import ERROR_METRICS, METRICS
from emotools.validation import parse_names, validate_choice

Names = str | Sequence[str] | None  # each string may hold several names, separated by commas


def _parse_label_merges(merge: Names | Mapping[str, str]) -> dict[str, str]:
    pairs = merge.items() if isinstance(merge, Mapping) else [item.split("=") for item in parse_names(merge, "`merge`")]
    labels = [[str(label).strip().lower() for label in pair] for pair in pairs]
    if not all(len(pair) == 2 and all(pair) for pair in labels):
        raise UsageError("`merge` takes OLD=NEW, such as disgust=anger")
    return dict(labels)


@dataclass(frozen=True)
class EvaluationConfig:
    """The field names are keys of the signature in a run's summary."""

    metrics: Sequence[str] = ()  # empty for r and rmse on ratings, and accuracy and f1 on labels
    nulls_are_neutral: bool = False
    merged: Mapping[str, str] = field(default_factory=dict)  # the new label by the old one
    seed: int = 0

    @classmethod
    def from_options(
        cls, metrics: Names, missing: str, merge: Names | Mapping[str, str], seed: int
    ) -> EvaluationConfig:
        """Normalise the options of emo-eval or `emotools.evaluate`. Raise UsageError for an invalid one."""
        metric_names = parse_names(metrics, "`metrics`", METRICS)
        validate_choice(missing, "`missing`", ("skip", "neutral"))
        return cls(metric_names, missing == "neutral", _parse_label_merges(merge), seed)

    @property
    def depends_on_scale(self) -> bool:
        return not self.metrics or not set(self.metrics).isdisjoint(ERROR_METRICS)
