"""Seeded samples, balanced across frame types and then across each type's patterns.

The syntax tree proposes a sentence, and the compiled grammar gives its frames.
"""

import functools
import itertools
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from slu.errors import GrammarError, Place
from slu.frames.frame import Entry, Record
from slu.frames.tape import Kind, Symbol
from slu.grammar import syntax
from slu.grammar.matcher import Matcher
from slu.grammar.types.number_words import JOINT
from slu.text.normalization import MAX_LENGTH, has_words

_MAX_FAILURES = 2000  # proposals in a row that the grammar excludes
_LONG = 8  # words, after which a repetition is half as likely to go on
_LIST_WEIGHT = 10  # a list counts as this many alternatives at most


class Sample(NamedTuple):
    record: Record
    tape: list[tuple[Symbol, int, int, int]]  # rows of (symbol, start, end, depth)


@dataclass
class Draft:
    random: random.Random
    pieces: list[str] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)
    lists: dict[str, list[Entry]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.text.split())

    @property
    def text(self) -> str:
        return " ".join("".join(self.pieces).replace(JOINT, "").split())


def made_up_word(chance: random.Random) -> str:
    syllables = range(chance.randint(2, 3))
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in syllables)


class Proposer:
    """Free text and the entries of run-time lists are made-up words."""

    def __init__(self, grammar: syntax.SyntaxTree) -> None:
        self.grammar = grammar
        self._alternatives = functools.cache(self._count_alternatives)
        self._patterns = functools.cache(self._count_patterns)
        self._cumulative = functools.cache(self._weigh)

    def _count_alternatives(self, item: syntax.Node) -> int:
        if isinstance(item, syntax.Listed):
            return min(len(item.entries), _LIST_WEIGHT)
        if isinstance(item, syntax.Choice | syntax.Reference):
            return sum(map(self._alternatives, self.grammar.children(item)))
        return 1

    def _count_patterns(self, item: syntax.Node) -> Counter[str]:
        """The patterns of each type among the outermost frames, or units, of a node."""
        if isinstance(item, syntax.Bracket) and item.symbol.kind in (Kind.FRAME, Kind.UNIT):
            return Counter({item.symbol.name: self._alternatives(item.item)})
        if isinstance(item, syntax.Called | syntax.Bracket):
            return Counter()
        parts = map(self._patterns, self.grammar.children(item))
        return functools.reduce(
            Counter.__add__ if isinstance(item, syntax.Choice) else Counter.__or__, parts, Counter()
        )

    def _weigh(self, choice: syntax.Choice, outside: bool) -> list[float]:
        """Outside all frames, each type weighs 1, shared among its patterns."""
        weights = [float(self._alternatives(option)) for option in choice.options]
        if outside and (totals := self._patterns(choice)):
            shares = (self._patterns(option).items() for option in choice.options)
            weights = [sum(n / totals[name] for name, n in own) or 1.0 for own in shares]
        if choice.weights:
            weights = list(choice.weights)
        return list(itertools.accumulate(weights))

    def _propose(self, item: syntax.Node, draft: Draft, outside: bool) -> None:
        chance, parts = draft.random, self.grammar.children(item)
        match item:
            case syntax.Words(text):
                draft.pieces.append(text)
            case syntax.Gap(kind):
                draft.pieces.append(" " * (kind == "space"))
            case syntax.Choice(options) if options:
                if (weights := self._cumulative(item, outside))[-1]:
                    parts = chance.choices(options, cum_weights=weights)
            case syntax.Repeat(inside, least, most):
                odds = 0.5 if most == 1 else 0.5 / (1 + draft.size / _LONG)
                while least != most and chance.random() < odds:
                    least += 1
                parts = [inside] * least
            case syntax.Bracket(symbol):
                outside = outside and symbol.kind is not Kind.FRAME
            case syntax.AnyOrder(items):
                parts = [
                    x for part in chance.sample(items, len(items)) for x in (part, syntax.SPACE)
                ]
            case syntax.Except(inside):
                parts = [inside]
            case syntax.Listed(entries) if entries:
                draft.pieces.append(chance.choice(entries).text)
            case syntax.RunTimeList() | syntax.FreeText():
                words = " ".join(made_up_word(chance) for _ in range(chance.choice((1, 1, 2, 3))))
                draft.pieces.append(words)
                if isinstance(item, syntax.RunTimeList):
                    draft.lists.setdefault(item.name, []).append(Entry(words))
            case syntax.Mark(symbol) if symbol.kind is Kind.REQUIRE:
                draft.context[symbol.name] = chance.choice(symbol.value or [symbol.name])
            case syntax.Mark(symbol) if symbol.kind is Kind.FROM_CONTEXT:
                draft.context.setdefault(symbol.value, symbol.value)
        for part in parts:
            self._propose(part, draft, outside)

    def drafts(self, seed: int) -> Iterator[Draft]:
        chance = random.Random(seed)
        while True:
            self._propose(self.grammar.start, draft := Draft(chance), True)
            yield draft


def samples(grammar: syntax.SyntaxTree, matcher: Matcher, seed: int) -> Iterator[Sample]:
    """Without end. Each record carries the context and the lists under which it parses."""
    failures = 0
    for draft in Proposer(grammar).drafts(seed):
        text, failures = draft.text, failures + 1
        if failures > _MAX_FAILURES:
            cause = (
                f"no sentence of 1 to {MAX_LENGTH} characters meets the exclusions and conditions"
            )
            raise GrammarError(Place(grammar.file), cause)
        if len(text) > MAX_LENGTH or not has_words(text):
            continue
        view = matcher.with_lists(draft.lists) if draft.lists else matcher
        for result, tape in view.match(text, draft.context)[0]:
            lists: dict[str, list[str | Entry]]
            lists = {name: [x.text for x in own] for name, own in draft.lists.items()}
            record = Record(
                text, result.frames, draft.context or None, lists or None, result.segments
            )
            failures = 0
            yield Sample(
                record, [(view.symbols[x], start, end, depth) for x, start, end, depth in tape]
            )
