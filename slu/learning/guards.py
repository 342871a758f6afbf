"""Negations that a learned model has never seen with a frame type, and so would read past."""

import functools
from collections.abc import Iterable, Mapping, Sequence

from slu.frames.frame import Frame, Record, Result
from slu.frames.records import nested_slots
from slu.text.languages import language
from slu.text.words import Word, distinct_words, typed_word, words_of

_DOUBT = 0.45  # what is left of the confidence: below the default threshold, in the same order


def _outside_values(text: str, frames: Sequence[Frame]) -> list[Word]:
    slots = (slot for _, slot in nested_slots(frames))
    spans = [slot.span for slot in slots if slot.span and not isinstance(slot.value, Frame)]
    return [w for w in words_of(text) if not any(low <= w.start < high for low, high in spans)]


@functools.cache
def denials(code: str) -> frozenset[str]:
    """A language's words of negation and exception."""
    protected = language(code).protected
    phrases = [*protected.get("negation", ()), *protected.get("exception", ())]
    return distinct_words([phrase for phrase in phrases if phrase.isalpha()])


def learn_guards(records: Iterable[Record], code: str) -> dict[str, list[str]]:
    """Each of those words, with the types that had it outside their values."""
    types: dict[str, set[str]] = {word: set() for word in sorted(denials(code))}
    for record in records:
        if record.frames and not distinct_words([record.text]).isdisjoint(types):
            for word in _outside_values(record.text, record.frames):
                if word.key in types:
                    types[word.key].update(frame.type for frame in record.frames)
    return {word: sorted(seen) for word, seen in types.items()}


def guard(result: Result, guards: Mapping[str, Sequence[str]]) -> None:
    """Lower the confidence of a reading that passes over such a word."""
    for word in _outside_values(result.text, result.frames):
        if word.key in guards and not any(x.type in guards[word.key] for x in result.frames):
            result.confidence = round(result.confidence * _DOUBT, 4)
            result.reason = f'"{typed_word(result.text, word.start)}" may change the meaning'
            return
