"""The package's architecture, and the accuracy of the docs and examples."""

import ast
import re
import runpy
import shutil
import sys
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

from emotools.cli import COMMANDS
from emotools.cli.commands.overview import load_app
from emotools.errors import EmotoolsError, import_extra
from tests.cli_helpers import get_json_records, get_stdout, run_shell
from training.paths import ROOT

STORED_DIRECTORY = Path(__file__).parent / "stored"
PACKAGE_DIRECTORY = ROOT / "emotools"
# Highest first: a module imports only from its own layer and from later ones.
LAYERS = (
    "cli spark api plotting statistics topics scoring transforms models affect lexicon evaluation weighted_mean text "
    "formats records storage streams scorer_ids scales number_parsing arrays cache validation errors version kernels"
).split()
EMOTION_AGNOSTIC_LAYERS = {"formats", "records", "storage", "streams"}
MAX_CLI_LINE_COUNT = 199
# A command with its arguments, such as "emo-stats --partial". It ends at punctuation or at a plain word.
COMMAND_EXAMPLE_PATTERN = re.compile(r"\b(?:emo-[a-z-]+|pip)(?: [\w{}]+)?(?: --?[a-z][\w-]*(?: [\w{}.,=]+)?)+")
FLAG_PATTERN = re.compile(r"(?<![\w-])--[a-z{][\w-]*|(?<!\S)-[jo]\b")


def get_layer(path):
    return path.relative_to(PACKAGE_DIRECTORY).parts[0].removesuffix(".py")


def list_modules():
    return sorted(set(PACKAGE_DIRECTORY.rglob("*.py")) - {PACKAGE_DIRECTORY / "__init__.py"})


def get_string_template(node):
    """Return the text of a string literal with {} for each interpolation, or None for any other node."""
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def iterate_imports(source, package):
    """Yield the absolute name of everything that `source` imports, at any depth or through `import_module`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            if name := get_string_template(node.args[0]):
                yield resolve_name(name, package)


def find_imported_layers(source, package):
    """Whatever else the top-level package exports is loaded from the API."""
    names = {
        [*name.split("."), "api"][1] for name in iterate_imports(source, package) if name.split(".")[0] == "emotools"
    }
    return {name if name in LAYERS else "api" for name in names}


def find_module_dependencies(path):
    return find_imported_layers(path.read_text(), ".".join(path.parent.relative_to(ROOT).parts))


def find_flags(source):
    """Return the flags in the strings and docstrings of `source`, except those in example commands."""
    nodes = list(ast.walk(ast.parse(source)))
    fragments = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    strings = filter(None, (get_string_template(node) for node in nodes if node not in fragments))
    return [flag for string in strings for flag in FLAG_PATTERN.findall(COMMAND_EXAMPLE_PATTERN.sub("", string))]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import emotools.cli.app", {"cli"}),
        ("from emotools import scales", {"scales"}),
        ("from emotools import vad", {"api"}),
        ("import emotools", {"api"}),
        ("from ..cli import app", {"cli"}),
        ("from .. import models", {"models"}),
        ("from . import tokens", {"text"}),
        ("def load():\n    from emotools.cli import app", {"cli"}),
        ("importlib.import_module(f'emotools.cli.{name}')", {"cli"}),
        ("import numpy", set()),
    ],
)
def test_every_form_of_import_is_detected(source, expected):
    assert find_imported_layers(source, "emotools.text") == expected


def test_every_module_belongs_to_a_layer():
    assert set(map(get_layer, list_modules())) - set(LAYERS) == set()


def test_no_module_imports_a_higher_layer():
    violations = [
        f"{path.relative_to(ROOT)} imports {layer}"
        for path in list_modules()
        for layer in find_module_dependencies(path)
        if LAYERS.index(layer) < LAYERS.index(get_layer(path))
    ]
    assert violations == []


def test_io_layers_do_not_import_emotion_modules():
    paths = [path for path in list_modules() if get_layer(path) in EMOTION_AGNOSTIC_LAYERS]
    assert [path for path in paths if find_module_dependencies(path) & {"scales", "scorer_ids"}] == []


def test_cli_files_are_under_200_lines():
    line_counts = {path.name: len(path.read_text().splitlines()) for path in list_modules() if get_layer(path) == "cli"}
    assert {name: count for name, count in line_counts.items() if count > MAX_CLI_LINE_COUNT} == {}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("f'{name}: give --gold-scale or -o FILE'", ["--gold-scale", "-o"]),
        ("f'--{option} is for lexicons'", ["--{"]),
        ("'give `gold_scale`'", []),
        ("'make one with emo-stats --partial'", []),
        ("f'use emo-vad --lexicon {name} --lang {lang}'", []),
        ("'run emo-idf with the same --lexicon'", ["--lexicon"]),
    ],
)
def test_flags_are_detected_outside_example_commands(source, expected):
    assert find_flags(source) == expected


def test_library_strings_name_no_flag():
    paths = [path for path in list_modules() if get_layer(path) not in {"cli", "kernels"}]
    assert {str(path.relative_to(ROOT)): flags for path in paths if (flags := find_flags(path.read_text()))} == {}


# Where strace exists, test_isolation.py runs the examples of COMMANDS.
@pytest.mark.parametrize("command", ["overview"] if shutil.which("strace") else [*COMMANDS, "overview"])
def test_examples_of_the_man_pages_run(command):
    lines = [line[2:] for text in load_app(command).paragraphs if text.startswith("$ ") for line in text.splitlines()]
    assert lines
    get_stdout("set -e\n" + "\n".join(lines))


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{path.name}" for path in sorted((ROOT / "docs").glob("*.md")))])
def test_examples_and_links_of_the_docs(page):
    text, namespace = (ROOT / page).read_text(), {}
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert ((ROOT / page).parent / target).exists(), target
    for language, code in re.findall(r"^```(sh|python|console)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(code, namespace)
        elif language == "sh":
            get_stdout("set -e\n" + code)
        else:
            for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.MULTILINE):
                assert get_stdout(command).decode() == expected


def test_man_pages_are_current():
    for path, text in runpy.run_path(ROOT / "docs" / "man_pages.py")["render_pages"]().items():
        assert path.read_text() == text, "run make man"


@pytest.mark.skipif(not shutil.which("mandoc"), reason="needs mandoc")
def test_man_pages_pass_lint():
    assert get_stdout(f"mandoc -T lint {ROOT}/man/*.1") == b""


def test_every_command_has_its_entry_point_and_launcher():
    names = {"emo", *(f"emo-{command}" for command in COMMANDS)}
    assert set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]) == names
    assert {path.name for path in (ROOT / "bin").iterdir()} == names


def test_launcher_runs_its_command():
    assert get_json_records(f"{ROOT}/bin/emo-tokenize", "Hi")[0]["tokens"] == ["hi"]


def test_overview_lists_every_command():
    overview = get_stdout("emo").decode()
    assert [command for command in COMMANDS if f"emo-{command}" not in overview] == []


def test_completion_suggests_options():
    assert b"--lexicon" in get_stdout(
        "emo-vad", _EMO_VAD_COMPLETE="complete_bash", COMP_WORDS="emo-vad --lex", COMP_CWORD="1"
    )


def test_completion_script_registers_the_commands():
    assert b"emo-vad" in get_stdout('eval "$(emo --completion bash)"; complete -p emo-vad')


def test_missing_extra_gives_its_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(EmotoolsError, match=re.escape("pip install '.[plot]'")):
        import_extra("matplotlib", "plot")


def test_example_makefile_scores_only_new_shards():
    get_stdout("mkdir shards; head -n 99 posts.jsonl | gzip > shards/a.jsonl.gz; make -j 2")
    table = Path("idf.json").read_bytes()
    make_output = get_stdout("tail -n +100 posts.jsonl | gzip > shards/b.jsonl.gz; make -j 2")
    assert b"shards/b" in make_output and b"shards/a" not in make_output and Path("idf.json").read_bytes() == table
    single_pass = "emo-vad --idf idf.json --field body posts.jsonl | emo-stats --by subreddit --time created_utc"
    assert Path("daily.jsonl").read_bytes() == get_stdout(single_pass)


def test_example_crontab(working_directory):
    command = Path("crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    (working_directory / "mood").symlink_to(".")
    process = run_shell(command, HOME=str(working_directory))
    assert (process.returncode, process.stdout + process.stderr) == (0, b"")
    assert len(get_json_records("cat daily.jsonl")) == 28


def test_example_jobs():
    get_stdout("./jobs.sh")
    assert all(Path(name).stat().st_size > 10_000 for name in ("mood.png", "why.svg", "arc.png"))


def test_stored_files_of_version_1_still_open():
    scored = get_json_records(
        f"emo-vad --lexicon {STORED_DIRECTORY}/lexicon.jsonl --idf {STORED_DIRECTORY}/idf-1.json"
        f" | emo-repair apply {STORED_DIRECTORY}/repair-1.json"
        f" | emo-map-be --model {STORED_DIRECTORY}/mapping-1.json"
        f" | emo-vad --model {STORED_DIRECTORY}/model-1.npz --into vad_own",
        "good bad bad",
    )[0]
    assert (scored["vad_raw"], scored["vad"], scored["be"]) == ({"valence": -1.0}, {"valence": -1.5}, {"joy": 35.0})
    assert scored["vad_own"]["valence"] == -0.5


def test_partial_statistics_of_version_1_still_open():
    assert get_json_records(f"emo-stats --merge {STORED_DIRECTORY}/partial-1.json")[0]["vad"] == {"valence": 1.5}
