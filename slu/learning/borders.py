"""Where one frame's words end and the next one's begin, which records do not say."""

import math
from collections import Counter

from slu.frames.frame import Record, Span
from slu.text.words import words_of

Placed = tuple[Record, list[Span | None]]  # a record, and where the slots of each frame are


def with_borders(placed: list[Placed]) -> list[Placed]:
    """Stretch each frame back over the words that open frames of its type.

    What opens and closes a type is counted at the two ends of every sentence, where it is certain.
    """
    if all(len(places) < 2 for _, places in placed):
        return placed
    opening, closing = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for record, places in placed:
        if frames := _in_order(record, places):
            words = words_of(record.text)
            opening.update((frames[0][1], x.key) for x in words if x.end <= frames[0][0][0])
            closing.update((frames[-1][1], x.key) for x in words if x.start >= frames[-1][0][1])
    for record, places in placed:
        frames = _in_order(record, places)
        for (before, first, _), (place, second, index) in zip(frames, frames[1:], strict=False):
            gap = [x for x in words_of(record.text) if before[1] <= x.start < place[0]]
            best = total = 0.0
            for word in reversed(gap):
                total += math.log(
                    (opening[second, word.key] + 0.5) / (closing[first, word.key] + 0.6)
                )
                if total > best:
                    best, places[index] = total, (word.start, place[1])
    return placed


def _in_order(record: Record, places: list[Span | None]) -> list[tuple[Span, str, int]]:
    """The place, the type and the index of each frame, if all have a place."""
    frames = zip(record.frames or (), places, strict=True)
    return (
        sorted((x, frame.type, at) for at, (frame, x) in enumerate(frames) if x)
        if all(places)
        else []
    )
