"""The one tokeniser: from the pieces of a text to its words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fst.jit import inner, kernel
from fst.table import mix
from slu.text import normalization
from slu.text.normalization import (
    ACCENT,
    APOSTROPHE,
    CODE_MASK,
    GAP,
    MAX_PIECES,
    Batch,
    encode_all,
    is_capital,
    pieces_of,
    scan,
)

# Columns of a token. All but the span are hashes or flags; model files depend on each of them.
WORD, START, END, SHAPE, CAPITAL, PAUSE, PREFIX, SUFFIX1, SUFFIX2, SUFFIX3, FIRST, LAST = range(12)
PIECE, BOUNDARY = 12, 13  # its first piece, and the role of the boundary before that
COLUMNS = 14


class Tokens(NamedTuple):
    """The tokens of sentence `i` are `rows[first[i]:first[i + 1]]`."""

    rows: np.ndarray
    first: np.ndarray


@inner
def describe(keys: np.ndarray, count: int, token: np.ndarray) -> None:
    """Fill in what a token's keys decide. Its shape is its length, or its pattern of digits."""
    word, shape, prefix = 0, 0, 0
    for at in range(count):
        word = mix(word, keys[at])
        prefix = word if at < 4 else prefix
        if keys[at] < 65 and at < 6:
            shape = mix(shape, 48 if 48 <= keys[at] <= 57 else keys[at])
    token[WORD], token[PREFIX] = word, prefix
    token[SHAPE] = shape if shape else min(count, 3)
    suffix = 0
    for size in range(3):
        suffix = mix(suffix, keys[count - 1 - size] if size < count else 0)
        token[SUFFIX1 + size] = suffix


@inner
def split(
    codes: np.ndarray,
    characters: np.ndarray,
    pieces: np.ndarray,
    keys: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Write the tokens of one text, and return their number. Token `i` is `keys[FIRST:LAST]`.

    Only what is inside a sentence counts: neither its first capital nor its last punctuation.
    PAUSE is the punctuation before a token, or 1 if it touches the one before.
    """
    total, count, size, first = scan(codes, characters, pieces), 0, 0, 0
    start, end, piece = -1, 0, 0
    for at in range(total + 1):
        if at < total and pieces[at, normalization.ROLE] < GAP:
            if pieces[at, normalization.ROLE] not in (ACCENT, APOSTROPHE):
                start = pieces[at, normalization.START] if start < 0 else start
                keys[size], size, end = (
                    pieces[at, normalization.KEY],
                    size + 1,
                    pieces[at, normalization.END],
                )
            continue
        if size == first:
            continue
        token = rows[count]
        describe(keys[first:], size - first, token)
        if 1 < end < len(codes) and end - start == 1 and codes[start - 1] == codes[end] == 46:
            end += 1  # the last period of "p.m."
        token[START], token[END], token[FIRST], token[LAST] = start, end, first, size
        token[CAPITAL], token[PAUSE], token[PIECE] = 0, 0, piece
        token[BOUNDARY] = pieces[piece - 1, normalization.ROLE] if piece else GAP
        if count:
            token[CAPITAL] = is_capital(codes[start], characters)
            token[CAPITAL] += token[CAPITAL] and is_capital(codes[max(end - 1, 0)], characters)
            token[PAUSE] = rows[count - 1, END] >= start
            for between in range(rows[count - 1, END], start):
                if characters[codes[between], 0] >> 21 != GAP:
                    token[PAUSE] = characters[codes[between], 0] & CODE_MASK
        count, first, start, piece = count + 1, size, -1, at + 1
    return count


class Tokenized(NamedTuple):
    """What `split` writes for one text, or the space for it."""

    pieces: np.ndarray
    keys: np.ndarray
    rows: np.ndarray


@kernel
def scratch_for(batch: Batch) -> Tokenized:
    longest = 0
    for index in range(len(batch.offsets) - 1):
        longest = max(longest, batch.offsets[index + 1] - batch.offsets[index])
    size = MAX_PIECES * longest + 1
    rows = np.empty((size // 2 + 1, COLUMNS), np.int64)
    return Tokenized(np.empty((size, 4), np.int32), np.empty(size, np.int32), rows)


@kernel
def tokenized(codes: np.ndarray, characters: np.ndarray) -> Tokenized:
    """The tokens of one text. Its pieces end with a GAP."""
    pieces = pieces_of(codes, characters)
    keys, rows = np.empty(len(pieces), np.int32), np.empty((len(pieces), COLUMNS), np.int64)
    count = split(codes, characters, pieces, keys, rows)
    return Tokenized(pieces, keys[: rows[count - 1, LAST] if count else 0], rows[:count])


@inner
def split_text(batch: Batch, index: int, scratch: Tokenized) -> int:
    codes = batch.codes[batch.offsets[index] : batch.offsets[index + 1]]
    return split(codes, batch.characters, scratch.pieces, scratch.keys, scratch.rows)


@kernel
def _tokenize(batch: Batch) -> Tokens:
    scratch, first = scratch_for(batch), np.zeros(len(batch.offsets), np.int64)
    for index in range(len(first) - 1):
        first[index + 1] = first[index] + split_text(batch, index, scratch)
    rows = np.empty((first[-1], COLUMNS), np.int64)
    for index in range(len(first) - 1):
        for at in range(split_text(batch, index, scratch)):
            for column in range(COLUMNS):
                rows[first[index] + at, column] = scratch.rows[at, column]
    return Tokens(rows, first)


def tokenize(texts: Sequence[str]) -> Tokens:
    return _tokenize(encode_all(texts))


def spans(texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """The span of each token of each text."""
    tokens = tokenize(texts)
    pairs = list(zip(tokens.rows[:, START].tolist(), tokens.rows[:, END].tolist(), strict=True))
    first = tokens.first.tolist()
    return [pairs[first[i] : first[i + 1]] for i in range(len(texts))]
