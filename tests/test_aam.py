import gzip
import re
from pathlib import Path

import numpy as np
import pytest

import emotools
from emotools.affect.conllu import build_sentence_record, parse_conllu
from emotools.affect.database import CONTENT, SYMBOL, Database
from emotools.affect.model import AffectModel
from emotools.affect.output import format_rule_tree
from emotools.affect.vectors import convert_vector_to_dict
from emotools.arrays import DATA_DIRECTORY
from emotools.scales import AAM
from tests.cli_helpers import (
    get_error_message,
    get_json_records,
    make_text_records,
    requires_data,
    run_in_pty,
    run_shell,
    write_file,
)
from training.paths import DATA

CASES = [line.split("\t") for line in (Path(__file__).parent / "cases" / "affect.tsv").read_text().splitlines()[1:]]
CUSTOM_ENTRIES = [
    ["word", "emotions"],
    ["glad", "joy:0.5"],
    ["grim", "sadness:0.4"],
    ["dread", "fear:0.6"],
    ["adore", "joy:0.7"],
]


def get_first_vector(result):
    return convert_vector_to_dict([result[name][0] for name in AAM.dimensions])


def parse_vector(serialized):
    return {name: float(value) for name, value in (item.split(":") for item in serialized.split())}


@pytest.mark.parametrize(("text", "expected", "rule"), CASES)
def test_raw_text_gives_expected_vector_and_rule(text, expected, rule):
    result = emotools.aam(text, explain=True)
    if ":" in expected:
        assert get_first_vector(result) == parse_vector(expected)
    else:
        assert list(get_first_vector(result)) == expected.split()
    assert rule in ([step["rule"] for sentence in result["why"][0] for step in sentence["steps"]] or [""])


def make_conllu_lines(tree):
    """Build a sentence from words in the format form/TAG/head/label."""
    words = [word.split("/") for word in tree.split()]
    return [
        f"{number}\t{form}\t_\t_\t{tag}\t_\t{head}\t{label}\t_\t_"
        for number, (form, tag, head, label) in enumerate(words, 1)
    ]


def build_model(**options):
    database = Database()
    database.add(enumerate(CUSTOM_ENTRIES, 1), "custom")
    return AffectModel(database, **options)


MODEL = build_model()
I_AM = "I/PRP/3/nsubj am/VBP/3/cop"
TREES = {
    "raise_comparative": ("grimmer/JJR/0/root", "sadness:0.48"),
    "raise_superlative": ("grimmest/JJS/0/root", "sadness:0.56"),
    "apply_degree": ("barely/RB/2/advmod glad/JJ/0/root", "joy:0.2"),
    "unite_noun_phrase": ("grim/JJ/2/amod dread/NN/0/root", "fear:0.6 sadness:0.4"),
    "unite_verb_and_adverbs": ("dread/VB/0/root grim/RB/1/advmod", "fear:0.6 sadness:0.4"),
    "let_verb_dominate_object": ("adore/VB/0/root dread/NN/1/obj", "joy:0.7"),
    "unite_verb_and_object": ("dread/VB/0/root grim/JJ/3/amod days/NNS/1/obj", "fear:0.6 sadness:0.4"),
    "let_adjective_dominate_verb": ("dread/VB/0/root glad/JJ/1/xcomp", "joy:0.5"),
    "cancel_by_negation": ("no/DT/2/det dread/NN/0/root and/CC/5/cc I/PRP/5/nsubj adore/VBP/2/conj", "joy:0.7"),
    "cancel_by_preposition": ("glad/JJ/0/root despite/IN/3/case grim/NN/1/obl", "joy:0.5"),
    "cancel_by_preposition (ClearNLP)": ("adore/VB/0/ROOT without/IN/1/prep dread/NN/2/pobj", "joy:0.7"),
    "cancel_by_cognition": ("I/PRP/2/nsubj know/VBP/0/root you/PRP/4/nsubj dread/VBP/2/ccomp", ""),
    "cancel_by_modal": (
        "I/PRP/3/nsubj may/MD/3/aux dread/VB/0/root and/CC/6/cc I/PRP/6/nsubj adore/VBP/3/conj",
        "joy:0.7",
    ),
    "cancel_by_condition": (f"{I_AM} glad/JJ/0/root if/IN/6/mark you/PRP/6/nsubj dread/VBP/3/advcl", "joy:0.5"),
    "let_predicate_dominate_subject": ("dread/NN/2/nsubj adores/VBZ/0/root", "joy:0.56"),
    "unite_subject_and_predicate": ("grim/NN/2/nsubj dreads/VBZ/0/root", "fear:0.48 sadness:0.32"),
    "unite_coordinated": (f"{I_AM} glad/JJ/0/root and/CC/6/cc I/PRP/6/nsubj dread/VBP/3/conj", "fear:0.6 joy:0.5"),
    "let_but_dominate": (f"{I_AM} glad/JJ/0/root but/CC/6/cc I/PRP/6/nsubj dread/VBP/3/conj", "fear:0.6"),
    "let_but_dominate (ClearNLP)": (
        "I/PRP/2/nsubj am/VBP/0/ROOT glad/JJ/2/acomp but/CC/2/cc I/PRP/6/nsubj dread/VBP/2/conj",
        "fear:0.6",
    ),
    "soften_before_but": (f"{I_AM} glad/JJ/0/root but/CC/6/cc I/PRP/6/nsubj go/VBP/3/conj", "joy:0.25"),
    "add_complement_clause": ("I/PRP/2/nsubj say/VBP/0/root I/PRP/4/nsubj dread/VBP/2/ccomp", "fear:0.6"),
    "add_relative_clause": ("men/NNS/0/root who/WP/3/nsubj dread/VBP/1/acl:relcl", "fear:0.48"),
    "add_feelings": ("not/RB/2/advmod dread/VB/0/root for/IN/4/case adore/NN/2/obl", "joy:0.7"),
    "weaken_word_of_size": ("great/JJ/2/amod hall/NN/0/root", "joy:0.3"),
    "add_dependent_clauses": (
        f"{I_AM} glad/JJ/0/root as/IN/6/mark I/PRP/6/nsubj dread/VBP/3/advcl",
        "fear:0.6 joy:0.5",
    ),
    "correct_for_tense_and_person (past)": ("he/PRP/3/nsubj was/VBD/3/cop glad/JJ/0/root", "joy:0.2"),
    "correct_for_tense_and_person (past, I)": ("I/PRP/3/nsubj was/VBD/3/cop glad/JJ/0/root", "joy:0.4"),
    "correct_for_tense_and_person (future)": ("he/PRP/3/nsubj will/MD/3/aux adore/VB/0/root", "joy:0.14"),
    "correct_for_tense_and_person (future, I)": ("we/PRP/3/nsubj will/MD/3/aux adore/VB/0/root", "joy:0.28"),
}


def analyze_tree(tree, affect_model=MODEL):
    return affect_model.analyse_trees([parse_conllu(make_conllu_lines(tree))], explain=True).why[0][0]


@pytest.mark.parametrize("rule", TREES)
def test_rule_fires_on_constructed_tree(rule):
    why = analyze_tree(TREES[rule][0])
    assert why["vector"] == parse_vector(TREES[rule][1])
    assert rule.split()[0] in [step["rule"] for step in why["steps"]]


@pytest.mark.parametrize(
    ("options", "rule", "expected"),
    [
        ({"without": ["negation"]}, "cancel_by_negation", "fear:0.6 joy:0.7"),
        ({"without": ["modality"]}, "cancel_by_modal", "fear:0.6 joy:0.7"),
        ({"without": ["modality"]}, "cancel_by_cognition", "fear:0.48"),
        ({"without": ["conditionality"]}, "cancel_by_condition", "fear:0.48 joy:0.5"),
        ({"without": ["intensifiers"]}, "apply_degree", "joy:0.5"),
        ({"without": ["correction"]}, "correct_for_tense_and_person (past)", "joy:0.5"),
        ({"pos": ["adj"]}, "unite_noun_phrase", "sadness:0.4"),
    ],
)
def test_ablation_disables_rule(options, rule, expected):
    assert analyze_tree(TREES[rule][0], build_model(**options))["vector"] == parse_vector(expected)


def test_database_has_documented_size():
    database = Database()
    vectors = [vector for kind in CONTENT for vector in database.vectors[kind].values()]
    assert len(vectors) > 5500 and len(database.vectors[SYMBOL]) > 500 and len(database.coefficients) > 150
    assert len(database.expansions) > 290 and (np.array(vectors) > 0).sum(axis=0).min() > 100


def test_output_keys_and_nulls():
    scored = get_json_records(
        "emo-aam",
        make_text_records(
            "I am furious", "The door is blue", "", "Heute ist das Wetter nicht so schön und ich bin müde"
        ),
    )
    assert [(record["aam_emotion"], record["aam_polarity"]) for record in scored] == [
        ("anger", "negative"),
        ("neutral", "neutral"),
        (None, None),
        (None, None),
    ]
    assert scored[1]["aam"] == dict.fromkeys(AAM.dimensions, 0) and scored[2]["aam"] is None


def test_mostly_null_input_gives_warning():
    assert b"5 of 6 texts" in run_shell("emo-aam", make_text_records("glad", *["[deleted]"] * 5)).stderr


@pytest.mark.parametrize(("text", "expected"), [("wibbly", {"guilt": 0.5}), ("love", {}), ("happy", {"shame": 0.3})])
def test_custom_lexicon_takes_precedence(text, expected):
    write_file("custom.csv", "word;pos;emotions\nwibbly;;guilt:0,5\nlove;;\nhappy;adj;shame:0.3\n")
    assert get_first_vector(emotools.aam(text, lexicon="custom.csv")) == expected


def test_out_of_range_intensity_is_an_error():
    write_file("custom.csv", "word,joy\nx,7")
    assert 'custom.csv:2: "x"' in get_error_message("emo-aam --lexicon custom.csv", "x")


@pytest.mark.parametrize("column", ["emotion", "emotions"])
def test_conflicting_entries_are_an_error(column):
    rows = [["word", column, "intensity"], ["x", "joy", "0.2"], ["x", "joy", "0.3"]]
    with pytest.raises(emotools.DataError, match=r"custom:3: .*line 2"):
        Database().add(enumerate(rows, 1), "custom")


def test_conllu_sentence_becomes_record():
    [record] = get_json_records("emo-aam --from conllu", Path("parsed.conllu").read_text())
    assert (record["id"], record["text"], record["aam_emotion"]) == ("1", "We love sunny days", "joy")


def test_conllu_record_without_comments_uses_word_forms():
    lines = make_conllu_lines(f"{I_AM} glad/JJ/0/root")
    assert build_sentence_record(lines, parse_conllu(lines)) == {"id": None, "text": "I am glad"}


def test_conllu_cycle_is_an_error():
    lines = make_conllu_lines("a/NN/2/dep b/NN/1/dep")
    assert "cycle" in get_error_message("emo-aam --from conllu", "\n".join(lines))


def test_parser_loads_from_directory():
    assert get_json_records(f"emo-aam --parser {DATA_DIRECTORY / 'parser'}", "I am glad")[0]["aam_emotion"] == "joy"


def test_unknown_parser_is_an_error():
    message = get_error_message("emo-aam --parser no_such_pipeline", "I am glad")
    assert "spaCy pipeline" in message and "--parser" in message


def test_missing_shipped_parser_is_an_error(monkeypatch):
    monkeypatch.setattr("emotools.affect.parsing._SHIPPED_PIPELINE_PATH", Path("missing"))
    with pytest.raises(emotools.DataError, match="reinstall"):
        build_model().analyse_texts(["I am glad"])


def test_terminal_output_is_rule_tree():
    output = run_in_pty("echo extremely doleful | emo-aam --explain")
    assert '\n  apply_degree x2 "extremely doleful": sadness 0.8\n    look_up_word' in output


def test_rule_tree_lists_steps_in_pre_order():
    why = analyze_tree("barely/RB/2/advmod glad/JJ/3/amod dread/NN/0/root")
    assert format_rule_tree([why]).splitlines() == [
        "barely glad dread  =>  fear 0.6, joy 0.2",
        '  unite_noun_phrase "barely glad dread": fear 0.6, joy 0.2',
        '    look_up_word "dread": fear 0.6',
        '    apply_degree x0.4 "barely glad": joy 0.2',
        '      look_up_word "glad": joy 0.5',
        "",
    ]


def test_rule_tree_escapes_control_characters():
    tree = format_rule_tree([analyze_tree("glad/JJ/2/amod \x1bc/NN/3/compound dread/NN/0/root")])
    assert "\x1b" not in tree and tree.count(r"\x1bc") == 2


def test_long_sentence_is_scored():
    assert emotools.aam("I love the cat that saw " * 1700)["emotion"][0] == "joy"


def test_long_word_is_scored():
    assert emotools.aam("glad" + "." * 2_000_000)["emotion"][0] == "joy"


def test_deep_tree_is_scored():
    chain = " ".join(f"glad/JJ/{head}/conj" for head in range(5000))
    assert MODEL.analyse_trees([parse_conllu(make_conllu_lines(chain))]).scores[0].max() == 0.5


@requires_data
def test_parser_attachment_on_the_dev_trees():
    import spacy

    from training.parser import compute_attachment_scores

    assert compute_attachment_scores(spacy.load(DATA_DIRECTORY / "parser"), "train/ewt-dev.conllu.gz")["UAS"] > 83


def build_universal_tree(words):
    """Build a sentence from words in the format form/lemma/UPOS/FEATS/head/label."""
    rows = (word.split("/") for word in words.split())
    return parse_conllu(
        f"{number}\t{form}\t{lemma}\t{upos}\t_\t{features}\t{head}\t{label}\t_\t_"
        for number, (form, lemma, upos, features, head, label) in enumerate(rows, 1)
    )


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("will/will/AUX/VerbForm=Fin", "MD"),
        ("wo/_/AUX/_", "MD"),
        ("could/can/AUX/Tense=Past|VerbForm=Fin", "MD"),
        ("'d/have/AUX/Mood=Ind|Tense=Past|VerbForm=Fin", "VBD"),
        ("will/will/NOUN/Number=Sing", "NN"),
        ("crying/cry/VERB/Tense=Pres|VerbForm=Part", "VBG"),
        ("hurt/hurt/VERB/Tense=Past|VerbForm=Part", "VBN"),
        ("cries/cry/VERB/Mood=Ind|Tense=Pres|VerbForm=Fin", "VBP"),
        ("cry/cry/VERB/Mood=Imp|VerbForm=Fin", "VB"),
        ("sadder/sad/ADJ/Degree=Cmp", "JJR"),
        ("saddest/sad/ADJ/_", "JJS"),
        ("bitter/bitter/ADJ/_", "JJ"),
        ("n't/not/PART/Polarity=Neg", "RB"),
        ("me/I/PRON/PronType=Prs", "PRP"),
        ("nothing/nothing/PRON/PronType=Neg", "NN"),
    ],
)
def test_tags_follow_from_upos_and_features(word, expected):
    assert build_universal_tree(f"{word}/0/root").nodes[0].tag == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("I/I/PRON/_/3/nsubj will/will/AUX/VerbForm=Fin/3/aux cry/cry/VERB/VerbForm=Inf/0/root", 0.32),
        ("I/I/PRON/_/3/nsubj will/will/AUX/_/3/aux cry/cry/VERB/_/0/root", 0.32),
        ("They/they/PRON/_/2/nsubj cried/cry/VERB/_/0/root", 0.32),
        ("They/they/PRON/_/2/nsubj cry/cry/VERB/_/0/root", 0.64),
    ],
)
def test_tense_is_inferred_without_xpos(words, expected):
    assert convert_vector_to_dict(MODEL.analyse_trees([build_universal_tree(words)]).scores[0]) == {"sadness": expected}


@pytest.mark.parametrize(("misc", "expected"), [("_", "Don't cry"), ("SpaceAfter=No", "Don'tcry")])
def test_multiword_token_keeps_its_spelling(misc, expected):
    lines = [
        f"1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t{misc}",
        *make_conllu_lines("Do/VB/3/aux not/RB/3/advmod cry/VB/0/root"),
    ]
    assert "".join(node.surface_form for node in parse_conllu(lines).nodes).strip() == expected


def test_multiword_token_outside_its_sentence_is_an_error():
    with pytest.raises(emotools.DataError, match='"1-9"'):
        parse_conllu(["1-9\tDon't" + "\t_" * 8, *make_conllu_lines("cry/VB/0/root")])


@requires_data
def test_treebank_scores_match_without_xpos():
    text = gzip.decompress((DATA / "train/ewt-dev.conllu.gz").read_bytes()).decode()
    sentences = [sentence.splitlines() for sentence in text.strip().split("\n\n")]
    blanked = [[re.sub(r"^((?:[^\t]+\t){4})[^\t]+", r"\1_", line) for line in lines] for lines in sentences]
    expected, actual = (MODEL.analyse_trees(list(map(parse_conllu, group))).scores for group in (sentences, blanked))
    assert np.isclose(actual, expected, equal_nan=True).all(axis=1).mean() > 0.995
