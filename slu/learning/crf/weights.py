"""Sparse weights in training: Adagrad with averaging, on lists that grow as errors need them."""

from typing import NamedTuple

import numpy as np

from fst.jit import inner
from fst.packed import Ragged

WEIGHT, SQUARES, DRIFT = range(3)
USED, TIME, RANDOM = range(3)
NEGLIGIBLE = 0.02  # gradient


class Hyperparameters(NamedTuple):
    rate: float = 0.033
    dropout: float = 0.4  # more suits small corpora, and needs more epochs
    margin: float = 1.0  # by which the right tag must win
    beam: float = 10.0
    intent_rate: float = 0.12
    intent_dropout: float = 0.65
    intent_margin: float = 6.0
    smooth: float = 0.03  # added to the squares of gradients
    admit: float = 0.25  # the gradient that gives a feature a new weight; lower makes larger models
    # For an encoder's vectors:
    dense_rate: float = 0.002
    dense_dropout: float = 0.3
    dense_intent_rate: float = 0.02


class Weights(NamedTuple):
    """For each feature, a list of (part, weight) sorted by part."""

    lists: np.ndarray  # rows of (first, count, capacity)
    parts: np.ndarray
    values: np.ndarray  # rows of (WEIGHT, SQUARES of gradients, DRIFT for the average)
    arcs: np.ndarray  # the same, for the parts of arcs
    clock: np.ndarray  # entries USED, the TIME in sentences, the state of the RANDOM numbers


def new_weights(features: int, counts: tuple[int, int, int], seed: int) -> Weights:
    capacity = min(2**26, features * (16 + 4 * max(counts[:2])))  # untouched pages cost nothing
    return Weights(
        np.zeros((features, 3), np.int32),
        np.zeros(capacity, np.int32),
        np.zeros((capacity, 3), np.float32),
        np.zeros((counts[2], 3), np.float32),
        np.array([0, 0, seed], np.int64),
    )


def averaged(values: np.ndarray, weights: Weights) -> np.ndarray:
    """The mean over all of training of each row's weight."""
    return values[:, WEIGHT] - values[:, DRIFT] / max(1, weights.clock[TIME])


def restart_average(weights: Weights) -> None:
    """Leave the steps so far, which are the roughest, out of the mean."""
    weights.values[: weights.clock[USED], DRIFT] = 0
    weights.arcs[:, DRIFT], weights.clock[TIME] = 0, 0


@inner
def sum_features(
    weights: Weights, features: Ragged, row: int, dropout: float, kept: np.ndarray, out: np.ndarray
) -> None:
    """Sum the weights of a random share of a row's features, and list those in `kept[1:]`."""
    out[:] = 0
    count, scale, state = 0, np.float32(1 / (1 - dropout)), weights.clock[RANDOM]
    for feature in features.items[features.first[row] : features.first[row + 1]]:
        state = state * 6364136223846793005 + 1442695040888963407
        if feature >= 0 and (state >> 40) & 0xFFFFFF >= dropout * 2**24:
            count += 1
            kept[count], first = feature, weights.lists[feature, 0]
            for at in range(np.uint64(first), np.uint64(first + weights.lists[feature, 1])):
                out[np.uint32(weights.parts[at])] += scale * weights.values[at, WEIGHT]
    kept[0], weights.clock[RANDOM] = count, state


@inner
def step(
    values: np.ndarray, at: int, gradient: float, rate: float, smooth: float, time: int
) -> None:
    values[at, SQUARES] += gradient * gradient
    change = rate * gradient / np.sqrt(values[at, SQUARES] + smooth)
    values[at, WEIGHT] += change
    values[at, DRIFT] += change * time


@inner
def _move(weights: Weights, source: int, target: int) -> None:
    weights.parts[target] = weights.parts[source]
    for column in range(3):
        weights.values[target, column] = weights.values[source, column]


@inner
def _entry(weights: Weights, feature: int, part: int, admit: bool) -> int:
    """Where a feature's weight for a part is. A new one is put in order, if `admit`; else -1."""
    first, count = weights.lists[feature, 0], weights.lists[feature, 1]
    low, size = np.int64(first), np.int64(count)
    while size > 1:
        half = size >> 1
        low += half if weights.parts[low + half - 1] < part else 0
        size -= half
    if size and weights.parts[low] == part:
        return int(low)
    if not admit:
        return -1
    if count == weights.lists[feature, 2]:
        start, capacity = weights.clock[USED], max(8, 2 * count)
        if start + capacity > len(weights.parts):
            return -1
        for at in range(count):
            _move(weights, first + at, start + at)
        weights.clock[USED] += capacity
        weights.lists[feature, 0], weights.lists[feature, 2], first = start, capacity, start
    at = first + count
    while at > first and weights.parts[at - 1] > part:
        _move(weights, at - 1, at)
        at -= 1
    weights.lists[feature, 1], weights.parts[at] = count + 1, part
    weights.values[at, :] = 0
    return at


@inner
def update(
    weights: Weights, kept: np.ndarray, gradient: np.ndarray, rate: float, settings: Hyperparameters
) -> None:
    """Level the kept features' weights along a gradient by part, and clear it."""
    for part in range(len(gradient)):
        size = abs(gradient[part])
        if size > NEGLIGIBLE:
            for feature in kept[1 : kept[0] + 1]:
                at = _entry(weights, feature, part, size > settings.admit)
                if at >= 0:
                    time = weights.clock[TIME]
                    step(weights.values, at, gradient[part], rate, settings.smooth, time)
        gradient[part] = 0


@inner
def sum_parts(parts: Ragged, row: int, scores: np.ndarray) -> float:
    result = 0.0
    for at in range(parts.first[row], parts.first[row + 1]):
        result += scores[np.uint32(parts.items[at])]
    return result


@inner
def spread(parts: Ragged, row: int, amount: float, gradient: np.ndarray) -> None:
    for at in range(parts.first[row], parts.first[row + 1]):
        gradient[parts.items[at]] += amount
