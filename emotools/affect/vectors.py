"""Emotion vectors with their derivation, and the four operations that all rules are built from."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from emotools.scales import AAM, DECIMALS, POSITIVE_EMOTIONS

Vector = tuple[float, ...]
Span = tuple[int, int]  # the indices of the first and last word, inclusive
Rule = Callable[..., Any]

ZERO_VECTOR: Vector = (0.0,) * len(AAM.dimensions)
_POSITIVE_INDICES = [index for index, name in enumerate(AAM.dimensions) if name in POSITIVE_EMOTIONS]
_NEGATIVE_INDICES = [index for index, name in enumerate(AAM.dimensions) if name not in POSITIVE_EMOTIONS]


class Affect(NamedTuple):
    """An emotion vector, the `rule` that computed it from `parts`, and the `span` of words that it covers."""

    vector: Vector
    rule: Rule  # explanations show its __name__, so the names of rule functions are public
    span: Span
    parts: tuple[Affect, ...] = ()
    factor: float | None = None


def _merge_spans(spans: Iterable[Span]) -> Span:
    starts, ends = zip(*spans, strict=True)
    return min(starts), max(ends)


def scale_vector(rule: Rule, affect: Affect, factor: float, *trigger_spans: Span) -> Affect:
    """Return `affect` multiplied by `factor` and capped at 1, with its span extended over `trigger_spans`."""
    vector = tuple(min(1.0, intensity * factor) for intensity in affect.vector)
    return Affect(vector, rule, _merge_spans((affect.span, *trigger_spans)), (affect,), factor)


def zero_vector(rule: Rule, affect: Affect, *trigger_spans: Span) -> Affect:
    """Return `affect` with all intensities set to 0, and its span extended over `trigger_spans`."""
    return Affect(ZERO_VECTOR, rule, _merge_spans((affect.span, *trigger_spans)), (affect,))


def select_dominant(rule: Rule, dominant: Affect, *parts: Affect) -> Affect:
    """Return the vector of `dominant` as the result of applying `rule` to `parts`."""
    return Affect(dominant.vector, rule, _merge_spans(part.span for part in parts), parts)


def merge_by_maximum(rule: Rule, *candidates: Affect | None) -> Affect | None:
    """Return the element-wise maximum of the `candidates` that are not None.

    A single candidate is returned unchanged, so that `rule` is not recorded; no candidate gives None.
    """
    parts = tuple(filter(None, candidates))
    if len(parts) < 2:
        return parts[0] if parts else None
    return Affect(
        tuple(map(max, *(part.vector for part in parts), strict=True)),
        rule,
        _merge_spans(part.span for part in parts),
        parts,
    )


def get_valence_sign(affect: Affect | None) -> int:
    """Return 1, -1 or 0. The strongest emotion decides; a tie between positive and negative gives -1."""
    if not affect or affect.vector == ZERO_VECTOR:
        return 0
    positive = max(affect.vector[index] for index in _POSITIVE_INDICES)
    negative = max(affect.vector[index] for index in _NEGATIVE_INDICES)
    return 1 if positive > negative else -1


def convert_vector_to_dict(vector: Vector) -> dict[str, float]:
    """Return the non-zero intensities of `vector` by emotion name, rounded for output."""
    return {name: round(value, DECIMALS) for name, value in zip(AAM.dimensions, vector, strict=True) if value}


def list_steps(affect: Affect, words: Sequence[str], depth: int = 0) -> list[dict[str, Any]]:
    """Return the derivation of `affect` in post-order, as in Figure 1 of the paper. The spans index `words`."""
    step: dict[str, Any] = {
        "rule": affect.rule.__name__,
        "words": "".join(words[affect.span[0] : affect.span[1] + 1]).strip(),
        "vector": convert_vector_to_dict(affect.vector),
        "depth": depth,
    }
    if affect.factor is not None:
        step["factor"] = affect.factor
    return [*(part_step for part in affect.parts for part_step in list_steps(part, words, depth + 1)), step]
