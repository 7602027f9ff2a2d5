"""Penn Treebank tags, which the rules read, from Universal Dependencies' UPOS and FEATS.

Only the distinctions that a rule uses are exact: singular and plural nouns, for example, share a tag.
"""

from collections.abc import Sequence

UNKNOWN_VERB_TAG = "VB?"  # the form must come from the syntax
_TAG_BY_UPOS = {
    "ADJ": "JJ",
    "ADP": "IN",
    "ADV": "RB",
    "AUX": "VB",
    "CCONJ": "CC",
    "DET": "DT",
    "INTJ": "UH",
    "NOUN": "NN",
    "NUM": "CD",
    "PART": "RP",
    "PRON": "PRP",
    "PROPN": "NNP",
    "PUNCT": ".",
    "SCONJ": "IN",
    "SYM": "SYM",
    "VERB": "VB",
    "X": "FW",
}
_PENN_TAGS = frozenset(
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN "
    "VBP VBZ WDT WP WP$ WRB ADD AFX GW HYPH NFP XX _SP -LRB- -RRB- `` '' , . : $ #".split()
)
_MODALS = frozenset({"can", "could", "may", "might", "must", "ought", "shall", "should", "will", "would", "'d", "ll"})
_DEGREE_SUFFIXES = {"Cmp": "R", "Sup": "S"}
_IRREGULAR_DEGREES = dict.fromkeys(("better", "worse", "more", "less"), "Cmp")
_IRREGULAR_DEGREES |= dict.fromkeys(("best", "worst", "most", "least"), "Sup")
_PRESENT_FORMS = frozenset({"am", "are", "'m", "'re", "'ve", "m", "re", "ve", "ai"})
_BASE_FORM_AUXILIARIES = _MODALS | {"to", "do", "does", "did"}


def is_penn_tag(tag: str) -> bool:
    """Return whether `tag` is a Penn Treebank tag, or one of spaCy's additions to that set."""
    return tag in _PENN_TAGS


def _infer_degree(word: str, lemma: str) -> str:
    is_inflected = bool(lemma) and word != lemma
    regular_degree = "Cmp" if word.endswith("er") else "Sup" if word.endswith("est") else ""
    return _IRREGULAR_DEGREES.get(word) or regular_degree * is_inflected


def _is_modal(features: dict[str, str], word: str, lemma: str) -> bool:
    is_tenseless = features.keys().isdisjoint({"Tense", "Mood"})
    if is_tenseless and features.get("VerbForm") == "Fin" and not word:
        return True
    return lemma in _MODALS or (word in _MODALS and is_tenseless and lemma != "have")  # "'d" may be "had"


def _get_verb_tag(features: dict[str, str]) -> str:
    form, tense = features.get("VerbForm"), features.get("Tense")
    if form == "Ger" or (form == "Part" and tense == "Pres"):
        return "VBG"
    if form == "Part":
        return "VBN"
    if tense == "Past":
        return "VBD"
    if form == "Inf" or features.get("Mood") in {"Imp", "Sub"}:
        return "VB"
    return "VBP" if tense else UNKNOWN_VERB_TAG


def get_penn_tag(upos: str, feats: str, word: str, lemma: str) -> str:
    """Return the tag of a word from its UPOS and FEATS columns. `word` and `lemma` are in lower case, or empty."""
    features = {name: value for name, _, value in (item.partition("=") for item in feats.split("|"))}
    tag = _TAG_BY_UPOS.get(upos, upos)
    if upos == "AUX" and _is_modal(features, word, lemma):
        return "MD"
    if tag == "VB":
        verb_tag = _get_verb_tag(features)
        return "VB" if verb_tag == UNKNOWN_VERB_TAG and not word else verb_tag
    if tag in {"JJ", "RB"}:
        return tag + _DEGREE_SUFFIXES.get(features.get("Degree") or _infer_degree(word, lemma), "")
    if upos == "PART" and (word == "not" or features.get("Polarity") == "Neg"):
        return "RB"
    if upos == "PRON" and word.endswith(("thing", "body", "one")):
        return "NN"
    return "," if word == "," else tag


def infer_verb_tag(word: str, lemma: str, auxiliaries: Sequence[str], *, is_finite: bool) -> str:
    """Return the tag of a verb without features.

    `auxiliaries` are the auxiliaries and "to" before it; `is_finite` says that its clause has or shares a subject.
    """
    if word.endswith("ing") and word != lemma:
        return "VBG"
    if auxiliaries:
        return "VB" if auxiliaries[-1] in _BASE_FORM_AUXILIARIES else "VBN"
    if word in _PRESENT_FORMS or (word.endswith("s") and word not in {lemma, "was"}):
        return "VBP"
    is_inflected = word != lemma if lemma else word.endswith("ed") or word in {"was", "were", "had", "did"}
    if is_inflected:
        return "VBD" if is_finite else "VBN"
    return "VBP" if is_finite else "VB"
