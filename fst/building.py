"""Building machines with pynini, and moving them to and from packed arrays."""

import struct
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pynini
import pywrapfst

from fst.packed import Machine, from_arcs, from_rows

# The body of an unaligned const FST: every state, then every arc.
_STATE = np.dtype([("final", "<f4"), ("first", "<u4"), ("arcs", "<u4"), ("epsilons", "<u4", 2)])
_ARC = np.dtype([("ilabel", "<i4"), ("olabel", "<i4"), ("cost", "<f4"), ("target", "<i4")])
_HEADER = struct.Struct("<ii5si8siiQqqq")
_MAGIC, _CONST_VERSION, _EXPANDED = 2125659606, 2, 1
_ONE = pywrapfst.Weight.one("tropical")


def pack(fst: pynini.Fst) -> Machine:
    """The same machine as arrays. The start state trades numbers with state 0."""
    if fst.start() < 0:
        fst = pynini.Fst()
        fst.set_start(fst.add_state())
    data = pywrapfst.convert(fst, "const").write_to_string()
    *_, start, state_count, arc_count = _HEADER.unpack_from(data)
    arcs_at = len(data) - arc_count * _ARC.itemsize
    arcs = np.frombuffer(data, _ARC, arc_count, arcs_at)
    states = np.frombuffer(data, _STATE, state_count, arcs_at - state_count * _STATE.itemsize)
    number = np.arange(state_count, dtype=np.int32)
    number[[0, start]] = start, 0
    return from_arcs(
        np.repeat(number, states["arcs"]),
        arcs["ilabel"].copy(),
        arcs["olabel"].copy(),
        number[arcs["target"]],
        arcs["cost"].astype(float),
        states["final"][number].astype(float),
    )


def unpack(machine: Machine) -> pynini.Fst:
    """The same machine in pynini, whose costs have single precision."""
    states, arcs = np.zeros(len(machine.final), _STATE), np.zeros(len(machine.cost), _ARC)
    states["final"], states["first"] = machine.final, machine.first[:-1]
    states["arcs"] = np.diff(machine.first)
    for field in ("ilabel", "olabel", "cost", "target"):
        arcs[field] = getattr(machine, field)
    header = _HEADER.pack(
        _MAGIC, 5, b"const", 8, b"standard", _CONST_VERSION, 0, _EXPANDED, 0, len(states), len(arcs)
    )
    const = pywrapfst.Fst.read_from_string(header + states.tobytes() + arcs.tobytes())
    return pynini.Fst.from_pywrapfst(const)


def chain(labels: Iterable[int]) -> pynini.Fst:
    """An unweighted acceptor of exactly this sequence."""
    fst = pynini.Fst()
    state = fst.add_state()
    fst.set_start(state)
    for label in labels:
        fst.add_arc(state, pywrapfst.Arc(label, label, _ONE, state + 1))
        state = fst.add_state()
    return fst.set_final(state)


def sausage_acceptor(positions: Sequence[Mapping[int, float]]) -> pynini.Fst:
    """An acceptor of one label from each position, at that label's cost."""
    arcs = [(at, x, x, at + 1, cost) for at, own in enumerate(positions) for x, cost in own.items()]
    return unpack(from_rows(arcs, [np.inf] * len(positions) + [0.0])).arcsort("olabel")


def concatenated(parts: Sequence[pynini.Fst]) -> pynini.Fst:
    """The parts one after another. Joining halves keeps a long sequence from being quadratic."""
    if len(parts) < 2:
        return parts[0].copy() if parts else chain(())
    middle = len(parts) // 2
    return concatenated(parts[:middle]).concat(concatenated(parts[middle:]))


def minimal(acceptor: pynini.Fst, max_states: int) -> pynini.Fst | None:
    """The minimal deterministic form of an unweighted acceptor, or None past `max_states`."""
    result = acceptor.copy().rmepsilon()
    if result.properties(pywrapfst.I_DETERMINISTIC, True) != pywrapfst.I_DETERMINISTIC:
        # With a state bound, OpenFst expands lazily and drops the rest without saying so.
        bounded = pynini.determinize(result, nstate=max_states)
        if bounded.num_states() >= max_states:
            return None
        result = bounded
    return result.minimize()


def relabelled(acceptor: Machine, labels: np.ndarray) -> pynini.Fst:
    """An unweighted acceptor with the arcs of this machine and one new label for each."""
    labels = labels.astype(np.int32)
    final = np.where(np.isfinite(acceptor.final), 0.0, np.inf)
    cost = np.zeros(len(labels))
    return unpack(acceptor._replace(ilabel=labels, olabel=labels, cost=cost, final=final))


def substituted(root: pynini.Fst, parts: dict[int, pynini.Fst]) -> pynini.Fst:
    """Replace each arc whose output label is a key of `parts` with a copy of that machine."""
    if not parts or root.start() < 0:
        return root
    pairs = [(2**31 - 2, root), *parts.items()]
    return pynini.replace(pairs, call_arc_labeling="neither", return_arc_labeling="neither")


def symbol_table(names: Iterable[tuple[int, str]]) -> pywrapfst.SymbolTable:
    """A table with label 0 reserved for epsilon. Names are made distinct and free of spaces."""
    table = pywrapfst.SymbolTable()
    table.add_symbol("<eps>", 0)
    for label, name in names:
        symbol = "".join("␣" if character.isspace() else character for character in name)
        if label:
            table.add_symbol(f"{symbol}#{label}" if table.member(symbol) else symbol, label)
    return table
