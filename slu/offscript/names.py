"""Names as they are said and recognised: inflected, spelled out, or written by their sound."""

import functools
import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from slu.text.languages import base_code
from slu.text.words import folded

_STEM = 3  # letters that a name shares with its forms, without which no dictionary is opened
_MOST_INITIALS = 6


@functools.lru_cache(20_000)
def lemma(word: str, language: str) -> str | None:
    """The key of a word's lemma, if the dictionary has the word."""
    import simplemma

    try:
        if simplemma.is_known(word, base_code(language)):
            return folded(simplemma.lemmatize(word, base_code(language)))
    except ValueError:  # there is no dictionary
        pass
    return None


@functools.lru_cache(20_000)
def _sound(key: str) -> tuple[object, ...]:
    """Metaphone, with what it passes over and names do not: John and Joan, Tina and Dina."""
    import jellyfish

    vowels = re.findall("[aeiou]+", key[0] + key[1:].replace("y", "i"))
    return (
        jellyfish.metaphone(key),
        key[0] == "v",
        "sh" in key,
        *vowels,
        *sorted(set(key) & set("dgz")),
    )


class Names:
    """The words of some lists."""

    def __init__(self, words: Collection[str], language: str) -> None:
        self.words, self.language = words, language

    @functools.cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(word[:_STEM] for word in self.words)

    @functools.cached_property
    def _by_sound(self) -> dict[tuple[object, ...], list[str]]:
        found: dict[tuple[object, ...], list[str]] = {}
        for word in sorted(x for x in self.words if x.isascii() and x.isalpha() and len(x) > 2):
            found.setdefault(_sound(word), []).append(word)
        return found

    def inflected(self, key: str, word: str) -> list[str]:
        found = lemma(word, self.language) if key[:_STEM] in self._stems else None
        return [found] if found and found != key and found in self.words else []

    def sounding_like(self, key: str) -> list[str]:
        is_latin = key.isascii() and len(key) > 2
        return self._by_sound.get(_sound(key), []) if is_latin and self.words else []

    def is_another(self, word: str, name: str) -> bool:
        """Whether a word is one in its own right, and so no slip for this name nor its plural."""
        own = lemma(word, self.language) if name in self.words else None
        return own is not None and own not in (name, lemma(name, self.language))


def initials(keys: Sequence[str], first: int) -> Iterator[tuple[int, str]]:
    """Where each row of single letters from this word on ends, and the word that it spells."""
    letters = itertools.takewhile(
        lambda key: len(key) == 1 and key.isalpha(), keys[first : first + _MOST_INITIALS]
    )
    yield from list(enumerate(itertools.accumulate(letters), first + 1))[1:]
