"""Spans for frames that have none: each value is matched to the words that gave it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace
from rapidfuzz import fuzz

from slu.frames.frame import Frame, Record, Slot, Span, comparable
from slu.frames.records import hull
from slu.learning.borders import Placed, with_borders
from slu.learning.values import is_number, number_words
from slu.text.words import Word, folded, words_of

WordRange = tuple[int, int]  # of words
Meaning = tuple[str, tuple[Any, ...]]  # a slot's name and comparable value
Known = Callable[[Record], Sequence[tuple[Meaning, Span]]]  # the values that a grammar finds

_BEAM = 24
_LONGEST = 3  # words that are tied to a value only by coming with it


class _Leaf(NamedTuple):
    """A slot with a plain value, or a frame with no slots to place it by."""

    meaning: Meaning
    value: Any
    owner: object
    frames: tuple[int, ...]  # the identities of the frames around it


class _Sentence(NamedTuple):
    record: Record
    words: list[Word]
    leaves: list[_Leaf]
    candidates: list[dict[WordRange, float]]

    def phrases(self, longest: int) -> Iterator[tuple[WordRange, str]]:
        for low in range(len(self.words)):
            for high in range(low + 1, min(low + longest, len(self.words)) + 1):
                yield (low, high), " ".join(word.key for word in self.words[low:high])


def _leaves(frame: Frame, above: tuple[int, ...], fixed: Collection[Meaning]) -> Iterator[_Leaf]:
    if not frame.slots:
        yield _Leaf(("", (frame.type,)), frame, frame, (*above, id(frame)))
    for slot in frame.slots:
        if isinstance(slot.value, Frame):
            yield from _leaves(slot.value, (*above, id(frame)), fixed)
        elif (meaning := (slot.name, comparable(slot.value))) not in fixed:
            yield _Leaf(meaning, slot.value, slot, (*above, id(frame)))


def _by_spelling(sentence: _Sentence, known: Known, language: str) -> None:
    found = known(sentence.record)
    for leaf, candidates in zip(sentence.leaves, sentence.candidates, strict=True):
        if isinstance(leaf.value, Frame | bool):
            continue
        wanted = folded(f"{leaf.value:g}" if is_number(leaf.value) else leaf.value)
        for place, phrase in sentence.phrases(len(words_of(str(leaf.value))) + 2):
            if phrase.replace(" ", "") == wanted.replace(" ", ""):
                candidates[place] = 1.0
            elif is_number(leaf.value):
                if number_words(language).get(phrase) == leaf.value:
                    candidates[place] = 1.0
            elif ratio := fuzz.ratio(phrase, wanted, score_cutoff=80):
                candidates[place] = 0.009 * ratio
        for meaning, (start, end) in found:
            inside = [at for at, word in enumerate(sentence.words) if start <= word.start < end]
            if meaning == leaf.meaning and inside:
                candidates[inside[0], inside[-1] + 1] = 1.1 + 0.1 * len(inside)


def _by_company(sentences: Sequence[_Sentence]) -> None:
    """Words that seldom come without a value may have given it, if its slot is one that is said."""
    alone, together = Counter[str](), Counter[tuple[str, Meaning]]()
    meanings, spelled, total = Counter[Meaning](), Counter[str](), Counter[str]()
    for sentence in sentences:
        phrases = {phrase for _, phrase in sentence.phrases(_LONGEST)}
        own = {leaf.meaning for leaf in sentence.leaves}
        alone.update(phrases)
        meanings.update(own)
        together.update((phrase, meaning) for phrase in phrases for meaning in own)
        for leaf, candidates in zip(sentence.leaves, sentence.candidates, strict=True):
            total[leaf.meaning[0]] += 1
            spelled[leaf.meaning[0]] += bool(candidates) or isinstance(leaf.value, Frame)
    for sentence in sentences:
        for leaf, candidates in zip(sentence.leaves, sentence.candidates, strict=True):
            if spelled[leaf.meaning[0]] < 0.3 * total[leaf.meaning[0]]:
                continue
            for place, phrase in sentence.phrases(_LONGEST):
                both = together[phrase, leaf.meaning]
                dice = 2 * both / (alone[phrase] + meanings[leaf.meaning])
                if both >= 2 and both >= 0.8 * alone[phrase] and dice >= 0.3:
                    candidates.setdefault(place, 0.6 * dice)


def _cost(placed: Sequence[tuple[_Leaf, WordRange]]) -> float | None:
    """How far the frames are spread, or None if the last leaf overlaps or interleaves another."""
    _, (low, high) = placed[-1]
    if any(low < other[1] and other[0] < high for _, other in placed[:-1]):
        return None
    hulls: dict[int, WordRange] = {}
    for leaf, (low, high) in placed:
        for frame in leaf.frames:
            first, last = hulls.get(frame, (low, high))
            hulls[frame] = min(first, low), max(last, high)
    for leaf, (low, high) in placed:
        if any(x not in leaf.frames and a < high and low < b for x, (a, b) in hulls.items()):
            return None
    return 0.01 * sum(high - low for low, high in hulls.values())


def _assign(sentence: _Sentence) -> dict[int, Span]:
    """The span of each leaf's owner, by a beam search that takes the surest leaves first."""
    beam: list[tuple[float, float, list[tuple[_Leaf, WordRange]]]] = [(0.0, 0.0, [])]
    pairs = zip(sentence.leaves, sentence.candidates, strict=True)
    for leaf, candidates in sorted(
        pairs, key=lambda pair: sum(x > 0.7 for x in pair[1].values()) or 9
    ):
        best = sorted(candidates.items(), key=lambda item: -item[1])[:8]
        for _, total, placed in list(beam):
            for place, score in best:
                if (cost := _cost([*placed, (leaf, place)])) is not None:
                    beam.append((total + score - cost, total + score, [*placed, (leaf, place)]))
        beam = sorted(beam, key=lambda item: -item[0])[:_BEAM]
    words = sentence.words
    return {id(x.owner): (words[low].start, words[high - 1].end) for x, (low, high) in beam[0][2]}


def _with_spans(frame: Frame, spans: dict[int, Span]) -> Frame:
    slots = []
    for slot in frame.slots:
        if isinstance(slot.value, Frame):
            inner = _with_spans(slot.value, spans)
            slots.append(Slot(slot.name, inner, hull(inner) or spans.get(id(slot.value))))
        else:
            slots.append(Slot(slot.name, slot.value, spans.get(id(slot))))
    return Frame(frame.type, slots)


def align(
    records: Sequence[Record], known: Known, fixed: Collection[Meaning], language: str
) -> list[Placed]:
    """Each record with spans, and where each of its frames is.

    A record that has any span stays as it is. A value that no words match becomes a fixed slot,
    as do those of `fixed`.
    """
    sentences: dict[int, _Sentence] = {}
    for index, record in enumerate(records):
        frames = record.frames or []
        if any(map(hull, frames)) or not (len(frames) > 1 or (frames and frames[0].slots)):
            continue
        leaves = [leaf for frame in frames for leaf in _leaves(frame, (), fixed)]
        sentences[index] = _Sentence(record, words_of(record.text), leaves, [{} for _ in leaves])
        _by_spelling(sentences[index], known, language)
    _by_company(list(sentences.values()))
    aligned = []
    for index, record in enumerate(records):
        frames = record.frames or []
        spans = _assign(sentences[index]) if index in sentences else {}
        placed = [_with_spans(frame, spans) for frame in frames] if spans else frames
        places = [hull(new) or spans.get(id(old)) for new, old in zip(placed, frames, strict=True)]
        aligned.append((replace(record, frames=placed), places))
    return with_borders(aligned)
