"""A weighted transducer as flat arrays, which kernels read and model files hold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fst.jit import inner, kernel

EPSILON = 0


class Machine(NamedTuple):
    """A transducer in the tropical semiring. State 0 is the start.

    The arcs of state `s` are `first[s]:first[s + 1]`, sorted by input label.
    """

    first: np.ndarray
    ilabel: np.ndarray
    olabel: np.ndarray
    target: np.ndarray
    cost: np.ndarray
    final: np.ndarray  # the cost of stopping in each state, infinite where it is not final

    def sources(self) -> np.ndarray:
        """The state that each arc leaves."""
        return np.repeat(np.arange(len(self.final), dtype=np.int32), np.diff(self.first))


class Ragged(NamedTuple):
    """Row `i` is `items[first[i]:first[i + 1]]`."""

    first: np.ndarray
    items: np.ndarray


@inner
def shell_sort(values: np.ndarray) -> None:
    """Sort in place. numba's own sort takes seconds to compile, and is slow on a few values."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for item in range(gap, len(values)):
            value, at = values[item], item
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value


@kernel
def from_arcs(
    source: np.ndarray,
    ilabel: np.ndarray,
    olabel: np.ndarray,
    target: np.ndarray,
    cost: np.ndarray,
    final: np.ndarray,
) -> Machine:
    """Pack int32 arcs with float64 costs. Arcs of one state and label keep their order."""
    first = np.zeros(len(final) + 1, np.int32)
    for state in source:
        first[state + 1] += 1
    for state in range(len(final)):
        first[state + 1] += first[state]
    order = np.empty(len(source), np.int64)  # label and arc, in one number that sorts by both
    free = first.copy()
    for arc, state in enumerate(source):
        order[free[state]] = (np.int64(ilabel[arc]) << 32) + arc
        free[state] += 1
    for state in range(len(final)):
        if first[state + 1] - first[state] > 1:
            shell_sort(order[first[state] : first[state + 1]])
    count = len(order)
    machine = Machine(
        first,
        np.empty(count, np.int32),
        np.empty(count, np.int32),
        np.empty(count, np.int32),
        np.empty(count, np.float64),
        final,
    )
    for at in range(count):
        arc = order[at] & 0xFFFFFFFF
        machine.ilabel[at], machine.olabel[at] = ilabel[arc], olabel[arc]
        machine.target[at], machine.cost[at] = target[arc], cost[arc]
    return machine


def from_rows(
    arcs: Sequence[tuple[int, int, int, int, float]], final: Sequence[float] | np.ndarray
) -> Machine:
    """Pack (source, input, output, target, cost) rows."""
    table = np.array(arcs, np.float64).reshape(-1, 5)
    source, ilabel, olabel, target = (table[:, column].astype(np.int32) for column in range(4))
    return from_arcs(source, ilabel, olabel, target, table[:, 4].copy(), np.array(final, float))


def side_by_side(machines: Sequence[Machine]) -> tuple[Machine, np.ndarray]:
    """Several machines in one set of arrays, unconnected, and the start state of each."""
    states = np.cumsum([0] + [len(machine.final) for machine in machines]).astype(np.int32)
    arcs = np.cumsum([0] + [len(machine.target) for machine in machines]).astype(np.int32)
    joined = Machine(
        np.concatenate([m.first[:-1] + arcs[i] for i, m in enumerate(machines)] + [arcs[-1:]]),
        np.concatenate([m.ilabel for m in machines]),
        np.concatenate([m.olabel for m in machines]),
        np.concatenate([m.target + states[i] for i, m in enumerate(machines)]),
        np.concatenate([m.cost for m in machines]),
        np.concatenate([m.final for m in machines]),
    )
    return joined, states[:-1].copy()


def require(condition: bool | np.bool_, what: str) -> None:
    """Raise ValueError about `what` unless the condition holds."""
    if not condition:
        raise ValueError(f"invalid {what}")


def check_indices(array: np.ndarray, low: int, high: int, what: str, ndim: int = 1) -> None:
    """Require an int32 array with every value in `low <= value < high`."""
    require(array.dtype == np.int32 and array.ndim == ndim, what)
    require(array.size == 0 or (low <= array.min() and array.max() < high), what)


def check_array(array: np.ndarray, dtype: type, shape: tuple[int, ...], what: str) -> None:
    require(array.dtype == dtype and array.shape == shape, what)


def check_offsets(offsets: np.ndarray, rows: int, size: int, what: str) -> None:
    """Require offsets that cut `size` items into `rows` consecutive runs."""
    check_indices(offsets, 0, size + 1, what)
    require(len(offsets) == rows + 1 and (np.diff(offsets) >= 0).all(), what)
    require(offsets[0] == 0 and offsets[-1] == size, what)


def check_machine(machine: Machine, ilabels: range, olabels: range) -> None:
    """Raise ValueError unless a kernel can follow every index of this machine."""
    for costs in (machine.cost, machine.final):
        require(costs.dtype == np.float64 and costs.ndim == 1, "costs")
        require((costs > -np.inf).all(), "costs")
    states, arcs = len(machine.final), len(machine.cost)
    require(states > 0, "machine")
    check_offsets(machine.first, states, arcs, "arc offsets")
    check_indices(machine.target, 0, states, "arc targets")
    check_indices(machine.ilabel, ilabels.start, ilabels.stop, "input labels")
    check_indices(machine.olabel, olabels.start, olabels.stop, "output labels")
    require(len(machine.target) == len(machine.ilabel) == len(machine.olabel) == arcs, "arcs")
