"""Fit the shipped mappings on the words that both ANEW and Stevenson et al. rated, and choose their thresholds."""

import csv

import numpy as np

from emotools.arrays import FloatArray
from emotools.scales import BE, VAD, Scale
from emotools.scoring.config import ScorerConfig
from emotools.scoring.factory import load_lexicon, load_scorer
from emotools.transforms.mapping import MAPPING_FILE, CentroidClassifier, get_shipped_mapping_path
from emotools.transforms.mapping_fit import fit_mapping
from emotools.weighted_mean import compute_weighted_mean
from training.calibration import choose_neutral_threshold
from training.labelled import load_dev_examples
from training.paths import DATA


def load_paired_ratings() -> tuple[dict[str, FloatArray], dict[str, FloatArray]]:
    """Return the VAD and basic emotion ratings of the words in both lexicons, as arrays of shape (word_count,)."""
    anew = load_lexicon("anew", VAD, None, "en")
    index_by_word = {word.lower(): index for index, word in enumerate(anew.words)}
    with (DATA / "lexicons" / "stevenson2007.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["word"].lower() in index_by_word]
    vad = anew.values[[index_by_word[row["word"].lower()] for row in rows]]
    ratings = {name: np.array([float(row[name]) for row in rows]) for name in BE.dimensions[:5]}
    be = {name: Scale(1, 5).convert(column, BE.scale) for name, column in ratings.items()}
    return dict(zip(VAD.dimensions, vad.T, strict=True)), be


def main() -> None:
    vad, be = load_paired_ratings()
    # One threshold must suit the output of both wkb and the default model.
    configs = [ScorerConfig(lexicon="wkb"), ScorerConfig()]
    dev = load_dev_examples()
    texts = [example.text for example in dev]
    scores = np.nan_to_num(
        np.vstack(
            [compute_weighted_mean(load_scorer(config, VAD).compute_weighted_terms(texts), VAD) for config in configs]
        )
    )
    dev *= len(configs)
    for method in ("svm", "lm"):
        for reverse, direction in enumerate([(VAD, vad, BE, be), (BE, be, VAD, vad)]):
            mapping, report = fit_mapping(method, *direction)
            if not reverse:
                mapping.neutral_threshold = choose_neutral_threshold(dev, mapping.apply(scores).max(axis=1))
            print(method, "reverse" * reverse, report[-1], mapping.neutral_threshold)
            path = get_shipped_mapping_path(method, reverse=bool(reverse))
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(MAPPING_FILE.to_json({"cross_validation": report} | mapping.to_stored()))
    similarities = CentroidClassifier(load_lexicon("anew", VAD, None, "en")).compute_cosines(scores).max(axis=1)
    print("CENTROID_NEUTRAL_BELOW =", choose_neutral_threshold(dev, 100 * similarities) / 100)


if __name__ == "__main__":
    main()
