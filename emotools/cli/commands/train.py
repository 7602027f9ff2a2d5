"""Adapt the fast model to your own ratings.

Learns from records with a text and `gold`, and writes a model for `emo-vad --model FILE` and `emo-be --model FILE`. It
reports r and RMSE by 5-fold cross-validation with those of the base model (stock_r and stock_rmse): on standard output
if the model goes to a file with -o, and otherwise on standard error.

$ emo-train -o own.npz < reviews.jsonl
$ emo-vad --model own.npz reviews.jsonl

NOTES

Each of valence, arousal, dominance and the six basic emotions that at least 20 English texts are rated on is adapted;
the others are unchanged. A few hundred ratings calibrate the scale, and a few thousand fit a domain's vocabulary. The
cross-validation, on at most 10,000 records, also selects one of three regularization strengths.

The whole input is read first and held in memory, at about 300 bytes a word. The model contains the words that recur in
your texts, so share it only as you would share those.
"""

from dataclasses import asdict
from typing import Annotated

import numpy as np
from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import Dimensions, Field, Seed, StreamOptions, TextInput
from emotools.cli.scores import GoldOptions, collect_columns, require_records
from emotools.errors import UsageError
from emotools.evaluation.score_columns import ScoreColumns
from emotools.models.catalogue import DEFAULT_MODEL, load_model, serialize_model
from emotools.records.batch import Record
from emotools.records.fields import extract_text

app = App(__doc__)


@app.command
def train(
    gold_options: GoldOptions,
    stream: StreamOptions,
    field: Field = None,
    dimension: Dimensions = None,
    model: Annotated[str, Option(metavar="NAME|FILE", help="The base model.")] = DEFAULT_MODEL,
    seed: Seed = 0,
) -> None:
    text, gold_reader = TextInput(field), gold_options.create_reader(dimension)

    def read_columns(records: list[Record]) -> ScoreColumns:
        texts = np.array([extract_text(record, text.paths) or "" for record in records], object)
        return ScoreColumns.from_records(records, gold_reader=gold_reader, extra={"text": texts})

    if model == "neural":
        raise UsageError("the neural model cannot be adapted; omit --model")
    with CommandContext(stream, asdict(gold_options) | {"field": text.paths, "seed": seed}) as context:
        if context.output.is_terminal():
            raise UsageError("cannot write a binary model to a terminal; give -o FILE")
        base_model, signature = load_model(model)
        context.signature |= signature
        required_fields = text.get_required_fields() + gold_options.get_required_fields()
        columns = collect_columns(context, read_columns, required_fields)
        require_records(context)
        gold_reader.check_scale(columns.gold)
        gold = gold_reader.convert_to_default_scales(columns.gold)
        from emotools.models.fitting import adapt_model

        adapted_model, report = adapt_model(base_model, columns.extra["text"].tolist(), gold, seed)
        context.write(serialize_model(adapted_model), 1)
        context.show_fit(report, is_in_result=False)
