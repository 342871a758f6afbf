"""Near spellings, of the kinds that seldom turn one word into another."""

import re
from collections.abc import Collection, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

_DOUBLED = re.compile(r"(.)\1+")
_LONG = 7  # letters, from which any one slip inside a word is forgiven


def near_spellings(word: str, known: Collection[str], plurals: Sequence[str]) -> list[str]:
    """Known words that differ from this one by a plural ending or by one slip of the fingers."""
    found = [word + end for end in plurals if len(word) > 2 and word + end in known]
    stems = (word.removesuffix(end) for end in plurals if word.endswith(end))
    found += [stem for stem in stems if len(stem) > 2 and stem in known]
    if len(word) > 3:
        close = process.extract(word, list(known), scorer=OSA.distance, score_cutoff=1, limit=None)
        found += sorted(other for other, _, _ in close if _is_slip(word, other))
    return [other for other in dict.fromkeys(found) if other != word]


def _is_slip(word: str, other: str) -> bool:
    """Beginnings and endings carry negation and tense, so they must stay as they are."""
    if _DOUBLED.sub(r"\1", word) == _DOUBLED.sub(r"\1", other):
        return True
    if len(word) > 4 and word[0] == other[0] and sorted(word) == sorted(other):
        return True
    return max(len(word), len(other)) >= _LONG and word[:2] == other[:2] and word[-1] == other[-1]
