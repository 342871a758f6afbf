"""Whether a witness shows a phrase that it lacks to be harmless; see `excuses.py`."""

import itertools

from slu.frames.tape import Kind
from slu.offscript import lexicon
from slu.offscript.accounting import CARRIER, EXTRA, OPTIONAL, VALUE
from slu.offscript.excuses import Excuse, Excused
from slu.offscript.pair import Pair
from slu.offscript.thesaurus import Part
from slu.offscript.witness import said_span


def _is_filled(pair: Pair) -> bool:
    spoken = {value.name for value in pair.values}
    return any(x.kind is Kind.FROM_CONTEXT and x.name not in spoken for x, *_ in pair.witness.tape)


def _sets_number(pair: Pair) -> bool:
    """A light verb is its only one, and the word before its one number was said there."""
    links, vocabulary = pair.witness.links, pair.lattice.editor.vocabulary
    numbers = [x.links[0] for x in pair.values if pair.is_number(x)]
    if len(numbers) != 1 or not numbers[0]:
        return False
    words = [pair.read(x) for at, x in enumerate(links) if at != numbers[0] - 1]
    verbs = {x for x in words if x in vocabulary.light or vocabulary.part(x) is Part.ACTION}
    is_cued = pair.is_next(links[numbers[0] - 1], links[numbers[0]])
    is_cued &= pair.lattice.sentence.roles[links[numbers[0] - 1].first] != lexicon.CONTENT
    return is_cued and bool(verbs) and verbs <= vocabulary.light


def _is_between_frames(pair: Pair, own: Excused) -> bool:
    place, tape = pair.lattice.sentence.span(own.first, own.after)[0], pair.witness.tape
    frames = [(start, end) for x, start, end, depth in tape if x.kind is Kind.FRAME and not depth]
    spans = filter(None, (said_span(pair.lattice, pair.witness, span) for span in frames))
    return any(before[1] <= place <= after[0] for before, after in itertools.pairwise(spans))


def _is_read_next(pair: Pair, own: Excused) -> bool:
    """Whether the witness has the next word of substance."""
    words = range(own.after, len(pair.status))
    rest = (pair.status[at] for at in words if not pair.lattice.sentence.is_slight(at))
    return next(rest, EXTRA) >= CARRIER


def _is_relinked(pair: Pair, own: Excused) -> bool:
    """`roles.py` judges whether the two give the value the same role."""
    links, roles = pair.witness.links, pair.lattice.sentence.roles
    for at, link in enumerate(links):
        if link.assumed and link.assumed.role == lexicon.LINK and (value := pair.value_after(at)):
            first = links[value.links[0]].first
            if own.after <= first and set(roles[own.after : first]) <= {lexicon.FUNCTION}:
                return not pair.is_number(value)
    return False


def _is_harmless(pair: Pair, own: Excused) -> bool:
    status, links = pair.status[own.first : own.after], pair.witness.links
    match own.excuse:
        case Excuse.OPTIONAL:
            return max(status) < CARRIER and not pair.types.isdisjoint(own.fitting)
        case Excuse.ASKING:
            return pair.is_asked()
        case Excuse.FACT:
            words = (word for x in links for word in pair.read(x).split())
            return pair.is_asked() and not pair.lattice.editor.excuses.neutral.isdisjoint(words)
        case Excuse.REPEATED:
            said = (x for x in links if not x.assumed and pair.status[x.first] == CARRIER)
            return any(pair.read(x) in own.fitting for x in said)
        case Excuse.PREPOSITION:
            return _is_relinked(pair, own)
        case Excuse.SEQUENCE:
            return _is_between_frames(pair, own)
        case Excuse.HERE:
            return _is_filled(pair) and VALUE not in status
        case Excuse.WHOLE if _is_filled(pair):
            return any(x.excuse is Excuse.HERE for x in pair.lattice.excused)
        case Excuse.WHOLE:  # but "all the hall lights" are not the one "hall light"
            is_edited = any(links[at].edit for x in pair.values for at in x.links)
            is_named = not is_edited and not all(map(pair.is_number, pair.values))
            return is_named and _is_read_next(pair, own)
        case Excuse.DEGREE:
            return _sets_number(pair)
        case Excuse.HEDGE:
            is_moved = not pair.lattice.editor.excuses.degrees.isdisjoint(map(pair.read, links))
            return is_moved and not any(pair.is_number(x) for x in pair.values)
        case Excuse.PARTNER:
            return any(
                x.first <= own.partner < x.after and pair.read(x) in own.fitting for x in links
            )


def with_excuses(pair: Pair) -> Pair:
    status = list(pair.status)
    for own in pair.lattice.excused:
        if min(status[own.first : own.after]) < OPTIONAL and _is_harmless(pair, own):
            for at in range(own.first, own.after):
                status[at] = max(status[at], OPTIONAL)
    return pair._replace(excused=status)
