"""Reading lexicon files: published formats, translations and invalid input."""

import pytest

import emotools
from emotools.scoring.factory import load_lexicon
from tests.cli_helpers import (
    requires_data,
    write_file,
)
from training.paths import DATA

CAKE_VAD = {"valence": 2.0, "arousal": -1.0, "dominance": 0.0}
MOOD_HEADER = "AFRAID\tAMUSED\tANGRY\tANNOYED\tDONT_CARE\tHAPPY\tINSPIRED\tSAD"
# Synthetic ratings in each published format: the file, its --scale, and the expected ratings of "cake".
SAMPLE_BY_FORMAT = {
    "warriner": (",Word,V.Mean.Sum,V.SD.Sum,A.Mean.Sum,D.Mean.Sum\n1,cake,7,1,4,5\n2,null,3,1,3,3\n", None, CAKE_VAD),
    "anew 1999": ("cake\t12\t7\t1\t4\t1\t5\t1\nwar\t13\t2\t1\t7\t1\t4\t1\n", None, CAKE_VAD),
    "anew 2010": ("Word\tWdnum\tValMn\tValSD\tAroMn\tAroSD\tDomMn\tDomSD\ncake\t1\t7\t1\t4\t1\t5\t1\n", None, CAKE_VAD),
    "nrc-vad 1": ("cake\t0.75\t0.375\t0.5\nwar\t0.1\t0.9\t0.6\n", "0,1", CAKE_VAD),
    "nrc-vad 2": ("term\tvalence\tarousal\tdominance\na bit\t0\t0\t0\ncake\t0.5\t-0.25\t0\n", None, CAKE_VAD),
    "jemas": ("cake\t2\t-1\t0\nwar\t-3\t3\t0\n", "-4,4", CAKE_VAD),
    "labmt": ("word\trank\thapps\tstddev\ncake\t1\t7\t1\nwar\t2\t2\t1\n", None, {"valence": 2.0}),
    "spreadsheet": ("My norms\n\nWord;Valence;Arousal;Dominance\nCAKE;1;1;1\ncake;7,0;4;5\n;;;\n", "1,9", CAKE_VAD),
    "records": ('{"word":"cake","valence":2,"arousal":-1,"dominance":0}\n', None, CAKE_VAD),
    "intensity": (
        "word\temotion\temotion-intensity-score\ncake\tjoy\t0.5\nwar\tfear\t0.9\ncake\ttrust\t0.25\n",
        None,
        {"fear": 0, "joy": 50, "trust": 25},
    ),
    "emolex": ("cake\tjoy\t1\ncake\tanger\t0\nwar\tanger\t1\nwar\tjoy\t0\n", None, {"anger": 0, "joy": 100}),
    "depechemood": (
        f"Lemma#PoS\t{MOOD_HEADER}\ncake#n\t0\t0\t0\t0\t0\t1\t0\t0\ncake#v\t0.5\t0.5\t0\t0\t0\t0\t0\t0\n",
        None,
        {"anger": 0, "fear": 25, "joy": 50, "sadness": 0, "surprise": 0, "amused": 25, "annoyed": 0, "dont_care": 0},
    ),
    "glasgow": (
        "Words,Length,AROU,,,VAL,,,DOM,,,CNC,,\n,,M,SD,N,M,SD,N,M,SD,N,M,SD,N\n"
        + "cake (food),4,4,1,9,8,1,9,5,1,9,5,1,9\ncake (mud),4,4,1,9,6,1,9,5,1,9,5,1,9\n",
        None,
        CAKE_VAD,
    ),
}


@pytest.mark.parametrize("format_name", SAMPLE_BY_FORMAT)
def test_published_format_is_detected(format_name):
    content, scale, expected = SAMPLE_BY_FORMAT[format_name]
    score = emotools.vad if "valence" in expected else emotools.be
    result = score("Cakes", lexicon=write_file("lexicon.txt", content), scale=scale)
    assert {name: column[0] for name, column in result.items() if name != "emotion"} == pytest.approx(expected)


@requires_data
@pytest.mark.parametrize(
    ("path", "scale", "size"),
    [
        ("lexicons/bestgen2012.tsv", "1,9", 17_350),
        ("lexicons/stevenson2007.tsv", "1,5", 1034),
        ("lexicons/DepecheMood_freq.txt.gz", None, 37_771),
        ("train/glasgow-norms.tsv", "1,9", 5553),
    ],
)
def test_published_files_load(path, scale, size):
    assert len(load_lexicon(str(DATA / path), None, scale, "en").words) == size


@pytest.mark.parametrize(
    ("content", "scale", "message"),
    [
        ("word,valence\ncake,7\nwar,2\ncake,6\n", "1,9", r':4: "cake" has other values in line 2'),
        ("word,valence\ncake,7\nwar,12\n", "1,9", r':3: "war" is rated 12'),
        ("word,valence\ncake,7\ntea,6\nwar,bad\n", "1,9", r':4: "war" has "bad"'),
        ("cake\t0.7\t0.3\t0.5\n", None, "`scale=LO,HI`"),
        ('{"word":"cake","valence":"3"}\n', None, "`scale=LO,HI`"),
    ],
)
def test_invalid_file_is_reported_with_its_cause(content, scale, message):
    with pytest.raises(emotools.EmotoolsError, match=message):
        emotools.vad("cake", lexicon=write_file("lexicon.txt", content), scale=scale)


def test_capitalised_and_accented_entries_match():
    write_file("custom.csv", "word,valence\nCorazo\u0301n,8\nBuenos Días,7\nwell-being,9\n")
    result = emotools.vad(
        ["CORAZÓN", "corazones", "buenos días", "well-being"], lexicon="custom.csv", scale="1,9", lang="es"
    )
    assert result["valence"].tolist() == [3, 3, 2, 4]


TRANSLATIONS = (
    "English Word\tanger\tanticipation\tdisgust\tfear\tjoy\tnegative\tpositive\tsadness\tsurprise\ttrust\t"
    "Chinese-Simplified\tChinese-Traditional\tGerman\n"
    "gift\t0\t0\t0\t0\t1\t0\t1\t0\t0\t0\t礼物\t禮物\tGeschenk\n"
    "present\t0\t0\t0\t0\t0\t0\t0\t0\t0\t0\t\t\tGeschenk\n"
    "poison\t0\t0\t0\t1\t0\t1\t0\t0\t0\t0\t毒\t毒\tGift\n"
    "whim\t0\t0\t0\t0\t1\t0\t0\t0\t0\t0\t\t\t\n"
)


@pytest.mark.parametrize(
    ("lang", "text", "expected"), [("en", "gift", 100), ("de", "Gift", 0), ("de", "Geschenk", 50), ("zh", "礼物", 100)]
)
def test_language_selects_the_translation_column(lang, text, expected):
    assert emotools.be(text, lexicon=write_file("all.txt", TRANSLATIONS), lang=lang)["joy"][0] == expected


def test_language_without_a_column_is_an_error():
    with pytest.raises(emotools.UsageError, match="no column for the language fr"):
        load_lexicon(write_file("all.txt", TRANSLATIONS), None, None, "fr")


@pytest.mark.parametrize(
    "name", ["joy-NRC-Emotion-Lexicon.txt", "fear-NRC-Emotion-Intensity-Lexicon-v1.txt", "arousal-NRC-VAD-Lexicon.txt"]
)
def test_file_name_gives_the_single_dimension(name):
    lexicon = load_lexicon(write_file(name, "cake\t1\nwar\t0\n"), None, None, "en")
    assert lexicon.dimensions == (name.partition("-")[0],)


def test_unnamed_dimension_on_the_unit_scale_is_an_error():
    with pytest.raises(emotools.DataError, match="add a header"):
        load_lexicon(write_file("renamed.txt", "cake\t1\nwar\t0\n"), None, "0,1", "en")


def test_vader_format_averages_duplicates_and_skips_split_emoticons():
    content = "8)\t2\t0.5\t[2, 2]\nlol\t3\t0.5\t[3, 3]\nlol\t1\t0.5\t[1, 1]\nwar\t-3\t0.9\t[-3, -3]\n"
    result = emotools.vad(["lol", "8 wars"], lexicon=write_file("vader_lexicon.txt", content))
    assert {name: column.tolist() for name, column in result.items()} == {"valence": [2, -3]}


@pytest.mark.parametrize("content", ['word,valence\n"cake,7\nwar,2\n', "word,valence\nca\0ke,7\n", '[{"word": '])
def test_errors_name_no_option_of_the_table_reader(content):
    with pytest.raises(emotools.DataError) as exception_info:
        load_lexicon(write_file("custom.txt" if content[0] == "[" else "custom.csv", content), None, "1,9", "en")
    assert "`" not in str(exception_info.value)


@pytest.mark.parametrize("content", [",Begriff,valence\n,cake,7\n,war,2\n", "word,,valence\ncake,,7\nwar,,2\n"])
def test_empty_column_is_ignored(content):
    assert emotools.vad("cake", lexicon=write_file("custom.csv", content), scale="1,9")["valence"][0] == 2
