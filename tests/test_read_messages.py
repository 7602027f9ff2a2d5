"""Subtitles, mail and chats."""

import json
from email.message import EmailMessage

import pytest

from emotools.errors import DataError
from tests.cli_helpers import get_error_message, get_json_records, write_file
from tests.document_helpers import make_zip
from tests.read_helpers import read_column, read_content

SRT = "1\n00:00:01,000 --> 00:00:02,500\n{\\an8}<i>Très déçu,</i>\nla chambre était sale\n\n"
SRT += "2\n01:00:03,000 --> 01:00:04,000\n42\n"
CHAT = """25/01/2027, 09:00 - Messages and calls are end-to-end encrypted.
25/01/2027, 09:05 - Ann: I love it
so much: really
25/01/2027, 09:06 - Bob: <Media omitted>
02/02/2027, 21:00 - Bob: I hate it
"""
ENVELOPE = "From ann@example.org Mon Jan 25 09:05:00 2027\n"
HEADERS = "From: Ann <ann@example.org>\nDate: Mon, 25 Jan 2027 09:05:00 +0100\nSubject: Hi\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["film.srt", "film.txt"])
def test_srt(encoding, name):
    assert read_content(SRT.replace("\n", "\r\n").encode(encoding), name) == [
        {"start_seconds": 1, "end_seconds": 2.5, "text": "Très déçu, la chambre était sale"},
        {"start_seconds": 3603, "end_seconds": 3604, "text": "42"},
    ]


def test_double_spaced_srt():
    content = SRT.replace("42", "Bye").replace("\n", "\r\r\n")
    assert read_column(content, name="a.srt") == ["Très déçu, la chambre était sale", "Bye"]


def test_vtt_voices_comments_and_identifiers():
    content = (
        "WEBVTT\n\nSTYLE\n::cue {}\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
        "<v.loud Ann Lee>Me &amp; <b>you</b>\n\n"
        "NOTE a comment\nof two lines\n\na1-2\n00:03.000 --> 00:04.000\n<v Ann Lee>Yes</v>\n<v Bob>No</v>\n\n"
        "00:05.000 --> 00:06.000\nFrom 00:01.000 to 00:02.000\n"
    )
    assert [(cue["speaker"], cue["text"]) for cue in read_content(content, "a.vtt")] == [
        ("Ann Lee", "Me & you"),
        ("Ann Lee", "Yes"),
        ("Bob", "No"),
        (None, "From 00:01.000 to 00:02.000"),
    ]


def test_rolling_captions_are_not_repeated():
    content = (
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \nso<00:00:00.500><c> very</c><00:00:01.000><c> glad</c>\n\n"
        "00:02.000 --> 00:02.010\nso very glad\n \n\n"
        "00:02.010 --> 00:04.000\nso very glad\nto<00:00:03.000><c> go</c>\n"
    )
    assert read_column(content, name="a.vtt") == ["so very glad", "to go"]


def test_rolling_captions_converted_to_srt_are_not_repeated():
    content = (
        "1\n00:00:00,000 --> 00:00:02,000\n \nso glad\n\n2\n00:00:02,000 --> 00:00:02,010\nso glad\n \n\n"
        "3\n00:00:02,010 --> 00:00:04,000\nso glad\nto go\n"
    )
    assert read_column(content, name="a.srt") == ["so glad", "to go"]


def test_ass():
    content = (
        "[Script Info]\n\n[Events]\nComment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,A note\n"
        "Dialogue: 0,0:00:01.00,0:00:02.50,Default,Ann,0,0,0,,{\\pos(1,2)\\i1}Well,\\Nhello\n"
        "Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\\p1}m 0 0 l 1 1\n"
    )
    assert read_content(content, "a") == [
        {"start_seconds": 1, "end_seconds": 2.5, "speaker": "Ann", "text": "Well, hello"}
    ]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (SRT + "\n3\n", "a.srt"),
        (SRT + "\n3\n01:00:0", "a.srt"),
        (SRT.replace("01:00:04,000", "01:0"), "a.srt"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHi\n\n00:03.0", "a.vtt"),
        ("[Script Info]\n[Events]\nDialogue: 0,0:00:01.00,0:00", "a.ass"),
        (f"{ENVELOPE}{HEADERS}\nHello th", "a.mbox"),
        (f"{HEADERS}Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello\n", "a.eml"),
        (HEADERS, "a.eml"),
        (CHAT + "03/02/2027, 1", "chat.txt"),
        ('{"name": "A", "type": "personal_chat", "id": 1, "messages": [{"date": "2027", "text": "a"}', "a.json"),
    ],
    ids=range(10),
)
def test_truncated_file_is_an_error(content, name):
    with pytest.raises(DataError, match=f"{name}:.*truncated"):
        read_content(content, name)


def test_whole_joins_the_cues():
    assert read_column(SRT, name="a.srt", whole=True) == ["Très déçu, la chambre était sale\n\n42"]


def test_mail_with_encoded_headers_and_an_attachment():
    message = EmailMessage()
    message["From"], message["Subject"] = '"Müller, Zoë" <Zoe@example.org>', "Schöne Grüße aus Köln, " * 4 + "Zoë"
    message["Date"] = "Mon, 25 Jan 2027 09:05:00 +0100"
    message.set_content("Très déçu", charset="iso-8859-1", cte="quoted-printable")
    message.add_alternative("<p>Other</p>", subtype="html")
    message.add_attachment("Not the body", filename="a.txt")
    assert read_content(bytes(message), "no_suffix") == [
        {
            "time": "2027-01-25T09:05:00+01:00",
            "speaker": "Müller, Zoë",
            "address": "zoe@example.org",
            "subject": message["Subject"],
            "text": "Très déçu",
        }
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Great!\n\nOn Mon, Jan 25, 2027 at 9:00 AM Bob <\nbob@example.org> wrote:\n\n> Awful\n", "Great!"),
        ("Am 25.01.27 um 09:00 schrieb Bob:\n> Awful\n\nGreat!\n\n> Bad\nFine.\n", "Great!\n\nFine."),
        ("Great!\n\n-----Original Message-----\nFrom: Bob\n\nAwful\n", "Great!"),
        ("Great!\n________________\nVon: Bob\nGesendet: Montag\nAn: Ann\n\nAwful\n", "Great!"),
        ("Great!\n\nOn 25 Jan 2027, Bob wrote:\nAwful\n", "Great!"),
        ("Great!\n-- \nAnn, Head of Complaints\n", "Great!"),
        ("Great!\n\nSent from my iPhone\n", "Great!"),
        ("My answers:\n> Awful?\nNo.\n", "My answers:\n\nNo."),
        ("> Awful\n", None),
        ("Great!\n\nOn Jan 25, 2027, at 9:00, Bob\n<bob@example.org>\nwrote:\n\n> Awful\n", "Great!"),
        ("Great!\n\nman. 25. jan. 2027 kl. 09:00 skrev Bob <bob@example.org\n>:\n\n> Awful\n", "Great!"),
        ("Great!\n\nEm 25 de janeiro de 2027, Bob (\nbob@example.org) escreveu:\n\nAwful\n", "Great!"),
        ("Great!\n\n2027-01-25 9:00 GMT+01:00 Bob <bob@example.org>:\n\nAwful\n", "Great!"),
        ("Great!\n\n---- On Mon, 25 Jan 2027 bob@example.org wrote ----\n\nAwful\n", "Great!"),
        ("Great!\n\n----------\nFrom: Bob\n<bob@example.org>\nSent: Monday\nTo: Ann\n\nAwful\n", "Great!"),
        ("Great!\n\n De : Bob\n À : Ann\n Envoyé le : lundi\n\nAwful\n", "Great!"),
        ("Great!\n-------------- next part --------------\nAn HTML attachment was scrubbed...\n", "Great!"),
        ("Great!\n__________\nusers mailing list\nusers@example.org\n", "Great!"),
        ("On 5 May 2027 tell bob@example.org:\nGreat!\n", "On 5 May 2027 tell bob@example.org:\nGreat!"),
        ("-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA1\n\nGreat!\n-----BEGIN PGP SIGNATURE-----\n\niD8\n", "Great!"),
        ("Great!\n\nDate: Monday\nSubject: Hi\nFrom: bob@example.org\nTo: Ann\n\nAwful\n", "Great!"),
    ],
    ids=range(21),
)
def test_quoted_replies_and_signatures_are_removed(body, expected):
    assert read_column(f"{HEADERS}\n{body}", name="a.eml") == [expected]


@pytest.mark.parametrize(
    ("encoding", "declared"), [("koi8-r", "koi8-r"), ("utf-8", "iso-8859-1"), ("iso-2022-jp",) * 2]
)
def test_mail_body_encodings(encoding, declared):
    content = f"{HEADERS}Content-Type: text/plain; charset={declared}\n\nХорошо\n"
    assert read_column(content.encode(encoding), name="a.eml") == ["Хорошо"]


def test_raw_header_has_the_charset_of_the_body():
    content = "From: Анна <a@example.org>\nContent-Type: text/plain; charset=koi8-r\n\nHi\n"
    assert read_column(content.encode("koi8-r"), "speaker", "a.eml") == ["Анна"]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_mbox_line_ends(line_end):
    assert read_column(f"{ENVELOPE}{HEADERS}\nHi\n\n".replace("\n", line_end) * 2, name="a.mbox") == ["Hi", "Hi"]


def test_unclosed_multipart_inside_an_mbox_is_read():
    first = f"{ENVELOPE}{HEADERS}Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello\n\n"
    assert read_column(f"{first}{ENVELOPE}{HEADERS}\nBye\n", name="a.mbox") == ["Hello", "Bye"]


def test_mail_is_detected_where_its_sender_follows_long_headers():
    content = "Return-Path: <ann@example.org>\n" + "X-Filter: passed\n" * 2000 + f"{HEADERS}\nHi\n"
    assert read_column(content, name="no_suffix") == ["Hi"]


def test_html_only_mail():
    body = '<div>Great!</div><div class="gmail_attr">On Monday Bob wrote:</div><blockquote><p>Awful</p></blockquote>Bye'
    assert read_column(f"{HEADERS}Content-Type: text/html\n\n{body}", name="a.eml") == ["Great!\n\nBye"]


def test_flowed_mail():
    content = f"{HEADERS}Content-Type: text/plain; format=flowed; delsp=yes\n\nSo won \nderful  \ntoday\nBye\n"
    assert read_column(content, name="a.eml") == ["So wonderful today\nBye"]


def test_mbox_with_mixed_encodings_and_from_lines():
    first = f"{ENVELOPE}{HEADERS}\nHi\n\nFrom now on, joy\n>From me\n\n".encode()
    second = f"{ENVELOPE}{HEADERS}Content-Type: text/plain; charset=koi8-r\n\nХорошо\n\n".encode("koi8-r")
    assert read_column((first + second) * 2000, name="Inbox") == ["Hi\n\nFrom now on, joy\nFrom me", "Хорошо"] * 2000


def test_chat_pipeline_needs_no_option():
    write_file("chat.txt", CHAT)
    rows = get_json_records("emo-read chat.txt | emo-vad | emo-stats --by speaker --time time --every month")
    assert {(row["speaker"], row["period"], row["vad"]["valence"] > 0) for row in rows if row["vad"]} == {
        ("Ann", "2027-01", True),
        ("Bob", "2027-02", False),
    }


@pytest.mark.parametrize("content", [CHAT, make_zip({"notes.txt": "Hi", "WhatsApp Chat.txt": CHAT})], ids=type)
def test_whatsapp_messages(content):
    assert read_content(content, "export") == [
        {"time": "2027-01-25T09:00:00", "speaker": None, "text": None},
        {"time": "2027-01-25T09:05:00", "speaker": "Ann", "text": "I love it\nso much: really"},
        {"time": "2027-01-25T09:06:00", "speaker": "Bob", "text": None},
        {"time": "2027-02-02T21:00:00", "speaker": "Bob", "text": "I hate it"},
    ]


@pytest.mark.parametrize(
    "prefix",
    [
        "1/25/27, 9:05\u202fPM - ",
        "[1/25/27, 9:05:00\u202fPM] ",
        "[25.01.27, 21:05:00] ",
        "25/1/2027 9:05\xa0p.\xa0m. - ",
        "2027-01-25, 9:05 p.m. - ",
        "25-01-2027 21:05 - ",
        "25/01/2027,\xa021:05\xa0-\xa0",
        "25/01/27 21.05 - ",
        "25.1.2027 klo 21.05 - ",
        "25/01/2027 à 21:05 - ",
        "25.01.27, 9:05 abends - ",
        "2027/1/25 晚上9:05 - ",
        "2027. 1. 25. 오후 9:05 - ",
        "٢٥\u200f/١\u200f/٢٠٢٧، ٩:٠٥ م - ",
        "[25/1/2570 21:05:00] ",
        "21:05, 25/01/2027 - ",
    ],
)
def test_whatsapp_locales(prefix):
    assert read_content(f"{prefix}Ann: Hi\r\n", "a.txt") == [
        {"time": "2027-01-25T21:05:00", "speaker": "Ann", "text": "Hi"}
    ]


def test_whatsapp_midnight_and_noon():
    times = read_column("1/25/27, 12:05 AM - A: x\n1/25/27, 12:05 PM - A: x\n", "time", "a.txt")
    assert times == ["2027-01-25T00:05:00", "2027-01-25T12:05:00"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("25.01.27, 09:05 - Ann: <Medien ausgeschlossen>", ("Ann", None)),
        ("25.01.27, 09:05 - Ann: Diese Nachricht wurde gelöscht.", ("Ann", None)),
        ("25.01.27, 09:05 - Ann: IMG-20270125-WA0001.jpg (Datei angehängt)\nSchön", ("Ann", "Schön")),
        ("25.01.27, 09:05 - Ann: Fine <This message was edited>", ("Ann", "Fine")),
        ("25.01.27, 09:05 - Ann: This message was deleted by admin Bob", ("Ann", None)),
        ("25.01.27, 09:05 - Ann: Wachten op dit bericht. Dit kan even duren.", ("Ann", None)),
        ("25.01.27, 09:05 - Ann: Live-Standort wird geteilt.", ("Ann", None)),
        ("25.01.27, 09:05 - Ann: PEILING:\nPizza?\nOPTIE: Ja (1 stem)", ("Ann", None)),
        ("\u200e[25.01.27, 09:05:00] Ann: a.pdf • 3 pages document omitted", ("Ann", None)),
        ("25.01.27, 09:05 - Ann: <3 you >", ("Ann", "<3 you >")),
        ("25.01.27, 09:05 - Ann: See example.org (so funny)", ("Ann", "See example.org (so funny)")),
        ('25.01.27, 09:05 - Ann changed the subject to "Plan: B"', (None, None)),
        ("[25.01.27, 09:05:00] Family: \u200eAnn hat die Gruppe erstellt.", (None, None)),
        ("\u200e[25.01.27, 09:05:00] ~\u202fAnn: \u200eBild weggelassen", ("Ann", None)),
        ("\u200e[25.01.27, 09:05:00] Ann: Lovely \u200e<attached: 1.jpg>", ("Ann", "Lovely")),
        ("\u200e[25.01.27, 09:05:00] Ann: a.pdf • \u200e3 pages \u200edocument omitted", ("Ann", None)),
        ("[25.01.27, 09:05:00] \u202a+1\xa0555\u202c: Hi", ("+1 555", "Hi")),
    ],
)
def test_what_whatsapp_wrote_has_null_text(line, expected):
    record = read_content(f"{line}\n{line.partition('Ann')[0]}Bob: Hi\n" if "changed" in line else line, "a.txt")[0]
    assert (record["speaker"], record["text"]) == expected


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["01/02/27"] * 3000 + ["13/02/27"], "2027-02-01"),
        (["01/02/27", "02/13/27"], "2027-01-02"),
        (["11/01/27", "12/01/27", "01/02/27"], "2027-01-11"),
    ],
    ids=["day", "month", "chronology"],
)
def test_date_order_is_decided_from_the_whole_chat(dates, expected):
    assert read_column("".join(f"{date}, 09:05 - A: x\n" for date in dates), "time", "a.txt")[0][:10] == expected


def test_ambiguous_date_order_is_asked_for():
    assert "--date-order dmy or --date-order mdy" in get_error_message("emo-read", "03/04/27, 09:05 - A: x\n")


def test_date_order_option():
    assert read_column("03/04/27, 09:05 - A: x\n", "time", "a.txt", date_order="mdy") == ["2027-03-04T09:05:00"]


@pytest.mark.parametrize(
    "content",
    [
        "[2027-01-25 09:05:00] app.INFO: started\n[2027-01-25 09:05:01] app.ERROR: failed\n",
        "2027-01-25 09:05:00 - server: started\n",
        "25/01/2027 09:05 - woke up happy\n25/01/2027 10:00 - went out\n",
        "From: Ann\nTo: Bob\nDate: Monday\nWe are glad.\n",
        "From here to there\nNote: it rained\n",
        "<p> is a tag\n",
        "<html> is a tag\nand so on\n",
        "[Script Info] is a section\n",
        "From Ann at 9:05 today\nNote: it rained\n",
        "25/01/2027 09:05 - end-to-end tests pass\n25/01/2027 10:00 - details omitted\n",
        "25/01/2027 09:05 - Mood: happy\n25/01/2027 10:00 - went out\n",
        "1\nThe first thing\n",
    ],
)
def test_similar_plain_text_stays_lines(content):
    assert read_column(content, name="a.txt") == content.splitlines()


TELEGRAM_CHAT = {
    "name": "Family",
    "type": "private_group",
    "id": 1,
    "messages": [
        {"type": "service", "date": "2027-01-25T09:00:00", "actor": "Ann", "action": "create_group", "text": ""},
        {"type": "message", "date": "2027-01-25T09:05:00", "from": "Bob", "text": ["So ", {"text": "glad"}, "!"]},
        {"type": "message", "date": "2027-01-25T09:06:00", "from": None, "from_id": "user7", "text": ""},
    ],
}
TELEGRAM_RECORDS = [
    {"time": "2027-01-25T09:00:00", "speaker": "Ann", "text": None},
    {"time": "2027-01-25T09:05:00", "speaker": "Bob", "text": "So glad!"},
    {"time": "2027-01-25T09:06:00", "speaker": "user7", "text": None},
]


@pytest.mark.parametrize("sort_keys", [False, True])
def test_telegram_chat(sort_keys):
    assert read_content(json.dumps(TELEGRAM_CHAT, indent=1, sort_keys=sort_keys), "result.json") == TELEGRAM_RECORDS


def test_telegram_account():
    account = {
        "about": "Here is the data you requested.",
        "contacts": {"list": [{}]},
        "chats": {"list": [TELEGRAM_CHAT]},
    }
    assert read_content(json.dumps(account), "a.json") == [record | {"chat": "Family"} for record in TELEGRAM_RECORDS]
