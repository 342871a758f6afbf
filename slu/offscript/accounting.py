"""Every word of a sentence is accounted for: what each one that the witness lacks is charged."""

from typing import NamedTuple

import numpy as np

from fst.jit import inner
from fst.table import find, mix
from slu.offscript import lexicon, signals
from slu.offscript.lexicon import FLAGS, PHRASE_AFTER, PHRASE_FIRST, ROLE, SIGNAL, STATUS
from slu.text import tokenizer

# A word's STATUS: the witness lacks it, lacks it but could do without it, or has it.
EXTRA, OPTIONAL, CARRIER, VALUE = range(4)

_PATIENCE = 12  # words, with which a sentence bears twice as many slight departures
_AMPLE, _BRIEF = 9.0, 6.0  # evidence for a reading; see `_evidence`
_SEEN_EVIDENCE = 0.75  # of a word that the witness lacks and other sentences of its intent have
_TOLERANT = 4.0  # evidence, above which `ignore unknown` begins to tell
_SMALL_LACK = 0.15  # of a witness's telling words and values, that a strange word cannot replace


class Usage(NamedTuple):
    """What real sentences show: `table` leads from a key to its place in the other arrays.

    Under `mix(word, intent)` is the number of that intent's sentences that have the word outside
    their values. Under the word itself is the number of such intents.
    """

    table: np.ndarray
    counts: np.ndarray


class Account(NamedTuple):
    """One sentence against one witness. A charged word has a SIGNAL in its notes, and an amount."""

    tokens: tokenizer.Tokenized
    notes: np.ndarray
    amounts: np.ndarray
    signals: np.ndarray


class Witnessed(NamedTuple):
    """What the account needs to know of the witness of the words `first:after`."""

    first: int
    after: int
    opener: int  # the word that is its first, or -1 if that was not said
    values: int
    lack: float  # the share of its telling words and values that was not said
    doubt: float  # from 0 to 1: how far it lacks, or has elsewhere, what makes it this command
    is_lenient: bool  # the grammar says `ignore unknown`


@inner
def count_of(usage: Usage, key: int) -> int:
    entry = find(usage.table, key)
    return usage.counts[entry] if entry >= 0 else 0


@inner
def _times_seen(usage: Usage, word: int, intents: np.ndarray) -> int:
    """In real sentences of one of these intents, or of any if there are none."""
    most = 0 if len(intents) else count_of(usage, word)
    for intent in intents:
        most = max(most, count_of(usage, mix(word, intent)))
    return most


@inner
def _is_filler(notes: np.ndarray, at: int) -> bool:
    """A phrase is no filler where the witness needs a telling part of it: "all right"."""
    for note in notes[notes[at, PHRASE_FIRST] : notes[at, PHRASE_AFTER]]:
        if note[STATUS] == VALUE or (note[STATUS] == CARRIER and note[ROLE] == lexicon.PROTECTED):
            return False
    return notes[at, PHRASE_AFTER] > 0


@inner
def _next_word(notes: np.ndarray, at: int) -> int:
    """The next that is not a filler, or the number of words."""
    at += 1
    while at < len(notes) and notes[at, STATUS] == EXTRA and _is_filler(notes, at):
        at += 1
    return at


@inner
def _is_prefixed(
    tokens: tokenizer.Tokenized, at: int, known: lexicon.Lexicon, usage: Usage, intents: np.ndarray
) -> bool:
    first, last = tokens.rows[at, tokenizer.FIRST], tokens.rows[at, tokenizer.LAST]
    for start in range(first + 2, min(first + lexicon.PREFIX, last - 3) + 1):
        stem = 0
        for key in tokens.keys[start:last]:
            stem = mix(stem, key)
        entry = find(known.table, mix(0, stem))
        is_known = entry >= 0 and known.entries[entry] == lexicon.KNOWN
        if is_known or (entry < 0 and _times_seen(usage, stem, intents)):
            return True
    return False


@inner
def _place(notes: np.ndarray, at: int, witness: Witnessed) -> int:
    """Where an unknown word stands. Behind a linking word it is not last, but part of a phrase."""
    first, last = at, at
    for other in range(witness.first, witness.after):
        if notes[other, STATUS] >= CARRIER:
            first, last = min(first, other), max(last, other)
    if at == first and witness.opener > at:
        return signals.UNKNOWN_FIRST
    is_led = at > 0 and lexicon.FUNCTION <= notes[at - 1, ROLE] <= lexicon.LINK
    return signals.UNKNOWN_LAST if at == last and not is_led else signals.UNKNOWN_INSIDE


@inner
def _charge(
    account: Account,
    at: int,
    witness: Witnessed,
    known: lexicon.Lexicon,
    usage: Usage,
    intents: np.ndarray,
) -> tuple[int, float]:
    """The signal and the amount for a word that the witness lacks."""
    notes, word = account.notes, account.tokens.rows[at, tokenizer.WORD]
    role, flags = notes[at, ROLE], notes[at, FLAGS]
    if _is_filler(notes, at):
        return signals.FILLER, 0.0 if flags & lexicon.SKIP else 1 / (
            notes[at, PHRASE_AFTER] - notes[at, PHRASE_FIRST]
        )
    following, seen = _next_word(notes, at), _times_seen(usage, word, intents)
    is_last = following == len(notes)
    if role == lexicon.FUNCTION:
        return signals.FUNCTION, 1.0
    is_asking = at > 0 and notes[at - 1, ROLE] == lexicon.LIGHT  # "get me", and not "pay me"
    if role == lexicon.PERSON and (is_last or is_asking or notes[following, STATUS] != VALUE):
        return signals.FUNCTION, 1.0
    is_value = flags & lexicon.MENTIONED and role != lexicon.LINK
    if (is_value or role == lexicon.NUMBER) and seen:
        return signals.PROTECTED_SEEN, 1 / np.sqrt(seen)
    if is_value or role == lexicon.NUMBER:
        return signals.VALUE_DROPPED if is_value else signals.NUMBER, 1.0
    if notes[at, STATUS] == OPTIONAL and not (is_last and role == lexicon.LINK):
        return signals.OPTIONAL_PHRASE, 1.0 if at == 0 or notes[at - 1, STATUS] != OPTIONAL else 0.1
    if role == lexicon.LINK:
        return signals.DANGLING if is_last and notes[at, STATUS] == EXTRA else signals.LINK, 1.0
    if role == lexicon.LIGHT:
        return signals.LIGHT, 1.0
    if role == lexicon.NEGATION:
        return signals.NEGATION_SEEN if seen else signals.NEGATION, 1.0
    if role != lexicon.CONTENT:
        return (signals.PROTECTED_SEEN, 1 / np.sqrt(seen)) if seen else (signals.PROTECTED, 1.0)
    if seen:
        return signals.SEEN, 1 / np.sqrt(seen)
    spread = count_of(usage, word)
    is_prefixed = _is_prefixed(account.tokens, at, known, usage, intents)
    if flags & lexicon.IMPLIED and (flags & lexicon.KNOWN or not is_prefixed):
        return signals.IMPLIED, 1.0
    if flags & lexicon.KNOWN or spread == 1:
        return signals.OTHER_WORD, 1.0
    if spread:
        return signals.COMMON, 1 / (spread - 1)
    if lexicon.is_numeral(account.tokens, at - 1):  # it may be a unit or a scale: "50 grand"
        return signals.NUMBER, 1.0
    if is_prefixed:
        return signals.PREFIXED, 1.0
    return _place(notes, at, witness), 1.0


@inner
def _evidence(notes: np.ndarray, witness: Witnessed) -> float:
    """What speaks for a reading: 2 for a value, 1 for a content word, and less for a small one."""
    evidence = 2.0 * witness.values
    for note in notes[witness.first : witness.after]:
        if note[STATUS] == CARRIER and not lexicon.FUNCTION <= note[ROLE] <= lexicon.LINK:
            evidence += 1.0 if note[ROLE] == lexicon.CONTENT else 0.5
    return evidence


@inner
def charge_words(
    account: Account, witness: Witnessed, known: lexicon.Lexicon, usage: Usage, intents: np.ndarray
) -> None:
    """Charge each word that the witness lacks, by its STATUS, and add to the signals.

    `ignore unknown` leaves less of the charge for an unknown word, the more else there is.
    """
    notes, has_strange_word, doubt = account.notes, False, witness.doubt
    evidence = _evidence(notes, witness)
    tolerance = 1 / max(1.0, (evidence / _TOLERANT) ** 2)
    for at in range(witness.first, witness.after):
        notes[at, SIGNAL], account.amounts[at] = 0, 0.0
        if notes[at, STATUS] < CARRIER:
            signal, amount = _charge(account, at, witness, known, usage, intents)
            if witness.is_lenient and signals.UNKNOWN_FIRST <= signal <= signals.UNKNOWN_LAST:
                amount *= tolerance
            elif signal >= signals.COMMON:
                doubt = max(doubt, amount**2 if signal == signals.COMMON else amount)
            notes[at, SIGNAL], account.amounts[at] = signal, amount
            account.signals[signal] += amount
            has_strange_word |= signal >= signals.UNKNOWN_FIRST or signal == signals.OTHER_WORD
            evidence += _SEEN_EVIDENCE * (signal in (signals.SEEN, signals.PROTECTED_SEEN))
    brevity = min(1.0, max(0.0, (_AMPLE - evidence) / (_AMPLE - _BRIEF)))
    account.signals[signals.BRIEF] += doubt * brevity
    account.signals[signals.REPLACED] += has_strange_word * max(0.0, witness.lack - _SMALL_LACK)


@inner
def slight_share(words: int) -> float:
    """What a slight departure counts for in a sentence of this length."""
    return 1 / (1 + words / _PATIENCE)


@inner
def conclude(account: Account) -> None:
    for signal in range(signals.FILLER, signals.MOVE + 1):
        account.signals[signal] *= slight_share(len(account.notes))


@inner
def opening_question(notes: np.ndarray, first: int, after: int) -> int:
    """The question word that these words begin with, past any fillers, or -1."""
    for at in range(first, after):
        if not notes[at, PHRASE_AFTER]:
            return at if notes[at, ROLE] == lexicon.QUESTION else -1
    return -1


@inner
def has_question_mark(codes: np.ndarray, tokens: tokenizer.Tokenized, notes: np.ndarray) -> bool:
    """Whether the sentence ends in one, and is not a request such as "could you ...?"."""
    found = False
    for code in codes[tokens.rows[-1, tokenizer.END] :]:
        found |= code in (0x3F, 0x61F, 0xFF1F)
    for at in range(len(tokens.rows)):
        found &= not notes[at, FLAGS] & lexicon.REQUEST
    return found
