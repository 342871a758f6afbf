"""Mentions: the places where a sentence has something that a slot of the grammar may hold."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fst import composition
from fst.jit import kernel
from slu.grammar.compiled import Content
from slu.grammar.conditions import UnmetError
from slu.grammar.lattice import Edits, lattice_of
from slu.grammar.matcher import Matcher, Rows, split
from slu.grammar.readings import readings
from slu.offscript.edits import Edit, packed
from slu.offscript.hearing import Heard
from slu.text import normalization
from slu.text.normalization import normalize

MAX_MENTIONS = 300


class Mention(NamedTuple):
    first: int  # word
    after: int
    number: int  # of its content
    content: Content
    repairs: list[Edit]
    tape: Rows
    labels: np.ndarray

    def value(self, matcher: Matcher, text: str) -> Any:
        """None if the words have no value, as with a date that does not exist."""
        try:
            frames = matcher.frames(text, self.tape, self.labels, (), {}, {})[0]
        except UnmetError:
            return None
        return frames[0].get(self.content.name)


@kernel
def _search(
    network: composition.Network, kinds: np.ndarray, pieces: np.ndarray, edits: Edits, second: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    lattice = lattice_of(pieces, edits, second)
    for edge in lattice.edges[: lattice.first[1]]:
        if (
            edge[composition.NOTE] and edge[composition.LABEL] == 0
        ):  # values that start elsewhere are not the same
            edge[composition.END] = pieces[
                edits.rows[edge[composition.NOTE] - 1, 1], normalization.START
            ]
    return readings(network, kinds, lattice, MAX_MENTIONS, np.inf)


def find_mentions(matcher: Matcher, heard: Heard, repairs: Sequence[Edit]) -> list[Mention]:
    """One search, in which the words before a value and those after it are skipped."""
    count, grammar = len(heard.words), matcher.grammar
    if not grammar.mention_start:
        return []
    jumps = [
        edit for at in range(1, count) for edit in (Edit(0, at, "", 0), Edit(at, count, "", 0))
    ]
    edits = sorted([*jumps, *repairs])
    network = matcher.network._replace(start=grammar.mention_start)
    pieces, second = normalize(heard.text), grammar.preferences.second_spelling
    rows, _, labels, _ = _search(network, matcher.kinds, pieces, packed(edits, heard), second)
    mentions = []
    for notes, tape in split(rows.tolist()):
        first, after, made = 0, count, []
        for edit in (edits[note[1]] for note in notes):
            if edit.read:
                made.append(edit)
            else:
                first, after = (first, edit.first) if edit.first else (edit.after, after)
        if first < after:
            number = int(matcher.symbols[tape[-1][0]].name)
            mentions.append(
                Mention(first, after, number, grammar.contents[number], made, tape, labels)
            )
    return mentions


def marks_of(mentions: Sequence[Mention], count: int) -> list[list[int]]:
    """For each word, hashes of its place in the two longest mentions over it and of their slots."""
    names: dict[tuple[int, int], set[str]] = {}
    for mention in mentions:
        names.setdefault((mention.first, mention.after), set()).add(mention.content.name)
    marks = [[0, 0] for _ in range(count)]
    for first, after in sorted(names, key=lambda span: (span[0] - span[1], span)):
        slots = zlib.crc32(" ".join(sorted(names[first, after])).encode()) + 1
        for at in range(first, after):
            if not marks[at][1]:
                marks[at][bool(marks[at][0])] = 4 * slots + 2 * (at == first) + (at == after - 1)
    return marks
