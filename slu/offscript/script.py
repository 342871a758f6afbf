"""What a model file holds of a grammar's wording, to judge the sentences that depart from it."""

from msgspec import Struct

from slu.frames.tape import Symbol


class Pattern(Struct, frozen=True):
    """All the ways to say one frame type with the same slots and conditions, as sets of stems."""

    type: str  # "%name" for a named unit, and "" for the words outside all frames
    slots: tuple[str, ...]  # that words fill
    fixed: str  # the others, as JSON
    kinds: tuple[int, ...]  # the contents that its slots hold, where they may hold several
    conditions: list[Symbol]
    words: frozenset[str]  # that it has outside its slots
    needs: list[frozenset[str]]  # a sentence must have all the words of one of these
    example: str
    cues: frozenset[tuple[str, str]]  # a stem, and a slot that it has led up to
    repeats: frozenset[str]  # the slots that come more than once


class Script(Struct, frozen=True):
    known: list[str]  # every word of the grammar and of its lists
    protected: list[str]  # the grammar's own
    fillers: list[str]
    numbers: dict[str, int]  # by their words
    exact_only: list[str]  # frame types
    is_lenient: bool  # unknown words may be ignored
    insertable: list[str] = []
    patterns: list[Pattern] = []
    # From real sentences: the stems outside slots, by frame type followed by its fixed slots, and
    # the slots that held values that the grammar lacks.
    spoken: dict[str, list[str]] = {}
    open_slots: list[str] = []
    is_calibrated: bool = False
