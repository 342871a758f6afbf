"""The best path of a sentence through a weighted transducer, composed on the fly.

The sentence is a sausage. At each position it has a cost for every *class* (the input labels
below `Graph.classes`) and at most one *word* (a label from there up). Class arcs are found from
the states that are alive, and word arcs from the word, so neither needs a search.
"""

from typing import NamedTuple

import numpy as np

from fst.jit import inner
from fst.packed import EPSILON, Machine, from_arcs, require

COST, MARGIN = range(2)
TRACE, PENDING, TAPE, NEXT = range(4)
PREVIOUS, LABEL, POSITION = range(3)


class Graph(NamedTuple):
    """A machine without epsilon cycles or negative epsilon costs, indexed for the search."""

    arcs: np.ndarray  # rows of (target, input label, output label, source)
    cost: np.ndarray
    final: np.ndarray
    spans: np.ndarray  # by state: where its epsilon, class and word arcs begin, and its level
    word_first: np.ndarray
    word_arcs: np.ndarray
    classes: int
    levels: int  # every epsilon arc leads to a higher level


def graph_of(machine: Machine, classes: int, labels: int) -> Graph:
    """Index a machine whose input labels are below `labels`. Raises ValueError if it is unfit."""
    source, silent = machine.sources(), machine.ilabel == EPSILON
    order = np.argsort(np.where(silent, machine.cost, 0), kind="stable")  # cheap epsilons first
    parts = (source, machine.ilabel, machine.olabel, machine.target, machine.cost)
    source, ilabel, olabel, target, cost = (part[order] for part in parts)
    first, ilabel, olabel, target, cost, final = from_arcs(
        source, ilabel, olabel, target, cost, machine.final
    )
    source, silent, states = machine.sources(), ilabel == EPSILON, len(final)
    level = np.zeros(states, np.int32)
    for _ in range(64):
        behind = level[target[silent]] <= level[source[silent]]
        np.maximum.at(level, target[silent][behind], level[source[silent]][behind] + 1)
        if not behind.any():
            break
    require(not behind.any() and (cost[silent] >= 0).all(), "epsilon arcs")
    ends = [first[:-1] + np.bincount(source[ilabel < x], minlength=states) for x in (1, classes)]
    words = np.flatnonzero(ilabel >= classes)
    words = words[np.argsort(ilabel[words], kind="stable")]
    return Graph(
        np.stack([target, ilabel, olabel, source], axis=1),
        cost.astype(np.float32),
        final,
        np.stack([first[:-1], *ends, level], axis=1).astype(np.int32),
        np.searchsorted(ilabel[words], np.arange(labels + 1)).astype(np.int32),
        words.astype(np.int32),
        classes,
        int(level.max()) + 1,
    )


class Sausage(NamedTuple):
    class_costs: np.ndarray  # float32, by position and class
    words: np.ndarray  # 0 where a position has none
    word_costs: np.ndarray
    output_costs: np.ndarray  # a prior: what writing each output label costs, and 0 for epsilon


def blank_sausage(length: int, classes: int, outputs: int) -> Sausage:
    costs = np.empty((length, classes), np.float32)
    return Sausage(costs, np.zeros(length, np.int32), np.zeros(length), np.zeros(outputs))


class Workspace(NamedTuple):
    """The best path into each state, before and after a word. A search leaves it clean."""

    scores: np.ndarray  # COST, and the MARGIN to the best path there with another tape
    links: np.ndarray  # TRACE, an output label PENDING, a hash of the TAPE, NEXT of its level
    heads: np.ndarray
    best: np.ndarray  # the cheapest cell before the word at hand
    trace: np.ndarray


def workspace(graph: Graph, capacity: int = 2**20) -> Workspace:
    states = len(graph.final)
    return Workspace(
        np.full((2 * states, 2), np.inf),
        np.empty((2 * states, 4), np.int32),
        np.full((2, graph.levels), -1, np.int32),
        np.zeros(1, np.int64),
        np.empty((capacity, 3), np.int32),
    )


@inner
def _extend(
    graph: Graph, work: Workspace, old: int, arc: int, position: int, cost: float, reads: bool
) -> None:
    """Follow an arc from the cell `old`. State `s` has cells `2s` and `2s + 1`, used in turn."""
    side = (position + reads) & 1
    scores, links, state, label = work.scores, work.links, graph.arcs[arc, 0], graph.arcs[arc, 2]
    new, margin, tape = 2 * state + side, scores[old, MARGIN], links[old, TAPE]
    if label:
        tape = np.int32((tape * 1000003 + label) * 1000003 + position)
    rival = scores[new, COST]
    if rival == np.inf:
        level = graph.spans[state, 3]
        links[new, NEXT], work.heads[side, level] = work.heads[side, level], new
    elif rival <= cost:
        behind = cost - rival + (margin if tape == links[new, TAPE] else 0.0)
        scores[new, MARGIN] = min(scores[new, MARGIN], behind)
        return
    else:
        margin = min(
            margin, rival - cost + (scores[new, MARGIN] if tape == links[new, TAPE] else 0)
        )
    scores[new, COST], scores[new, MARGIN] = cost, margin
    links[new, TRACE], links[new, PENDING], links[new, TAPE] = links[old, TRACE], label, tape
    if reads:
        links[new, PENDING] = -label


@inner
def _close(
    graph: Graph, work: Workspace, prior: np.ndarray, position: int, bound: float, used: int
) -> int:
    """Follow epsilons, and write pending labels into the trace. Returns the rows of it in use.

    A label that came with a word is negative while it is pending.
    """
    least = np.inf
    for level in range(graph.levels):
        cell = work.heads[position & 1, level]
        while cell >= 0:
            cost, label = work.scores[cell, COST], work.links[cell, PENDING]
            if cost <= bound:
                if cost < least:
                    least, work.best[0] = cost, cell
                if label and used < len(work.trace):
                    work.trace[used, PREVIOUS] = work.links[cell, TRACE]
                    work.trace[used, LABEL] = abs(label)
                    work.trace[used, POSITION] = position - (label < 0)
                    work.links[cell, TRACE], used = used, used + 1
                for arc in range(graph.spans[cell >> 1, 0], graph.spans[cell >> 1, 1]):
                    if cost + graph.cost[arc] > bound:
                        break
                    total = cost + graph.cost[arc] + prior[graph.arcs[arc, 2]]
                    _extend(graph, work, cell, arc, position, total, False)
            cell = work.links[cell, NEXT]
    return used


@inner
def _read(
    graph: Graph, work: Workspace, sausage: Sausage, position: int, bound: float, beam: float
) -> float:
    """Move every path within `bound` over one word. Returns the bound for the next."""
    side, onward, word = position & 1, np.inf, sausage.words[position]
    for index in range(graph.word_first[word], graph.word_first[word + 1]):
        arc = graph.word_arcs[index]
        cell = 2 * graph.arcs[arc, 3] + side
        if work.scores[cell, COST] <= bound:
            cost = work.scores[cell, COST] + graph.cost[arc] + sausage.word_costs[position]
            cost += sausage.output_costs[graph.arcs[arc, 2]]
            if cost <= onward and cost < np.inf:
                onward = min(onward, cost + beam)
                _extend(graph, work, cell, arc, position, cost, True)
    costs, best = sausage.class_costs[position], work.best[0]
    for arc in range(graph.spans[best >> 1, 1], graph.spans[best >> 1, 2]):  # for an early bound
        cost = (
            graph.cost[arc] + costs[graph.arcs[arc, 1]] + sausage.output_costs[graph.arcs[arc, 2]]
        )
        onward = min(onward, work.scores[best, COST] + cost + beam + 1e-4)
    for level in range(graph.levels):
        cell, work.heads[side, level] = work.heads[side, level], -1
        while cell >= 0:
            before = work.scores[cell, COST]
            if before <= bound:
                for arc in range(
                    np.uint32(graph.spans[cell >> 1, 1]), np.uint32(graph.spans[cell >> 1, 2])
                ):
                    cost = before + (graph.cost[arc] + costs[np.uint32(graph.arcs[arc, 1])])
                    if cost <= onward and cost < np.inf:
                        cost += sausage.output_costs[graph.arcs[arc, 2]]
                        onward = min(onward, cost + beam)
                        _extend(graph, work, cell, arc, position, cost, True)
            work.scores[cell, COST] = np.inf
            cell = work.links[cell, NEXT]
    return onward


@inner
def search(
    graph: Graph, work: Workspace, sausage: Sausage, length: int, start: int, beam: float
) -> tuple[float, float, int]:
    """The best path from `start` that never falls more than `beam` behind the best so far.

    Returns its cost, the margin to the best path with another tape, and its last row in the
    trace. The cost is infinite if there is no path, and NaN if the trace was too short.
    Among equal paths, the order of arcs decides, and so the machine's bytes do.
    """
    work.scores[2 * start, COST], work.scores[2 * start, MARGIN] = 0.0, np.inf
    work.links[2 * start, TRACE], work.links[2 * start, NEXT] = -1, -1
    work.links[2 * start, PENDING], work.links[2 * start, TAPE] = 0, 0
    work.heads[0, graph.spans[start, 3]] = 2 * start
    bound, used = beam, 0
    for position in range(length):
        used = _close(graph, work, sausage.output_costs, position, bound, used)
        bound = _read(graph, work, sausage, position, bound, beam)
    side = length & 1
    used = _close(graph, work, sausage.output_costs, length, bound, used)
    best, second, last, tape = np.inf, np.inf, -1, 0
    for level in range(graph.levels):
        cell, work.heads[side, level] = work.heads[side, level], -1
        while cell >= 0:
            if work.scores[cell, COST] <= bound:
                cost = work.scores[cell, COST] + graph.final[cell >> 1]
                if work.links[cell, TAPE] != tape:
                    second = min(second, max(best, cost))
                second = min(second, cost + work.scores[cell, MARGIN])
                if cost < best:
                    best, last, tape = cost, work.links[cell, TRACE], work.links[cell, TAPE]
            work.scores[cell, COST] = np.inf
            cell = work.links[cell, NEXT]
    return np.nan if used == len(work.trace) else best, second - best, last


@inner
def tape_of(work: Workspace, last: int, tape: np.ndarray) -> int:
    """Write a path's rows of (output label, words read before it), and return their number."""
    count, row = 0, last
    while row >= 0 and count < len(tape):
        count, row = count + 1, work.trace[row, PREVIOUS]
    for at in range(count - 1, -1, -1):
        tape[at, 0], tape[at, 1] = work.trace[last, LABEL], work.trace[last, POSITION]
        last = work.trace[last, PREVIOUS]
    return count


@inner
def best_path(
    graph: Graph, work: Workspace, sausage: Sausage, length: int, start: int, beam: float
) -> tuple[float, float, int]:
    """`search`, with a wider beam if that finds no path and a narrower one if the trace fills."""
    cost, margin, last = search(graph, work, sausage, length, start, beam)
    if cost == np.inf and beam < np.inf:
        cost, margin, last = search(graph, work, sausage, length, start, np.inf)
    beam = min(beam, 64.0)
    while np.isnan(cost) and beam > 0.1:
        beam /= 2
        cost, margin, last = search(graph, work, sausage, length, start, beam)
    return np.inf if np.isnan(cost) else cost, margin, last
