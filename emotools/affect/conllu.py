"""Stage 2 for input that is already parsed: CoNLL-U sentences to trees and output records."""

from collections.abc import Iterable, Iterator

from emotools.affect.tags import UNKNOWN_VERB_TAG, infer_verb_tag
from emotools.affect.trees import Node, Tree, build_tree, normalize_label, resolve_penn_tag
from emotools.errors import RecordError, quote_value

_ID, _FORM, _LEMMA, _UPOS, _XPOS, _FEATS, _HEAD, _DEPREL, _DEPS, _MISC = range(10)
_CLITICS = {"n't": "not", "nt": "not", "ca": "can", "wo": "will", "sha": "shall", "'ll": "will"}


def _parse_node(cells: list[str], index: int) -> Node:
    word = cells[_FORM].lower().replace("\u2019", "'")
    word = _CLITICS.get(word, word)
    surface_form = cells[_FORM] + " " * ("SpaceAfter=No" not in cells[_MISC])
    lemma = cells[_LEMMA].lower() * (cells[_LEMMA] != "_")
    tag = resolve_penn_tag(cells[_XPOS], cells[_UPOS], cells[_FEATS], word, lemma)
    return Node(index, surface_form, word, tag, normalize_label(cells[_DEPREL]), lemma=lemma)


def _join_multiword_token(cells: list[str], nodes: list[Node]) -> None:
    """Give the words of a range such as "2-3 don't" the token's own spelling and spacing."""
    first, _, last = cells[_ID].partition("-")
    if not (
        first.isdecimal() and last.isdecimal() and len(cells[_ID]) < 20 and 0 < int(first) < int(last) <= len(nodes)
    ):
        raise RecordError(f"the multiword token {quote_value(cells[_ID])} must span two or more words of its sentence")
    parts, remainder = nodes[int(first) - 1 : int(last)], cells[_FORM]
    for node in parts[:-1]:
        length = len(node.surface_form.rstrip())
        node.surface_form, remainder = remainder[:length], remainder[length:]
    parts[-1].surface_form = remainder + " " * ("SpaceAfter=No" not in cells[_MISC])


def _infer_verb_tags(nodes: list[Node]) -> None:
    """Tag the verbs that have neither XPOS nor FEATS."""
    for node in nodes:
        if node.tag == UNKNOWN_VERB_TAG:
            head = node.parent if node.parent and node.label in {"aux", "cop"} else node
            preceding = [other for other in head.get_children("aux", "mark") if other.index < node.index]
            auxiliaries = [other.word for other in preceding if other.label == "aux" or other.word == "to"]
            is_coordinated = head.label == "conj" and head.parent is not None and head.parent.tag in {"VBD", "VBP"}
            is_finite = is_coordinated or bool(head.get_children("nsubj", "csubj", "expl"))
            node.tag = infer_verb_tag(node.word, node.lemma, auxiliaries, is_finite=is_finite)


def _iterate_comments(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        name, equals, value = line.removeprefix("#").partition("=")
        if line.startswith("#") and equals:
            yield name.strip(), value.strip()


def parse_conllu(lines: Iterable[str]) -> Tree:
    """Return the tree of the sentence in `lines`. Raise RecordError if they are not valid CoNLL-U."""
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    if any(len(cells) != 10 for cells in rows):
        raise RecordError("not CoNLL-U: each word line must have ten tab-separated fields")
    multiword_rows = [cells for cells in rows if "-" in cells[_ID]]
    rows = [cells for cells in rows if cells[_ID].isdecimal()]
    valid_ids = list(map(str, range(len(rows) + 1)))
    if [cells[_ID] for cells in rows] != valid_ids[1:] or not {cells[_HEAD] for cells in rows} <= set(valid_ids):
        raise RecordError("word IDs must count up from 1, and each HEAD must be one of them or 0")
    heads = [int(cells[_HEAD]) - 1 if cells[_HEAD] != "0" else index for index, cells in enumerate(rows)]
    tree = build_tree([_parse_node(cells, index) for index, cells in enumerate(rows)], heads)
    reachable = tree.roots[:]
    for node in reachable:
        reachable += node.children
    if len(reachable) < len(rows):
        raise RecordError("the HEADs of this sentence contain a cycle")
    for cells in multiword_rows:
        _join_multiword_token(cells, tree.nodes)
    _infer_verb_tags(tree.nodes)
    return tree


def build_sentence_record(lines: Iterable[str], tree: Tree) -> dict[str, str | None]:
    """Return the `id` and `text` of a sentence from its comment `lines`. The default text is the words of `tree`."""
    comments = dict(_iterate_comments(lines))
    text = comments.get("text") or "".join(node.surface_form for node in tree.nodes).strip()
    return {"id": comments.get("sent_id"), "text": text}
