"""Summarise scores by group and period, with intervals.

Writes a row for each group: `n` scored records, `missing` nulls, and for every score its mean (KEY), standard
deviation (KEY_sd), Student's 95% interval (KEY_ci), label shares (KEY_emotion) and scorer (KEY_scorer). With several
scores, `n` is that of the first and KEY_n gives each one's. Groups sort naturally (week2, week10), and `chapter` in
reading order. Scores of different scorers are an error unless KEY_scorer is a --by field.

$ emo-vad --field body posts.jsonl | emo-stats --by subreddit --time created_utc --every day --min-n 3
$ emo-vad --field body posts.jsonl | emo-stats --by subreddit --cluster author --compare gardening
$ emo-read --whole story.txt | emo-split | emo-vad | emo-stats --window 10
$ emo-vad --field body posts.jsonl | emo-stats --time created_utc --partial -o today.json
$ emo-stats --merge today.json

TIMES

Epoch seconds, milliseconds, microseconds or nanoseconds, as numbers or strings; years; ISO 8601; and written dates
with a four-digit year, such as 25.01.2027 14:00 or Jan 5, 2027 9:05 p.m. They may be mixed. A time without an offset is
in --tz, and a date or month stands for its first instant. A zone abbreviation must be UTC, GMT, a US one or one that
--tz uses. An ambiguous time is an error that needs --time-format: 03/04/2027 (%d/%m/%Y), 202403 (%Y%m), 46392 (excel)
or a small epoch time (%s). Records without a time form the period null.

Periods are named 2027-01-05T14:00+01:00, 2027-01-05, 2027-W01 (ISO weeks, from Monday), 2027-01 and 2027. A period
without records has no row.

INTERVALS

The pieces of one text, which share emo-split's `split_id`, form one cluster wherever a row covers several texts; a
record without `split_id` is its own cluster. --cluster PATH clusters on another field instead (records without a value
form one cluster), and --cluster none treats all records as independent. A clustered interval is a jackknife with the
degrees of freedom of Bell and McCaffrey (2002), which keeps its coverage when a few clusters have most of the records.

--compare names a value of the first --by field, or a period if there is no --by. Each other row gains its difference
from that group (KEY_diff), Welch's interval for it (KEY_diff_ci) and Hedges' g (KEY_g).

--window N gives a row for each record: the statistics of the N records centred on it, or of as many as there are at the
edges. `index` is the record's position in the input. With --by, each group has its own series. With --time, a window is
N periods instead, empty ones included.

NOTES

Except with --window over records, the whole input is read first. Memory grows with the groups only; clusters spill to
TMPDIR. --partial writes exact sums instead of rows, and --merge reads such files in place of records, with the result
of a single pass; give both to keep a running history. A partial stores an id of its input and a history those of all
its parts, so merging the same input twice is an error. Beside --merge, --by, --every, --tz and --cluster must match the
partials, except that --cluster none always applies.
"""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.grouping import GroupingOptions
from emotools.cli.options import AllowMixedScorers, StreamOptions
from emotools.cli.scores import PredictionOptions
from emotools.statistics.config import StatisticsConfig
from emotools.statistics.partials import serialize_partial
from emotools.statistics.pipeline import GroupSummary, iterate_window_rows, merge_partials, summarize_batches
from emotools.statistics.reader import StatisticsReader

app = App(__doc__)


def _write_summary(context: CommandContext, summary: GroupSummary) -> None:
    for message in summary.list_warnings():
        context.warn(message)
    if summary.config.partial:
        for index, data in enumerate(serialize_partial(summary.accumulator, summary.content_ids)):
            context.write(data, int(index == 0))
    else:
        context.counts["null"] = summary.count_nulls()
        context.write_rows(summary.build_rows())


@app.command
def stats(
    grouping: GroupingOptions,
    predictions: PredictionOptions,
    stream: StreamOptions,
    cluster: Annotated[
        str | None, Option(metavar="PATH", help="Records that share this field are dependent; or none [split_id].")
    ] = None,
    compare: Annotated[str | None, Option(metavar="GROUP", help="Give each group's difference from this one.")] = None,
    window: Annotated[int | None, Option(metavar="N", help="A rolling mean over N records or periods.")] = None,
    min_n: Annotated[int | None, Option("--min-n", metavar="N", help="Omit rows with fewer scored records.")] = None,
    partial: Annotated[bool, Option("--partial", help="Write sums that --merge can add to.")] = False,
    merge: Annotated[bool, Option("--merge", help="The inputs are files from --partial.")] = False,
    allow_mixed_scorers: AllowMixedScorers = False,
) -> None:
    config = StatisticsConfig(
        grouping, predictions.create_reader(), cluster, compare, window, min_n, allow_mixed_scorers, partial, merge
    )
    reader = StatisticsReader(config)
    required_fields = [] if merge else predictions.get_required_fields() + reader.get_required_fields()
    projection = reader.create_projection()
    signature = asdict(grouping) | asdict(predictions) | asdict(config.settings)
    signature |= {"compare": compare, "window": window, "min_n": min_n, "allow_mixed_scorers": allow_mixed_scorers}
    with CommandContext(stream, signature) as context:
        if merge:
            summary = merge_partials(config, context.sources)
            context.counts["read"], context.has_records = len(context.sources), bool(summary.accumulator.index_by_group)
            _write_summary(context, summary)
        elif config.has_record_windows:
            batches = context.map_batches(reader.read_window_batch, required_fields, projection=projection)
            for rows in iterate_window_rows(config, batches):
                context.write(rows.serialize_lines(), len(rows))
        else:
            sums = context.map_batches(reader.read_sums, required_fields, projection=projection)
            _write_summary(context, summarize_batches(config, sums))
