"""Run a peer in its fastest ordinary usage: `python bench/peer.py vader|afinn|vader-and-pyplot|pandas FILE`."""

import importlib
import sys

import orjson


def print_daily_means(path: str) -> None:
    """Compute with pandas what `emo-stats --by subreddit --time created_utc` computes."""
    import pandas

    frame = pandas.read_json(path, lines=True).dropna(subset="vad")
    scores = pandas.DataFrame(frame["vad"].tolist(), frame.index)
    print(scores.groupby([frame["subreddit"], frame["created_utc"] // 86_400]).agg(["count", "mean", "std"]).to_csv())


def main(name: str, path: str) -> None:
    if name == "pandas":
        return print_daily_means(path)
    if name == "vader-and-pyplot":
        importlib.import_module("matplotlib.pyplot")
    if name.startswith("vader"):
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        score = SentimentIntensityAnalyzer().polarity_scores
    else:
        from afinn import Afinn

        score = Afinn().score_with_wordlist
    write = sys.stdout.buffer.write
    with open(path, "rb") as lines:
        for line in lines:
            record = orjson.loads(line)
            record["score"] = score(record["text"])
            write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
