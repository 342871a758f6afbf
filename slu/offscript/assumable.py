"""The phrases that a witness may have although nobody said them, as a prefix tree."""

from collections.abc import Sequence

import numpy as np

from fst.composition import LABEL, SEPARATOR, Lattice, offers_of
from fst.trie import forest
from slu.offscript.search import Assumable
from slu.offscript.walk import Track
from slu.text.words import words_of


def assumable(phrases: Sequence[str], costs: Sequence[float], first: int) -> Assumable:
    """The phrases are numbered from `first`. Each ends in an epsilon edge to a stop of its own."""
    labels, offsets = list[int](), [0]
    for number, phrase in enumerate(phrases):
        spelled = "".join(word.key + chr(SEPARATOR) for word in words_of(phrase))
        labels += [*map(ord, spelled), -1 - number]
        offsets.append(len(labels))
    roots = np.zeros(len(phrases), np.int32)
    trie = forest(np.array(labels, np.int32), np.array(offsets, np.int64), roots, 1)
    edges = np.zeros((len(trie.target), 5), np.int32)
    edges[:, 0], edges[:, LABEL] = trie.target, np.maximum(trie.ilabel, 0)
    stops, is_end = np.full(len(trie.final), -1, np.int32), trie.ilabel < 0
    stops[trie.target[is_end]] = first - 1 - trie.ilabel[is_end]
    lattice = Lattice(trie.first, edges, trie.cost, np.ones(len(stops), np.bool_))
    return Assumable(Track(lattice, offers_of(lattice), stops), np.append(np.zeros(first), costs))
