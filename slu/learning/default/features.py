"""The features of a sentence and of each of its words, as hashes. Model files depend on them."""

import numpy as np

from fst.jit import inner
from fst.table import mix
from slu import tokens as tk
from slu.learning.default import gazetteer as g

WORD_FEATURES = 72  # at most, for one word
SENTENCE_FEATURES = 4096  # the rest of a longer sentence gives none
_REACH = 12  # words to either side that count as context


@inner
def _at(rows: np.ndarray, at: int, column: int) -> int:
    return rows[at, column] if 0 <= at < len(rows) else -1


@inner
def _is_common(known: np.ndarray, at: int, frequency: int) -> bool:
    return known[at, g.USUAL] == g.FILLER and known[at, g.FREQUENCY] >= frequency


@inner
def _type(tokens: np.ndarray, known: np.ndarray, at: int) -> int:
    """A common filler stands for itself, and any other word for the slot that it usually fills."""
    if not 0 <= at < len(tokens):
        return -1
    return tokens[at, tk.WORD] if _is_common(known, at, 3) else known[at, g.USUAL]


@inner
def _nearest(known: np.ndarray, at: int, step: int) -> tuple[int, int]:
    """In one direction: where the nearest common filler is, and the nearest other kind of slot."""
    filler, slot = at + step, at + step
    while 0 <= filler < len(known) and not _is_common(known, filler, 4):
        filler += step
    while 0 <= slot < len(known) and known[slot, g.USUAL] in (0, g.FILLER, known[at, g.USUAL]):
        slot += step
    return filler, _at(known, slot, g.USUAL)


@inner
def word_features(tokens: np.ndarray, known: np.ndarray, at: int, out: np.ndarray) -> int:
    """Write the features of one word, and return their number."""
    token, facts = tokens[at], known[at]
    word, left, right = token[tk.WORD], _at(tokens, at - 1, tk.WORD), _at(tokens, at + 1, tk.WORD)
    left2, right2 = _at(tokens, at - 2, tk.WORD), _at(tokens, at + 2, tk.WORD)
    usual, usual_left = facts[g.USUAL], _at(known, at - 1, g.USUAL)
    usual_right = _at(known, at + 1, g.USUAL)
    place = min(facts[g.MATCH_PLACE] >> 2, 3) * 4 + (facts[g.MATCH_PLACE] & 3)
    (before, slot_before), (after, slot_after) = _nearest(known, at, -1), _nearest(known, at, 1)
    capitals = 4 * _at(tokens, at - 1, tk.CAPITAL) + 16 * _at(tokens, at + 1, tk.CAPITAL)
    shapes = mix(_at(tokens, at - 1, tk.SHAPE), _at(tokens, at + 1, tk.SHAPE))
    types = mix(_type(tokens, known, at - 1), _type(tokens, known, at + 1))
    values = (
        0, word, left, right, left2, right2, _at(tokens, at - 3, tk.WORD),
        _at(tokens, at + 3, tk.WORD), tokens[0, tk.WORD],
        mix(left, word), mix(word, right), mix(left2, left), mix(right, right2), mix(left, right),
        token[tk.PREFIX], token[tk.SUFFIX3], token[tk.SUFFIX2],
        mix(token[tk.SHAPE], facts[g.FREQUENCY]), mix(token[tk.SHAPE], shapes),
        token[tk.CAPITAL] + capitals, mix(token[tk.PAUSE], _at(tokens, at + 1, tk.PAUSE)),
        mix(usual, facts[g.SECOND]), usual_left, usual_right,
        mix(usual_left, word), mix(word, usual_right), mix(left, usual), mix(usual, right),
        mix(facts[g.MATCH], place), mix(facts[g.MATCH_SECOND], place & 3),
        mix(facts[g.OTHER], facts[g.OTHER_PLACE] & 3),
        mix(_at(tokens, before, tk.WORD), usual), mix(_at(tokens, after, tk.WORD), usual),
        mix(_at(tokens, before - 1, tk.WORD), _at(tokens, before, tk.WORD)),
        mix(slot_before, usual), mix(slot_after, usual), mix(types, _type(tokens, known, at)),
    )  # fmt: skip
    count = 0
    for value in values:
        out[count], count = mix(count, value), count + 1
    for other in range(max(0, at - _REACH), min(len(tokens), at + _REACH)):
        if abs(other - at) > 1:
            out[count], count = mix(60 + (other > at), _type(tokens, known, other)), count + 1
    if facts[g.MARK]:  # none of these is 0 or -1, which stand for no mark
        marks = (
            facts[g.MARK], mix(facts[g.MARK], left), mix(facts[g.MARK], right),
            mix(facts[g.MARK], facts[g.OTHER_MARK]), facts[g.OTHER_MARK],
        )  # fmt: skip
        for index, value in enumerate(marks):
            out[count], count = mix(70 + index, value), count + 1
    for side in (-1, 1):
        if _at(known, at + side, g.MARK) not in (0, -1):
            out[count], count = mix(80 + side, known[at + side, g.MARK]), count + 1
    return count


@inner
def sentence_features(
    tokens: np.ndarray, known: np.ndarray, keys: np.ndarray, out: np.ndarray
) -> int:
    """Write the features that choose a sentence's frame type, and return their number."""
    out[0], out[1], count = mix(100, 0), mix(101, mix(_at(tokens, len(tokens) - 1, tk.WORD), -1)), 2
    for at in range(len(tokens)):
        word, first, last = tokens[at, tk.WORD], tokens[at, tk.FIRST], tokens[at, tk.LAST]
        if count + 5 + last - first > len(out):
            break
        out[count], out[count + 1] = (
            mix(101, mix(_at(tokens, at - 1, tk.WORD), word)),
            mix(102, word),
        )
        out[count + 2] = mix(103, tokens[at, tk.PREFIX])
        out[count + 3], count = mix(104, mix(known[at, g.MATCH], known[at, g.MARK])), count + 4
        for start in range(first - 1, last - 2):  # each four letters, the edges included
            gram = 105
            for key in range(start, start + 4):
                gram = mix(gram, keys[key] if first <= key < last else 32)
            out[count], count = gram, count + 1
    return count
