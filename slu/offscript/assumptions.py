"""What each word of a witness that nobody said is charged."""

from collections.abc import Iterator

from slu.frames.tape import Kind
from slu.offscript import lexicon, signals
from slu.offscript.lattice import Phrase
from slu.offscript.pair import Pair
from slu.offscript.reading import Charge
from slu.offscript.thesaurus import Part
from slu.offscript.weighing import UNSPOKEN, drift_of


def _may_ask(pair: Pair) -> bool:
    """Whether the sentence has a question word, or else no word that could command."""
    sentence, vocabulary = pair.lattice.sentence, pair.lattice.editor.vocabulary
    own = [at for at, is_filler in enumerate(sentence.fillers) if not is_filler]
    if any(sentence.roles[at] == lexicon.QUESTION for at in own):
        return True
    acts = (
        sentence.roles[x] == lexicon.LIGHT or vocabulary.part(sentence.keys[x]) is Part.ACTION
        for x in own
    )
    return not any(acts)


def _is_implied(pair: Pair, at: int, phrase: Phrase) -> bool:
    """Whether the rest of the sentence gives a word that is slight only in some places."""
    editor = pair.lattice.editor
    match phrase.signal:
        case signals.OPTIONAL_PHRASE:
            return not pair.types.isdisjoint(editor.script.optional[phrase.text])
        case signals.LIGHT_ASSUMED if pair.dropped_verbs() and not pair.values:
            # With only a noun to go by, the verb is all there is: "place" or "change" my order.
            return any(pair.read(x) in editor.vocabulary.particles for x in pair.witness.links)
        case signals.QUESTION_ASSUMED:
            return pair.is_asked() and _may_ask(pair)
        case signals.PREPOSITION_ASSUMED:  # one that is an action too is none before a number
            value = pair.value_after(at)
            is_action = editor.vocabulary.part(phrase.text) is Part.ACTION
            return value is not None and (pair.is_number(value) or not is_action)
    return True


def assumed_charges(pair: Pair, is_bare: bool) -> Iterator[Charge]:
    """A slight word is telling where it gives a fixed slot, ends the witness or is all it has."""
    witness, sentence = pair.witness, pair.lattice.sentence
    in_values = {at for value in pair.values for at in value.links}
    ends = {end for symbol, _, end, _ in witness.tape if symbol.kind is Kind.FIXED}
    has_fixed = any(symbol.kind in UNSPOKEN for symbol, *_ in witness.tape)
    is_request = (sentence.notes[:, lexicon.FLAGS] & lexicon.REQUEST).any()
    for at, link in enumerate(witness.links):
        if link.assumed and at not in in_values:
            word, signal, role = link.assumed
            span = sentence.span(link.first, link.first)
            is_weighed = signal == signals.WORD_ASSUMED and role == lexicon.CONTENT
            if is_weighed and not (is_bare or has_fixed) and (drift := drift_of(pair, link)):
                yield Charge(signals.DRIFT, drift, span, None, word)
                continue
            is_last = link is witness.links[-1] and signal != signals.UNIT_ASSUMED
            is_telling = is_bare or is_last or link.end in ends
            if signal in (signals.FUNCTION_ASSUMED, signals.QUESTION_ASSUMED):
                is_telling = False
            if signal == signals.REQUEST_ASSUMED and is_request:
                is_telling = False
            is_telling |= not _is_implied(pair, at, link.assumed)
            yield Charge(signals.WORD_ASSUMED if is_telling else signal, 1.0, span, None, word)
