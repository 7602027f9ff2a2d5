"""Normalise contractions, hashtags and elongated words."""

import math
import re
from functools import cache
from itertools import product
from typing import Any

from emotools.text.languages import ENGLISH, get_english_ranks
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.normalization import compile_unicode_pattern

_VERB_BY_NEGATED_STEM = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_CLITICS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_SUBJECTS_OF_IS = frozenset("it he she that there here what who where when why how everything nothing".split())
CONTRACTION_STEMS = _SUBJECTS_OF_IS | {"let"}  # before "'s" these are not possessives
_AUXILIARIES = "do does did is are was were has have had could would should must need ca wo ai".split()
# Forms typed without their apostrophe, where that makes no common word.
UNMARKED_CONTRACTIONS = {f"{stem}nt": f"{stem}n't" for stem in _AUXILIARIES} | {
    "cannot": "can't",
    **{word.replace("'", ""): word for word in "i'm i've you're you've they're they've that's what's".split()},
}

ELONGATION = re.compile(r"([^\W\d])\1\1+")
_MAX_ELONGATED_RUNS = 4
_MAX_HASHTAG_LENGTH = 40
_MAX_WORD_LENGTH = 20
# A doubled letter is rarely typed by chance: "goood" is "good" and "tooo" is "too", though "to" is more common.
_DOUBLE_BONUS = 150
_UNLISTED_RANK = 1e9
_CONTRACTION_RANK = 200  # the word list has their expansions only


def expand_contraction(word: str) -> list[str]:
    """isn't -> is not; the possessive 's is dropped."""
    stem, *endings = UNMARKED_CONTRACTIONS.get(word, word).split("'")
    words = [stem]
    for ending in endings:
        if ending == "t" and words[-1].endswith("n"):
            verb = words.pop()[:-1]
            words += [_VERB_BY_NEGATED_STEM.get(verb, verb), "not"] if verb else ["not"]
        elif ending == "s":
            words += ["is"] if words[-1] in _SUBJECTS_OF_IS else ["us"] if words[-1] == "let" else []
        elif ending in _CLITICS:
            words.append(_CLITICS[ending])
        else:
            words[-1] += "'" + ending
    return words


def collapse_elongation(word: str, lang: str) -> str:
    """haaappy -> happy: the likeliest word with each long run cut to one letter or two."""
    segments = ELONGATION.split(word)
    if len(segments) > 2 * _MAX_ELONGATED_RUNS + 1:
        return ELONGATION.sub(r"\1\1", word)
    candidates = [
        "".join(parts)
        for parts in product(*([part * 2, part] if index % 2 else [part] for index, part in enumerate(segments)))
    ]
    if lang == ENGLISH:
        ranks = get_english_ranks()
        likeliest = min(candidates, key=lambda form: math.log(ranks.get(form, math.inf), _DOUBLE_BONUS) - len(form))
        if likeliest in ranks:
            return likeliest
    else:
        candidates.insert(0, word)  # Schifffahrt
    return next(filter(get_lemmatizer(lang).contains_word, candidates), None) or ELONGATION.sub(r"\1\1", word)


@cache
def _get_camel_case_pattern() -> Any:
    return compile_unicode_pattern(r"\p{Lu}++(?!\p{Ll})|\p{Lu}+?(?=\p{Lu}\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}_]++|\p{N}++")


def split_camel_case(tag: str) -> list[str]:
    return list(_get_camel_case_pattern().findall(tag))


def split_run_together(word: str) -> list[str]:
    """sohappy -> so happy: the likeliest sequence of common English words, if there is one."""
    ranks = get_english_ranks()
    if word in ranks or len(word) > _MAX_HASHTAG_LENGTH:
        return [word]
    best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
    for start in range(len(word)):
        if start not in best:
            continue
        cost_so_far, parts = best[start]
        for end in range(start + 1, min(len(word), start + _MAX_WORD_LENGTH) + 1):
            part = word[start:end]
            rank = _CONTRACTION_RANK if part in UNMARKED_CONTRACTIONS else ranks.get(part, _UNLISTED_RANK)
            # Nearly any string can be cut into rare short words.
            if rank <= 16 ** len(part) and rank < _UNLISTED_RANK:
                cost = cost_so_far + math.log(10 * rank)  # Zipf's law
                if end not in best or cost < best[end][0]:
                    best[end] = (cost, [*parts, part])
    if len(word) not in best or get_lemmatizer(ENGLISH).contains_word(word):
        return [word]
    return best[len(word)][1]
