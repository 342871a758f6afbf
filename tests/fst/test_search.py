"""Both kernels, and the plain decoder, against pynini's compose and shortest path."""

import random

import numpy as np
import pynini
import pytest

from fst import composition, viterbi
from fst.building import pack, sausage_acceptor, substituted, unpack
from fst.packed import check_machine, from_rows, side_by_side
from fst.paths import all_paths, count_paths
from fst.stepwise import trellis

CLASSES, LABELS = 4, 8


def random_machine(chance, labels, states=7):
    """Epsilon arcs lead to higher states, and costs are such that no two paths tie."""
    arcs = []
    for _ in range(6 * states):
        source, target, label = (
            chance.randrange(states),
            chance.randrange(states),
            chance.choice(labels),
        )
        if label or source < target:
            arcs.append((source, label, chance.choice([0, 1, 2, 3]), target, chance.uniform(0, 5)))
    return from_rows(arcs, [chance.choice([np.inf, chance.random()]) for _ in range(states)])


def reference(positions, fst):
    best = pynini.shortestpath(pynini.compose(sausage_acceptor(positions), fst.arcsort()))
    if best.start() < 0:
        return np.inf, []
    paths = best.paths()
    return float(paths.weight()), [label for label in paths.olabels() if label]


@pytest.mark.parametrize("seed", range(60))
def test_viterbi_finds_the_cost_and_tape_of_pynini(seed):
    chance = random.Random(seed)
    machine, length = random_machine(chance, range(LABELS)), chance.randint(1, 6)
    sausage, positions = viterbi.blank_sausage(length, CLASSES, 4), []
    for at in range(length):
        sausage.class_costs[at] = [
            chance.choice([np.inf, chance.uniform(0, 3)]) for _ in range(CLASSES)
        ]
        sausage.words[at], sausage.word_costs[at] = (
            chance.randrange(CLASSES, LABELS),
            chance.random(),
        )
        costs = {
            x: float(cost) for x, cost in enumerate(sausage.class_costs[at]) if x and cost < np.inf
        }
        positions.append(costs | {int(sausage.words[at]): sausage.word_costs[at]})
    cost, labels = reference(positions, unpack(machine))
    graph, tape = viterbi.graph_of(machine, CLASSES, LABELS), np.empty((100, 2), np.int32)
    work = viterbi.workspace(graph, 10_000)
    for _ in range(2):  # a search leaves the work space clean
        found, _, last = viterbi.best_path(graph, work, sausage, length, 0, np.inf)
        assert found == pytest.approx(cost, abs=1e-3)
        assert tape[: viterbi.tape_of(work, last, tape), 0].tolist() == labels
    plain = trellis(machine, positions)
    assert plain.cost == pytest.approx(cost, abs=1e-3)
    assert [move.olabel for move in plain.best if move.olabel] == labels


@pytest.mark.parametrize("seed", range(40))
def test_calls_cost_what_replace_would(seed):
    chance = random.Random(seed)
    main, callee = (
        random_machine(chance, [0, 2, 3, composition.CALL]),
        random_machine(chance, [2, 3], 3),
    )
    callee.final[0] = np.inf
    main.olabel[main.ilabel == composition.CALL] = 0
    machine, starts = side_by_side([main, callee])
    network = composition.Network(
        machine, from_rows([], [np.inf]), starts[1:], 1, composition.lookahead(machine, starts[1:])
    )
    keys = [chance.choice([2, 3]) for _ in range(chance.randint(1, 5))]
    edges = np.array([(at + 1, key, 0, at, at + 1) for at, key in enumerate(keys)], np.int32)
    first = np.array([*range(len(keys) + 1), len(keys)], np.int32)
    lattice = composition.Lattice(first, edges, np.zeros(len(keys)), np.ones(len(keys) + 1, bool))
    is_call = main.ilabel == composition.CALL
    calling = main._replace(
        ilabel=np.where(is_call, 99, main.ilabel), olabel=np.where(is_call, 99, main.olabel)
    )
    whole = substituted(unpack(calling), {99: unpack(callee)})
    cost, labels = reference([{key: 0.0} for key in keys], whole)
    search = composition.compose(network, lattice, 3, 2**20)
    last, costs = composition.endings(network, search)
    assert (costs[0] if len(last) else np.inf) == pytest.approx(cost, abs=1e-3)
    assert [
        x for token in last[:1] for x in composition.trace(search, token)[:, 0].tolist() if x
    ] == labels


def test_the_first_arc_wins_a_tie():
    machine = from_rows([(0, 1, 2, 1, 1.0), (0, 1, 3, 1, 1.0)], [np.inf, 0.0])
    graph, sausage, tape = (
        viterbi.graph_of(machine, 2, 2),
        viterbi.blank_sausage(1, 2, 4),
        np.empty((4, 2), np.int32),
    )
    sausage.class_costs[:] = 0
    work = viterbi.workspace(graph, 100)
    _, margin, last = viterbi.best_path(graph, work, sausage, 1, 0, 10.0)
    assert (viterbi.tape_of(work, last, tape), tape[0, 0], margin) == (1, 2, 0)


def test_packing_agrees_with_the_layout_of_openfst():
    fst = pynini.cross("ab", "c").concat(pynini.accep("d", weight=1.5))
    machine = pack(fst)
    assert pynini.isomorphic(unpack(machine), fst)
    assert unpack(machine).verify()


def test_counts_are_exact_beyond_floating_point():
    arcs = [(at, x, x, at + 1, 0.0) for at in range(70) for x in (1, 2, 3)]
    assert count_paths(from_rows(arcs, [np.inf] * 70 + [0.0])) == 3**70
    assert count_paths(from_rows([(0, 1, 1, 0, 0.0)], [0.0])) is None


def test_paths_come_in_order():
    machine = from_rows(
        [(0, 2, 2, 1, 0.0), (0, 1, 1, 1, 0.0), (1, 3, 3, 2, 0.0)], [np.inf, 0.0, 0.0]
    )
    assert np.concatenate(list(all_paths(machine))).tolist() == [1, 0, 1, 3, 0, 2, 0, 2, 3, 0]


def test_an_arc_to_a_missing_state_is_found_before_a_kernel_follows_it():
    machine = from_rows([(0, 1, 1, 1, 0.0)], [np.inf, 0.0])
    machine.target[0] = 2
    with pytest.raises(ValueError, match="arc targets"):
        check_machine(machine, range(2), range(2))
