"""Canonical values for the words of a slot, as the training data has them."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal

from slu.frames.frame import Frame, Record, Scalar
from slu.frames.records import nested_slots
from slu.grammar.notations.list_files import scalar
from slu.text.words import folded

Values = dict[str, dict[str, Scalar]]
_RARELY = 0.02  # a slot whose values differ from its words less often is taken as typed


def learn_values(records: Iterable[Record]) -> Values:
    """The commonest value of each wording, for the slots whose values are not their words."""
    seen: dict[str, list[tuple[str, Scalar]]] = defaultdict(list)
    for record in records:
        for _, slot in nested_slots(record.frames or ()):
            if slot.span and not isinstance(slot.value, Frame):
                seen[slot.name].append((record.text[slice(*slot.span)], slot.value))
    values: Values = {}
    for name, pairs in seen.items():
        if sum(words != value for words, value in pairs) > _RARELY * len(pairs):
            ranked = Counter(pairs).most_common()[::-1]
            values[name] = {folded(words): value for (words, value), _ in ranked}
    return values


@functools.cache
def number_words(language: str) -> dict[str, int]:
    """The folded words of the numbers up to a hundred, and of the hundreds up to a thousand."""
    from slu.grammar.types.number_words import speller

    return {
        folded(words): number
        for number in [*range(100), *range(100, 1001, 100)]
        for style, words in speller(language).cardinal(Decimal(number)).items()
        if not style.startswith("digits")
    }


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def value_of(known: Mapping[str, Scalar], words: str, numbers: Mapping[str, int]) -> Scalar:
    """The value of these words, of a number, or of a near spelling; else the words as typed."""
    key = folded(words)
    if key in known or not known:
        return known.get(key, words)
    if any(map(is_number, known.values())):
        number = numbers.get(key, scalar(key))
        return number if is_number(number) else words
    if any(map(str.isdigit, key)):
        return words
    from slu.text.spelling import near_spellings, other_number

    near = [x for x in other_number(key, ("s", "es")) if x in known] or near_spellings(key, known)
    return known[near[0]] if near else words
