"""One boundary between two words, and none at either end, whichever options a path takes."""

import itertools

import numpy as np
import pynini

from fst.building import pack, unpack
from fst.packed import from_rows
from slu.grammar import alphabet

GAP_LABELS = {
    "space": alphabet.SPACE,
    "slack": alphabet.GAP | alphabet.MUTE | 32,
    "weak": alphabet.LOOSE | alphabet.MUTE | 32,
    "free": alphabet.FREE | alphabet.MUTE | 32,
    "tight": alphabet.TIGHT | alphabet.MUTE | 32,
}
JOIN = GAP_LABELS["free"]
_LOOSENESS = [0, GAP_LABELS["slack"], GAP_LABELS["weak"], JOIN, GAP_LABELS["tight"]]
_SPACES = [
    alphabet.SPACE,
    alphabet.SPACE,
    alphabet.LOOSE | 32,
    alphabet.FREE | 32,
    alphabet.TIGHT | 32,
]

# States of the filter. Those from _WORD on hold the gaps that have come since the last character.
_START, _AT_WORD, _IN_WORD, _PUNCTUATION, _PUNCTUATION_SPACE, _WORD = range(6)


def _pending(space: bool, looseness: int) -> int:
    return _WORD + 2 * looseness + space


def _filter(labels: list[int]) -> pynini.Fst:
    """Holds gaps back, and writes their sum before the next character or call."""
    arcs = [(_PUNCTUATION_SPACE, 0, alphabet.SILENT | 32, _AT_WORD)]
    for state in (_START, _PUNCTUATION, _PUNCTUATION_SPACE):
        after_space = _START if state == _START else _PUNCTUATION_SPACE
        arcs += [(state, alphabet.SPACE, 0, after_space)]
        arcs += [(state, label, 0, state) for label in _LOOSENESS[1:]]
    for space, looseness in itertools.product((False, True), range(len(_LOOSENESS))):
        state = _pending(space, looseness)
        arcs.append((state, alphabet.SPACE, 0, _pending(True, looseness)))
        for more in range(1, len(_LOOSENESS)):
            arcs.append((state, _LOOSENESS[more], 0, _pending(space, max(looseness, more))))
        if space or looseness:
            written = (_SPACES[looseness], _AT_WORD) if space else (JOIN, _IN_WORD)
            arcs.append((state, 0, *written))
    states = range(_pending(False, len(_LOOSENESS)))
    resting = [state for state in states if state not in (_AT_WORD, _IN_WORD)]
    for label in set(labels) - set(GAP_LABELS.values()) - {0}:
        if alphabet.SYMBOL <= label < alphabet.CALL:
            arcs += [(state, label, label, state) for state in resting]
            continue
        # Punctuation that stands alone must not ask for a second boundary.
        alone = label < alphabet.SYMBOL and label & alphabet.ROLE in (
            alphabet.EDGE,
            alphabet.SILENT,
        )
        for state in (_START, _AT_WORD, _PUNCTUATION):
            arcs.append((state, label, label, _PUNCTUATION if alone else _WORD))
        arcs += [(state, label, label, _WORD) for state in (_IN_WORD, _WORD)]
    final = [0.0 if state in resting else np.inf for state in states]
    return unpack(from_rows([(*arc, 0.0) for arc in arcs], final)).arcsort()


def single_spaced(acceptor: pynini.Fst) -> pynini.Fst:
    """The acceptor with each run of gaps made one label. It may have epsilons."""
    labels = np.unique(pack(acceptor).ilabel).tolist()
    return pynini.compose(acceptor, _filter(labels)).project("output")
