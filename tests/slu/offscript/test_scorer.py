import numpy as np
import pytest

from slu.offscript import scorer, signals

FREE = [0, 1, signals.MOVE, signals.SEEN]


def test_the_fit_recovers_known_weights_and_leaves_the_rest():
    chance, wanted = np.random.default_rng(0), np.ones(signals.COUNT)
    wanted[FREE], seen = (1, 2, 3, 1.5), np.zeros((8000, signals.COUNT))
    seen[:, FREE] = chance.random((8000, 4)) * 2
    right = chance.random(8000) < [scorer.confidence(row, wanted) for row in seen]
    prior, least = np.ones(signals.COUNT), np.zeros(signals.COUNT)
    assert scorer.fit(seen, right, prior, prior / 10, least) == pytest.approx(wanted, abs=0.4)


def test_right_readings_do_not_lower_a_weight_below_its_least():
    seen, prior, least = (
        np.zeros((500, signals.COUNT)),
        np.full(signals.COUNT, 6.0),
        np.zeros(signals.COUNT),
    )
    seen[:, [0, signals.BRIEF, signals.SEEN]], least[signals.BRIEF] = 1, 4
    weights = scorer.fit(seen, np.ones(500, bool), prior, np.ones(signals.COUNT), least)
    assert (weights[signals.BRIEF], weights[signals.SEEN], weights[signals.MOVE]) == (4, 0, 6)


def test_every_signal_has_a_shipped_weight_and_its_own_number():
    assert list(scorer.shipped_weights()) == list(signals.NAMES)
    assert (signals.NAMES[signals.MOVE], signals.NAMES[signals.PREFIXED]) == (
        "move",
        "unknown_prefixed",
    )
    assert signals.NOTHING_KNOWN == signals.COUNT - 1
