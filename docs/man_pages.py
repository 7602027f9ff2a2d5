"""Generate the man pages from the commands' docstrings and options: `make man`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from emotools.cli import COMMANDS
from emotools.cli.commands.overview import load_app
from emotools.version import __version__

DATE = "2027-01-09"
INPUT_AND_OUTPUT = """\
Input is FILE or standard input, plain or compressed with gzip, bzip2, xz or zstd. The command stops at a bad line,
unless --rejects is given. A file named by -o is replaced whole or not at all. The output is the same for any -j.
An input with no record does not replace a non-empty file, unless --allow-empty is given. If a command fails or is
killed while writing to a pipe, its output ends with a line that makes every later command fail too. Output that another
program truncates cannot always be detected, so use `set -o pipefail` in scripts."""
EXIT_STATUS = (
    "0 on success, 1 for bad data or a failure to read or write, 2 for bad usage, and 128 plus its number on a signal."
)


def _escape_roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = re.sub(r"`([^`]+)`", r"\\fB\1\\fR", text)
    return r"\&" + text if text.startswith(".") else text


def _format_prose(paragraph: str) -> Iterator[str]:
    """Yield roff source lines of under 80 characters, starting each sentence on a new line."""
    for sentence in re.split(r"(?<=[.?]) (?=[A-Z`-])", " ".join(paragraph.split())):
        yield from map(str.strip, re.findall(r"\S.{0,72}(?: |$)|\S+ ?", _escape_roff(sentence)))


def _format_paragraphs(paragraphs: list[str]) -> Iterator[str]:
    is_first = True
    for paragraph in paragraphs:
        is_heading = paragraph.isupper()
        yield from [f".SH {paragraph}"] if is_heading else [*[".PP"] * (not is_first), *_format_prose(paragraph)]
        is_first = is_heading


def _is_option(parameter: Any) -> bool:
    return bool(parameter.opts[0].startswith("-"))


def _format_options(command: Any) -> Iterator[str]:
    for parameter in command.params:
        names = ", ".join(rf"\fB{_escape_roff(name)}\fR" for name in sorted(parameter.opts, key=len))
        choices = parameter.type_descriptor.choices
        value = "" if getattr(parameter, "is_flag", False) else parameter.metavar or "|".join(choices or ())
        default = f" [{parameter.default}]" if value and parameter.default not in (None, "") else ""
        yield ".TP"
        yield f"{names * _is_option(parameter)} ".lstrip() + (rf"\fI{_escape_roff(value)}\fR" if value else "\\&")
        yield from _format_prose(parameter.help.removesuffix(".") + default + ".")


def render_page(command: str) -> str:
    """Return the roff source of the man page of `command`, a name in COMMANDS or "overview"."""
    name, app = "emo" if command == "overview" else f"emo-{command}", load_app(command)
    root_command = app.build(name)
    commands_by_invocation = {
        f"{name} {subcommand_name}": subcommand
        for subcommand_name, subcommand in getattr(root_command, "commands", {}).items()
    } or {name: root_command}
    lines = [f'.TH {name.upper()} 1 {DATE} "emotools {__version__}" "emotools manual"', ".SH NAME"]
    lines += [rf"{_escape_roff(name)} \- {_escape_roff(app.summary[0].lower() + app.summary[1:-1])}", ".SH SYNOPSIS"]
    for index, (invocation, invoked_command) in enumerate(commands_by_invocation.items()):
        arguments = [
            parameter.metavar.replace("FILE", "[FILE...]") if parameter.name == "files" else parameter.metavar
            for parameter in invoked_command.params
            if not _is_option(parameter)
        ]
        lines += [*[".br"] * bool(index), rf"\fB{_escape_roff(invocation)}\fR [OPTIONS] {' '.join(arguments)}".rstrip()]
    prose = [paragraph for paragraph in app.paragraphs[1:] if not paragraph.startswith("$ ")]
    lines += [".SH DESCRIPTION", *_format_paragraphs(prose), ".SH OPTIONS"]
    for invocation, invoked_command in commands_by_invocation.items():
        lines += (
            [f".SS {_escape_roff(invocation)}", *_format_prose(invoked_command.help)]
            if len(commands_by_invocation) > 1
            else []
        )
        lines += _format_options(invoked_command)
    examples = [line for paragraph in app.paragraphs if paragraph.startswith("$ ") for line in paragraph.splitlines()]
    lines += [
        ".SH EXAMPLES",
        "The files are those in the examples directory of the source.",
        ".PP",
        ".nf",
        *map(_escape_roff, examples),
        ".fi",
    ]
    lines += [
        ".SH INPUT AND OUTPUT",
        *_format_prose(INPUT_AND_OUTPUT),
        ".SH EXIT STATUS",
        *_format_prose(EXIT_STATUS),
        ".SH SEE ALSO",
    ]
    related_pages = [f"emo-{related_page}" for related_page in COMMANDS] if command == "overview" else ["emo"]
    lines += [
        f".BR {_escape_roff(related_page)} (1){',' * (related_page != related_pages[-1])}"
        for related_page in related_pages
    ]
    return "\n".join(lines) + "\n"


def render_pages() -> dict[Path, str]:
    """Return the roff source of every man page by its path."""
    names = {"overview": "emo"} | {command: f"emo-{command}" for command in COMMANDS}
    return {Path(__file__).parent.parent / "man" / f"{name}.1": render_page(command) for command, name in names.items()}


if __name__ == "__main__":
    for path, text in render_pages().items():
        path.write_text(text, encoding="utf-8")
