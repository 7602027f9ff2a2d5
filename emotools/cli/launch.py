"""The process entry point of every command: signal handling, exit codes and one-line errors.

Little is imported before the signal handlers and the watchdog are in place, so that even an early stop writes the
failure marker.
"""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn

from emotools.cli import COMMANDS
from emotools.errors import EmotoolsError, UsageError, escape_control_characters
from emotools.streams.pipes import PipeGuard, is_pipe

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SIGNAL_EXIT_BASE = 128


class ProcessState:
    """The state of the running command that error handling needs."""

    name = "emo"
    writes_standard_output = True
    is_mid_line = False
    pipe_guard: PipeGuard | None = None


class _SignalReceived(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def print_error(message: str) -> None:
    """Print `message` to standard error as one line, after the command's name."""
    with suppress(OSError, AttributeError):
        sys.stderr.write(f"{ProcessState.name}: {escape_control_characters(message)}\n")
        sys.stderr.flush()


def _handle_stop_signal(number: int, _frame: object) -> NoReturn:
    _ignore_signals()
    raise _SignalReceived(number)


def _ignore_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def guard_output(descriptor: int | None) -> None:
    """Direct the failure marker to `descriptor` if that is a pipe, and to no earlier one."""
    previous_guard, ProcessState.pipe_guard = ProcessState.pipe_guard, None
    if previous_guard:
        previous_guard.close()
    if descriptor is not None and is_pipe(descriptor):
        ProcessState.pipe_guard = PipeGuard(descriptor, ProcessState.name)


def _configure_process() -> None:
    guard_output(1)
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup must keep working
            signal.signal(number, _handle_stop_signal)
    # BLAS threads spin at start-up and make sums depend on the number of cores; -j is our parallelism.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(500_000, 10, 10)  # records hold no cycles
    # Freeing one large block raises glibc's mmap threshold, so that batches reuse heap memory.
    bytes(30 << 20)


def _describe_error(error: BaseException) -> tuple[str, int]:
    """Return the message and the exit code for `error`."""
    if isinstance(error, _SignalReceived):
        stop = signal.Signals(error.number)
        return f"{'interrupted' if stop == signal.SIGINT else 'terminated'} by {stop.name}", _SIGNAL_EXIT_BASE + stop
    if isinstance(error, EmotoolsError):
        return str(error), 2 if isinstance(error, UsageError) else 1
    if isinstance(error, OSError):
        return f"{error.filename}: " * bool(error.filename) + (error.strerror or str(error)), 1
    if isinstance(error, MemoryError):
        return "out of memory", 1
    if os.environ.get("EMOTOOLS_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    return f"internal error ({type(error).__name__}: {error}); EMOTOOLS_DEBUG=1 prints the traceback", 1


def launch(command: str, arguments: list[str] | None = None) -> NoReturn:
    """Run `command` with `arguments`, by default those of the process, and exit."""
    ProcessState.name = "emo" if command == "overview" else f"emo-{command}"
    exit_code = 0
    try:
        _configure_process()
        module = importlib.import_module(f"emotools.cli.commands.{command.replace('-', '_')}")
        gc.freeze()
        module.app.run(ProcessState.name, sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        exit_code = _SIGNAL_EXIT_BASE + signal.SIGPIPE
    except SystemExit as system_exit:
        exit_code = int(system_exit.code or 0)
        sys.stdout.flush()
    except BaseException as error:
        _ignore_signals()
        message, exit_code = _describe_error(error)
        print_error(message)
        if ProcessState.pipe_guard:
            ProcessState.pipe_guard.write_failure_marker(is_mid_line=ProcessState.is_mid_line)
        if isinstance(error, _SignalReceived) and error.number == signal.SIGINT:
            # A shell stops its script only if the command was killed by SIGINT.
            guard_output(None)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)
    _ignore_signals()
    guard_output(None)
    # Interpreter shutdown frees each object separately, which takes longer than a short run itself.
    os._exit(exit_code)


def emo() -> NoReturn:
    """The entry point of `emo`: run the command in the first argument, or else the overview."""
    if sys.argv[1:2] and sys.argv[1] in COMMANDS:
        launch(sys.argv[1], sys.argv[2:])
    launch("overview")


def __getattr__(name: str) -> Callable[[], NoReturn]:
    """The entry points: `emo_map_be` starts emo-map-be."""
    command = name.removeprefix("emo_").replace("_", "-")
    if command not in COMMANDS:
        raise AttributeError(name)
    return partial(launch, command)
