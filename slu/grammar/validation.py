"""Everything that can be wrong with a syntax tree, found before any machine is built."""

import difflib
from dataclasses import dataclass

from slu.errors import GrammarError, Place
from slu.frames.tape import Kind
from slu.grammar import syntax
from slu.grammar.types.free_text import AS_SAID
from slu.text.normalization import has_words

MAX_DEPTH = 200  # of the tree, through rules
MAX_REPEATS = 1000
MAX_ANY_ORDER = 8
MAX_WORDS = 2_000_000  # in a rule, with each use of another written out
MAX_ITEMS = 2000  # words in a row, with each rule and bounded repetition written out

_SLOTS = (Kind.SLOT, Kind.FIXED, Kind.DEFAULT, Kind.FROM_CONTEXT)


@dataclass(frozen=True)
class Traits:
    """What a node can give to the bracket around it."""

    can_be_empty: bool = False
    means_when_empty: bool = False
    has_value: bool = False
    frame: syntax.Bracket | None = None  # an example of each that it can give
    slot: syntax.Bracket | syntax.Mark | None = None
    unit: syntax.Bracket | None = None
    open_ended: bool = False  # it holds free text or a run-time list
    ranks: int = 1  # places that its choices take in the order of writing
    height: int = 1
    items: int = 0  # the most words in a row, with a loop taken once
    words: int = 0

    @property
    def meaningful(self) -> bool:
        return bool(self.has_value or self.frame or self.slot or self.unit)


class Validator:
    """Checks a grammar on construction, and then gives the traits of any of its nodes."""

    def __init__(self, grammar: syntax.SyntaxTree) -> None:
        self.grammar = grammar
        self._known: dict[syntax.Node, Traits] = {}
        self._open: list[syntax.Reference] = []
        for name, rule in grammar.rules.items():
            self.traits(syntax.Reference(name, rule.place))
        if "start" not in grammar.rules:
            cause = "there is no $start rule; add one that lists the sentences"
            raise GrammarError(Place(grammar.file), cause)
        if slot := self.traits(grammar.start).slot:
            cause = f"the slot ^{slot.symbol.name} is in no frame; put @type( ... ) around it"
            raise self._error(slot.place, cause)

    def _error(self, place: Place | None, cause: str) -> GrammarError:
        around = self._open[-1].place if self._open else Place(self.grammar.file)
        return GrammarError(place or around, cause)

    def traits(self, item: syntax.Node, depth: int = 0) -> Traits:
        known = self._known.get(item)
        if depth + (known.height if known else 0) > MAX_DEPTH:
            raise self._error(None, f"rules and brackets nest more than {MAX_DEPTH} deep here")
        if known:
            return known
        if isinstance(item, syntax.Reference):
            self._enter(item)
        parts = []
        for child in self.grammar.children(item):
            parts.append(self.traits(child, depth + 1))  # noqa: PERF401  (one frame for a level)
        if isinstance(item, syntax.Reference):
            self._open.pop()
        self._known[item] = self._combine(item, parts)
        if self._known[item].items > MAX_ITEMS:
            cause = f"this rule can have over {MAX_ITEMS:,} words in a row, which no sentence has"
            raise self._error(None, f"{cause}; use * or + to repeat")
        if self._known[item].words > MAX_WORDS:
            cause = f"this rule has over {MAX_WORDS:,} words; each use of a rule is a copy"
            raise self._error(None, cause)
        return self._known[item]

    def _enter(self, reference: syntax.Reference) -> None:
        name = reference.name
        if name not in self.grammar.rules:
            near = difflib.get_close_matches(name, list(self.grammar.rules), 1, 0.4)
            hint = f"; did you mean {syntax.rule_name(near[0])}?" if near else ""
            raise GrammarError(reference.place, f"there is no rule {syntax.rule_name(name)}{hint}")
        names = [other.name for other in self._open]
        if name in names:
            cycle = " -> ".join(map(syntax.rule_name, [*names[names.index(name) :], name]))
            cause = f"{syntax.rule_name(name)} uses itself ({cycle}); write recursion with * or +"
            raise GrammarError(reference.place, cause)
        self._open.append(reference)

    def _combine(self, item: syntax.Node, parts: list[Traits]) -> Traits:
        if isinstance(item, syntax.Except):
            if parts[1].open_ended or parts[0].open_ended:
                cause = "an exclusion cannot involve free text or a run-time list"
                raise self._error(item.place, cause)
            parts = parts[:1]
        empty = all(part.can_be_empty for part in parts)
        means = any(part.means_when_empty for part in parts)
        value = any(part.has_value for part in parts)
        frame = next((part.frame for part in parts if part.frame), None)
        slot = next((part.slot for part in parts if part.slot), None)
        unit = next((part.unit for part in parts if part.unit), None)
        open_ended = any(part.open_ended for part in parts)
        ranks = 1 + sum(part.ranks - 1 for part in parts)
        match item:
            case syntax.Words(text):
                empty = not has_words(text)
            case syntax.Choice():
                empty = any(part.can_be_empty for part in parts)
                if value or frame or slot or unit:
                    ranks = sum(part.ranks for part in parts)
            case syntax.Repeat(_, least):
                self._check_repeat(item, means)
                empty = empty or least == 0
            case syntax.AnyOrder(items, place) if len(items) > MAX_ANY_ORDER:
                raise self._error(place, f"at most {MAX_ANY_ORDER} items can come in any order")
            case syntax.Mark(symbol):
                means = symbol.kind is not Kind.COST
                value = symbol.kind is Kind.VALUE
                slot = item if symbol.kind in _SLOTS else None
            case syntax.Bracket(symbol):
                self._check_bracket(item, parts[0])
                means = True
                if symbol.kind is Kind.UNIT:
                    unit, value = item, False
                elif symbol.kind is Kind.FRAME:
                    frame, slot, value = item, None, False
                elif symbol.kind is Kind.SLOT:
                    frame, slot, value = None, item, False
                elif symbol.kind is Kind.COMPUTED:
                    frame, slot, value = None, None, True
                else:
                    value = True
            case syntax.Listed() | syntax.RunTimeList() | syntax.FreeText():
                empty, value, open_ended = False, True, not isinstance(item, syntax.Listed)
        height = 1 + max((part.height for part in parts), default=0)
        means = means and empty
        return Traits(
            empty,
            means,
            value,
            frame,
            slot,
            unit,
            open_ended,
            min(ranks, 2**15),
            height,
            _items(item, parts),
            isinstance(item, syntax.Words | syntax.Call) + sum(part.words for part in parts),
        )

    def _check_repeat(self, item: syntax.Repeat, means_when_empty: bool) -> None:
        if item.most is None and means_when_empty:
            cause = "this can repeat without any words, giving frames or slots without end"
        elif max(item.least, item.most or 0) > MAX_REPEATS:
            cause = f"a repetition can name at most {MAX_REPEATS} times; use * or + for more"
        elif item.most is not None and item.least > item.most:
            cause = "a repetition names the smaller number first"
        else:
            return
        raise self._error(item.place, cause)

    def _check_bracket(self, item: syntax.Bracket, inside: Traits) -> None:
        kind, name = item.symbol.kind, item.symbol.name
        if kind is Kind.FRAME and inside.frame:
            inner = inside.frame.symbol.name
            cause = f"the frame @{inner} is directly inside @{name}; put ^slot( ... ) around it"
            raise self._error(inside.frame.place, cause)
        if kind is Kind.SLOT and inside.slot:
            inner = inside.slot.symbol.name
            cause = f"the slot ^{inner} is directly inside ^{name}; put @type( ... ) around it"
            raise self._error(inside.slot.place, cause)
        is_said = (kind, name) == (Kind.COMPUTED, AS_SAID)
        if is_said and (inside.slot or inside.unit):
            raise self._error(item.place, "-> <text> belongs inside a slot, and not around one")
        if (kind is Kind.OVERRIDE or is_said) and inside.frame:
            raise self._error(item.place, "an alternative has both a frame and a value")
        if inside.unit and (kind is Kind.UNIT or (kind is Kind.SLOT and not inside.frame)):
            cause = f"the unit %{inside.unit.symbol.name} cannot be inside a slot or another unit"
            raise self._error(inside.unit.place, cause)


def _items(item: syntax.Node, parts: list[Traits]) -> int:
    if isinstance(item, syntax.Words | syntax.Call):
        return 1
    if isinstance(item, syntax.Choice):
        return max((part.items for part in parts), default=0)
    times = max(item.least, item.most or 1) if isinstance(item, syntax.Repeat) else 1
    return times * sum(part.items for part in parts)
