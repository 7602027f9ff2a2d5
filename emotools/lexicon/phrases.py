"""The trie of a lexicon's phrases."""

from collections.abc import Mapping

import numpy as np

from emotools.kernels.flags import SKIPPED
from emotools.kernels.pairs import PairTable

_CAN_BE_FIRST, _CAN_BE_SECOND = 1, 2


class PhraseTrie:
    """Each word of a phrase matches a token as written or by its lemma: "kick the bucket" finds "kicked the bucket".

    `edges` and `node_codes` are the arguments of `kernels.pairs.lookup_codes`.
    """

    def __init__(self, code_by_phrase: Mapping[str, int]) -> None:
        self.part_by_word: dict[str, int] = {}
        node_by_edge: dict[tuple[int, int], int] = {}
        last_nodes = []
        for phrase in code_by_phrase:
            node = 0
            for word in phrase.split(" "):
                part = self.part_by_word.setdefault(word, len(self.part_by_word) + 1)
                node = node_by_edge.setdefault((node, part), len(node_by_edge) + 1)
            last_nodes.append(node)
        edges = np.array(list(node_by_edge), np.int32).reshape(-1, 2)
        self.edges = PairTable(edges)
        self.node_codes = np.full(len(edges) + 1, SKIPPED, np.int32)
        self.node_codes[last_nodes] = list(code_by_phrase.values())
        is_first = edges[:, 0] == 0
        positions = np.zeros(len(self.part_by_word) + 1, np.int32)
        positions[edges[is_first, 1]] = _CAN_BE_FIRST
        positions[edges[np.append(False, is_first)[edges[:, 0]], 1]] |= _CAN_BE_SECOND
        self._positions: list[int] = positions.tolist()

    def get_attributes(self, word: str, lemma: str) -> tuple[int, int, int]:
        """Return the parts that a token matches as written and by its lemma, or 0, and where in a phrase it can be."""
        surface_part, lemma_part = self.part_by_word.get(word, 0), self.part_by_word.get(lemma, 0)
        first_part = surface_part or lemma_part
        positions = self._positions[surface_part] | self._positions[lemma_part]
        return first_part, lemma_part if lemma_part != first_part else 0, positions
