"""Draw scores, statistics or a word shift.

Rows of emo-stats become series with bands and gaps, an arc with chapter annotations, or group means with intervals.
Rows of emo-shift become a word shift. Scored records become the valence-arousal plane or, where they have `gold`,
predicted against gold values with the regression and identity lines. The suffix of -o chooses PNG, SVG or PDF; without
-o the picture is drawn in characters.

$ emo-vad --field body posts.jsonl | emo-stats --by subreddit --time created_utc --every day | emo-plot -o mood.png
$ emo-vad --field body posts.jsonl | emo-stats --by subreddit | emo-plot
$ emo-vad reviews.jsonl | emo-plot --kind plane -o plane.pdf

NOTES

Bands and bars are 95% intervals, and every chart of means shows n. A mean of one or two records is a hollow marker: it
has no interval, no line passes through it and it does not set the range of the axis. Beyond that range it is a triangle
at the edge. A line also breaks at a missing period or a null mean.

Scores of different scorers (KEY_scorer) are an error, unless emo-stats grouped the rows by that key or
--allow-mixed-scorers is given. Gold that appears to be on another scale is an error, unless --gold-scale confirms it.

A series or an arc of `vad` shows valence, and one of emotions shows them all, unless --dimension says otherwise. More
than eight groups get a small panel each, up to 100, and a chart of rows holds up to 300. More than 5,000 points are
drawn as a density. A letter that no installed font has is spelled out in PNG and PDF.

The whole input is read first, and its numbers are held in memory. This command needs the extra `plot`.
"""

import os
import shutil
from typing import Annotated, Literal

from typer import Option

from emotools.cache import get_cache_directory
from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import AllowMixedScorers, StreamOptions
from emotools.cli.scores import GoldOptions, PredictionOptions, collect_columns, require_records
from emotools.errors import UsageError
from emotools.plotting.chart_builder import ChartType
from emotools.plotting.chart_reader import ChartReader
from emotools.plotting.image_size import parse_image_size
from emotools.plotting.matplotlib_renderer import render_image
from emotools.plotting.terminal_renderer import render_terminal_chart
from emotools.streams.compression import get_inner_suffix

app = App(__doc__)

_MAX_TERMINAL_WIDTH = 160


@app.command
def plot(
    predictions: PredictionOptions,
    gold_options: GoldOptions,
    stream: StreamOptions,
    kind: Annotated[ChartType | None, Option(help="The picture [by the input].")] = None,
    to: Annotated[Literal["png", "svg", "pdf", "text"] | None, Option(help="The format [by the suffix of -o].")] = None,
    title: Annotated[str, Option(metavar="TEXT", help="A title above the picture.", show_default=False)] = "",
    size: Annotated[str | None, Option(metavar="W,H", help="Width and height in inches.")] = None,
    allow_mixed_scorers: AllowMixedScorers = False,
) -> None:
    os.environ.setdefault("MPLCONFIGDIR", str(get_cache_directory() / "matplotlib"))  # where it writes its font list
    file_format = to or {"": "text", "txt": "text"}.get(suffix := get_inner_suffix(stream.output or ""), suffix)
    if file_format not in {"png", "svg", "pdf", "text"}:
        raise UsageError(f"emo-plot makes no .{file_format} files; use .png, .svg or .pdf")
    inches = parse_image_size(size) if size else None
    required_fields = predictions.get_required_fields() if predictions.keys else []
    gold_reader = gold_options.create_reader(predictions.dimension)
    reader = ChartReader(predictions.create_reader(), gold_reader, kind, allow_mixed_scorers)
    with CommandContext(stream, {"kind": kind, "format": file_format}) as context:
        if file_format in {"png", "pdf"} and context.output.is_terminal():
            raise UsageError(f"{file_format} is not for a terminal; give -o FILE")
        columns = collect_columns(context, reader.read_columns, required_fields)
        require_records(context)
        chart = reader.build_chart(columns)._replace(title=title)
        if file_format == "text":
            terminal_width = shutil.get_terminal_size().columns if context.output.is_terminal() else 80
            context.write(render_terminal_chart(chart, min(terminal_width, _MAX_TERMINAL_WIDTH)).encode(), 1)
        else:
            context.write(render_image(chart, file_format, inches), 1)
