"""Map valence, arousal and dominance to basic emotions, or back.

Adds `be` (anger, disgust, fear, joy and sadness on 0..100; the mapping has no surprise), `be_emotion` and `be_scorer`,
from `vad`. With --reverse it adds `vad`, from `be`. A null stays null. For emotions directly from text, emo-be is more
accurate.

$ emo-vad --lexicon wkb --weight tfidf reviews.jsonl | emo-map-be
$ emo-be reviews.jsonl | emo-map-be --reverse
$ emo-vad reviews.jsonl | emo-be | emo-map-be --fit --method lm -o mapping.json
$ emo-vad reviews.jsonl | emo-map-be --model mapping.json

METHODS

svm (a support vector regression with a cubic kernel) and lm (a linear model) are those of Buechel and Hahn (2016), and
ship fitted. svm clips its inputs to the range that it was fitted on. Results are clipped to the scale.

centroid, after Calvo and Kim (2013), adds a label but no scores: `be_emotion` is the emotion whose keywords in anew
have the centroid with the highest cosine similarity, or "neutral" where that cosine is below --threshold.

--fit learns lm, svm or knn from records that have both `vad` and `be`, and reads the whole input first. The file that
it writes includes the R² of a 10-fold cross-validation, which is also shown if standard error is a terminal.

LICENCES

The shipped mappings are fitted on ANEW and on the ratings of Stevenson, Mikels and James (2007), which are for
non-commercial research.
"""

from typing import Annotated, Literal

from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import AllowMixedScorers, Into, Overwrite, Seed, StreamOptions
from emotools.cli.scores import collect_columns
from emotools.errors import UsageError
from emotools.records.fields import RequiredField
from emotools.transforms.mapper import RecordMapper, ScoreMapper
from emotools.transforms.mapping import load_mapping
from emotools.transforms.mapping_fit import MappingFitter

app = App(__doc__)


def _write_fitted_mapping(
    context: CommandContext, fitter: MappingFitter, seed: int, *, allow_mixed_scorers: bool
) -> None:
    required_fields = [RequiredField(key, hint="--fit needs records that hold both vad and be") for key in fitter.keys]
    columns = collect_columns(context, fitter.read_columns, required_fields)
    content, report = fitter.fit(columns, seed, allow_mixed_scorers=allow_mixed_scorers)
    context.write(content, 1)
    context.show_fit(report, is_in_result=True)


def _write_mapped_records(context: CommandContext, mapper: ScoreMapper, into: str | None, *, overwrite: bool) -> None:
    record_mapper = RecordMapper(mapper, into, overwrite=overwrite)
    hint = f"pipe the text through emo-{mapper.mapping.source_type.name}, or name the score with --pred"
    required_fields = [RequiredField(mapper.source_key, hint=hint)]
    context.transform_records(record_mapper.map_batch, required_fields, projection=record_mapper.projection)


@app.command
def map_be(
    stream: StreamOptions,
    method: Annotated[
        Literal["svm", "lm", "centroid", "knn"] | None, Option("--method", help="How to map; knn needs --fit [svm].")
    ] = None,
    reverse: Annotated[
        bool, Option("--reverse", help="From basic emotions to valence, arousal and dominance.")
    ] = False,
    model: Annotated[str | None, Option("--model", metavar="FILE", help="Apply this mapping from --fit.")] = None,
    fit: Annotated[bool, Option("--fit", help="Learn a mapping and write it.")] = False,
    source_key: Annotated[
        str | None, Option("--pred", metavar="KEY", help="The score to map, such as vad_anew [vad, or be].")
    ] = None,
    threshold: Annotated[
        float | None,
        Option("--threshold", metavar="X", help="be_emotion is neutral where no emotion, or no cosine, reaches X."),
    ] = None,
    into: Into = None,
    overwrite: Overwrite = False,
    allow_mixed_scorers: AllowMixedScorers = False,
    seed: Seed = 0,
) -> None:
    if fit and model:
        raise UsageError("--fit writes a mapping and --model applies one; give one of them")
    settings = {"method": method, "reverse": reverse, "model": model, "threshold": threshold}
    with CommandContext(stream, settings) as context:
        if fit:
            fitter = MappingFitter(method, source_key, reverse=reverse)
            _write_fitted_mapping(context, fitter, seed, allow_mixed_scorers=allow_mixed_scorers)
        else:
            mapper = ScoreMapper(load_mapping(model, method, reverse=reverse), source_key, threshold)
            _write_mapped_records(context, mapper, into, overwrite=overwrite)
