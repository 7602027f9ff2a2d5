"""Stage 4: the rules for phrases, modifiers and neutralisation. An affect of None means no emotion word."""

from emotools.affect.clauses import Clause
from emotools.affect.trees import Node
from emotools.affect.vectors import (
    Affect,
    get_valence_sign,
    merge_by_maximum,
    scale_vector,
    select_dominant,
    zero_vector,
)

_COGNITION_WORDS = frozenset(
    "think believe sure know doubt assume suppose guess suspect imagine reckon presume certain unsure wonder".split()
)
_MODALS = frozenset({"can", "could", "may", "might", "would", "should", "ought", "'d"})
_CONDITION_WORDS = frozenset({"if", "unless", "whether", "provided", "lest"})
_DEPENDENT_CONDITION_WORDS = _CONDITION_WORDS | {"when", "whenever"}


def apply_degree(affect: Affect, adverb: Node) -> Affect:
    """Phrase rule 1, extended to verbs and adverbs: scale by the coefficient of `adverb` ("barely smiled")."""
    assert adverb.coefficient is not None
    affect = scale_vector(apply_degree, affect, adverb.coefficient, adverb.span)
    for child in adverb.children:  # "very much more"
        affect = apply_degree(affect, child) if child.coefficient else affect
    return affect


def unite_noun_phrase(*parts: Affect | None) -> Affect | None:
    """Phrase rule 2: the element-wise maximum of a noun and its modifiers ("brotherly love")."""
    return merge_by_maximum(unite_noun_phrase, *parts)


def unite_verb_and_adverbs(*parts: Affect | None) -> Affect | None:
    """Phrase rule 3: the element-wise maximum of a verb and its adverbs ("shamefully deceive")."""
    return merge_by_maximum(unite_verb_and_adverbs, *parts)


def let_verb_dominate_object(verb: Affect, noun_phrase: Affect) -> Affect:
    """Phrase rule 4 for opposite valences: the vector of `verb` ("enjoy bad weather")."""
    return select_dominant(let_verb_dominate_object, verb, verb, noun_phrase)


def unite_verb_and_object(verb: Affect | None, noun_phrase: Affect | None) -> Affect | None:
    """Phrase rule 4: the element-wise maximum ("hate crying"), unless the valences are opposite."""
    if verb and noun_phrase and get_valence_sign(verb) * get_valence_sign(noun_phrase) < 0:
        return let_verb_dominate_object(verb, noun_phrase)
    return merge_by_maximum(unite_verb_and_object, verb, noun_phrase)


def let_adjective_dominate_verb(verb: Affect | None, adjective: Affect | None) -> Affect | None:
    """Phrase rule 5: the vector of `adjective` ("feel bad"), unless it is zero."""
    if verb and adjective and get_valence_sign(adjective):
        return select_dominant(let_adjective_dominate_verb, adjective, verb, adjective)
    return merge_by_maximum(let_adjective_dominate_verb, verb, adjective)


def cancel_by_negation(affect: Affect | None, negation: Node | None) -> Affect | None:
    """Zero `affect` if `negation` is not None."""
    return zero_vector(cancel_by_negation, affect, negation.span) if affect and negation else affect


def cancel_by_preposition(affect: Affect | None, head: Node) -> Affect | None:
    """Zero `affect` under a preposition with coefficient 0 ("without fear").

    The preposition is a child of `head` in UD, and `head` itself in ClearNLP.
    """
    for word in (head, *head.get_children("case", "mark", "cc", "advmod")):
        if affect and word.coefficient == 0:
            return zero_vector(cancel_by_preposition, affect, word.span)
    return affect


def cancel_by_cognition(statement: Affect | None, governor: Node) -> Affect | None:
    """Zero `statement` if `governor` is a word of cognition ("I believe that he is sad")."""
    is_cognition = governor.lemma in _COGNITION_WORDS or governor.word in _COGNITION_WORDS
    return zero_vector(cancel_by_cognition, statement, governor.span) if statement and is_cognition else statement


def cancel_by_modal(affect: Affect | None, clause: Clause) -> Affect | None:
    """Zero `affect` if `clause` has a modal auxiliary ("I may cry")."""
    for word in clause.auxiliaries:
        if affect and word.word in _MODALS and word.tag != "VBD":  # "I'd" may be "I had"
            return zero_vector(cancel_by_modal, affect, word.span)
    return affect


def cancel_by_condition(affect: Affect | None, clause: Clause) -> Affect | None:
    """Zero `affect` if `clause` is conditional or concessive.

    A "when" clause that is independent or in the past tense ("when my dog died") reports an event and is not zeroed.
    """
    verb = clause.finite_verb or clause.head
    is_general = clause.head.label == "advcl" and verb.tag not in {"VBD", "VBN"}
    conditions = _DEPENDENT_CONDITION_WORDS if is_general else _CONDITION_WORDS
    words = (*clause.markers, *clause.adverbs)
    for word in words:
        is_concession = word.word == "though" and any(other.word == "even" for other in (*words, *word.children))
        if affect and (word.word in conditions or is_concession):
            return zero_vector(cancel_by_condition, affect, word.span)
    return affect
