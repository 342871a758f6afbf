"""The n best readings of an acyclic lattice by a machine that calls other machines.

Composition happens on the fly. A *token* is a partial path; tokens never change, so their table
is also the back-trace. Calls nest one level deep.
"""

from typing import NamedTuple

import numpy as np

from fst.jit import inner, kernel, wide
from fst.packed import EPSILON, Machine

# Input labels with a meaning of their own. Call `k` has the label `CALL - k`.
SEPARATOR = 1  # the one label that ANY does not match
ANY = -1
BREAK = -2  # reads nothing, and passes only at a lattice node that is a break
CALL = -3

# Columns of an edge.
TARGET, LABEL, NOTE, START, END = range(5)
# Columns of a token.
NODE, STATE, RETURN, PREVIOUS, OUTPUT, EDGE, PLACE, MEANING, NEXT, RIVAL, BEATEN = range(11)

_HASH = 0x9E3779B97F4A7C15 - 2**64


class Network(NamedTuple):
    """A machine whose calls lead to `entries`.

    An entry past the states of `fixed` is a state of `added`, and -1 is a call that matches
    nothing. Arcs that read nothing must not have negative costs. Output labels from `meaningful`
    up tell readings apart; lower ones only spell the path.
    """

    fixed: Machine
    added: Machine
    entries: np.ndarray
    meaningful: int
    reads: np.ndarray  # from `lookahead`, or empty to keep the paths that have no way on
    start: int = 0


@inner
def _bit(label: int) -> int:
    return wide(1) << (label & 63)


@kernel
def lookahead(machine: Machine, entries: np.ndarray) -> np.ndarray:
    """For each state, a bit for each label that a path from it may read first.

    Every bit is set where that is not known: where a path may end, or call what is added later.
    """
    reads, has_changed = np.zeros(len(machine.final), np.int64), True
    while has_changed:
        has_changed = False
        for state in range(len(reads) - 1, -1, -1):
            bits = -1 if machine.final[state] < np.inf else reads[state]
            for arc in range(machine.first[state], machine.first[state + 1]):
                label = machine.ilabel[arc]
                onward = entries[CALL - label] if label <= CALL else machine.target[arc]
                bits |= (
                    _bit(label)
                    if label > 0
                    else -1
                    if label == ANY or onward < 0
                    else reads[onward]
                )
            has_changed, reads[state] = has_changed or bits != reads[state], bits
    return reads


class Lattice(NamedTuple):
    """An acceptor from node 0 to the last node, in which every edge leads to a higher node.

    An edge is a row: TARGET, LABEL, a NOTE for the caller, and the START and END of what it
    stands for, or -1. Calls begin and end only at `breaks`.
    """

    first: np.ndarray
    edges: np.ndarray
    cost: np.ndarray
    breaks: np.ndarray


@kernel
def offers_of(lattice: Lattice) -> np.ndarray:
    """For each node, a bit for each label that may come next, and every bit where none does."""
    offers = np.empty(len(lattice.breaks), np.int64)
    for node in range(len(offers) - 1, -1, -1):
        offers[node] = 0 if lattice.first[node] < lattice.first[node + 1] else -1
        for edge in lattice.edges[lattice.first[node] : lattice.first[node + 1]]:
            offers[node] |= _bit(edge[LABEL]) if edge[LABEL] else offers[edge[TARGET]]
    return offers


@inner
def first_arc(machine: Machine, low: int, high: int, label: int) -> int:
    """The first of the arcs `low:high` whose input label is not below this one."""
    while low < high:
        middle = (low + high) >> 1
        if machine.ilabel[middle] < label:
            low = middle + 1
        else:
            high = middle
    return low


class Search(NamedTuple):
    """The tokens of one search, listed by node, and by (node, state, return) among rivals."""

    tokens: np.ndarray
    cost: np.ndarray
    table: np.ndarray
    head: np.ndarray
    tail: np.ndarray
    reads: np.ndarray  # the network's
    offers: np.ndarray  # from `offers_of`
    status: np.ndarray  # tokens used, whether they ran out, whether a reading was dropped


@inner
def _offer(
    search: Search,
    keep: int,
    previous: int,
    place: tuple[int, int, int],
    step: tuple[int, int, int, int],
    cost: float,
) -> None:
    """Add a token unless `keep` better ones, or a better one that means the same, are there."""
    node, state, back = place
    if state < len(search.reads) and not search.reads[state] & search.offers[node]:
        return
    output, edge, end, meaning = step
    tokens, table = search.tokens, search.table
    mask = len(table) - 1
    cell = (((node * 1000003 + state) * 1000003 + back) * _HASH >> 32) & mask
    while table[cell] >= 0:
        other = table[cell]
        if (tokens[other, NODE], tokens[other, STATE], tokens[other, RETURN]) == place:
            break
        cell = (cell + 1) & mask
    rival, worst, alive, same = table[cell], -1, 0, False
    while rival >= 0:
        if not tokens[rival, BEATEN]:
            if tokens[rival, MEANING] == meaning:
                worst, same = rival, True
                break
            alive += 1
            if worst < 0 or search.cost[rival] > search.cost[worst]:
                worst = rival
        rival = tokens[rival, RIVAL]
    if same or alive >= keep:
        search.status[2] |= not same
        if search.cost[worst] <= cost:
            return
        tokens[worst, BEATEN] = 1
    new = search.status[0]
    if new == len(tokens):
        search.status[1] = 1
        return
    search.status[0] += 1
    tokens[new, NODE], tokens[new, STATE], tokens[new, RETURN] = place
    tokens[new, OUTPUT], tokens[new, EDGE], tokens[new, PLACE] = output, edge, end
    tokens[new, PREVIOUS], tokens[new, MEANING] = previous, meaning
    tokens[new, NEXT], tokens[new, RIVAL], tokens[new, BEATEN] = -1, table[cell], 0
    search.cost[new], table[cell] = cost, new
    if search.head[node] < 0:
        search.head[node] = new
    else:
        tokens[search.tail[node], NEXT] = new
    search.tail[node] = new


@inner
def _meaning(before: int, output: int, place: int, meaningful: int) -> int:
    if output < meaningful:
        return before
    return (((before * 1000003 + output) * 1000003 + place) * _HASH) >> 32


@inner
def _run(network: Network, lattice: Lattice, search: Search, keep: int) -> None:
    tokens, edges, fixed_states = search.tokens, lattice.edges, len(network.fixed.final)
    _offer(search, keep, -1, (0, network.start, -1), (0, -1, 0, 0), 0.0)
    for node in range(len(lattice.breaks)):
        following = search.head[node]
        while following >= 0 and not search.status[1]:
            token = wide(following)
            state, back = wide(tokens[token, STATE]), wide(tokens[token, RETURN])
            place, meaning = wide(tokens[token, PLACE]), wide(tokens[token, MEANING])
            cost = search.cost[token]
            if tokens[token, BEATEN]:
                following = tokens[token, NEXT]
                continue
            base = 0 if state < fixed_states else fixed_states
            machine = network.added if base else network.fixed
            arc, last = machine.first[state - base], machine.first[state - base + 1]
            wildcard = -1
            while arc < last and machine.ilabel[arc] <= EPSILON:
                label, output = machine.ilabel[arc], wide(machine.olabel[arc])
                to = (node, base + machine.target[arc], back)
                if label <= CALL:
                    to = (node, wide(network.entries[CALL - label]), to[1])
                if label == ANY:
                    wildcard = arc
                elif to[1] >= 0 and (label == EPSILON or lattice.breaks[node]):
                    step = (output, -1, place, _meaning(meaning, output, place, network.meaningful))
                    _offer(search, keep, token, to, step, cost + machine.cost[arc])
                arc += 1
            if back >= 0 and machine.final[state - base] < np.inf and lattice.breaks[node]:
                total = cost + machine.final[state - base]
                _offer(search, keep, token, (node, back, -1), (0, -1, place, meaning), total)
            for edge in range(wide(lattice.first[node]), lattice.first[node + 1]):
                label, onward = edges[edge, LABEL], wide(edges[edge, TARGET])
                total = cost + lattice.cost[edge]
                end = max(place, edges[edge, END])
                if label == EPSILON:
                    step = (0, edge, end, meaning)
                    _offer(search, keep, token, (onward, state, back), step, total)
                    continue
                low = first_arc(machine, wide(arc), wide(last), wide(label))
                if wildcard >= 0 and label != SEPARATOR:
                    to = (onward, base + machine.target[wildcard], back)
                    step = (0, edge, end, meaning)
                    _offer(search, keep, token, to, step, total + machine.cost[wildcard])
                while low < last and machine.ilabel[low] == label:
                    output = wide(machine.olabel[low])
                    to = (onward, base + machine.target[low], back)
                    step = (output, edge, end, _meaning(meaning, output, end, network.meaningful))
                    _offer(search, keep, token, to, step, total + machine.cost[low])
                    low += 1
            following = tokens[token, NEXT]


@kernel
def compose(network: Network, lattice: Lattice, keep: int, limit: int) -> Search:
    """Keep the `keep` best meanings at each place.

    If that takes more than `limit` tokens, the search is cut short and its status says so.
    """
    size, nodes = 2048, len(lattice.breaks)
    offers = offers_of(lattice)
    while True:
        search = Search(
            np.empty((size, 11), np.int32),
            np.empty(size),
            np.full(2 * size, -1, np.int32),
            np.full(nodes, -1, np.int32),
            np.full(nodes, -1, np.int32),
            network.reads,
            offers,
            np.zeros(3, np.int64),
        )
        _run(network, lattice, search, keep)
        if not search.status[1] or size >= limit:
            return search
        size *= 4


@kernel
def endings(network: Network, search: Search) -> tuple[np.ndarray, np.ndarray]:
    """The last token and the cost of each complete path, best first; the older wins a tie."""
    count, token = 0, search.head[-1]
    found, costs = np.empty(search.status[0], np.int32), np.empty(search.status[0])
    while token >= 0 and not search.status[1]:
        if search.tokens[token, RETURN] < 0 and not search.tokens[token, BEATEN]:
            cost = search.cost[token] + network.fixed.final[search.tokens[token, STATE]]
            if cost < np.inf:
                at = count
                while at > 0 and costs[at - 1] > cost:
                    found[at], costs[at] = found[at - 1], costs[at - 1]
                    at -= 1
                found[at], costs[at] = token, cost
                count += 1
        token = search.tokens[token, NEXT]
    return found[:count], costs[:count]


@kernel
def trace(search: Search, last: int) -> np.ndarray:
    """The path that ends in this token, as rows of (output label, edge or -1)."""
    length, token = 0, last
    while token >= 0:
        length, token = length + 1, search.tokens[token, PREVIOUS]
    path, token = np.empty((length, 2), np.int32), last
    for at in range(length - 1, -1, -1):
        path[at, 0], path[at, 1] = search.tokens[token, OUTPUT], search.tokens[token, EDGE]
        token = search.tokens[token, PREVIOUS]
    return path
