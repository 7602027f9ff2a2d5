"""Split text into normalised, lower-cased tokens.

Adds `tokens`: words, emoticons, emoji and clause punctuation, in order. Contractions and hashtags are spelled out and
elongated words shortened; HTML, links and handles are left out. The scorers tokenise by themselves, with the same
result, so this stage is for seeing or editing the tokens.

$ echo "Isn't this sooo #GreatNews? :)" | emo-tokenize
$ emo-tokenize --lemmas --drop-stopwords reviews.jsonl

NOTES

Scripts that are written without spaces get a token for each character; a lexicon then matches its longest entry.
A hyphen separates two words. A blank line ends a sentence, and so does the end of each --field but the last. The full
stop of an English abbreviation is a token only where it ends a sentence.

--drop-stopwords also drops negators such as "not", so a scorer refuses --negation on tokens that have lost one.
"""

from typing import Annotated

from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import Lang, Overwrite, StreamOptions, TextInput
from emotools.kernels.flags import Role
from emotools.records.batch import Batch
from emotools.records.editing import append_members, remove_or_reject_existing_keys
from emotools.records.fields import extract_texts
from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.token_lists import TokenListWriter
from emotools.text.tokenizer import Tokenizer

app = App(__doc__)


@app.command
def tokenize(
    text: TextInput,
    stream: StreamOptions,
    lemmas: Annotated[bool, Option("--lemmas", help="Give each word's dictionary form.")] = False,
    drop_stopwords: Annotated[
        bool, Option("--drop-stopwords", help="Leave out function words and punctuation.")
    ] = False,
    lang: Lang = "en",
    into: Annotated[str, Option(metavar="KEY", help="The key to write.")] = "tokens",
    overwrite: Overwrite = False,
) -> None:
    tokenizer = Tokenizer(lang)
    writer = TokenListWriter(get_lemmatizer(tokenizer.language.code).get_lemma if lemmas else str)

    def add_tokens(batch: Batch) -> bytes:
        remove_or_reject_existing_keys(batch, [into], overwrite=overwrite)
        tokens = tokenizer.tokenize(extract_texts(batch, text.paths))
        keep = (tokens.get_roles() & (Role.STOP_WORD | Role.CLAUSE_END)) == 0 if drop_stopwords else None
        return append_members(batch.serialize_lines(), {into: writer.serialize_lists(tokens, keep)})

    with CommandContext(
        stream, {"lemmas": lemmas, "drop_stopwords": drop_stopwords, "lang": lang, "field": text.paths}
    ) as run:
        run.transform_records(
            add_tokens,
            text.get_required_fields(),
            takes_text=True,
            declared=text.line_format,
            projection=text.build_projection([into]),
        )
