"""Which words are forms of one word, and which mean the same. Training writes it into the model."""

import enum
from collections.abc import Iterable, Sequence

from msgspec import Struct


class Part(enum.IntEnum):
    """Of speech. Where a word has several, the highest holds."""

    UNLISTED = 0  # a word of the grammar that the language pack lacks
    QUALITY = 1
    THING = 2
    ACTION = 3


class Lexeme(Struct, frozen=True, array_like=True):
    """The forms of a word or a phrase, as keys with a space between words.

    Those that report ("opened") are a lexeme apart from those that command, with senses apart.
    """

    plain: list[str]  # as a dictionary or the pack has them
    inflected: list[str]
    part: Part
    senses: list[int]  # the groups of the pack that hold it
    main: list[int]  # those in which it stands earliest, for each part of speech
    opposites: list[int]
    reports: bool


class Thesaurus:
    def __init__(self, lexemes: Sequence[Lexeme]) -> None:
        self.lexemes, self._by_form = lexemes, dict[str, list[int]]()
        for number, lexeme in enumerate(lexemes):
            for form in (*lexeme.plain, *lexeme.inflected):
                self._by_form.setdefault(form, []).append(number)
        self.phrases: dict[str, list[list[str]]] = {}  # of several words, by their first
        for words in (form.split() for form in self._by_form if " " in form):
            self.phrases.setdefault(words[0], []).append(words)

    def of(self, form: str) -> list[Lexeme]:
        return [self.lexemes[number] for number in self._by_form.get(form, ())]

    def part(self, form: str) -> Part:
        return max((x.part for x in self.of(form)), default=Part.UNLISTED)

    def is_inflected(self, form: str) -> bool:
        return not any(form in x.plain for x in self.of(form))

    def by_sense(self, forms: Iterable[str]) -> dict[int, list[str]]:
        """The forms under their main senses. A grammar's "stop" need not mean "pause"."""
        found: dict[int, list[str]] = {}
        for form in sorted(filter(self._by_form.__contains__, forms)):
            for sense in {sense for x in self.of(form) for sense in x.main}:
                found.setdefault(sense, []).append(form)
        return found

    def in_senses_of(self, forms: Iterable[str]) -> set[str]:
        """All forms that share a main sense with one of these."""
        senses = {sense for form in forms for x in self.of(form) for sense in x.main}
        alike = (x for x in self.lexemes if not senses.isdisjoint(x.main))
        return {form for x in alike for form in (*x.plain, *x.inflected)}

    def are_alike(self, form: str, other: str) -> bool:
        """Whether they are forms of one word, or share a sense and are opposite in none."""
        own, theirs = self.of(form), self.of(other)
        shared = any(x is y or set(x.senses) & set(y.senses) for x in own for y in theirs)
        return form == other or (shared and not self.are_opposite(form, other))

    def are_opposite(self, form: str, other: str) -> bool:
        """In any of their senses."""
        theirs = {sense for x in self.of(other) for sense in x.senses}
        return any(not theirs.isdisjoint(x.opposites) for x in self.of(form))
