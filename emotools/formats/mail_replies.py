"""Remove quoted replies and signatures from the body of a mail."""

import re
from itertools import takewhile

_WRITING_VERBS = (
    r"wrote|writes|schrieb|écrit|escribió|scritto|escreveu|schreef|skrev|napisał|napsal|kirjoitti|писал|写道"
)
# An attribution has a verb of writing, an address or a date with a time.
_ATTRIBUTION = re.compile(rf"{_WRITING_VERBS}|\w@\w|\d{{4}}.{{0,30}}\d:\d\d")
_ATTRIBUTION_START = re.compile(r"(?:On|Am|Le|El|Il|Em|Op|Den|W dniu|Dne) .{0,40}\d|.{0,25}\d{4}.{0,15}\d[:.]\d\d")
_DATED_ATTRIBUTION = re.compile(rf"(?=.*(?:\d{{4}}|\d:\d\d)).*(?:{_WRITING_VERBS}|@\S+>)")
_WRAPPED_ADDRESS = re.compile(r"(<[^\s<>@]++@[^\s<>]++)\n(?=>)")  # its closing bracket would start a quotation
_MAX_ATTRIBUTION_LINES = 3
_LOOKAHEAD_LINES = 40
_SIGNATURE_MARKERS = frozenset({"-- ", "--", "-----BEGIN PGP SIGNATURE-----"})
_SENDER_LABELS = "From|Von|De|Da|Van|Fra|Från|Od|От|Lähettäjä|发件人|差出人|보낸 사람"
_OTHER_LABELS = (
    "Sent|Date|To|Subject|Gesendet|Datum|An|Betreff|Envoyé(?: le)?|À|Objet|Enviad[oa](?: el| em)?|Fecha|Para|"
    "Asunto|Assunto|Inviato|Data|A|Oggetto|Verzonden|Aan|Sendt|Skickat|Till?|Wysłano|Do|Отправлено|Кому|Lähetetty|"
    "Vastaanottaja|发送时间|收件人|送信日時|宛先|보낸 날짜|받는 사람|Cc|Reply-To"
)
# Everything below one of these is an earlier message without quote marks, or what a mailing list appended.
_EARLIER_MESSAGE = re.compile(
    rf"""\n[ \t]*+(?: (?:[_-]{{8,}}+\s*+)? \*?(?:{_SENDER_LABELS.replace(" ", r"\s")})\s?[:：].++ (?:\n<.++)?
                     (?:\n{{1,2}}[ \t]*+\*?(?:{_OTHER_LABELS.replace(" ", r"\s")})\s?[:：].*+){{2}}
        | -{{2,}}+\ ?(?i: original|forwarded|ursprüngliche|weitergeleitete|message\ (?:d.origine|transféré)|mensaje
                        | mensagem|messaggio|oorspronkelijk|исходное|пересылаемое ).{{0,100}}--
        | (?:(?:Date|Subject|To):.++\n){{1,3}} From:.*@.*+\n (?:Date|Subject|To|CC):
        | Begin\ forwarded\ message:
        | -{{2,}}+\ (?:next\ part|On\ .{{0,200}}\ wrote)\ --
        | _{{2,}}+\n.{{1,80}}\ mailing\ list(?:\ --\ \S++)?\n )""",
    re.VERBOSE,
)
_DEVICE_SIGNATURE = re.compile(
    r"(?:Sent from|Get Outlook for|Von meinem|Envoyé de mon|Enviado d\w+ (?:mi|meu)|Inviato da)\b.{0,25}"
    r"(?:iPhone|iPad|iOS|Android|Samsung|Galaxy|BlackBerry|phone|Mail|Outlook)\b(?:[^.!?,]{0,40}|\s*<\S+>)\.?"
)
_SIGNED_MESSAGE_HEADER = re.compile(r"\A\s*+-----BEGIN PGP SIGNED MESSAGE-----(?:\nHash: .*)?")
_BLANK_LINES = re.compile(r"\n{3,}")


def _count_attribution_lines(lines: list[str]) -> int:
    """Return the number of final `lines` that are an attribution, such as "On Monday, Ann wrote:", or 0."""
    if not lines or not lines[-1].endswith((":", "：")):
        return 0
    paragraph = takewhile(bool, reversed(lines[-_MAX_ATTRIBUTION_LINES:]))
    count = next((count for count, line in enumerate(paragraph, 1) if _ATTRIBUTION_START.match(line)), 1)
    return count if _ATTRIBUTION.search(" ".join(lines[-count:])[-400:]) else 0


def _remove_attribution(lines: list[str]) -> None:
    """Remove the final lines if they introduce a quotation."""
    while lines and not lines[-1]:
        lines.pop()
    del lines[len(lines) - _count_attribution_lines(lines) :]


def _ends_with_dated_attribution(lines: list[str]) -> bool:
    """Return whether the final `lines` are an attribution that a mail program wrote, rather than the sender."""
    attribution = " ".join(lines[len(lines) - _count_attribution_lines(lines) :])[:400]
    return bool(_ATTRIBUTION_START.match(attribution) and _DATED_ATTRIBUTION.match(attribution))


def remove_quoted_text(body: str) -> str:
    """Return what the sender wrote above, below and between the quotations in `body`, without the signature."""
    body = "\n" + _SIGNED_MESSAGE_HEADER.sub("", body)
    if match := _EARLIER_MESSAGE.search(body):
        body = body[: match.start()]
    raw_lines = _WRAPPED_ADDRESS.sub(r"\1", body).split("\n")
    lines: list[str] = []
    is_signature = is_quotation = False
    for index, raw_line in enumerate(raw_lines):
        line = raw_line.strip()
        if line.startswith(">") and not line.startswith((">:", ">.<", ">_<")):  # the exceptions are emoticons
            if not is_quotation:
                _remove_attribution(lines)
                lines.append("")
            is_signature, is_quotation = False, True
        elif raw_line in _SIGNATURE_MARKERS:
            is_signature = True
        elif not is_signature and not _DEVICE_SIGNATURE.fullmatch(line):
            lines.append(line)
            is_quotation = is_quotation and not line
            if line.endswith(":") and _ends_with_dated_attribution(lines):
                if not any(other.lstrip().startswith(">") for other in raw_lines[index : index + _LOOKAHEAD_LINES]):
                    _remove_attribution(lines)  # the earlier message follows without quote marks
                    break
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()
