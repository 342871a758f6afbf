"""The weighted edits through which a grammar may read a sentence that it does not match."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fst.composition import SEPARATOR
from slu.grammar.lattice import Edits, Phrases
from slu.grammar.syntax import EDIT_UNIT
from slu.offscript.hearing import Heard, Role, Vocabulary
from slu.text import tokenizer
from slu.text.normalization import CHARACTERS, encode

# What each kind takes from the log odds that the reading is right.
FILLER, FUNCTION, INSERTION, RESPELLING, UNKNOWN = 0.125, 0.5, 0.75, 1.0, 0.625
SKIP = 2.0**-20  # for each letter


class Edit(NamedTuple):
    """The words `first:after` are read as `read`, or skipped if that is empty."""

    first: int
    after: int
    read: str
    cost: float


def respellings(heard: Heard, vocabulary: Vocabulary) -> Iterator[Edit]:
    """Near spellings, synonyms, split and joined words, and a number in its other form."""
    keys, knows = [word.key for word in heard.words], vocabulary.knows
    for at, (key, role) in enumerate(zip(keys, heard.roles, strict=True)):
        others = list(vocabulary.synonyms.get(key, ()))
        if role is Role.PROTECTED:
            others += [
                *vocabulary.number_words.get(key, ()),
                str(vocabulary.script.numbers.get(key)),
            ]
        if role >= Role.PROTECTED and key.isalpha():
            others += vocabulary.near(key)[:4]
        others = [other for other in others if other != key and knows(other)]
        if role is Role.UNKNOWN:
            halves = ((key[:cut], key[cut:]) for cut in range(3, len(key) - 2))
            others += [f"{left} {right}" for left, right in halves if knows(left) and knows(right)]
        yield from (Edit(at, at + 1, other, RESPELLING) for other in others)
        if at + 1 < len(keys) and (joined := key + keys[at + 1]).isalpha() and knows(joined):
            if Role.PROTECTED not in heard.roles[at : at + 2]:
                yield Edit(at, at + 2, joined, RESPELLING)


def fillers(heard: Heard) -> Iterator[Edit]:
    """What the grammar itself skips costs next to nothing."""
    for first, after, is_own in heard.fillers:
        yield Edit(
            first,
            after,
            "",
            SKIP * (heard.words[after - 1].end - heard.words[first].start) if is_own else FILLER,
        )


def function_words(
    heard: Heard, vocabulary: Vocabulary, closed: Collection[int] = ()
) -> Iterator[Edit]:
    """Left out, or put in before any word but the `closed` ones."""
    insertions = [(x, INSERTION * len(x.split())) for x in vocabulary.script.insertable]
    for at, role in enumerate(heard.roles):
        if role is Role.FUNCTION:
            yield Edit(at, at + 1, "", FUNCTION)
        if role is not Role.FILLER and at not in closed:
            yield from (Edit(at, at, phrase, cost) for phrase, cost in insertions)


def strangers(heard: Heard, mentioned: Collection[int]) -> Iterator[Edit]:
    """Unknown words left out, unless they may be a value."""
    for at, role in enumerate(heard.roles):
        if role is Role.UNKNOWN and at not in mentioned:
            yield Edit(at, at + 1, "", UNKNOWN)


def packed(edits: Sequence[Edit], heard: Heard) -> Edits:
    """Edits that are sorted, as the lattice takes them."""
    tokens = tokenizer.tokenized(encode(heard.text), CHARACTERS)
    firsts = [*tokens.rows[:, tokenizer.PIECE].tolist(), len(tokens.pieces)]
    numbers: dict[str, int] = {}
    rows = [
        (firsts[first], firsts[after], numbers.setdefault(read, len(numbers)) if read else -1)
        for first, after, read, _ in edits
    ]
    keys = "".join(f"{read} " for read in numbers).replace(" ", chr(SEPARATOR))
    offsets = [0]
    for read in numbers:
        offsets.append(offsets[-1] + len(read) + 1)
    return Edits(
        np.array(rows, np.int32).reshape(-1, 3),
        np.array([edit.cost * EDIT_UNIT for edit in edits], float),
        Phrases(np.array(list(map(ord, keys)), np.int32), np.array(offsets, np.int32)),
    )
