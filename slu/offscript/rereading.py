"""A sentence whose exact readings differ in their free text: which is meant, and how surely.

The grammar's order is the prior. The learned model speaks for the reading that it finds too, and
against them all if it finds more slots, which free text has then swallowed. It does so without the
encoder, which no exact match waits for.
"""

from collections.abc import Sequence

import numpy as np

from slu.frames.frame import Result
from slu.frames.tape import Kind, Row, Symbol
from slu.grammar.matcher import Match
from slu.learning import signals as learned
from slu.learning.learner import Candidate
from slu.offscript.scorer import HIGHEST

MAX_READINGS = 6
_STEP = 1.0  # log odds between one reading and the next, so that the first keeps above a half
_SWALLOWED = 2.0  # log odds that further slots are right


def _shape(rows: Sequence[Row], symbols: Sequence[Symbol]) -> set[tuple[object, ...]]:
    frames = {(symbols[row[0]].name,) for row in rows if symbols[row[0]].kind is Kind.FRAME}
    slots = (row for row in rows if symbols[row[0]].kind is Kind.SLOT and row[1] < row[2])
    return {*frames, *((symbols[x].name, start, end) for x, start, end, _ in slots)}


def reranked(
    found: Sequence[Match],
    symbols: Sequence[Symbol],
    preferred: tuple[Candidate, Sequence[Symbol]] | None,
    has_real_sentences: bool,
) -> list[Result]:
    """Best first. A model that learned only from the grammar's order cannot overturn it."""
    shapes = [_shape(tape, symbols) for _, tape in found]
    odds, elsewhere = -_STEP * np.arange(len(found)), -np.inf
    if preferred:
        candidate, own = preferred[0], _shape(preferred[0].rows, preferred[1])
        if own in shapes[: None if has_real_sentences else 1]:
            odds[shapes.index(own)] += max(0.0, candidate.signals[learned.ODDS])
        elif own not in shapes and len(own) > len(shapes[0]):
            elsewhere = _SWALLOWED
    chances = np.exp(odds - np.logaddexp(np.logaddexp.reduce(odds), elsewhere))
    for (result, _), chance in zip(found, chances.tolist(), strict=True):
        result.confidence = round(min(chance, HIGHEST), 4)
    return sorted((result for result, _ in found), key=lambda x: -x.confidence)
