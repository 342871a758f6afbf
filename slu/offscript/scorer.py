"""The one scorer: from a reading's signals to the probability that it is right.

That is the chance that the sentence means what its witness does, times the chance that no other
candidate is the better one. Both are logistic. The first starts from fixed odds, and each departure
takes its weight from them. So sentences that lack a kind of departure cannot make it cheaper.
"""

import functools
import tomllib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fst.jit import inner
from slu.offscript import signals
from slu.offscript.signals import DEPARTURES

WEIGHTS_FILE = Path(__file__).with_name("weights.toml")
START = 4.5  # the log odds of a sentence that does not depart from its witness: 0.99
HIGHEST = 0.999  # only an exact match or a correction is certain

# A reading with one of these is never given above a threshold of 0, whatever training has seen.
FORBIDDEN = (signals.NEGATION, signals.VALUE_UNSAID, signals.NO_WITNESS, signals.NOTHING_KNOWN)

# Departures are not independent: one that refuses a reading often leaves it right, and a second
# adds little. So the first chance has a long tail, below the default threshold. It falls by a
# factor of e for so much cost, and faster for words that are known to change a command.
_TAIL, _SLOWLY, _QUICKLY = 0.49, 100.0, 12.0
_CHANGING = (
    signals.PROTECTED, signals.NUMBER, signals.VALUE_DROPPED, signals.PREFIXED, signals.QUESTION,
    signals.NEGATION_SEEN, signals.NEGATED_VALUE, signals.DANGLING,
)  # fmt: skip

Weights = dict[str, float]


@functools.cache
def shipped_weights() -> Weights:
    """Those that were fitted on public data, by `benchmarks/scorer.py`."""
    return tomllib.loads(WEIGHTS_FILE.read_text("utf-8"))


def as_vector(weights: Mapping[str, float]) -> np.ndarray:
    return np.array([weights[name] for name in signals.NAMES], float)


@inner
def wording_odds(own: np.ndarray, weights: np.ndarray) -> float:
    """The log odds that the sentence means what the witness does."""
    odds = START
    for signal in range(DEPARTURES, signals.COUNT):
        odds -= own[signal] * weights[signal]
    return odds


@inner
def _log_choice(own: np.ndarray, weights: np.ndarray) -> float:
    odds = 0.0
    for signal in range(DEPARTURES):
        odds += own[signal] * weights[signal]
    return -np.logaddexp(0.0, -odds)


@inner
def log_odds(own: np.ndarray, weights: np.ndarray) -> float:
    """Of a reading against "no frame". They still order the readings that are all but sure."""
    return wording_odds(own, weights) + _log_choice(own, weights)


@inner
def is_forbidden(own: np.ndarray, weights: np.ndarray) -> bool:
    cost = 0.0
    for signal in FORBIDDEN:
        cost += own[signal] * weights[signal]
    return cost > 0


@inner
def confidence(own: np.ndarray, weights: np.ndarray) -> float:
    """The probability that a reading is right, to four places."""
    odds = wording_odds(own, weights)
    tail = np.log(_TAIL) + min(odds, 0.0) / _SLOWLY
    for signal in _CHANGING:
        tail -= own[signal] * weights[signal] / _QUICKLY
    chance = np.exp(_log_choice(own, weights) + max(tail, -np.logaddexp(0.0, -odds)))
    return 0.0 if is_forbidden(own, weights) else np.floor(1e4 * min(HIGHEST, chance) + 0.5) / 1e4


def fit(
    seen: np.ndarray, right: np.ndarray, prior: np.ndarray, pull: np.ndarray, least: np.ndarray
) -> np.ndarray:
    """The likeliest weights for readings with these signals, of which some were right.

    Each weight is drawn towards its prior with the precision `pull`, and an infinite one holds it.
    None goes below `least`. A reading that even those weights refuse is left out, as it would only
    wear down the others. This is Fisher scoring with halved steps.
    """
    is_departure = np.arange(signals.COUNT) >= DEPARTURES
    movable = np.isfinite(pull)
    is_open = seen @ np.where(is_departure, np.where(movable, least, prior), 0.0) < START
    seen, right = seen[is_open], right[is_open]
    pull = np.where(movable, pull, 0.0)

    def factors(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logs of the two chances."""
        wording = START - seen @ (weights * is_departure)
        return -np.logaddexp(0, -wording), -np.logaddexp(0, -seen @ (weights * ~is_departure))

    def loss(weights: np.ndarray) -> float:
        both = np.minimum(np.add(*factors(weights)), -1e-9)
        fits = np.where(right, both, np.log(-np.expm1(both)))
        return (pull * (weights - prior) ** 2).sum() / 2 - fits.sum()

    weights = prior
    for _ in range(40):
        wording, choice = map(np.exp, factors(weights))
        chance = np.minimum(wording * choice, 1 - 1e-9)
        slopes = seen * np.where(is_departure, wording[:, None] - 1, 1 - choice[:, None])
        gradient = slopes.T @ ((chance - right) / (1 - chance)) + pull * (weights - prior)
        free = movable & ((weights > least) | (gradient < 0))
        curvature = (slopes.T * chance / (1 - chance)) @ slopes + np.diag(pull)
        step = np.zeros(signals.COUNT)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        tried = (np.maximum(weights - step / 2**halved, least) for halved in range(10))
        weights = min([weights, *tried], key=loss)
    return weights.round(3)
