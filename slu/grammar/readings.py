"""The kernel side of matching: search a lattice, and turn each path into a postfix tape."""

import numpy as np

from fst import composition
from fst.jit import inner, kernel
from slu.frames.tape import Kind
from slu.grammar import alphabet
from slu.grammar.compiled import SPELLED
from slu.grammar.lattice import DROPPED_ACCENT, Edits, Phrases, lattice_of, skips
from slu.text import normalization
from slu.text.normalization import CODE_MASK, pieces_of

MAX_TOKENS = 2**21

# Rows that are not part of a tape. A reading is (READING, its length in rows, 0, 0), then a row
# (EDIT, index, 0, 0) for each edit on its path, then its tape.
READING, EDIT = -1, -2

# A search's status: these are all the readings, or there may be more; it passed MAX_TOKENS; or they
# are all, but for one that has another accent.
ALL, MORE, CUT_SHORT, OTHER_ACCENT = range(4)

_SLOT, _UNIT, _CLOSE, _VALUE = map(int, (Kind.SLOT, Kind.UNIT, Kind.CLOSE, Kind.VALUE))
_COST = int(Kind.COST)
_ACCENTS = (0x300, 0x670)  # the first and the last; the other optional characters are apostrophes


@inner
def _row(rows: np.ndarray, count: int, symbol: int, start: int, end: int, depth: int) -> int:
    rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = symbol, start, end, depth
    return count + 1


@kernel
def _tape(path: np.ndarray, edges: np.ndarray, kinds: np.ndarray, base: int) -> np.ndarray:
    """The rows of one reading. A SPELLED row holds offsets into the path, counted from `base`."""
    rows = np.empty((2 * len(path) + 1, 4), np.int32)
    opened = np.empty((len(path), 4), np.int32)  # symbol, start, step, whether it holds a value
    count, depth, end, unplaced = 1, 0, 0, 0
    for step in range(len(path)):
        if path[step, 1] >= 0 and edges[path[step, 1], composition.NOTE]:
            count = _row(rows, count, EDIT, edges[path[step, 1], composition.NOTE] - 1, 0, 0)
    for step in range(len(path)):
        symbol, edge = path[step, 0] - alphabet.SYMBOL, path[step, 1]
        if edge >= 0 and edges[edge, composition.START] >= 0:
            for level in range(unplaced, depth):
                opened[level, 1] = edges[edge, composition.START]
            end, unplaced = edges[edge, composition.END], depth
        if symbol < 0:
            continue
        kind = kinds[symbol] if symbol < len(kinds) else _VALUE  # an entry given at run time
        if kind < _CLOSE:
            depth = _row(opened, depth, symbol, -1, step, 0)
            continue
        start, stop = end, end
        if kind == _CLOSE and depth:
            depth -= 1
            symbol, unplaced = opened[depth, 0], min(unplaced, depth)
            kind, start = kinds[symbol], end if opened[depth, 1] < 0 else opened[depth, 1]
            if kind in (_SLOT, _UNIT) and not opened[depth, 3] and start < stop:
                count = _row(rows, count, SPELLED, base + opened[depth, 2], base + step, depth + 1)
        if depth and (kind < _CLOSE or kind == _VALUE):
            opened[depth - 1, 3] = 1
        count = _row(rows, count, symbol, start, stop, depth)
    _row(rows, 0, READING, count - 1, 0, 0)
    return rows[:count]


@kernel
def printed_readings(labels: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the printed code points of an acceptor's paths, each of which a 0 ends."""
    rows, codes = np.empty((2 * len(labels), 4), np.int32), np.empty(len(labels), np.int32)
    path, edges = np.empty((len(labels), 2), np.int32), np.zeros((len(labels), 5), np.int32)
    count, size, first, start = 0, 0, 0, 0
    for at in range(len(labels)):
        label = labels[at]
        path[at, 0], path[at, 1] = label, -1
        if label >= alphabet.SYMBOL and kinds[label - alphabet.SYMBOL] == _COST:
            path[at, 0] = 0
        elif label < alphabet.SYMBOL and not label & alphabet.MUTE:
            if label and label & alphabet.ROLE in (alphabet.KEY, alphabet.OPTIONAL):
                path[at, 1], edges[at, composition.START], edges[at, composition.END] = (
                    at,
                    size - start,
                    size - start + 1,
                )
            codes[size], size = label & CODE_MASK, size + 1
        if label == 0:
            for row in _tape(path[first:at], edges, kinds, first):
                count = _row(rows, count, row[0], row[1], row[2], row[3])
            first, start = at + 1, size
    return rows[:count], codes[:size]


@inner
def _swaps_an_accent(path: np.ndarray, edges: np.ndarray) -> bool:
    """Whether a letter loses the accent that was typed and gains another: "avó" is not "avô"."""
    dropped, gained = False, False
    for step in range(len(path)):
        label, edge = path[step, 0], path[step, 1]
        if edge < 0:
            is_optional = label < alphabet.SYMBOL and label & alphabet.ROLE == alphabet.OPTIONAL
            gained |= is_optional and _ACCENTS[0] <= label & CODE_MASK <= _ACCENTS[1]
        elif edges[edge, composition.END] == DROPPED_ACCENT:
            dropped = True
        else:
            dropped, gained = False, False
        if dropped and gained:
            return True
    return False


@kernel
def readings(
    network: composition.Network,
    kinds: np.ndarray,
    lattice: composition.Lattice,
    keep: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Rows of the best readings, the labels of their paths, and a status."""
    search = composition.compose(network, lattice, keep, MAX_TOKENS)
    last, _ = composition.endings(network, search)
    traced = [composition.trace(search, token) for token in last[:keep]]
    paths = [path for path in traced if not _swaps_an_accent(path, lattice.edges)]
    status = MORE if search.status[2] or len(last) > keep else ALL
    status = OTHER_ACCENT if status == ALL and len(paths) < len(traced) else status
    status = CUT_SHORT if search.status[1] else status
    size = 0
    for path in paths:
        size += len(path)
    rows, labels = np.empty((2 * size + len(paths), 4), np.int32), np.empty(size, np.int32)
    count, size = 0, 0
    for path in paths:
        for row in _tape(path, lattice.edges, kinds, size):
            count = _row(rows, count, row[0], row[1], row[2], row[3])
        for step in range(len(path)):
            labels[size + step] = path[step, 0]
        size += len(path)
    return rows[:count], labels, status


@kernel
def exact_lattice(
    codes: np.ndarray, characters: np.ndarray, skip: Phrases, skip_cost: float, second: float
) -> tuple[np.ndarray, Edits, composition.Lattice]:
    """The pieces of a sentence, its skip words, and its lattice."""
    pieces = pieces_of(codes, characters)
    edits = skips(pieces, skip, skip_cost)
    return pieces, edits, lattice_of(pieces, edits, second)


@kernel
def exact_readings(
    codes: np.ndarray,
    characters: np.ndarray,
    network: composition.Network,
    kinds: np.ndarray,
    skip: Phrases,
    costs: tuple[float, float],
    keep: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """`readings` of a sentence in one call. An EDIT row holds the span of the skipped words."""
    pieces, edits, lattice = exact_lattice(codes, characters, skip, costs[0], costs[1])
    rows, labels, status = readings(network, kinds, lattice, keep)
    for row in rows:
        if row[0] == EDIT:
            first, after = edits.rows[row[1], 0], edits.rows[row[1], 1]
            row[1], row[2] = (
                pieces[first, normalization.START],
                pieces[after - 2, normalization.END],
            )
    return rows, labels, status
