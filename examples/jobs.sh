#!/usr/bin/env bash
# The three jobs of docs/tutorial.md. Run it in this directory; it writes its pictures here.
set -euo pipefail

emo-vad --field body posts.jsonl | emo-stats --by subreddit --time created_utc --every day | emo-plot -o mood.png
emo-read survey.csv | emo-shift --field answer --by team --from-group Sales --to-group Support --top 15 | emo-plot -o why.svg
emo-read --whole story.txt | emo-split | emo-vad | emo-stats --window 5 | emo-plot -o arc.png
