"""Stage 3: annotate each word with its vector or its modifier coefficient."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from emotools.affect.cues import strengthen_by_capitals
from emotools.affect.database import CONTENT, INTERJECTION, MODIFIER, Database, Idiom
from emotools.affect.trees import Node, Tree
from emotools.affect.vectors import Affect, Span, Vector, scale_vector
from emotools.text.identity_masking import may_be_name
from emotools.text.languages import ENGLISH, get_english_ranks
from emotools.text.lemmatizer import get_lemmatizer

COMPARATIVE_FACTOR = 1.2
SUPERLATIVE_FACTOR = 1.4
SIZE_WORD_FACTOR = 0.5
# The lookup order: the tagged word class, then those that a tagger confuses with it.
_WORD_CLASSES_BY_TAG = {
    "JJ": ("adj", "verb", "noun", "adv"),
    "RB": ("adv", "adj"),
    "NN": ("noun", "verb", "adj"),
    "VB": ("verb", "noun", "adj"),
}
_WORD_CLASSES_BY_TAG |= dict.fromkeys(("VBN", "VBG"), ("adj", "verb", "noun"))
_DEFAULT_WORD_CLASSES = ("adj", "noun", "verb", "adv")
# A common word with an emotion in one part of speech often has none in another: kind, like, mean, well.
_MAX_COMMON_RANK = 600
_CACHE_SIZE = 1 << 16
_CLASS_SPECIFIC_WORDS = frozenset(
    "kind mean fine lie miss treat content present long cross grave patient rest bear desert object".split()
)
_POSSESSIVES = frozenset({"my", "your", "his", "her", "its", "our", "their"})  # in an idiom, "his" stands for each
_SPEECH_VERBS = frozenset({"cry", "beg"})
# These contain a negation, a modal or a condition word that must not trigger its rule.
_INERT_PHRASES = (
    "not only",
    "not just",
    "no doubt",
    "no matter",
    "can not help",
    "could not help",
    "can not stop",
    "could not stop",
    "nothing but",
    "no sooner",
    "as if",
    "as though",
    "whether or not",
)


def look_up_word(vector: Vector, span: Span) -> Affect:
    """Return the affect of the word or idiom at `span`, whose database entry is `vector`."""
    return Affect(vector, look_up_word, span)


def raise_comparative(affect: Affect) -> Affect:
    """Scale `affect` up for a comparative."""
    return scale_vector(raise_comparative, affect, COMPARATIVE_FACTOR)


def raise_superlative(affect: Affect) -> Affect:
    """Scale `affect` up for a superlative."""
    return scale_vector(raise_superlative, affect, SUPERLATIVE_FACTOR)


def weaken_word_of_size(affect: Affect) -> Affect:
    """Scale `affect` down for an attributive adjective such as "great", which often means only "large"."""
    return scale_vector(weaken_word_of_size, affect, SIZE_WORD_FACTOR)


def _clear_speech_verb(verb: Node, nodes: Sequence[Node]) -> None:
    """Remove the affect of `verb` next to a quotation or with "out", where "cry" means to call and not to weep."""
    window = nodes[max(0, verb.index - 3) : verb.index + 4]
    is_reported = any(node.surface_form.strip() in {'"', "'", ":"} for node in window) or verb.get_children("ccomp")
    if (is_reported and not verb.get_children("aux", "mark")) or any(node.word == "out" for node in verb.children):
        verb.affect = None


class WordAnnotator:
    """Looks up words and idioms in `database`. Content words outside `parts_of_speech` get no affect."""

    def __init__(self, database: Database, parts_of_speech: Collection[str] = CONTENT) -> None:
        self._vectors, self._coefficients = database.vectors, database.coefficients
        self._enabled_classes = {*parts_of_speech, INTERJECTION}
        self._idioms = dict(database.idioms)
        for phrase in _INERT_PHRASES:
            words = tuple(phrase.split())
            self._idioms[words[0]] = [*self._idioms.get(words[0], ()), Idiom(words, MODIFIER, "")]
        self._find_vector_cached = lru_cache(maxsize=_CACHE_SIZE)(self._find_vector)
        self.trigger_words = {
            entry
            for word_class in self._enabled_classes
            for entry, vector in self._vectors[word_class].items()
            if any(vector)
        }
        ranks = get_english_ranks()
        # A sentence is parsed only if it has a trigger word. The rarest word of an idiom is the most selective one.
        self.trigger_words |= {
            max(
                (word for word in idiom.words if word.isalpha()),
                key=lambda word: ranks.get(word, len(ranks)),
                default="",
            )
            for idioms in database.idioms.values()
            for idiom in idioms
            if idiom.entry in self.trigger_words
        }

    def _find_vector(self, word: str, lemma: str, tag: str) -> Vector | None:
        word_classes = _WORD_CLASSES_BY_TAG.get(tag) or _WORD_CLASSES_BY_TAG.get(tag[:2])
        is_common = get_english_ranks().get(word, _MAX_COMMON_RANK) < _MAX_COMMON_RANK and word == lemma
        if word in _CLASS_SPECIFIC_WORDS or is_common:
            word_classes = word_classes[:1] if word_classes else ()
        for word_class in (INTERJECTION, *(_DEFAULT_WORD_CLASSES if word_classes is None else word_classes)):
            # A participle matches an adjective by its surface form only, not by its lemma.
            is_exact = word_class == INTERJECTION or (word_class == "adj" and tag[:2] not in {"JJ", "RB"})
            for form in (word,) if is_exact else (word, lemma):
                if (vector := self._vectors[word_class].get(form)) is not None:
                    return vector if word_class in self._enabled_classes and any(vector) else None
        return None

    def _annotate_word(self, node: Node) -> None:
        # "so" is a degree only right before its word; elsewhere it joins clauses.
        is_conjunction = node.word == "so" and node.parent is not None and node.parent.index > node.index + 1
        node.coefficient = None if is_conjunction else self._coefficients.get(node.word)
        vector = self._find_vector_cached(node.word, node.lemma, node.tag)
        if not vector or (node.lemma == "like" and node.label in {"case", "mark", "discourse"}):
            return
        is_proper_noun = node.tag.startswith("NNP") and node.surface_form.istitle()
        if is_proper_noun and node.parent and may_be_name(node.word, version=1):
            return
        affect = look_up_word(vector, node.span)
        if node.tag in {"JJR", "RBR", "JJS", "RBS"}:
            affect = raise_comparative(affect) if node.tag.endswith("R") else raise_superlative(affect)
        elif node.coefficient and node.label == "amod":
            affect = weaken_word_of_size(affect)
        node.affect = strengthen_by_capitals(affect, node.surface_form.strip())

    def _annotate_idiom(self, idiom: Idiom, nodes: Sequence[Node]) -> None:
        """Assign the entry of `idiom` to the syntactic head of `nodes`, and clear the other nodes."""
        head = next(node for node in reversed(nodes) if node.parent not in nodes)
        for node in nodes:
            node.word, node.affect, node.coefficient = "", None, None
        head.word = head.lemma = idiom.entry
        if idiom.word_class == MODIFIER:
            head.coefficient = self._coefficients.get(idiom.entry)
        elif idiom.word_class in self._enabled_classes and any(vector := self._vectors[idiom.word_class][idiom.entry]):
            affect = look_up_word(vector, (nodes[0].index, nodes[-1].index))
            head.affect = strengthen_by_capitals(affect, "".join(node.surface_form for node in nodes))

    def _annotate_idioms(self, nodes: list[Node]) -> None:
        for node in nodes:
            starts = (node.word,) if node.word == node.lemma else (node.word, node.lemma)
            for idiom in [idiom for start in starts for idiom in self._idioms.get(start, ())] if node.word else ():
                members = nodes[node.index : node.index + len(idiom.words)]
                if idiom.word_class == "verb" and len(idiom.words) == 2 and (particles := node.get_children("prt")):
                    members = [node, particles[0]]  # "let me down"
                if len(members) == len(idiom.words) and all(
                    member.word and word in (member.word, member.lemma)
                    for word, member in zip(idiom.words, members, strict=False)
                ):
                    self._annotate_idiom(idiom, members)
                    break

    def annotate_tree(self, tree: Tree) -> None:
        """Set `lemma`, `affect`, `coefficient` and `has_affect` on the nodes of `tree`."""
        for node in tree.nodes:
            node.lemma = (
                "his" if node.word in _POSSESSIVES else node.lemma or get_lemmatizer(ENGLISH).get_lemma(node.word)
            )
            self._annotate_word(node)
            if node.lemma in _SPEECH_VERBS:
                _clear_speech_verb(node, tree.nodes)
        self._annotate_idioms(tree.nodes)
        for node in tree.nodes:
            ancestor = node if node.affect else None
            while ancestor and not ancestor.has_affect:
                ancestor.has_affect, ancestor = True, ancestor.parent
