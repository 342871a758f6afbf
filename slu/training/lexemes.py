"""A model's thesaurus, from its language pack and simplemma's dictionary of forms."""

import functools
import itertools
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from slu.offscript.thesaurus import Lexeme, Part
from slu.text.languages import Group, Language, base_code, language
from slu.text.words import spaced_keys


class _Sense(NamedTuple):
    words: Group
    part: Part
    opposite: int | None = None


def _senses(pack: Language) -> list[_Sense]:
    found: list[_Sense] = []
    for own, *opposite in pack.actions:
        found.append(_Sense(own, Part.ACTION, len(found) + 1 if opposite else None))
        found += [_Sense(words, Part.ACTION, len(found) - 1) for words in opposite]
    found += [_Sense(words, Part.THING) for words in pack.things]
    others = (*pack.synonyms, pack.protected.get("sequence", ()))
    return found + [_Sense(words, Part.QUALITY) for words in others if words]


@functools.lru_cache(1)
def _dictionary(code: str) -> dict[str, str]:
    """From each form to its lemma in lower case."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    try:
        pairs = DefaultDictionaryFactory().get_dictionary(code).items()
    except ValueError:
        return {}
    return {form: sys.intern(lemma.lower()) for form, lemma in pairs}


def _families(code: str, words: frozenset[str]) -> list[tuple[str, list[str]]]:
    """Each lemma of these words, with all its forms. Letter case is dropped."""
    dictionary, families = _dictionary(code), dict[str, set[str]]()
    for word in words:
        lemmas = {dictionary[x] for x in (word, word.capitalize()) if x in dictionary}
        for lemma in lemmas or {word}:
            families.setdefault(lemma, {lemma}).add(word)
    for form in itertools.compress(dictionary, map(families.__contains__, dictionary.values())):
        families[dictionary[form]].add(form.lower())
    return [(lemma, sorted(families[lemma])) for lemma in sorted(families)]


def _alike(lemma: str, forms: Iterable[str], given: Collection[str]) -> Iterator[list[str]]:
    """A lemma's forms by their first letter, since a prefix may negate: Czech "nezapínej".

    A given form that begins otherwise stays a word of its own.
    """
    yield [x for x in forms if x[0] == lemma[0] and not (x.endswith(lemma) and x != lemma)]
    yield from ([x] for x in forms if x in given and (x[0] != lemma[0] or x[1:].endswith(lemma)))


def _is_stem(form: str, lemma: str) -> bool:
    """Germanic imperatives are, and may end as if they had a tense: "aktiver", "sluit"."""
    return lemma.removeprefix(form) in ("a", "e", "en", f"{form[-1]}en")


def lexemes_of(code: str, carriers: Iterable[str]) -> list[Lexeme]:
    """Those of the pack's words and of a grammar's words outside values, as they are spelled.

    Without a pack there are none, as an ending may negate a verb or put it in the past.
    """
    pack = language(code)
    senses, places = _senses(pack), dict[str, list[tuple[int, int]]]()
    for number, sense in enumerate(senses):
        for place, word in enumerate(sense.words):
            places.setdefault(word, []).append((place, number))
    if not senses:
        return []
    given = frozenset({*places, *map(str.lower, carriers)})
    tense, found = pack.tense(), []
    for lemma, family in _families(base_code(code), given):
        for forms in _alike(lemma, family, given):
            listed = [x for x in forms if x in places]
            own = [pair for x in listed for pair in places[x]]
            is_thing = bool(own) and all(senses[x].part is Part.THING for _, x in own)
            verbs = (x for x in forms if not (is_thing or " " in x or _is_stem(x, lemma)))
            past = set(filter(tense.search, verbs))
            for reports in (False, True):
                kept = [x for x in forms if (x in past) == reports]
                pairs = [pair for x in listed if x in kept for pair in places[x]]
                shifted = [(place, x + len(senses)) for place, x in own if reports and not pairs]
                plain = {lemma, *listed}
                if kept:
                    found.append(_lexeme(kept, plain, pairs + shifted, senses, reports))
    return found


def _lexeme(
    forms: list[str],
    plain: Collection[str],
    places: list[tuple[int, int]],
    senses: list[_Sense],
    reports: bool,
) -> Lexeme:
    """`places` are pairs of a place in a group and its number. Those of reports count on."""
    keys, count = dict(zip(forms, spaced_keys(forms), strict=True)), len(senses)
    first, numbers = {keys[x] for x in forms if x in plain}, sorted({x for _, x in places})
    opposites = ((x, senses[x % count].opposite) for x in numbers)
    parts = {senses[x % count].part for x in numbers}
    by_part = [[pair for pair in places if senses[pair[1] % count].part is x] for x in parts]
    return Lexeme(
        sorted(first - {""}),
        sorted(set(keys.values()) - first - {""}),
        max(parts, default=Part.UNLISTED),
        numbers,
        sorted({x for own in by_part for place, x in own if place == min(own)[0]}),
        [x - x % count + other for x, other in opposites if other is not None],
        reports,
    )
