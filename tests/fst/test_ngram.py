import math
import random

import pytest

from fst import ngram
from fst.packed import from_rows
from fst.stepwise import trellis

SYMBOLS = range(1, 7)


@pytest.mark.parametrize("smoothing", ["witten-bell", "katz"])
@pytest.mark.parametrize("seed", range(10))
def test_a_bigram_sums_to_one_and_its_machine_scores_it_exactly(smoothing, seed):
    chance = random.Random(seed)
    data = [
        (chance.choices(SYMBOLS[:5], [9, 5, 3, 1, 1], k=chance.randint(1, 5)), 1.0)
        for _ in range(15)
    ]
    model = ngram.estimate(data, lambda _: 1 / 7, smoothing)
    for history in range(7):
        assert sum(model.probability(history, x) for x in range(7)) == pytest.approx(1)
    builder = ngram.bigram_arcs(model, SYMBOLS, {})
    machine = from_rows(builder.arcs, builder.final_costs())
    for _ in range(20):
        words = chance.choices(SYMBOLS, k=4)
        cost = -sum(
            math.log(model.probability(*pair))
            for pair in zip([0, *words], [*words, 0], strict=True)
        )
        assert trellis(machine, [{x: 0.0} for x in words]).cost == pytest.approx(cost)
