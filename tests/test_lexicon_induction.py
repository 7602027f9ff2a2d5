"""emo-lexicon learn."""

import numpy as np
import pytest

import emotools
from tests.cli_helpers import (
    get_json_records,
    get_stdout,
)


@pytest.mark.parametrize(
    ("weight", "counts"), [("tf", [[2, 1], [0, 1], [1, 0]]), ("nf", [[2 / 3, 1 / 2], [0, 1 / 2], [1 / 3, 0]])]
)
def test_learning_is_the_product_of_two_matrices(weight, counts):
    input_records = [
        {"text": "days day sun", "gold": {"joy": 80, "fear": 20, "valence": 3}},
        {"text": "the day storm", "gold": {"joy": 10, "fear": 90, "valence": -3}},
    ]
    product = np.array(counts) @ [[20, 80], [90, 10]]
    product = product / product.sum(axis=0)
    learned = get_json_records(f"emo-lexicon learn --weight {weight}", input_records)
    assert [row["word"] for row in learned] == ["day", "storm", "sun"]
    np.testing.assert_allclose(
        [[row["fear"], row["joy"]] for row in learned], 100 * product / product.sum(axis=1)[:, None], atol=1e-4
    )
    assert learned[0]["valence"] == pytest.approx(np.average([3, -3], weights=counts[0]), abs=1e-4)


def test_learned_lexicon_scores_text():
    input_records = [{"text": "sun", "gold": {"emotion": "joy"}}, {"text": "storm", "gold": {"emotion": "fear"}}]
    get_stdout("emo-lexicon learn -o learned.jsonl", input_records)
    assert emotools.be("storms", lexicon="learned.jsonl")["emotion"][0] == "fear"


def test_min_count_omits_rare_words():
    input_records = [{"text": text, "gold": {"valence": 2}} for text in ("day sun sun", "day storm")]
    assert get_json_records("emo-lexicon learn --min-count 2", input_records) == [{"word": "day", "valence": 2}]
