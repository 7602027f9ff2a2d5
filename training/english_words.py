"""List common English words by frequency, for hashtag splitting, elongated words and language detection."""

import re
from collections import Counter

from emotools.text.lemmatizer import get_lemmatizer
from emotools.text.normalization import clean_text
from emotools.text.word_normalization import ELONGATION
from training.labelled import load_train_examples
from training.paths import SHIPPED

# A word outside the dictionary must recur to count as English: that admits slang and names, and few typos.
MIN_COUNT, MIN_COUNT_OUTSIDE_DICTIONARY = 2, 6


def main() -> None:
    texts = (re.sub(r"#\w+|n't|'\w+", " ", clean_text(example.text).lower()) for example in load_train_examples())
    counts = Counter(word for text in texts for word in re.findall(r"\b[a-z]+\b", text) if not ELONGATION.search(word))
    words = sorted(counts, key=lambda word: (-counts[word], word))
    common = [
        word
        for word in words
        if counts[word] >= (MIN_COUNT if get_lemmatizer("en").contains_word(word) else MIN_COUNT_OUTSIDE_DICTIONARY)
    ]
    (SHIPPED / "english-words.txt").write_text("\n".join(common) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
