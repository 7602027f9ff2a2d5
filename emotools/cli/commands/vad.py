"""Measure valence, arousal and dominance in text.

Adds `vad`, each dimension on -4..4 with 0 neutral, `vad_words`, the words considered and known, and `vad_scorer`, the
id of the scorer and its settings. A text that gives no evidence gets null. The default is the trained fast model, for
English; --lexicon gives the weighted mean of word ratings of Buechel and Hahn (2016).

$ echo "I love it" | emo-vad
$ emo-vad --lexicon wkb --weight tfidf --explain reviews.jsonl
$ emo-vad --field title --field body posts.jsonl -o scored.jsonl.zst

MODELS

The fast model is a weighted mean of token values that depend on negation, contrast, degree words, capitals and emoji.
The neural model (extra `neural`) is more accurate and far slower. Both read the text, never `tokens`, and give null for
text that is evidently not English.

LEXICONS

A token is looked up as written, then by its lemma. Phrases match leftmost-longest, before stop words are dropped. A
record's `tokens` are used where it has them, unless --field is given. A file in a known published layout brings its
scale; any other needs --scale.

With --weight tfidf the whole input is read, and kept in TMPDIR, before the first record is written. With --idf the
command streams, and the scores of different runs are comparable.

LICENCES

wkb (Warriner, Kuperman and Brysbaert 2013) is CC BY-NC-ND 3.0, and anew (Bradley and Lang 1999) is for non-profit
research: both are for non-commercial use only. The models learn from openly licensed data.
"""

from emotools.cli.app import App
from emotools.cli.options import StreamOptions, TextInput
from emotools.cli.score_command import ScoreOutputOptions, ScorerOptions, score_records
from emotools.scales import VAD

app = App(__doc__)


@app.command
def vad(scorer: ScorerOptions, text: TextInput, score_output: ScoreOutputOptions, stream: StreamOptions) -> None:
    score_records(VAD, scorer, text, score_output, stream)
