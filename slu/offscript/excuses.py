"""Phrases that could change a command, and that some witness may show to be harmless."""

import enum
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from slu.frames.tape import Kind
from slu.offscript import lexicon
from slu.offscript.script import Script
from slu.offscript.sentence import Sentence
from slu.offscript.vocabulary import Vocabulary
from slu.text.words import spaced_keys


class Excuse(enum.Enum):
    """What the witness must be like; `harmless.py` holds it to that."""

    OPTIONAL = enum.auto()  # of a frame type in which the grammar makes the phrase optional
    ASKING = enum.auto()  # of an intent that the grammar puts as a question: "does", "is"
    FACT = enum.auto()  # that asks for a fact too: "which", "tell me"
    REPEATED = enum.auto()  # with another word of the same sense: "the lamp light"
    PREPOSITION = enum.auto()  # with a link in its place, before a value: "on the first floor"
    SEQUENCE = enum.auto()  # with a frame before the phrase and another after it: "then"
    HERE = enum.auto()  # with a slot that the context fills
    WHOLE = enum.auto()  # with a name or a place that says which: "all the hall lights"
    DEGREE = enum.auto()  # that sets a number, whichever way that lies: "dim it to 20"
    HEDGE = enum.auto()  # that moves a level by no set amount: "a bit louder"
    PARTNER = enum.auto()  # with the other half of a split verb read as the whole: "shut it off"


class Excused(NamedTuple):
    first: int  # word
    after: int
    excuse: Excuse
    fitting: Collection[str] = ()  # frame types, or what the partner may be read as
    partner: int = -1


class Excuses:
    """Those of one grammar."""

    def __init__(self, vocabulary: Vocabulary, script: Script, kinds: Sequence[int]) -> None:
        pack, self._by_first = vocabulary.pack, dict[str, list[tuple[list[str], Excused]]]()
        for phrase, types in script.optional.items():
            self._add([phrase], Excuse.OPTIONAL, types)
        self.degrees = vocabulary.thesaurus.in_senses_of(spaced_keys(pack.degrees))
        # People open each further wish anew, where a grammar opens its sentences that way.
        openers = {x.split()[0] for x in vocabulary.requests}
        wishes = [x for x in spaced_keys(pack.requests) if " " in x and x.split()[0] in openers]
        self._add(wishes, Excuse.OPTIONAL, [""])
        self._add(sorted(self.degrees - vocabulary.particles), Excuse.DEGREE)
        self._add(sorted(vocabulary.prepositions), Excuse.PREPOSITION)
        asking = set(spaced_keys(pack.protected.get("question", ())))
        groups = (spaced_keys(group) for own in pack.actions for group in own)
        facts = [x for own in groups if asking.intersection(own[0].split()) for x in own]
        self.neutral = asking.intersection(x.split()[0] for x in facts)  # "what", and not "why"
        self._add([*facts, *self.neutral] if script.asked else [], Excuse.FACT)
        for phrases, excuse in (
            (pack.protected.get("auxiliary", ()) if script.asked else (), Excuse.ASKING),
            (pack.protected.get("sequence", ()), Excuse.SEQUENCE),
            (pack.here if Kind.FROM_CONTEXT in kinds else (), Excuse.HERE),
            (pack.whole, Excuse.WHOLE),
            (pack.hedges, Excuse.HEDGE),
        ):
            self._add(spaced_keys(phrases), excuse)

    def _add(self, phrases: Sequence[str], excuse: Excuse, types: Sequence[str] = ()) -> None:
        for words in filter(None, map(str.split, phrases)):
            self._by_first.setdefault(words[0], []).append((words, Excused(0, 0, excuse, types)))

    def find(self, sentence: Sentence, vocabulary: Vocabulary) -> Iterator[Excused]:
        keys = sentence.keys
        for at, key in enumerate(keys):
            for words, own in self._by_first.get(key, ()):
                if keys[at : at + len(words)] == words:
                    yield Excused(at, at + len(words), own.excuse, own.fitting)
            if sentence.roles[at] == lexicon.CONTENT or key in vocabulary.particles:
                if alike := vocabulary.relatives_of(key):
                    yield Excused(at, at + 1, Excuse.REPEATED, alike)
        for verb, particle, readings in vocabulary.split_verbs(sentence):
            yield Excused(verb, verb + 1, Excuse.PARTNER, readings, particle)
            yield Excused(particle, particle + 1, Excuse.PARTNER, readings, verb)
