"""emo-lexicon coverage."""

from tests.cli_helpers import (
    get_error_message,
    get_json_records,
    make_text_records,
)


def test_coverage_reports_rate_unknown_words_and_drivers():
    [report] = get_json_records("emo-lexicon coverage", make_text_records("love the qwzx", "qwzx love table"))
    assert (report["coverage"], report["unknown"]) == (0.6, [{"word": "qwzx", "count": 2}])
    assert (report["drivers"][0]["word"], report["drivers"][0]["share"]) == ("love", 2.25)


def test_unknown_dimension_is_a_usage_error():
    assert "--dimension takes valence" in get_error_message("emo-lexicon coverage --dimension joy", "love", code=2)
