"""The readings of a sentence that the grammar does not match: repaired first, then learned."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from slu.frames import Context, Frame, Result, Slot, refusal
from slu.grammar.matcher import Matcher, same_frames
from slu.learning import confidence as c
from slu.learning import paths as p
from slu.learning.reader import NO_READING, Path, PathReader
from slu.learning.trees import Node, tree_of
from slu.learning.units import Run, Step, fixed_of
from slu.learning.values import value_of
from slu.learning.voting import VotingReader
from slu.offscript import edits as e
from slu.offscript.checks import Judge, Patterns, Verdict
from slu.offscript.hearing import Heard, Role, Vocabulary
from slu.offscript.mentions import Mention, find_mentions, marks_of
from slu.offscript.repairing import AMBIGUOUS, denies_in_value, repaired
from slu.offscript.script import Script
from slu.records import nested_slots
from slu.tape import Extras, Kind, Symbol, build_frames

SURE = 0.85  # the confidence from which no other reading is looked for
MAX_SCOPES = 3  # that the learned model is asked for, one after another
_CLOSE = 2.0  # the lead of a scope below which the next is tried too


class OffScript:
    def __init__(self, script: Script, matcher: Matcher, reader: PathReader | VotingReader) -> None:
        self.script, self.reader, self.patterns = script, reader, Patterns(script)
        self.matcher = matcher
        self.vocabulary = Vocabulary(script, matcher.grammar.language, matcher.grammar.skip)
        self._text_calls = [
            at for at, x in enumerate(matcher.grammar.callees) if x.description == "<text>"
        ]
        if isinstance(reader, PathReader):
            for rule in matcher.grammar.frame_rules.rules:
                reader.opens.setdefault(rule.units[0], set()).update(filter(None, [rule.frame]))
            self._paths = [(), *map(self._steps, range(1, len(reader.names)))]

    def _steps(self, label: int) -> tuple[Step, ...]:
        assert isinstance(self.reader, PathReader)
        path = self.reader.units.path(label)
        return tuple(
            Step(x.kind, x.name, x.value or "" if x.kind is Kind.FRAME else "") for x in path
        )

    def with_matcher(self, matcher: Matcher) -> "OffScript":
        """A view with that matcher's run-time lists."""
        view = copy.copy(self)
        view.matcher, view.vocabulary = matcher, self.vocabulary.with_lists(matcher.lists)
        return view

    def analyse(self, text: str) -> tuple[Heard, list[e.Edit], list[Mention]]:
        heard = self.vocabulary.hear(text)
        respellings = list(e.respellings(heard, self.vocabulary))
        return heard, respellings, find_mentions(self.matcher, heard, respellings)

    def readings(self, text: str, context: Context, everything: bool = False) -> list[Result]:
        """Best first. Each has the reason to give if it is refused."""
        heard, respellings, mentions = self.analyse(text)
        found = list(self._repaired(heard, respellings, mentions, context))
        if everything or not any(result.confidence >= SURE for result in found):
            found += self._learned(heard, mentions, context, everything)
        found.sort(key=lambda result: -result.confidence)
        for result in found:
            types = {frame.type for frame in result.frames}
            types |= {
                x.value.type for _, x in nested_slots(result.frames) if isinstance(x.value, Frame)
            }
            for name in sorted(types.intersection(self.script.exact_only)):
                result.frames, result.confidence = [], 0.0
                result.reason = f"{name} must be said exactly as the grammar has it"
        return sorted(found, key=lambda x: -x.confidence) or [refusal(text, NO_READING)]

    def _repaired(
        self, heard: Heard, respellings: list[e.Edit], mentions: Sequence[Mention], context: Context
    ) -> Iterator[Result]:
        """Free text would swallow anything, so it is open only to the harmless edits."""
        network, vocabulary = self.matcher.network, self.vocabulary
        harmless = list(e.harmless(heard, vocabulary))
        edits = harmless + respellings
        if vocabulary.language.protected and not self.script.is_calibrated:
            edits += e.strangers(heard, {at for x in mentions for at in range(x.first, x.after)})
        entries = network.entries.copy()
        entries[self._text_calls] = -1
        result = repaired(self.matcher, network._replace(entries=entries), heard, edits, context)
        if self._text_calls and not result:
            result = repaired(self.matcher, network, heard, harmless, context)
            if result and denies_in_value(result.frames, heard, vocabulary):
                result.confidence, result.reason = 0.0, "a negation may change the meaning"
        if result:
            yield result

    def request(self, heard: Heard, mentions: Sequence[Mention], context: Context) -> p.Request:
        assert isinstance(self.reader, PathReader)
        marks = np.array(marks_of(mentions, len(heard.words)), np.int64)
        return self.reader.request_for(context)._replace(marks=marks)

    def _learned(
        self, heard: Heard, mentions: Sequence[Mention], context: Context, everything: bool
    ) -> list[Result]:
        reader = self.reader
        if isinstance(reader, VotingReader):
            return [self._voted(reader, heard, context)]
        judge = Judge(self.patterns, self.vocabulary, self.matcher, heard, mentions, context)
        request, found = self.request(heard, mentions, context), list[Result]()
        for attempt in range(MAX_SCOPES):
            path = reader.path(heard.text, request)
            if path is None:
                break
            result, _ = self._judged(reader, judge, path)
            rival = max(found, key=lambda other: other.confidence, default=None)
            if rival and self.script.is_calibrated:
                result.confidence = round(
                    min(result.confidence, 1 - rival.confidence, 0.99 * rival.confidence), 4
                )
            elif rival and abs(rival.confidence - result.confidence) < 0.05 < rival.confidence:
                if not same_frames(rival.frames, result.frames):
                    rival.confidence = result.confidence = min(rival.confidence, AMBIGUOUS)
                    rival.reason = f"it could also mean {' '.join(map(str, result.frames))}"
            found.append(result)
            if everything and not attempt:
                for other in reader.rivals(heard.text, request, path):
                    found.append(self._judged(reader, judge, other)[0])
                    found[-1].confidence = round(
                        found[-1].confidence * min(result.confidence, 1 - result.confidence), 4
                    )
            if self.script.is_calibrated or (
                result.confidence >= 0.5 and path.signals[c.SCOPE_MARGIN] > _CLOSE
            ):
                break
            request = reader.without(request, reader.openers(path))
        return found

    def _voted(self, reader: VotingReader, heard: Heard, context: Context) -> Result:
        """Votes have no spans, so a protected word must only have come with the frames' types."""
        _, result = next(reader.read([heard.text], context))
        types = {frame.type for frame in result.frames}
        for at, role in enumerate(heard.roles):
            if role is Role.PROTECTED and not reader.has_seen(heard.typed(at), types):
                result.confidence, result.reason = (
                    0.0,
                    f'"{heard.typed(at)}" may change the meaning',
                )
        return result

    def _tree(self, reader: PathReader, heard: Heard, path: Path) -> Node:
        starts = {word.start: at for at, word in enumerate(heard.words)}
        firsts = [*(starts[start] for _, start, _ in path.runs), len(heard.words)]
        runs = [
            Run(self._paths[label], int(reader.units.table[label - 1, 0]), after - first)
            for (label, _, _), first, after in zip(path.runs, firsts, firsts[1:], strict=False)
        ]
        root = tree_of(runs)
        outermost = [reader.units.symbols[row[0]] for row in path.rows if row[3] == 0]
        for node, symbol in zip(root.children, outermost, strict=True):
            if symbol.kind is Kind.FRAME:  # the scope has its fixed slots
                node.step = node.step._replace(fixed=symbol.value or "")
        return root

    def _judged(
        self, reader: PathReader, judge: Judge, path: Path
    ) -> tuple[Result, np.ndarray | None]:
        """A path as a result, and its signals unless the reading is vetoed."""
        heard = judge.heard
        verdict = judge.verdict(self._tree(reader, heard, path))
        signals = path.signals + verdict.signals
        result = Result(heard.text, self._frames(reader, heard, path, verdict), 0.0, "learned")
        result.reason = verdict.veto or verdict.doubt
        result.ignored = [
            heard.text[slice(*heard.span(at, at + 1))] for at in sorted(verdict.ignored)
        ] or None
        result.repairs = verdict.repairs or None
        if reader.model.shows_segments or self.matcher.grammar.frame_rules.rules:
            result.segments = reader.segments(path.runs)
        if verdict.veto or signals[c.UNKNOWN] == 1 and not verdict.repairs:
            return result, None
        result.confidence = c.probability(signals @ reader.request.weights)
        return result, signals

    def _frames(
        self, reader: PathReader, heard: Heard, path: Path, verdict: Verdict
    ) -> list[Frame]:
        by_start = {start: value for (start, _), value in verdict.values.items()}

        def compute(symbol: Symbol, _: list[Any], start: int, end: int) -> Any:
            if start in by_start:
                return by_start[start]
            known = reader.learned.values.get(symbol.name, {})
            return value_of(known, heard.text[start:end], reader.learned.language)

        extras = Extras(iter(()), [])
        frames = build_frames(path.rows, reader.units.symbols, heard.text, compute, extras)
        for frame, (pattern, filled) in zip(frames, verdict.patterns, strict=True):
            if pattern and pattern.fixed != fixed_of(frame.slots):
                fixed = msgspec.json.decode(pattern.fixed or "[]", type=list[Slot])
                frame.slots = [slot for slot in frame.slots if slot.span] + fixed
            frame.slots += [Slot(name, value) for name, value in filled if not frame.all(name)]
        units = [x._replace(value=by_start.get(x.span[0], x.value)) for x in extras.units]
        return self.matcher.grammar.frame_rules.apply(frames, units)

    def trial(self, text: str, context: Context) -> c.Trial | None:
        """The best learned reading with its signals, for calibration."""
        if isinstance(self.reader, VotingReader):
            return self.reader.trial(text, context)
        heard, _, mentions = self.analyse(text)
        path = self.reader.path(text, self.request(heard, mentions, context))
        if path is None:
            return None
        judge = Judge(self.patterns, self.vocabulary, self.matcher, heard, mentions, context)
        result, signals = self._judged(self.reader, judge, path)
        return None if signals is None else (result.frames, signals)
