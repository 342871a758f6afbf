"""A sentence as a lattice of keys: as it was typed, in its second spellings, and with edits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fst import composition
from fst.composition import Lattice
from fst.jit import inner, kernel
from fst.packed import EPSILON
from slu.text import normalization
from slu.text.normalization import (
    ACCENT,
    APOSTROPHE,
    DIGIT,
    ELISION,
    GAP,
    HYPHEN,
    MARK,
    MINUS,
    POINT,
    normalize,
)


class Phrases(NamedTuple):
    """Phrase `i` is `keys[offsets[i]:offsets[i + 1]]`, with SEPARATOR for each boundary."""

    keys: np.ndarray
    offsets: np.ndarray


def phrases(texts: Sequence[str]) -> Phrases:
    """Each text as typed, with a boundary after it. An empty text is an empty phrase."""
    keys: list[int] = []
    offsets = [0]
    for text in texts:
        pieces = normalize(text).tolist() if text else []
        keys += [
            composition.SEPARATOR if role >= GAP else key
            for key, role, start, _ in pieces
            if role == GAP or start >= 0
        ]
        offsets.append(len(keys))
    return Phrases(np.array(keys, np.int32), np.array(offsets, np.int32))


class Edits(NamedTuple):
    """Rows of (first piece, piece after, phrase read in their place or -1), sorted by the first."""

    rows: np.ndarray
    cost: np.ndarray
    phrases: Phrases


@kernel
def skips(pieces: np.ndarray, skippable: Phrases, letter_cost: float) -> Edits:
    """An edit for each place where one of these phrases stands as whole words."""
    count, keys = 0, skippable.keys
    rows, cost = np.empty((len(pieces), 3), np.int32), np.empty(len(pieces))
    for first in range(len(pieces) - 1):
        if first and not GAP <= pieces[first - 1, normalization.ROLE] <= HYPHEN:
            continue
        for phrase in range(len(skippable.offsets) - 1):
            at, want, last = first, skippable.offsets[phrase], skippable.offsets[phrase + 1] - 1
            while want < last and at < len(pieces) - 1:
                if keys[want] == pieces[at, normalization.KEY]:
                    at, want = at + 1, want + 1
                elif keys[want] in (composition.SEPARATOR, 39):
                    want += 1
                elif at > first and pieces[at, normalization.ROLE] >= APOSTROPHE:
                    at += 1
                else:
                    break
            whole = want == last and at > first and GAP <= pieces[at, normalization.ROLE] <= HYPHEN
            if whole and count < len(rows):
                rows[count, 0], rows[count, 1], rows[count, 2] = first, at + 1, -1
                cost[count], count = letter_cost * (at - first), count + 1
    return Edits(rows[:count], cost[:count], skippable)


@inner
def _add(lattice: Lattice, node: int, edge: tuple[int, ...], cost: float) -> None:
    """Append an edge that leaves `node`. Nodes must come in order, each with at least one edge."""
    count = max(lattice.first[node], lattice.first[node + 1])
    row = lattice.edges[count]
    row[0], row[1], row[2], row[3], row[4] = edge
    lattice.cost[count], lattice.first[node + 1] = cost, count + 1


@inner
def _digits(pieces: np.ndarray, at: int, only_zeros: bool) -> int:
    """The number of digits in a row from this piece on."""
    count = 0
    while pieces[at + count, normalization.ROLE] == DIGIT:
        if only_zeros and pieces[at + count, normalization.KEY] != 48:
            break
        count += 1
    return count


@inner
def _typed(lattice: Lattice, pieces: np.ndarray, at: int, nodes: np.ndarray, second: float) -> None:
    """The edges that read the sentence itself from this piece, and its other spellings."""
    key, role, start, end = pieces[at, 0], pieces[at, 1], pieces[at, 2], pieces[at, 3]
    node, onward = nodes[at, 1], nodes[at + 1, 0]
    if role >= GAP:
        _add(lattice, node, (onward, composition.SEPARATOR, 0, -1, -1), 0.0)
        if role != GAP:
            _add(lattice, node, (onward, EPSILON, 0, -1, -1), second if role == HYPHEN else 0.0)
        return
    _add(lattice, node, (onward, key, 0, start, end), 0.0)
    before = pieces[at - 1, normalization.ROLE] if at else GAP
    if role in (ACCENT, APOSTROPHE):
        past = at + 1 + (pieces[at + 1, normalization.ROLE] == ELISION)
        _add(lattice, node, (nodes[past, 0], EPSILON, 0, -1, -1), second)
    elif role == POINT and _digits(pieces, at + 1, False) != 3:  # not a thousands separator
        _add(lattice, node, (onward, 44 + 46 - key, 0, start, end), 0.0)
        count = _digits(pieces, at + 1, False)
        last = at + count
        if (
            count == _digits(pieces, at + 1, True) < 3
            and pieces[last + 1, normalization.ROLE] >= GAP
        ):
            edge = (
                nodes[last + 1, 0],
                EPSILON,
                0,
                start,
                pieces[last, normalization.END],
            )  # 20.0 is 20
            _add(lattice, node, edge, 0.0)
    elif role == DIGIT and key == 48 and before not in (DIGIT, POINT):  # 05 is 5
        last = at + min(_digits(pieces, at, True), _digits(pieces, at, False) - 1)
        if last > at:
            edge = (
                nodes[last + 1, 0],
                pieces[last, normalization.KEY],
                0,
                start,
                pieces[last, normalization.END],
            )
            _add(lattice, node, edge, 0.0)
    elif key == 48 and at > 1 and pieces[at - 2, 1] == POINT and pieces[at + 1, 1] >= GAP:
        _add(lattice, node, (onward, EPSILON, 0, start, end), 0.0)  # 20.50 is 20.5


@inner
def _length(edits: Edits, edit: int) -> int:
    phrase = edits.rows[edit, 2]
    return 0 if phrase < 0 else edits.phrases.offsets[phrase + 1] - edits.phrases.offsets[phrase]


@inner
def _edited(
    lattice: Lattice, pieces: np.ndarray, edits: Edits, run: tuple[int, int], nodes: np.ndarray
) -> None:
    """A chain of edges for each edit of a run, which all insert or all do not."""
    if run[0] == run[1]:
        return
    first, inserts = edits.rows[run[0], 0], edits.rows[run[0], 0] == edits.rows[run[0], 1]
    node = nodes[first, 0 if inserts else 1]
    for heads in (True, False):  # the first edge of every chain leaves the same node
        free = node + 1
        for edit in range(run[0], run[1]):
            after, length = edits.rows[edit, 1], _length(edits, edit)
            goal = nodes[after, 1 if inserts else 0]
            start, end = (
                pieces[first, normalization.START],
                pieces[max(after - 2, 0), normalization.END],
            )
            if length == 0 or inserts:
                start, end = -1, -1
            if length == 0 and heads:
                _add(lattice, node, (goal, EPSILON, edit + 1, start, end), edits.cost[edit])
            for step in range(length):
                key = edits.phrases.keys[edits.phrases.offsets[edits.rows[edit, 2]] + step]
                onward = goal if step == length - 1 else free + step
                span = (-1, -1) if key == composition.SEPARATOR else (start, end)
                if heads and step == 0:
                    _add(lattice, node, (onward, key, edit + 1, *span), edits.cost[edit])
                elif not heads and step > 0:
                    _add(lattice, free + step - 1, (onward, key, 0, *span), 0.0)
            free += max(0, length - 1)


@kernel
def lattice_of(pieces: np.ndarray, edits: Edits, second_spelling: float) -> Lattice:
    """The lattice of pieces that end with a GAP. An edit's first edge notes its index plus 1.

    Among the edits of one piece, those that insert must come first.
    """
    count = len(pieces)
    nodes = np.empty((count + 1, 2), np.int32)  # before and after what is inserted at each piece
    runs = np.empty((count + 1, 3), np.int64)  # where its insertions and other edits begin and end
    node, edit, extra = 0, 0, 0
    for at in range(count + 1):
        nodes[at, 0], runs[at, 0] = node, edit
        for side in range(2):
            while edit < len(edits.rows) and edits.rows[edit, 0] == at:
                if side == 0 and edits.rows[edit, 1] > at:
                    break
                node += max(0, _length(edits, edit) - 1)
                edit, extra = edit + 1, extra + 1 + _length(edits, edit)
            runs[at, side + 1] = edit
            if side == 0:
                node += edit > runs[at, 0]
                nodes[at, 1] = node
        node += 1
    size = 4 * count + extra + 1
    lattice = Lattice(
        np.zeros(node + 1, np.int32),
        np.empty((size, 5), np.int32),
        np.empty(size),
        np.ones(node, np.bool_),
    )
    for at in range(count + 1):
        if nodes[at, 0] < nodes[at, 1]:
            _add(lattice, nodes[at, 0], (nodes[at, 1], EPSILON, 0, -1, -1), 0.0)
            _edited(lattice, pieces, edits, (runs[at, 0], runs[at, 1]), nodes)
        if at < count:
            _typed(lattice, pieces, at, nodes, second_spelling)
            _edited(lattice, pieces, edits, (runs[at, 1], runs[at, 2]), nodes)
            role, before = (
                pieces[at, normalization.ROLE],
                pieces[at - 1, normalization.ROLE] if at else GAP,
            )
            in_numeral = role in (DIGIT, POINT) and before in (DIGIT, POINT, MINUS)
            lattice.breaks[nodes[at, 0]] = not (in_numeral or role in (MARK, ACCENT))
    lattice.first[node] = lattice.first[node - 1]
    return lattice
