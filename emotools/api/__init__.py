"""The Python API: texts in, columns out."""

from emotools.api.columns import Path, Result, iterate_text_batches
from emotools.api.evaluation import apply_repair, evaluate, fit_repair, map_be
from emotools.api.scoring import AffectScorer, Scorer, aam, be, vad
from emotools.api.statistics import stats
from emotools.api.word_shift import shift

__all__ = [
    "AffectScorer",
    "Path",
    "Result",
    "Scorer",
    "aam",
    "apply_repair",
    "be",
    "evaluate",
    "fit_repair",
    "iterate_text_batches",
    "map_be",
    "shift",
    "stats",
    "vad",
]
