"""What the kernels of all path models hand back: tapes, runs, and signals for the confidence."""

from typing import NamedTuple

import numpy as np

from fst.jit import inner
from fst.table import find
from slu.learning import confidence
from slu.learning.units import MAX_PATH, write_rows
from slu.text import tokenizer
from slu.text.normalization import MAX_LENGTH, MAX_PIECES, Batch

MAX_TOKENS = MAX_LENGTH
BATCH = 512  # sentences in one call

BANNED = 1e6  # the cost of an output label that must not be written

# Columns of `Paths.facts`: where a sentence's rows and runs end, its key, whether it has a word of
# `guards`, and its confidence in ten-thousandths.
ROWS, RUNS, KEY, GUARDED, SURE = range(5)
_CAP = 12.0


class Paths(NamedTuple):
    """Space for the best paths of a batch. A sentence without one has no rows and no runs."""

    rows: np.ndarray  # postfix tapes
    runs: np.ndarray  # rows of (output label, start, end)
    facts: np.ndarray
    signals: np.ndarray
    costs: np.ndarray
    tape: np.ndarray  # of the sentence at hand: rows of (output label, first token)
    unknown: np.ndarray  # by its tokens
    opened: np.ndarray
    scratch: tokenizer.Tokenized


class Request(NamedTuple):
    """What a batch is decoded under."""

    output_costs: np.ndarray  # a prior, by output label
    guards: np.ndarray  # a table of words to look out for
    marks: np.ndarray  # by token of the whole batch, or with no rows; see `Labelled.marks`
    weights: np.ndarray  # of the signals
    widen: float = 1.0  # beams are this much wider than usual


def new_paths() -> Paths:
    size = MAX_PIECES * MAX_LENGTH + 1
    return Paths(
        np.empty((2 * MAX_PATH * (MAX_TOKENS + 1), 4), np.int32),
        np.empty((8 * MAX_TOKENS, 3), np.int32),
        np.empty((BATCH, 5), np.int64),
        np.empty((BATCH, confidence.SIGNALS)),
        np.empty(BATCH),
        np.empty((MAX_TOKENS + 2, 2), np.int32),
        np.zeros(MAX_TOKENS, np.bool_),
        np.empty((MAX_PATH + 1, 2), np.int32),
        tokenizer.Tokenized(
            np.empty((size, 4), np.int32),
            np.empty(size, np.int32),
            np.empty((size, tokenizer.COLUMNS), np.int64),
        ),
    )


@inner
def begin(paths: Paths, batch: Batch, index: int, guards: np.ndarray) -> int:
    """Tokenize a sentence, as one without a path so far.

    Returns its number of tokens: 0 if it is past the limits, and -1 if there is no room left.
    """
    facts = paths.facts[index]
    facts[ROWS] = paths.facts[index - 1, ROWS] if index else 0
    facts[RUNS] = paths.facts[index - 1, RUNS] if index else 0
    if 2 * facts[ROWS] > len(paths.rows) or 2 * facts[RUNS] > len(paths.runs):
        return -1
    fits = batch.offsets[index + 1] - batch.offsets[index] <= MAX_LENGTH
    count = tokenizer.split_text(batch, index, paths.scratch) if fits else 0
    facts[KEY], facts[GUARDED] = tokenizer.sentence_key(paths.scratch.rows, count), 0
    for at in range(count):
        facts[GUARDED] |= find(guards, paths.scratch.rows[at, tokenizer.WORD]) >= 0
    paths.signals[index], paths.costs[index] = 0.0, np.inf
    return count if count <= MAX_TOKENS else 0


@inner
def finish(
    paths: Paths,
    index: int,
    units: np.ndarray,
    sizes: tuple[int, int],
    margins: tuple[float, float, float],
) -> None:
    """Record the path in `paths.tape`, given its length and the number of tokens.

    `margins` are its own cost, and how much more other tags and another intent would cost.
    """
    tape, tokens, facts = paths.tape[: sizes[0]], paths.scratch.rows[: sizes[1]], paths.facts[index]
    facts[ROWS] += write_rows(units, tape, tokens, paths.opened, paths.rows[facts[ROWS] :])
    unknown, unknown_filler, filler, runs = 0, 0, 0, 0
    for at in range(len(tape)):
        first, after = tape[at, 1], tape[at + 1, 1] if at + 1 < len(tape) else len(tokens)
        if first < after:
            run = paths.runs[facts[RUNS] + runs]
            run[0], run[1], run[2] = (
                tape[at, 0],
                tokens[first, tokenizer.START],
                tokens[after - 1, tokenizer.END],
            )
            runs, is_filler = runs + 1, units[tape[at, 0] - 1, 1] & 1  # a path that ends in a frame
            for token in range(first, after):
                unknown, filler = unknown + paths.unknown[token], filler + is_filler
                unknown_filler += paths.unknown[token] * is_filler
    facts[RUNS] += runs
    signals, (paths.costs[index], tags, intent) = paths.signals[index], margins
    signals[confidence.BIAS], signals[confidence.SIZE] = 1.0, np.log(runs)
    signals[confidence.LENGTH] = np.log(len(tokens))
    signals[confidence.TAG_MARGIN], signals[confidence.INTENT_MARGIN] = (
        min(tags, _CAP),
        min(intent, _CAP),
    )
    signals[confidence.ODDS] = -np.log(np.exp(-tags / 2) + np.exp(-intent / 2) + np.exp(-_CAP / 2))
    signals[confidence.UNKNOWN], signals[confidence.UNKNOWN_FILLER] = (
        unknown / len(tokens),
        unknown_filler / (filler + 1),
    )


@inner
def conclude(paths: Paths, index: int, weights: np.ndarray) -> None:
    """Work out the confidence from the signals. It is 0 where every word is unknown."""
    signals, odds = paths.signals[index], 0.0
    for signal in range(confidence.SIGNALS):
        odds += signals[signal] * weights[signal]
    chance = (
        min(confidence.HIGHEST, 1 / (1 + np.exp(-odds))) if signals[confidence.UNKNOWN] < 1 else 0.0
    )
    paths.facts[index, SURE] = np.int64(1e4 * chance + 0.5)
