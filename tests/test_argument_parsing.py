from typing import Annotated, Literal

import pytest
from typer import Argument, Option

from emotools.cli.app import App
from emotools.errors import UsageError
from tests.cli_helpers import run_shell


def parse_arguments(arguments):
    app, values = App("Test the parser."), {}

    @app.command
    def record_values(
        name: Annotated[str, Argument(metavar="NAME")],
        count: Annotated[int, Option("--count", min=1, max=9)] = 3,
        ratio: Annotated[float | None, Option("--ratio")] = None,
        mode: Annotated[Literal["a", "b"], Option("--mode")] = "a",
        sizes: Annotated[list[int] | None, Option("--size")] = None,
        verbose: Annotated[bool, Option("--verbose")] = False,
    ):
        values.update(name=name, count=count, ratio=ratio, mode=mode, sizes=sizes, verbose=verbose)

    app.run("test", arguments.split())
    return tuple(values.values())


def test_absent_options_have_their_defaults():
    assert parse_arguments("x") == ("x", 3, None, "a", None, False)


def test_values_are_converted():
    arguments = "x --count 9 --ratio -1e-1 --mode b --size 0 --size -2 --verbose"
    assert parse_arguments(arguments) == ("x", 9, -0.1, "b", [0, -2], True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x --count 10", "--count must be at most 9, not 10"),
        ("x --count 0", "--count must be at least 1, not 0"),
        ("x --count 1.5", "--count must be an integer"),
        ("x --size 1 --size two", "--size must be an integer"),
        *((f"x --ratio {value}", "--ratio must be a finite number") for value in ("nan", "-inf", "1e999", "one")),
        ("x --mode c", '--mode takes a, b; not "c"'),
        ("", "NAME is required"),
        ("x y", 'unexpected argument "y"'),
    ],
)
def test_invalid_arguments_are_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        parse_arguments(arguments)


def test_help_takes_precedence_over_missing_argument(capsys):
    assert parse_arguments("-h") == ()
    assert "--count" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command", ["emo-vad --lexicon wkb --neutral-band 0.5 --weight tf -j 1", "emo-lexicon list", "emo-repair --help"]
)
def test_pydantic_is_not_imported(command):
    result = run_shell(command, "good", PYTHONPROFILEIMPORTTIME="1")
    assert result.returncode == 0 and b"typer" in result.stderr
    assert b"pydantic" not in result.stderr
