"""A learned reading, held against the grammar: are its values the grammar's, and its words safe?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from slu.frames.frame import Context, Repair, Span
from slu.frames.tape import Kind, Symbol
from slu.grammar.conditions import UnmetError, context_values
from slu.grammar.matcher import Matcher
from slu.learning import confidence
from slu.learning.trees import Constituent
from slu.offscript.hearing import Heard, Role, Vocabulary
from slu.offscript.mentions import Mention
from slu.offscript.repairing import repair_of
from slu.offscript.script import Pattern, Script
from slu.offscript.snapping import cued

_WEIGHTS = confidence.prior_weights(with_grammar=True)


@dataclass
class Verdict:
    signals: np.ndarray = field(default_factory=lambda: np.zeros(confidence.SIGNALS))
    veto: str | None = None  # why the reading must not be acted on
    doubt: tuple[float, str] = (0.0, "")  # what speaks against it most
    ignored: list[int] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    values: dict[Span, Any] = field(default_factory=dict)
    # For each outermost frame, its pattern and the slots that the context gives it.
    patterns: list[tuple[Pattern | None, list[tuple[str, Any]]]] = field(default_factory=list)

    def note(self, signal: int, doubt: str, amount: float = 1.0) -> None:
        self.signals[signal] += amount
        self.doubt = max(self.doubt, (-_WEIGHTS[signal] * amount, doubt))

    def add(self, other: "Verdict") -> None:
        self.signals += other.signals
        self.veto, self.doubt = self.veto or other.veto, max(self.doubt, other.doubt)
        self.ignored += other.ignored
        self.repairs += other.repairs


def type_of(node: Constituent) -> str:
    return "%" * (node.step.kind is Kind.UNIT) + node.step.name


def slots_of(node: Constituent) -> tuple[str, ...]:
    return tuple(sorted({x.step.name for x in node.children if x.step.kind is Kind.SLOT}))


def repeats_of(node: Constituent) -> set[str]:
    names = [child.step.name for child in node.children if child.step.kind is Kind.SLOT]
    return {name for name in names if names.count(name) > 1}


def fitting(slot: Constituent, frame: str, mentions: Sequence[Mention]) -> list[Mention]:
    """The mentions that are just this slot's words."""
    words = slot.words
    place = (words[0], words[-1] + 1, slot.step.name) if words else None
    return [
        x
        for x in mentions
        if (x.first, x.after, x.content.name) == place and frame in x.content.types
    ]


def kinds_of(frame: Constituent, mentions: Sequence[Mention]) -> tuple[int, ...]:
    """Which of their contents the frame's slots hold: "half" goes with other words than "5"."""
    found = (x for slot in frame.children for x in fitting(slot, frame.step.name, mentions))
    return tuple(sorted({x.number for x in found if frame.step.name in x.content.rivalled}))


class Patterns:
    """A script's patterns, indexed."""

    def __init__(self, script: Script) -> None:
        self.by_slots: dict[tuple[str, tuple[str, ...]], list[Pattern]] = {}
        self.by_type: dict[str, list[Pattern]] = {}
        self.akin: dict[str, set[str]] = {}  # by type and fixed slots: the words of them all
        self.repeats: set[tuple[str, str]] = set()  # (type, slot)
        self.cues: dict[str, set[tuple[str, str]]] = {}  # by type
        self.users: dict[str, set[str]] = {}  # the types that have each stem
        self.telling: set[str] = set()  # words that some pattern cannot do without
        for pattern in script.patterns:
            self.by_slots.setdefault((pattern.type, pattern.slots), []).append(pattern)
            self.by_type.setdefault(pattern.type, []).append(pattern)
            self.akin.setdefault(pattern.type + pattern.fixed, set()).update(pattern.words)
            self.cues.setdefault(pattern.type, set()).update(pattern.cues)
            for stem in pattern.words:
                self.users.setdefault(stem, set()).add(pattern.type)
            self.telling.update(*pattern.needs)
            self.repeats.update((pattern.type, name) for name in pattern.repeats)
        self.spoken = {key: set(words) for key, words in script.spoken.items()}


class Judge:
    """Judges the readings of one sentence."""

    def __init__(
        self,
        patterns: Patterns,
        vocabulary: Vocabulary,
        matcher: Matcher,
        heard: Heard,
        mentions: Sequence[Mention],
        context: Context,
    ) -> None:
        self.patterns, self.vocabulary, self.matcher = patterns, vocabulary, matcher
        self.heard, self.mentions, self.context = heard, mentions, context
        self.mentioned = {at for x in mentions if not x.repairs for at in range(x.first, x.after)}
        self._values = 0  # in the reading at hand

    def verdict(self, root: Constituent) -> Verdict:
        verdict = Verdict()
        self._values = sum(x.step.kind is Kind.SLOT and bool(x.words) for x in root.walk())
        if root.words:
            self._frame(root, verdict, [], outermost=False)
        for node in root.children:
            if node.step.kind is Kind.FRAME:
                entries: list[list[Symbol]] = []
                self._inside(node, verdict, entries)
                self._frame(node, verdict, entries, outermost=True)
            else:
                self._value(node, "", verdict, [])
        return verdict

    def _inside(self, frame: Constituent, verdict: Verdict, entries: list[list[Symbol]]) -> None:
        for child in frame.children:
            if not child.children:
                self._value(child, frame.step.name, verdict, entries)
            for inner in child.children:
                self._inside(inner, verdict, entries)
                self._frame(inner, verdict, [], outermost=False)

    def _value(
        self, node: Constituent, frame: str, verdict: Verdict, entries: list[list[Symbol]]
    ) -> None:
        """Give a slot or a named unit the grammar's value for its words."""
        name, first, after = node.step.name, node.words[0], node.words[-1] + 1
        span, symbols = self.heard.span(first, after), self.matcher.symbols
        found, script = fitting(node, frame, self.mentions), self.vocabulary.script
        if script.is_calibrated and name in script.open_slots:  # a near spelling may be a new value
            found = [mention for mention in found if not mention.repairs]
        value = found[0].value(self.matcher, self.heard.text) if found else None
        if value is not None:
            verdict.values[span] = value
            verdict.repairs += [repair_of(edit, self.heard) for edit in found[0].repairs]
            verdict.signals[confidence.LOOSE] += len(found[0].repairs)
            entries.append([symbols[row[0]] for row in found[0].tape if symbols[row[0]].context])
            return
        contents = [x for x in self.matcher.grammar.contents if x.name == name and frame in x.types]
        doubt = f'"{self.heard.text[slice(*span)]}" is not a known {name}'
        if type_of(node) in self.patterns.by_type and node.step.kind is Kind.UNIT:
            self._frame(node, verdict, [], outermost=False)
        elif any(content.has_text for content in contents):
            verdict.note(
                confidence.FREE_TEXT, "free text is taken only from a sentence close to the grammar"
            )
        elif name in script.open_slots:
            verdict.note(confidence.NEW_VALUE, doubt)
        else:
            verdict.note(confidence.NEW_VALUE, doubt)
            verdict.veto = verdict.veto or doubt

    def _frame(
        self, node: Constituent, verdict: Verdict, entries: list[list[Symbol]], outermost: bool
    ) -> None:
        """Hold a frame's own words against the nearest pattern whose conditions are met."""
        name = type_of(node)
        candidates = self.patterns.by_slots.get((name, slots_of(node)))
        if any((name, slot) not in self.patterns.repeats for slot in repeats_of(node)):
            candidates = None
        if not candidates:
            verdict.note(confidence.UNSEEN, f"the grammar has no {name} with just these slots")
            candidates = self.patterns.by_type.get(name, [])
        known = self.patterns.cues.get(name, set())
        for stem, slot in cued(node, self.heard):
            is_link = (
                self.vocabulary.small.get(stem) is Role.LINK or stem in self.vocabulary.opposed
            )
            if is_link and (stem, slot.step.name) not in known and any(stem == x for x, _ in known):
                verdict.note(
                    confidence.MISSING, f'"{stem}" leads up to another slot than {slot.step.name}'
                )
        kinds = kinds_of(node, self.mentions)
        candidates = [x for x in candidates if x.kinds == kinds] or candidates
        if (
            not outermost
            or verdict.signals[confidence.UNSEEN]
            or self.vocabulary.script.is_calibrated
        ):
            candidates = [x for x in candidates if x.fixed == node.step.fixed] or candidates
        best: tuple[tuple[Any, ...], Verdict, Pattern | None, list[tuple[str, Any]]]
        best = (True, np.inf), Verdict(veto=f"the grammar has no {name or 'such words'}"), None, []
        for pattern in candidates:
            own, size = self._words(node.words, pattern, entries)
            try:
                filled = self._conditions(pattern, entries)
            except UnmetError as unmet:
                own.veto, filled = str(unmet), []
            rank = (
                bool(own.veto),
                -own.signals @ _WEIGHTS,
                -size,
                pattern.fixed != node.step.fixed,
            )
            if rank < best[0]:
                best = rank, own, pattern, filled
        verdict.add(best[1])
        if outermost:
            verdict.patterns.append(best[2:])

    def _conditions(self, pattern: Pattern, entries: list[list[Symbol]]) -> list[tuple[str, Any]]:
        if not pattern.conditions:
            return []
        open_ = [
            x
            for x in pattern.conditions
            if x.kind is not Kind.FROM_CONTEXT or x.name not in pattern.slots
        ]
        symbols = [*(symbol for own in entries for symbol in own), *open_]
        rows = [(index, 0, 0, 0) for index in range(len(symbols))]
        names = [x.name for x in open_ if x.kind is Kind.FROM_CONTEXT]
        return list(zip(names, context_values(rows, symbols, self.context, None), strict=True))

    def _words(
        self, words: Sequence[int], pattern: Pattern, entries: list[list[Symbol]]
    ) -> tuple[Verdict, int]:
        """What is extra and what is missing, and how many needed words are there."""
        heard, verdict = self.heard, Verdict()
        spoken = self.patterns.spoken.get(pattern.type + pattern.fixed, ())
        stems = {heard.stems[at] for at in words}
        for at in words:
            if heard.stems[at] not in pattern.words and heard.stems[at] not in spoken:
                if self._adds_nothing(at, words, pattern, entries):
                    verdict.ignored.append(at)
                    verdict.signals[confidence.LOOSE] += 0.25
                else:
                    stems.update(self._extra(at, pattern, verdict))
        need = min(pattern.needs, key=lambda need: (len(need - stems), -len(need)))
        denials = [
            at
            for at in words
            if heard.words[at].key in self.vocabulary.denials and heard.roles[at] is Role.PROTECTED
        ]
        denials = [at for at in denials if heard.stems[at] not in spoken]
        if len(denials) > len(need.intersection(heard.stems[at] for at in denials)):
            verdict.veto = verdict.veto or f'"{heard.typed(denials[0])}" may change the meaning'
        if missing := need - stems:
            verdict.note(
                confidence.MISSING, f'the nearest sentence is "{pattern.example}"', len(missing)
            )
        return verdict, len(need)

    def _adds_nothing(
        self, at: int, words: Sequence[int], pattern: Pattern, entries: list[list[Symbol]]
    ) -> bool:
        """As "here" where context gives the place, "all" before a plural, or an entry's kind."""
        heard, vocabulary, key = self.heard, self.vocabulary, self.heard.words[at].key
        if key in vocabulary.script.protected:
            return False
        if key in vocabulary.deictics:
            return any(symbol.kind is Kind.FROM_CONTEXT for symbol in pattern.conditions)
        if key in vocabulary.universals:
            is_placed = pattern.slots or any(
                heard.words[x].key in vocabulary.deictics for x in words
            )
            plurals = (
                heard.words[x].key for x in words if x > at and heard.stems[x] in pattern.words
            )
            return bool(is_placed) and any(
                x.endswith(vocabulary.language.plurals) and x in vocabulary.known for x in plurals
            )
        kinds = (value for own in entries for x in own for value in (x.context or {}).values())
        return any(kind == heard.stems[at] for kind in kinds)

    def _extra(self, at: int, pattern: Pattern, verdict: Verdict) -> list[str]:
        """Weigh a word that the pattern lacks. Returns the stem that it was a slip for, if any."""
        heard, vocabulary = self.heard, self.vocabulary
        role, stem, key = heard.roles[at], heard.stems[at], heard.words[at].key
        if role is Role.UNKNOWN:
            for other in vocabulary.near(key):
                if vocabulary.stem(other) in pattern.words:
                    span = heard.span(at, at + 1)
                    verdict.repairs.append(Repair(heard.text[slice(*span)], other, span))
                    verdict.signals[confidence.LOOSE] += 1
                    return [vocabulary.stem(other)]
        verdict.ignored.append(at)
        if role <= Role.FUNCTION:
            return []
        word = f'"{heard.text[slice(*heard.span(at, at + 1))]}"'
        opposed = any(
            key in pair and not pair.isdisjoint(pattern.words) for pair in vocabulary.contrasts
        )
        if role is Role.PROTECTED or opposed:
            verdict.veto = verdict.veto or f'"{heard.typed(at)}" may change the meaning'
            verdict.signals[confidence.FOREIGN] += 1
        elif role < Role.PROTECTED or (
            stem in self.patterns.akin[pattern.type + pattern.fixed] and at not in self.mentioned
        ):
            places_number = role is Role.LINK and heard.is_number(at + 1)  # "in 10" is not "at 10"
            verdict.note(
                confidence.LOOSE, f"{word} is not in this pattern", 5 if places_number else 1
            )
        elif at in self.mentioned or stem in self.patterns.telling or key in vocabulary.listed:
            verdict.veto = verdict.veto or f"{word} belongs to another slot or frame"
            verdict.signals[confidence.FOREIGN] += 1
        elif (
            pattern.type in self.patterns.users.get(stem, ())
            or len(self.patterns.users.get(stem, ())) > 2
        ):
            verdict.note(
                confidence.LOOSE, f"{word} is not in this pattern", 1.5
            )  # and no pattern needs it
        else:
            verdict.note(
                confidence.STRANGE, f"{word} is unknown here", heard.strangeness(at, self._values)
            )
            script = vocabulary.script
            if not (script.is_lenient or (script.is_calibrated and vocabulary.language.protected)):
                verdict.veto = verdict.veto or f"{word} is unknown here, and may change the meaning"
        return []
