"""From a learned model's best paths to results."""

import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fst.table import table_of
from slu.frames.acts import act_costs
from slu.frames.frame import Context, Frame, Result, Segment, refusal
from slu.frames.tape import Kind, Symbol, build_frames
from slu.learning import best_paths
from slu.learning.confidence import UNKNOWN, Trial, probability
from slu.learning.guards import guard
from slu.learning.learned import Learned, PathModel
from slu.learning.values import value_of
from slu.text import tokenizer
from slu.text.normalization import NO_WORDS, encode_all, has_words

NO_MARKS = np.zeros((0, 2), np.int64)
NO_READING = "the model has no reading of these words"


class BestPath(NamedTuple):
    """One best path."""

    rows: list[list[int]]
    runs: list[list[int]]  # rows of (output label, start, end)
    signals: np.ndarray
    cost: float


class PathReader:
    """Decodes with the default or the two-level model. Each thread has its own work space."""

    def __init__(self, learned: Learned, model: PathModel) -> None:
        self.learned, self.model, self.units = learned, model, model.units
        self._new_decoder, self._threads = model.decoder(), threading.local()
        words = tokenizer.tokenize(list(learned.guards)).rows[:, tokenizer.WORD].copy()
        labels = len(self.units.table) + 1
        self.request = best_paths.Request(
            np.zeros(labels), table_of(words), NO_MARKS, np.array(learned.weights)
        )
        self.names = ["", *(self.units.name(label) for label in range(1, labels))]
        # The frame type, or the named unit, that each label begins.
        self.begins = {
            label: self.units.path(label)[0].name
            for label, (keep, length) in enumerate(self.units.table[:, :2].tolist(), 1)
            if keep == 0 < length
        }
        self.opens: dict[str, set[str]] = {}  # the frame types that a unit may open

    def decoder(self) -> Any:
        try:
            return self._threads.decoder
        except AttributeError:
            self._threads.decoder = self._new_decoder()
            return self._threads.decoder

    def request_for(self, context: Context) -> best_paths.Request:
        if "act" not in context:
            return self.request
        prior = np.zeros(len(self.names))
        for label, name in self.begins.items():
            is_frame = self.units.path(label)[0].kind is Kind.FRAME
            types = [name] if is_frame else sorted(self.opens.get(name, ()))
            prior[label] = min(act_costs(context, types) or [0.0])
        return self.request._replace(output_costs=prior)

    def path(self, text: str, request: best_paths.Request) -> BestPath | None:
        decoder = self.decoder()
        decoder.run(encode_all([text]), request)
        paths = decoder.paths
        rows, runs = paths.facts[0, : best_paths.KEY].tolist()
        if not runs or paths.costs[0] >= best_paths.BANNED / 2:
            return None
        signals, cost = paths.signals[0].copy(), float(paths.costs[0])
        return BestPath(paths.rows[:rows].tolist(), paths.runs[:runs].tolist(), signals, cost)

    def rivals(self, text: str, request: best_paths.Request, best: BestPath) -> list[BestPath]:
        """The best path without each of the labels of `best` in turn, cheapest first."""
        banned = [self.openers(best), *([label] for label, _, _ in best.runs)]
        found = (self.path(text, self.without(request, labels)) for labels in banned)
        return sorted(filter(None, found), key=lambda path: path.cost)

    def openers(self, path: BestPath) -> list[int]:
        """The labels that begin a path's first frame, with the same fixed slots."""
        first = next((row[0] for row in path.rows if row[3] == 0), -1)
        return [label for label in self.begins if self.units.table[label - 1, 2] == first]

    def without(self, request: best_paths.Request, labels: Sequence[int]) -> best_paths.Request:
        costs = request.output_costs.copy()
        costs[list(labels)] = best_paths.BANNED
        return request._replace(output_costs=costs, widen=2.0)

    def segments(self, runs: Sequence[Sequence[int]]) -> list[Segment]:
        names = self.names
        return [Segment(names[label], (start, end)) for label, start, end in runs]

    def frames(self, text: str, rows: Sequence[Sequence[int]]) -> list[Frame]:
        return build_frames(rows, self.units.symbols, text, self._value)

    def _value(self, text: str, symbol: Symbol, _: list[Any], start: int, end: int) -> Any:
        known = self.learned.values.get(symbol.name, {})
        return value_of(known, text[start:end], self.learned.language)

    def read(self, texts: Sequence[str], context: Context) -> Iterator[tuple[int, Result]]:
        """The key and the best reading of each sentence, however unsure."""
        decoder, request, at = self.decoder(), self.request_for(context), 0
        paths, shows_segments = decoder.paths, self.model.shows_segments
        while at < len(texts):
            batch = texts[at : at + best_paths.BATCH]
            done = decoder.run(encode_all(batch), request)
            facts = paths.facts[:done].tolist()
            rows = paths.rows[: facts[-1][best_paths.ROWS]].tolist()
            runs = paths.runs[: facts[-1][best_paths.RUNS]].tolist() if shows_segments else []
            row, run, at = 0, 0, at + done
            for text, (row_end, run_end, key, guarded, sure) in zip(batch, facts, strict=False):
                if row == row_end:
                    result = refusal(text, NO_READING if has_words(text) else NO_WORDS)
                else:
                    result = Result(
                        text, self.frames(text, rows[row:row_end]), sure / 1e4, "learned"
                    )
                    if shows_segments:
                        result.segments = self.segments(runs[run:run_end])
                    if guarded:
                        guard(result, self.learned.guards)
                row, run = row_end, run_end
                yield key, result

    def alternatives(self, text: str, context: Context) -> list[Result]:
        """Other readings. They share what the best one leaves of the confidence, by their costs."""
        request = self.request_for(context)
        best = self.path(text, request)
        if not best:
            return []
        left = 1 - probability(best.signals @ request.weights)
        rivals = {path.cost: path for path in self.rivals(text, request, best)}
        shares = [math.exp((best.cost - cost) / 2) for cost in rivals]
        return [
            Result(
                text,
                self.frames(text, path.rows),
                round(left * share / (1 + sum(shares)), 4),
                "learned",
            )
            for path, share in zip(rivals.values(), shares, strict=True)
        ]

    def trial(self, text: str, context: Context) -> Trial | None:
        """The best reading with its signals, for calibration."""
        path = self.path(text, self.request_for(context))
        if not path or path.signals[UNKNOWN] == 1:
            return None
        return self.frames(text, path.rows), path.signals
