"""Each reader of emo-read beside its bare library, and at ten times the size."""

import json
import mailbox
import re
import time
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from bench.corpus import CACHE_DIRECTORY, load_sentences, scale_count
from bench.report import Row
from bench.timing import measure_command, run_interleaved
from emotools.formats.options import ReadOptions
from emotools.formats.reader import read_records
from emotools.streams.source import Source
from tests.document_helpers import BUILDERS

START_TIME = datetime(2026, 1, 13)
PARAGRAPH_COUNT = 1000  # about a novel
MESSAGE_COUNT = 3000


def _format_messages(input_format: str, texts: list[str]) -> str:
    rows = [(index, START_TIME + timedelta(minutes=7 * index), text) for index, text in enumerate(texts)]
    if input_format in {"telegram", "json"}:
        messages = [
            {"id": index, "type": "message", "date": time.isoformat(), "from": "Ann", "text": text}
            for index, time, text in rows
        ]
        return json.dumps({"messages": messages}, indent=1)
    header, template = {
        "srt": ("", "{0}\n{1:%H:%M:%S},000 --> {1:%H:%M:%S},900\n<i>{2}</i>\n\n"),
        "vtt": ("WEBVTT\n\n", "{1:%H:%M:%S}.000 --> {1:%H:%M:%S}.900\n<v Ann>{2}\n\n"),
        "ass": ("[Script Info]\n[Events]\n", "Dialogue: 0,{1:%H:%M:%S}.00,{1:%H:%M:%S}.90,Default,Ann,0,0,0,,{2}\n"),
        "whatsapp": ("", "{1:%d/%m/%Y, %H:%M} - Ann: {2}\n"),
        "mbox": (
            "",
            "From ann@example.org {1:%c}\nFrom: Ann <ann@example.org>\nTo: bob@example.org\nSubject: Note {0}\n"
            "Date: {1:%a, %d %b %Y %T} +0100\nContent-Type: text/plain; charset=utf-8\n\n{2}\n\nBob wrote:\n> {2}\n\n",
        ),
    }[input_format]
    return header + "".join(template.format(*row) for row in rows)


def make_input(input_format: str, factor: int) -> Path:
    """Return a cached file in `input_format`, at `factor` times the base size."""
    count = factor * scale_count(PARAGRAPH_COUNT if input_format in BUILDERS else MESSAGE_COUNT)
    path = CACHE_DIRECTORY / f"reader-{count}.{input_format}"
    if not path.exists():
        sentences = [" ".join(text.split()) for text in load_sentences() if text.isascii()]
        sentences = [text for text in sentences if not text.startswith("From ")]  # mailbox would split there
        texts = [sentences[index % len(sentences)] for index in range(5 * count)]
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        if input_format in BUILDERS:
            paragraphs = [" ".join(texts[start : start + 5]) for start in range(0, len(texts), 5)]
            paragraphs[::40] = [f"Chapter {index + 1}" for index in range(len(paragraphs[::40]))]
            path.write_bytes(BUILDERS[input_format](paragraphs))
        else:
            path.write_text(_format_messages(input_format, texts[:count]))
    return path


def _extract_html(markup: bytes) -> str:
    import lxml.html

    return "\n\n".join(" ".join(node.text_content().split()) for node in lxml.html.fromstring(markup).iter("p", "h2"))


def iterate_bare_records(input_format: str, path: str) -> Iterator[Any]:
    """Yield the same kind of records from the library alone, with no detection, validation or clean-up."""
    match input_format:
        case "html":
            yield {"text": _extract_html(Path(path).read_bytes())}
        case "epub":
            with zipfile.ZipFile(path) as archive:
                parts = [archive.read(name) for name in archive.namelist() if name.endswith(".xhtml")]
            yield {"text": "\n\n".join(map(_extract_html, parts))}
        case "docx":
            import docx

            yield {"text": "\n\n".join(paragraph.text for paragraph in docx.Document(path).paragraphs)}
        case "pdf":
            import pypdfium2

            yield {"text": "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))}
        case "srt" | "vtt" | "ass":
            import pysubs2

            for cue in pysubs2.load(path, format_=input_format):
                yield {"start_seconds": cue.start / 1000, "end_seconds": cue.end / 1000, "text": cue.plaintext}
        case "mbox":
            for message in mailbox.mbox(path, create=False):
                sent, text = parsedate_to_datetime(message["date"]), message.get_payload(decode=True).decode()
                yield {
                    "time": sent.isoformat(),
                    "speaker": message["from"],
                    "subject": message["subject"],
                    "text": text,
                }
        case "whatsapp":  # no permissively licensed library was found, so this is one pattern and strptime
            for sent, speaker, text in re.findall(r"(?m)^(\S+, \S+) - ([^:]+): (.*)", Path(path).read_text()):
                yield {"time": datetime.strptime(sent, "%d/%m/%Y, %H:%M").isoformat(), "speaker": speaker, "text": text}
        case "telegram":
            for message in json.loads(Path(path).read_text())["messages"]:
                yield {"time": message["date"], "speaker": message["from"], "text": message["text"]}
        case "json":
            yield from json.loads(Path(path).read_text())["messages"]


def _measure_cpu_seconds(function: Callable[[], Iterator[Any]]) -> float:
    start = time.process_time()
    deque(function(), maxlen=0)
    return time.process_time() - start


def measure_format(input_format: str) -> Iterator[Row]:
    """Times are measured in this process, so they exclude imports; memory is that of the command."""
    paths = [str(make_input(input_format, factor)) for factor in (1, 10)]
    options = ReadOptions(records="messages" if input_format == "json" else None)
    small, large, bare = run_interleaved(
        lambda: _measure_cpu_seconds(lambda: read_records(Source(paths[0]), options)),
        lambda: _measure_cpu_seconds(lambda: read_records(Source(paths[1]), options)),
        lambda: _measure_cpu_seconds(lambda: map(json.dumps, iterate_bare_records(input_format, paths[1]))),
        run_count=3,
    )
    command = "emo-read" + " --records messages" * (input_format == "json")
    small_memory, large_memory = (measure_command(f"{command} {path}").peak_megabytes for path in paths)
    yield f"{input_format} over its bare library", f"{large / bare:.3g}x", f"{large:.3g} and {bare:.3g} s CPU"
    yield (
        f"{input_format} at ten times the size: time, memory",
        f"{large / small:.3g}x, {large_memory / small_memory:.3g}x",
        f"{large:.3g} and {small:.3g} s CPU, {large_memory:.0f} and {small_memory:.0f} MB",
    )


def measure_readers() -> Iterator[Row]:
    """Documents, subtitles, mail, chats and `--records`: cost over the bare library, and scaling."""
    for input_format in (*BUILDERS, "srt", "vtt", "ass", "mbox", "whatsapp", "telegram", "json"):
        yield from measure_format(input_format)
