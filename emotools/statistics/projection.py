"""Parse only the fields that the statistics use, although the score keys are not known in advance."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
import orjson

from emotools.evaluation.score_columns import find_score_keys
from emotools.records.fields import normalize_field_name
from emotools.records.projection import Projection, Unparsed
from emotools.scales import LABEL

MAX_KNOWN_KEYS = 512
_SCORE_SUFFIXES = re.compile(rf"(?:_{LABEL}|_scorer|_raw){{1,3}}$")


def _get_stem(path: str) -> str:
    """Return what a path has in common with every top-level key that `find_field` may read for it or its score."""
    return _SCORE_SUFFIXES.sub("", normalize_field_name(path).partition(".")[0])


class ScoreProjection(Projection):
    """Selects the keys of `paths` and of all scores, with their labels and scorer ids.

    It learns the keys of the input. Each block is first checked for an unknown key, which may be a new score.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._stems = set(map(_get_stem, paths))
        self._known_keys: set[str] = set()
        self._is_enabled = True
        self._build_decoders()

    def _is_used(self, key: str) -> bool:
        stem = _get_stem(key)
        return stem in self._stems or bool(find_score_keys([{key: None, stem: None}]))

    def _build_decoders(self) -> None:
        key_by_attribute = {f"field_{index}": key for index, key in enumerate(sorted(self._known_keys))}
        fields = [(attribute, Unparsed, None) for attribute in key_by_attribute]
        schema = msgspec.defstruct("KnownKeys", fields, rename=key_by_attribute, forbid_unknown_fields=True, gc=False)
        self._key_validator = msgspec.json.Decoder(schema)
        super().__init__({}, list(filter(self._is_used, self._known_keys)))

    def _learn_keys(self, data: bytes) -> None:
        records = (record for record in map(orjson.loads, data.splitlines()) if type(record) is dict)
        self._known_keys.update(*records)
        self._is_enabled = False  # stays so if there are too many keys, or one that msgspec does not accept
        if len(self._known_keys) <= MAX_KNOWN_KEYS:
            self._build_decoders()
            self._is_enabled = True

    def parse_lines(self, data: bytes) -> list[dict[str, Any]]:
        """Return a record for each line of `data`, or [] if any line needs the full parser."""
        if self._is_enabled:
            with suppress(ValueError, RecursionError):
                try:
                    self._key_validator.decode_lines(data)
                except msgspec.ValidationError:
                    self._learn_keys(data)
                return super().parse_lines(data) if self._is_enabled else []
        return []
