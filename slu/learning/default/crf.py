"""Discriminative training of the default model's weights.

The loss is a conditional random field's, with a margin, over frame type and tags together. It is
minimised by Adagrad with feature dropout. Higher scores are better here; they become costs when
the model is compiled.
"""

from typing import NamedTuple

import numpy as np

from fst.jit import inner
from fst.packed import Ragged
from slu.learning.default import weights as w
from slu.learning.default.beam import Beam, Frontier, backward, forward, new_beam, new_frontier
from slu.learning.default.features import SENTENCE_FEATURES, WORD_FEATURES
from slu.learning.default.model import MAX_SCOPES
from slu.learning.default.topology import Structure


class Examples(NamedTuple):
    sentence_features: Ragged
    word_features: Ragged  # with no rows if there are no slots to find
    first: np.ndarray  # token of each sentence
    scopes: np.ndarray
    states: np.ndarray


class Sums(NamedTuple):
    """By row (a word, or the sentence): scores and gradients by part, and the features kept."""

    scores: np.ndarray
    gradient: np.ndarray
    kept: np.ndarray


class Room(NamedTuple):
    words: Sums
    sentence: Sums
    beams: tuple[Beam, ...]
    frontier: Frontier
    scopes: np.ndarray  # rows: the score and the chance of each
    chosen: np.ndarray
    totals: np.ndarray
    no_gold: np.ndarray


def new_room(structure: Structure, examples: Examples) -> Room:
    def sums(rows: int, parts: int, features: int) -> Sums:
        scores = np.zeros((rows, parts), np.float32)
        return Sums(scores, scores.copy(), np.zeros((rows, features + 1), np.int32))

    longest = int(np.diff(examples.first).max())
    return Room(
        sums(longest, structure.counts[1], WORD_FEATURES),
        sums(1, structure.counts[0], SENTENCE_FEATURES),
        tuple(new_beam(longest) for _ in range(MAX_SCOPES)),
        new_frontier(len(structure.ends)),
        np.empty((2, len(structure.scope_block))),
        np.empty(MAX_SCOPES, np.int64),
        np.empty(MAX_SCOPES),
        np.full(longest, -1, np.int32),
    )


@inner
def _softmax(scores: np.ndarray) -> None:
    best, total = -np.inf, 0.0
    for score in scores:
        best = max(best, score)
    for at in range(len(scores)):
        scores[at] = np.exp(scores[at] - best)
        total += scores[at]
    for at in range(len(scores)):
        scores[at] /= total


@inner
def _learn_scope(
    structure: Structure,
    examples: Examples,
    weights: w.Weights,
    at: int,
    how: w.Settings,
    room: Room,
) -> int:
    """Step the scopes' weights. Chooses the right scope and its rivals, and returns how many."""
    scores, gradient, kept = (
        room.sentence.scores[0],
        room.sentence.gradient[0],
        room.sentence.kept[0],
    )
    right, chances = examples.scopes[at], room.scopes[1]
    w.score(weights, examples.sentence_features, at, how.scope_dropout, kept, scores)
    for scope in range(len(chances)):
        score = w.total(structure.scope_parts, scope, scores) - how.scope_margin * (scope == right)
        room.scopes[0, scope], chances[scope] = score, score
    _softmax(chances)
    for scope in range(len(chances)):
        w.spread(structure.scope_parts, scope, (scope == right) - chances[scope], gradient)
    w.update(weights, kept, gradient, how.scope_rate, how)
    for count in range(MAX_SCOPES):
        best = right
        for scope in range(len(chances) if count else 0):
            best = scope if chances[scope] > chances[best] else best
        if count and chances[best] < 1e-3:
            return count
        room.chosen[count], chances[best] = best, 0.0
    return MAX_SCOPES


@inner
def train_epoch(
    structure: Structure,
    examples: Examples,
    weights: w.Weights,
    order: np.ndarray,
    how: w.Settings,
    room: Room,
) -> None:
    """One step for each sentence of `order`."""
    scores, gradient, kept = room.words
    for at in order:
        weights.clock[w.TIME] += 1
        count = _learn_scope(structure, examples, weights, at, how, room)
        if not len(examples.word_features.items):
            continue
        first, length = examples.first[at], examples.first[at + 1] - examples.first[at]
        gold, no_gold = examples.states[first : first + length], room.no_gold[:length]
        for word in range(length):
            w.score(
                weights, examples.word_features, first + word, how.dropout, kept[word], scores[word]
            )
        for index in range(count):
            start = structure.blocks[structure.scope_block[room.chosen[index]]]
            path, beam = no_gold if index else gold, room.beams[index]
            mass = forward(structure, weights, start, scores, path, how, beam, room.frontier)
            room.totals[index] = room.scopes[0, room.chosen[index]] + mass
        _softmax(room.totals[:count])
        for index in range(count):
            path, share = no_gold if index else gold, room.totals[index]
            if share > 0.002 or index == 0:
                backward(structure, weights, room.beams[index], share, path, how, gradient)
        for word in range(length):
            w.update(weights, kept[word], gradient[word], how.rate, how)
