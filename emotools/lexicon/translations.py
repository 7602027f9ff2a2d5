"""Find a language's column in NRC's translated lexicons, which name the languages in English."""

import re
from collections.abc import Sequence

from emotools.text.languages import get_language

_NAMES = """ar:arabic ast:asturian bg:bulgarian ca:catalan cs:czech cy:welsh da:danish de:german el:greek en:english
enm:middleenglish eo:esperanto es:spanish et:estonian fa:persian fi:finnish fr:french ga:irish gd:scotsgaelic
gl:galician grc:ancientgreek gv:manx hbs:croatian,bosnian,serbian he:hebrew hi:hindi hu:hungarian hy:armenian
id:indonesian is:icelandic it:italian ja:japanese ka:georgian ko:korean la:latin lb:luxembourgish lt:lithuanian
lv:latvian mk:macedonian ml:malayalam ms:malay nb:norwegian nl:dutch nn:norwegian pl:polish ps:pashto pt:portuguese
ro:romanian ru:russian se:northernsami sk:slovak sl:slovenian sq:albanian sv:swedish sw:swahili th:thai
tl:filipino,tagalog tr:turkish uk:ukrainian ur:urdu vi:vietnamese zh:chinesesimplified,chinese"""
_NAMES_BY_CODE = {code: names.split(",") for code, names in (item.split(":") for item in _NAMES.split())}
_TRADITIONAL_CHINESE = re.compile(r"zh[-_](?:tw|hk|mo|hant)", re.IGNORECASE)
_TITLE_DECORATION = re.compile(r"\([a-z]{2,3}(?:-\w+)?\)\s*$|words?\s*$|[\W_]")


def get_language_name(title: str) -> str:
    """Return "german" for the titles "German", "German Word" and "German (de)"."""
    return _TITLE_DECORATION.sub("", title.lower())


def find_language_column(header: Sequence[str], lang: str) -> int | None:
    """Return the index of the column of the language code `lang`, or None."""
    titles = list(map(get_language_name, header))
    names = (
        ["chinesetraditional"] if _TRADITIONAL_CHINESE.match(lang) else _NAMES_BY_CODE.get(get_language(lang).code, [])
    )
    return next((titles.index(name) for name in names if name in titles), None)
