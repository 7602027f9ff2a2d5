"""Evaluate scores against gold values.

Writes a row for each dimension that `gold` shares with a score, with 95% confidence intervals, and then a row for their
mean. The rows are JSON lines in a pipe and an aligned table on a terminal. An undefined metric (constant input, fewer
than two records) is null.

$ emo-vad reviews.jsonl | emo-eval --metric r,rmse
$ emo-vad reviews.jsonl | emo-vad --lexicon wkb --into vad_wkb | emo-eval --compare vad_wkb
$ emo-aam reviews.jsonl | emo-eval --metric accuracy,f1 --merge disgust=anger,interest=joy

METRICS

For ratings: r, spearman, rmse, mae, r2 (the coefficient of determination) and bias (predicted minus gold). A score is
converted to the scale of the gold values first. Another tool's score has no known scale, so all metrics but the
correlations require --scale. They also require --gold-scale where the gold values suggest another scale than the
default, such as emotions that never exceed 1 or many valences that are never negative. `n` counts the pairs used, and
`missing` the rated records whose score is null.

For `gold.emotion`, or any field of labels with --dimension emotion: accuracy, precision, recall and f1. The row
`emotion` has the accuracy and the macro averages over the gold labels; a row such as `emotion:joy` has the metrics of
one label.

Intervals are percentiles of 2,000 bootstrap resamples. With --compare, each other score is evaluated on the records
that both scored, and gains METRIC_diff (its value minus that of KEY), METRIC_diff_ci and the two-sided METRIC_p.

--raters names a list with an entry for each rater, always in the same order, or an object keyed by rater. Agreement is
the mean, over the raters, of each one's correlation with the mean of the others.

NOTES

Scores of different scorers under one key are an error, unless KEY_scorer is a --by field or --allow-mixed-scorers is
given. The whole input is read first, and its numbers (not its texts) are held in memory.
"""

from dataclasses import asdict, replace
from typing import Annotated, Literal

from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import AllowMixedScorers, By, Seed, StreamOptions, make_required_fields, parse_list_option
from emotools.cli.scores import GoldOptions, PredictionOptions, collect_columns, require_records
from emotools.evaluation.config import EvaluationConfig
from emotools.evaluation.metrics import METRICS
from emotools.evaluation.report import Evaluation
from emotools.records.fields import RequiredField

app = App(__doc__)


def _get_required_fields(
    evaluation: Evaluation, prediction_options: PredictionOptions, gold_options: GoldOptions
) -> list[RequiredField]:
    if evaluation.raters_path:
        fields = make_required_fields([evaluation.raters_path], "--raters")
        fields += make_required_fields(prediction_options.keys, "--pred")
    else:
        if evaluation.baseline:
            prediction_options = replace(prediction_options, pred=[evaluation.baseline, *prediction_options.keys])
        fields = gold_options.get_required_fields() + prediction_options.get_required_fields()
    return fields + make_required_fields(evaluation.group_fields, "--by")


@app.command
def eval_(
    prediction_options: PredictionOptions,
    gold_options: GoldOptions,
    stream: StreamOptions,
    metrics: Annotated[
        list[str] | None, Option("--metric", metavar="NAMES", help=f"Of {', '.join(METRICS)} [r,rmse; accuracy,f1].")
    ] = None,
    missing: Annotated[Literal["skip", "neutral"], Option("--missing", help="How to treat a null score.")] = "skip",
    by: By = None,
    baseline: Annotated[
        str | None, Option("--compare", metavar="KEY", help="Test each other score against this one.")
    ] = None,
    raters_path: Annotated[
        str | None, Option("--raters", metavar="PATH", help="Report the agreement among these raters.")
    ] = None,
    merge: Annotated[
        list[str] | None, Option("--merge", metavar="OLD=NEW", help="Count one label as another, on both sides.")
    ] = None,
    allow_mixed_scorers: AllowMixedScorers = False,
    seed: Seed = 0,
) -> None:
    evaluation = Evaluation(
        EvaluationConfig.from_options(metrics, missing, merge, seed),
        prediction_options.create_reader(),
        gold_options.create_reader(prediction_options.dimension),
        parse_list_option(by),
        baseline,
        raters_path,
        allow_mixed_scorers,
    )
    required_fields = _get_required_fields(evaluation, prediction_options, gold_options)
    settings = asdict(evaluation.config) | asdict(prediction_options) | asdict(gold_options)
    with CommandContext(stream, settings) as context:
        columns = collect_columns(context, evaluation.read_columns, required_fields, has_groups=bool(by))
        if context.counts["read"]:
            require_records(context)
            context.write_report(evaluation.build_report(columns))
