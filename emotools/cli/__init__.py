"""The commands. Each has one file in commands/, which declares its options and calls the library."""

# In the order of a pipeline.
GROUPS = {
    "in": ("read",),
    "prepare": ("split", "tokenize", "idf"),
    "score": ("vad", "be", "aam"),
    "transform": ("map-be", "repair"),
    "judge": ("eval",),
    "analyse": ("stats", "shift", "plot"),
    "out": ("write",),
    "resources": ("lexicon", "train"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)
