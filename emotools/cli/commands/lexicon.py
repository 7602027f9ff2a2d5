"""List, show, check, expand and learn lexicons.

`show`, `expand` and `learn` write flat records on the standard scales, such as {"word":"cake","valence":2.58}, which
--lexicon reads back.

$ emo-lexicon list
$ emo-lexicon show wkb -o wkb.jsonl
$ emo-lexicon coverage --lexicon wkb reviews.jsonl
$ emo-lexicon expand anew --words words.txt
$ emo-lexicon expand wkb --corpus posts.jsonl --field body
$ emo-lexicon learn reviews.jsonl -o learned.jsonl

COVERAGE

Writes one record: the fraction of words that are in the lexicon (the recognition rate), the most frequent `unknown`
words, and the `drivers`, the entries that contribute most to the mean score. On a terminal they are tables. A driver
that means something else in your domain belongs in --exclude.

EXPAND

For English, a regression learns the seed's ratings from the shipped models' word embeddings: by default those of the
neural model's encoder (extra `neural`) and of the fast model, and with --model fast only the latter.

With --corpus, in any language, a word gets the mean rating of its 30 nearest seed words in a latent semantic space of
the corpus, as in Bestgen and Vincze (2012). Each record or line is a document, and good ratings need millions of words.
A word in fewer than two documents is omitted with a warning. Without --words, all new words of the corpus are rated.

Seed words keep their ratings. The r of a 10-fold cross-validation on the seed goes to standard output if the lexicon
goes to a file with -o, and otherwise to standard error. The seed's licence may apply to the result.

LEARN

Multiplies the counts of lemmas in documents by the documents' ratings or `gold.emotion`, as DepecheMood was built. A
word's emotions sum to 100; its valence, arousal and dominance are weighted means.

NOTES

coverage, expand and learn read their whole input first. The memory of coverage grows with the number of distinct words,
and that of the other two with the corpus.
"""

from dataclasses import asdict, replace
from typing import Annotated, Literal

from typer import Argument, Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import Dimensions, Field, Lang, LexiconScale, OutputOptions, Seed, StreamOptions, TextInput
from emotools.cli.scores import GoldOptions, require_records
from emotools.cli.scoring import LexiconName, extract_tokens
from emotools.errors import UsageError
from emotools.evaluation.columns import Columns, concatenate_columns
from emotools.lexicon.catalogue import describe_builtin_lexicons
from emotools.lexicon.corpus import LemmaOccurrences, build_corpus, count_lemmas
from emotools.lexicon.induction import Weighting, learn_lexicon
from emotools.records.batch import Batch
from emotools.scales import VAD
from emotools.scoring.config import ScorerConfig
from emotools.scoring.factory import load_lexicon, load_lexicon_scorer, load_words
from emotools.statistics.coverage import BatchCoverage, CoverageAccumulator
from emotools.text.languages import ENGLISH
from emotools.text.tokenizer import Tokenizer

app = App(__doc__)


@app.command
def list_(output_options: OutputOptions) -> None:
    """List the built-in lexicons, with size, language, licence and citation."""
    with CommandContext(output_options.to_stream_options()) as context:
        context.has_records = True
        context.write_report(describe_builtin_lexicons())


@app.command
def show(
    name: Annotated[str, Argument(metavar="NAME|FILE", help="The lexicon.")],
    output_options: OutputOptions,
    scale: LexiconScale = None,
    lang: Lang = "en",
) -> None:
    """Write a lexicon as flat records on the standard scales."""
    with CommandContext(output_options.to_stream_options(), {"lexicon": name, "lang": lang}) as context:
        context.has_records = True
        context.write_rows(load_lexicon(name, None, scale, lang).average_senses().iterate_records())


@app.command
def coverage(
    text: TextInput,
    stream: StreamOptions,
    lexicon: LexiconName = "wkb",
    scale: LexiconScale = None,
    lang: Lang = "en",
    exclude: Annotated[str | None, Option(metavar="WORDS|FILE", help="Words to ignore: a,b,c or one a line.")] = None,
    dimension: Annotated[str | None, Option(metavar="NAME", help="The drivers' dimension [the first].")] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="The number of unknown words and of drivers.")] = 20,
) -> None:
    """Show a lexicon's recognition rate on a corpus, the unknown words, and the entries that drive its scores."""
    with CommandContext(stream, {"lang": lang, "exclude": exclude, "field": text.paths}) as context:
        scorer = load_lexicon_scorer(ScorerConfig(lexicon=lexicon, scale=scale, lang=lang, exclude=exclude), None)
        context.signature |= scorer.signature
        accumulator = CoverageAccumulator(scorer, dimension)

        def measure_batch(batch: Batch) -> BatchCoverage:
            return accumulator.measure_batch(extract_tokens(batch, scorer.tokenizer, text))

        required_fields = text.get_required_fields(may_be_tokens=True)
        for result in context.map_batches(
            measure_batch,
            required_fields,
            takes_text=True,
            declared=text.line_format,
            projection=text.build_projection(),
        ):
            accumulator.add_batch(result)
            context.counts.update(result.counts)
        metadata = {"lexicon": lexicon, "texts": context.counts["read"] - context.counts["rejected"]}
        if context.output.is_terminal():
            for rows in accumulator.build_tables(metadata, top):
                context.write_report(rows)
                context.write(b"\n")
        else:
            context.write_rows([accumulator.build_record(metadata, top)])


@app.command
def expand(
    name: Annotated[str, Argument(metavar="SEED", help="The lexicon to learn from: a name or a file.")],
    text: TextInput,
    output_options: OutputOptions,
    words: Annotated[str | None, Option(metavar="FILE", help="Words to rate, one a line; - is standard input.")] = None,
    corpus: Annotated[list[str] | None, Option(metavar="FILE", help="Text to find neighbours in; repeatable.")] = None,
    model: Annotated[Literal["neural", "fast"] | None, Option(help="For English without a corpus [neural].")] = None,
    scale: LexiconScale = None,
    lang: Lang = "en",
    seed: Seed = 0,
) -> None:
    """Rate new words from a seed lexicon."""
    from emotools.models.lexicon_expansion import LexiconExpander

    tokenizer = Tokenizer(lang)
    if (model and corpus) or not (corpus or (words and tokenizer.language.code == ENGLISH)):
        raise UsageError("give --words and optionally --model, for English; or --corpus, for any language")
    settings = {"seed_lexicon": name, "model": model, "lang": lang, "seed": seed}
    with CommandContext(replace(output_options.to_stream_options(), files=corpus), settings) as context:
        expander = LexiconExpander(load_lexicon(name, None, scale, lang), tokenizer, seed)
        requested_words = load_words(words, must_be_file=True) if words else []
        if corpus:
            batches = context.map_batches(
                lambda batch: count_lemmas(extract_tokens(batch, tokenizer, text)),
                text.get_required_fields(may_be_tokens=True),
                takes_text=True,
                declared=text.line_format,
            )
            result = expander.expand_from_corpus(requested_words if words else None, batches)
            context.report["corpus"] = result.corpus_size
        else:
            result = expander.expand_from_model(requested_words, with_encoder=model != "fast")
        context.has_records = bool(result.ratings.words)
        context.write_rows(result.ratings.iterate_records())
        context.show_fit(result.report, is_in_result=False)
        if result.unrated_words:
            context.warn(result.describe_unrated_words())


@app.command
def learn(
    gold_options: GoldOptions,
    stream: StreamOptions,
    field: Field = None,
    weight: Annotated[Weighting, Option(help="Frequency, frequency normalised by length, or tf-idf.")] = "tf",
    min_count: Annotated[int, Option(min=1, metavar="N", help="Keep only words that are in N documents.")] = 1,
    dimension: Dimensions = None,
    lang: Lang = "en",
) -> None:
    """Build a lexicon from rated or labelled documents."""
    text, gold_reader, tokenizer = TextInput(field), gold_options.create_reader(dimension), Tokenizer(lang)

    def read_batch(batch: Batch) -> tuple[LemmaOccurrences, Columns]:
        batch.extract_columns(gold_reader.read)  # rejects records with invalid gold values before they are tokenized
        return count_lemmas(extract_tokens(batch, tokenizer, text)), gold_reader.read(batch.records)

    settings = asdict(gold_options) | {"weight": weight, "min_count": min_count, "lang": lang, "field": text.paths}
    with CommandContext(stream, settings) as context:
        required_fields = text.get_required_fields(may_be_tokens=True) + gold_options.get_required_fields()
        batches = list(context.map_batches(read_batch, required_fields))
        require_records(context)
        gold = concatenate_columns([(lemmas.document_count, columns) for lemmas, columns in batches])
        # Emotions are normalized, so their scale does not matter.
        gold_reader.check_scale({name: gold[name] for name in VAD.dimensions if name in gold})
        corpus = build_corpus([lemmas for lemmas, _ in batches], min_count)
        context.write_rows(learn_lexicon(corpus, gold_reader.convert_to_default_scales(gold), weight).iterate_records())
