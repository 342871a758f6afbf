"""What each word of a sentence is to a grammar: its own, harmless, protected or unknown."""

import copy
import enum
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from slu.frames.frame import Entry, Span
from slu.learning.guards import denials
from slu.offscript.script import Script
from slu.text.languages import language
from slu.text.spelling import near_spellings
from slu.text.words import Word, distinct_words, folded, typed_word, words_of

Phrases = dict[str, list[tuple[str, ...]]]  # by their first word, longest first
_MAX_CACHED = 50_000


class Role(enum.IntEnum):
    FILLER = 0  # uh, please, could you
    FUNCTION = 1  # the, my
    LINK = 2  # to, in: may be missing
    LIGHT = 3  # turn, set
    PROTECTED = 4
    KNOWN = 5
    UNKNOWN = 6


class Heard(NamedTuple):
    """A sentence, word by word."""

    text: str
    words: list[Word]
    roles: list[Role]
    stems: list[str]
    fillers: list[tuple[int, int, bool]]  # first word, word after, whether the grammar skips it

    def span(self, first: int, after: int) -> Span:
        return self.words[first].start, self.words[after - 1].end

    def typed(self, at: int) -> str:
        start, end = self.span(at, at + 1)
        is_whole = self.text[start - 1 : start] in " " and self.text[end : end + 1] in " "
        return self.text[start:end] if is_whole else typed_word(self.text, start)

    def is_number(self, at: int) -> bool:
        return 0 <= at < len(self.words) and self.words[at].key[0].isdigit()

    def strangeness(self, at: int, values: int) -> float:
        """How much an unknown word weighs against the known ones and this many values.

        One that stands before a known word may narrow it down, and so counts twice. One after
        digits may multiply them, and outweighs everything.
        """
        if self.is_number(at - 1):
            return 1.0
        evidence = sum(Role.PROTECTED <= role < Role.UNKNOWN for role in self.roles)
        narrows = self.roles[at + 1 : at + 2] == [Role.KNOWN] or (
            at > 0 and self.roles[at - 1] is Role.FUNCTION
        )
        return (1 + narrows) / max(1, evidence + max(0, values - 1) ** 2)


def _keys(text: str) -> tuple[str, ...]:
    return tuple(word.key for word in words_of(text))


def _phrases(texts: Iterable[str]) -> Phrases:
    phrases: Phrases = {}
    for keys in sorted(filter(None, set(map(_keys, texts))), key=lambda keys: (-len(keys), keys)):
        phrases.setdefault(keys[0], []).append(keys)
    return phrases


def _longest(phrases: Phrases, keys: Sequence[str], at: int) -> int:
    for phrase in phrases.get(keys[at], ()):
        if tuple(keys[at : at + len(phrase)]) == phrase:
            return len(phrase)
    return 0


class Vocabulary:
    """The words of one grammar and of its language."""

    def __init__(self, script: Script, code: str, skip: Sequence[str]) -> None:
        own = self.language = language(code)
        self.script, self.known, self.listed = script, frozenset(script.known), frozenset[str]()
        self.own_protected = _phrases(script.protected)
        self.protected = _phrases(
            [*script.numbers, *(x for xs in own.protected.values() for x in xs)]
        )
        self.denials = denials(code)
        groups = [[folded(word) for word in group] for group in own.synonyms]
        self.same = {word: group[0] for group in groups for word in group}
        self.synonyms = {word: group for group in groups for word in group}
        self.same |= {folded(word): folded(gist) for word, gist in own.gists.items()}
        self.universals, self.deictics = (
            set(map(folded, x)) for x in (own.universals, own.deictics)
        )
        self.contrasts = [set(map(folded, pair)) for pair in own.contrasts]
        self.opposed = set[str]().union(*self.contrasts)
        small = {
            Role.LIGHT: own.light_verbs,
            Role.LINK: own.links,
            Role.FUNCTION: own.function_words,
        }
        self.small = {folded(word): role for role, words in small.items() for word in words}
        self.number_words: dict[str, list[str]] = {}
        for words, number in script.numbers.items():
            self.number_words.setdefault(str(number), []).append(words)
        self._by_start: dict[str, set[str]] = {}
        for word in script.known:
            self._by_start.setdefault(word[0], set()).add(word)
        self._fixed = self.denials | set(script.numbers) | set(self.own_protected)
        self._usual = {*script.numbers, *self.universals, *self.deictics}
        # "Yes" or "thanks" is no filler where it is a frame by itself.
        wholes = {need for x in script.patterns if x.type and not x.slots for need in x.needs}
        fillers, requests = (
            [x for x in xs if frozenset(map(self.stem, _keys(x))) not in wholes]
            for xs in (own.fillers, own.requests)
        )
        self.fillers, self.skip = _phrases([*fillers, *script.fillers]), _phrases(skip)
        self.requests = _phrases(requests)
        self._near: dict[str, list[str]] = {}

    def with_lists(self, lists: Mapping[str, Sequence[Entry]]) -> "Vocabulary":
        view = copy.copy(self)
        texts = [entry.text for entries in lists.values() for entry in entries]
        view.listed = distinct_words(texts)
        return view

    def knows(self, key: str) -> bool:
        return key in self.known or key in self.listed

    def is_strange(self, key: str) -> bool:
        """Whether a word is not the grammar's, nor a number, nor one that may add nothing."""
        return key.isalpha() and not self.knows(key) and key not in self._usual

    def stem(self, key: str) -> str:
        """The same for a word's synonyms and for its plural."""
        key = self.same.get(key, key)
        for ending in self.language.plurals:
            if key.endswith(ending) and len(key) > len(ending) + 2:
                if key not in self.protected or key.removesuffix(ending) in self.protected:
                    return key.removesuffix(ending)
        return key

    def near(self, key: str) -> list[str]:
        """Known words that this may be a slip for, or the plural or the singular of."""
        plurals = self.language.plurals
        if key in self._fixed:
            return []
        if key not in self._near:
            if len(self._near) > _MAX_CACHED:
                self._near = {}
            self._near[key] = near_spellings(key, self._by_start.get(key[0], ()), plurals)
        found = self._near.get(key, []) + (
            near_spellings(key, self.listed, plurals) if self.listed else []
        )
        if self.knows(key) or key in self.protected:
            found = [other for other in found if self.stem(other) == self.stem(key)]
        return [other for other in found if other.isalpha() and other not in self._fixed]

    def hear(self, text: str) -> Heard:
        words = words_of(text)
        keys = [word.key for word in words]
        roles: list[Role] = []
        opening, guarded = True, set[int]()
        for at in range(len(keys) if self.own_protected else 0):
            guarded.update(range(at, at + _longest(self.own_protected, keys, at)))
        fillers = [
            (at, at + len(phrase), True)
            for at, key in enumerate(keys)
            for phrase in self.skip.get(key, ())
            if tuple(keys[at : at + len(phrase)]) == phrase
        ]
        while (at := len(roles)) < len(keys):
            size = max(
                _longest(self.fillers, keys, at), opening and _longest(self.requests, keys, at)
            )
            if size and guarded.isdisjoint(range(at, at + size)):
                fillers.append((at, at + size, False))
            else:
                size = 0
            if size := max(size, _longest(self.skip, keys, at)):
                roles += [Role.FILLER] * size
                continue
            opening, key, size = False, keys[at], _longest(self.protected, keys, at)
            if key in self.small and size < 2 and at not in guarded:
                roles.append(self.small[key])
            elif (
                size
                or at in guarded
                or not (key.isalpha() or key in self.same)
                or key in self.deictics
                or self.same.get(key) in self.protected
            ):
                roles += [Role.PROTECTED] * max(size, 1)
            else:
                roles.append(Role.KNOWN if self.knows(key) else Role.UNKNOWN)
        return Heard(text, words, roles, list(map(self.stem, keys)), fillers)
