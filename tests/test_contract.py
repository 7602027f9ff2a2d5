"""What every command does. Every command in COMMANDS is tested."""

import bz2
import gzip
import json
import lzma
import os
import select
import subprocess
from pathlib import Path

import pytest

from emotools.cli import COMMANDS
from emotools.version import __version__
from tests.cli_helpers import encode_input, get_error_message, get_json_records, get_stdout, run_shell, write_file

ARGUMENTS = {
    "vad": "--into vad_new",
    "repair": "apply fix.json",
    "shift": "--by team --from-group a --to-group b",
    "lexicon": "coverage",
    "train": "--dimension valence",
    "read": "--from jsonl",
}
FILTERS = ("tokenize", "vad", "be", "aam", "map-be", "repair", "split", "read")
WORDS = ("happy", "awful", "calm", "angry", "lovely", "sad", "plain")
REPAIR_HEADER = {"format": "emotools-repair", "version": 1}
LINEAR_FIT = {"slope": 2, "intercept": 0, "n": 9, "rmse_before": 1, "rmse_after": 1}


def make_input(count=40, padding=0):
    return encode_input(
        [
            {"text": f"The {WORDS[n % 7]} day {n} was {WORDS[n % 5]}", "team": "ab"[n % 2], "pad": "x" * padding}
            | {"vad": {"valence": n % 7 - 3, "arousal": n % 3, "dominance": 0.5}, "gold": {"valence": n % 5 - 2}}
            for n in range(count)
        ]
    )


@pytest.fixture(params=COMMANDS)
def command(request):
    write_file(
        "fix.json", [REPAIR_HEADER | {"scores": {"vad": {"scale": [-4, 4], "dimensions": {"valence": LINEAR_FIT}}}}]
    )
    return f"emo-{request.param} {ARGUMENTS.get(request.param, '')}"


parametrize_filters = pytest.mark.parametrize("command", FILTERS, indirect=True)
parametrize_text_commands = pytest.mark.parametrize("command", ["tokenize", "vad", "be", "aam", "split"], indirect=True)


def test_help_has_examples(command):
    assert b"Examples:\n" in get_stdout(f"{command.split()[0]} --help")


def test_version_names_the_command(command):
    name = command.split()[0]
    assert get_stdout(f"emo {name[4:]} --version") == f"{name} (emotools) {__version__}\n".encode()


def test_unknown_option_is_usage_error(command):
    assert "--no-such" in get_error_message(f"{command} --no-such", code=2)


def test_output_is_independent_of_input_encoding_and_jobs(command):
    data = make_input(padding=30_000)  # several batches
    expected = get_stdout(f"{command} -j 1", data)
    assert expected
    crlf_data = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n").rstrip()
    result = run_shell(
        f"{command} -j 3 {write_file('in.jsonl.gz', gzip.compress(crlf_data))} -o out.xz --summary run.json"
        if "plot" not in command
        else f"{command} -j 3",
        crlf_data,
        LC_ALL="C",
        PYTHONHASHSEED="7",
    )
    assert (result.returncode, result.stderr) == (0, b"")
    if "plot" in command:
        assert result.stdout == expected
        return
    assert lzma.decompress(Path("out.xz").read_bytes()) == expected
    summary = json.loads(Path("run.json").read_text())
    assert (summary["read"], summary["rejected"], summary["signature"]["version"]) == (40, 0, __version__)


def test_invalid_line_fails_or_is_rejected(command):
    lines = make_input().splitlines(keepends=True)
    invalid_line = b' {"text": "cut off \r\n'
    write_file("in.jsonl", b"".join([*lines[:2], invalid_line, *lines[2:]]))
    write_file("out", "old")
    assert "in.jsonl:3: not valid JSON" in get_error_message(f"{command} in.jsonl -o out")
    assert Path("out").read_text() == "old"
    result = run_shell(f"{command} in.jsonl --rejects bad")
    assert result.returncode == 0 and b"rejected 1 of 41" in result.stderr
    assert Path("bad").read_bytes() == invalid_line
    assert result.stdout == get_stdout(command, make_input())


def test_truncated_input_propagates_failure(command):
    write_file("truncated_input.bz2", bz2.compress(make_input())[:-9])
    result = run_shell(f"{command} truncated_input.bz2 --rejects bad")
    assert result.returncode == 1 and b"is truncated" in result.stderr
    assert result.stdout.endswith(f"!emotools: {command.split()[0]} failed\n".encode())


def test_failure_marker_fails_despite_rejects(command):
    initial_files = set(os.listdir())
    assert "emo-vad failed" in get_error_message(
        f"{command} --rejects bad -o out", make_input() + b"!emotools: emo-vad failed\n"
    )
    assert set(os.listdir()) == initial_files and not os.listdir(os.environ["TMPDIR"])


@parametrize_filters
def test_foreign_values_are_preserved(command):
    foreign_members = '"id": 123456789012345678901234567890, "price":1.10,"odd":"\\ud83d", "nan":NaN,"deep":{"vad":1e2}'
    line = f'{{{foreign_members},"text":"good","vad":{{"valence":1,"arousal":0,"dominance":0}}}}\n'
    output = get_stdout(command, line).decode()
    for part in ("123456789012345678901234567890", '"price":1.10,"odd":"\\ud83d"', '"nan":NaN,"deep":{"vad":1e2}'):
        assert part in output
    assert list(json.loads(output))[:6] == ["id", "price", "odd", "nan", "deep", "text"]


@parametrize_filters
def test_empty_input_gives_empty_output(command):
    assert get_stdout(command, b"") == b""


@parametrize_filters
@pytest.mark.parametrize("jobs", [1, 2])
def test_output_is_flushed_while_input_is_idle(command, jobs):
    with subprocess.Popen(
        [*command.split(), f"-j{jobs}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for line in make_input(3).splitlines(keepends=True):
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["text"] == json.loads(line)["text"]
        process.stdin.close()
    assert process.returncode == 0


@parametrize_filters
def test_closed_pipe_is_quiet(command):
    result = run_shell(f"{command} {write_file('in.jsonl', make_input(200, 20_000))} | head -c 1")
    assert (result.stdout, result.stderr) == (b"{", b"")


@parametrize_text_commands
def test_plain_text_gives_one_record_per_line(command):
    records = get_json_records(command, "I love it\n\n[deleted]\n")
    assert [record["text"] for record in records] == ["I love it", "[deleted]"]


@parametrize_text_commands
def test_missing_text_field_lists_the_fields(command):
    assert "id, body" in get_error_message(command, [{"id": 1, "body": "good"}])


@parametrize_text_commands
@pytest.mark.parametrize(
    ("path", "stdin", "hint"),
    [
        ("", '[{"text": "good"}]', "emo-read"),
        ("", 'plain\n{"text": "good"}\n', "--from"),
        ("survey.csv", "", "emo-read"),
    ],
    ids=["array", "mixed", "table"],
)
def test_other_input_format_is_refused_with_a_hint(command, path, stdin, hint):
    assert hint in get_error_message(f"{command} {path}", stdin)


@parametrize_text_commands
def test_nested_field_may_be_null_or_absent(command):
    assert len(get_json_records(f"{command} --field post.BODY", [{"post": {"body": "good"}}, {"post": None}, {}])) == 3


@pytest.mark.parametrize("command", ["tokenize", "vad", "be", "aam", "map-be"], indirect=True)
def test_no_key_is_overwritten_silently(command):
    first_output = get_stdout(command, make_input(3))
    message = get_error_message(command, first_output)
    assert "--into" in message and "--overwrite" in message
    assert get_json_records(f"{command} --overwrite", first_output) == [
        json.loads(line) for line in first_output.splitlines()
    ]
