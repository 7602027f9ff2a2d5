"""--negation on records that already have `tokens`."""

import pytest

from tests.cli_helpers import get_error_message, get_json_records, get_stdout

WKB = "emo-vad --lexicon wkb"


@pytest.mark.parametrize("options", ["", "--lemmas"])
def test_negation_refuses_tokens_without_their_negators(options):
    tokenized = get_stdout(f"emo-tokenize --drop-stopwords {options}", "I am not being happy")
    assert "--drop-stopwords" in get_error_message(f"{WKB} --negation", tokenized)


def test_negation_reads_complete_tokens():
    assert get_json_records(f"emo-tokenize | {WKB} --negation", "I am not happy")[0]["vad"] is None
