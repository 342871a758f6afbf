"""A learned reading's slots, moved onto the grammar's own values where they nearly fit."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from slu.frames.tape import Kind
from slu.learning.trees import Constituent
from slu.offscript.hearing import Heard, Role
from slu.offscript.mentions import Mention


def cued(frame: Constituent, heard: Heard) -> Iterator[tuple[str, Constituent]]:
    """Each slot that follows a word of the frame's, with that word's stem. Articles are passed."""
    stem = None
    for item in frame.items:
        if isinstance(item, Constituent):
            yield from [(stem, item)] if stem else []
            stem = None
        elif heard.roles[item] is not Role.FUNCTION:
            stem = heard.stems[item]


def snap(
    root: Constituent,
    heard: Heard,
    mentions: Sequence[Mention],
    cues: Mapping[str, Collection[tuple[str, str]]],
    open_slots: Collection[str],
) -> None:
    """A slot that holds no value of the grammar's takes a name or an extent that gives one.

    Failing that, its words become the frame's own, unless an unknown one may be a new value.
    Words that could fill several slots go to the one that the word before them leads up to.
    """
    for frame in [node for node in root.walk() if node.step.kind is Kind.FRAME]:
        own = [x for x in mentions if frame.step.name in x.content.types]
        for slot in frame.children:
            if slot.step.kind is Kind.SLOT and slot.words and slot.step.name not in open_slots:
                _snap(frame, slot, heard, own)
        known = cues.get(frame.step.name, ())
        for stem, slot in cued(frame, heard):
            if slot.words and (stem, slot.step.name) not in known:
                same = (x for x in own if (x.first, x.after) == (slot.words[0], slot.words[-1] + 1))
                names = {x.content.name for x in same if (stem, x.content.name) in known}
                if len(names) == 1:
                    slot.step = slot.step._replace(name=names.pop())


def _snap(frame: Constituent, slot: Constituent, heard: Heard, mentions: Sequence[Mention]) -> None:
    words, name = set(slot.words), slot.step.name
    over = [
        (x, set(range(x.first, x.after)))
        for x in mentions
        if x.first <= max(words) and min(words) < x.after
    ]
    if any(own == words and x.content.name == name for x, own in over):
        return
    free = words | set(frame.words)
    resized = [own for x, own in over if x.content.name == name and own <= free]
    renamed = {x.content.name for x, own in over if own == words}
    if len(renamed) == 1:
        slot.step = slot.step._replace(name=renamed.pop())
        return
    if not resized and any(heard.roles[at] is Role.UNKNOWN for at in words):
        return
    kept = max(resized, key=len, default=set())
    slot.items = [*sorted(kept)]
    others = [child for child in frame.children if child.items]
    frame.items = sorted([*(free - kept), *others], key=_first_word)


def _first_word(item: int | Constituent) -> int:
    return item if isinstance(item, int) else _first_word(item.items[0])
