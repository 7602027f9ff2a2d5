"""Accuracy beside published figures and peers: `make reproduce`, or `python -m bench.reproduce SECTION...`."""

import gzip
import json
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import emotools
from bench.corpus import load_sentences
from bench.report import Row, print_table, select_sections
from emotools.arrays import DATA_DIRECTORY
from emotools.scales import AAM, BE, VAD, get_polarity
from emotools.text.lemmatizer import get_lemmatizer
from emotools.transforms.mapping_fit import fit_mapping
from training.held_out import may_train_on
from training.mapping import load_paired_ratings
from training.paths import DATA

type Records = Sequence[dict[str, Any]]

MODELS = ("fast", "neural")
FOUR_EMOTIONS = ("anger", "fear", "joy", "sadness")
FIVE_EMOTIONS = (*FOUR_EMOTIONS, "surprise")
BESTGEN_OPTIONS = {"lexicon": DATA / "lexicons" / "bestgen2012.tsv", "scale": "1,9"}
DEPECHEMOOD_PATH = DATA / "lexicons" / "DepecheMood_freq.txt.gz"
ADAPTATION_POST_COUNT = 2300


@cache
def load_corpus(name: str, split: str = "test") -> Records:
    """Return the records of a plain or gzipped data set. A training split loses the texts of any test set."""
    path = DATA / split / f"{name}.jsonl"
    data = path.read_bytes() if path.exists() else gzip.decompress(path.with_suffix(".jsonl.gz").read_bytes())
    records = map(json.loads, data.splitlines())
    return [record for record in records if split == "test" or may_train_on(record["text"])]


def get_texts(records: Records) -> list[str]:
    """Return the `text` of each of `records`."""
    return [record["text"] for record in records]


def get_gold(records: Records) -> list[dict[str, Any]]:
    """Return the `gold` of each of `records`."""
    return [record["gold"] for record in records]


def compute_metric(
    scores: Any, records: Records, metric: str = "r", missing: str = "neutral", **options: Any
) -> dict[str, float]:
    """Return `metric` of `scores` against the gold values of `records`, by dimension."""
    rows = emotools.evaluate(scores, get_gold(records), metric, missing=missing, **options)
    return {row["dimension"]: row.get(metric) for row in rows}


def compute_mean(values: Mapping[str, float], dimensions: Sequence[str]) -> float:
    """Return the mean of `values` over `dimensions`."""
    return float(np.mean([values[dimension] for dimension in dimensions]))


def run_pipeline(command: str, records: Records = ()) -> Records:
    """Run the shell `command` with `records` as standard input, and return the records that it prints."""
    stdin = "".join(json.dumps(record) + "\n" for record in records).encode()
    stdout = subprocess.check_output(["bash", "-o", "pipefail", "-c", command], input=stdin)
    return [json.loads(line) for line in stdout.splitlines()]


def _evaluate_lexicons() -> Iterator[Row]:
    test, train = load_corpus("emobank"), load_corpus("emobank-train", "train")
    # The last two items are published: the coverage in percent, and the results on ANET with tf and with tf-idf.
    for name, options, published_coverage, published_results in (
        ("anew", {"lexicon": "anew"}, 42, (".51; 1.98; 1.78", ".53; 1.97; 1.76")),
        ("BV", BESTGEN_OPTIONS, 95, (".61; 2.08; 1.62", ".61; 2.08; 1.62")),
        ("wkb", {"lexicon": "wkb"}, 87, (".64; 2.21; 1.58", ".65; 2.19; 1.57")),
    ):
        for weight, published in zip(("tf", "tfidf"), published_results, strict=True):
            scores = emotools.vad(get_texts(test), weight=weight, words=True, **options)
            repair = emotools.fit_repair(emotools.vad(get_texts(train), weight=weight, **options), get_gold(train))
            correlations = compute_metric(scores, test, missing="skip").values()
            rmse = compute_metric(scores, test, "rmse", "skip")["mean"]
            repaired_rmse = compute_metric(emotools.apply_repair(repair, scores), test, "rmse", "skip")["mean"]
            coverage = f"{scores['words_matched'].sum() / scores['words_total'].sum():.0%} ({published_coverage}%)"
            yield name, weight, *correlations, coverage, rmse, repaired_rmse, published


def _score_with_tagged_depechemood(texts: Sequence[str]) -> list[dict[str, float] | None]:
    """Use each word's row for its tagged part of speech, as DepecheMood's authors do. `lexicon` averages the rows."""
    import spacy

    with gzip.open(DEPECHEMOOD_PATH, "rt", encoding="utf-8") as file:
        header, *rows = (line.split() for line in file)
    columns = [header.index(mood) for mood in ("ANGRY", "AFRAID", "HAPPY", "SAD")]
    moods, scores = {row[0]: [100 * float(row[column]) for column in columns] for row in rows}, []
    for document in spacy.load(DATA_DIRECTORY / "parser").pipe(text.lower() for text in texts):
        lemmas = [get_lemmatizer("en").get_lemma(token.text) for token in document]
        tags = [{"N": "n", "V": "v", "J": "a", "R": "r"}.get(token.tag_[0]) for token in document]
        matches = [moods[key] for lemma, tag in zip(lemmas, tags, strict=True) if (key := f"{lemma}#{tag}") in moods]
        scores.append(dict(zip(FOUR_EMOTIONS, np.mean(matches, axis=0).tolist(), strict=True)) if matches else None)
    return scores


def _evaluate_on_semeval() -> Iterator[Row]:
    def build_row(name: str, correlations: Mapping[str, float]) -> Row:
        return name, *(correlations[emotion] for emotion in FOUR_EMOTIONS), compute_mean(correlations, FOUR_EMOTIONS)

    records = load_corpus("semeval2007")
    texts = get_texts(records)
    pipeline = "emo-tokenize | emo-vad --lexicon wkb --weight tfidf | emo-map-be | emo-eval --pred be --missing neutral"
    yield build_row("wkb, tf-idf, svm", {row["dimension"]: row["r"] for row in run_pipeline(pipeline, records)})
    yield "the paper's", 0.399, 0.440, 0.469, 0.366, 0.419
    yield build_row("DepecheMood", compute_metric(emotools.be(texts, lexicon=DEPECHEMOOD_PATH), records))
    yield "the paper's DM-f", 0.360, 0.560, 0.390, 0.480, 0.448
    yield build_row("DepecheMood by part of speech", compute_metric(_score_with_tagged_depechemood(texts), records))


def report_paper() -> None:
    """Print Tables 4 to 9 of Buechel and Hahn (2016), and the agreement of the Facebook corpus's raters."""
    header = ["Lexicon", "Weight", "r V", "r A", "r D", "Mean r", "Recognised (paper)", "RMSE", "Repaired"]
    print_table("Tables 4 to 6, on EmoBank", [*header, "Paper on ANET: r; RMSE; repaired"], _evaluate_lexicons())
    vad, be = load_paired_ratings()
    for title, direction, published in (
        ("Table 7: VAD to basic emotions, 10-fold R²", (VAD, vad, BE, be), (0.720, 0.765, 0.763)),
        ("Table 8: basic emotions to VAD, 10-fold R²", (BE, be, VAD, vad), (0.722, 0.743, 0.720)),
    ):
        methods = zip(("lm", "svm", "knn"), published, strict=True)
        rows = ([method, *(row["r2"] for row in fit_mapping(method, *direction)[1]), mean] for method, mean in methods)
        print_table(title, ["Method", *direction[3], "Mean", "Paper"], rows)
    print_table("Table 9: SemEval-2007, r", ["System", *FOUR_EMOTIONS, "Mean"], _evaluate_on_semeval())
    agreement = [row["r"] for row in run_pipeline("emo-eval --raters raters", load_corpus("facebook"))[:2]]
    rows = [("ours", *agreement), ("published", 0.768, 0.827)]
    print_table("Agreement of Facebook's raters, r", ["", "Valence", "Arousal"], rows)


@cache
def _load_single_label_comments() -> Records:
    """Return the GoEmotions comments whose only label is neutral or an emotion of the Affect Analysis Model."""
    aliases = {"remorse": "guilt", "embarrassment": "shame", "curiosity": "interest"}
    return [
        {"text": record["text"], "gold": {"emotion": label}}
        for record in load_corpus("goemotions")
        if len(record["labels"]) == 1
        and (label := aliases.get(record["labels"][0], record["labels"][0])) in (*AAM.dimensions, "neutral")
    ]


def _evaluate_aam() -> Iterator[Row]:
    import spacy

    from training.parser import compute_attachment_scores

    def evaluate_records(records: Records, metric: str, **options: Any) -> dict[str, float]:
        return compute_metric(emotools.aam(get_texts(records)), records, metric, **options)

    attachment = compute_attachment_scores(spacy.load(DATA_DIRECTORY / "parser"), "test/ewt-test.conllu.gz")
    yield "Parser, UAS on the EWT test trees", attachment["UAS"] / 100, ""
    correlations = evaluate_records(load_corpus("semeval2007"), "r")
    yield "SemEval-2007, mean r of four", compute_mean(correlations, FOUR_EMOTIONS), 0.356
    coarse_labels = {"disgust": "anger", "interest": "joy", "guilt": "sadness", "shame": "sadness"}
    accuracy = evaluate_records(load_corpus("fairy-tales"), "accuracy", merge=coarse_labels)
    yield "Fairy tales, accuracy", accuracy["emotion"], 0.702
    recall = evaluate_records(_load_single_label_comments(), "recall")
    yield "GoEmotions, neutral recall", recall["emotion:neutral"], 0.55


def _evaluate_aam_variant(name: str, published: tuple[float, float], **options: Any) -> Row:
    comments = _load_single_label_comments()
    scores = emotools.aam(get_texts(comments), **options)
    accuracy, f1 = (compute_metric(scores, comments, metric)["emotion"] for metric in ("accuracy", "f1"))
    polarities = {emotion: get_polarity(emotion) for emotion in AAM.dimensions}
    return name, accuracy, f1, compute_metric(scores, comments, "accuracy", merge=polarities)["emotion"], *published


def report_aam() -> None:
    """Print the accuracy of emo-aam, with Tables 1 and 2 of Neviarouskaya, Prendinger and Ishizuka (2009)."""
    print_table("The Affect Analysis Model", ["Measure", "Ours", "Original, on its own data"], _evaluate_aam())
    header = ["Variant", "Accuracy", "Macro-F1", "Accuracy, three labels", "Paper", "Paper, three labels"]
    published_complete = 0.726, 0.816
    published_by_pos = {
        ("adj",): (0.389, 0.439),
        ("adj", "adv"): (0.416, 0.470),
        ("adj", "adv", "verb"): (0.640, 0.720),
        ("adj", "adv", "verb", "noun"): published_complete,
    }
    rows = [_evaluate_aam_variant(", ".join(pos), published, pos=pos) for pos, published in published_by_pos.items()]
    print_table(f"Table 1, on {len(_load_single_label_comments()):,} GoEmotions comments", header, rows)
    published_by_ablation = {
        "negation": (0.688, 0.790),
        "modality": (0.720, 0.814),
        "conditionality": (0.707, 0.808),
        "intensifiers": (0.723, 0.814),
        "correction": (0.723, 0.816),
    }
    rows = [
        _evaluate_aam_variant("complete", published_complete),
        _evaluate_aam_variant("core", (0.659, 0.772), without=tuple(published_by_ablation)),
    ]
    for ablation, published in published_by_ablation.items():
        rows.append(_evaluate_aam_variant(f"without {ablation}", published, without=(ablation,)))
    print_table("Table 2, on the same", header, rows)
    records = load_corpus("isear")
    scores = emotools.aam(get_texts(records))
    _, *classes = emotools.evaluate(scores, get_gold(records), "precision,recall,f1", missing="neutral")
    rows = [[row["dimension"].removeprefix("emotion:"), row["precision"], row["recall"], row["f1"]] for row in classes]
    print_table("ISEAR", ["Emotion", "Precision", "Recall", "F1"], rows)


def _evaluate_vad(records: Records, model: str | None) -> dict[str, float]:
    return compute_metric(emotools.vad(get_texts(records), model=model), records)


def _evaluate_models() -> Iterator[Row]:
    for model in MODELS:
        emobank, facebook, dynasent = (
            _evaluate_vad(load_corpus(name), model) for name in ("emobank", "facebook", "dynasent")
        )
        semeval, brighter = (
            compute_metric(emotools.be(get_texts(records), model=model), records)
            for records in map(load_corpus, ("semeval2007", "brighter"))
        )
        yield (
            model,
            *(emobank[dimension] for dimension in VAD.dimensions),
            *facebook.values(),
            dynasent["valence"],
            compute_mean(semeval, FOUR_EMOTIONS),
            compute_mean(brighter, FIVE_EMOTIONS),
        )


def _evaluate_peers() -> Iterator[Row]:
    from afinn import Afinn
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer()
    peers = {"VADER": lambda text: vader.polarity_scores(text)["compound"], "afinn": Afinn().score_with_wordlist}
    for name, score in peers.items():
        emobank, facebook, dynasent = (
            float(
                np.corrcoef(list(map(score, get_texts(records))), [gold["valence"] for gold in get_gold(records)])[0, 1]
            )
            for records in map(load_corpus, ("emobank", "facebook", "dynasent"))
        )
        yield name, emobank, "", "", facebook, "", "", dynasent, "", ""


def _evaluate_genres() -> Iterator[Row]:
    for genre in sorted({record["genre"] for record in load_corpus("emobank")}):
        records = [record for record in load_corpus("emobank") if record["genre"] == genre]
        yield genre, len(records), *(_evaluate_vad(records, model)["valence"] for model in MODELS)


def _evaluate_adaptation() -> Iterator[Row]:
    posts = load_corpus("facebook")
    train, test = posts[:ADAPTATION_POST_COUNT], posts[ADAPTATION_POST_COUNT:]
    yield "stock", *_evaluate_vad(test, None).values()
    with TemporaryDirectory() as directory:
        run_pipeline(f"emo-train -o {directory}/adapted.npz", train)
        yield "adapted", *_evaluate_vad(test, f"{directory}/adapted.npz").values()


def report_models() -> None:
    """Print the accuracy of MODELS and the peers, and that of the default model adapted by emo-train."""
    header = ["Model", "EmoBank V", "A", "D", "Facebook V", "A", "Mean", "DynaSent V"]
    header += ["SemEval-2007, four", "BRIGHTER, five"]
    print_table("The models, r", header, [*_evaluate_models(), *_evaluate_peers()])
    print_table("EmoBank valence by genre, r", ["Genre", "Sentences", *MODELS], _evaluate_genres())
    title = f"emo-train on Facebook's first {ADAPTATION_POST_COUNT:,} posts, r on the rest"
    print_table(title, ["Model", "Valence", "Arousal", "Mean"], _evaluate_adaptation())


def _evaluate_expansion() -> Iterator[Row]:
    documents = [*({"text": text} for text in load_sentences()), *load_corpus("essays", "train")]
    word_count = sum(len(record["text"].split()) for record in documents)
    for name, arguments, input_records in (
        ("wkb, both models", "wkb --words /dev/null", ()),
        ("wkb, --model fast", "wkb --words /dev/null --model fast", ()),
        (f"anew, LSA of {word_count:,} words", "anew --corpus -", documents),
    ):
        yield name, *(row["r"] for row in run_pipeline(f"emo-lexicon expand {arguments} -o /dev/null", input_records))
    yield "published with large word vectors", 0.870, 0.674, 0.759
    yield "Bestgen and Vincze's LSA", 0.71, 0.56, 0.60


def report_expansion() -> None:
    """Print the cross-validated accuracy of `emo-lexicon expand`."""
    print_table("Lexicon expansion, 10-fold r on the seed", ["Seed and method", *VAD.dimensions], _evaluate_expansion())


SECTIONS = {"paper": report_paper, "aam": report_aam, "models": report_models, "expansion": report_expansion}


def main() -> None:
    if not DATA.exists():
        raise SystemExit(f"the data sets are not in {DATA}; set EMOTOOLS_DATA")
    for report in select_sections(SECTIONS, sys.argv[1:]).values():
        report()


if __name__ == "__main__":
    main()
