"""A sentence and a witness of the grammar's, aligned."""

from typing import NamedTuple

import numpy as np

from slu.frames.records import frame_types
from slu.frames.tape import Kind
from slu.learning.units import fixed_of
from slu.offscript import lexicon
from slu.offscript.accounting import CARRIER, EXTRA, OPTIONAL, VALUE
from slu.offscript.features import intent_key
from slu.offscript.lattice import InputLattice
from slu.offscript.roles import Value, values_of
from slu.offscript.witness import Link, Witness


class Pair(NamedTuple):
    lattice: InputLattice
    witness: Witness
    values: list[Value]
    status: list[int]  # of each word
    types: set[str]
    intents: np.ndarray  # of its frames, without the slots that the context filled
    excused: list[int]  # the status of each word, with OPTIONAL where `harmless.py` says so

    def is_next(self, left: Link, right: Link) -> bool:
        """Whether both were said, one after the other but for fillers."""
        between = self.lattice.sentence.fillers[left.after : right.first]
        return not (left.assumed or right.assumed) and left.after <= right.first and all(between)

    def is_number(self, value: Value) -> bool:
        links, roles = (self.witness.links[at] for at in value.links), self.lattice.sentence.roles
        return any(lexicon.NUMBER in roles[x.first : x.after] for x in links)

    def is_particle(self, at: int) -> bool:
        """Whether a word is excused as one, though it could be a number: German "ein"."""
        particles = self.lattice.editor.vocabulary.particles
        return self.excused[at] == OPTIONAL and self.lattice.keys[at] in particles

    def dropped_verbs(self) -> int:
        """The number of light verbs that the witness lacks."""
        pairs = zip(self.lattice.sentence.roles, self.excused, strict=True)
        return sum(pair == (lexicon.LIGHT, EXTRA) for pair in pairs)

    def role(self, link: Link) -> int:
        return link.assumed.role if link.assumed else self.lattice.sentence.roles[link.first]

    def value_after(self, at: int) -> Value | None:
        """The one that follows a word of the witness, past any articles."""
        value, links = next((x for x in self.values if x.links[0] > at), None), self.witness.links
        between = links[at + 1 : value.links[0]] if value else ()
        return value if all(self.role(x) == lexicon.FUNCTION for x in between) else None

    def is_asked(self) -> bool:
        """Whether the grammar has questions that mean this."""
        return set(self.intents.tolist()).issubset(self.lattice.editor.script.asked)

    def read(self, link: Link) -> str:
        """The keys of the witness's words."""
        if link.assumed:
            return link.assumed.text
        return link.edit.read if link.edit else " ".join(self.lattice.keys[link.first : link.after])


def _intents(witness: Witness) -> np.ndarray:
    filled = {x.name for x, *_ in witness.tape if x.kind is Kind.FROM_CONTEXT}
    keys = [
        intent_key(frame.type, fixed_of(x for x in frame.slots if x.name not in filled))
        for frame in witness.result.frames
    ]
    has_units = any(x.kind is Kind.UNIT and not depth for x, _, _, depth in witness.tape)
    return np.array([0] if has_units or not keys else keys, np.int64)


def pair_of(lattice: InputLattice, witness: Witness) -> Pair:
    values, status = values_of(witness), [EXTRA] * len(lattice.keys)
    in_values = {at for value in values for at in value.links}
    for at, (first, after, *_) in enumerate(witness.links):
        status[first:after] = [VALUE if at in in_values else CARRIER] * (after - first)
    types = {"", *frame_types(witness.result.frames)}
    return Pair(lattice, witness, values, status, types, _intents(witness), status)
