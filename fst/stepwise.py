"""The simplest decoder, in plain Python. It keeps every step, to show them and to check others."""

import heapq
import math
from typing import NamedTuple

from fst.packed import EPSILON, Machine

Choices = list[dict[int, float]]  # a sentence: the cost of each input label at each position


class Move(NamedTuple):
    """An arc taken between two places, each a (position, state)."""

    source: tuple[int, int]
    target: tuple[int, int]
    ilabel: int
    olabel: int
    cost: float


class Trellis(NamedTuple):
    moves: list[Move]
    best: list[Move]  # the shortest path
    cost: float  # of that path, with its final cost


def trellis(machine: Machine, choices: Choices, beam: float = math.inf) -> Trellis:
    """Every move from the states within `beam` of the best one at their position."""
    moves: list[Move] = []
    way_in: dict[tuple[int, int], Move] = {}
    alive: dict[int, float] = {}
    reached = {0: 0.0}
    for position, labels in enumerate([*choices, {}]):
        heap = sorted((cost, state) for state, cost in reached.items())
        here, alive, reached = reached, {}, {}
        bound = heap[0][0] + beam if heap and labels else math.inf
        while heap and heap[0][0] <= bound:
            cost, state = heapq.heappop(heap)
            if state in alive:
                continue
            alive[state] = cost
            arcs = slice(machine.first[state], machine.first[state + 1])
            columns = (machine.ilabel, machine.olabel, machine.target, machine.cost)
            for ilabel, olabel, target, step in zip(
                *(x[arcs].tolist() for x in columns), strict=True
            ):
                reads = ilabel != EPSILON
                step += labels.get(ilabel, math.inf) if reads else 0.0
                if step == math.inf:
                    continue
                moves.append(
                    Move((position, state), (position + reads, target), ilabel, olabel, step)
                )
                costs = reached if reads else here
                if cost + step < costs.get(target, math.inf):
                    costs[target], way_in[moves[-1].target] = cost + step, moves[-1]
                    if not reads:
                        heapq.heappush(heap, (cost + step, target))
    ends = ((cost + machine.final[state], state) for state, cost in alive.items())
    total, state = min(ends, default=(math.inf, 0))
    best, place = [], (len(choices), state)
    while total < math.inf and place in way_in:
        best.append(way_in[place])
        place = way_in[place].source
    return Trellis(moves, best[::-1], float(total))
