"""Run the five stages on a batch of texts."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from emotools.affect import cues
from emotools.affect.database import CONTENT, Database
from emotools.affect.parsing import Parser
from emotools.affect.sentences import RuleEngine
from emotools.affect.trees import Tree
from emotools.affect.vectors import ZERO_VECTOR, Affect, convert_vector_to_dict, list_steps
from emotools.affect.words import WordAnnotator
from emotools.arrays import FloatArray
from emotools.kernels.flags import Role
from emotools.scales import AAM, round_scores
from emotools.scorer_ids import build_scorer_id
from emotools.text.language_detection import is_foreign
from emotools.text.languages import ENGLISH
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.normalization import clean_text
from emotools.text.segmentation import find_sentence_spans
from emotools.text.tokenizer import Tokenizer

_MAX_SENTENCE_WORDS = 100  # a longer sentence is parsed in parts
_MAX_WORD_LENGTH = 60  # longer chunks are truncated, since spaCy's tokeniser takes quadratic time on them
_POSSIBLE_SENTENCE_BOUNDARY = re.compile(r"[.!?]\S{0,8}+ ")
_MIN_TITLE_WORDS = 3

Why = list[dict[str, Any]]


@dataclass(slots=True)
class _Sentence:
    text_index: int
    chunks: list[str]
    parser_text: str = ""
    affect: Affect | None = None
    words: Sequence[str] = ()  # indexed by the spans of `affect`


class Analysis(NamedTuple):
    """The result for a batch of texts."""

    scores: FloatArray  # shape (text_count, 9); NaN for an empty or non-English text
    why: list[Why | None]  # per text, the vector and the steps of each sentence; None without `explain`


def _join_without_title_case(chunks: list[str]) -> str:
    """Join `chunks`, in lower case if they are in Title Case, which the parser would tag as proper nouns."""
    sentence = " ".join(chunks)
    long_words = [chunk for chunk in chunks if len(chunk) > 3 and chunk[0].isalpha()]
    if len(long_words) >= _MIN_TITLE_WORDS and not any(chunk[0].islower() for chunk in long_words):
        return " ".join(chunk if chunk.isupper() else chunk.lower() for chunk in chunks)
    return sentence


class AffectModel:
    """Scores texts with the entries of `database`.

    `parser` names a spaCy pipeline (by default the shipped one), `without` the rule groups to disable, and `pos` the
    content word classes to use. `load_affect_model` validates them.
    """

    def __init__(
        self,
        database: Database,
        parser: str | None = None,
        without: Collection[str] = (),
        pos: Collection[str] = CONTENT,
    ) -> None:
        self.signature = {"model": "aam", "parser": parser or "shipped", "checksum": database.checksum}
        self._symbol_detector, self._annotator = cues.SymbolDetector(database), WordAnnotator(database, pos)
        self._parser, self._rule_engine, self._tokenizer = Parser(parser), RuleEngine(without), Tokenizer()
        settings = {
            "lexicon": None if database.checksum == database.shipped_checksum else database.checksum,
            "parser": self._parser.compute_checksum() if parser else None,
            "without": sorted(set(without)) or None,
            "pos": None if set(pos) == set(CONTENT) else sorted(set(pos)),
        }
        self.scorer_id = build_scorer_id("aam", database.shipped_checksum, settings)
        self.conllu_scorer_id = build_scorer_id("aam", database.shipped_checksum, settings | {"parser": "conllu"})

    def _is_trigger_word(self, word: str) -> bool:
        return (
            word in self._annotator.trigger_words
            or get_lemmatizer(ENGLISH).get_lemma(word) in self._annotator.trigger_words
        )

    def _split_sentences(self, text: str) -> Iterator[list[str]]:
        """Yield the chunks of each sentence. Symbols after a full stop belong to the preceding sentence."""
        sentences: list[list[str]] = []
        spans = find_sentence_spans(text, ENGLISH) if _POSSIBLE_SENTENCE_BOUNDARY.search(text) else [(0, len(text))]
        for start, end in spans:
            chunks = [chunk[:_MAX_WORD_LENGTH] for chunk in text[start:end].split()]
            leading_count = next((index for index, chunk in enumerate(chunks) if self._is_word(chunk)), len(chunks))
            if all(self._symbol_detector.parse_chunk(chunk).symbols for chunk in chunks[leading_count:]):
                leading_count = len(chunks)
            if sentences:
                sentences[-1] += chunks[:leading_count]
                del chunks[:leading_count]
            sentences += [chunks] if chunks else []
        for chunks in sentences:
            start = 0
            while len(chunks) - start > _MAX_SENTENCE_WORDS:
                ends = range(start + _MAX_SENTENCE_WORDS, start + _MAX_SENTENCE_WORDS // 2, -1)
                end = next((end for end in ends if chunks[end - 1][-1] in ",;:"), ends[0])
                yield chunks[start:end]
                start = end
            yield chunks[start:]

    def _is_word(self, chunk: str) -> bool:
        return chunk.isalpha() or any(map(str.isalnum, self._symbol_detector.parse_chunk(chunk).parser_text))

    def _apply_cues(self, sentence: _Sentence) -> None:
        chunks = list(map(self._symbol_detector.parse_chunk, sentence.chunks))
        symbols = [cues.read_symbol(vector, index) for index, chunk in enumerate(chunks) for vector in chunk.symbols]
        if symbols:
            sentence.words = [f"{chunk} " for chunk in sentence.chunks]
            dominant = cues.let_last_symbol_lead(symbols)
            symbol_chunk = sentence.chunks[dominant.span[0]]
            is_abbreviation = symbol_chunk[:3].isalpha() and len(symbol_chunk) > 2
            sentence.affect = cues.strengthen_by_capitals(dominant, symbol_chunk) if is_abbreviation else dominant
        else:
            sentence.parser_text = _join_without_title_case(
                [chunk.parser_text for chunk in chunks if chunk.parser_text]
            )

    def _apply_rules(self, sentence: _Sentence, tree: Tree) -> None:
        self._annotator.annotate_tree(tree)
        sentence.affect = self._rule_engine.evaluate_tree(tree)
        sentence.words = [node.surface_form for node in tree.nodes]
        for node in tree.nodes:
            node.parent = None  # without reference cycles the tree is freed immediately

    def _average_sentences(self, sentences: Sequence[_Sentence], text_count: int, *, explain: bool) -> Analysis:
        why: list[Why] = [[] for _ in range(text_count)]
        vectors = []
        for sentence in sentences:
            text = " ".join(sentence.chunks)
            affect = sentence.affect
            if affect and any(affect.vector):
                affect = cues.strengthen_by_marks(affect, text)
            vectors.append(affect.vector if affect else ZERO_VECTOR)
            if explain:
                steps = list_steps(affect, sentence.words) if affect else []
                why[sentence.text_index].append(
                    {"sentence": text, "vector": convert_vector_to_dict(vectors[-1]), "steps": steps}
                )
        text_indices = np.array([sentence.text_index for sentence in sentences], np.int64)
        sums = np.zeros((text_count, len(AAM.dimensions)))
        np.add.at(sums, text_indices, np.array(vectors).reshape(-1, len(AAM.dimensions)))
        sentence_counts = np.bincount(text_indices, minlength=text_count)
        return Analysis(
            round_scores(sums / np.where(sentence_counts, sentence_counts, np.nan)[:, None]),
            [item or None for item in why],
        )

    def analyse_texts(self, texts: Sequence[str], *, explain: bool = False) -> Analysis:
        """Return the mean sentence vector of each of `texts` and, if `explain`, its derivation."""
        tokens = self._tokenizer.tokenize(texts)
        is_empty_mask = np.minimum.reduceat(tokens.get_roles() & Role.CLAUSE_END, tokens.offsets[:-1]) != 0
        sentences = []
        for text_index, (text, is_empty, is_foreign_text) in enumerate(
            zip(texts, is_empty_mask.tolist(), is_foreign(tokens).tolist(), strict=True)
        ):
            text_sentences = [_Sentence(text_index, chunks) for chunks in self._split_sentences(clean_text(text))]
            for sentence in text_sentences:
                self._apply_cues(sentence)
            # Some emoticons consist of punctuation or of letters from other scripts, and so look empty or foreign.
            is_emoticon = (
                len(text_sentences) == 1
                and text_sentences[0].affect
                and not any(map(self._is_word, text_sentences[0].chunks))
            )
            sentences += text_sentences if is_emoticon or not (is_empty or is_foreign_text) else []
        tokens = self._tokenizer.tokenize([sentence.parser_text for sentence in sentences])
        has_trigger = np.maximum.reduceat(tokens.map_attribute(self._is_trigger_word, bool), tokens.offsets[:-1])
        sentences_to_parse = list(compress(sentences, has_trigger.tolist()))
        trees = self._parser.parse_sentences([sentence.parser_text for sentence in sentences_to_parse])
        for sentence, tree in zip(sentences_to_parse, trees, strict=True):
            self._apply_rules(sentence, tree)
        return self._average_sentences(sentences, len(texts), explain=explain)

    def analyse_trees(self, trees: Sequence[Tree], *, explain: bool = False) -> Analysis:
        """Like `analyse_texts`, for parsed sentences. Each of `trees` is one text, and is modified in place."""
        sentences = []
        for text_index, tree in enumerate(trees):
            if chunks := "".join(node.surface_form for node in tree.nodes).split():
                sentences.append(_Sentence(text_index, chunks))
                self._apply_cues(sentences[-1])
                if not sentences[-1].affect:
                    self._apply_rules(sentences[-1], tree)
        return self._average_sentences(sentences, len(trees), explain=explain)
