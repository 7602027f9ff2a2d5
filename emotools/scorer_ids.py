"""Scorer ids, the values of KEY_scorer, and the checks that keep scores of different scorers apart.

An id is `LABEL-CHECKSUM`, then `-DIGEST` if any setting differs from its default, then `+` and the id of each transform
that was applied: `wkb-1f0c22aa-9b31d0+svm-60e4c1d7`.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping

from emotools.errors import DataError, quote_value

REPAIR_LABEL = "repair"
_CHECKSUM_LENGTH, _SETTINGS_DIGEST_LENGTH = 8, 6
_SHIPPED_MODEL_LABELS = frozenset({"contextual", "fast", "neural", "aam"})
# The models that shipped when repairs and partial statistics had format version 1, which stores no scorer id.
_VERSION_1_LABEL_BY_CHECKSUM = {"3b9ad820": "fast", "0efa4244": "neural", "bf6ca43d": "aam"}
# A copy of a built-in lexicon or model has the id of the original.
_LABEL_BY_CHECKSUM = _VERSION_1_LABEL_BY_CHECKSUM | {"126148c5": "wkb", "1b5b15dc": "anew"}


def get_scorer_key(key: str) -> str:
    """The record key that holds the scorer id for a score path such as `vad`, `vad_raw` or `vad.valence`."""
    return f"{key.partition('.')[0].removesuffix('_raw')}_scorer"


def compute_digest(value: object) -> str:
    """The SHA-256 of a JSON-serialisable value, in hexadecimal."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def build_scorer_id(label: str, checksum: str, settings: Mapping[str, object] | None = None) -> str:
    """Return the id of a model, lexicon or transform.

    Args:
        label: The built-in name, or the type of the user's file.
        checksum: The hexadecimal checksum of its content.
        settings: The settings that affect a score. None stands for a default and is left out, so that a new setting
            changes no existing id.
    """
    checksum = checksum[:_CHECKSUM_LENGTH]
    explicit_settings = {name: value for name, value in (settings or {}).items() if value is not None}
    suffix = f"-{compute_digest(explicit_settings)[:_SETTINGS_DIGEST_LENGTH]}" if explicit_settings else ""
    return f"{_LABEL_BY_CHECKSUM.get(checksum, label)}-{checksum}{suffix}"


def append_transform(scorer_id: str | None, transform_id: str) -> str:
    """The id of scores from `scorer_id` after the transform `transform_id`."""
    return f"{scorer_id}+{transform_id}" if scorer_id else transform_id


def append_threshold(scorer_id: str, threshold: float | None) -> str:
    """The id of scores from `scorer_id` whose emotion labels use an explicit neutral `threshold`."""
    return scorer_id if threshold is None else append_transform(scorer_id, f"threshold-{threshold:g}")


def remove_repair(scorer_id: str) -> str | None:
    """The id of the raw scores behind `scorer_id`, which is `scorer_id` itself unless it ends in a repair."""
    raw_id, _, last = scorer_id.rpartition("+")
    return raw_id or None if last.startswith(f"{REPAIR_LABEL}-") else scorer_id


def require_single_scorer(key: str, scorer_ids: Iterable[str | None]) -> None:
    """Raise DataError if the scores under `key` have more than one id. Scores without an id pass."""
    distinct_ids = sorted({scorer_id for scorer_id in scorer_ids if scorer_id})
    if len(distinct_ids) > 1:
        first, second = (quote_value(scorer_id, 120) for scorer_id in distinct_ids[:2])
        raise DataError(
            f"{key} holds scores of different scorers, {first} and {second}, which are not comparable; "
            f"score everything with one scorer, keep them apart by {get_scorer_key(key)}, "
            "or give `allow_mixed_scorers`"
        )


def require_version_1_compatible(key: str, scorer_id: str | None, file_name: str) -> None:
    """Raise DataError if `scorer_id` is that of a shipped model newer than the id-less file `file_name`."""
    label, _, rest = (scorer_id or "").partition("-")
    if label in _SHIPPED_MODEL_LABELS and rest[:_CHECKSUM_LENGTH] not in _VERSION_1_LABEL_BY_CHECKSUM:
        raise DataError(
            f"{file_name}: made from scores of an earlier model than {quote_value(scorer_id, 120)}, "
            f"which scored {key}; score and make it again, or give `allow_mixed_scorers`"
        )


def require_fitted_scorer(key: str, scorer_id: str | None, fitted_ids: Collection[str], file_name: str) -> None:
    """Raise DataError unless scores of `scorer_id` may go with a file that was fitted on scores of `fitted_ids`."""
    if not fitted_ids:
        require_version_1_compatible(key, scorer_id, file_name)
    elif scorer_id and scorer_id not in fitted_ids:
        raise DataError(
            f"{file_name}: fitted on scores of {quote_value(', '.join(fitted_ids), 120)}, but {key} is from "
            f"{quote_value(scorer_id, 120)}; fit it again on this scorer, or give `allow_mixed_scorers`"
        )
