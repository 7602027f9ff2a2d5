"""Find nine emotions by the rules of the Affect Analysis Model.

Adds `aam` (anger, disgust, fear, guilt, interest, joy, sadness, shame and surprise on 0..1), `aam_emotion`, the
strongest of them or "neutral", `aam_polarity` and `aam_scorer`. The model of Neviarouskaya, Prendinger and Ishizuka
(2009) parses each sentence and composes its emotion from those of its words. English without any emotion word is
neutral; an empty text, or one that is evidently not English, is null.

$ echo "I climbed the mountain without fear" | emo-aam
$ echo "My darling smashed his guitar" | emo-aam --explain
$ emo-aam --without negation,correction --pos adj,adv reviews.jsonl
$ emo-aam --from conllu parsed.conllu

EXPLANATIONS

--explain adds `aam_why`: for each sentence its vector and its steps, each with the rule, the words that it applied to
and the resulting vector. On a terminal these are printed as a tree instead of the records.

CUSTOM ENTRIES

--lexicon takes a table with the columns `word`, `emotions` (such as "joy:0.8 interest:0.3"; or one column for each
emotion) and, optionally, `pos`: adj, adv, verb, noun, interjection, emoticon, abbreviation (with `meaning`) or
modifier (with `coefficient`, 0 to 2). Its entries override the shipped ones; one without emotions is neutral.

OTHER PARSERS

--parser takes an installed English spaCy pipeline or its directory, with Universal Dependencies or ClearNLP labels.
--from conllu reads any parser's CoNLL-U and writes a record for each sentence, with its `sent_id` as `id`. Without
Penn Treebank tags in XPOS, it reads UPOS and FEATS.
"""

import socket
from typing import Annotated, Literal

from typer import Option

from emotools.affect.database import CONTENT
from emotools.affect.output import AffectBatchScorer
from emotools.affect.sentences import ABLATIONS
from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import Field, Into, Lang, Overwrite, StreamOptions, TextInput, parse_list_option
from emotools.scales import AAM, validate_output_key
from emotools.scoring.factory import load_affect_model

app = App(__doc__)

_BLOCK_BYTES = 1 << 16
_MIN_RECORDS_FOR_WARNING = 5


def _warn_if_mostly_null(context: CommandContext) -> None:
    null_count, record_count = context.counts["null"], context.counts["written"]
    if record_count >= _MIN_RECORDS_FOR_WARNING and 2 * (null_count - context.counts["without_text"]) > record_count:
        context.warn(f"{null_count} of {record_count} texts were empty or not English; emo-aam supports only English")


@app.command
def aam(
    stream: StreamOptions,
    field: Field = None,
    line_format: Annotated[
        Literal["jsonl", "text", "conllu"] | None,
        Option("--from", help="JSON lines, one text a line, or parsed sentences."),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add KEY_why: the rules that fired, with words and vectors.")
    ] = False,
    lexicon: Annotated[str | None, Option(metavar="FILE", help="Add to the affect database, or override it.")] = None,
    parser: Annotated[str | None, Option(metavar="NAME", help="A spaCy pipeline instead of the shipped one.")] = None,
    without: Annotated[list[str] | None, Option(metavar="RULES", help=f"Disable: {', '.join(ABLATIONS)}.")] = None,
    pos: Annotated[list[str] | None, Option(metavar="PARTS", help=f"Use only these of {', '.join(CONTENT)}.")] = None,
    lang: Lang = "en",
    into: Into = None,
    overwrite: Overwrite = False,
) -> None:
    socket.has_ipv6 = False  # spaCy imports urllib3, which would otherwise bind a socket to test for IPv6
    key, text = validate_output_key(into or AAM.name, AAM), TextInput(field)
    without = parse_list_option(without, ABLATIONS, "--without")
    pos = parse_list_option(pos, CONTENT, "--pos") or list(CONTENT)
    with CommandContext(stream, {"lexicon": lexicon, "without": without, "pos": pos, "field": text.paths}) as context:
        model = load_affect_model(lexicon, parser, without, pos, lang)
        context.signature |= model.signature
        if not line_format and all(source.suffix == "conllu" for source in context.sources):
            line_format = "conllu"
        scorer = AffectBatchScorer(model, key, text.paths, explain=explain, overwrite=overwrite)
        context.transform_records(
            scorer.format_rule_trees if explain and context.output.is_terminal() else scorer.append_scores,
            [] if line_format == "conllu" else text.get_required_fields(),
            block_bytes=_BLOCK_BYTES,
            takes_text=True,
            declared=line_format,
        )
        _warn_if_mostly_null(context)
