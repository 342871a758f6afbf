"""From labelled sentences to the two-level model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from fst import ngram
from fst.building import pack, substituted, unpack
from fst.packed import Machine, from_rows
from slu.errors import DataError
from slu.frames.frame import Frame, Slot
from slu.frames.tape import Kind
from slu.learning.two_level.lexicon import lexicon_of
from slu.learning.two_level.model import TwoLevelModel
from slu.learning.two_level.symbols import UnitKind, tag_symbols, word_symbols
from slu.learning.two_level.tagger import Tagger
from slu.learning.two_level.upper import BigramUnit, upper_arcs
from slu.learning.units import Labelled, Level, UnitPath, hints, holds_words, kind_of, units_of

MAX_ARCS = 30_000_000
_CALL = 2**30


@dataclass(frozen=True)
class TwoLevelOptions:
    units: UnitKind = "words"
    tagger: Tagger | None = None
    lexicalize: int = 9  # a word or lemma that is more frequent gets a state of its own
    smoothing: ngram.Smoothing = "witten-bell"


def _lower_name(path: UnitPath, hint: str) -> str:
    """Slots of one kind share a model. Fillers have one for each frame and following slot."""
    if holds_words(path):
        return kind_of(path[-1].name)
    frame = path[-1] if path else Level(Kind.FRAME, "words")
    fixed = msgspec.json.decode(frame.fixed or "[]", type=list[Slot])
    return f"{Frame(frame.name, fixed) if fixed else frame.name} before {hint or 'the end'}"


def train_two_level(
    data: Sequence[Labelled],
    weights: Sequence[float],
    computed: set[str],
    language: str,
    settings: TwoLevelOptions,
) -> TwoLevelModel:
    if settings.units == "words":
        symbols = word_symbols(data)
    elif settings.tagger:
        symbols = tag_symbols(data, settings.tagger, settings.units, settings.lexicalize, language)
    else:
        raise DataError("unit models over POS tags need tagged words: give --tags FILE")
    segments: dict[str, list[tuple[list[int], float]]] = defaultdict(list)
    at = 0
    for sentence, weight in zip(data, weights, strict=True):
        for (path, _, length), hint in zip(sentence.runs, hints(sentence.runs), strict=True):
            segments[_lower_name(path, hint)].append((symbols.tokens[at : at + length], weight))
            at += length
    lower: dict[str, Machine] = {}
    for name, sequences in segments.items():
        base, shares = symbols.base({label for labels, _ in sequences for label in labels})
        bigram = ngram.estimate(sequences, base, settings.smoothing)
        lower[name] = _packed(ngram.bigram_arcs(bigram, symbols.everywhere, shares))
    number = {name: index for index, name in enumerate(lower, 1)}

    def call(unit: BigramUnit) -> int:
        return number[_lower_name(unit.path, unit.hint)]

    builder, outputs = upper_arcs(data, weights, call, settings.smoothing)
    upper = _packed(builder)
    return TwoLevelModel(
        _integrated(upper, list(lower.values())),
        units_of(outputs, computed),
        lexicon_of(symbols.rows),
        symbols.names,
        symbols.classes,
        upper,
        list(lower.items()),
    )


def _packed(builder: ngram.Builder) -> Machine:
    """Costs are multiples of 1/1024, which add up exactly and so tie alike on every machine."""
    machine = from_rows(builder.arcs, builder.final_costs())
    cost, final = (np.round(costs * 1024) / 1024 for costs in (machine.cost, machine.final))
    return machine._replace(cost=cost, final=final)


def _integrated(upper: Machine, lower: Sequence[Machine]) -> Machine:
    """The regular substitution of the lower models into the upper one."""
    sizes = np.array([0, *(len(machine.cost) for machine in lower)])
    if sizes[upper.ilabel].sum() > MAX_ARCS:
        raise DataError(f"the two-level model would have over {MAX_ARCS:,} arcs; use the default")
    calls = np.where(upper.ilabel > 0, _CALL + upper.ilabel, upper.olabel).astype(np.int32)
    parts = {
        _CALL + number: unpack(machine._replace(olabel=np.zeros_like(machine.olabel)))
        for number, machine in enumerate(lower, 1)
    }
    return pack(substituted(unpack(upper._replace(olabel=calls)), parts).connect())
