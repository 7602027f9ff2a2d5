"""Stage 2, first half: a dependency tree with one label set, independent of the parser."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from emotools.affect.tags import get_penn_tag, is_penn_tag
from emotools.affect.vectors import Affect, Span

_MAX_DEPTH = 60  # a deeper subtree becomes a root, which bounds the recursion of the rules
# Maps the ClearNLP labels of spaCy's English pipelines, and some subtypes of Universal Dependencies (UD), to ours.
_LABEL_ALIASES = {
    **dict.fromkeys(("attr", "acomp", "oprd"), "xcomp"),
    **dict.fromkeys(("prep", "agent", "npadvmod"), "obl"),
    **dict.fromkeys(("pobj", "pcomp", "poss"), "nmod"),
    "dobj": "obj",
    "dative": "iobj",
    "nsubjpass": "nsubj",
    "csubjpass": "csubj",
    "auxpass": "aux",
    "neg": "advmod",
    "intj": "discourse",
    "acl:relcl": "relcl",
    "compound:prt": "prt",
    "cc:preconj": "preconj",
}
_RELATIVE_PRONOUNS = frozenset({"who", "whom", "whose", "which", "where"})


@dataclass(slots=True, eq=False)
class Node:
    """A word of a sentence."""

    index: int
    surface_form: str  # including trailing whitespace
    word: str  # in lower case, with "n't" as "not"
    tag: str  # of the Penn Treebank
    label: str
    children: list[Node] = field(default_factory=list)
    parent: Node | None = None
    # Stage 3 fills these in.
    lemma: str = ""
    affect: Affect | None = None
    coefficient: float | None = None
    has_affect: bool = False  # some word of this subtree has an emotion

    @property
    def span(self) -> Span:
        return self.index, self.index

    def get_children(self, *labels: str) -> list[Node]:
        """Return the children whose label is one of `labels`."""
        return [child for child in self.children if child.label in labels]


class Tree(NamedTuple):
    """The `nodes` of a sentence in word order, and those without a parent."""

    nodes: list[Node]
    roots: list[Node]


def normalize_label(label: str) -> str:
    """Return the label that the rules use for a UD or ClearNLP `label`."""
    label = label.lower()
    return _LABEL_ALIASES.get(label) or label.partition(":")[0]


def resolve_penn_tag(tag: str, upos: str, features: str, word: str = "", lemma: str = "") -> str:
    """Return `tag` if it is of the Penn Treebank, and otherwise the tag that follows from the other arguments."""
    if is_penn_tag(tag):
        return tag
    return get_penn_tag(upos if upos not in {"", "_"} else tag, features, word, lemma)


def _correct_initial_verb(nodes: list[Node], heads: list[int]) -> None:
    """A noun never precedes an adjective of its phrase, so the fragment "spoil new carpet" starts with a verb."""
    if [node.tag[:2] for node in nodes[:3]] == ["NN", "JJ", "NN"] and nodes[0].tag == "NN":
        if not any(node.tag.startswith("VB") for node in nodes):
            heads[3:] = [2 if head < 3 else head for head in heads[3:]]
            heads[:3], nodes[0].tag = (0, 2, 0), "VB"
            nodes[0].label, nodes[1].label, nodes[2].label = "root", "amod", "obj"


def _correct_relative_clause(pronoun: Node, nodes: list[Node], heads: list[int]) -> None:
    """A clause that starts with "who" or "which" directly after a noun modifies that noun."""
    verb = nodes[heads[pronoun.index]]
    verb = nodes[heads[verb.index]] if verb.tag.startswith("NN") and verb.label == "nsubj" else verb
    preceding = [node for node in nodes[max(0, pronoun.index - 3) : pronoun.index] if node.tag not in {",", "IN"}]
    if verb.label in {"advcl", "parataxis", "conj"} and preceding and preceding[-1].tag.startswith("NN"):
        ancestor = preceding[-1].index
        while ancestor not in {verb.index, heads[ancestor]}:
            ancestor = heads[ancestor]
        if ancestor != verb.index:
            verb.label, heads[verb.index] = "relcl", preceding[-1].index


def _correct_past_tense(verb: Node, nodes: list[Node], heads: list[int]) -> None:
    """A participle without an auxiliary takes no object."""
    if not any(node.label == "aux" and heads[node.index] == verb.index for node in nodes[: verb.index]):
        verb.tag = "VBD"


def correct_parse(nodes: list[Node], heads: list[int]) -> None:
    """Correct common errors of small parsers in place. `heads[i]` is the index of the head of `nodes[i]`."""
    _correct_initial_verb(nodes, heads)
    for node in nodes:
        head = nodes[heads[node.index]]
        if node.word in _RELATIVE_PRONOUNS:
            _correct_relative_clause(node, nodes, heads)
        elif node.label == "obj" and head.tag == "VBN" and head.label == "root":
            _correct_past_tense(head, nodes, heads)


def build_tree(nodes: list[Node], heads: Sequence[int]) -> Tree:
    """Link `nodes` into a tree. `heads[i]` is the index of the head of `nodes[i]`, and `i` for a root."""
    roots = []
    for node, head in zip(nodes, heads, strict=True):
        if head == node.index:
            roots.append(node)
        else:
            node.parent = nodes[head]
            nodes[head].children.append(node)
    if len(nodes) > _MAX_DEPTH:
        level, depth = roots[:], 0
        while level := [child for node in level for child in node.children]:
            if (depth := depth + 1) % _MAX_DEPTH == 0:
                for node in level:
                    assert node.parent is not None
                    node.parent.children, node.parent = [], None
                roots += level
    return Tree(nodes, roots)
