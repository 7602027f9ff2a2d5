"""The options that commands share, so that each means the same everywhere."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from typer import Argument, Option

from emotools.records.fields import RequiredField
from emotools.records.projection import Projection
from emotools.validation import parse_names

Files = Annotated[list[str] | None, Argument(metavar="FILE", help="Input, plain or compressed [standard input].")]
OutputPath = Annotated[
    str | None,
    Option("-o", "--output", metavar="FILE", help="Write FILE atomically; compressed by its suffix."),
]
Field = Annotated[
    list[str] | None, Option("--field", metavar="PATH", help="The text, such as body or a.b.c; may be repeated [text].")
]
Lang = Annotated[str, Option("--lang", metavar="CODE", help="The language of the text.")]
Into = Annotated[str | None, Option("--into", metavar="KEY", help="Write this key, such as vad_anew, instead.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace keys that a record already has.")]
AllowMixedScorers = Annotated[
    bool, Option("--allow-mixed-scorers", help="Accept scores of different scorers (KEY_scorer) together.")
]
AllowEmpty = Annotated[bool, Option("--allow-empty", help="Let an input with no record replace a non-empty -o file.")]
By = Annotated[list[str] | None, Option("--by", metavar="PATH", help="Group by this field; may be repeated.")]
Pred = Annotated[
    list[str] | None,
    Option("--pred", metavar="KEY", help="The score to use; may be repeated [every vad, be and aam key]."),
]
PredScale = Annotated[str | None, Option("--scale", metavar="LO,HI", help="The scale of another tool's --pred.")]
Gold = Annotated[
    list[str] | None, Option("--gold", metavar="PATH", help="The field with the true values; may be repeated [gold].")
]
Dimensions = Annotated[
    list[str] | None,
    Option("--dimension", metavar="NAMES", help="Only these; also what a bare number measures [all; valence]."),
]
GoldScale = Annotated[
    str | None, Option("--gold-scale", metavar="LO,HI", help="The scale of the true values [-4,4; emotions 0,100].")
]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="Seed of the random steps.")]
LexiconScale = Annotated[str | None, Option("--scale", metavar="LO,HI", help="The scale of a lexicon file's ratings.")]
Summary = Annotated[
    str | None, Option("--summary", metavar="FILE", help="Write counts, time and a signature of the run to FILE.")
]
Jobs = Annotated[
    int | None, Option("-j", "--jobs", min=1, metavar="N", help="Processes [all usable cores, for a long job].")
]


@dataclass
class StreamOptions:
    """The input, output and process options of a command that reads records."""

    files: Files = None
    output: OutputPath = None
    allow_empty: AllowEmpty = False
    rejects: Annotated[
        str | None,
        Option("--rejects", metavar="FILE", help="Keep bad lines in FILE and continue, instead of stopping."),
    ] = None
    summary: Summary = None
    jobs: Jobs = None
    max_line_mib: Annotated[int, Option("--max-line-mib", min=1, metavar="N", help="Refuse longer lines.")] = 64


@dataclass
class OutputOptions:
    """For a command that reads no records."""

    output: OutputPath = None
    allow_empty: AllowEmpty = False
    summary: Summary = None
    jobs: Jobs = None

    def to_stream_options(self) -> StreamOptions:
        """Return these options with an empty input."""
        return StreamOptions([os.devnull], self.output, self.allow_empty, summary=self.summary, jobs=self.jobs)


@dataclass
class TextInput:
    """The options that select the text of each record."""

    field: Field = None
    line_format: Annotated[
        Literal["jsonl", "text"] | None,
        Option("--from", help="JSON lines, or one text a line [by the first character]."),
    ] = None

    @property
    def paths(self) -> list[str]:
        return self.field or ["text"]

    def get_required_fields(self, *, may_be_tokens: bool = False) -> list[RequiredField]:
        """Return the text fields. With `may_be_tokens`, `tokens` satisfies the default field too."""
        alternatives = ["tokens"] if may_be_tokens and not self.field else []
        return [RequiredField(path, *alternatives, hint="name it with --field") for path in self.paths]

    def build_projection(self, optional_keys: Sequence[str] = ()) -> Projection:
        """Return the projection for a command that reads only the text or tokens and `optional_keys`."""
        return Projection(dict.fromkeys(self.paths, str | None), optional_keys, ["tokens"])


def parse_list_option(
    values: Sequence[str] | str | None, allowed: Sequence[str] | None = None, option: str = ""
) -> list[str]:
    """Return the items of a repeatable, comma-separated `option`; in lower case if `allowed` lists the choices."""
    return parse_names(values, option, allowed)


def make_required_fields(paths: Sequence[str], option: str) -> list[RequiredField]:
    """Return a required field for each of `paths`, whose error names the flag `option`."""
    return [RequiredField(path, hint=f"check {option}") for path in paths]
