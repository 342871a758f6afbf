"""The role of each word of a sentence, by the word lists that a model holds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from fst.jit import inner, kernel
from fst.table import find, mix, table_of
from slu.offscript.thesaurus import Lexeme, Part
from slu.text import tokenizer
from slu.text.languages import Language
from slu.text.normalization import SEAM, Batch, encode_all
from slu.text.words import spaced_keys

# Roles. Where phrases overlap, the highest holds. FUNCTION to LIGHT have no meaning of their own.
CONTENT, FUNCTION, PERSON, LINK, LIGHT, PROTECTED, QUESTION, NUMBER, NEGATION = range(9)
_ROLE = 15
# Flags, above the role. KNOWN words are the grammar's, and MENTIONED ones could fill a slot.
# The encoder finds an IMPLIED one in the witness at hand.
KNOWN, FILLER, REQUEST, SKIP, GUARDED, MENTIONED, IMPLIED = (16 << bit for bit in range(7))

# Columns of a sentence's notes: a word's role and flags, the filler phrase that it is in (empty if
# there is none), and what the comparison with a witness makes of it.
ROLE, FLAGS, PHRASE_FIRST, PHRASE_AFTER, STATUS, SIGNAL = range(6)
COLUMNS = 6

SHORT = 3  # letters, up to which a word may be a link in a language whose links we do not know
PREFIX = 4  # letters at most: un, dis, ent, anti
NEGATING = ("negation", "exception")
ASKING = ("question", "auxiliary", "report")


class WordLists(Struct, frozen=True):
    """A model's own copy of its language pack, and the words that its grammar adds."""

    language: str
    pack: Language
    numbers: dict[str, int] = {}  # by their folded words
    known: list[str] = []  # every word of the grammar and of its lists
    skip: list[str] = []
    fillers: list[str] = []
    protected: list[str] = []
    meaningful: list[str] = []  # the pack's fillers that are a sentence or a value here: "yes"
    lexemes: list[Lexeme] = []
    ordinals: list[list[str]] = []  # the forms of each, as spaced keys

    def all_fillers(self) -> list[str]:
        """The grammar's, and then those of the pack that mean nothing here."""
        return self.fillers + [x for x in self.pack.fillers if x not in self.meaningful]


class Lexicon(NamedTuple):
    """A table from each phrase, and each beginning of one, to its role and flags."""

    table: np.ndarray
    entries: np.ndarray


def _protected_role(kind: str) -> int:
    return NEGATION if kind in NEGATING else QUESTION if kind in ASKING else PROTECTED


def accented_roles(pack: Language) -> dict[str, int]:
    """Protected words that only an accent tells from a slight one, by their spelling: "è", "e"."""
    slight = {*pack.function_words, *pack.persons, *pack.links, *pack.light_verbs}
    keys = set(spaced_keys(sorted(slight)))
    return {
        word: _protected_role(kind)
        for kind, words in pack.protected.items()
        for word, key in zip(words, spaced_keys(words), strict=True)
        if key in keys and word not in slight
    }


def _classes(lists: WordLists) -> Iterator[tuple[Sequence[str], int]]:
    """Phrases with a role or a flag. Of two roles, the later holds."""
    pack = lists.pack
    for kind, phrases in sorted(pack.protected.items(), key=lambda item: item[0] in NEGATING):
        yield phrases, _protected_role(kind)
    verbs = [form for x in lists.lexemes if x.part is Part.ACTION for form in x.plain + x.inflected]
    yield [x + verb for x in pack.negating for verb in (*verbs, *pack.light_verbs)], NEGATION
    yield list(lists.numbers), NUMBER
    yield pack.light_verbs, LIGHT
    yield pack.links, LINK
    yield pack.persons, PERSON
    yield pack.function_words, FUNCTION
    yield lists.protected, NEGATION | GUARDED
    yield lists.all_fillers(), FILLER
    yield [x for x in pack.requests if x not in lists.meaningful], REQUEST
    yield lists.skip, SKIP
    yield lists.known, KNOWN


@kernel
def _indexed(tokens: tokenizer.Tokens, classes: np.ndarray) -> Lexicon:
    keys = np.empty(len(tokens.rows), np.int64)
    for phrase in range(len(classes)):
        key = 0
        for at in range(tokens.first[phrase], tokens.first[phrase + 1]):
            keys[at] = key = mix(key, tokens.rows[at, tokenizer.WORD])
    table, entries = table_of(keys), np.zeros(len(keys), np.int32)
    for phrase in range(len(classes)):
        if tokens.first[phrase] < tokens.first[phrase + 1]:
            entry = find(table, keys[tokens.first[phrase + 1] - 1])
            kept = entries[entry] & ~_ROLE if classes[phrase] & _ROLE else entries[entry]
            entries[entry] = kept | classes[phrase]
    return Lexicon(table, entries)


def lexicon_of(lists: WordLists) -> Lexicon:
    groups = list(_classes(lists))
    classes = np.repeat([own for _, own in groups], [len(phrases) for phrases, _ in groups])
    return _indexed(tokenizer.tokenize([x for phrases, _ in groups for x in phrases]), classes)


@inner
def is_numeral(tokens: tokenizer.Tokenized, at: int) -> bool:
    """Whether there is a word here, and it is written in digits."""
    if not 0 <= at < len(tokens.rows):
        return False
    return 48 <= tokens.keys[tokens.rows[at, tokenizer.LAST] - 1] <= 57


@inner
def _touches_numeral(tokens: tokenizer.Tokenized, at: int) -> bool:
    """As the "k" of "50k" does. In scripts without spaces, every word touches the next."""
    rows = tokens.rows
    for second in range(max(at, 1), min(at + 2, len(rows))):
        touches = rows[second, tokenizer.PAUSE] == 1 and rows[second, tokenizer.BOUNDARY] == SEAM
        if touches and (is_numeral(tokens, second - 1) or is_numeral(tokens, second)):
            return tokens.keys[rows[at, tokenizer.FIRST]] < 0xE00
    return False


@inner
def _note_phrases(lexicon: Lexicon, rows: np.ndarray, notes: np.ndarray, first: int) -> None:
    """Roles, and the grammar's skip phrases, from this word on."""
    key = 0
    for last in range(first, len(rows)):
        key = mix(key, rows[last, tokenizer.WORD])
        entry = find(lexicon.table, key)
        if entry < 0:
            return
        found = lexicon.entries[entry]
        for note in notes[first : last + 1]:
            note[ROLE] = max(note[ROLE], found & _ROLE)
            if found & SKIP and not note[FLAGS] & SKIP:
                note[PHRASE_FIRST], note[PHRASE_AFTER] = first, last + 1
            note[FLAGS] |= found & (KNOWN | SKIP | GUARDED)


@inner
def _longest_filler(
    lexicon: Lexicon, rows: np.ndarray, notes: np.ndarray, first: int, wanted: int
) -> tuple[int, int]:
    """Where the longest filler from this word ends, and its flags."""
    key, after, flags = 0, first, 0
    for last in range(first, len(rows)):
        key = mix(key, rows[last, tokenizer.WORD])
        entry = find(lexicon.table, key)
        if entry < 0 or notes[last, FLAGS] & GUARDED:
            break
        if lexicon.entries[entry] & wanted:
            after, flags = last + 1, lexicon.entries[entry] & (FILLER | REQUEST)
    return after, flags


@inner
def take_notes(lexicon: Lexicon, tokens: tokenizer.Tokenized, notes: np.ndarray) -> None:
    """Fill in each word's role, flags and filler phrase. Requests count only at the start."""
    count = len(tokens.rows)
    notes[:count] = 0
    for at in range(count):
        _note_phrases(lexicon, tokens.rows, notes, at)
        if is_numeral(tokens, at) or _touches_numeral(tokens, at):
            notes[at, ROLE] = max(notes[at, ROLE], NUMBER)
    first, wanted = 0, FILLER | REQUEST
    while first < count:
        after, flags = _longest_filler(lexicon, tokens.rows, notes, first, wanted)
        for note in notes[first:after]:
            note[FLAGS] |= flags
            if not note[FLAGS] & SKIP:
                note[PHRASE_FIRST], note[PHRASE_AFTER] = first, after
        if after == first and not notes[first, FLAGS] & SKIP:
            wanted = FILLER
        first = max(after, first + 1)


@inner
def bare_key(tokens: np.ndarray, notes: np.ndarray) -> int:
    """Equal for sentences that have the same words, but for their fillers."""
    key = 0
    for at in range(len(tokens)):
        if not notes[at, PHRASE_AFTER]:
            key = mix(key, tokens[at, tokenizer.WORD])
    return key


@kernel
def _bare_keys(lexicon: Lexicon, batch: Batch) -> np.ndarray:
    scratch, keys = tokenizer.scratch_for(batch), np.empty(len(batch.offsets) - 1, np.int64)
    notes = np.empty((len(scratch.rows), COLUMNS), np.int64)
    for index in range(len(keys)):
        rows = scratch.rows[: tokenizer.split_text(batch, index, scratch)]
        take_notes(lexicon, tokenizer.Tokenized(scratch.pieces, scratch.keys, rows), notes)
        keys[index] = bare_key(rows, notes)
    return keys


def bare_keys(lexicon: Lexicon, texts: Sequence[str]) -> list[int]:
    return _bare_keys(lexicon, encode_all(texts)).tolist()
