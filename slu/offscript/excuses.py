"""Words that would change a command, where the grammar's own sentences show them to be harmless."""

import enum
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from slu.frames.tape import Kind
from slu.offscript.lexicon import WordLists
from slu.offscript.script import Script
from slu.text.words import spaced_keys


class Excuse(enum.Enum):
    """What a witness must be like."""

    OPTIONAL = enum.auto()  # of a frame type in which the grammar makes the phrase optional
    ASKING = enum.auto()  # of a frame type that the grammar puts as a question: "does", "is"
    SEQUENCE = enum.auto()  # with a frame before the phrase and another after it: "then"
    HERE = enum.auto()  # with a slot that the context fills
    WHOLE = enum.auto()  # with a name or a place that says which: "all the hall lights"


class Excused(NamedTuple):
    first: int  # word
    after: int
    excuse: Excuse
    types: Sequence[str] = ()


class Excuses:
    """The phrases that some witness of one grammar could do without."""

    def __init__(self, lists: WordLists, script: Script, kinds: Sequence[int]) -> None:
        pack, self._by_first = lists.pack, dict[str, list[tuple[list[str], Excused]]]()
        for phrase, types in script.optional.items():
            self._add([phrase], Excuse.OPTIONAL, types)
        for phrases, excuse, is_possible in (
            (pack.protected.get("auxiliary", ()), Excuse.ASKING, script.asked),
            (pack.protected.get("sequence", ()), Excuse.SEQUENCE, True),
            (pack.here, Excuse.HERE, Kind.FROM_CONTEXT in kinds),
            (pack.whole, Excuse.WHOLE, True),
        ):
            self._add(spaced_keys(phrases) if is_possible else [], excuse, ())

    def _add(self, phrases: Sequence[str], excuse: Excuse, types: Sequence[str]) -> None:
        for words in filter(None, map(str.split, phrases)):
            self._by_first.setdefault(words[0], []).append((words, Excused(0, 0, excuse, types)))

    def find(self, keys: list[str]) -> Iterator[Excused]:
        for at, key in enumerate(keys):
            for words, own in self._by_first.get(key, ()):
                if keys[at : at + len(words)] == words:
                    yield Excused(at, at + len(words), own.excuse, own.types)
