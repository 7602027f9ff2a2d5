"""Read the text that WhatsApp exports on Android and iOS, in any locale."""

import re
from collections.abc import Iterator
from functools import cache

from emotools.errors import DataError, RecordError
from emotools.formats.options import ReadOptions
from emotools.formats.whatsapp_times import format_clock_time, resolve_dates
from emotools.records.batch import Record

_MARKS = "\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff"
_WITHOUT_MARKS = str.maketrans("", "", _MARKS)
_DATE = r"(?P<date>\d{1,4}\u200f?[./-] ?\d\d?\u200f?[./-] ?\d{1,4})\.?(?:\sг\.)?"
_TIME = r"(?P<time>(?:[^\W\d][^\d\n]{0,8})?\d\d?(?:[:.]| h )\d\d%s(?:[^\S\n]?[^\W\d][^\d\n\]:,–-]{0,20}?)?)"
_SPACE = r"[^\S\n]"
_DASH = rf"{_SPACE}[-–]{_SPACE}"
_SECONDS = r"[:.]\d\d"
_COMMA = rf"[,،]?[{_MARKS}]?[^\S\n][{_MARKS}]?"
_START = rf"\n(?P<mark>[{_MARKS}]*+)"
# The layouts of the start of a message: iOS, text copied from the app, Android with either field first, and old iOS.
_HEADERS = (
    rf"{_START}\[{_DATE}{_COMMA}{_TIME % f'(?:{_SECONDS})?'}\]{_SPACE}",
    rf"{_START}\[{_TIME % f'(?:{_SECONDS})?'}{_COMMA}{_DATE}\]{_SPACE}",
    rf"{_START}{_DATE}{_COMMA}{_TIME % ''}{_DASH}",
    rf"{_START}{_TIME % ''}{_COMMA}{_DATE}{_DASH}",
    rf"{_START}{_DATE}{_COMMA}{_TIME % _SECONDS}(?::{_SPACE}|{_DASH})",
)
_AMBIGUOUS_HEADER = _HEADERS[-1]  # most files in this layout are logs
_LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL)\b|^(?:info|debug|error):")
_APP_TEXT = re.compile(
    r"\u200e|end-to-end.(?:encrypt|versleut)|crittogra\w+ end-to-end|Ende-zu-Ende|extremo a extremo|bout en bout"
    r"|ponta a ponta|uçtan uca|сквозным|: \w+ omitted\n|: <[^\W\d][^<>\n]* [^<>\n]*>\n"
)
_SPEAKER = re.compile(r"([^\n:]{1,100}+(?::[^\s:][^\n:]{0,40}+)?):(?:\s|\Z)")
_QUOTE_MARK = re.compile('["“”„«»]')
_TRUNCATED_HEADER = re.compile(r"\n\u200e?(?:\[\d[\d./,: -]*|\d+[./-]\d+[./-]\d+,[\d.: -]*)\Z")
# The first line of a message that the app wrote. Any further lines are the sender's caption.
_PLACEHOLDER = re.compile(
    r"""(?: <(?=[^<>\n]*[ \x80-\U0010ffff])[^\W\d][^<>\n]{1,200}>
          | [A-Z]{3}-\d{8}-WA\d+\.\w*\ \([^()\n]+\)
          | [^\n]{1,200}\.\w{2,4}\ \([\w ]{0,12}(?:attached|angehängt|adjunto|joint|anexado|allegato|bijgevoegd|ekli)\)
          | (?:image|video|audio|sticker|GIF|Contact\ card|video\ note)\ omitted | null
          | (?:[^\n]{1,200}\.\w{2,4}\ (?:•[^\n]{1,30})?)?document\ omitted
          | [\w ]{2,20}:\ https://maps\.google\.com/\?q=\S+
          | (?: This\ message\ was\ deleted(?:\ by\ (?:an\ )?admin.*)? | You\ deleted\ this\ message(?:\ as\ admin)?
              | (?: Waiting\ for\ this\ message | Wachten\ op\ dit\ bericht | Warten?\ auf\ diese\ Nachricht
                  | En\ attente\ de\ ce\ message | Esperando\ (?:el|este)\ mensaje | Aguardando\ mensagem
                  | In\ attesa\ di\ questo\ messaggio ) (?:\.\ .{1,50})?
              | (?i: live\ location\ shared | live.locatie\ gedeeld | live-standort\ wird\ geteilt
                   | ubicación\ en\ tiempo\ real\ compartida | localização\ em\ tempo\ real\ compartilhada )
              | Gemiste\ (?:spraak|video-?)oproep | (?:Chiamata\ vocale|Videochiamata)\ persa
              | Cevapsız\ (?:sesli|görüntülü)\ arama
              | Missed\ (?:group\ )?(?:voice|video)\ call | Messages\ and\ calls\ are\ end-to-end\ encrypted.*
              | Diese\ Nachricht\ wurde\ gelöscht | Du\ hast\ diese\ Nachricht\ gelöscht
              | Verpasster\ (?:Sprach|Video)anruf | Se\ eliminó\ este\ mensaje | Eliminaste\ este\ mensaje
              | Este\ mensaje\ fue\ eliminado | (?:Videol|L)lamada\ (?:de\ voz\ )?perdida
              | Ce\ message\ a\ été\ supprimé | Vous\ avez\ supprimé\ ce\ message | Appel\ (?:vocal|vidéo)\ manqué
              | (?:Essa\ mensagem\ foi|Esta\ mensagem\ foi|Mensagem)\ apagada | Você\ apagou\ es[st]a\ mensagem
              | Chamada\ de\ (?:voz|vídeo)\ perdida | Questo\ messaggio\ è\ stato\ eliminato
              | Hai\ eliminato\ questo\ messaggio | Dit\ bericht\ is\ verwijderd
              | (?:U|Je)\ he\w+\ dit\ bericht\ verwijderd
              | Данное\ сообщение\ удалено | Вы\ удалили\ данное\ сообщение | Bu\ mesaj\ silindi | Bu\ mesajı\ sildiniz
              | Pesan\ ini\ (?:telah\ )?dihapus | Anda\ (?:telah\ )?menghapus\ pesan\ ini
              | Ta\ wiadomość\ została\ usunięta | تم\ حذف\ هذه\ الرسالة )\.?
          | (?:POLL|UMFRAGE|ENCUESTA|SONDAGE|ENQUETE|SONDAGGIO|PEILING|ANKET)\s?:\n(?s:.*) )(?:\n|\Z)""",
    re.VERBOSE,
)
_EDIT_NOTE = re.compile(
    r"<[^<>\n]{0,40}(?i:edit|bearbeit|modifi|bewerkt|изменено|düzenlendi|edytow|redig)[^<>\n]{0,20}>\Z"
)
_IOS_SUFFIX = re.compile(r"\u200e(?:<[^<>\n]*>|[^\u200e\n]{1,40})\Z")
_FILE_NAME = re.compile(r"[^\n]*\.\w{2,4}(?: • [^\n]*)?")


def _find_header(text: str) -> re.Pattern[str] | None:
    """Return the layout of the first message in `text`. Messages that users paste into others have another."""
    matches = [match for header in _HEADERS if (match := re.compile(header).search(text, 0, 100_000))]
    return min(matches, key=re.Match.start).re if matches else None


def is_whatsapp_export(sample: str, name: str) -> bool:
    """Return whether `sample`, the start of the file `name`, is a chat rather than a log or a diary with times."""
    sample = "\n" + sample.lstrip()
    if not (header := _find_header(sample)):
        return False
    matches = list(header.finditer(sample))
    if matches[0].start() and 2 * len(matches) < max(6, sample.count("\n")):
        return False
    speakers = [speaker[0] for match in matches if (speaker := _SPEAKER.match(sample, match.end()))]
    if any(map(_LOG_LEVEL.search, speakers)):
        return False
    has_app_text = _APP_TEXT.search(sample) or re.search(r"(?i)(?:whatsapp[^/]*|_chat\.txt)\Z", name)
    if header.pattern == _AMBIGUOUS_HEADER:
        return bool(has_app_text and speakers)
    # An entry without a speaker gets null text, so a diary or log with several of them must not pass.
    return bool(has_app_text) or len(speakers) >= 0.8 * len(matches)


@cache
def _clean_speaker(name: str) -> str | None:
    """Return None for the start of a notice such as: Ann changed the subject to "Plan: B"."""
    if len(_QUOTE_MARK.findall(name)) % 2:
        return None
    return " ".join(name.translate(_WITHOUT_MARKS).split()).removeprefix("~ ")


def _extract_text(body: str, *, is_ios: bool, has_attachment: bool) -> str | None:
    """Return what the sender wrote in `body`, or None. iOS starts whatever the app wrote with U+200E."""
    if not body.isascii():
        if is_ios and "\u200e" in body:
            if body.startswith("\u200e") and not body.startswith("\u200e@"):
                return None
            if has_attachment or body.endswith(">"):
                body = _IOS_SUFFIX.sub("", body).rstrip()
                if has_attachment and _FILE_NAME.fullmatch(body):
                    return None
        if not body.isprintable():
            body = body.translate(_WITHOUT_MARKS)
    if body.endswith(">") and (match := _EDIT_NOTE.search(body[-80:])):
        body = body.removesuffix(match[0]).rstrip()
    if match := _PLACEHOLDER.match(body):
        body = body[match.end() :]
    return body.strip() or None


def read_whatsapp(text: str, name: str, options: ReadOptions) -> Iterator[Record]:
    """Yield a record for each message of the export `text`. `name` is for errors."""
    text = "\n" + text
    if not (header := _find_header(text)):
        raise DataError(f"{name}: no line starts with WhatsApp's date and time; name the format with `input_format`")
    parts = header.split(text)
    if parts[0].strip():
        raise DataError(f"{name}:1: text precedes the first message; remove it, or give `input_format=text`")
    if _TRUNCATED_HEADER.search(text[-40:]):
        raise DataError(f"{name}:{text.count('\n')}: the chat is truncated in the time of a message; export it again")
    marks, dates, times = (parts[header.groupindex[key] :: 4] for key in ("mark", "date", "time"))
    try:
        iso_dates = resolve_dates(list(dict.fromkeys(dates)), options.date_order)
        iso_times = {time: format_clock_time(time) for time in dict.fromkeys(times)}
    except RecordError as error:
        raise DataError(f"{name}: {error}") from None
    is_ios = header.pattern not in _HEADERS[2:4]
    messages: list[tuple[str | None, str | None]] = []
    senders = set()
    for mark, body in zip(marks, parts[4::4], strict=True):
        match = _SPEAKER.match(body)
        if not (match and (speaker := _clean_speaker(match[1]))):
            messages.append((None, None))
            continue
        content = _extract_text(body[match.end() :].strip(), is_ios=is_ios, has_attachment="\u200e" in mark)
        messages.append((speaker, content))
        if content or mark or not is_ios:  # iOS attributes notices to the group
            senders.add(speaker)
    for date, time, (speaker, content) in zip(dates, times, messages, strict=True):
        speaker = speaker if speaker in senders else None
        yield {"time": f"{iso_dates[date]}T{iso_times[time]}", "speaker": speaker, "text": content}
