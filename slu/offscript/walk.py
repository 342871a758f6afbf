"""One step of the search for a witness: the grammar's FST follows one word, letter by letter."""

from typing import NamedTuple

import numpy as np

from fst import composition
from fst.composition import ANY, CALL, SEPARATOR, Lattice, Network, first_arc
from fst.jit import inner, wide
from fst.packed import EPSILON
from fst.table import mix
from slu.frames.tape import Kind
from slu.grammar import alphabet

# Columns of a place. BRACKETS are the open ones, two bits each. SLOT numbers the name of the slot
# whose words are being read, and is 0 elsewhere. NOTE is that of the lattice's last edge with one.
STATE, RETURN, BRACKETS, SLOT, MEANING, NODE, NOTE, EVENTS = range(8)
COLUMNS = 8

# Events of a step: it read free text, a value, or the slot that was wanted; a bracket came after
# its last letter; an outermost frame closed.
READ_TEXT, READ_VALUE, READ_WANTED, BRACKETED, FRAME_CLOSED = (1 << bit for bit in range(5))

NO_BRACKETS = 1
_OTHER, _IN_FRAME, _IN_SLOT, _OPAQUE = range(4)
_FRAME, _SLOT, _COMPUTED, _CLOSE = map(int, (Kind.FRAME, Kind.SLOT, Kind.COMPUTED, Kind.CLOSE))


class Output(NamedTuple):
    """By symbol of the grammar: its kind, and a number for its name or 0 if it is ruled out."""

    kinds: np.ndarray
    names: np.ndarray


class Track(NamedTuple):
    """A lattice to follow. A step ends at a node that `stops` gives a number."""

    lattice: Lattice
    offers: np.ndarray
    stops: np.ndarray


class Places(NamedTuple):
    """The places still to go on from, those where the step ended, and the work that is left."""

    stack: np.ndarray
    reached: np.ndarray
    budget: np.ndarray


@inner
def _write(output: Output, place: np.ndarray, label: int) -> bool:
    """Follow the brackets of the meaning tape. Returns False at a frame that is ruled out."""
    symbol = label - alphabet.SYMBOL
    if symbol < 0:
        return True
    place[MEANING] = mix(place[MEANING], label)
    if place[RETURN] >= 0 or symbol >= len(output.kinds) or output.kinds[symbol] > _CLOSE:
        return True
    kind, top = output.kinds[symbol], place[BRACKETS] & 3
    if kind == _CLOSE:
        place[BRACKETS] = max(place[BRACKETS] >> 2, NO_BRACKETS)
        if top == _IN_SLOT:
            place[SLOT], place[EVENTS] = 0, place[EVENTS] | BRACKETED
        elif top == _IN_FRAME and place[BRACKETS] == NO_BRACKETS:
            place[EVENTS] |= FRAME_CLOSED
        return True
    bracket = _IN_FRAME if kind == _FRAME else _IN_SLOT if kind == _SLOT else _OTHER
    bracket = _OPAQUE if top == _OPAQUE or kind == _COMPUTED else bracket
    place[BRACKETS] = (place[BRACKETS] << 2 | bracket) & (2**62 - 1)
    if bracket in (_IN_FRAME, _IN_SLOT):
        place[SLOT] = output.names[symbol] if bracket == _IN_SLOT else 0
        place[EVENTS] |= BRACKETED
    return bracket != _IN_FRAME or output.names[symbol] > 0


@inner
def _fork(
    network: Network, track: Track, places: Places, size: int, to: tuple[int, int, int]
) -> bool:
    """Copy the place at hand to the top of the stack, at this (state, return, node).

    Returns False if there is no space, or if the grammar cannot read on from there.
    """
    state, _, node = to
    if state < 0 or size == len(places.stack) - 1:
        return False
    is_done = track.stops[node] >= 0 and node != places.stack[-1, NODE]
    if not is_done and state < len(network.reads):
        if not network.reads[state] & track.offers[node]:
            return False
    for column in range(COLUMNS):
        places.stack[size, column] = places.stack[-1, column]
    places.stack[size, STATE], places.stack[size, RETURN], places.stack[size, NODE] = to
    return True


@inner
def _read_letter(place: np.ndarray, wanted: int, events: int) -> None:
    events |= (place[SLOT] > 0) * READ_VALUE | (place[SLOT] == wanted) * READ_WANTED
    place[EVENTS] = place[EVENTS] & ~BRACKETED | events


@inner
def walk(
    network: Network, output: Output, track: Track, places: Places, wanted: int, text_key: int
) -> int:
    """From `places.stack[0]` to the next stops. Returns how many places were reached.

    Free text reads only `text_key` or, if that is 0, all that was typed and not edited.
    """
    stack, edges, fixed_states = places.stack, track.lattice.edges, len(network.fixed.final)
    here, origin, size, count = stack[-1], stack[0, NODE], wide(1), 0
    while size and places.budget[0] > 0:
        size, places.budget[0] = size - 1, places.budget[0] - 1
        for column in range(COLUMNS):
            here[column] = stack[size, column]
        state, back, node = here[STATE], here[RETURN], here[NODE]
        if node != origin and track.stops[node] >= 0:
            if count < len(places.reached):
                for column in range(COLUMNS):
                    places.reached[count, column] = here[column]
                count += 1
            continue
        base = 0 if state < fixed_states else fixed_states
        machine = network.added if base else network.fixed
        arc, last = wide(machine.first[state - base]), wide(machine.first[state - base + 1])
        wildcard, is_break = -1, track.lattice.breaks[node]
        while arc < last and machine.ilabel[arc] <= EPSILON:
            label, to = machine.ilabel[arc], (base + machine.target[arc], back, node)
            if label <= CALL:
                to = (wide(network.entries[CALL - label]), to[0], node)
            if label == ANY:
                wildcard = base + machine.target[arc]
            elif (label == EPSILON or is_break) and _fork(network, track, places, size, to):
                size += _write(output, stack[size], wide(machine.olabel[arc]))
            arc += 1
        if back >= 0 and is_break and machine.final[state - base] < np.inf:
            size += _fork(network, track, places, size, (back, wide(-1), node))
        for edge in range(track.lattice.first[node], track.lattice.first[node + 1]):
            label, onward = (
                wide(edges[edge, composition.LABEL]),
                wide(edges[edge, composition.TARGET]),
            )
            note, before = edges[edge, composition.NOTE] or here[NOTE], size
            if label == EPSILON:
                size += _fork(network, track, places, size, (state, back, onward))
            is_text = label == text_key if text_key else label > SEPARATOR and not note
            if wildcard >= 0 and is_text:
                if _fork(network, track, places, size, (wildcard, back, onward)):
                    _read_letter(stack[size], wanted, wide(READ_TEXT))
                    size += 1
            match = first_arc(machine, arc, last, label)
            while match < last and machine.ilabel[match] == label:
                if _fork(
                    network, track, places, size, (base + machine.target[match], back, onward)
                ):
                    if label != SEPARATOR:
                        _read_letter(stack[size], wanted, wide(0))
                    size += 1
                match += 1
            for made in range(before, size):
                stack[made, NOTE] = note
    return count
