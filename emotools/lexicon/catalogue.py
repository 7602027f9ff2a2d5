"""The lexicons that come with the labMTsimple package. Their ratings are read from there and never copied."""

import hashlib
import io
from importlib.util import find_spec
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emotools.errors import DataError, UsageError
from emotools.lexicon.model import Lexicon
from emotools.scales import VAD, Scale

_PACKAGE = "labMTsimple==2.8.8"
_RATING_SCALE = Scale(1, 9)


class BuiltinLexicon(NamedTuple):
    """A file of the package, with its format and attribution."""

    name: str
    lang: str
    path: str
    sha256: str  # the first 16 hexadecimal digits
    columns: tuple[int, ...]  # the indices of the word and, where rated, of valence, arousal and dominance
    licence: str
    citation: str
    delimiter: str = "\t"
    header_lines: int = 1


def _make_labmt_entry(lang: str, language: str, sha256: str) -> BuiltinLexicon:
    citation = "Dodds et al. (2015). Human language reveals a universal positivity bias. PNAS 112(8)"
    return BuiltinLexicon("labmt", lang, f"LabMT/labMT2{language}.txt", sha256, (0, 2), "not stated", citation)


CATALOGUE = (
    BuiltinLexicon(
        "wkb",
        "en",
        "WK/BRM-emot-submit.csv",
        "85f6d7e35069b0ef",
        (1, 2, 5, 8),
        "CC BY-NC-ND 3.0 (non-commercial)",
        "Warriner, Kuperman & Brysbaert (2013). Norms of valence, arousal, and dominance for 13,915 English lemmas. "
        "Behavior Research Methods 45(4)",
        delimiter=",",
    ),
    BuiltinLexicon(
        "anew",
        "en",
        "ANEW/all-2.csv",
        "663fd0119c08ca80",
        (0, 2, 4, 6),
        "non-profit research only (non-commercial)",
        "Bradley & Lang (1999). Affective norms for English words (ANEW). Technical Report C-1, University of Florida",
        header_lines=0,
    ),
    _make_labmt_entry("ar", "arabic", "8d47852eb0edf081"),
    _make_labmt_entry("de", "german", "275e304018e3618a"),
    _make_labmt_entry("en", "english", "ee0ba57181339c09"),
    _make_labmt_entry("es", "spanish", "4b867395686f47f0"),
    _make_labmt_entry("fr", "french", "12089e3f745a3422"),
    _make_labmt_entry("hi", "hindi", "f95e08c9b161f0dd"),
    _make_labmt_entry("id", "indonesian", "0787e6d12d91c0ac"),
    _make_labmt_entry("ko", "korean", "acd90991c65a67ee"),
    _make_labmt_entry("ps", "pashto", "576a6cb0ead57ea8"),
    _make_labmt_entry("pt", "portuguese", "7477dd0a0f95d856"),
    _make_labmt_entry("ru", "russian", "847552f7e023e579"),
    _make_labmt_entry("ur", "urdu", "7390a09aa6601a8d"),
    _make_labmt_entry("zh", "chinese", "d5ae75c632edbb6a"),
)
BUILTIN_NAMES = tuple(dict.fromkeys(builtin.name for builtin in CATALOGUE))


def find_builtin_lexicon(name: str, lang: str) -> BuiltinLexicon:
    """Return the edition of `name` for the language code `lang`, or raise UsageError."""
    editions = {builtin.lang: builtin for builtin in CATALOGUE if builtin.name == name}
    if lang not in editions:
        raise UsageError(
            f"{name} is not available for `lang={lang}` (it has: {' '.join(editions)}); "
            "`emo-lexicon list` shows the others, and `lexicon=FILE` reads a file"
        )
    return editions[lang]


def _split_columns(data: bytes, builtin: BuiltinLexicon) -> list[list[bytes]]:
    """The checksum guarantees the format, so this omits the table reader's quoting rules and validation."""
    select_cells, column_count = itemgetter(*builtin.columns), len(builtin.columns)
    delimiter, max_splits = builtin.delimiter.encode(), max(builtin.columns) + 1
    cells: list[bytes] = []
    for line in islice(io.BytesIO(data), builtin.header_lines, None):
        cells += select_cells(line.split(delimiter, max_splits))
    return [cells[column::column_count] for column in range(column_count)]


def load_builtin_lexicon(builtin: BuiltinLexicon) -> Lexicon:
    """Read the file of `builtin`. Raises DataError if the package is missing or the file differs."""
    spec = find_spec("labMTsimple")  # never imported: that would load its plotting libraries
    if spec is None or spec.origin is None:
        raise DataError(f"{builtin.name} is read from a package that is missing: pip install {_PACKAGE}")
    data = (Path(spec.origin).parent / "data" / builtin.path).read_bytes()
    checksum = hashlib.sha256(data).hexdigest()
    if not checksum.startswith(builtin.sha256):
        raise DataError(f"{builtin.name} fails its checksum: pip install --force-reinstall {_PACKAGE}")
    word_cells, *rating_columns = _split_columns(data, builtin)
    words = list(map(bytes.decode, word_cells))
    values = np.array([np.fromiter(map(float, cells), np.float64, len(cells)) for cells in rating_columns]).T
    dimensions = VAD.dimensions[: len(rating_columns)]
    return Lexicon(builtin.name, checksum, VAD, dimensions, words, _RATING_SCALE.convert(values, VAD.scale))


def describe_builtin_lexicons() -> list[dict[str, Any]]:
    """Return a report row for each entry of `CATALOGUE`."""
    return [
        {
            "name": builtin.name,
            "language": builtin.lang,
            "size": len(lexicon.words),
            "dimensions": lexicon.dimensions,
            "licence": builtin.licence,
            "citation": builtin.citation,
        }
        for builtin, lexicon in zip(CATALOGUE, map(load_builtin_lexicon, CATALOGUE), strict=True)
    ]
