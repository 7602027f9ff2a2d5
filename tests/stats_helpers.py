"""Run the statistics library in-process, and compute its intervals by a slow reference method."""

import numpy as np
from scipy import stats

from emotools.statistics.accumulators import GroupAccumulator, compute_batch_terms, reduce_batch
from emotools.statistics.partials import PartialMerger, serialize_partial
from emotools.statistics.rolling import RollingWindow, WindowBatch
from emotools.streams.source import Source
from tests.cli_helpers import write_file


def make_record(valence, **fields):
    return fields | {"vad": None if valence is None else {"valence": valence}}


def iterate_batches(settings, input_records, batch_size):
    for start in range(0, len(input_records), batch_size):
        batch = input_records[start : start + batch_size]
        valences = np.array([(record["vad"] or {}).get("valence") for record in batch], float)
        yield compute_batch_terms(
            settings,
            len(batch),
            {"vad": {"valence": valences}},
            [[record.get(field) for record in batch] for field in settings.group_fields],
            scorer_ids={"vad": [record.get("vad_scorer") for record in batch]},
            cluster_values=settings.cluster_path and [record.get(settings.cluster_path) for record in batch],
        )


def accumulate_records(settings, input_records, batch_size=50):
    accumulator = GroupAccumulator(settings)
    for batch in iterate_batches(settings, input_records, batch_size):
        accumulator.add_batch(reduce_batch(batch))
    return accumulator


def compute_window_rows(settings, input_records, window, batch_size):
    rolling = RollingWindow(settings, window)
    batches = [rolling.add_batch(WindowBatch(terms)) for terms in iterate_batches(settings, input_records, batch_size)]
    return [row for batch in (*batches, *rolling.flush_rows()) for row in batch]


def write_partial(path, settings, input_records):
    return write_file(path, b"".join(serialize_partial(accumulate_records(settings, input_records), [path])))


def merge_files(*paths, allow_mixed_scorers=False, **requested_settings):
    merger = PartialMerger(requested_settings, allow_mixed_scorers)
    for path in paths:
        merger.add_file(Source(path))
    return merger.accumulator


def compute_reference_effects(input_records):
    """Return the mean, each source text's scaled leave-one-out effect on it, and the degrees of freedom."""
    scored = [record for record in input_records if record["vad"]]
    values = np.array([record["vad"]["valence"] for record in scored])
    names = np.array([record.get("split_id") or f"record{id(record)}" for record in scored])
    if len(set(names)) == 1:
        names = np.array([f"record{id(record)}" for record in scored])
    distinct_names, sizes = np.unique(names, return_counts=True)
    scale = np.sqrt(1 - 1 / len(sizes))
    effects = {name: scale * (values.mean() - values[names != name].mean()) for name in distinct_names}
    leverages = sizes / sizes.sum()
    matrix = (np.diag(leverages) - np.outer(leverages, leverages)) / np.sqrt(np.outer(1 - leverages, 1 - leverages))
    return values.mean(), effects, np.trace(matrix) ** 2 / (matrix**2).sum()


def compute_reference_interval(input_records):
    mean, effects, degrees_of_freedom = compute_reference_effects(input_records)
    return list(stats.t.interval(0.95, degrees_of_freedom, mean, np.linalg.norm(list(effects.values()))))


def compute_reference_difference_interval(first_records, second_records):
    (first_mean, first, first_degrees), (second_mean, second, second_degrees) = map(
        compute_reference_effects, (first_records, second_records)
    )
    variances = np.array([sum(effect**2 for effect in effects.values()) for effects in (first, second)])
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / [first_degrees, second_degrees]).sum()
    error = np.linalg.norm([first.get(name, 0) - second.get(name, 0) for name in first | second])
    return list(stats.t.interval(0.95, degrees_of_freedom, first_mean - second_mean, error))
