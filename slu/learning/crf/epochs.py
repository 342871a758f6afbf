"""Discriminative training of the default model's weights.

The loss is a conditional random field's, with a margin, over frame type and tags together. It is
minimised by Adagrad with feature dropout. Higher scores are better here; they become costs when
the model is compiled.
"""

from typing import NamedTuple

import numpy as np

from fst.jit import inner
from fst.packed import Ragged
from slu.learning.crf.beam import Beam, Frontier, backward, forward, new_beam, new_frontier
from slu.learning.crf.dense import Dense, add_scores, update_dense
from slu.learning.crf.features import SENTENCE_FEATURES, WORD_FEATURES
from slu.learning.crf.model import MAX_INTENTS
from slu.learning.crf.topology import Structure
from slu.learning.crf.weights import (
    TIME,
    Hyperparameters,
    Weights,
    spread,
    sum_features,
    sum_parts,
    update,
)


class Examples(NamedTuple):
    sentence_features: Ragged
    word_features: Ragged  # with no rows if there are no slots to find
    first: np.ndarray  # token of each sentence
    intents: np.ndarray
    states: np.ndarray
    # An encoder's vectors, of the sentences before the first that has none.
    sentence_vectors: np.ndarray
    word_vectors: np.ndarray


class Parameters(NamedTuple):
    sparse: Weights
    sentence: Dense
    words: Dense


class Sums(NamedTuple):
    """By row (a word, or the sentence): scores and gradients by part, and the features kept."""

    scores: np.ndarray
    gradient: np.ndarray
    kept: np.ndarray
    vectors: np.ndarray


class EpochWorkspace(NamedTuple):
    words: Sums
    sentence: Sums
    beams: tuple[Beam, ...]
    frontier: Frontier
    intents: np.ndarray  # rows: the score and the chance of each
    chosen: np.ndarray
    totals: np.ndarray
    no_gold: np.ndarray


def new_workspace(structure: Structure, examples: Examples) -> EpochWorkspace:
    def sums(rows: int, parts: int, features: int) -> Sums:
        scores = np.zeros((rows, parts), np.float32)
        vectors = np.zeros((rows, examples.word_vectors.shape[1]), np.float32)
        return Sums(scores, scores.copy(), np.zeros((rows, features + 1), np.int32), vectors)

    longest = int(np.diff(examples.first).max())
    return EpochWorkspace(
        sums(longest, structure.counts[1], WORD_FEATURES),
        sums(1, structure.counts[0], SENTENCE_FEATURES),
        tuple(new_beam(longest) for _ in range(MAX_INTENTS)),
        new_frontier(len(structure.ends)),
        np.empty((2, len(structure.intent_block))),
        np.empty(MAX_INTENTS, np.int64),
        np.empty(MAX_INTENTS),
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
def _learn_intent(
    structure: Structure,
    examples: Examples,
    parameters: Parameters,
    at: int,
    how: Hyperparameters,
    workspace: EpochWorkspace,
) -> int:
    """Level the intents' weights. Chooses the right intent and its rivals, and returns how many."""
    scores, gradient, kept = (
        workspace.sentence.scores[0],
        workspace.sentence.gradient[0],
        workspace.sentence.kept[0],
    )
    right, chances, weights = examples.intents[at], workspace.intents[1], parameters.sparse
    sum_features(weights, examples.sentence_features, at, how.intent_dropout, kept, scores)
    given, (all_scores, _, _, vectors) = examples.sentence_vectors[at : at + 1], workspace.sentence
    add_scores(parameters.sentence, given, how.dense_dropout, weights.clock, vectors, all_scores)
    for intent in range(len(chances)):
        score = sum_parts(structure.intent_parts, intent, scores) - how.intent_margin * (
            intent == right
        )
        workspace.intents[0, intent], chances[intent] = score, score
    _softmax(chances)
    for intent in range(len(chances)):
        spread(structure.intent_parts, intent, (intent == right) - chances[intent], gradient)
    if len(given):
        rate, time = how.dense_intent_rate, weights.clock[TIME]
        update_dense(parameters.sentence, vectors[0], gradient, rate, how.smooth, time)
    update(weights, kept, gradient, how.intent_rate, how)
    for count in range(MAX_INTENTS):
        best = right
        for intent in range(len(chances) if count else 0):
            best = intent if chances[intent] > chances[best] else best
        if count and chances[best] < 1e-3:
            return count
        workspace.chosen[count], chances[best] = best, 0.0
    return MAX_INTENTS


@inner
def train_epoch(
    structure: Structure,
    examples: Examples,
    parameters: Parameters,
    order: np.ndarray,
    how: Hyperparameters,
    workspace: EpochWorkspace,
) -> None:
    """One step for each sentence of `order`."""
    (scores, gradient, kept, vectors), (weights, _, dense) = workspace.words, parameters
    for at in order:
        weights.clock[TIME] += 1
        count = _learn_intent(structure, examples, parameters, at, how, workspace)
        if not len(examples.word_features.items):
            continue
        first, length = examples.first[at], examples.first[at + 1] - examples.first[at]
        gold, no_gold = examples.states[first : first + length], workspace.no_gold[:length]
        for word in range(length):
            sum_features(
                weights, examples.word_features, first + word, how.dropout, kept[word], scores[word]
            )
        given = examples.word_vectors[first : first + length]
        add_scores(dense, given, how.dense_dropout, weights.clock, vectors, scores)
        for index in range(count):
            start = structure.blocks[structure.intent_block[workspace.chosen[index]]]
            path, beam = no_gold if index else gold, workspace.beams[index]
            mass = forward(structure, weights, start, scores, path, how, beam, workspace.frontier)
            workspace.totals[index] = workspace.intents[0, workspace.chosen[index]] + mass
        _softmax(workspace.totals[:count])
        for index in range(count):
            path, share = no_gold if index else gold, workspace.totals[index]
            if share > 0.002 or index == 0:
                backward(structure, weights, workspace.beams[index], share, path, how, gradient)
        for word in range(len(given)):
            time = weights.clock[TIME]
            update_dense(dense, vectors[word], gradient[word], how.dense_rate, how.smooth, time)
        for word in range(length):
            update(weights, kept[word], gradient[word], how.rate, how)
