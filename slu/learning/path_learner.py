"""The default and the two-level model as learners: their best paths through an FST."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fst.stepwise import Choices
from slu.frames.acts import act_costs
from slu.frames.frame import Context, Segment
from slu.frames.tape import Kind, Symbol
from slu.learning.best_paths import BANNED, Request
from slu.learning.crf.model import DefaultModel
from slu.learning.learner import NO_MARKS, Candidate, Opens, Tapes
from slu.learning.two_level.model import TwoLevelModel
from slu.text.normalization import encode_all

MAX_RIVALS = 12  # units of the best path that are each banned in turn


class PathLearner:
    """Each thread has its own workspace."""

    def __init__(self, model: DefaultModel | TwoLevelModel, opens: Opens) -> None:
        self.model, self.units = model, model.units
        self.symbols: Sequence[Symbol] = model.units.symbols
        self._new_decoder, self._threads = model.decoder(), threading.local()
        labels = len(self.units.table) + 1
        self.request = Request(np.zeros(labels), NO_MARKS)
        self.names = ["", *(self.units.name(label) for label in range(1, labels))]
        self._begins: dict[int, Sequence[str]] = {}  # the frame types that each label may begin
        for label, (keep, length, first) in enumerate(self.units.table[:, :3].tolist(), 1):
            if keep == 0 < length:
                symbol = self.symbols[first]
                is_frame = symbol.kind is Kind.FRAME
                self._begins[label] = [symbol.name] if is_frame else opens.get(symbol.name, ())

    def decoder(self) -> Any:
        try:
            return self._threads.decoder
        except AttributeError:
            self._threads.decoder = self._new_decoder()
            return self._threads.decoder

    def _request(self, context: Context) -> Request:
        if "act" not in context:
            return self.request
        prior = np.zeros(len(self.names))
        for label, types in self._begins.items():
            prior[label] = min(act_costs(context, types) or [0.0])
        return self.request._replace(output_costs=prior)

    def decode(self, texts: Sequence[str], context: Context) -> Tapes:
        decoder, batch = self.decoder(), encode_all(texts)
        self._threads.done = done = decoder.run(batch, self._request(context))
        paths = decoder.paths
        return Tapes(batch, paths.rows, paths.row_ends[:done], paths.signals)

    def segments(self) -> list[list[Segment]] | None:
        if not self.model.shows_segments:
            return None
        paths = self.decoder().paths
        ends = paths.run_ends[: self._threads.done].tolist()
        found = self._segments(paths.runs[: ends[-1]].tolist())
        return [found[first:after] for first, after in itertools.pairwise([0, *ends])]

    def _segments(self, runs: Sequence[Sequence[int]]) -> list[Segment]:
        return [Segment(self.names[label], (start, end)) for label, start, end in runs]

    def _best(self, text: str, request: Request) -> tuple[Candidate, list[int]] | None:
        """The best path, and the labels that it writes."""
        decoder = self.decoder()
        decoder.run(encode_all([text]), request)
        paths = decoder.paths
        runs = paths.runs[: paths.run_ends[0]].tolist()
        if not runs or paths.costs[0] >= BANNED / 2:
            return None
        rows, signals = paths.rows[: paths.row_ends[0]].tolist(), paths.signals[0].copy()
        segments = self._segments(runs) if self.model.shows_segments else None
        return Candidate(rows, signals, float(paths.costs[0]), segments), [x[0] for x in runs]

    def candidates(self, text: str, context: Context, marks: np.ndarray) -> Iterator[Candidate]:
        """A rival is the best path with another intent, or without one unit of the best."""
        request = self._request(context)._replace(marks=marks)
        if not (found := self._best(text, request)):
            return
        best, written = found
        yield best
        first = next((row[0] for row in best.rows if row[3] == 0), -1)
        openers = [label for label in self._begins if self.units.table[label - 1, 2] == first]
        units = list(dict.fromkeys(written))[:MAX_RIVALS]
        for banned in [openers, *([label] for label in units)]:
            costs = request.output_costs.copy()
            costs[banned] = BANNED
            if found := self._best(text, request._replace(output_costs=costs, widen=2.0)):
                yield found[0]

    def sausage(self, text: str, context: Context, marks: np.ndarray) -> Choices | None:
        request = self._request(context)._replace(marks=marks)
        return self.decoder().sausage(text, request) if self._best(text, request) else None
