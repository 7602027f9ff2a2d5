"""Correlations on the dev sets, by which every setting is chosen."""

from collections.abc import Sequence

import numpy as np

from training.examples import DIMENSIONS, Example, PreparedExample


def report_dev_scores(examples: Sequence[Example | PreparedExample], predictions: np.ndarray) -> float:
    """Print Pearson's r of `predictions` (examples x 9) by source and dimension; return the mean over sources."""
    gold = np.array([example.targets for example in examples])
    sources = np.array([example.source for example in examples])
    source_means = []
    for source in np.unique(sources):
        mask = sources == source
        correlations = {
            name: np.corrcoef(gold[mask, column], predictions[mask, column])[0, 1]
            for column, name in enumerate(DIMENSIONS)
            if gold[mask, column].std() > 0
        }
        source_means += [np.mean(list(correlations.values()))] if correlations else []
        print(f"  {source:14}", *(f"{name[:3]} {r:.3f}" for name, r in correlations.items()), sep="  ")
    print(f"  mean over sources {np.mean(source_means):.4f}", flush=True)
    return float(np.mean(source_means))
