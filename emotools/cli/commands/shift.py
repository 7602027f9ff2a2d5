"""Show which words make two groups or periods differ.

Scores the texts and writes a row for each of the terms that matter most, and one for all the rest. The contributions
sum to the mean of --to-group minus the mean of --from-group, which is the difference that emo-stats reports.

$ emo-read survey.csv | emo-shift --field answer --by team --from-group Sales --to-group Support
$ emo-shift --field body --time created_utc --every week --from-group 2027-W01 --to-group 2027-W02 posts.jsonl
$ emo-shift --field body --by subreddit --from-group gardening --to-group commuting --dimension anger posts.jsonl

ROWS

`term`; `contribution`; `value`, the term's mean value where it occurs; `from_frequency` and `to_frequency`, its
occurrences per scored text; `from_count` and `to_count`; and the dimension and the groups. On a terminal they are a
table.

A term contributes by how far its value lies from a reference, times how much more weight it has in --to-group. So a
sad word counts against the group that uses it more, and a happy word against the group that uses it less. The reference
is halfway between the two means unless --reference sets it; it moves the individual contributions, never their sum.

NOTES

The scorer is the fast model or a lexicon, with the options of emo-vad and emo-be. The term "(prior)" is the model's
pull towards neutral. The whole input is read first; memory grows with the number of distinct words.
"""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.grouping import GroupingOptions, warn_case_variants
from emotools.cli.options import StreamOptions, TextInput
from emotools.cli.score_command import ScorerOptions
from emotools.cli.scoring import RecordSource, extract_documents, run_pipeline
from emotools.errors import UsageError
from emotools.records.batch import Batch
from emotools.scoring.config import ScorerConfig
from emotools.scoring.pipeline import Documents
from emotools.statistics.group_shift import BatchSides, GroupShift, ShiftConfig

app = App(__doc__)


class _RecordShift(GroupShift):
    def __init__(
        self, config: ShiftConfig, scorer_config: ScorerConfig, grouping: GroupingOptions, text: TextInput
    ) -> None:
        super().__init__(config, scorer_config)
        self._grouping, self._text = grouping, text

    def read_batch(self, batch: Batch) -> tuple[Documents, BatchSides]:
        batch.keep_long_integers()
        [groups] = batch.extract_columns(self._grouping.read)
        documents = extract_documents(batch, self.pipeline, self._text)
        if len(groups) != len(batch.records):  # records with an invalid text were rejected
            [groups] = self._grouping.read(batch.records)
        return documents, self.assign_sides(groups)


@app.command
def shift(
    from_group: Annotated[
        str, Option("--from-group", metavar="GROUP", help="The baseline: a value of --by, or a period.")
    ],
    to_group: Annotated[str, Option("--to-group", metavar="GROUP", help="The group or period to compare with it.")],
    grouping: GroupingOptions,
    options: ScorerOptions,
    text: TextInput,
    stream: StreamOptions,
    dimension: Annotated[
        str, Option("--dimension", metavar="NAME", help="Such as arousal or anger.")
    ] = ShiftConfig.dimension,
    top: Annotated[
        int, Option("--top", min=0, metavar="N", help="How many terms get a row of their own; 0 for all.")
    ] = ShiftConfig.top,
    reference: Annotated[
        float | None, Option("--reference", metavar="X", help="The value from which term values are measured.")
    ] = None,
) -> None:
    required_fields = grouping.get_required_fields()
    if len(grouping.fields) != 1:
        raise UsageError("define the groups with one --by, or with --time and --every")
    config = ShiftConfig(from_group, to_group, dimension, top, reference)
    settings = asdict(options) | asdict(grouping) | {"groups": (from_group, to_group), "dimension": config.dimension}
    with CommandContext(stream, settings) as run:
        group_shift = _RecordShift(config, options.build_config(), grouping, text)
        source = RecordSource(text, group_shift.pipeline.scorer.block_bytes, required_fields)
        for batch in run_pipeline(run, group_shift.pipeline, group_shift, source):
            group_shift.add_batch(batch)
        group_shift.validate_groups(grouping.fields[0])
        warn_case_variants(run, grouping.fields[0], group_shift.sampled_groups)
        run.report["means"] = group_shift.compute_means()
        run.write_report(group_shift.build_rows(with_labels=not run.output.is_terminal()))
