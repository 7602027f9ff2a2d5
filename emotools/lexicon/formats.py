"""Detect the format of a lexicon table: its word column, its rating columns and their scale."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from emotools.errors import DataError, UsageError
from emotools.lexicon.entries import normalize_terms
from emotools.lexicon.table import LexiconTable, normalize_title
from emotools.lexicon.translations import find_language_column, get_language_name
from emotools.scales import BE, VAD, Scale
from emotools.text.languages import ENGLISH, get_language
from emotools.text.tokenizer import Tokenizer

UNIT_SCALE, _SAM_SCALE = Scale(0, 1), Scale(1, 9)
NRC_VAD_2_SCALE = Scale(-1, 1)
STANDARD_DIMENSIONS = (*VAD.dimensions, *BE.dimensions)


class LexiconFormat(NamedTuple):
    """A published format. Column titles are compared after `normalize_title`."""

    signature_columns: tuple[str, ...]  # titles that no other format has together
    scale: Scale
    dimension_by_title: dict[str, str]
    sense_pattern: str = ""  # matches the suffix that distinguishes the senses of one word, which are averaged


class WideSchema(NamedTuple):
    """A table with one column for each dimension."""

    words: list[str]  # for each row; empty for a row to skip
    column_by_dimension: dict[str, int]
    scale: Scale | None  # None if the format does not determine it
    senses: Sequence[str] | None = None  # for each row, what distinguishes it from other rows of its word


class LongSchema(NamedTuple):
    """A table with one row for each pair of word and dimension."""

    words: list[str]
    row_dimensions: list[str]
    rating_column: int
    scale: Scale | None
    senses: Sequence[str] | None


def _map_to_vad(*titles: str) -> dict[str, str]:
    return dict(zip(titles, VAD.dimensions, strict=False))


_GLASGOW_SENSE_PATTERN = r"\s*\(.*\)$"
# As in Buechel and Hahn (2016), DepecheMood's moods map to basic emotions where there is an equivalent.
_EMOTION_BY_MOOD = {"angry": "anger", "afraid": "fear", "happy": "joy", "sad": "sadness", "inspired": "surprise"}
LEXICON_FORMATS = (
    LexiconFormat(("vmeansum",), _SAM_SCALE, _map_to_vad("vmeansum", "ameansum", "dmeansum")),  # Warriner
    LexiconFormat(("valmn", "wdnum"), _SAM_SCALE, _map_to_vad("valmn", "aromn", "dommn")),  # ANEW 2010
    LexiconFormat(  # ANEW 1999
        ("valencemean", "wordno"), _SAM_SCALE, _map_to_vad("valencemean", "arousalmean", "dominancemean")
    ),
    LexiconFormat(  # Glasgow
        ("valence", "semanticsize", "genderassociation"),
        _SAM_SCALE,
        _map_to_vad(*VAD.dimensions),
        _GLASGOW_SENSE_PATTERN,
    ),
    LexiconFormat(("arou", "val", "dom", "cnc"), _SAM_SCALE, _map_to_vad("val", "arou", "dom"), _GLASGOW_SENSE_PATTERN),
    LexiconFormat(("happs",), _SAM_SCALE, _map_to_vad("happs")),  # labMT
    LexiconFormat(("havg",), _SAM_SCALE, _map_to_vad("havg")),
    LexiconFormat(("happinessaverage",), _SAM_SCALE, _map_to_vad("happinessaverage")),
    LexiconFormat(  # DepecheMood
        ("afraid", "amused", "dontcare", "inspired"),
        UNIT_SCALE,
        _EMOTION_BY_MOOD | {"amused": "amused", "annoyed": "annoyed", "dontcare": "dont_care"},
        r"#[a-z]$",
    ),
)
_NRC_VAD_2_HEADER = ["term", *VAD.dimensions]
_ANEW_1999_HEADER = ["word", "wdnum", "valmn", "valsd", "aromn", "arosd", "dommn", "domsd"]
_WORD_TITLES = ("word", "words", "term", "lemma", "lemmapos", "token", "description", "entry", "phrase")
_SENSE_TITLES = {"pos", "partofspeech", "sense"}
_DIMENSION_TITLES = {"emotion", "dimension", "affectdimension"}
_DIMENSION_BY_ALIAS = {
    **dict.fromkeys(("v", "val", "pleasure", "score", "rating", "mean", "value", "sentiment"), "valence"),
    **dict.fromkeys(("a", "aro"), "arousal"),
    **dict.fromkeys(("d", "dom", "control"), "dominance"),
    "happiness": "joy",
}
_NON_RATING_TITLE = re.compile(
    r"(?:^|[\W_])(?:sd|std|stdev|stddev|se|n|no|id|count|freq|frequency|rank|length|pos|raters?|documents)(?:$|[\W_])"
)
_POLARITIES = {"positive", "negative"}
_NRC_EMOTIONS = {*BE.dimensions, "anticipation", "trust", *_POLARITIES}
_VADER_RATING_LIST = re.compile(r"\s*\[[-\d, ]+\]\s*")


def _get_dimension_name(title: str) -> str:
    name = re.sub(r"[\W_]*(?:mean|avg|average|score|rating)[\W_]*", "", title.lower()) or title.lower()
    name = re.sub(r"[\W_]+", "_", name).strip("_")
    return _DIMENSION_BY_ALIAS.get(name, name)


def _build_vader_schema(table: LexiconTable) -> WideSchema:
    """The columns are word, mean, SD and ratings. Repeated words are averaged."""
    words = [word.strip() for word in table.columns[0]]
    for row, term in enumerate(normalize_terms(words, Tokenizer())):
        # An emoticon that the tokenizer splits, such as "8)", would rate the plain token "8".
        if term != words[row].lower() and re.search(r"\w", term) and not re.search(r"[a-z]{3}", term):
            words[row] = ""
    return WideSchema(words, {"valence": 1}, VAD.scale, senses=list(map(str, range(len(words)))))


def _build_published_schema(lexicon_format: LexiconFormat, titles: list[str], words: list[str]) -> WideSchema:
    column_by_dimension = {
        dimension: titles.index(title)
        for title, dimension in lexicon_format.dimension_by_title.items()
        if title in titles
    }
    if not lexicon_format.sense_pattern:
        return WideSchema(words, column_by_dimension, lexicon_format.scale)
    sense_pattern = re.compile(lexicon_format.sense_pattern)
    return WideSchema([sense_pattern.sub("", word) for word in words], column_by_dimension, lexicon_format.scale, words)


def _build_single_dimension_schema(table: LexiconTable, words: list[str]) -> WideSchema:
    """NRC's files for one dimension have no header, so only the file name identifies the dimension."""
    name_parts = set(re.findall(r"[a-z]+", os.path.basename(table.name).lower()))
    is_nrc = "nrc" in name_parts
    candidates = {*VAD.dimensions, *_NRC_EMOTIONS} - (set() if is_nrc else _POLARITIES)
    dimensions = sorted(name_parts & candidates)
    is_unit_range = not UNIT_SCALE.excludes(table.parse_ratings(1, words)).any()
    if len(dimensions) > 1 or (not dimensions and (is_nrc or is_unit_range)):
        raise DataError(
            f"{table.name}: neither a header nor the file name identifies the rated dimension; "
            "add a header row such as word, valence or word, joy"
        )
    scale = UNIT_SCALE if is_nrc and is_unit_range else None
    return WideSchema(words, {dimensions[0] if dimensions else "valence": 1}, scale)


def _build_headerless_schema(table: LexiconTable, words: list[str]) -> WideSchema:
    if len(table.header) == 2:
        return _build_single_dimension_schema(table, words)
    if len(table.header) != 1 + len(VAD.dimensions):
        raise DataError(f"{table.name}: give this lexicon a header row that names its columns, such as word, valence")
    return WideSchema(words, {dimension: column for column, dimension in enumerate(VAD.dimensions, 1)}, None)


def _find_translation_column(table: LexiconTable, text_columns: list[int], lang: str) -> int | None:
    """In a table of English words, return the column of their translations, or None to read the English."""
    if get_language(lang).code == ENGLISH:
        last_column = text_columns[-1]
        is_translation = len(text_columns) > 1 and normalize_title(table.header[last_column]).endswith("word")
        return last_column if is_translation else None
    if (column := find_language_column(table.header, lang)) is None:
        raise UsageError(f"{table.name} has English words and no column for the language {lang}; check `lang`")
    return column


def _find_rating_columns(table: LexiconTable, word_column: int, numeric_columns: list[int]) -> dict[str, int]:
    column_by_dimension = {}
    for column, dimension in enumerate(map(_get_dimension_name, table.header)):
        is_candidate = dimension in STANDARD_DIMENSIONS or column in numeric_columns
        if column != word_column and dimension and is_candidate and not _NON_RATING_TITLE.search(dimension):
            if dimension in column_by_dimension:
                raise DataError(f'{table.name}: two columns could be "{dimension}"; remove or rename one')
            column_by_dimension[dimension] = column
    return column_by_dimension


def detect_schema(table: LexiconTable, lang: str) -> WideSchema | LongSchema:
    """Return the schema of `table`. In a table of translations, the language code `lang` selects the word column."""
    if len(table.header) == 4 and _VADER_RATING_LIST.fullmatch(table.columns[3][0]):
        return _build_vader_schema(table)
    if not table.has_header and len(table.header) in {8, 9} and table.columns[1][0].isdigit():
        table.header[:8] = _ANEW_1999_HEADER
    titles = list(map(normalize_title, table.header))
    numeric_columns = list(filter(table.is_numeric_column, range(len(titles))))
    text_columns = [column for column in range(len(titles)) if column not in numeric_columns] or [0]
    word_column = next((titles.index(title) for title in _WORD_TITLES if title in titles), text_columns[0])
    words = [word.strip() for word in table.columns[word_column]]
    if word_column in numeric_columns or not any(words):
        raise DataError(f"{table.name}: no column of words found; call it word")
    for lexicon_format in LEXICON_FORMATS:
        if set(lexicon_format.signature_columns) <= set(titles):
            return _build_published_schema(lexicon_format, titles, words)

    is_english = get_language_name(table.header[word_column]) == "english"
    translation_column = _find_translation_column(table, text_columns, lang) if is_english else None
    senses = next((table.columns[column] for column, title in enumerate(titles) if title in _SENSE_TITLES), None)
    if translation_column is not None:
        senses, words = (
            words,
            [word.strip().replace("NO TRANSLATION", "") for word in table.columns[translation_column]],
        )

    label_columns = [column for column in text_columns if column not in {word_column, translation_column}]
    if len(numeric_columns) == len(label_columns) == 1:
        row_dimensions = [label.strip().lower() for label in table.columns[label_columns[0]]]
        is_nrc = set(row_dimensions) <= _NRC_EMOTIONS and (not table.has_header or "emotionintensityscore" in titles)
        if is_nrc or titles[label_columns[0]] in _DIMENSION_TITLES:
            return LongSchema(words, row_dimensions, numeric_columns[0], UNIT_SCALE if is_nrc else None, senses)
    if not table.has_header:
        return _build_headerless_schema(table, words)
    column_by_dimension = _find_rating_columns(table, word_column, numeric_columns)
    is_emolex = is_english and set(column_by_dimension) >= _NRC_EMOTIONS - _POLARITIES
    scale = NRC_VAD_2_SCALE if titles == _NRC_VAD_2_HEADER else UNIT_SCALE if is_emolex else None
    return WideSchema(words, column_by_dimension, scale, senses)
