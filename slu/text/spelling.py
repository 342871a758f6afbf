"""Near spellings, of the kinds that seldom turn one word into another."""

import re
from collections.abc import Collection, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

_DOUBLED = re.compile(r"(.)\1+")
_LONG = 7  # letters, from which one more or fewer inside a word is a slip


def other_number(word: str, endings: Sequence[str]) -> list[str]:
    """What the plural or the singular of a word may be, by a language's plural endings."""
    stems = [word.removesuffix(end) for end in endings if word.endswith(end)]
    plurals = [word + end for end in endings if len(word) > 2]
    return plurals + [stem for stem in stems if len(stem) > 2]


def near_spellings(word: str, known: Collection[str]) -> list[str]:
    """Known words that differ from this one by one slip of the fingers."""
    if len(word) <= 3:
        return []
    close = process.extract(word, list(known), scorer=OSA.distance, score_cutoff=1, limit=None)
    return sorted(other for other, _, _ in close if other != word and _is_slip(word, other))


def _is_slip(word: str, other: str) -> bool:
    """A letter that is doubled, swapped with the next, left out or put in.

    Beginnings and endings carry negation, tense and gender, so they must stay as they are. One
    letter for another is no slip: it makes Frances of Francis.
    """
    if _DOUBLED.sub(r"\1", word) == _DOUBLED.sub(r"\1", other):
        return True
    if word[0] != other[0] or word[-1] != other[-1]:
        return False
    if len(word) == len(other):
        return len(word) > 4 and sorted(word) == sorted(other)
    return max(len(word), len(other)) >= _LONG and word[1] == other[1]
