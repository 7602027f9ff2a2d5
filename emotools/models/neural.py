"""Score text with the neural model. Each sentence gets values and weights, and the text their weighted mean."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from emotools.arrays import DATA_DIRECTORY, Array, sum_segments
from emotools.errors import import_extra
from emotools.kernels.flags import Role
from emotools.models.sentences import MAX_WORD_PIECES, prepare_sentences
from emotools.models.weights import DIMENSIONS, LOG_WEIGHT, UNITS, VALUE, get_dimension_slice
from emotools.scales import ScoreType
from emotools.scorer_ids import build_scorer_id
from emotools.text.language_detection import is_foreign
from emotools.text.languages import ENGLISH
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.tokenizer import Tokenizer
from emotools.weighted_mean import WeightedTerms

_MODEL_DIRECTORY = DATA_DIRECTORY / "neural"
_WORD = re.compile(r"\w+")
_RUN_OF_WORDS = re.compile(r"(?:\S{1,100}+\s*+){1,60}")


class Network:
    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime starts its telemetry at import
        runtime, tokenizers = import_extra("onnxruntime", "neural"), import_extra("tokenizers", "neural")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # -j is our parallelism
        options.log_severity_level = 3
        weights = (_MODEL_DIRECTORY / "model.onnx").read_bytes()
        self.checksum = hashlib.sha256(weights).hexdigest()
        self._session = runtime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._tokenizer = tokenizers.Tokenizer.from_file(str(_MODEL_DIRECTORY / "tokenizer.json")).compile()

    def split_sentence(self, sentence: str) -> list[tuple[str, tuple[int, ...]]]:
        """The sentence and its word pieces; in several parts where it is longer than the network reads."""
        is_short = len(sentence) < 8 * MAX_WORD_PIECES
        if is_short and len(ids := self._tokenizer.encode(sentence).ids) <= MAX_WORD_PIECES + 2:
            return [(sentence, tuple(ids))]
        runs = [] if is_short else _RUN_OF_WORDS.findall(sentence)
        if len(runs) < 2:
            middle = sentence.find(" ", len(sentence) // 2, -1) + 1 or len(sentence) // 2
            runs = [sentence[:middle], sentence[middle:]]
        return [part for run in runs for part in self.split_sentence(run.strip())]

    def compute_output(self, ids: tuple[int, ...], output: str = "scores") -> Array:
        # Int8 scales its activations over the whole batch, so only a batch of one is independent of the other texts.
        result: Array = self._session.run([output], {"ids": np.array([ids], np.int64)})[0][0]
        return result


class NeuralScorer:
    min_coverage = 0.5
    block_bytes = 1 << 14

    def __init__(self, kind: ScoreType, excluded: Collection[str] = ()) -> None:
        self.kind, self.dimensions, self.tokenizer = kind, kind.dimensions, Tokenizer()
        self._network = Network()
        self._compute_output = lru_cache(maxsize=1 << 14)(self._network.compute_output)
        self._excluded = {word.lower() for word in excluded}
        phrases = sorted((word for word in self._excluded if not word.isalnum()), key=lambda word: (-len(word), word))
        self._excludable = re.compile("|".join([*map(re.escape, phrases), _WORD.pattern]), re.IGNORECASE)
        settings = json.loads((_MODEL_DIRECTORY / "settings.json").read_text())
        self.neutral_threshold = settings["neutral_below"]
        self._masking_version: int = settings.get("masking_version", 1)
        self.signature: dict[str, Any] = {"model": "neural", "checksum": self._network.checksum}
        self.scorer_id = build_scorer_id("neural", self._network.checksum, {"exclude": sorted(self._excluded) or None})

    def _remove_if_excluded(self, match: re.Match[str]) -> str:
        word = match[0].lower()
        return match[0] if self._excluded.isdisjoint([word, get_lemmatizer(ENGLISH).get_lemma(word)]) else ""

    def _split_text(self, text: str) -> list[tuple[str, tuple[int, ...]]]:
        sentences = prepare_sentences(text, self._masking_version)
        return [part for sentence in sentences for part in self._network.split_sentence(sentence)]

    def compute_weighted_terms(self, texts: Sequence[str]) -> WeightedTerms:
        if self._excluded:
            texts = [self._excludable.sub(self._remove_if_excluded, text) for text in texts]
        tokens = self.tokenizer.tokenize(texts)
        is_counted = (tokens.get_roles() & Role.CLAUSE_END == 0) & ~tokens.map_attribute(_is_number, bool)
        total = sum_segments(is_counted.astype(np.int64), tokens.offsets)
        matched = total * ~is_foreign(tokens)
        parts = [self._split_text(text) if count else [] for text, count in zip(texts, matched.tolist(), strict=True)]
        offsets = np.cumsum([0, *map(len, parts)])
        all_parts = [part for text_parts in parts for part in text_parts]
        outputs = np.array([self._compute_output(ids) for _, ids in all_parts], np.float64).reshape(
            -1, 2, len(DIMENSIONS)
        )
        columns = get_dimension_slice(self.kind)
        values, weights = outputs[:, VALUE, columns] * UNITS[columns], np.exp(outputs[:, LOG_WEIGHT, columns])
        names = [sentence for sentence, _ in all_parts]
        return WeightedTerms(
            offsets,
            np.arange(len(all_parts), dtype=np.int32),
            names,
            values,
            weights,
            total,
            matched * (offsets[1:] > offsets[:-1]),
        )


def _is_number(word: str) -> bool:
    return word[:1].isdigit()
