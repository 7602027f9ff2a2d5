"""Measure the six basic emotions in text.

Adds `be` (anger, disgust, fear, joy, sadness and surprise on 0..100), `be_emotion`, the strongest of them or "neutral",
`be_words` and `be_scorer`. A text that gives no evidence gets null. The options are those of emo-vad.

$ echo "I am scared of the dark" | emo-be
$ emo-be --explain reviews.jsonl
$ emo-be --lexicon emotions.tsv --scale 0,1 reviews.jsonl

LEXICONS

--lexicon takes a file of emotion ratings, such as NRC Emotion Intensity, EmoLex or DepecheMood, and gives the weighted
mean of its values for each emotion that it has. Of DepecheMood's moods, afraid is read as fear, angry as anger, happy
as joy, sad as sadness and inspired as surprise. With --weight tfidf and no --idf, the whole input is read first.
"""

from typing import Annotated

from typer import Option

from emotools.cli.app import App
from emotools.cli.options import StreamOptions, TextInput
from emotools.cli.score_command import ScoreOutputOptions, ScorerOptions, score_records
from emotools.scales import BE

app = App(__doc__)


@app.command
def be(
    scorer: ScorerOptions,
    text: TextInput,
    score_output: ScoreOutputOptions,
    stream: StreamOptions,
    threshold: Annotated[
        float | None,
        Option(
            "--threshold",
            metavar="X",
            help="be_emotion is neutral where no emotion reaches X [the model's own; 0 for a lexicon].",
        ),
    ] = None,
) -> None:
    score_records(BE, scorer, text, score_output, stream, threshold)
