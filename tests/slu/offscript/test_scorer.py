import numpy as np
import pytest

from slu.offscript import scorer, signals

FREE = [0, 1, signals.MOVE, signals.SEEN]


def test_the_fit_recovers_known_weights_and_leaves_the_rest():
    chance, wanted = np.random.default_rng(0), np.ones(signals.COUNT)
    wanted[FREE], seen = (1, 2, 3, 1.5), np.zeros((8000, signals.COUNT))
    seen[:, FREE] = chance.random((8000, 4)) * 2
    choice, cost = (part.sum(axis=1) for part in np.hsplit(seen * wanted, [signals.DEPARTURES]))
    right = chance.random(8000) < 1 / (1 + np.exp(-choice)) / (1 + np.exp(cost - scorer.START))
    prior, least = np.ones(signals.COUNT), np.zeros(signals.COUNT)
    assert scorer.fit(seen, right, prior, prior / 10, least) == pytest.approx(wanted, abs=0.4)


def test_the_tail_of_the_confidence_falls_and_never_reaches_the_threshold():
    weights, own = scorer.as_vector(scorer.shipped_weights()), np.zeros((4, signals.COUNT))
    own[:, signals.SEARCHED] = 10
    own[range(4), [signals.UNKNOWN_LAST, signals.UNKNOWN_LAST, signals.PROTECTED, signals.NEGATION]] = 1, 4, 1, 1  # fmt: skip
    one, four, protected, negated = (scorer.confidence(row, weights) for row in own)
    assert 0.5 > one > four > protected > negated == 0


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
