"""Stage 2, second half: a clause as subject, verb and object formations, and its relations to other clauses."""

from bisect import bisect_left
from dataclasses import dataclass, field
from operator import attrgetter

from emotools.affect.trees import Node

NEGATIONS = frozenset(
    {"not", "never", "no", "neither", "nor", "nothing", "nobody", "none", "nowhere", "noone", "cannot"}
)
_FIRST_PERSON = frozenset({"i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves"})
_FINITE_TAGS = frozenset({"VBD", "VBP", "VBZ", "MD"})
_CLAUSE_LABELS = frozenset({"nsubj", "csubj", "cop", "aux", "ccomp", "obj", "xcomp", "advcl", "expl"})
_MIN_FEELING_INTENSITY = 0.65  # the database rates the names of feelings above the things that cause them
_MAX_CHILDREN_BEFORE_VERB = 12
# A negation of one of these words negates the clause: "no one", "no longer", "not at all".
_NEGATION_CARRIERS = frozenset(
    {"one", "longer", "more", "even", "ever", "all", "really", "very", "so", "quite", "once", "too"}
)
_FIELD_BY_LABEL = {
    **dict.fromkeys(("nsubj", "csubj"), "subjects"),
    **dict.fromkeys(("aux", "cop"), "auxiliaries"),
    **dict.fromkeys(("obj", "iobj"), "objects"),
    **dict.fromkeys(("ccomp", "xcomp"), "complements"),
    **dict.fromkeys(("parataxis", "discourse", "vocative", "list"), "coordinate_clauses"),
    "advmod": "adverbs",
    "obl": "obliques",
    "advcl": "dependents",
    "mark": "markers",
}


@dataclass(slots=True)
class Clause:
    """The children of `head`, grouped by syntactic function."""

    head: Node
    subjects: list[Node] = field(default_factory=list)
    # The verb formation consists of the head and these.
    auxiliaries: list[Node] = field(default_factory=list)
    adverbs: list[Node] = field(default_factory=list)
    # The object formation. A head that is not a verb ("is kind") belongs to it, with its attributes.
    objects: list[Node] = field(default_factory=list)
    complements: list[Node] = field(default_factory=list)
    obliques: list[Node] = field(default_factory=list)
    attributes: list[Node] = field(default_factory=list)
    # The relations to other clauses, which the paper stores in a matrix.
    markers: list[Node] = field(default_factory=list)
    feeling_obliques: list[Node] = field(default_factory=list)  # "with joy", "in terror"
    participles: list[Node] = field(default_factory=list)  # dependent clauses that inherit this clause's tense
    dependents: list[Node] = field(default_factory=list)
    conjoined_predicates: list[Node] = field(default_factory=list)  # under one auxiliary: "not sad or angry"
    coordinate_clauses: list[Node] = field(default_factory=list)  # in sentence order

    @property
    def finite_verb(self) -> Node | None:
        return next((node for node in (*self.auxiliaries, self.head) if node.tag in _FINITE_TAGS), None)


def is_predicate(node: Node) -> bool:
    """Return whether `node` is the head of a clause."""
    if node.tag.startswith("VB") and node.label not in {"amod", "compound"}:
        return True
    return any(child.label in _CLAUSE_LABELS for child in node.children)


def find_conjunction(node: Node) -> Node | None:
    """Return the conjunction before `node`, or None. It is a child in UD and a preceding sibling in ClearNLP."""
    for child in node.children:
        if child.label == "cc" and child.index < node.index:
            return child
    siblings = node.parent.children if node.parent else []
    index = _find_sibling_index(siblings, node)
    for sibling in reversed(siblings[max(0, index - 3) : index]):
        if sibling.label in {"cc", "conj"}:
            return sibling if sibling.label == "cc" else None
    return None


def _find_sibling_index(siblings: list[Node], node: Node) -> int:
    return bisect_left(siblings, node.index, key=attrgetter("index"))


def is_contrasted(node: Node) -> bool:
    """Return whether "but" or "yet" introduces `node`."""
    return (word := find_conjunction(node)) is not None and word.word in {"but", "yet"}


def _shares_auxiliary(node: Node) -> bool:
    is_independent = node.tag in _FINITE_TAGS or node.get_children("nsubj", "csubj", "aux", "cop", "expl")
    return not is_independent and not is_contrasted(node)


def _is_feeling_oblique(node: Node) -> bool:
    is_strong = node.affect is not None and max(node.affect.vector) >= _MIN_FEELING_INTENSITY
    return is_strong and any(child.word in {"with", "in", "for", "from"} for child in node.get_children("case"))


def is_quoted(node: Node) -> bool:
    """Return whether `node` is direct speech, which a verb of cognition such as "thought" does not cancel."""
    return any(child.surface_form.strip() == '"' for child in (*node.children, *(node.parent or node).children))


def build_clause(head: Node) -> Clause:
    """Return the clause whose predicate is `head`."""
    clause = Clause(head)
    for child in head.children:
        if child.label == "conj":
            (clause.conjoined_predicates if _shares_auxiliary(child) else clause.coordinate_clauses).append(child)
        elif child.label == "ccomp" and child.index < head.index and _is_comma_splice(child, head):
            clause.coordinate_clauses.append(child)
        elif child.label == "obl" and _is_feeling_oblique(child):
            clause.feeling_obliques.append(child)
        elif child.label == "advcl" and child.tag not in _FINITE_TAGS and not child.get_children("aux", "cop"):
            clause.participles.append(child)
        else:
            getattr(clause, _FIELD_BY_LABEL.get(child.label, "attributes")).append(child)
    return clause


def _is_comma_splice(earlier: Node, head: Node) -> bool:
    """Some parsers attach the first clause of a comma splice as `ccomp` of a verb that already has an object."""
    return bool(earlier.get_children("nsubj") and head.get_children("obj", "xcomp", "cop"))


def get_subjects(clause: Clause) -> list[Node]:
    """Return the subjects of `clause`, or else those of the nearest clause that it is conjoined to."""
    node, subjects = clause.head, clause.subjects
    while not subjects and node.label == "conj" and node.parent:
        node = node.parent
        subjects = [child for child in node.children[:_MAX_CHILDREN_BEFORE_VERB] if child.label == "nsubj"]
    return subjects


def has_first_person(clause: Clause) -> bool:
    """Return whether `clause`, without its coordinate clauses, contains a first-person pronoun."""
    nodes = [child for child in clause.head.children if child.label not in {"conj", "parataxis"}] + get_subjects(clause)
    for node in nodes:
        if node.word in _FIRST_PERSON and not node.surface_form.startswith("US"):
            return True
        nodes += node.children
    return clause.head.word in _FIRST_PERSON


def find_negation(nodes: list[Node]) -> Node | None:
    """Return the first negation among `nodes` or their modifiers ("no one", "no longer"), or None."""
    for node in nodes:
        if node.word in NEGATIONS:
            return node
        if node.word in _NEGATION_CARRIERS or (node.label == "nsubj" and not is_predicate(node)):
            for child in node.get_children("det", "advmod", "preconj"):
                if child.word in NEGATIONS:
                    return child
    return None
