"""Counting and listing the paths of an acceptor."""

from collections.abc import Iterator

import numpy as np

from fst.jit import inner, kernel
from fst.packed import Machine


@kernel
def topological_order(machine: Machine) -> np.ndarray:
    """States before those that they lead to. Any on or behind a cycle are left out."""
    entering = np.zeros(len(machine.final), np.int64)
    for target in machine.target:
        entering[target] += 1
    order, count, done = np.empty(len(entering), np.int32), 0, 0
    for state in range(len(entering)):
        if not entering[state]:
            order[count], count = state, count + 1
    while done < count:
        for arc in range(machine.first[order[done]], machine.first[order[done] + 1]):
            entering[machine.target[arc]] -= 1
            if not entering[machine.target[arc]]:
                order[count], count = machine.target[arc], count + 1
        done += 1
    return order[:count]


@kernel
def is_tangled(acceptor: Machine, allowance: int) -> bool:
    """Whether determinizing would take far more than linear time, as a few random walks estimate.

    Each walk follows the set of states that its labels reach, and counts the arcs that leave them.
    """
    seen, seed, step = np.full(len(acceptor.final), -1, np.int64), 1, 0
    now, following = np.empty(len(seen), np.int32), np.empty(len(seen), np.int32)
    for _ in range(4):
        now[0], size, work = 0, 1, 0
        for _ in range(min(len(seen), 10_000)):
            seed, step = (seed * 48271) % 2147483647, step + 1
            state = now[seed % size]
            first, count = acceptor.first[state], acceptor.first[state + 1] - acceptor.first[state]
            if not count:
                break
            label, reached = acceptor.ilabel[first + seed // size % count], 0
            for state in now[:size]:
                for arc in range(acceptor.first[state], acceptor.first[state + 1]):
                    work += 1
                    if acceptor.ilabel[arc] == label and seen[acceptor.target[arc]] != step:
                        seen[acceptor.target[arc]] = step
                        following[reached], reached = acceptor.target[arc], reached + 1
            now, following, size = following, now, reached
            if work > allowance + 8 * len(acceptor.target):
                return True
    return False


def count_paths(machine: Machine) -> int | None:
    """The exact number of complete paths of a connected machine, or None if it has a cycle."""
    order = topological_order(machine)
    if len(order) < len(machine.final):
        return None
    first, target = machine.first.tolist(), machine.target.tolist()
    counts = np.isfinite(machine.final).astype(int).tolist()  # Python's integers do not overflow
    for state in order[::-1].tolist():
        counts[state] += sum([counts[to] for to in target[first[state] : first[state + 1]]])
    return int(counts[0])


@inner
def _walk(machine: Machine, stack: np.ndarray, depth: int, out: np.ndarray) -> tuple[int, int]:
    """Go on depth first from the arcs on the stack until `out` is full. Returns what it used."""
    size = 0
    while depth >= 0 and size + len(stack) < len(out):
        state = machine.target[stack[depth - 1]] if depth else 0
        if stack[depth] == machine.first[state + 1]:
            depth -= 1
            stack[max(depth, 0)] += 1
            continue
        state, depth = machine.target[stack[depth]], depth + 1
        stack[depth] = machine.first[state]
        if machine.final[state] < np.inf:
            for level in range(depth):
                out[size + level] = machine.ilabel[stack[level]]
            out[size + depth], size = 0, size + depth + 1
    return depth, size


def all_paths(machine: Machine) -> Iterator[np.ndarray]:
    """The non-empty paths of an acyclic, epsilon-free acceptor in batches, each ended by a 0."""
    stack, depth = np.zeros(len(machine.final) + 1, np.int32), 0
    while depth >= 0:
        out = np.empty(2**16 + 2 * len(stack), np.int32)
        depth, size = _walk(machine, stack, depth, out)
        yield out[:size]
