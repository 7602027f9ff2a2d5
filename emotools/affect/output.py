"""Score record batches, and serialise the results as JSON members or as rule trees for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emotools.affect.conllu import build_sentence_record, parse_conllu
from emotools.affect.model import AffectModel, Analysis, Why
from emotools.errors import escape_control_characters
from emotools.records.batch import Batch
from emotools.records.byte_columns import ByteColumn
from emotools.records.editing import (
    append_members,
    remove_or_reject_existing_keys,
    serialize_scores,
    serialize_values,
)
from emotools.records.fields import extract_texts
from emotools.scales import AAM, get_derived_keys, get_polarity, get_top_emotions
from emotools.streams.serialization import to_json


def _format_vector(vector: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in vector.items()) or "neutral"


def _format_steps(steps: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Yield one indented line per step, converting the post-order of `steps` to pre-order."""
    subtrees: list[tuple[int, list[str]]] = []  # a stack of the depth and the lines of subtrees without a parent yet
    for step in steps:
        depth, factor = step["depth"], f" x{step['factor']:g}" if "factor" in step else ""
        words, vector = escape_control_characters(step["words"]), _format_vector(step["vector"])
        lines = [f'{"  " * (depth + 1)}{step["rule"]}{factor} "{words}": {vector}\n']
        while subtrees and subtrees[-1][0] > depth:
            lines[1:1] = subtrees.pop()[1]
        subtrees.append((depth, lines))
    for _, lines in subtrees:
        yield from lines


def format_rule_tree(why: Why | None) -> str:
    """Return the explanation of one text as an indented tree per sentence, followed by a blank line."""
    if not why:
        return "(no evidence)\n\n"
    lines = []
    for sentence in why:
        lines.append(f"{escape_control_characters(sentence['sentence'])}  =>  {_format_vector(sentence['vector'])}\n")
        lines += _format_steps(sentence["steps"])
    return "".join(lines) + "\n"


@dataclass(frozen=True)
class AffectBatchScorer:
    """Scores the text at `text_paths` of each record, or each sentence of a CoNLL-U batch, under the output `key`."""

    model: AffectModel
    key: str
    text_paths: Sequence[str]
    explain: bool = False
    overwrite: bool = False

    def _analyse_batch(self, batch: Batch) -> Analysis:
        if batch.is_conllu:
            trees = batch.extract(lambda record: parse_conllu(record["lines"]))
            for index, tree in enumerate(trees):
                batch.lines[index] = to_json(build_sentence_record(batch.records[index]["lines"], tree))
            analysis = self.model.analyse_trees(trees, explain=self.explain)
        else:
            remove_or_reject_existing_keys(batch, [self.key, *get_derived_keys(self.key)], overwrite=self.overwrite)
            analysis = self.model.analyse_texts(extract_texts(batch, self.text_paths), explain=self.explain)
        batch.counts["null"] += int(np.isnan(analysis.scores[:, 0]).sum())
        return analysis

    def append_scores(self, batch: Batch) -> bytes:
        """Return the JSON lines of `batch` with the score and its derived keys appended."""
        scores, why = self._analyse_batch(batch)
        emotions = get_top_emotions(scores, AAM.dimensions)
        scorer_id = self.model.conllu_scorer_id if batch.is_conllu else self.model.scorer_id
        members: dict[str, Any] = {
            self.key: serialize_scores(AAM.dimensions, scores),
            f"{self.key}_emotion": ByteColumn.from_scalars(emotions),
            f"{self.key}_polarity": ByteColumn.from_scalars(list(map(get_polarity, emotions))),
            f"{self.key}_scorer": to_json(scorer_id),
        }
        if self.explain:
            members[f"{self.key}_why"] = serialize_values(why)
        return append_members(batch.serialize_lines(), members)

    def format_rule_trees(self, batch: Batch) -> bytes:
        """Return the rule tree of each record of `batch` as UTF-8. Requires `explain`."""
        return "".join(map(format_rule_tree, self._analyse_batch(batch).why)).encode()
