"""Cut a paragraph into sentences, by the rules of text/sentence_rules.py."""

import cython

Index = cython.typedef(cython.Py_ssize_t)


def split_paragraph(ending_by_chunk, opening_by_chunk, attached_opening: cython.int, paragraph: str) -> list:
    """Return the sentences of `paragraph`, each with the white space after it.

    `ending_by_chunk` gives a chunk's ending and its inner boundaries. It is not asked about a chunk that evidently has
    neither.
    """
    sentences: list = []
    sentence_start: Index = 0
    ending: cython.int = 0
    end: Index = 0
    length: Index = len(paragraph)
    offset: Index
    while end < length:
        start: Index = end
        may_end: cython.bint = False
        may_split: cython.bint = False
        while end < length:
            character: cython.Py_UCS4 = paragraph[end]
            if not "a" <= character <= "z":
                if character.isspace():
                    break
                may_split |= (may_end and "A" <= character <= "Z") or character > "\u3000"
                may_end |= character in ".!?" or character > "~"
            end += 1
        if end > start and ending:
            opening: cython.int = opening_by_chunk[paragraph[start:end]]
            if ending > opening:
                sentences.append(paragraph[sentence_start:start])
                sentence_start = start
            ending *= opening == attached_opening
        if may_split or (may_end and not paragraph[end - 1].isalnum()):
            classes: tuple = ending_by_chunk[paragraph[start:end]]
            ending = max(ending, cython.cast(cython.int, classes[0]))
            for offset in classes[1]:
                sentences.append(paragraph[sentence_start : start + offset])
                sentence_start = start + offset
        end += 1
    sentences.append(paragraph[sentence_start:])
    return sentences
