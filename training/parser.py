"""Train the tagger and parser that emo-aam ships, on the English Web Treebank."""

import gzip
import json
import random
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import spacy
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from thinc.api import Adam

from training.held_out import may_train_on
from training.paths import BUILD, DATA, SHIPPED

EPOCHS = 22
WIDTH = 64
CHECKPOINT = BUILD / "parser"
# Rare labels cost as much time as common ones, and the rules need only these subtypes.
RETAINED_SUBTYPES = frozenset({"acl:relcl", "aux:pass", "nsubj:pass", "nmod:poss", "compound:prt"})


@dataclass(frozen=True)
class Word:
    form: str
    tag: str
    head: int
    label: str
    has_space: bool


def read_trees(name: str) -> Iterator[list[Word]]:
    """Yield the sentences of the gzipped CoNLL-U file `name`, a path relative to DATA."""
    with gzip.open(DATA / name, "rt", encoding="utf-8") as file:
        sentences = file.read().strip().split("\n\n")
    for sentence in sentences:
        words, multiword_end, has_space_after_multiword = [], 0, True
        for cells in (line.split("\t") for line in sentence.split("\n") if not line.startswith("#")):
            has_space = "SpaceAfter=No" not in cells[9]
            if "-" in cells[0]:
                multiword_end, has_space_after_multiword = int(cells[0].split("-")[1]), has_space
            elif cells[0].isdigit():
                if int(cells[0]) <= multiword_end:
                    has_space = int(cells[0]) == multiword_end and has_space_after_multiword
                label = cells[7] if cells[7] in RETAINED_SUBTYPES else cells[7].partition(":")[0]
                head = int(cells[6]) - 1 if label != "root" else len(words)
                words.append(Word(cells[1], cells[4], head, label.replace("root", "ROOT"), has_space))
        yield words


def get_sentence_text(words: list[Word]) -> str:
    """Return the raw text of a sentence."""
    return "".join(word.form + " " * word.has_space for word in words).strip()


def read_training_trees() -> list[list[Word]]:
    """Return the training sentences that occur in no test set."""
    return [tree for tree in read_trees("train/ewt-train.conllu.gz") if may_train_on(get_sentence_text(tree))]


def build_example(nlp: Language, trees: list[list[Word]]) -> Example:
    """Return a spaCy example with the concatenation of `trees` as its reference."""
    words: list[Word] = []
    for tree in trees:
        words += [replace(word, head=word.head + len(words)) for word in tree]
        words[-1] = replace(words[-1], has_space=tree is not trees[-1])
    gold = Doc(
        nlp.vocab,
        words=[word.form for word in words],
        spaces=[word.has_space for word in words],
        tags=[word.tag for word in words],
        heads=[word.head for word in words],
        deps=[word.label for word in words],
    )
    return Example(nlp.make_doc(gold.text), gold)


def _remove_words(tree: list[Word], removed_indices: set[int]) -> list[Word]:
    removed_indices -= {word.head for word in tree}
    new_index_by_old = {
        old: new for new, old in enumerate(index for index in range(len(tree)) if index not in removed_indices)
    }
    return [replace(tree[old], head=new_index_by_old[tree[old].head], has_space=True) for old in new_index_by_old]


def _augment_style(tree: list[Word], rng: random.Random) -> list[Word]:
    """Randomly rewrite `tree` as a headline or in lower case, styles that are rare in the treebank."""
    style = rng.random()
    if style < 0.08:
        omitted_words = {"a", "an", "the", ".", "is", "are", "was", "were", "has", "have"}
        tree = _remove_words(tree, {index for index, word in enumerate(tree) if word.form.lower() in omitted_words})
        return [replace(word, form=word.form.capitalize()) for word in tree] if style < 0.02 else tree
    if style < 0.14:
        return [replace(word, form=word.form.lower()) for word in _remove_words(tree, {len(tree) - 1})]
    return tree


def compute_attachment_scores(nlp: Language, name: str) -> dict[str, float]:
    """Return UAS, LAS and tag accuracy in percent on the raw sentences of the file `name`, without punctuation."""
    scores = nlp.evaluate([build_example(nlp, [tree]) for tree in read_trees(name)])
    return {"UAS": 100 * scores["dep_uas"], "LAS": 100 * scores["dep_las"], "tags": 100 * scores["tag_acc"]}


def _create_pipeline() -> Language:
    config = init_config(lang="en", pipeline=["tagger", "parser"], optimize="efficiency")
    components = config["components"]
    components["tok2vec"]["model"]["encode"] |= {"width": WIDTH, "maxout_pieces": 2}
    components["tok2vec"]["model"]["embed"]["rows"] = [12000, 500, 3000, 500]
    components["parser"]["model"] |= {"hidden_width": 64, "maxout_pieces": 2}
    components["parser"]["min_action_freq"] = 30
    return spacy.util.load_model_from_config(config, auto_fill=True)


def main() -> None:
    fix_random_seed(0)
    trees = read_training_trees()
    epoch_count_path = CHECKPOINT / "epochs"
    if epoch_count_path.exists():
        nlp, first_epoch = spacy.load(CHECKPOINT), int(epoch_count_path.read_text())
    else:
        nlp, first_epoch = _create_pipeline(), 0
        nlp.initialize(lambda: [build_example(nlp, [tree]) for tree in trees])
    optimizer = Adam(L2=0.01, use_averages=False)
    for epoch in range(first_epoch, EPOCHS):
        rng = random.Random(epoch)
        optimizer.learn_rate = 0.003 * (1 - epoch / EPOCHS)
        examples = [build_example(nlp, [_augment_style(tree, rng)]) for tree in rng.sample(trees, len(trees))]
        for batch in minibatch(examples, 48):
            nlp.update(batch, sgd=optimizer, drop=0.15)
        nlp.to_disk(CHECKPOINT)
        epoch_count_path.write_text(str(epoch + 1))
        if epoch % 3 == 0:
            print(time.strftime("%X"), epoch, compute_attachment_scores(nlp, "train/ewt-dev.conllu.gz"), flush=True)
    export_pipeline(nlp)


def export_pipeline(nlp: Language) -> None:
    """Replace the shipped parser with `nlp`."""
    nlp.meta |= {"name": "emotools_ewt", "version": "1.0.0", "license": "CC BY-SA 4.0"}
    shutil.rmtree(SHIPPED / "parser", ignore_errors=True)
    nlp.to_disk(SHIPPED / "parser")
    # The saved strings are every word of the treebank, and the models need only their labels.
    labels = sorted(label for labels in nlp.pipe_labels.values() for label in labels)
    (SHIPPED / "parser" / "vocab" / "strings.json").write_text(json.dumps(labels))


if __name__ == "__main__":
    main()
