"""Document frequencies of a lexicon's entries, for tf-idf weights (equation 5 of Buechel and Hahn, 2016)."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from emotools.arrays import FloatArray
from emotools.errors import DataError


@dataclass
class IdfTable:
    """For each entry of a lexicon, the number of documents that contain it."""

    lexicon: str
    lang: str
    entries_checksum: str  # of the words alone: a corrected rating leaves the counts valid
    documents: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    part_ids: set[str] = field(default_factory=set)  # of each counted input that this table includes
    is_version_1: bool = False

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> IdfTable:
        """Return the table in a parsed file of format version 1 or 2."""
        documents = int(stored["documents"])
        counts = Counter({term: int(count) for term, count in stored["frequencies"].items()})
        if not all(0 < count <= documents for count in counts.values()):
            raise ValueError("a term cannot be in more documents than there are")
        table = cls(stored["lexicon"], stored["lang"], stored["entries_checksum"], documents, counts)
        if int(stored["version"]) < 2:
            table.assign_part_id(input_checksum=0)
            table.is_version_1 = True
        else:
            table.part_ids = set(map(str, stored["parts"]))
        return table

    def assign_part_id(self, input_checksum: int) -> None:
        """Identify the table by its counts and by `input_checksum`, which separates inputs with equal counts."""
        content = json.dumps([input_checksum, self.documents, sorted(self.counts.items())])
        # An empty table changes no count, however often it is added.
        self.part_ids = {hashlib.sha256(content.encode()).hexdigest()[:16]} if self.documents else set()

    def to_stored(self) -> dict[str, Any]:
        """Return the JSON-serializable content of the table's file."""
        return {
            "lexicon": self.lexicon,
            "lang": self.lang,
            "entries_checksum": self.entries_checksum,
            "documents": self.documents,
            "parts": sorted(self.part_ids),
            "frequencies": dict(sorted(self.counts.items())),
        }

    def check_compatible(self, other: IdfTable, name: str) -> None:
        """Raise DataError, naming the file `name`, if `other` is for other entries or another language."""
        if (self.entries_checksum, self.lang) != (other.entries_checksum, other.lang):
            raise DataError(
                f"{name}: counted for the words of {self.lexicon} ({self.lang}), which are not those of "
                f"{other.lexicon} ({other.lang}); run emo-idf with the same `lexicon` and `lang`"
            )

    def compute_weights(self, terms: Sequence[str]) -> FloatArray:
        """Return log(N / df) for each of `terms`. A term that is not in the table has df 1."""
        counts = np.array([self.counts.get(term, 1) for term in terms], np.float64)
        return np.log(max(self.documents, 1) / counts)


def merge_tables(named_tables: Iterable[tuple[str, IdfTable]]) -> IdfTable:
    """Return the sum of one or more tables, each given with its file name.

    Raises DataError if two were counted for different lexicons or languages, or include the same input.
    """
    total: IdfTable | None = None
    name_by_part_id: dict[str, str] = {}
    for name, table in named_tables:
        total = total or IdfTable(table.lexicon, table.lang, table.entries_checksum)
        table.check_compatible(total, name)
        if shared_ids := table.part_ids & total.part_ids:
            raise DataError(
                f"{name}: includes the same documents as {name_by_part_id[min(shared_ids)]}, "
                "which would be counted twice; merge each table once"
            )
        name_by_part_id |= dict.fromkeys(table.part_ids, name)
        total.part_ids |= table.part_ids
        total.documents += table.documents
        total.counts.update(table.counts)
    assert total is not None
    return total
