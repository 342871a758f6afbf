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
from slu.offscript.thesaurus import Part
from slu.offscript.vocabulary import EditKind
from slu.offscript.witness import Link, Witness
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


def _interleaved(lattice: InputLattice, witness: Witness, values: Sequence[Value]) -> bool:
    """Whether a value or a link was said among the words of a frame that it is not in."""
    links, roles = witness.links, lattice.sentence.roles
    said = {at for at, x in enumerate(links) if not x.assumed}
    marked = {at for at in said if roles[links[at].first] == lexicon.LINK}
    marked |= {value.links[0] for value in values} & said
    for symbol, start, end, _ in witness.tape:
        inside = said.intersection(
            witness.links_in((start, end)) if symbol.kind is Kind.FRAME else ()
        )
        own = [links[at].first for at in inside]
        if own and any(min(own) < links[at].first < max(own) for at in marked - inside):
            return True
    return False


def _is_inflected(lattice: InputLattice, link: Link) -> bool:
    thesaurus = lattice.editor.vocabulary.thesaurus
    form = " ".join(lattice.keys[link.first : link.after])
    is_edited = link.edit is not None and link.edit.kind is EditKind.INFLECTION
    return thesaurus.is_inflected(form) and (is_edited or thesaurus.part(form) is Part.ACTION)


def _is_no_command(lattice: InputLattice, opener: Link, first: int) -> bool:
    """Whether the witness's verb was said as a report, or behind an article: "the open door"."""
    sentence, vocabulary = lattice.sentence, lattice.editor.vocabulary
    if opener.assumed or sentence.roles[opener.first] != lexicon.CONTENT:
        return False
    is_last = vocabulary.pack.verb_last and all(sentence.fillers[opener.after :])
    is_described = first < opener.first and sentence.roles[first] == lexicon.FUNCTION
    is_verb = vocabulary.part(lattice.keys[opener.first]) is Part.ACTION
    is_report = first < opener.first and vocabulary.reports(sentence, opener.first)
    return is_verb and (is_report or (is_described and not is_last))


class _Roles(NamedTuple):
    """The values of one witness."""

    lattice: InputLattice
    witness: Witness
    placed: list[_Placed]
    status: Sequence[int]

    def is_link(self, word: _Word) -> bool:
        return word.role == lexicon.LINK or word.key in self.lattice.editor.vocabulary.prepositions

    def is_moved(self, own: _Placed) -> bool:
        said = ((at, x) for at, x in enumerate(self.witness.links) if not x.assumed)
        return any((at < own.value.links[0]) != (x.first < own.first) for at, x in said)

    def is_guessed(self, own: _Placed) -> bool:
        """Whether it could fill another slot, and only an edit says that it fills this one."""
        meant = own.meant[0]
        if own.keeps(0) or (own.is_number and own.keeps(1)):
            return False
        if not ((meant and meant.at < 0 and self.is_link(meant)) or self.is_moved(own)):
            return False
        alike = (
            x.content for x in self.lattice.mentions if (x.first, x.after) == (own.first, own.after)
        )
        return any(x.name != own.value.name and own.value.frame in x.types for x in alike)

    def is_subject(self, own: _Placed) -> bool:
        """Whether it stands before the verb with no link: "Anna pays", "Maria, send"."""
        verb = self.witness.links[0]
        if own.is_number or verb.assumed or not own.first < verb.first:
            return False
        is_last = max(self.status[verb.after :], default=EXTRA) == EXTRA
        if is_last and self.lattice.editor.vocabulary.pack.verb_last:
            return False
        is_verb = self.lattice.sentence.roles[verb.first] in (lexicon.CONTENT, lexicon.LIGHT)
        is_value = any(x.value.links[0] == 0 for x in self.placed)
        is_linked = own.keeps(0) or bool(own.said[0] and own.said[0].role == lexicon.LINK)
        return is_verb and not is_linked and not is_value

    def is_restart(self, own: _Placed) -> bool:
        """Whether a slot comes again after a hesitation, with no link, as in a correction."""
        sentence, meant = self.lattice.sentence, own.meant[0]
        is_again = any(x.value.name == own.value.name and x.first < own.first for x in self.placed)
        return bool(is_again and meant and meant.at < 0 and sentence.fillers[own.first - 1])

    def has_foreign_link(self, own: _Placed) -> bool:
        """Whether its link was dropped, and would have given it another role."""
        (said, meant), editor = (own.said[0], own.meant[0]), self.lattice.editor
        if not said or not self.is_link(said) or self.status[said.at] != EXTRA or own.keeps(0):
            return False
        slots = editor.script.cues.get(own.value.frame, {}).get(said.key, [])
        pair, contrasts = {said.key, meant and meant.key}, editor.vocabulary.pack.contrasts
        if any(pair == set(map(folded, x)) for x in contrasts):
            return True
        return bool(slots or own.is_number) and own.value.name not in slots  # "in 10", "at 10"


def role_charges(
    lattice: InputLattice, witness: Witness, values: Sequence[Value], status: Sequence[int]
) -> Iterator[Charge]:
    sentence, links = lattice.sentence, witness.links
    kept = [at for at, own in enumerate(status) if own != EXTRA or not sentence.fillers[at]]
    order = [at for x in links for at in range(x.first, x.after)]
    if kept == order and not any(x.assumed for x in links):
        return
    if order != sorted(order) and _interleaved(lattice, witness, values):
        yield Charge(signals.CROSSED)
    opener = links[0]
    is_late = (
        opener.edit and opener.edit.kind is not EditKind.SPELLING and opener.first > min(order)
    )
    if is_late and _is_inflected(lattice, opener):
        yield Charge(signals.CROSSED, 1.0, sentence.span(opener.first, opener.after))  # "it opens"
    if _is_no_command(lattice, opener, kept[0]):
        yield Charge(signals.CROSSED, 1.0, sentence.span(opener.first, opener.after))
    roles = _Roles(lattice, witness, _placed(lattice, witness, values), status)
    verb = kept[0] if opener.first == kept[0] and sentence.roles[kept[0]] != lexicon.LINK else -1
    knows_links = bool(lattice.editor.vocabulary.pack.links)
    for own in roles.placed:
        name, said, meant = own.value.name, own.said[0], own.meant[0]
        others = (x for x in roles.placed if x.value.name != name)
        tests = (roles.has_foreign_link, roles.is_subject, roles.is_restart, roles.is_guessed)
        if any(_is_crossed(own, x, verb, knows_links) for x in others) or any(
            x(own) for x in tests
        ):
            yield Charge(signals.CROSSED, 1.0, sentence.span(own.first, own.after), name)
        elif said and meant and said.role == meant.role == lexicon.LINK and not own.keeps(0):
            yield Charge(signals.RELINKED, 1.0, sentence.span(said.at, own.after), name)
