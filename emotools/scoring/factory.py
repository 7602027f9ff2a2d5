"""Load lexicons, scorers and stored files from the names and paths that users give."""

import hashlib
import os
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from emotools.errors import DataError, UsageError
from emotools.lexicon.catalogue import BUILTIN_NAMES, CATALOGUE, find_builtin_lexicon, load_builtin_lexicon
from emotools.lexicon.idf import IdfTable
from emotools.lexicon.model import Lexicon
from emotools.lexicon.scorer import LexiconFilters, LexiconScorer
from emotools.models.catalogue import DEFAULT_MODEL, load_model
from emotools.scales import BE, VAD, Scale, ScoreType
from emotools.scoring.config import ScorerConfig
from emotools.storage import StoredFormat
from emotools.streams.source import STANDARD_INPUT
from emotools.text.languages import ENGLISH, get_language
from emotools.text.tokenizer import Tokenizer
from emotools.validation import parse_names
from emotools.weighted_mean import TermScorer

if TYPE_CHECKING:
    from emotools.affect.model import AffectModel

IDF_FILE = StoredFormat("emotools-idf", 2, "emo-idf")

Words = str | os.PathLike[str] | Collection[str]


def load_lexicon(name: str, kind: ScoreType | None, scale: str | Sequence[float] | None, lang: str) -> Lexicon:
    """Load a built-in lexicon or a file. `kind` is the required score type, and `scale` that of a file's ratings."""
    if name.lower() in BUILTIN_NAMES:
        builtin = find_builtin_lexicon(name.lower(), get_language(lang).code)
        if kind not in {None, VAD}:
            command = f"emo-vad --lexicon {builtin.name} --lang {builtin.lang}"
            command += " | emo-map-be" * (len(builtin.columns) > len(VAD.dimensions))  # it needs all dimensions
            raise UsageError(
                f"{name} rates valence, not basic emotions; give `lexicon` a file of emotion ratings, or use {command}"
            )
        if scale is not None and Scale.parse(scale) != (1, 9):
            raise UsageError(f"{name} is on the scale 1..9; omit `scale`")
        return load_builtin_lexicon(builtin)
    if not os.path.exists(name):
        raise DataError(f"{name}: no such lexicon file (the built-in names are {', '.join(BUILTIN_NAMES)})")
    from emotools.formats.resources import read_resource_rows
    from emotools.lexicon.reader import read_lexicon

    digest = hashlib.sha256()
    rows, are_records = read_resource_rows(name, digest.update)
    explicit_scale = None if scale is None else Scale.parse(scale)
    return read_lexicon(name, digest.hexdigest(), rows, kind, explicit_scale, lang, is_on_our_scales=are_records)


def load_words(words: Words, *, must_be_file: bool = False) -> list[str]:
    """Words or phrases: a collection, a file with one a line, or a string that separates them by commas."""
    if not isinstance(words, str | os.PathLike):
        return list(words)
    content = os.fspath(words)
    if must_be_file or (os.path.exists(content) and not os.path.isdir(content)):
        from emotools.formats.resources import read_resource_text

        content = read_resource_text(content)
        content = ",".join(line for line in content.splitlines() if not line.startswith("# "))
    elif "/" in content or content.lower().endswith((".txt", ".csv", ".tsv", ".lst", ".list", ".gz")):
        raise DataError(f"{content}: no such file of words")
    return [word.strip() for word in content.replace(";", ",").replace("\t", ",").split(",") if word.strip()]


def load_idf_table(path: str) -> IdfTable:
    with IDF_FILE.open_json(path) as stored:
        return IdfTable.from_stored(stored)


def load_lexicon_scorer(config: ScorerConfig, kind: ScoreType | None) -> LexiconScorer:
    """Load the lexicon scorer of `config`. With `kind` None, the lexicon may have any dimensions."""
    if config.idf and not os.path.exists(config.idf) and config.idf != STANDARD_INPUT:
        raise DataError(f"{config.idf}: no such idf table; emo-idf writes one")
    idf_table = load_idf_table(config.idf) if config.idf else None
    name = config.lexicon or (idf_table.lexicon if idf_table else "wkb")
    stop_words = config.stopwords
    if isinstance(stop_words, str) and stop_words != "none" and not os.path.exists(stop_words):
        raise DataError(f"{stop_words}: no such file of stop words; `stopwords` takes a file, or none")
    filters = LexiconFilters(
        load_words(config.exclude or ()),
        None if stop_words is None else load_words(() if stop_words == "none" else stop_words),
        config.neutral_band,
        config.negation,
        uses_idf=config.weight == "tfidf" or idf_table is not None,
    )
    scorer = LexiconScorer(load_lexicon(name, kind, config.scale, config.lang), Tokenizer(config.lang), filters)
    if idf_table:
        scorer.validate_idf_table(idf_table, str(config.idf))
        scorer.set_idf_table(idf_table)
        scorer.signature["idf_checksum"] = hashlib.sha256(IDF_FILE.to_json(idf_table.to_stored())).hexdigest()
    return scorer


def load_scorer(config: ScorerConfig, kind: ScoreType) -> TermScorer:
    """Load the lexicon or the model that `config` selects, for scores of type `kind`."""
    if config.threshold is not None and kind != BE:
        raise UsageError(f"`threshold` is for the emotion label of be; {kind.name} has none")
    if config.uses_lexicon:
        return load_lexicon_scorer(config, kind)
    if get_language(config.lang).code != ENGLISH:
        has_labmt = kind == VAD and any(item.lang == get_language(config.lang).code for item in CATALOGUE)
        choices = "labmt or a file" if has_labmt else "a file of ratings"
        raise UsageError(f"the models read English only; with `lang={config.lang}`, give `lexicon` {choices}")
    excluded = load_words(config.exclude or ())
    if config.model == "neural":
        from emotools.models.neural import NeuralScorer

        return NeuralScorer(kind, excluded)
    from emotools.models.weights import FastModel

    model, signature = load_model(config.model or DEFAULT_MODEL)
    if isinstance(model, FastModel):
        from emotools.models.fast import FastScorer

        return FastScorer(model, kind, signature, excluded)
    from emotools.models.contextual import ContextualScorer

    return ContextualScorer(model, kind, signature, excluded)


def load_dimension_scorer(config: ScorerConfig, dimension: str) -> TermScorer:
    """Load the scorer that has `dimension`, which may be a custom column of a lexicon file."""
    is_custom = config.uses_lexicon and dimension not in (*VAD.dimensions, *BE.dimensions)
    scorer = (
        load_lexicon_scorer(config, None)
        if is_custom
        else load_scorer(config, BE if dimension in BE.dimensions else VAD)
    )
    if dimension not in scorer.dimensions:
        raise UsageError(
            f'no dimension "{dimension}" (this scorer has: {", ".join(scorer.dimensions)}); check `dimension`'
        )
    return scorer


def load_affect_model(
    lexicon: str | None, parser: str | None, without: Collection[str], pos: Collection[str], lang: str = ENGLISH
) -> AffectModel:
    """Load the Affect Analysis Model. The names in `without` and `pos` may be comma-separated, in any letter case."""
    from emotools.affect.database import CONTENT, Database
    from emotools.affect.model import AffectModel
    from emotools.affect.sentences import ABLATIONS

    if get_language(lang).code != ENGLISH:
        raise UsageError(
            f"the Affect Analysis Model reads English only; with `lang={lang}`, use emo-be and a `lexicon`"
        )
    without, pos = parse_names(without, "`without`", ABLATIONS), parse_names(pos, "`pos`", CONTENT)
    database = Database()
    if lexicon:
        from emotools.formats.resources import read_resource_rows

        if not os.path.exists(lexicon) and lexicon != STANDARD_INPUT:
            raise DataError(f"{lexicon}: no such lexicon file")
        database.add(iter(read_resource_rows(lexicon)[0]), lexicon)
    return AffectModel(database, parser, without, pos or CONTENT)
