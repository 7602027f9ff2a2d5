"""The openly licensed and the model-written text that the teachers label for the students."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from training.config import DATA_DIRECTORY, NLTK_DIRECTORY, SYNTHETIC_DIRECTORY
from training.held_out import overlaps_test_case, read_lines, read_records, read_texts
from training.word_lists import load_affect_words

MAX_WORD_COUNT = 50
# A word that no dictionary lists is labelled on its own if the corpora have it this often in lower case.
MIN_WORD_FREQUENCY = 3
NOVEL_AUTHORS = ("austen", "bryant", "burgess", "carroll", "chesterton", "edgeworth", "melville")

_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[.,!?;:)]|n't|'(?:s|m|d|re|ve|ll)\b)|(?<=\() ")
_SENTENCE_BOUNDARY = re.compile(r"""(?:(?<=[a-z][.!?])|(?<=[a-z][.!?]"))(?<!Mr\.)(?<!Mrs\.)(?<!Dr\.)(?<!St\.) """)


def split_sentences(texts: Iterable[str]) -> list[str]:
    """The sentences of `texts`, with the spacing and quotation marks of tokenised corpora undone."""
    spaced_texts = (" ".join(text.split()).replace("`` ", '"').replace(" ''", '"') for text in texts)
    return [part for text in spaced_texts for part in _SENTENCE_BOUNDARY.split(_SPACE_BEFORE_PUNCTUATION.sub("", text))]


def _read_nltk_files(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        paths = [path for path in sorted(NLTK_DIRECTORY.glob(pattern)) if not path.name.startswith("README")]
        if not paths:
            raise FileNotFoundError(f"no {pattern} in {NLTK_DIRECTORY}; set NLTK_DATA")
        yield from (path.read_text(encoding="latin-1") for path in paths)


def _find_in_nltk_files(expression: str, *patterns: str) -> list[str]:
    return [match for text in _read_nltk_files(*patterns) for match in re.findall(expression, text, re.MULTILINE)]


def _read_nltk_corpora() -> Iterator[tuple[str, list[str]]]:
    glosses = _find_in_nltk_files(r" \| (.+)", "wordnet/data.*")
    yield "wordnet-examples", [example for gloss in glosses for example in re.findall(r'"([^"]+)"', gloss)]
    yield "wordnet-glosses", [gloss.partition(";")[0] for gloss in glosses]
    framenet_texts = dict.fromkeys(_find_in_nltk_files("<text>(.*?)<", "framenet_v17/lu/*.xml"))
    yield "framenet", split_sentences(map(html.unescape, framenet_texts))
    yield "movie-reviews", split_sentences(_read_nltk_files("movie_reviews/*/*.txt"))
    yield "movie-reviews", split_sentences(_find_in_nltk_files(".+", "sentence_polarity/rt-*", "subjectivity/quote*"))
    yield "plots", split_sentences(_find_in_nltk_files(".+", "subjectivity/plot*"))
    yield "product-reviews", split_sentences(_find_in_nltk_files("##(.+)", "product_reviews_[12]/*.txt"))
    yield "product-reviews", _find_in_nltk_files(">(.+)</", "pros_cons/*.txt")
    novels = _read_nltk_files(*(f"gutenberg/{author}-*.txt" for author in NOVEL_AUTHORS))
    yield "novels", split_sentences(text.replace("_", "") for text in novels)
    yield "speeches", split_sentences(_read_nltk_files("state_union/*.txt", "inaugural/*.txt"))


def _read_shared_corpora() -> Iterator[tuple[str, list[str]]]:
    unlabelled_directory, train_directory = DATA_DIRECTORY / "unlabelled", DATA_DIRECTORY / "train"
    yield "support", read_texts(unlabelled_directory / "en-banking77.jsonl.gz")
    for name in ("topical", "persona"):
        yield "chat", read_texts(unlabelled_directory / f"en-{name}-chat.jsonl.gz")
    for path in sorted(unlabelled_directory.glob("tatoeba-*")):
        yield "tatoeba", [record["en"] for record in read_records(path)]
    yield "web", read_texts(train_directory / "ewt-train.conllu.gz")
    yield "restaurant-reviews", read_texts(train_directory / "mams-train.jsonl.gz")
    yield "news", read_texts(train_directory / "newsmtsc-train.jsonl.gz")


def _read_synthetic_texts() -> Iterator[tuple[str, list[str]]]:
    for path in sorted(SYNTHETIC_DIRECTORY.glob("unlabelled-*.txt")):
        genre = "posts"
        if re.search("headlines|news", path.name):
            genre = "headlines"
        elif re.search("anecdotes|narratives", path.name):
            genre = "anecdotes"
        yield genre, [line for line in read_lines(path) if not overlaps_test_case(line)]


def read_corpora() -> Iterator[tuple[str, list[str]]]:
    """Each corpus as its genre and its texts of up to MAX_WORD_COUNT words. A genre may occur more than once."""
    for genre, texts in (*_read_synthetic_texts(), *_read_shared_corpora()):
        long_texts = [text for text in texts if text.count(" ") >= MAX_WORD_COUNT]
        yield genre, [text for text in texts + split_sentences(long_texts) if text.count(" ") < MAX_WORD_COUNT]
    for genre, texts in _read_nltk_corpora():
        yield genre, [text for text in texts if text.isascii() and text.count(" ") < MAX_WORD_COUNT]


def collect_words(texts: Iterable[str]) -> list[str]:
    """Single words and symbols: those common in `texts`, WordNet's verbs and adjectives, and the affect lexicons'."""
    counts = Counter(re.findall(r"\b[a-z]{2,}\b", "\n".join(texts)))
    words = [word for word, count in counts.items() if count >= MIN_WORD_FREQUENCY]
    words += _find_in_nltk_files("^[a-z]+(?= )", "wordnet/index.[av]*")
    words += _find_in_nltk_files("^[a-z-]+$", "opinion_lexicon/*.txt")
    tables = ("adjectives", "adverbs", "nouns", "verbs", "interjections", "abbreviations", "emoji", "emoticons")
    return words + [word for table in tables for word in load_affect_words(table)]
