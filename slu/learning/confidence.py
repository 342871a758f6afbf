"""Confidence: a logistic function of signals, fitted on sentences that training held out."""

import math

import numpy as np

from slu.frames.frame import Frame

Trial = tuple[list[Frame], np.ndarray]  # a reading and its signals

# What every reading has. Kernels read these numbers, and fill the signals in.
BIAS, ODDS, TAG_MARGIN, INTENT_MARGIN, UNKNOWN, UNKNOWN_FILLER, SIZE, SUPPORT, ELSEWHERE = range(9)
LENGTH = 9
# What a grammar says of the reading; see `offscript/checks.py`.
MISSING, FOREIGN, STRANGE, LOOSE, UNSEEN, NEW_VALUE, FREE_TEXT = range(10, 17)
SIGNALS = 17

HIGHEST = 0.999  # only an exact match or a correction is certain
_PULL = 2.0  # towards the prior weights


def prior_weights(with_grammar: bool) -> np.ndarray:
    """The weights before any real sentence has been seen."""
    weights = np.zeros(SIGNALS)
    if with_grammar:
        weights[[BIAS, ODDS, MISSING, FOREIGN, STRANGE]] = 2.2, 0.15, -5.0, -5.0, -10.0
        weights[[LOOSE, UNSEEN, NEW_VALUE, FREE_TEXT]] = -0.9, -4.0, -5.0, -4.0
    else:
        weights[[BIAS, ODDS, UNKNOWN, UNKNOWN_FILLER]] = 0.0, 1.0, -4.0, -3.0
    return weights


def probability(log_odds: float) -> float:
    return round(min(HIGHEST, 1 / (1 + math.exp(min(-log_odds, 50.0)))), 4)


def fit(signals: np.ndarray, right: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Logistic regression with a Gaussian prior, by Newton's method with halved steps."""

    def loss(weights: np.ndarray) -> float:
        odds = signals @ weights
        return (np.logaddexp(0, odds) - right * odds).sum() + _PULL / 2 * (
            (weights - prior) ** 2
        ).sum()

    weights = prior
    for _ in range(30):
        chance = 0.5 + 0.5 * np.tanh(signals @ weights / 2)
        gradient = signals.T @ (chance - right) + _PULL * (weights - prior)
        curvature = (signals.T * chance * (1 - chance)) @ signals + _PULL * np.eye(SIGNALS)
        step = np.linalg.solve(curvature, gradient)
        weights = min((weights - step / 2**halved for halved in range(8)), key=loss)
    return weights.round(3)
