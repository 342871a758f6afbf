"""The one normalisation that grammars, lists, training and input share.

Text becomes *pieces*: rows of (key, role, start, end). A key is a case-folded, decomposed code
point; start and end are offsets into the original. Whatever is only a second choice (accents,
apostrophes, hyphens) stays as a piece whose role says that it may be left out.
"""

import itertools
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fst.jit import inner, kernel

MAX_LENGTH = 2000  # characters in a sentence
NO_WORDS = "the sentence has no words"

KEY, ROLE, START, END = range(4)

# Roles of pieces, which are also the classes of characters. A word is a run of roles below GAP.
LETTER = 1
DIGIT = 2
SOLO = 3  # a word by itself: a symbol, or a character of a script without spaces
MARK = 4  # a necessary part of the character before it
ACCENT = 5  # a part that may be left out
POINT = 6  # a period or comma between digits
DIVIDER = 7  # a colon or slash between digits
MINUS = 8
APOSTROPHE = 9
GAP = 10  # white space
SEAM = 11  # a place where a space is a matter of taste: 50%, 7am, Chinese
HYPHEN = 12  # punctuation alone between two words
ELISION = 13  # the place after an apostrophe inside a word
PUNCTUATION = 14
INVISIBLE = 15

MAX_PIECES = 12  # that one character can become, boundaries included
CODE_MASK = 2**21 - 1
_CAPITAL = 7  # the column of CHARACTERS that says so; the first six hold `key | class << 21`
_STROKE = "\u0338"  # stands for what folding took from a letter that has no decomposition
_FOLDS = {"ß": "ss", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "æ": "ae"}
_SPACELESS = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x115F),  # Myanmar (less Georgian, below), Hangul initials
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # ideographs
    (0x20000, 0x3FFFF),
)

CHARACTERS = np.zeros((0x110000, 8), np.int32)  # filled as characters are first seen
_seen: set[str] = set()


def _class(character: str) -> int:
    code, category = ord(character), unicodedata.category(character)
    if character.isspace() or category == "Cc" or code == 0x200B:
        return GAP
    if category == "Cf" or 0xFE00 <= code <= 0xFE0F:
        return INVISIBLE
    if category[0] == "M":
        return ACCENT if code < 0x370 or 0x591 <= code <= 0x670 else MARK
    if 0x1160 <= code <= 0x11FF:  # the vowel and final of a Hangul syllable
        return MARK
    if category == "Nd":
        return DIGIT
    if character == "'":
        return APOSTROPHE
    if category[0] == "P" and character not in "%‰&@#*":
        return PUNCTUATION
    spaceless = any(low <= code <= high for low, high in _SPACELESS)
    return LETTER if category[0] == "L" and (not spaceless or 0x10A0 <= code < 0x1100) else SOLO


def _keys(character: str) -> str:
    category = unicodedata.category(character)
    if character in "’‘ʼ`´′":
        return "'"
    if category == "Pd" or character == "−":
        return "-"
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category in ("No", "Sk"):  # 1½ is not 11/2, nor 10² 102
        return character
    parts = unicodedata.normalize("NFKD", character).lower().replace("ı", "i")
    folded = "".join(_FOLDS[c] + _STROKE if c in _FOLDS else c.casefold() for c in parts)
    return folded if len(folded) <= 6 else character


def _learn(characters: set[str]) -> None:
    for character in characters:
        row = [ord(key) | _class(key) << 21 for key in _keys(character)]
        CHARACTERS[ord(character)] = row + [0] * (_CAPITAL - len(row)) + [character.isupper()]
    _seen.update(characters)


_learn(set(map(chr, range(128))))


def encode(text: str) -> np.ndarray:
    """The code points of the text, each of which CHARACTERS then describes."""
    if not text.isascii() and not _seen.issuperset(text):
        _learn(set(text) - _seen)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


class Batch(NamedTuple):
    """Texts end to end: text `i` is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: np.ndarray
    offsets: np.ndarray
    characters: np.ndarray


def encode_all(texts: Sequence[str]) -> Batch:
    offsets = np.array([0, *itertools.accumulate(map(len, texts))], np.int64)
    return Batch(encode("".join(texts)), offsets, CHARACTERS)


@inner
def is_capital(code: int, characters: np.ndarray) -> bool:
    return bool(characters[code, _CAPITAL])


@inner
def _put(pieces: np.ndarray, count: int, key: int, role: int, start: int, end: int) -> int:
    pieces[count, KEY], pieces[count, ROLE] = key, role
    pieces[count, START], pieces[count, END] = start, end
    return count + 1


@inner
def _digit_at(codes: np.ndarray, at: int, characters: np.ndarray) -> bool:
    return at < len(codes) and characters[codes[at], 0] >> 21 == DIGIT


@inner
def scan(codes: np.ndarray, characters: np.ndarray, pieces: np.ndarray) -> int:
    """Write the pieces of one text and return their number. None at either end is a boundary."""
    count, before = 0, 0  # the role of the last character that counted
    between, between_at = 0, -1  # GAP or PUNCTUATION, if one has come since
    for at in range(len(codes)):
        for column in range(6):
            entry = characters[codes[at], column]
            if entry == 0:
                break
            key, role = entry & CODE_MASK, entry >> 21
            touching = count > 0 and between == 0
            if role == INVISIBLE or (role == ACCENT and not touching):
                continue
            if touching and role in (MARK, ACCENT):
                for earlier in range(count - 1, -1, -1):  # a span never splits a character
                    pieces[earlier, END] = at + 1
                    if pieces[earlier, ROLE] not in (MARK, ACCENT):
                        break
                count = _put(pieces, count, key, role, at, at + 1)
                continue
            if role == APOSTROPHE and not (touching and before in (LETTER, DIGIT)):
                role = PUNCTUATION
            if role == PUNCTUATION:
                opens = count == 0 or between != 0 or before in (SOLO, MINUS)
                if _digit_at(codes, at + 1, characters):
                    if touching and before == DIGIT and key in (44, 46, 47, 58):
                        role = POINT if key < 47 else DIVIDER
                    elif opens and key == 46 and (at == 0 or codes[at - 1] != 46):
                        role = POINT
                if key == 45 and opens and (at == 0 or codes[at - 1] != codes[at]):
                    point = at + 1 < len(codes) and codes[at + 1] == 46
                    role = MINUS if _digit_at(codes, at + 1 + point, characters) else role
            if role in (GAP, PUNCTUATION):
                if between == 0 or (role == GAP and between != GAP):
                    between, between_at = role, at
                continue
            numeric, was_numeric = role == DIGIT or POINT <= role <= MINUS, before == DIGIT
            boundary = 0
            if count == 0 or role == APOSTROPHE or (POINT <= before <= MINUS):
                boundary = 0
            elif before == APOSTROPHE:
                boundary = SEAM if between else ELISION
            elif role == SOLO or before == SOLO or numeric != was_numeric:
                boundary = SEAM
            elif between:
                boundary = GAP if between == GAP or numeric else HYPHEN
            if boundary:
                count = _put(pieces, count, 32, boundary, between_at if between else -1, -1)
            if role == POINT and not (touching and was_numeric):  # .5 is 0.5, never 5
                count = _put(pieces, count, 48, DIGIT, at, at)
            role = LETTER if role == MARK else role
            count = _put(pieces, count, key, role, at, at + 1)
            before, between = role, 0
    return count


@kernel
def pieces_of(codes: np.ndarray, characters: np.ndarray) -> np.ndarray:
    """The pieces of one text, and a GAP after them."""
    pieces = np.empty((MAX_PIECES * len(codes) + 1, 4), np.int32)
    return pieces[: _put(pieces, scan(codes, characters, pieces), 32, GAP, -1, -1)]


def normalize(text: str) -> np.ndarray:
    return pieces_of(encode(text), CHARACTERS)


def has_words(text: str) -> bool:
    """Whether there is more to a text than spaces and punctuation."""
    return text[:1].isalnum() or len(normalize(text)) > 1
