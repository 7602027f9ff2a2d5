"""Split texts into sentences, paragraphs or windows of words.

Writes a record for each piece, with the piece in place of the text and all your other fields. It adds `index` (from 0
in each text), `start` and `end` (offsets in characters, so that the piece is `text[start:end]`), `chapter` where a
heading came before, and `split_id`, which the pieces of one text share. Scores and tokens that described the whole text
are dropped.

$ emo-read --whole story.txt | emo-split | emo-vad
$ emo-read --whole story.txt | emo-split --unit paragraph
$ emo-split --words 5 reviews.jsonl

NOTES

A blank line ends a paragraph; a single line end counts as a space, so hard-wrapped text is joined. A short
quotation stays in the sentence that quotes it. A heading is a paragraph such as "Chapter 4", "PART TWO: Home" or
"# Title", and is a piece itself.

The header, the producers' credit and the footer of a Project Gutenberg book are left out. A record without text passes
as one piece, so that its null is counted by later commands.

`split_id` tells emo-stats which pieces are not independent. It is a hash of the record and of all records before it, so
repeated records get different ids, and so do shards from their first differing record on. It stays at the top level
with --into. A record that has a `split_id` keeps it, so the sentences of a paragraph have the id of the original text.
"""

from typing import Annotated, Literal

from typer import Option

from emotools.cli.app import App
from emotools.cli.context import CommandContext
from emotools.cli.options import Lang, Overwrite, StreamOptions, TextInput
from emotools.errors import UsageError
from emotools.transforms.splitting import RecordSplitter, SplitIdChain

app = App(__doc__)


@app.command
def split_texts(
    text: TextInput,
    stream: StreamOptions,
    unit: Annotated[Literal["sentence", "paragraph"] | None, Option(help="The unit to split into [sentence].")] = None,
    words: Annotated[int | None, Option(min=1, metavar="N", help="Split into windows of N words instead.")] = None,
    lang: Lang = "en",
    into: Annotated[
        str | None, Option(metavar="KEY", help="Put index, offsets and chapter in an object under KEY.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    if len(text.paths) > 1:
        raise UsageError("emo-split replaces one text; give --field once")
    splitter = RecordSplitter(text.paths[0], unit, words, lang, into, overwrite=overwrite)
    id_chain = SplitIdChain()
    with CommandContext(stream, {"unit": unit, "words": words, "lang": lang, "field": text.paths}) as context:
        for batch in context.map_batches(
            splitter.split_batch, text.get_required_fields(), takes_text=True, declared=text.line_format
        ):
            for data, record_count in id_chain.fill_ids(batch):
                context.write(data, record_count)
