"""Prefix trees, built without pynini so that lists can be given at run time."""

import numpy as np

from fst.jit import kernel
from fst.packed import Machine, from_arcs


@kernel
def forest(labels: np.ndarray, offsets: np.ndarray, roots: np.ndarray, count: int) -> Machine:
    """An unweighted acceptor of `count` tries whose roots are states 0 to `count - 1`.

    String `i` is `labels[offsets[i]:offsets[i + 1]]` and goes into the trie `roots[i]`.
    """
    size = len(labels)
    source, label = np.empty(size, np.int32), np.empty(size, np.int32)
    final = np.full(count + size, np.inf)
    mask = 15
    while mask < 2 * size:
        mask = 2 * mask + 1
    table = np.full(mask + 1, -1, np.int32)  # (state, label) -> arc; arc a leads to count + a
    arcs = 0
    for string in range(len(roots)):
        state = roots[string]
        for at in range(offsets[string], offsets[string + 1]):
            cell = ((state * 0x9E3779B1 + labels[at]) * 0x85EBCA6B >> 13) & mask
            while table[cell] >= 0 and (
                source[table[cell]] != state or label[table[cell]] != labels[at]
            ):
                cell = (cell + 1) & mask
            if table[cell] < 0:
                table[cell], source[arcs], label[arcs] = arcs, state, labels[at]
                arcs += 1
            state = count + table[cell]
        final[state] = 0.0
    target = np.empty(arcs, np.int32)
    for arc in range(arcs):
        target[arc] = count + arc
    return from_arcs(
        source[:arcs], label[:arcs], label[:arcs], target, np.zeros(arcs), final[: count + arcs]
    )
