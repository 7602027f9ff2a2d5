# Score a growing directory of shards: `make -j 4`. Only new shards are scored, all with one idf table, so that the days
# are comparable. -o replaces a file whole or not at all, so a failed or killed run leaves no partial target.
SHELL := bash
.SHELLFLAGS := -o pipefail -ec

SHARDS := $(wildcard shards/*.jsonl.gz)
SCORED := $(SHARDS:shards/%.jsonl.gz=scored/%.jsonl.zst)
SUMS := $(SHARDS:shards/%.jsonl.gz=scored/%.sums.json)
.SECONDARY:

daily.jsonl: $(SUMS)
	$(if $^,,$(error put some *.jsonl.gz into shards/))
	emo-stats --merge $^ -o $@

# Counted once, from the shards of the first run. Delete it to count and score everything again.
idf.json:
	emo-idf --lexicon wkb --field body $(SHARDS) -o $@

scored/%.jsonl.zst: shards/%.jsonl.gz idf.json | scored
	emo-vad --lexicon wkb --idf idf.json --field body -j 1 $< -o $@

scored/%.sums.json: scored/%.jsonl.zst
	emo-stats --by subreddit --time created_utc --every day --partial $< -o $@

scored:
	mkdir -p $@
