"""Count in how many documents each word of a lexicon occurs.

Writes the table that `emo-vad --idf FILE` and `emo-be --idf FILE` take their weights from. With one table, scoring
streams, and the scores of different runs are comparable. --merge adds up the tables of shards.

$ emo-idf --lexicon wkb reviews.jsonl -o idf.json
$ emo-vad --lexicon wkb --idf idf.json reviews.jsonl
$ emo-idf --lexicon wkb --field body posts.jsonl -o posts-idf.json
$ emo-idf --merge idf.json posts-idf.json -o both.json

NOTES

The whole input is read before the table is written; memory grows with the lexicon only. A record without tokens is
not counted. A table is valid only for the lexicon and language that it was counted for, and any other is refused. It
stays valid whatever --exclude, --stopwords, --neutral-band or --negation leave out later.

A table keeps an id for each input that it includes, so --merge refuses to count one twice. Beside --merge, --lexicon
and --lang are checked against the tables.
"""

from typing import Annotated

from isal.isal_zlib import crc32
from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import LexiconScale, StreamOptions, TextInput
from emotools.cli.scoring import extract_tokens
from emotools.errors import DataError, UsageError
from emotools.lexicon.idf import IdfTable, merge_tables
from emotools.lexicon.scorer import BatchDocumentCounts
from emotools.records.batch import Batch
from emotools.scoring.config import ScorerConfig
from emotools.scoring.factory import IDF_FILE, load_idf_table, load_lexicon_scorer
from emotools.scoring.pipeline import count_documents
from emotools.text.languages import ENGLISH, get_language

app = App(__doc__)


def _build_table(context: CommandContext, text: TextInput, config: ScorerConfig) -> IdfTable:
    scorer = load_lexicon_scorer(config, None)
    context.signature |= scorer.signature
    input_checksum = 0

    def count_batch(batch: Batch) -> tuple[BatchDocumentCounts, int]:
        counts = count_documents(scorer, extract_tokens(batch, scorer.tokenizer, text))
        # A sum over records does not depend on where batches end.
        return counts, sum(map(crc32, batch.lines))

    def add_checksum(result: tuple[BatchDocumentCounts, int]) -> BatchDocumentCounts:
        nonlocal input_checksum
        input_checksum += result[1]
        return result[0]

    required_fields = text.get_required_fields(may_be_tokens=True)
    results = context.map_batches(
        count_batch, required_fields, takes_text=True, declared=text.line_format, projection=text.build_projection()
    )
    table = scorer.build_idf_table(map(add_checksum, results))
    table.assign_part_id(input_checksum)
    return table


def _merge_inputs(context: CommandContext, lexicon: str | None, scale: str | None, lang: str | None) -> IdfTable:
    table = merge_tables((source.name, load_idf_table(source.path)) for source in context.sources)
    name = context.sources[0].name
    if lang and get_language(lang).code != table.lang:
        raise DataError(f"{name}: counted for the language {table.lang}, not {lang}; check --lang")
    if lexicon:
        scorer = load_lexicon_scorer(ScorerConfig(lexicon=lexicon, scale=scale, lang=lang or table.lang), None)
        scorer.validate_idf_table(table, name)
    context.counts["read"], context.has_records = len(context.sources), table.documents > 0
    context.signature["settings"] |= {"lexicon": table.lexicon, "lang": table.lang}
    return table


@app.command
def idf(
    text: TextInput,
    stream: StreamOptions,
    lexicon: Annotated[
        str | None, Option("--lexicon", metavar="NAME|FILE", help="wkb, anew, labmt, or a file of ratings [wkb].")
    ] = None,
    scale: LexiconScale = None,
    lang: Annotated[str | None, Option("--lang", metavar="CODE", help="The language of the text [en].")] = None,
    merge: Annotated[bool, Option("--merge", help="The inputs are idf tables; add them up.")] = False,
) -> None:
    if merge and (text.field or text.line_format):
        raise UsageError(f"--merge reads tables, not texts; leave {'--field' if text.field else '--from'} out")
    if merge and scale and not lexicon:
        raise UsageError("--scale describes a --lexicon file, and tables hold no ratings; leave --scale out")
    config = ScorerConfig(lexicon=lexicon or "wkb", scale=scale, lang=lang or ENGLISH)
    with CommandContext(
        stream, {"lexicon": config.lexicon, "lang": config.lang, "merge": merge, "field": text.paths}
    ) as context:
        table = _merge_inputs(context, lexicon, scale, lang) if merge else _build_table(context, text, config)
        context.write(IDF_FILE.to_json(table.to_stored()), 1)
