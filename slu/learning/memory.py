"""Training sentences that the learned model alone would get wrong, kept so that they are right."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from slu.frames.frame import Context, Entry, Frame, Record, Result, Slot
from slu.frames.records import as_entries, nested_slots
from slu.learning.units import token_range
from slu.text import tokenizer
from slu.text.words import folded


class Remembered(Struct, frozen=True):
    text: str
    frames: list[Frame]
    context: dict[str, Any]  # what the caller's must hold
    entries: dict[str, list[str]]  # what the run-time lists must hold


def remembered(record: Record) -> Remembered:
    """A sentence depends on the context that filled its slots, and on the entries that it names."""
    frames = record.frames or []
    unspoken = [slot.value for _, slot in nested_slots(frames) if not slot.span]
    context = {key: value for key, value in (record.context or {}).items() if value in unspoken}
    said = f" {folded(record.text)} " if frames else ""
    entries = {
        name: [entry.text for entry in entries if f" {folded(entry.text)} " in said]
        for name, entries in as_entries(record.lists or {}).items()
    }
    return Remembered(record.text, frames, context, {k: v for k, v in entries.items() if v})


class Memory:
    """Finds a sentence by its words, whatever their case and punctuation. The last label wins."""

    def __init__(self, sentences: Sequence[Remembered]) -> None:
        self.by_key: dict[int, list[Remembered]] = {}
        keys = tokenizer.sentence_keys([sentence.text for sentence in sentences])
        for key, sentence in zip(keys, sentences, strict=True):
            self.by_key.setdefault(key, []).insert(0, sentence)

    def recall(
        self, key: int, text: str, context: Context, lists: Mapping[str, Sequence[Entry]]
    ) -> Result | None:
        for known in self.by_key.get(key, ()):
            if any(context.get(name) != value for name, value in known.context.items()):
                continue
            if all(
                set(texts) <= {entry.text for entry in lists.get(name, ())}
                for name, texts in known.entries.items()
            ):
                reason = None if known.frames else "this sentence was marked as out of scope"
                return Result(text, _moved(known, text), 1.0, "corrected", reason)
        return None


def _moved(known: Remembered, text: str) -> list[Frame]:
    """New frames, whose spans index this spelling of the sentence."""
    old, new = tokenizer.spans([known.text, text])
    starts, ends = [span[0] for span in old], [span[1] for span in old]

    def slot(source: Slot) -> Slot:
        value = frame(source.value) if isinstance(source.value, Frame) else source.value
        if not source.span or text == known.text:
            return Slot(source.name, value, source.span)
        low, high = token_range(source.span, starts, ends)
        span = (new[low][0], new[high - 1][1]) if low < high <= len(new) else None
        if span and value == known.text[slice(*source.span)]:
            value = text[slice(*span)]
        return Slot(source.name, value, span)

    def frame(source: Frame) -> Frame:
        return Frame(source.type, [slot(inner) for inner in source.slots])

    return [frame(source) for source in known.frames]
