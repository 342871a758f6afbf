"""Words of substance that only one of two sentences has, and that the encoder finds implied.

An extra word must repeat what the witness says, in its words or in the names on its tape: the
"people" of "a table for six people", in a slot named `people`. That the whole sentence changes
little shows nothing there, since "the pizza timer" is near "the timer". A quality is never implied,
and a verb only in a form that does not command, by a slot's name: "topped" by `topping`.
"""

import re
from collections.abc import Iterable

from slu.frames.tape import Kind
from slu.offscript import lexicon
from slu.offscript.accounting import CARRIER, EXTRA
from slu.offscript.pair import Pair
from slu.offscript.similarity import ALIKE
from slu.offscript.thesaurus import Part
from slu.offscript.witness import Link

UNSPOKEN = (Kind.FIXED, Kind.DEFAULT)  # slots that the words around them give
_MOST = 2  # extra words of substance, beyond which the encoder is not asked
_LEAST = 0.1  # drift, since in a long sentence one word moves little
_NAME_WORDS = re.compile(r"[^\W\d_][^\W\d_A-Z]+")


def _words(names: Iterable[object]) -> list[str]:
    return [x.lower() for name in names if isinstance(name, str) for x in _NAME_WORDS.findall(name)]


def _names(pair: Pair, kind: Kind) -> list[str]:
    return _words(x.name for x, *_ in pair.witness.tape if x.kind is kind)


def _kinds(pair: Pair) -> list[str]:
    """What its unspoken slots, and the contexts of its list entries, say that it is about."""
    symbols = [x for x, *_ in pair.witness.tape]
    contexts = (value for x in symbols if x.context for value in x.context.values())
    return _words([*(x.value for x in symbols if x.kind in UNSPOKEN), *contexts])


def _extra(pair: Pair) -> list[int]:
    sentence = pair.lattice.sentence
    extra = (at for at, x in enumerate(pair.excused) if x == EXTRA and not sentence.is_slight(at))
    return [at for at in extra if sentence.roles[at] != lexicon.LIGHT]


def _implying(pair: Pair, at: int) -> list[str]:
    """The words of the witness that may imply an extra one."""
    sentence, vocabulary = pair.lattice.sentence, pair.lattice.editor.vocabulary
    lexemes = vocabulary.thesaurus.of(sentence.keys[at])
    match vocabulary.part(sentence.keys[at]):
        case Part.QUALITY:
            return []
        case Part.ACTION if lexemes and all(x.reports for x in lexemes):
            return _names(pair, Kind.SLOT)
        case Part.ACTION:  # it may be a noun too: "light"
            return [x for x in _kinds(pair) if x == sentence.spelled(at)]
    carriers = (x for x, status in enumerate(pair.status) if status == CARRIER)
    words = [sentence.spelled(x) for x in carriers if sentence.roles[x] == lexicon.CONTENT]
    return [*words, *_names(pair, Kind.FRAME), *_names(pair, Kind.SLOT), *_kinds(pair)]


def novelties(pair: Pair) -> dict[int, float]:
    """For each extra word that the witness implies, one less the cosine that shows it."""
    similarity, sentence = pair.lattice.editor.similarity, pair.lattice.sentence
    words = _extra(pair)
    is_content = all(sentence.roles[at] == lexicon.CONTENT for at in words)
    if not (similarity and is_content and len(words) <= _MOST):
        return {}
    implying = {at: own for at in words if (own := _implying(pair, at))}
    found = {at: similarity.to_any(sentence.spelled(at), own) for at, own in implying.items()}
    return {at: 1 - cosine for at, cosine in found.items() if cosine >= ALIKE}


def drift_of(pair: Pair, link: Link) -> float | None:
    """What the witness adds by a word that was not said, if nothing was said in its place.

    A value or a question must point to it. Its first word is likely to be its verb, and so is one
    that the pack lacks, unless a verb was said or a question needs none.
    """
    editor, links, word = pair.lattice.editor, pair.witness.links, pair.read(link)
    assumed = sum(x.assumed is not None and x.assumed.role == lexicon.LIGHT for x in links)
    if not editor.similarity or _extra(pair) or pair.dropped_verbs() > assumed or link is links[0]:
        return None
    said = (editor.vocabulary.part(pair.read(x)) for x in links if not x.assumed)
    part, is_asked = editor.vocabulary.part(word), pair.is_asked()
    is_noun = part is Part.THING or (part is Part.UNLISTED and (Part.ACTION in said or is_asked))
    if is_noun and (pair.values or is_asked):
        without = " ".join(
            pair.witness.text[x.start : x.end] for x in links if pair.read(x) != word
        )
        return _LEAST + editor.similarity.drift(without, pair.witness.text)
    return None
