"""Correct scores by a linear regression on gold values.

A weighted mean of word ratings has a low variance. `fit` learns, for each score and dimension, the regression of
Buechel and Hahn (2016) from the score to `gold`. `apply` writes the corrected score under the same key, clipped to its
scale, and keeps the original as KEY_raw.

$ emo-vad --lexicon wkb reviews.jsonl | emo-repair fit -o fix.json
$ emo-vad --lexicon wkb reviews.jsonl | emo-repair apply fix.json

NOTES

`fit` reads the whole input first. For each regression line, its file stores the RMSE before and (by 10-fold
cross-validation) after the repair; they are also shown if standard error is a terminal. The file stores KEY_scorer, and
`apply` refuses scores of another scorer. Fit it on the kind of text that it will correct. Gold values that suggest
another scale than the default are an error, unless --gold-scale states theirs.

`apply` streams. A record that has KEY_raw passes unchanged, and `fit` uses its KEY_raw. Where the repair changes which
emotion is strongest, KEY_emotion is updated, unless it is "neutral". The repair's id is appended to KEY_scorer.
"""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import AllowMixedScorers, Seed, StreamOptions
from emotools.cli.scores import GoldOptions, PredictionOptions, collect_columns, require_records
from emotools.records.fields import RequiredField
from emotools.transforms.repair import fit_repairs, load_repairs, serialize_repairs
from emotools.transforms.repair_records import RecordRepairer, read_raw_columns, validate_repair_keys

app = App(__doc__)


@app.command
def fit(
    prediction_options: PredictionOptions,
    gold_options: GoldOptions,
    stream: StreamOptions,
    allow_mixed_scorers: AllowMixedScorers = False,
    seed: Seed = 0,
) -> None:
    """Fit a repair to records that have a score and gold values, and write it."""
    validate_repair_keys(prediction_options.keys)
    readers = prediction_options.create_reader(), gold_options.create_reader(prediction_options.dimension)
    required_fields = prediction_options.get_required_fields() + gold_options.get_required_fields()
    with CommandContext(stream, asdict(prediction_options) | asdict(gold_options)) as context:
        columns = collect_columns(context, lambda records: read_raw_columns(records, *readers), required_fields)
        require_records(context)
        repairs = fit_repairs(columns, *readers, seed, allow_mixed_scorers=allow_mixed_scorers)
        context.write(serialize_repairs(repairs), 1)
        report = [
            {"pred": key, "dimension": dimension, **line._asdict()}
            for key, repair in repairs.items()
            for dimension, line in repair.lines.items()
        ]
        context.show_fit(report, is_in_result=True)


@app.command
def apply(
    repair_path: Annotated[str, Argument(metavar="REPAIR", help="The file that fit wrote.")],
    stream: StreamOptions,
    allow_mixed_scorers: AllowMixedScorers = False,
) -> None:
    """Correct each score that the repair was fitted for."""
    with CommandContext(stream, {"repair": repair_path}) as context:
        repairs = load_repairs(repair_path)
        context.signature["scores"] = {key: repair.to_stored() for key, repair in repairs.items()}
        required_field = RequiredField(*repairs, hint=f"{repair_path} repairs {' and '.join(repairs)}")
        repairer = RecordRepairer(repairs, repair_path, allow_mixed_scorers)
        context.transform_records(repairer.repair_batch, [required_field])
