"""Stage 2: parse sentences into dependency trees with spaCy."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from emotools.affect.trees import Node, Tree, build_tree, correct_parse, normalize_label, resolve_penn_tag
from emotools.arrays import DATA_DIRECTORY
from emotools.errors import DataError, UsageError

_SHIPPED_PIPELINE_PATH = DATA_DIRECTORY / "parser"
# spaCy's string store never evicts, so the pipeline is reloaded once it has grown by this many strings.
_MAX_NEW_STRINGS = 100_000
_SENTENCE_BATCH_SIZE = 128
_UNUSED_COMPONENTS = ["ner", "lemmatizer", "senter", "textcat", "entity_ruler"]
_ATTRIBUTES = ["ORTH", "NORM", "SPACY", "TAG", "DEP", "HEAD", "POS", "MORPH"]
_normalize_label_cached = cache(normalize_label)


def _load_pipeline(name: str | None) -> Any:
    # thinc imports PyTorch if it is installed, which takes seconds and is needed only by transformer pipelines.
    should_block_torch = name is None and "torch" not in sys.modules
    if should_block_torch:
        sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        import spacy
    finally:
        if should_block_torch:
            del sys.modules["torch"]
    try:
        pipeline = spacy.load(name or _SHIPPED_PIPELINE_PATH, exclude=_UNUSED_COMPONENTS)
    except (OSError, ValueError, ImportError, AttributeError) as error:
        if not name:
            raise DataError(f"{_SHIPPED_PIPELINE_PATH}: cannot load the shipped parser; reinstall emotools") from error
        raise DataError(
            f"{name}: not an installed spaCy pipeline or a pipeline directory; install it, or omit `parser`"
        ) from error
    assigned = {
        attribute for component in pipeline.pipe_names for attribute in pipeline.get_pipe_meta(component).assigns
    }
    if pipeline.lang != "en" or "token.dep" not in assigned or assigned.isdisjoint({"token.tag", "token.pos"}):
        raise UsageError(f"{name}: `parser` must be an English pipeline with a tagger and a dependency parser")
    return pipeline


class Parser:
    """The spaCy pipeline `name`; by default the shipped one, which is loaded on first use."""

    def __init__(self, name: str | None = None) -> None:
        self._name = name
        self._pipeline = _load_pipeline(name) if name else None
        self._word_cache: dict[tuple[int, ...], tuple[str, str]] = {}
        self._tag_cache: dict[tuple[int, ...], tuple[str, str]] = {}
        self._initial_string_count = 0

    def compute_checksum(self) -> str:
        """Return the SHA-256 of the weights of the pipeline's components."""
        components = (
            component.model.to_bytes() for _, component in self._get_pipeline().pipeline if hasattr(component, "model")
        )
        return hashlib.sha256(b"".join(components)).hexdigest()

    def _get_pipeline(self) -> Any:
        if self._pipeline is None or len(self._pipeline.vocab.strings) > self._initial_string_count + _MAX_NEW_STRINGS:
            self._pipeline = None
            self._pipeline, self._word_cache = _load_pipeline(self._name), {}
            self._initial_string_count = len(self._pipeline.vocab.strings)
        return self._pipeline

    def _convert_document(self, document: Any) -> Tree:
        strings, nodes, heads = document.vocab.strings, [], []
        for index, (orth, norm, space, tag, label, head, pos, morph) in enumerate(
            document.to_array(_ATTRIBUTES).tolist()
        ):
            if not (forms := self._word_cache.get((orth, norm, space))):
                forms = self._word_cache[orth, norm, space] = (strings[orth] + " " * space, strings[norm].lower())
            if not (annotations := self._tag_cache.get((tag, label, pos, morph))):
                annotations = (
                    resolve_penn_tag(strings[tag], strings[pos], strings[morph]),
                    _normalize_label_cached(strings[label]),
                )
                self._tag_cache[tag, label, pos, morph] = annotations
            nodes.append(Node(index, *forms, *annotations))
            heads.append((index + head) & 0xFFFFFFFF)  # `head` is a signed offset stored as an unsigned integer
        correct_parse(nodes, heads)
        return build_tree(nodes, heads)

    def parse_sentences(self, sentences: Sequence[str]) -> Iterator[Tree]:
        """Yield one tree for each of `sentences`, in order."""
        for start in range(0, len(sentences), _SENTENCE_BATCH_SIZE):
            yield from map(
                self._convert_document, self._get_pipeline().pipe(sentences[start : start + _SENTENCE_BATCH_SIZE])
            )
