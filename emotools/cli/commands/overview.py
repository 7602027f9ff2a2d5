"""Small commands that measure emotion in text, and chain through pipes.

`emo COMMAND` runs `emo-COMMAND`, and `emo` alone lists the commands. They read and write JSON lines, add keys to each
record, and leave the rest of it as it was.

$ emo
$ echo "What a lovely day" | emo vad
$ emo --completion bash

SHELL COMPLETION

Put `eval "$(emo --completion bash)"` in ~/.bashrc, or the same with zsh in ~/.zshrc. For fish, put
`emo --completion fish | source` in config.fish.
"""

import importlib
from typing import Annotated, Literal

from typer import Argument, Option

from emotools.cli import COMMANDS, GROUPS
from emotools.cli.app import App
from emotools.errors import UsageError

app = App(__doc__)


def load_app(command: str) -> App:
    """Import the module of `command`, such as map-be, and return its `App`."""
    command_app: App = importlib.import_module(f"emotools.cli.commands.{command.replace('-', '_')}").app
    return command_app


def _build_completion_script(shell: str) -> str:
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    scripts = []
    for name in ("emo", *(f"emo-{command}" for command in COMMANDS)):
        variable = f"_{name.upper().replace('-', '_')}_COMPLETE"
        scripts.append(get_completion_script(prog_name=name, complete_var=variable, shell=shell))
    return "\n\n".join(scripts)


@app.command
def overview(
    command: Annotated[
        str | None, Argument(metavar="[COMMAND]", help="The command to run.", autocompletion=lambda: list(COMMANDS))
    ] = None,
    completion: Annotated[
        Literal["bash", "zsh", "fish"] | None,
        Option("--completion", help="Print the script that completes every command in this shell."),
    ] = None,
) -> None:
    if command:
        raise UsageError(f'no command "{command}"; there are: {", ".join(COMMANDS)}')
    if completion:
        print(_build_completion_script(completion))
        return
    print(f"emotools: {app.summary[0].lower()}{app.summary[1:]}\n")
    for group, commands in GROUPS.items():
        for index, name in enumerate(commands):
            print(f"  {'' if index else group:11}{'emo-' + name:14}{load_app(name).summary}")
    print('\nTry:  echo "What a lovely day" | emo-vad\nEach has --help and a man page; `emo vad` runs emo-vad.')
