"""The upper model: a bigram over semantic units, in which every path writes well-formed frames.

It backs off to the units that can follow inside the innermost open frame, then to those of the
frame around that one, and so on out.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from fst import ngram
from slu.frames.tape import Kind
from slu.learning.units import SEVERAL, Labelled, UnitPath, hints

END, LEAVE = 0, -1  # beside the numbers of the steps
_TYPE_PRIOR = 0.5  # the power of an intent's frequency


class BigramUnit(NamedTuple):
    intent: UnitPath
    path: UnitPath
    hint: str


Hub = tuple[UnitPath, UnitPath]  # an intent, and the open frames


def _hubs(unit: BigramUnit) -> list[Hub]:
    """Where the unit after this one may start, innermost first."""
    sizes = [size for size, step in enumerate(unit.path, 1) if step.kind is Kind.FRAME]
    sizes = [0, *sizes] if unit.intent == SEVERAL else sizes
    return [(unit.intent, unit.path[:size]) for size in reversed(sizes)]


def upper_arcs(
    data: Sequence[Labelled],
    weights: Sequence[float],
    call: Callable[[BigramUnit], int],
    smoothing: ngram.Smoothing,
) -> tuple[ngram.Builder, list[tuple[UnitPath, int]]]:
    """Arcs that read `call(unit)` for each unit, and the (path, keep) of each output label."""
    numbers: dict[tuple[BigramUnit, int], int] = {}
    after: dict[Hashable, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    inside: dict[Hub, Counter[int]] = defaultdict(Counter)
    hubs: dict[Hashable, list[Hub]] = {}
    intents = Counter[UnitPath]()
    for sentence, weight in zip(data, weights, strict=True):
        intent = sentence.intent
        before: Hashable = ("start", intent)
        hubs[before] = [(intent, () if intent == SEVERAL else intent)]
        intents[intent] += 1
        for run, hint in zip([*sentence.runs, None], [*hints(sentence.runs), ""], strict=True):
            unit = BigramUnit(intent, run.path if run else (), hint)
            step = numbers.setdefault((unit, run.keep), len(numbers) + 1) if run else END
            if step not in after[before]:  # a hub counts kinds of neighbours, as Kneser-Ney does
                home = (intent, run.path[: run.keep]) if run else hubs[before][-1]
                inside[home][step] += 1
                for hub in hubs[before][: hubs[before].index(home)]:
                    inside[hub][LEAVE] += 1
            after[before][step] += weight
            before, hubs[unit] = unit, _hubs(unit)
    steps = list(numbers)
    outer = {
        hub: above for chain in hubs.values() for hub, above in zip(chain, chain[1:], strict=False)
    }

    @functools.cache
    def lower(hub: Hub) -> dict[int, float]:
        total = inside[hub].total()
        above = lower(outer[hub]) if hub in outer else {}
        chances = {step: chance * inside[hub][LEAVE] / total for step, chance in above.items()}
        return chances | {step: n / total for step, n in inside[hub].items() if step != LEAVE}

    builder, outputs = ngram.Builder(), dict[tuple[UnitPath, int], int]()

    def label(path: UnitPath, keep: int) -> int:
        return outputs.setdefault((path, keep), len(outputs) + 1)

    def add(source: Hashable, step: int, chance: float) -> None:
        if step == END:
            builder.final(source, chance)
        else:
            unit, keep = steps[step - 1]
            builder.arc(source, 0, label(unit.path, keep), ("enter", unit), chance)

    total = sum(count**_TYPE_PRIOR for count in intents.values())
    for intent, count in intents.items():
        opening = label(() if intent == SEVERAL else intent, 0)
        builder.arc("start", 0, opening, ("start", intent), count**_TYPE_PRIOR / total)
    discounts = ngram.good_turing(n for counts in after.values() for n in counts.values())
    for history, counts in after.items():
        below = lower(hubs[history][0])
        own = ngram.smoothed(counts, below.__getitem__, smoothing, discounts)
        undercut = own.undercut(below.__getitem__)
        for step in below if undercut else own.seen:
            add(history, step, own.probability(step, below.__getitem__))
        if not undercut:
            builder.arc(history, 0, 0, ("hub", hubs[history][0]), own.rest)
        if isinstance(history, BigramUnit):
            builder.arc(("enter", history), call(history), 0, history, 1.0)
    for hub, kinds in inside.items():
        for step, count in kinds.items():
            if step == LEAVE:
                builder.arc(("hub", hub), 0, 0, ("hub", outer[hub]), count / kinds.total())
            else:
                add(("hub", hub), step, count / kinds.total())
    return builder, list(outputs)
