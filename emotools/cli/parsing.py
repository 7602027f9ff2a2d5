"""Convert and validate command-line values. typer's own conversion imports pydantic, which takes 85 ms."""

from contextlib import suppress
from typing import Any

from typer.core import TyperCommand, TyperGroup

from emotools.cli.launch import ProcessState
from emotools.errors import UsageError, quote_value
from emotools.validation import validate_choice, validate_number
from emotools.version import __version__


def _get_label(parameter: Any) -> str:
    """Return the long flag of an option, or the metavariable of an argument."""
    flag: str = max(parameter.opts, key=len)
    return flag if flag.startswith("-") else parameter.metavar or flag.upper()


def _convert_item(parameter: Any, raw_value: Any) -> Any:
    item_type, choices = parameter.type_descriptor.item_type, parameter.type_descriptor.choices
    if choices:
        validate_choice(raw_value, _get_label(parameter), choices)
    if choices or item_type in (str, bool):
        return raw_value
    if item_type not in (int, float):
        raise TypeError(f"{_get_label(parameter)} has the unsupported type {item_type}")
    number = raw_value
    with suppress(ValueError):  # validate_number reports a value that remains a string
        number = item_type(raw_value)
    validate_number(number, _get_label(parameter), parameter.min, parameter.max, is_integer=item_type is int)
    return number


def _convert_value(parameter: Any, raw_value: Any, command_path: str) -> Any:
    if raw_value is None or raw_value == ():
        if parameter.required:
            raise UsageError(f"{_get_label(parameter)} is required; see {command_path} --help")
        return parameter.default
    if isinstance(raw_value, list | tuple):
        return [_convert_item(parameter, item) for item in raw_value]
    return _convert_item(parameter, raw_value)


class ValidatingCommand(TyperCommand):
    """Supports str, int, float, flags, choices and lists, with `min` and `max`; not callbacks or `envvar`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Store the converted values of `args` in `ctx.params`, and return the extra arguments."""
        if ctx.resilient_parsing:  # shell completion
            return super().parse_args(ctx, args)
        raw_values, extra_arguments, _ = self.make_parser(ctx).parse_args(args)
        if raw_values.get("help") or raw_values.get("version"):
            print(f"{ProcessState.name} (emotools) {__version__}" if raw_values.get("version") else ctx.get_help())
            ctx.exit()
        if extra_arguments and not ctx.allow_extra_args:
            raise UsageError(f"unexpected argument {quote_value(extra_arguments[0])}; see {ctx.command_path} --help")
        for parameter in self.params:
            ctx.params[parameter.name] = _convert_value(parameter, raw_values.get(parameter.name), ctx.command_path)
        ctx.args = extra_arguments
        return extra_arguments


class ValidatingGroup(TyperGroup, ValidatingCommand):
    """A command with subcommands. `TyperGroup.parse_args` reaches `ValidatingCommand.parse_args` through super()."""
