"""Words of substance that only one of two sentences has, and that the encoder finds implied.

Actions are never weighed. An extra word must repeat what the witness says already, in its words or
in the names on its tape: the "people" of "a table for six people", in a slot named `people`. How
little the whole sentence changes shows nothing there, since "the pizza timer" is near "the timer".
"""

import re
from collections.abc import Iterator

from slu.frames.tape import Kind
from slu.offscript import lexicon
from slu.offscript.accounting import CARRIER, EXTRA
from slu.offscript.pair import Pair
from slu.offscript.similarity import ALIKE
from slu.offscript.thesaurus import Part

_MOST = 2  # extra words of substance, beyond which the encoder is not asked
_LEAST = 0.1  # drift, since in a long sentence one word moves little
_NAME_WORDS = re.compile(r"[^\W\d_][^\W\d_A-Z]+")


def _topics(pair: Pair) -> Iterator[str]:
    sentence = pair.lattice.sentence
    for at, status in enumerate(pair.status):
        if status == CARRIER and sentence.roles[at] == lexicon.CONTENT:
            yield sentence.said(at, at + 1).lower()
    for symbol, *_ in pair.witness.tape:
        names = list(symbol.context.values()) if symbol.context else []
        names += [symbol.name] * (symbol.kind in (Kind.FRAME, Kind.SLOT))
        names += [symbol.value] * (symbol.kind is Kind.FIXED)
        texts = (x for x in names if isinstance(x, str))
        yield from (word.lower() for x in texts for word in _NAME_WORDS.findall(x))


def _extra(pair: Pair, status: list[int]) -> list[int]:
    sentence = pair.lattice.sentence
    extra = (at for at, x in enumerate(status) if x == EXTRA and not sentence.is_slight(at))
    return [at for at in extra if sentence.roles[at] != lexicon.LIGHT]


def novelties(pair: Pair, status: list[int]) -> dict[int, float]:
    """For each extra word that the witness implies, one less the cosine that shows it."""
    editor, sentence = pair.lattice.editor, pair.lattice.sentence
    words = _extra(pair, status)
    is_weighable = all(
        sentence.roles[at] == lexicon.CONTENT and editor.vocabulary.is_weighable(sentence.keys[at])
        for at in words
    )
    if not (editor.similarity and is_weighable and 0 < len(words) <= _MOST):
        return {}
    topics = list(_topics(pair))
    found = {
        at: editor.similarity.to_any(sentence.said(at, at + 1).lower(), topics) for at in words
    }
    return {at: 1 - cosine for at, cosine in found.items() if cosine >= ALIKE}


def drift_of(pair: Pair, word: str) -> float | None:
    """What the witness adds by a word that was not said, if nothing was said in its place.

    A word that the pack lacks could be the verb, unless one was said.
    """
    editor, links = pair.lattice.editor, pair.witness.links
    if not editor.similarity or _extra(pair, pair.status):
        return None
    said = (editor.vocabulary.part(pair.read(x)) for x in links if not x.assumed)
    part = editor.vocabulary.part(word)
    if part is Part.THING or (part is Part.UNLISTED and Part.ACTION in said):
        without = " ".join(
            pair.witness.text[x.start : x.end] for x in links if pair.read(x) != word
        )
        return _LEAST + editor.similarity.drift(without, pair.witness.text)
    return None
