"""Smoothed bigram models, and their arcs in a machine with epsilon back-off."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Smoothing = Literal["witten-bell", "katz"]
Arc = tuple[int, int, int, int, float]
BOUNDARY = 0  # the history before the first symbol, and the symbol after the last
_KATZ_LIMIT = 5  # counts above it are not discounted


@dataclass(frozen=True)
class Distribution:
    """P(symbol) is `seen[symbol]`, or else `rest` times its probability in the lower model."""

    seen: dict[int, float]
    rest: float

    def probability(self, symbol: int, lower: Callable[[int], float]) -> float:
        return self.seen.get(symbol) or self.rest * lower(symbol)

    def undercut(self, lower: Callable[[int], float]) -> bool:
        """Whether an epsilon back-off would be cheaper than some explicit arc."""
        return self.rest > 1 or any(p < self.rest * lower(x) for x, p in self.seen.items())


def witten_bell(counts: Mapping[int, float], lower: Callable[[int], float]) -> Distribution:
    """Interpolation, which leaves the lower model as much as new symbols took in the past."""
    total = sum(counts.values()) + len(counts)
    if not total:
        return Distribution({}, 1.0)
    rest = len(counts) / total
    return Distribution({x: n / total + rest * lower(x) for x, n in counts.items()}, rest)


def katz(
    counts: Mapping[int, float], lower: Callable[[int], float], discounts: Mapping[int, float]
) -> Distribution:
    """Discounted counts, and what is left for the unseen symbols alone."""
    total, unseen = sum(counts.values()), 1 - sum(map(lower, counts))
    if unseen < 1e-9:
        return Distribution({x: n / total for x, n in counts.items()}, 0.0)
    kept = {x: n * discounts.get(round(n), 1.0) for x, n in counts.items()}
    total = max(total, sum(kept.values()) + 0.5)  # something is left even if nothing was discounted
    return Distribution(
        {x: n / total for x, n in kept.items()}, (1 - sum(kept.values()) / total) / unseen
    )


def smoothed(
    counts: Mapping[int, float],
    lower: Callable[[int], float],
    smoothing: Smoothing,
    discounts: Mapping[int, float],
) -> Distribution:
    return katz(counts, lower, discounts) if smoothing == "katz" else witten_bell(counts, lower)


def good_turing(counts: Iterable[float]) -> dict[int, float]:
    """Katz's discount for each small count; absolute discounting where his formula fails."""
    of = Counter(map(round, counts))
    above = (_KATZ_LIMIT + 1) * of[_KATZ_LIMIT + 1] / max(of[1], 1)
    discounts = {}
    for count in range(1, _KATZ_LIMIT + 1):
        turing = (count + 1) * of[count + 1] / max(count * of[count], 1)
        discount = (turing - above) / (1 - above) if above < 1 else 0
        discounts[count] = discount if 0 < discount < 1 else 1 - 0.5 / count
    return discounts


@dataclass(frozen=True)
class Bigram:
    histories: dict[int, Distribution]
    unigram: Distribution
    base: Callable[[int], float]

    def lower(self, symbol: int) -> float:
        return self.unigram.probability(symbol, self.base)

    def probability(self, history: int, symbol: int) -> float:
        return self.histories.get(history, Distribution({}, 1.0)).probability(symbol, self.lower)


def estimate(
    sequences: Iterable[tuple[Sequence[int], float]],
    base: Callable[[int], float],
    smoothing: Smoothing = "witten-bell",
) -> Bigram:
    """A bigram of weighted sequences of positive symbols, whose unigram is smoothed by `base`."""
    pairs: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    singles: dict[int, float] = defaultdict(float)
    for sequence, weight in sequences:
        for history, symbol in zip([BOUNDARY, *sequence], [*sequence, BOUNDARY], strict=True):
            pairs[history][symbol] += weight
            singles[symbol] += weight
    model = Bigram({}, witten_bell(singles, base), base)
    discounts = good_turing(n for counts in pairs.values() for n in counts.values())
    for history, counts in pairs.items():
        model.histories[history] = smoothed(counts, model.lower, smoothing, discounts)
    return model


def cost(probability: float) -> float:
    return max(0.0, -math.log(probability)) if probability > 0 else math.inf


class Builder:
    """Arcs between states that have names. The first state that is named is the start."""

    def __init__(self) -> None:
        self.states: dict[Hashable, int] = {}
        self.arcs: list[Arc] = []
        self.finals: dict[int, float] = {}

    def state(self, name: Hashable) -> int:
        return self.states.setdefault(name, len(self.states))

    def arc(self, source: Hashable, ilabel: int, olabel: int, target: Hashable, p: float) -> None:
        if p > 0:
            self.arcs.append((self.state(source), ilabel, olabel, self.state(target), cost(p)))

    def final(self, name: Hashable, p: float) -> None:
        self.finals[self.state(name)] = cost(p)

    def final_costs(self) -> list[float]:
        return [self.finals.get(state, math.inf) for state in range(len(self.states))]


def bigram_arcs(model: Bigram, alphabet: Iterable[int], unseen: Mapping[int, float]) -> Builder:
    """An acceptor of non-empty sequences whose shortest paths cost exactly what the model says.

    The back-off state reads every symbol of `alphabet`, and the labels of `unseen` for the shares
    of the base model that they give. An epsilon back-off is exact unless it undercuts an explicit
    arc, as Katz's can; such a history gets an arc for every symbol, and no epsilon.
    """
    builder = Builder()
    symbols = sorted({*alphabet, *model.unigram.seen} - {BOUNDARY})
    builder.state(BOUNDARY)

    def target(symbol: int) -> Hashable:
        return symbol if symbol in model.histories else "other"

    def spell_out(state: Hashable, probability: Callable[[int], float], rest: float) -> None:
        for symbol in symbols:
            builder.arc(state, symbol, symbol, target(symbol), probability(symbol))
        for label, share in unseen.items():
            builder.arc(state, label, label, "other", rest * model.unigram.rest * share)

    for history, after in [*model.histories.items(), ("other", Distribution({}, 1.0))]:
        if history != BOUNDARY:
            builder.final(history, after.probability(BOUNDARY, model.lower))
        if after.undercut(model.lower):
            spell_out(history, lambda x, a=after: a.probability(x, model.lower), after.rest)  # type: ignore[misc]
            continue
        for symbol in sorted(after.seen.keys() - {BOUNDARY}):
            builder.arc(history, symbol, symbol, symbol, after.seen[symbol])
        builder.arc(history, 0, 0, "back-off", after.rest)
    spell_out("back-off", model.lower, 1.0)
    return builder
