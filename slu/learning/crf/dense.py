"""The weights of an encoder's vectors in training: a dense row for each part."""

from typing import NamedTuple

import numpy as np

from fst.jit import inner, summing
from slu.learning.crf.weights import NEGLIGIBLE, RANDOM, TIME

SPREAD = 24  # levels of a stored vector in one standard deviation


class Dense(NamedTuple):
    """Adagrad with one sum of squares for each row, and averaging as in `weights.py`."""

    values: np.ndarray  # by part and dimension
    drift: np.ndarray
    squares: np.ndarray

    def averaged(self, clock: np.ndarray) -> np.ndarray:
        return self.values - self.drift / max(1, clock[TIME])


def new_dense(parts: int, width: int) -> Dense:
    values = np.zeros((parts, width), np.float32)
    return Dense(values, values.copy(), np.zeros(parts))


@summing
def add_scores(
    dense: Dense,
    vectors: np.ndarray,
    dropout: float,
    clock: np.ndarray,
    kept: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add what a random share of each vector's dimensions scores, and write those into `kept`."""
    scale, state = np.float32(1 / (SPREAD * (1 - dropout))), clock[RANDOM]
    for row in range(len(vectors)):
        for at in range(vectors.shape[1]):
            state = state * 6364136223846793005 + 1442695040888963407
            kept[row, at] = scale * vectors[row, at] * ((state >> 40) & 0xFFFFFF >= dropout * 2**24)
    clock[RANDOM] = state
    for part in range(len(dense.values)):
        values = dense.values[part]
        for row in range(len(vectors)):
            total, own = np.float32(0), kept[row]
            for at in range(len(values)):
                total += values[at] * own[at]
            scores[row, part] += total


@inner
def update_dense(
    dense: Dense, kept: np.ndarray, gradient: np.ndarray, rate: float, smooth: float, time: int
) -> None:
    """Step the rows along a gradient by part, for one vector."""
    for part in range(len(gradient)):
        if abs(gradient[part]) > NEGLIGIBLE:
            dense.squares[part] += gradient[part] ** 2
            change = np.float32(rate * gradient[part] / np.sqrt(dense.squares[part] + smooth))
            values, drift, late = dense.values[part], dense.drift[part], change * np.float32(time)
            for at in range(len(values)):
                values[at] += change * kept[at]
                drift[at] += late * kept[at]
