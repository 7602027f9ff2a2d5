"""Remove markup, links, handles, invisible characters and typographic variants from text."""

import re
import unicodedata
from functools import cache
from typing import Any

# Every repetition is possessive or bounded, so that no input takes more than linear time.
_TAG = rb"""
    (?i: (script|style) \b [^<>]*+ > (?: [^<]++ | <(?!/?\1) )*+ </\1> )
  | !-- (?: [^<-]++ | -(?!->) | <(?!!--) )*+ -->
  | (?i: !doctype | \?xml ) [^<>]*+ >
  | /? [A-Za-z][\w:-]*+ (?: \s [^<>=]*+ = [^<>]*+ | \s*+ /? ) >
"""
_MARKUP = re.compile(rb"< (?:" + _TAG + rb")", re.VERBOSE)
_ESCAPED_MARKUP = re.compile(rb"&lt;/?[A-Za-z]\w*+(?:\s[\w-]++=(?:[^&]++|&(?![lg]t;))*+|\s*+/?)&gt;")
# What a chat app writes in place of a message, or after one.
_CHAT_NOTE = re.compile(rb"<(?i:media omitted|attached: [^<>]*+|this message was edited)>")
_CHAT_PLACEHOLDER = re.compile(
    rb"(?:\xe2\x80\x8e)?(?:(?i:media|image|video|audio|sticker|gif|document|contact card) omitted"
    rb"|Missed (?:voice|video) call|This message was deleted\.?|You deleted this message\.?)"
)
PLACEHOLDER_SUFFIXES = (b"ted", b"ted.", b"call", b"message", b"message.")
_OPEN_PARAGRAPH_END = re.compile(rb"\n(?:(?<=[^.!?\s]\n)|(?<=[^.!?\s][\r ]\n))[ \t\r]*+\n\s*+(?=\S)")

_LINKS_AND_HANDLES = r"""
    (?i: (?: https?:// | ftp:// | www\. ) (?: [^\s<>"()\[\]]++ | \([^\s()]*+\) )*+ )
  | (?<![\w@]) @ \w++ (?: [.@-] \w++ )*+
  | (?<![\w.+-]) [\w.+-]{1,64}+ @ [\w-]++ (?: \. [\w-]++ )++
  | (?<![\w.-]) (?: [A-Za-z0-9-]{1,63}+ \. ){1,5}
        (?: (?: com | org | net | edu | gov | io | co\.uk ) \b (?: /\S*+ )?
          | (?: co | ly | be | gl | me | de ) /\w\S*+ )
  | (?<![\w/]) /? [ur] / [\w-]{3,}+
  | \[ (?: deleted | removed ) \]
"""

LINK_WORDS = frozenset(re.findall("[a-z]{3,}", _LINKS_AND_HANDLES.replace("https?", "http https")))

_PLAIN_FORMS = {
    "'": "\u2018\u2019\u201a\u201b\u2032\u02bc\u00b4`",
    '"': "\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb",
    "-": "\u2010\u2011\u2212",
    "\u2014": "\u2012\u2013\u2015",
    ".": "\u3002\u0964\u0965\u06d4",  # ideographic, Devanagari and Urdu full stops
    ",": "\u3001\u060c",
    "?": "\u061f",
    " ": "\u2122\u00a9\u00ae",  # NFKC would glue "TM" to the word before it
    "\u2764": "\u2665",
}
_TO_PLAIN = str.maketrans({variant: plain for plain, variants in _PLAIN_FORMS.items() for variant in variants})
_MAY_HOLD_LINK = re.compile(r"[@/\[]|\.(?:\w\w|(?<=[wW]{3}\.))")
_ENTITY = re.compile(r"&(?:amp;)*+(?:#?\w{1,32};)?")


def compile_unicode_pattern(pattern: str) -> Any:
    """Compile `pattern` with the regex package, which has Unicode classes. ASCII text never pays for its import."""
    import regex

    return regex.compile(pattern)


@cache
def _get_invisible_pattern() -> Any:
    # Joiners and tag characters stay where they hold an emoji sequence together.
    return compile_unicode_pattern(
        r"[\p{Cf}\ufe00-\ufe0f](?<![\U000e0020-\U000e007f])(?<!\u200d(?=\p{Extended_Pictographic}))"
    )


def strip_markup(data: bytes) -> bytes:
    """Return the UTF-8 text `data` without tags and chat placeholders. A blank line becomes a full stop."""
    if _CHAT_PLACEHOLDER.fullmatch(data):
        return b""
    if b"<" in data:
        data = _CHAT_NOTE.sub(b" ", _MARKUP.sub(b" ", data))
    if b"&lt;" in data:
        data = _ESCAPED_MARKUP.sub(b" ", data)
    return _OPEN_PARAGRAPH_END.sub(b" . ", data) if b"\n" in data else data


def _unescape_entity(entity: re.Match[str]) -> str:
    import html

    # Dumps often escape twice: "&amp;gt;".
    character = html.unescape(entity[0].replace("amp;", ""))
    return " " if character.isspace() or character.endswith(";") else character


def normalize_text(text: str) -> str:
    """Return `text` with entities resolved, in NFKC, with straight quotes and without invisible characters."""
    if "&" in text:
        text = _ENTITY.sub(_unescape_entity, text)
    if text.isascii():
        return text.replace("`", "'")
    return unicodedata.normalize("NFKC", _get_invisible_pattern().sub("", text.translate(_TO_PLAIN)))


@cache
def _get_link_pattern(is_ascii: bool) -> Any:
    # The two libraries agree on ASCII, where Python's own is twice as fast.
    return (
        re.compile(_LINKS_AND_HANDLES, re.VERBOSE) if is_ascii else compile_unicode_pattern(f"(?x){_LINKS_AND_HANDLES}")
    )


def strip_urls(chunk: str) -> str:
    """Return `chunk` with spaces in place of its links, handles and e-mail addresses."""
    return str(_get_link_pattern(chunk.isascii()).sub(" ", chunk)) if _MAY_HOLD_LINK.search(chunk) else chunk


def clean_text(text: str) -> str:
    """Return `text` as the tokeniser sees it, for the models that bring a tokeniser of their own."""
    text = normalize_text(strip_markup(text.encode(errors="replace")).decode())
    chunks = map(strip_urls, text.split()) if _MAY_HOLD_LINK.search(text) else [text]
    return " ".join(" ".join(chunks).split())


@cache
def _get_emoji_run_pattern() -> Any:
    return compile_unicode_pattern(r"(\p{Extended_Pictographic})(?:\1|[\u200d\p{Emoji_Modifier}])*+")


def replace_emoji_with_names(text: str) -> str:
    """Return `text` with emoji by name, which a transformer has seen far more often than their bytes."""
    if text.isascii():
        return text
    return str(
        _get_emoji_run_pattern().sub(lambda run: f" ({unicodedata.name(run[1], 'emoji').lower()}) ", text)
    ).strip()
