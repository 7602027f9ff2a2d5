"""Measure emotion in text. The functions of `emotools.api` load on first use, so that the commands start quickly."""

from typing import TYPE_CHECKING, Any

from emotools.errors import DataError, EmotoolsError, UsageError
from emotools.version import __version__

if TYPE_CHECKING:
    from emotools.api import (
        AffectScorer,
        Scorer,
        aam,
        apply_repair,
        be,
        evaluate,
        fit_repair,
        map_be,
        shift,
        stats,
        vad,
    )

__all__ = [
    "AffectScorer",
    "DataError",
    "EmotoolsError",
    "Scorer",
    "UsageError",
    "__version__",
    "aam",
    "apply_repair",
    "be",
    "evaluate",
    "fit_repair",
    "map_be",
    "shift",
    "stats",
    "vad",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'emotools' has no attribute '{name}'")
    from importlib import import_module

    return getattr(import_module("emotools.api"), name)
