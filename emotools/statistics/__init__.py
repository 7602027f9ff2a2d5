"""Statistics of scores by group and period, rolling windows, word shifts and lexicon coverage."""
