"""Mentions: the places where a sentence has something that a slot of the grammar may hold."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fst.composition import END, LABEL, NOTE, Network
from fst.jit import kernel, wide
from slu.frames.frame import Context
from slu.grammar.compiled import Content
from slu.grammar.conditions import UnmetError
from slu.grammar.lattice import Edits, lattice_of
from slu.grammar.matcher import Matcher, Rows, split
from slu.grammar.readings import readings
from slu.grammar.syntax import EDIT_UNIT
from slu.offscript.edits import Edit, lattice_edits
from slu.offscript.sentence import Sentence
from slu.offscript.vocabulary import EditKind
from slu.text.normalization import START

MAX_MENTIONS = 300


class Mention(NamedTuple):
    first: int  # word
    after: int
    content: Content
    edits: list[Edit]
    tape: Rows
    labels: np.ndarray

    @property
    def is_said(self) -> bool:
        """Whether the words are this value, and do not merely sound like it."""
        return all(edit.kind is not EditKind.SOUND_ALIKE for edit in self.edits)

    def value(self, matcher: Matcher, text: str, context: Context) -> Any:
        """None if the words have no value, as with a date that does not exist."""
        try:
            frames = matcher.frames(text, self.tape, self.labels, (), context, {})[0]
        except UnmetError:
            return None
        return frames[0].get(self.content.name)


@kernel
def _search(
    network: Network, kinds: np.ndarray, pieces: np.ndarray, edits: Edits, second: float
) -> tuple[np.ndarray, np.ndarray, int]:
    for edit in range(len(edits.rows)):
        edits.cost[edit] = EDIT_UNIT if edits.rows[edit, 2] >= 0 else 0.0
    lattice = lattice_of(pieces, edits, second)
    for edge in lattice.edges[: lattice.first[1]]:
        if edge[NOTE] and edge[LABEL] == 0:  # values that start elsewhere are not the same
            edge[END] = pieces[edits.rows[edge[NOTE] - 1, 1], START]
    return readings(network, kinds, lattice, wide(MAX_MENTIONS))


def find_mentions(matcher: Matcher, sentence: Sentence, edits: Sequence[Edit]) -> list[Mention]:
    """One search, in which the words before a value and those after it are skipped."""
    count, grammar = len(sentence.words), matcher.grammar
    if not grammar.mention_start or not count:
        return []
    arcs: list[tuple[int, int, Edit | None]] = [(x.first, x.after, x) for x in edits]
    arcs += [jump for at in range(1, count) for jump in ((0, at, None), (at, count, None))]
    arcs.sort(key=lambda arc: arc[0])
    rows, labels, _ = _search(
        matcher.network._replace(start=grammar.mention_start),
        matcher.kinds,
        sentence.tokens.pieces,
        lattice_edits([(first, after, x.read if x else "") for first, after, x in arcs], sentence),
        grammar.preferences.second_spelling,
    )
    mentions = []
    for notes, tape in split(rows.tolist()):
        first, after, made = 0, count, []
        for low, high, edit in (arcs[note[1]] for note in notes):
            if edit:
                made.append(edit)
            else:
                first, after = (first, low) if low else (high, after)
        if first < after:
            content = grammar.contents[int(matcher.symbols[tape[-1][0]].name)]
            mentions.append(Mention(first, after, content, made, tape, labels))
    return mentions


def marks_of(mentions: Sequence[Mention], count: int) -> list[list[int]]:
    """For each word, hashes of its place in the two longest mentions over it and of their slots."""
    names: dict[tuple[int, int], set[str]] = {}
    for mention in mentions:
        if mention.is_said:
            names.setdefault((mention.first, mention.after), set()).add(mention.content.name)
    marks = [[0, 0] for _ in range(count)]
    for first, after in sorted(names, key=lambda span: (span[0] - span[1], span)):
        slots = zlib.crc32(" ".join(sorted(names[first, after])).encode()) + 1
        for at in range(first, after):
            if not marks[at][1]:
                marks[at][bool(marks[at][0])] = 4 * slots + 2 * (at == first) + (at == after - 1)
    return marks
