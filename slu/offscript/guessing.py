"""The learned model's readings of a sentence, each judged by the grammar."""

from typing import Any

import msgspec
import numpy as np

from slu.frames.frame import Frame, Result, Segment, Slot, show_frames
from slu.frames.tape import Extras, Kind, Symbol, build_frames
from slu.grammar.matcher import same_frames
from slu.learning import best_paths, confidence
from slu.learning.reader import BestPath, PathReader
from slu.learning.trees import Constituent, runs_from, tree_of
from slu.learning.units import Level, Run, fixed_of
from slu.learning.values import value_of
from slu.offscript.checks import Judge, Verdict
from slu.offscript.hearing import Heard
from slu.offscript.mentions import marks_of
from slu.offscript.repairing import AMBIGUOUS
from slu.offscript.snapping import snap
from slu.options import DEFAULT_THRESHOLD

MAX_INTENTS = 3  # that the learned model is asked for, one after another
_CLOSE = 2.0  # the lead of an intent below which the next is tried too
_FAR = 12.0  # the cost above the best path at which no more are tried


class Guesser:
    def __init__(self, reader: PathReader, kept_slots: set[str]) -> None:
        """`kept_slots` may hold words that the grammar lacks."""
        self.reader, self.kept_slots = reader, kept_slots
        self._units = [((), 0), *map(self._unit, range(1, len(reader.names)))]

    def _unit(self, label: int) -> tuple[tuple[Level, ...], int]:
        units = self.reader.units
        steps = (
            Level(x.kind, x.name, x.value or "" if x.kind is Kind.FRAME else "")
            for x in units.path(label)
        )
        return tuple(steps), int(units.table[label - 1, 0])

    def request(self, judge: Judge) -> best_paths.Request:
        marks = np.array(marks_of(judge.mentions, len(judge.heard.words)), np.int64)
        return self.reader.request_for(judge.context)._replace(marks=marks)

    def readings(self, judge: Judge, everything: bool) -> list[Result]:
        """Without real sentences, the grammar chooses among the model's best frame types."""
        reader, text, request = self.reader, judge.heard.text, self.request(judge)
        best = path = reader.path(text, request)
        if not best:
            return []
        found = [self.judged(judge, best)[0]]
        rivals = reader.rivals(text, request, best) if everything else []
        while path and len(found) < MAX_INTENTS and not judge.vocabulary.script.is_calibrated:
            if (
                found[-1].confidence >= DEFAULT_THRESHOLD
                and path.signals[confidence.INTENT_MARGIN] > _CLOSE
            ):
                break
            request = reader.without(request, reader.openers(path))
            if (path := reader.path(text, request)) and (
                path.cost < best.cost + _FAR or len(found) == 1
            ):
                found.append(self.judged(judge, path)[0])
            else:
                break
        first, *others = sorted(found, key=lambda result: -result.confidence)
        for other in others:
            if first.confidence - other.confidence < 0.05 < other.confidence and not same_frames(
                first.frames, other.frames
            ):
                first.confidence = other.confidence = min(other.confidence, AMBIGUOUS)
                first.reason = f"it could also mean {show_frames(other.frames)}"
        for rival in rivals:
            found.append(self.judged(judge, rival)[0])
            left = min(first.confidence, 1 - first.confidence)
            found[-1].confidence = round(left * found[-1].confidence, 4)
        return found

    def _tree(self, heard: Heard, path: BestPath) -> Constituent:
        starts = {word.start: at for at, word in reversed(list(enumerate(heard.words)))}
        firsts = [*(starts[start] for _, start, _ in path.runs), len(heard.words)]
        pairs = zip(path.runs, firsts, firsts[1:], strict=False)
        root = tree_of(
            [
                Run(*self._units[run[0]], after - first)
                for run, first, after in pairs
                if first < after
            ]
        )
        outermost = [self.reader.units.symbols[row[0]] for row in path.rows if row[3] == 0]
        for node, symbol in zip(root.children, outermost, strict=False):
            if symbol.kind is Kind.FRAME:  # the intent has its fixed slots
                node.step = node.step._replace(fixed=symbol.value or "")
        return root

    def judged(self, judge: Judge, path: BestPath) -> tuple[Result, np.ndarray | None]:
        """A path as a result, and its signals unless the reading is vetoed."""
        heard, root = judge.heard, self._tree(judge.heard, path)
        cues = (
            {} if judge.vocabulary.script.is_calibrated else judge.patterns.cues
        )  # data knows more
        snap(root, heard, judge.mentions, cues, self.kept_slots)
        verdict = judge.verdict(root)
        signals = path.signals + verdict.signals
        result = Result(
            heard.text,
            self._frames(judge, root, verdict),
            0.0,
            "learned",
            verdict.veto or verdict.doubt[1] or None,
        )
        result.ignored = [
            heard.text[slice(*heard.span(at, at + 1))] for at in sorted(verdict.ignored)
        ] or None
        result.repairs = verdict.repairs or None
        if self.reader.model.shows_segments or judge.matcher.grammar.frame_rules.rules:
            result.segments = _segments(root, heard)
        if verdict.veto or (signals[confidence.UNKNOWN] == 1 and not verdict.repairs):
            return result, None
        result.confidence = confidence.probability(signals @ self.reader.request.weights)
        return result, signals

    def _frames(self, judge: Judge, root: Constituent, verdict: Verdict) -> list[Frame]:
        learned = self.reader.learned

        def compute(text: str, symbol: Symbol, _: list[Any], start: int, end: int) -> Any:
            if (start, end) in verdict.values:
                return verdict.values[start, end]
            return value_of(learned.values.get(symbol.name, {}), text[start:end], learned.language)

        rows, symbols = _tape(root, judge.heard)
        extras = Extras(iter(()), [])
        frames = build_frames(rows, symbols, judge.heard.text, compute, extras)
        for frame, (pattern, filled) in zip(frames, verdict.patterns, strict=True):
            if pattern and pattern.fixed != fixed_of(frame.slots):
                fixed = msgspec.json.decode(pattern.fixed or "[]", type=list[Slot])
                frame.slots = [slot for slot in frame.slots if slot.span] + fixed
            frame.slots += [Slot(name, value) for name, value in filled if not frame.all(name)]
        units = [x._replace(value=verdict.values.get(x.span, x.value)) for x in extras.units]
        return judge.matcher.grammar.frame_rules.apply(frames, units)


def _tape(root: Constituent, heard: Heard) -> tuple[list[tuple[int, int, int, int]], list[Symbol]]:
    rows: list[tuple[int, int, int, int]] = []
    symbols: list[Symbol] = []

    def add(node: Constituent, depth: int) -> tuple[int, int]:
        spans = [
            heard.span(x, x + 1) if isinstance(x, int) else add(x, depth + 1) for x in node.items
        ]
        kind, name, fixed = node.step
        symbols.append(Symbol(kind, name, fixed or kind is Kind.SLOT))
        rows.append((len(rows), spans[0][0], spans[-1][1], depth))
        return spans[0][0], spans[-1][1]

    for child in root.children:
        add(child, 0)
    return rows, symbols


def _segments(root: Constituent, heard: Heard) -> list[Segment]:
    segments, at = [], 0
    for path, _, length in runs_from(root, 0)[0]:
        if path:
            segments.append(
                Segment("/".join(step.name for step in path), heard.span(at, at + length))
            )
        at += length
    return segments
