"""Forward and backward over one block of the machine, on a beam that holds the right path."""

from typing import NamedTuple

import numpy as np

from fst.jit import inner, wide
from slu.learning.crf.topology import Structure
from slu.learning.crf.weights import TIME, WEIGHT, Hyperparameters, Weights, spread, step, sum_parts

MAX_ALIVE = 24  # states at a word
TAG_SCORE, BEST, NODE = range(3)


class Beam(NamedTuple):
    """The lattice of one intent. Constituent 0 is the start; nodes and edges come word by word."""

    nodes: np.ndarray  # rows of (state, word)
    mass: np.ndarray  # rows of (forward, backward)
    edges: np.ndarray  # rows of (from, to, arc)
    flow: np.ndarray  # each edge's share of the forward mass of the node that it enters
    sizes: np.ndarray  # of nodes and of edges


class Frontier(NamedTuple):
    """The states that one word reaches. A forward pass leaves it clean."""

    cells: np.ndarray  # by state: TAG_SCORE (infinite if not reached), BEST score, NODE
    found: np.ndarray  # their number, then the states
    tried: np.ndarray  # rows of (node, arc, score)


def new_beam(longest: int) -> Beam:
    nodes = (MAX_ALIVE + 1) * longest + 1
    edges = nodes * (MAX_ALIVE + 1)
    return Beam(
        np.empty((nodes, 2), np.int32),
        np.empty((nodes, 2)),
        np.empty((edges, 3), np.int32),
        np.empty(edges),
        np.zeros(2, np.int64),
    )


def new_frontier(states: int) -> Frontier:
    tried = np.empty(((MAX_ALIVE + 1) * states, 3))
    return Frontier(np.full((states, 3), np.inf), np.zeros(states + 1, np.int32), tried)


@inner
def _expand(
    structure: Structure,
    weights: Weights,
    scores: np.ndarray,
    place: tuple[int, int, bool],
    settings: Hyperparameters,
    beam: Beam,
    frontier: Frontier,
) -> tuple[int, float]:
    """Try the arcs of the newest nodes. Returns how many may live, and the score to beat.

    `place` is the first of those nodes, the right state or -1, and whether the word is the last.
    """
    (low, right, is_last), (cells, found, tried) = place, frontier
    best, count = -np.inf, 0
    for node in range(low, beam.sizes[0]):
        state = beam.nodes[node, 0]
        for arc in range(structure.arc_first[state], structure.arc_first[state + 1]):
            target = structure.arc_target[arc]
            if is_last and structure.ends[target] < 0:
                continue
            if cells[target, TAG_SCORE] == np.inf:
                own = sum_parts(structure.tag_parts, target, scores)
                own += settings.margin * (right >= 0 and target != right)
                own += weights.arcs[structure.ends[target], WEIGHT] if is_last else 0.0
                cells[target, TAG_SCORE], cells[target, BEST], cells[target, NODE] = (
                    own,
                    -np.inf,
                    -1,
                )
                found[0] += 1
                found[found[0]] = target
            score = beam.mass[node, 0] + cells[target, TAG_SCORE]
            for column in range(4):
                score += weights.arcs[np.uint32(structure.arc_parts[arc, column]), WEIGHT]
            if score > best - settings.beam or target == right:
                best, cells[target, BEST] = max(best, score), max(cells[target, BEST], score)
                tried[count, 0], tried[count, 1], tried[count, 2] = node, arc, score
                count += 1
    bound = best - settings.beam
    while True:
        alive = 0
        for target in found[1 : found[0] + 1]:
            alive += cells[target, BEST] > bound
        if alive <= MAX_ALIVE:
            return count, bound
        bound += 0.1 * (best - bound) + 0.01


@inner
def forward(
    structure: Structure,
    weights: Weights,
    start: int,
    scores: np.ndarray,
    gold: np.ndarray,
    settings: Hyperparameters,
    beam: Beam,
    frontier: Frontier,
) -> float:
    """Fill a beam from the state `start`, and return the log of its total mass.

    `gold` is the right state for each word, or all -1 in a wrong intent.
    """
    beam.nodes[0, 0], beam.nodes[0, 1], beam.mass[0, 0] = start, -1, 0.0
    (cells, found, tried), low, nodes, edges = frontier, 0, 1, 0
    for word in range(len(gold)):
        beam.sizes[0], place = nodes, (low, wide(gold[word]), word == len(gold) - 1)
        count, bound = _expand(structure, weights, scores[word], place, settings, beam, frontier)
        low, first_edge = nodes, edges
        for index in range(count):
            node, arc, score = int(tried[index, 0]), int(tried[index, 1]), tried[index, 2]
            target = structure.arc_target[arc]
            on_gold = target == gold[word] and (word == 0 or beam.nodes[node, 0] == gold[word - 1])
            if score > bound or on_gold:
                if cells[target, NODE] < 0:
                    beam.nodes[nodes, 0], beam.nodes[nodes, 1] = target, word
                    cells[target, NODE], beam.mass[nodes, 0], nodes = nodes, 0.0, nodes + 1
                to = int(cells[target, NODE])
                beam.edges[edges, 0], beam.edges[edges, 1], beam.edges[edges, 2] = node, to, arc
                beam.flow[edges] = np.exp(score - cells[target, BEST]) + 1e-300
                beam.mass[to, 0] += beam.flow[edges]
                edges += 1
        for edge in range(first_edge, edges):
            beam.flow[edge] /= beam.mass[beam.edges[edge, 1], 0]
        for node in range(low, nodes):
            beam.mass[node, 0] = np.log(beam.mass[node, 0]) + cells[beam.nodes[node, 0], BEST]
        for target in found[1 : found[0] + 1]:
            cells[target, TAG_SCORE] = np.inf
        found[0] = 0
    log_total = -np.inf
    for node in range(low, nodes):
        log_total = np.logaddexp(log_total, beam.mass[node, 0])
    for node in range(nodes):
        beam.mass[node, 1] = np.exp(beam.mass[node, 0] - log_total) if node >= low else 0.0
    beam.sizes[0], beam.sizes[1] = nodes, edges
    return log_total


@inner
def backward(
    structure: Structure,
    weights: Weights,
    beam: Beam,
    share: float,
    gold: np.ndarray,
    settings: Hyperparameters,
    gradient: np.ndarray,
) -> None:
    """Add the gold path's counts less the expected ones, and step the arcs' weights."""
    rate, smooth, time = settings.rate, settings.smooth, weights.clock[TIME]
    for edge in range(beam.sizes[1] - 1, -1, -1):
        source, target, arc = beam.edges[edge, 0], beam.edges[edge, 1], beam.edges[edge, 2]
        posterior = beam.mass[target, 1] * beam.flow[edge]
        beam.mass[source, 1] += posterior
        state, word = beam.nodes[target, 0], beam.nodes[target, 1]
        right = state == gold[word] and (word == 0 or beam.nodes[source, 0] == gold[word - 1])
        amount = right - share * posterior
        if abs(amount) > 0.002:
            spread(structure.tag_parts, state, amount, gradient[word])
        if abs(amount) > 0.01:
            for part in structure.arc_parts[arc]:
                step(weights.arcs, part, amount, rate, smooth, time)
            if word == len(gold) - 1:
                step(weights.arcs, structure.ends[state], amount, rate, smooth, time)
