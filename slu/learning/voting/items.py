"""Meaning items (Feng and Hovy): frames flattened to slots with the path above them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from slu.frames.frame import Frame, Scalar, Slot

SlotPath = tuple[tuple[str, int], ...]  # slot names, each with how many of that name come before it


class Item(NamedTuple):
    """A value, or the type of a frame. A sentence's own frames are in slots named ""."""

    place: SlotPath
    value: Scalar
    is_type: bool = False


def flatten(frames: Sequence[Frame]) -> list[Item]:
    return _flatten([Slot("", frame) for frame in frames], ())


def _flatten(slots: Sequence[Slot], above: SlotPath) -> list[Item]:
    items, before = [], Counter[str]()
    for slot in slots:
        place = (*above, (slot.name, before[slot.name]))
        before[slot.name] += 1
        if isinstance(slot.value, Frame):
            items += [Item(place, slot.value.type, True), *_flatten(slot.value.slots, place)]
        else:
            items.append(Item(place, slot.value))
    return items


def restore(items: Iterable[Item]) -> list[Frame]:
    """The frames of these items. A place takes its first; one with no frame above is dropped."""
    root = Frame("", [])
    filled: dict[SlotPath, Scalar | Frame] = {(): root}
    for place, value, is_type in sorted(items, key=lambda item: len(item.place)):
        above = filled.get(place[:-1])
        if place not in filled and isinstance(above, Frame):
            filled[place] = Frame(str(value), []) if is_type else value
            above.slots.append(Slot(place[-1][0], filled[place]))
    return [slot.value for slot in root.slots if isinstance(slot.value, Frame)]


def slot_value_form(frames: Sequence[Frame]) -> str:
    """Frames as the paper prints them: `(<i> ^mood interrogative ^sem <t0>)`, one to a line."""
    queue = [("<i>" if len(frames) == 1 else f"<i{n}>", frame) for n, frame in enumerate(frames)]
    lines = []
    for name, frame in queue:
        pairs = [] if name == f"<{frame.type}>" else [f"^type {frame.type}"]
        for slot in frame.slots:
            value = slot.value
            if isinstance(value, Frame):
                queue.append((f"<t{len(queue) - len(frames)}>", value))
                value = queue[-1][0]
            pairs.append(f"^{slot.name} {value}")
        lines.append(f"({' '.join([name, *pairs])})")
    return "\n".join(lines)
