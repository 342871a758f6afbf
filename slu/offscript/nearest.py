"""The kernel that finds the nearest precedent of a learned reading, and compares the two."""

from typing import NamedTuple

import numpy as np

from fst.jit import inner, kernel, wide
from fst.table import find
from slu.learning import signals as learned
from slu.learning.learner import Tapes
from slu.offscript import accounting, features, lexicon, signals
from slu.offscript.accounting import Account, Witnessed
from slu.offscript.features import AFTER, FIRST, GENERAL, KEY, KIND, ROW
from slu.offscript.lexicon import Lexicon, bare_key
from slu.offscript.precedents import GRAMMATICAL, GROWN, LEAST_MASS, NEW, Index
from slu.offscript.scorer import confidence
from slu.text import tokenizer

_TELLING = 0.3  # the mass from which a word can open a command
_LACKING = 4.0  # times as far is a precedent for a word that was not said as for one that it lacks
_OPEN = 2.5  # the surprise at a new value, in a slot where one in twelve is
_NOTICED = 0.25  # the missing share from which doubt begins; at twice that it is whole

# Columns of `Compared.blame`.
SIGNAL, START, END, SYMBOL = range(4)


class Setting(NamedTuple):
    """What the readings of a batch are compared under."""

    precedents: Index
    lexicon: Lexicon
    symbols: np.ndarray  # from `features.described`
    weights: np.ndarray
    is_lenient: bool
    knows_questions: bool  # so that a question mark without a question word says something


class Hints(NamedTuple):
    """What a grammar says of one sentence. Both are empty where there is none."""

    flags: np.ndarray  # by word, as in its notes
    values: np.ndarray  # by row of the tape: NEW, GRAMMATICAL, GROWN or TEXT


NO_HINTS = Hints(np.zeros(0, np.int64), np.zeros(0, np.int64))


class Compared(NamedTuple):
    """By sentence, unless it says otherwise."""

    signals: np.ndarray
    confidence: np.ndarray
    blame: np.ndarray  # the heaviest charge, with its span or -1, and its slot's symbol or -1
    keys: np.ndarray  # see `bare_key`
    nearest: np.ndarray  # by row of the tapes: the precedent of the part that ends there, or -1
    dropped: np.ndarray  # rows of (sentence, start, end): words of substance that the intent lacks


class _Work(NamedTuple):
    account: Account
    tape: np.ndarray
    intent: np.ndarray  # of the part at hand, as an array of one
    said: (
        np.ndarray
    )  # by entry of that intent: what it adds to the distance of a precedent that has it
    blame: np.ndarray
    heaviest: np.ndarray


@inner
def _blame(work: _Work, signal: int, cost: float, first: int, after: int, row: int) -> None:
    if cost > work.heaviest[0]:
        tokens, blame, work.heaviest[0] = work.account.tokens.rows, work.blame, cost
        blame[SIGNAL], blame[SYMBOL] = signal, work.tape[row, 0] if row >= 0 else -1
        blame[START] = tokens[first, tokenizer.START] if first < after else -1
        blame[END] = tokens[after - 1, tokenizer.END] if first < after else -1


@inner
def _charge(setting: Setting, work: _Work, signal: int, amount: float, feature: np.ndarray) -> None:
    work.account.signals[signal] += amount
    cost = amount * setting.weights[signal]
    _blame(work, wide(signal), cost, feature[FIRST], feature[AFTER], feature[ROW])


@inner
def _check_slots(setting: Setting, work: _Work, bag: np.ndarray, values: np.ndarray) -> None:
    """Hold a part's slots, values and cues against all the real sentences."""
    table, masses, required = setting.precedents.usage.table, setting.precedents.masses, 0.0
    for feature in bag:
        kind = feature[KIND]
        entry = find(table, feature[GENERAL if kind == features.SLOT else KEY])
        signal, amount = signals.NO_WITNESS, 0.0
        if kind in (features.SLOT, features.FRAME) and entry < 0:
            amount = 1.0
        elif kind in (features.SLOT, features.FRAME):
            required += masses[entry] if kind == features.FRAME else -masses[entry]
        elif kind == features.CUE and entry < 0:
            signal, amount = signals.NEW_CUE, 1.0
        elif kind == features.ASKED and entry < 0:
            signal, amount = signals.QUESTION, 1.0
        elif kind == features.NEGATED and entry < 0:
            signal, amount = signals.NEGATION_SEEN, 1.0
        elif kind == features.PAIR and entry < 0:
            signal, amount = signals.NEW_PAIR, 1.0 - work.account.signals[signals.NEW_PAIR]
        elif kind == features.WORDING and entry < 0:
            hint = values[feature[ROW]] if len(values) else NEW
            slot = find(table, feature[GENERAL])
            if hint in (NEW, GROWN) and slot < 0:
                amount = 1.0
            elif hint in (NEW, GROWN):
                surprise = masses[slot] + (hint == GROWN)
                signal, amount = signals.NEW_VALUE, min(surprise, _OPEN)
                _charge(setting, work, wide(signals.CLOSED_SLOT), surprise - amount, feature)
            for note in work.account.notes[feature[FIRST] : feature[AFTER]]:
                if hint != GRAMMATICAL and note[lexicon.ROLE] == lexicon.NEGATION:
                    _charge(setting, work, wide(signals.NEGATED_VALUE), 1.0, feature)
        _charge(setting, work, signal, amount, feature)
    if required > 0:
        work.account.signals[signals.NO_WITNESS] += 1
        nowhere = wide(-1)
        cost = setting.weights[signals.NO_WITNESS]
        _blame(work, wide(signals.NO_WITNESS), cost, nowhere, nowhere, nowhere)


@inner
def _nearest(index: Index, group: int, said: np.ndarray) -> int:
    """The precedent of an intent with the least mass that only one of the two sentences has."""
    best, least, base = -1, np.inf, index.groups[group, 1]
    for precedent in range(index.groups[group, 0], index.groups[group + 1, 0]):
        distance = np.float32(0)
        for entry in index.entries[index.first[precedent] : index.first[precedent + 1]]:
            distance += said[np.uint32(max(entry, -1 - entry) - base)]
        if distance < least:
            best, least = precedent, float(distance)
    return best


@inner
def _compare_part(setting: Setting, work: _Work, bag: np.ndarray, words: tuple[int, int]) -> int:
    """Charge a part's words against its nearest precedent, and return that or -1."""
    index, account, (start, end) = setting.precedents, work.account, words
    group, own = find(index.intents, work.intent[0]), work.account.signals
    base, top = (index.groups[group, 1], index.groups[group + 1, 1]) if group >= 0 else (0, 0)
    said, slots, values = work.said, 0, 0
    for entry in range(base, top):
        said[entry - base] = _LACKING * index.masses[entry]
    for feature in bag:  # from here on, a key is an entry
        feature[KEY] = entry = find(index.usage.table, feature[KEY])
        slots += feature[KIND] == features.SLOT
        values += feature[KIND] == features.WORDING
        if base <= entry < top:
            said[entry - base] = -index.masses[entry]
    nearest = _nearest(index, group, said) if group >= 0 else -1
    mine = index.entries[index.first[max(nearest, 0)] : index.first[nearest + 1]]
    total, missing, opening = 0.0, 0.0, -1
    for entry in mine:
        if entry < 0:
            slots -= said[-1 - entry - base] < 0
            own[signals.SLOT_LACKING] += said[-1 - entry - base] > 0
        else:
            total, missing = (
                total + index.masses[entry],
                missing + max(0.0, said[entry - base]) / _LACKING,
            )
            opening = entry if opening < 0 and index.masses[entry] >= _TELLING else opening
    opener = -1
    for feature in bag[::-1]:
        if feature[KIND] == features.WORD:
            is_there = False
            for entry in mine:
                is_there |= entry == feature[KEY] >= 0
            status = accounting.CARRIER if is_there else accounting.EXTRA
            account.notes[feature[FIRST], lexicon.STATUS] = status
            opener = feature[FIRST] if feature[KEY] == opening >= 0 else opener
    own[signals.NO_WITNESS] += nearest < 0
    own[signals.SLOT_ADDED] += slots
    share = missing / (total + LEAST_MASS)
    own[signals.MISSING_SHARE] += share
    doubt = min(1.0, max(own[signals.NEW_CUE], share / _NOTICED - 1))
    lack = missing / (total + values + _TELLING)
    witness = Witnessed(start, end, opener, values, lack, doubt, setting.is_lenient)
    accounting.charge_words(account, witness, setting.lexicon, index.usage, work.intent)
    return nearest


@kernel
def compare_tapes(setting: Setting, tapes: Tapes, hints: Hints) -> Compared:
    """The signals of each sentence's tape against its precedents, and what they come to."""
    count, batch, weights = len(tapes.ends), tapes.batch, setting.weights
    out = Compared(
        np.zeros((count, signals.COUNT)),
        np.zeros(count),
        np.full((count, 4), -1, np.int64),
        np.zeros(count, np.int64),
        np.full(tapes.ends[-1], -1, np.int32),
        np.empty((batch.offsets[count], 3), np.int64),
    )
    scratch, dropped, longest = tokenizer.scratch_for(batch), 0, 0
    for index in range(count):
        longest = max(longest, tapes.ends[index] - (tapes.ends[index - 1] if index else 0))
    size, groups, widest = len(scratch.rows), setting.precedents.groups, 0
    for group in range(len(groups) - 1):
        widest = max(widest, groups[group + 1, 1] - groups[group, 1])
    notes, amounts = np.empty((size, lexicon.COLUMNS), np.int64), np.empty(size)
    bag = np.empty((2 * size + features.PER_ROW * longest + 1, features.COLUMNS), np.int64)
    said, heaviest, intent = np.empty(widest, np.float32), np.empty(1), np.empty(1, np.int64)
    for index in range(count):
        base = tapes.ends[index - 1] if index else 0
        tape, own = tapes.rows[base : tapes.ends[index]], out.signals[index]
        length = tokenizer.split_text(batch, index, scratch)
        tokens = tokenizer.Tokenized(scratch.pieces, scratch.keys, scratch.rows[:length])
        account = Account(tokens, notes[:length], amounts, own)
        work, heaviest[0] = _Work(account, tape, intent, said, out.blame[index], heaviest), 0.0
        lexicon.take_notes(setting.lexicon, tokens, account.notes)
        out.keys[index] = bare_key(tokens.rows, notes)
        if not len(tape):
            continue
        for at in range(len(hints.flags)):
            notes[at, lexicon.FLAGS] |= hints.flags[at]
        codes = batch.codes[batch.offsets[index] : batch.offsets[index + 1]]
        is_marked = setting.knows_questions and accounting.has_question_mark(codes, tokens, notes)
        low = 0
        while low < len(tape):
            high, start, end, intent[0] = features.next_part(
                tape, setting.symbols, tokens.rows, low
            )
            part = (low, high, start, end, intent[0])
            found = bag[
                : features.features_of(
                    tape, setting.symbols, tokens.rows, notes, part, is_marked, bag
                )
            ]
            _check_slots(setting, work, found, hints.values)
            nearest = _compare_part(setting, work, found, (start, end))
            out.nearest[base + high - 1], low = nearest, high
            for at in range(start, end):
                signal = notes[at, lexicon.SIGNAL]
                _blame(work, signal, amounts[at] * weights[signal], at, at + 1, wide(-1))
                if signal >= signals.VALUE_DROPPED and dropped < len(out.dropped):
                    row, dropped = out.dropped[dropped], dropped + 1
                    row[0], row[1] = index, tokens.rows[at, tokenizer.START]
                    row[2] = tokens.rows[at, tokenizer.END]
        accounting.conclude(account)
        for signal in range(learned.COUNT):
            own[signal] = tapes.signals[index, signal]
        own[signals.NOTHING_KNOWN] = own[learned.UNSEEN_SHARE] == 1
        out.confidence[index] = confidence(own, weights)
    return Compared(
        out.signals, out.confidence, out.blame, out.keys, out.nearest, out.dropped[:dropped]
    )
