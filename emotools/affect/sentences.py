"""Stage 5: the rules for clauses and sentences, and the post-order traversal that applies all rules."""

from collections.abc import Collection, Sequence

from emotools.affect import phrases
from emotools.affect.clauses import (
    NEGATIONS,
    Clause,
    build_clause,
    find_negation,
    get_subjects,
    has_first_person,
    is_contrasted,
    is_predicate,
    is_quoted,
)
from emotools.affect.trees import Node, Tree
from emotools.affect.vectors import Affect, get_valence_sign, merge_by_maximum, scale_vector, select_dominant

ABLATIONS = ("negation", "modality", "conditionality", "intensifiers", "correction")
# By tense, without and with a first-person pronoun. The paper gives only the 0.4 of the past without one.
_FACTORS_BY_TENSE = {"present": (0.8, 1.0), "past": (0.4, 0.8), "future": (0.2, 0.4)}
_NEUTRAL_BUT_FACTOR = 0.5
_MAX_DEGREE_ADVERBS = 4


def let_predicate_dominate_subject(subject: Affect, predicate: Affect) -> Affect:
    """For opposite valences: the vector of `predicate` ("My darling smashed his guitar")."""
    return select_dominant(let_predicate_dominate_subject, predicate, subject, predicate)


def unite_subject_and_predicate(subject: Affect | None, verb: Affect | None, predicate: Affect | None) -> Affect | None:
    """The element-wise maximum, unless the valence of `subject` is opposite to that of `verb` or `predicate`."""
    if (
        subject
        and predicate
        and get_valence_sign(subject) * (get_valence_sign(verb) or get_valence_sign(predicate)) < 0
    ):
        return let_predicate_dominate_subject(subject, predicate)
    return merge_by_maximum(unite_subject_and_predicate, subject, predicate)


def add_complement_clause(verb: Affect | None, complement: Affect | None) -> Affect | None:
    """Treat `complement` as the object of `verb` ("I hope that Sam will not harass my dog")."""
    combined = phrases.unite_verb_and_object(verb, complement)
    return select_dominant(add_complement_clause, combined, combined) if combined and complement else combined


def add_relative_clause(phrase: Affect | None, relative: Affect | None) -> Affect | None:
    """The element-wise maximum of a noun phrase and its relative clause."""
    if relative and not phrase:
        return select_dominant(add_relative_clause, relative, relative)
    return merge_by_maximum(add_relative_clause, phrase, relative)


def add_dependent_clauses(main: Affect | None, *dependents: Affect | None) -> Affect | None:
    """The element-wise maximum of `main` and `dependents` ("I am stressed because I have headaches")."""
    return merge_by_maximum(add_dependent_clauses, main, *dependents)


def add_feelings(clause: Affect | None, *feeling_obliques: Affect | None) -> Affect | None:
    """Add obliques that name a feeling, outside the scope of negation and modals ("could not speak for joy")."""
    return merge_by_maximum(add_feelings, clause, *feeling_obliques)


def unite_coordinated(*clauses: Affect | None) -> Affect | None:
    """The element-wise maximum of `clauses` joined by "and", "so" or a comma."""
    return merge_by_maximum(unite_coordinated, *clauses)


def soften_before_but(earlier: Affect, later: Node) -> Affect:
    """Scale `earlier` down where the clause after "but" has no emotion word ("I miss him, but life goes on")."""
    return scale_vector(soften_before_but, earlier, _NEUTRAL_BUT_FACTOR, later.span)


def let_but_dominate(earlier: Affect | None, later: Affect | None, head: Node) -> Affect | None:
    """The vector of `later`, the clause after "but" whose head is `head`, if it has an emotion word."""
    if earlier and later:
        return select_dominant(let_but_dominate, later, earlier, later)
    return soften_before_but(earlier, head) if earlier else later


def _get_tense(clause: Clause, verb: Node) -> str:
    is_going_to = clause.head.word == "going" and any(node.tag == "VB" for node in clause.complements)
    if verb.word in {"will", "shall", "'ll"} or (is_going_to and verb.tag != "VBD"):
        return "future"
    is_perfect = verb.lemma == "have" and verb is not clause.head
    return "past" if verb.tag == "VBD" or is_perfect else "present"


def correct_for_tense_and_person(affect: Affect | None, clause: Clause) -> Affect | None:
    """Scale `affect` by the tense and person of `clause`. Fragments and infinitives have no tense and are unchanged."""
    if not affect or not get_valence_sign(affect):
        return affect
    verb = clause.finite_verb
    if not verb or (verb.tag != "VBD" and not get_subjects(clause)):
        return affect
    spans = [child.span for child in (*clause.subjects, *clause.auxiliaries, clause.head)]
    factor = _FACTORS_BY_TENSE[_get_tense(clause, verb)][has_first_person(clause)]
    return scale_vector(correct_for_tense_and_person, affect, factor, *spans)


class RuleEngine:
    """Applies the rules of stages 4 and 5, except for the groups of ABLATIONS named in `without`."""

    def __init__(self, without: Collection[str] = ()) -> None:
        self._uses_negation = "negation" not in without
        self._uses_modality = "modality" not in without
        self._uses_conditionality = "conditionality" not in without
        self._uses_intensifiers = "intensifiers" not in without
        self._uses_correction = "correction" not in without

    def evaluate_tree(self, tree: Tree) -> Affect | None:
        """Return the affect of an annotated `tree`, or None if it has no emotion word."""
        return self._combine_coordinates(None, tree.roots)

    def _evaluate_node(self, node: Node) -> Affect | None:
        if not node.has_affect:
            return None
        return (
            self._evaluate_clause(build_clause(node))
            if is_predicate(node)
            else self._evaluate_phrase(node, node.children)
        )

    def _evaluate_nodes(self, nodes: Sequence[Node]) -> list[Affect | None]:
        return [self._evaluate_node(node) for node in nodes if node.has_affect]

    def _combine_coordinates(self, affect: Affect | None, nodes: Sequence[Node]) -> Affect | None:
        parts = [affect]
        for node in nodes:
            if is_contrasted(node):
                parts = [let_but_dominate(unite_coordinated(*parts), self._evaluate_node(node), node)]
            else:
                parts.append(self._evaluate_node(node))
        return unite_coordinated(*parts)

    def _apply_degrees(self, affect: Affect | None, adverbs: Sequence[Node]) -> Affect | None:
        for adverb in adverbs[:_MAX_DEGREE_ADVERBS] if self._uses_intensifiers else ():
            affect = phrases.apply_degree(affect, adverb) if affect and adverb.coefficient else affect
        return affect

    def _apply_modifiers(
        self, affect: Affect | None, modifiers: Sequence[Node]
    ) -> tuple[Affect | None, list[Affect | None]]:
        """Return `affect` scaled by its degree adverbs, and the affects of the other `modifiers`.

        A degree adverb contributes no emotion of its own: "terribly nice" is not negative.
        """
        degrees = [
            node for node in modifiers if affect and node.coefficient and node.label in {"advmod", "amod", "obl"}
        ]
        return self._apply_degrees(affect, degrees), self._evaluate_nodes(
            [node for node in modifiers if not (degrees and node.coefficient)]
        )

    def _find_effective_negation(self, nodes: list[Node], head: Node) -> Node | None:
        negation = find_negation(nodes) if self._uses_negation else None
        # "never been happier" and "never so glad" do not negate the emotion.
        is_emphatic = (
            negation
            and negation.word == "never"
            and (head.tag == "JJR" or any(node.word in {"so", "more", "such"} for node in head.children))
        )
        return None if is_emphatic else negation

    def _evaluate_phrase(self, head: Node, children: Sequence[Node], *, is_predicative: bool = False) -> Affect | None:
        """Return the affect of a phrase. If `is_predicative`, its clause applies negations and prepositions."""
        conjuncts = [child for child in children if child.label in {"conj", "parataxis"}]
        # "no delays or damage" is one scope; a clause, or a phrase with its own preposition, is another.
        in_scope = {
            node
            for node in conjuncts
            if not (is_predicate(node) or is_contrasted(node) or node.get_children("case", "det"))
        }
        modifiers = [child for child in children if child.label not in {"conj", "parataxis", "relcl"}]
        head_affect, attributes = self._apply_modifiers(head.affect, modifiers)
        affect = phrases.unite_noun_phrase(
            head_affect, *attributes, *self._evaluate_nodes([node for node in conjuncts if node in in_scope])
        )
        for relative in (child for child in children if child.label == "relcl" and child.has_affect):
            affect = add_relative_clause(affect, self._evaluate_node(relative))
        if is_predicative:
            return affect
        negators = [head] if head.word in NEGATIONS and head.tag != "UH" and head.label != "discourse" else []
        negators += [node for node in modifiers if node.label in {"det", "advmod", "preconj"}]
        affect = phrases.cancel_by_preposition(
            phrases.cancel_by_negation(affect, self._find_effective_negation(negators, head)), head
        )
        return self._combine_coordinates(affect, [node for node in conjuncts if node not in in_scope])

    def _evaluate_complement(self, node: Node, governor: Node) -> Affect | None:
        affect = self._evaluate_node(node)
        return phrases.cancel_by_cognition(affect, governor) if self._uses_modality and not is_quoted(node) else affect

    def _evaluate_predicate(self, clause: Clause) -> tuple[Affect | None, Affect | None]:
        """Return the affect of the verb formation, and that of the verb and object formations combined."""
        head, objects = clause.head, clause.objects + clause.obliques
        degrees = [node for node in clause.obliques if node.coefficient and not node.has_affect]  # "a lot"
        if head.tag.startswith("VB"):
            head_affect, adverbs = self._apply_modifiers(head.affect, clause.adverbs + degrees)
            verb, objects = phrases.unite_verb_and_adverbs(head_affect, *adverbs), objects + clause.attributes
        else:
            # After a copula, the head acts as the verb and its oblique as the object: "sad about the party".
            verb = self._evaluate_phrase(head, clause.adverbs + degrees + clause.attributes, is_predicative=True)
        affect = phrases.unite_verb_and_object(verb, phrases.unite_noun_phrase(*self._evaluate_nodes(objects)))
        for node in clause.complements:
            if node.has_affect and node.tag.startswith("JJ") and node.label == "xcomp" and not node.get_children("cop"):
                affect = phrases.let_adjective_dominate_verb(affect, self._evaluate_complement(node, head))
            elif node.has_affect:
                affect = add_complement_clause(affect, self._evaluate_complement(node, head))
        if not head.affect and head.tag.startswith("VB"):  # "really feel sad"
            affect = self._apply_degrees(affect, [node for node in clause.adverbs if not node.has_affect])
        return verb, unite_coordinated(affect, *self._evaluate_nodes(clause.conjoined_predicates))

    def _evaluate_clause(self, clause: Clause) -> Affect | None:
        head = clause.head
        verb, predicate = self._evaluate_predicate(clause)
        determiners = [node for node in clause.attributes if node.label == "det"]
        negators = clause.adverbs + clause.auxiliaries + determiners + clause.objects + get_subjects(clause)
        negators += [head] if head.word in NEGATIONS else []
        predicate = phrases.cancel_by_negation(predicate, self._find_effective_negation(negators, head))
        affect = unite_subject_and_predicate(
            phrases.unite_noun_phrase(*self._evaluate_nodes(clause.subjects)), verb, predicate
        )
        affect = phrases.cancel_by_modal(affect, clause) if self._uses_modality else affect
        affect = add_dependent_clauses(
            add_feelings(affect, *self._evaluate_nodes(clause.feeling_obliques)),
            *self._evaluate_nodes(clause.participles),
        )
        affect = correct_for_tense_and_person(affect, clause) if self._uses_correction else affect
        affect = self._combine_coordinates(
            add_dependent_clauses(affect, *self._evaluate_nodes(clause.dependents)), clause.coordinate_clauses
        )
        affect = phrases.cancel_by_condition(affect, clause) if self._uses_conditionality else affect
        return phrases.cancel_by_preposition(affect, head)
