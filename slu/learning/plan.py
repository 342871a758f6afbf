"""How training uses its sentences: how often each is seen, and which are held out to calibrate."""

from typing import NamedTuple

import numpy as np

FOLDS = 10
ENOUGH = 400  # held-out sentences
MAX_RUNS = 5
MAX_REPEATS = 10  # of a real sentence in one epoch


class Plan(NamedTuple):
    folds: np.ndarray  # of each sentence
    order: np.ndarray  # one epoch, in which a sentence may repeat
    held_out: list[int]  # folds
    has_generated: bool
    seed: int


def plan_for(real: int, generated: int, seed: int) -> Plan:
    """For the real sentences followed by the generated ones.

    Real sentences repeat until they weigh as much as all the generated ones. Each fold that is
    held out costs a run of training, so few sentences get few.
    """
    random = np.random.default_rng(seed)
    folds = np.append(random.permutation(real), random.permutation(generated)) % FOLDS
    repeats = int(np.clip(generated // max(real, 1), 1, MAX_REPEATS))
    order = np.append(np.repeat(np.arange(real), repeats), np.arange(generated) + real)
    runs = min(MAX_RUNS, real // FOLDS, -(-ENOUGH * FOLDS // max(real, 1)))
    return Plan(folds, order, list(range(runs)), generated > 0, seed)
