"""Declare a command from a function. Options that several commands share are declared once, as dataclasses."""

import dataclasses
import inspect
import os
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer
import typer.main

from emotools.cli.parsing import ValidatingCommand, ValidatingGroup
from emotools.errors import EmotoolsError, UsageError

_FLAG_BY_PARAMETER = {"metrics": "--metric", "input_format": "--from"}


_VERSION_PARAMETER = inspect.Parameter(
    "version",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--version", help="Show the version.")],
)


def _flatten_option_groups(function: Callable[..., None]) -> Callable[..., None]:
    """Return a wrapper for typer in which each dataclass parameter of `function` is replaced by its fields."""
    groups: dict[str, Any] = {}
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
        else:
            parameters.append(parameter)
    for group in groups.values():
        parameters += inspect.signature(group).parameters.values()
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in (*parameters, _VERSION_PARAMETER)
    ]

    def call_function(version: bool, **values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        function(**values)

    call_function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call_function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call_function


def translate_parameter_names(message: str, command: Any) -> str:
    """Replace each `name` or `name=value` in a library's `message` by the flag of `command`, if it has one."""
    commands = (command, *getattr(command, "commands", {}).values())
    flags = {flag for each in commands for parameter in each.params for flag in parameter.opts}

    def replace_match(match: re.Match[str]) -> str:
        flag = _FLAG_BY_PARAMETER.get(match[1], f"--{match[1].replace('_', '-')}")
        return f"{flag} {match[2] or ''}".rstrip() if flag in flags else match[0]

    return re.sub(r"`(\w+)(?:=([^`]+))?`", replace_match, message)


class App:
    """One program. `manual` is the text of its man page; its first line and its examples also serve `--help`.

    Paragraphs of the manual are prose, a heading such as "NOTES", or examples, which start with "$ ".
    """

    def __init__(self, manual: str | None) -> None:
        self.paragraphs = inspect.cleandoc(manual or "").split("\n\n")
        self.summary = self.paragraphs[0]
        self._functions: dict[str, Callable[..., None]] = {}

    def command[Function: Callable[..., None]](self, function: Function) -> Function:
        """Register the program's function, or, where there are several, the subcommand of its name."""
        self._functions[function.__name__.rstrip("_")] = function
        return function

    def build(self, name: str) -> Any:
        """Return the typer command, or the group of subcommands, of the program `name`."""
        examples = [line for text in self.paragraphs if text.startswith("$ ") for line in text.splitlines()]
        epilog = "\b\nExamples:\n" + "\n".join(f"  {line}" for line in examples) + f"\n\nMore: man {name}"
        description = "\n\n".join(self.paragraphs[:2])
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
        app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=settings)
        if len(self._functions) > 1:
            app.callback(cls=ValidatingGroup, help=description, epilog=epilog)(_flatten_option_groups(lambda: None))
        for subcommand, function in self._functions.items():
            text = inspect.getdoc(function) if len(self._functions) > 1 else description
            app.command(subcommand, cls=ValidatingCommand, help=text, epilog=epilog, context_settings=settings)(
                _flatten_option_groups(function)
            )
        return typer.main.get_command(app)

    def run(self, name: str, arguments: list[str]) -> None:
        """Run the program `name`. Errors are raised with flags instead of parameter names."""
        if f"_{name.upper().replace('-', '_')}_COMPLETE" in os.environ:
            from typer.completion import completion_init  # type: ignore[attr-defined]

            completion_init()
        command = self.build(name)
        try:
            command.main(arguments, name, standalone_mode=False)
        except EmotoolsError as error:
            raise type(error)(translate_parameter_names(str(error), command)) from None
        except Exception as error:
            # typer does not export the class of its usage errors.
            if not hasattr(error, "format_message"):
                raise
            raise UsageError(f"{' '.join(error.format_message().split()).rstrip('.')}; see {name} --help") from None
