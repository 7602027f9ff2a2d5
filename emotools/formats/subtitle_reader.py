"""Read the cues of SRT, WebVTT and ASS subtitles through pysubs2."""

import html
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from emotools.errors import DataError, import_extra
from emotools.records.batch import Record

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)[.,:](\d{1,3})"
_CUE_START = r"[ \t]*+\d[\d:.,]*+[ \t]*+-->"
# pysubs2 takes any line with two times for a cue, and leaves identifiers and comments in the text of the cue before.
_CUE_TIME = re.compile(rf"(?:^[ \t]*+(?=\S++[ \t]*+-->|\S+-->)|-->[ \t]*+){_TIME}")
_CUE_NUMBER = re.compile(rf"\n\ufeff?\d++[ \t]*+(?=\n\n?{_CUE_START})")
_VTT_METADATA = re.compile(rf"\n[ \t]*+\n(?:(?:NOTE|STYLE|REGION)\b.*+(?:\n.++)*+|(?!.*-->).++(?=\n{_CUE_START}))")
_INVALID_CUE = re.compile(
    rf"\n(?:(?={_CUE_START})|\n\d++\n(?=\d++:\d))(?![ \t]*+{_TIME}[ \t]*+-->[ \t]*+{_TIME})(?=(?P<line>.*))"
)
_TRUNCATED_END = re.compile(r"(?:\n\n\d+(?:\n[\d:,. >-]*)?\s*|\n\n[\d:,. -]+|-->.*)\Z")
_STYLING = re.compile(r"</?[a-zA-Z][^<>]*>|<\d[\d:.]*>|\{(?:\\|[a-zA-Z]:)[^{}]*\}")
_RUBY_TEXT = re.compile(r"<rt>[^<]*")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_DRAWING = re.compile(r"\\p[1-9]")

type _Cue = tuple[int, int, str | None, str]  # the start and end in milliseconds, the speaker and the text


def _parse_timed_text(text: str, name: str, pysubs2: Any, *, is_vtt: bool) -> Iterator[_Cue]:
    class StrictFormat(pysubs2.formats.subrip.SubripFormat):  # type: ignore[misc]
        TIMESTAMP = _CUE_TIME

        @staticmethod
        def timestamp_to_ms(groups: Sequence[str]) -> int:
            hours, minutes, seconds, fraction = groups
            return ((int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(fraction.ljust(3, "0"))

    if match := _INVALID_CUE.search("\n" + text):
        line = text.count("\n", 0, match.end() - 1) + 1
        raise DataError(f'{name}:{line}: the times "{match["line"][:60]}" are truncated or invalid')
    if _TRUNCATED_END.search(text[-200:]):
        raise DataError(f"{name}: the file is truncated in its last cue; get a new copy")
    text = _VTT_METADATA.sub("\n", text) if is_vtt else _CUE_NUMBER.sub("\n", text)
    subtitles = pysubs2.SSAFile()
    StrictFormat.from_file(subtitles, io.StringIO(text), "srt", keep_html_tags=True)
    # YouTube's automatic captions repeat each line in later cues, of which every second lasts 10 ms, in SRT too.
    has_rolling_lines = "><c>" in text or 4 * sum(event.duration == 10 for event in subtitles) > len(subtitles)
    last_line = None
    for event in subtitles:
        parts = [event.text]
        if "<" in event.text:
            parts = _VOICE.split(_RUBY_TEXT.sub("", event.text))
        voices = list(zip([None, *parts[1::2]], parts[::2], strict=True))
        for speaker, content in [voice for voice in voices if voice[0] or voice[1].strip()] or voices:
            content = _STYLING.sub("", content) if "<" in content or "{" in content else content
            if has_rolling_lines:
                lines = [line.strip() for line in content.split(r"\N") if line.strip()]
                content = " ".join(lines[lines[:1] == [last_line] :])
                last_line = lines[-1] if lines else last_line
                if not content:
                    continue
            content = html.unescape(content.replace(r"\N", " ").replace(r"\h", " "))
            if speaker or content.strip() or len(voices) == 1:
                yield event.start, event.end, speaker and html.unescape(speaker).strip(), content


def _parse_substation(text: str, name: str, pysubs2: Any) -> Iterator[_Cue]:
    for match in re.finditer(r"\nDialogue:(?!(?:[^,\n]*+,){9})", text):
        raise DataError(f"{name}:{text.count('\n', 0, match.end()) + 1}: the cue is truncated: it lacks fields")
    try:
        subtitles = pysubs2.SSAFile.from_string(text, "ssa" if "[V4 Styles]" in text else "ass")
    except (pysubs2.Pysubs2Error, ValueError, TypeError) as error:
        raise DataError(f"{name}: the subtitles are corrupt ({error})") from error
    for event in sorted(subtitles, key=lambda event: event.start):  # editors group the lines by style
        if not (event.is_comment or (_DRAWING.search(event.text) and event.is_drawing)):
            yield event.start, event.end, event.name.strip(), event.plaintext


def read_subtitles(text: str, name: str, input_format: str) -> Iterator[Record]:
    """Yield a record for each cue of `text`, or for each voice of a cue that has several.

    `input_format` is "srt", "vtt" or "ass". Records have `speaker` if any cue names one. `name` is for errors.
    """
    pysubs2 = import_extra("pysubs2", "documents")
    with warnings.catch_warnings(action="ignore"):  # about styles, and times that are validated here
        if input_format == "ass":
            cues = list(_parse_substation(text, name, pysubs2))
        else:
            cues = list(_parse_timed_text(text, name, pysubs2, is_vtt=text.lstrip().startswith("WEBVTT")))
    if not cues:
        raise DataError(f"{name}: no {input_format} cue was found; name the format with `input_format`")
    has_speakers = any(cue[2] for cue in cues)
    for start, end, speaker, content in cues:
        record: Record = {"start_seconds": start / 1000, "end_seconds": end / 1000}
        if has_speakers:
            record["speaker"] = speaker or None
        record["text"] = " ".join(content.split()) or None
        yield record
