"""A learned reading as a bag of hashed features, by which real sentences are indexed and found."""

import zlib
from collections.abc import Sequence

import numpy as np

from fst.jit import inner
from fst.table import mix
from slu.frames.tape import Kind, Symbol
from slu.offscript import lexicon
from slu.offscript.accounting import CARRIER, EXTRA, VALUE, opening_question
from slu.offscript.lexicon import PHRASE_AFTER, ROLE, STATUS
from slu.text import tokenizer

# Kinds of features. Model files depend on each KEY, and on the second key, GENERAL.
WORD = 0  # a carrier word in this intent; in general, the word
SLOT = 1  # the nth slot of a name in a frame, in this intent; in general, in any
CUE = 2  # the word that marks a slot's role, with that slot, in this intent
FRAME = 3  # a frame's type with its fixed slots
WORDING = 4  # the words of a value, with its slot's name; in general, that slot in its frame type
ASKED = 5  # this intent, put as a question
PAIR = 6  # two slots of one frame
NEGATED = 7  # a negation with the word that it bears on, in this intent: "don't forget"

_PAIRS = 6  # slots before one, with which it makes a pair
PER_ROW = 4 + _PAIRS  # features of one row of a tape, at most

# Columns of a feature. FIRST:AFTER are its words, and ROW is the row of the tape that it is about.
# The OWNER of a slot is the key of its frame.
KIND, KEY, GENERAL, FIRST, AFTER, ROW, OWNER = range(7)
COLUMNS = 7

# Columns of a described symbol.
_KIND, _NAME, _INTENT = range(3)
_FRAME, _SLOT, _UNIT = map(int, (Kind.FRAME, Kind.SLOT, Kind.UNIT))


def intent_key(frame_type: str, fixed: str) -> int:
    """The hash of an intent: a frame type with the slots that no words give, as JSON."""
    return zlib.crc32((frame_type + fixed).encode(errors="replace"))


def described(symbols: Sequence[Symbol]) -> np.ndarray:
    """For each symbol, its kind, the hash of its name, and that of its intent."""
    rows = [
        (x.kind, intent_key(x.name, ""), intent_key(x.name, x.kind is Kind.FRAME and x.value or ""))
        for x in symbols
    ]
    return np.array(rows, np.int64).reshape(-1, 3)


@inner
def _words(tokens: np.ndarray, row: np.ndarray) -> tuple[int, int]:
    first = 0
    while first < len(tokens) and tokens[first, tokenizer.END] <= row[1]:
        first += 1
    after = first
    while after < len(tokens) and tokens[after, tokenizer.START] < row[2]:
        after += 1
    return first, after


@inner
def next_part(
    tape: np.ndarray, symbols: np.ndarray, tokens: np.ndarray, low: int
) -> tuple[int, int, int, int]:
    """The outermost frame whose rows begin at `low`: where they end, its words, and its intent.

    A tape with units outside its frames is one part, whose intent is 0.
    """
    high = len(tape)
    for at in range(len(tape) - 1, -1, -1):
        if tape[at, 3] == 0 and symbols[tape[at, 0], _KIND] != _FRAME:
            return len(tape), 0, len(tokens), 0
        high = at + 1 if tape[at, 3] == 0 and at >= low else high
    first, after = _words(tokens, tape[high - 1])
    first, after = first if low else 0, after if high < len(tape) else len(tokens)
    return high, first, after, symbols[tape[high - 1, 0], _INTENT]


@inner
def _put(out: np.ndarray, count: int, keys: tuple[int, int, int], at: tuple[int, int, int]) -> int:
    out[count, KIND], out[count, KEY], out[count, GENERAL] = keys
    out[count, FIRST], out[count, AFTER], out[count, ROW] = at
    return count + 1


@inner
def _cues(tokens: np.ndarray, notes: np.ndarray, first: int, after: int) -> tuple[int, int]:
    """The link before a value, past any article; and the word after a number."""
    before = first - 1
    while before >= 0 and (notes[before, PHRASE_AFTER] or notes[before, ROLE] == lexicon.FUNCTION):
        before -= 1
    left, right, is_number = 0, 0, notes[first, ROLE] == lexicon.NUMBER
    if before >= 0 and notes[before, ROLE] in (lexicon.PERSON, lexicon.LINK, lexicon.PROTECTED):
        left = tokens[before, tokenizer.WORD]
    elif is_number:  # after another number, or with no cue at all
        left = 1 + (before >= 0 and notes[before, ROLE] == lexicon.NUMBER)
    if after < len(tokens) and notes[after - 1, ROLE] == lexicon.NUMBER:
        right = mix(tokens[after, tokenizer.WORD], 1) * (notes[after, ROLE] == lexicon.PROTECTED)
    return left, right


@inner
def features_of(
    tape: np.ndarray,
    symbols: np.ndarray,
    tokens: np.ndarray,
    notes: np.ndarray,
    part: tuple[int, int, int, int, int],
    is_marked: bool,
    out: np.ndarray,
) -> int:
    """Write the features of a part, slots before words, and return their number.

    `part` is its rows, its words and its intent. `is_marked` says that it has a question mark.
    Each word's STATUS becomes VALUE or, for now, CARRIER; a filler's becomes EXTRA.
    """
    (low, high, start, end, intent), count = part, 0
    for at in range(start, end):
        notes[at, STATUS] = EXTRA if notes[at, PHRASE_AFTER] else CARRIER
    if is_marked or opening_question(notes, start, end) >= 0:
        count = _put(out, count, (ASKED, mix(ASKED, intent), 0), (start, start, -1))
    for row in range(low, high):
        kind, name, depth = symbols[tape[row, 0], _KIND], symbols[tape[row, 0], _NAME], tape[row, 3]
        first, after = _words(tokens, tape[row])
        place = (first, after, row)
        if first < after and kind == _FRAME:
            count = _put(out, count, (FRAME, symbols[tape[row, 0], _INTENT], 0), place)
        if first == after or kind not in (_SLOT, _UNIT):
            continue
        parent, earlier, nth, most = row, row - 1, 0, count + _PAIRS
        while parent < high - 1 and tape[parent, 3] >= depth:
            parent += 1
        above = symbols[tape[parent, 0]]
        owner = above[_INTENT] if depth else 0
        while earlier >= low and tape[earlier, 3] >= depth:
            other = symbols[tape[earlier, 0], _NAME] if tape[earlier, 3] == depth else -1
            if other not in (-1, name) and count < most:
                count = _put(out, count, (PAIR, mix(owner, name + other), 0), place)
            nth, earlier = nth + (other == name), earlier - 1
        out[count, OWNER], slot = owner, mix(mix(owner, name), nth)
        count = _put(out, count, (SLOT, mix(slot, intent), slot), place)
        if row > low and tape[row - 1, 3] > depth:
            continue
        wording = name
        for at in range(first, after):
            notes[at, STATUS], wording = VALUE, mix(wording, tokens[at, tokenizer.WORD])
        count = _put(out, count, (WORDING, wording, mix(name, above[_NAME] if depth else 0)), place)
        for cue in _cues(tokens, notes, first, after):
            if cue:
                count = _put(out, count, (CUE, mix(mix(cue, name), intent), 0), place)
    for at in range(start, end):
        if notes[at, STATUS] == CARRIER:
            word = tokens[at, tokenizer.WORD]
            count = _put(out, count, (WORD, mix(word, intent), word), (at, at + 1, -1))
            if notes[at, ROLE] == lexicon.NEGATION:
                after = at + 1
                while after < end and (
                    notes[after, PHRASE_AFTER]
                    or lexicon.FUNCTION <= notes[after, ROLE] <= lexicon.LINK
                ):
                    after += 1
                is_word = after < end and notes[after, STATUS] == CARRIER
                key = mix(
                    mix(word, tokens[after, tokenizer.WORD] if is_word else after < end), intent
                )
                count = _put(out, count, (NEGATED, key, 0), (at, at + 1, -1))
    return count
