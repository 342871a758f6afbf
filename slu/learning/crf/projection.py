"""What an encoder's vectors make each part cost, as a trained model holds it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from fst.packed import check_array, check_offsets
from slu.encoder.encoding import Vectors
from slu.encoder.weights import Quantised, quantised
from slu.learning.crf.dense import SPREAD

_LEVELS = 127
_STEADYING = 0.1  # of the usual spread, added to each: some dimensions are constant
_SAMPLE = 20_000  # vectors from which the spread is taken
_EXEMPLARS = 16_000  # sentences that a model keeps, at most


class Scaling(NamedTuple):
    """Standardises vectors into whole numbers."""

    mean: np.ndarray
    scale: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return np.clip(np.rint((vectors - self.mean) * self.scale), -_LEVELS, _LEVELS)


def scaling_of(groups: Sequence[np.ndarray]) -> Scaling:
    step = 1 + sum(map(len, groups)) // _SAMPLE
    vectors = np.concatenate(groups[::step]).astype(np.float32)
    spread = vectors.std(axis=0)
    return Scaling(vectors.mean(axis=0), SPREAD / (spread + _STEADYING * spread.mean() + 1e-3))


class Head(NamedTuple):
    scaling: Scaling
    costs: Quantised  # by part and dimension


def head_of(scaling: Scaling, scores: np.ndarray, unit: int) -> Head:
    """Part 0 stands for no part, and costs nothing."""
    costs = np.vstack([np.zeros(scores.shape[1]), -scores * unit / SPREAD])
    return Head(scaling, quantised(costs, _LEVELS))


class Projection(Struct, frozen=True):
    sentence: Head
    words: Head
    # The meanings of training sentences. Intent `i` has those from `first[i]` to `first[i + 1]`.
    first: np.ndarray
    exemplars: Quantised

    def check(self, parts: int, intents: int) -> None:
        width, count = len(self.words.scaling.mean), len(self.exemplars.scales)
        for scaling, (levels, scales) in (self.sentence, self.words):
            check_array(levels, np.int8, (min(len(levels), parts), width), "vectors")
            check_array(scales, np.float32, (len(levels),), "vectors")
            check_array(np.array(scaling), np.float32, (2, width), "vectors")
        check_offsets(self.first, intents, count, "vectors")
        check_array(self.exemplars.levels, np.int8, (count, width // 2), "vectors")


def exemplars_of(
    by_intent: Sequence[Sequence[Vectors]], width: int
) -> tuple[np.ndarray, Quantised]:
    """The first sentences of each intent."""
    kept = [own[: max(1, min(_EXEMPLARS // len(by_intent), 500))] for own in by_intent]
    meanings = np.array([x.meaning() for own in kept for x in own]).reshape(-1, width // 2)
    return np.cumsum([0, *map(len, kept)]).astype(np.int32), quantised(meanings)


class Projector:
    """The products are of whole numbers, and so the same in any batch and on any machine."""

    def __init__(self, projection: Projection) -> None:
        self.projection, heads = projection, (projection.sentence, projection.words)
        self._heads = [(head, head.costs.levels.T.astype(np.float32)) for head in heads]

    def costs(self, found: Sequence[Vectors]) -> list[np.ndarray]:
        """By sentence and part, and by word and part."""
        given = np.array([x.sentence for x in found]), np.concatenate([x.words for x in found])
        return [
            np.rint(head.scaling(vectors) @ matrix * head.costs.scales).astype(np.int32)
            for (head, matrix), vectors in zip(self._heads, given, strict=True)
        ]

    def remoteness(self, vectors: Vectors, intent: int) -> float:
        """One less the cosine to the nearest training sentence of an intent."""
        (levels, scales), first = self.projection.exemplars, self.projection.first
        own = slice(first[intent], first[intent + 1])
        return 1 - float((levels[own] @ vectors.meaning() * scales[own]).max(initial=0.0))
