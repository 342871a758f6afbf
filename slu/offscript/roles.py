"""Whether each value has the role in the witness that the words around it gave it in the sentence.

Slots may come in any order. But a *cue*, the link before a value or the unit after a number, says
what the value is for, and must stay with it: "with the tower" is not "attack the tower".
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from slu.frames.frame import Frame
from slu.frames.tape import Kind
from slu.offscript import lexicon, signals
from slu.offscript.accounting import EXTRA
from slu.offscript.lattice import InputLattice
from slu.offscript.reading import Charge
from slu.offscript.witness import Witness
from slu.text.words import folded


class Value(NamedTuple):
    """A slot of a witness that holds words."""

    name: str
    frame: str
    links: list[int]


class _Word(NamedTuple):
    key: str
    role: int
    at: int  # in the sentence, or -1 if it was assumed


class _Placed(NamedTuple):
    """A value that was said, with the words on its left and right in both sentences."""

    value: Value
    first: int
    after: int
    is_number: bool
    said: tuple[_Word | None, _Word | None]
    meant: tuple[_Word | None, _Word | None]

    def keeps(self, side: int) -> bool:
        said, meant = self.said[side], self.meant[side]
        return bool(said and meant and (said.key == meant.key or said.at == meant.at))


def values_of(witness: Witness) -> list[Value]:
    found, frames = dict[tuple[int, int], Value](), list(witness.result.frames)
    for frame in frames:
        for slot in frame.slots:
            if isinstance(slot.value, Frame):
                frames.append(slot.value)
            elif slot.span and (links := witness.links_in(slot.span)):
                found.setdefault(slot.span, Value(slot.name, frame.type, links))
    return [found[span] for span in sorted(found)]


def _placed(lattice: InputLattice, witness: Witness, values: Sequence[Value]) -> list[_Placed]:
    sentence, links = lattice.sentence, witness.links
    owned = {at for value in values for at in value.links}
    said: list[_Word | None] = list(map(_Word, lattice.keys, sentence.roles, itertools.count()))
    meant: list[_Word | None] = []
    for at, link in enumerate(links):
        if at in owned:
            said[link.first : link.after] = [None] * (link.after - link.first)
            meant.append(None)
        elif link.assumed:
            meant.append(_Word(folded(link.assumed.text), link.assumed.role, -1))
        else:
            meant.append(_Word(lattice.keys[link.first], sentence.roles[link.first], link.first))

    def nearest(words: Sequence[_Word | None]) -> _Word | None:
        passed = (x for x in words if not x or x.role != lexicon.FUNCTION)
        return next((x for x in passed if not x or x.at < 0 or not sentence.fillers[x.at]), None)

    placed = []
    for value in values:
        low, high = value.links[0], value.links[-1]
        if not any(links[at].assumed for at in value.links):
            first, after = links[low].first, links[high].after
            in_sentence = nearest(said[:first][::-1]), nearest(said[after:])
            in_witness = nearest(meant[:low][::-1]), nearest(meant[high + 1 :])
            is_number = lexicon.NUMBER in sentence.roles[first:after]
            placed.append(_Placed(value, first, after, is_number, in_sentence, in_witness))
    return placed


def _is_cue(word: _Word, side: int, own: _Placed, other: _Placed, knows_links: bool) -> bool:
    if own.is_number and other.is_number:
        return word.role != lexicon.LIGHT
    if knows_links:
        return side == 0 and word.role in (lexicon.LINK, lexicon.PROTECTED, lexicon.NEGATION)
    return len(word.key) <= lexicon.SHORT


def _is_crossed(own: _Placed, other: _Placed, verb: int, knows_links: bool) -> bool:
    """Whether a cue of this value has gone to the other, or two bare numbers changed places.

    The word `verb` begins both sentences, and so is the cue of no value.
    """
    for side, word in enumerate(own.said):
        theirs = other.meant[side]
        if (
            word
            and theirs
            and word.key == theirs.key
            and not (own.keeps(side) or other.keeps(side))
        ):
            if word.at != verb and _is_cue(word, side, own, other, knows_links):
                return True
    is_swapped = own.first < other.first and own.value.links > other.value.links
    is_cued = any(x.keeps(side) for x in (own, other) for side in (0, 1))
    return own.is_number and other.is_number and is_swapped and not is_cued


def _interleaved(witness: Witness, values: Sequence[Value]) -> bool:
    """Whether a value was said among the words of a frame that it is not in."""
    for symbol, start, end, _ in witness.tape:
        if symbol.kind is Kind.FRAME:
            inside = witness.links_in((start, end))
            own = [witness.links[at].first for at in inside if not witness.links[at].assumed]
            others = (witness.links[x.links[0]] for x in values if x.links[0] not in inside)
            if own and any(min(own) < x.first < max(own) for x in others):
                return True
    return False


def role_charges(
    lattice: InputLattice, witness: Witness, values: Sequence[Value], status: Sequence[int]
) -> Iterator[Charge]:
    sentence, editor, links = lattice.sentence, lattice.editor, witness.links
    kept = [at for at, own in enumerate(status) if own != EXTRA or not sentence.fillers[at]]
    if kept == [at for x in links for at in range(x.first, x.after)] and not any(
        x.assumed for x in links
    ):
        return
    pack, placed = editor.vocabulary.pack, _placed(lattice, witness, values)
    is_moved = any(
        x.first > y.first for x, y in itertools.pairwise(x for x in links if not x.assumed)
    )
    if is_moved and _interleaved(witness, values):
        yield Charge(signals.CROSSED)
    verb = (
        links[0].first
        if links[0].first == kept[0] and sentence.roles[kept[0]] != lexicon.LINK
        else -1
    )
    for own in placed:
        name, (said, meant) = own.value.name, (own.said[0], own.meant[0])
        span = sentence.span(own.first, own.after)
        others = (x for x in placed if x.value.name != name)
        is_crossed = any(_is_crossed(own, other, verb, bool(pack.links)) for other in others)
        is_dropped = said and said.role == lexicon.LINK and status[said.at] == EXTRA
        is_assumed = meant and meant.role == lexicon.LINK and meant.at < 0
        if said and is_dropped and not own.keeps(0):
            slots = editor.script.cues.get(own.value.frame, {}).get(said.key, [name])
            is_crossed |= name not in slots
            if meant and is_assumed:
                is_crossed |= own.is_number  # "in 10" is not "at 10"
                is_crossed |= any(
                    {said.key, meant.key} == set(map(folded, x)) for x in pack.contrasts
                )
                yield Charge(signals.RELINKED, 1.0, sentence.span(said.at, own.after), name)
        if is_assumed and not (own.is_number or links[0].assumed) and own.first < links[0].first:
            is_crossed = True  # before the verb, and with no link: it may be who is spoken to
        if is_crossed:
            yield Charge(signals.CROSSED, 1.0, span, name)
