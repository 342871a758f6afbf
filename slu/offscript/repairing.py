"""The grammar's reading of a sentence through the cheapest edits."""

from collections.abc import Collection, Sequence

import numpy as np

from fst import composition
from fst.jit import kernel
from slu.frames.frame import Context, Frame, Repair, Result, show_frames
from slu.frames.records import nested_slots
from slu.frames.tape import Kind
from slu.grammar.conditions import UnmetError
from slu.grammar.lattice import Edits, lattice_of
from slu.grammar.matcher import Matcher, same_frames, split
from slu.grammar.readings import readings
from slu.grammar.syntax import EDIT_UNIT
from slu.learning.confidence import probability
from slu.offscript.edits import FILLER, UNKNOWN, Edit, packed
from slu.offscript.hearing import Heard
from slu.text.normalization import normalize

START = 4.0  # the log odds of a reading with no edits
STRANGE = 11.0  # what they lose for each unit of `Heard.strangeness`
AMBIGUOUS = 0.3  # the confidence of a reading that another ties with
_KEEP = 6


@kernel
def _search(
    network: composition.Network,
    kinds: np.ndarray,
    pieces: np.ndarray,
    edits: Edits,
    second: float,
    bound: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    return readings(network, kinds, lattice_of(pieces, edits, second), _KEEP, bound)


def repair_of(edit: Edit, heard: Heard) -> Repair:
    start = heard.words[edit.first].start
    end = heard.span(edit.first, edit.after)[1] if edit.first < edit.after else start
    return Repair(heard.text[start:end], edit.read, (start, end))


def repaired(
    matcher: Matcher,
    network: composition.Network,
    heard: Heard,
    edits: Sequence[Edit],
    context: Context,
) -> Result | None:
    """The best reading that stands, with a reason if it is in doubt."""
    if not any(edit.cost >= FILLER for edit in edits):
        return None
    edits, text = sorted(edits), heard.text
    allowance = 1 + len(heard.words) / 12  # a long sentence can bear more edits
    bound, second = START * allowance * EDIT_UNIT, matcher.costs[1]
    rows, _, labels, _ = _search(
        network, matcher.kinds, normalize(text), packed(edits, heard), second, bound
    )
    best: tuple[Result, list[Edit], float] | None = None
    for notes, tape in split(rows.tolist()):
        every = [edits[note[1]] for note in notes]
        made = [edit for edit in every if edit.cost >= FILLER]
        cost = sum(edit.cost for edit in made)
        if best and cost > best[2]:
            break
        skipped = [heard.span(edit.first, edit.after) for edit in every if not edit.read]
        try:
            result = matcher.result(text, tape, labels, skipped, context)
        except UnmetError:
            continue
        if best and made != best[1] and not same_frames(result.frames, best[0].frames):
            best[0].confidence = min(best[0].confidence, AMBIGUOUS)
            best[0].reason = f"it could also mean {show_frames(result.frames)}"
            break
        if best is None:
            values = sum(
                bool(x.span) and not isinstance(x.value, Frame)
                for _, x in nested_slots(result.frames)
            )
            unknown = [x.first for x in made if x.cost == UNKNOWN and not x.read]
            odds = (
                START
                - cost / allowance
                - STRANGE * sum(heard.strangeness(at, values) for at in unknown)
            )
            result.confidence, result.source = probability(odds), "repaired"
            result.repairs = [repair_of(edit, heard) for edit in made if edit.read] or None
            result.reason = (
                f'"{heard.typed(unknown[0])}" is unknown'
                if unknown
                else "it needs too many repairs"
            )
            if any(matcher.symbols[row[0]].kind is Kind.EXACT_ONLY for row in tape):
                result.confidence = 0.0
            best = result, made, cost
    return best[0] if best else None


def doubt_in_text(
    result: Result, free: Collection[str], heard: Heard, denials: Collection[str]
) -> str | None:
    """Why the free text of a reading, in the slots named `free`, may hold the wrong words."""
    for start, end in (x.span for _, x in nested_slots(result.frames) if x.span and x.name in free):
        inside = [at for at, word in enumerate(heard.words) if start <= word.start < end]
        if denial := next(
            (heard.typed(at) for at in inside if heard.words[at].key in denials), None
        ):
            return f'"{denial}" may change the meaning'
        after = next((word.start for word in heard.words if word.start >= end), None)
        if any(repair.span[0] in (start, after) for repair in result.repairs or ()):
            return "it is not clear where the free text begins and ends"
    return None
