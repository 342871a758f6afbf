"""The model that users hold: exact matches, then corrections, then repairs and what was learned."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from slu.errors import DataError
from slu.files import PathLike, read_bytes, writing
from slu.frames.acts import act_costs
from slu.frames.frame import Context, Entry, Lists, Record, Result, refusal
from slu.frames.records import as_entries, as_record
from slu.grammar.matcher import Matcher, same_frames
from slu.learning.memory import Memory
from slu.learning.reader import PathReader
from slu.learning.voting.classifier import VotingModel, VotingReader
from slu.offscript.interpreter import OffScript
from slu.options import DEFAULT_THRESHOLD
from slu.storage import model_file
from slu.storage.log import Log
from slu.text import tokenizer
from slu.text.normalization import MAX_LENGTH, has_words

MAX_N_BEST = 100
TOO_LONG = f"the sentence has more than {MAX_LENGTH} characters"
_ACT_READINGS = 8  # exact readings among which a predicted act chooses
_NO_CONTEXT: Context = {}

Sentence = str | Record | Mapping[str, Any]


class Model:
    """It never changes, so threads may share it. It can be pickled for worker processes."""

    def __init__(self, stored: model_file.Stored) -> None:
        self.stored = stored
        self.matcher = Matcher(stored.grammar) if stored.grammar else None
        self.memory = Memory(stored.memory) if stored.memory else None
        self.reader: PathReader | VotingReader | None = None
        self.off_script: OffScript | None = None
        self.lists: dict[str, Sequence[Entry]] = {}
        self.log: Log | None = None
        if learned := stored.learned:
            if isinstance(learned.model, VotingModel):
                self.reader = VotingReader(learned.model, learned.weights, learned.guards)
            else:
                self.reader = PathReader(learned, learned.model)
            if self.matcher and stored.script:
                self.off_script = OffScript(stored.script, self.matcher, self.reader)

    @property
    def language(self) -> str:
        part = self.stored.grammar or self.stored.learned
        return part.language if part else "und"

    def save(self, path: PathLike) -> None:
        """Write the model, without its run-time lists. A failure leaves an old file whole."""
        data = model_file.to_bytes(self.stored)
        with writing(path) as stream:
            stream.write(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (model_file.to_bytes(self.stored), self.lists, self.log)

    def with_lists(self, lists: Lists) -> "Model":
        """A cheap, independent view in which these lists replace those of the same names."""
        view, entries = copy.copy(self), as_entries(lists)
        view.lists = {**self.lists, **entries}
        if self.matcher:
            view.matcher = self.matcher.with_lists(entries)
            view.off_script = self.off_script and self.off_script.with_matcher(view.matcher)
        return view

    def __copy__(self) -> "Model":
        view = object.__new__(Model)
        view.__dict__.update(self.__dict__)
        return view

    def with_log(self, path: PathLike | None) -> "Model":
        """A view that appends each refused or doubtful sentence to a file, for `slu review`."""
        view = copy.copy(self)
        view.log = Log(path) if path else None
        return view

    def parse(
        self,
        text: str,
        context: Context | None = None,
        *,
        min_confidence: float = DEFAULT_THRESHOLD,
        n_best: int = 1,
    ) -> Result:
        """The reading of a sentence, or a refusal. Further readings are its `alternatives`."""
        if not isinstance(text, str):
            raise DataError(f"a sentence is a string, not {type(text).__name__}")
        return self._parse([text], context, min_confidence, n_best)[0]

    def parse_many(
        self,
        sentences: Iterable[Sentence],
        context: Context | None = None,
        *,
        min_confidence: float = DEFAULT_THRESHOLD,
        n_best: int = 1,
    ) -> list[Result]:
        """One result for each sentence. A record's context and lists go over those given here."""
        if isinstance(sentences, str):
            raise DataError("parse_many takes a list of sentences; use parse for one")
        results: list[Result] = []
        plain: list[str] = []
        for item in sentences:
            if isinstance(item, str):
                plain.append(item)
                continue
            where = f"sentence {len(results) + len(plain) + 1}"
            record = item if isinstance(item, Record) else as_record(item, where)
            if not (record.context or record.lists):
                plain.append(record.text)
                continue
            results += self._parse(plain, context, min_confidence, n_best)
            view, plain = self.with_lists(record.lists) if record.lists else self, []
            own = {**(context or {}), **(record.context or {})}
            results += view._parse([record.text], own, min_confidence, n_best)
            results[-1].context, results[-1].lists = record.context, record.lists
        return results + self._parse(plain, context, min_confidence, n_best)

    def _parse(
        self, texts: Sequence[str], context: Context | None, threshold: float, n_best: int
    ) -> list[Result]:
        if context is None:
            context = _NO_CONTEXT
        elif not isinstance(context, Mapping):
            raise DataError(f"a context is a mapping, not {type(context).__name__}")
        if not (0 <= threshold <= 1 and 1 <= n_best <= MAX_N_BEST):
            raise DataError(f"min_confidence is from 0 to 1, and n_best from 1 to {MAX_N_BEST}")
        if self.matcher:
            results = [self._by_grammar(self.matcher, x, context, threshold, n_best) for x in texts]
        else:
            results = self._by_data(texts, context, threshold, n_best)
        if self.log:
            self.log.keep(results, context, self.lists)
        return results

    def _by_data(
        self, texts: Sequence[str], context: Context, threshold: float, n_best: int
    ) -> list[Result]:
        assert self.reader
        results, known = [], self.memory.by_key if self.memory else ()
        for key, result in self.reader.read(texts, context):
            if key in known and self.memory:
                result = self.memory.recall(key, result.text, context, self.lists) or result
            if n_best > 1 and result.frames:
                result = _decided(
                    [result, *self.reader.alternatives(result.text, context)], threshold, n_best
                )
            elif result.confidence < threshold or result.reason:
                result = _decided([result], threshold, 1)
            results.append(result)
        return results

    def _by_grammar(
        self, matcher: Matcher, text: str, context: Context, threshold: float, n_best: int
    ) -> Result:
        if len(text) > MAX_LENGTH:
            return refusal(text, TOO_LONG)
        has_act = "act" in context
        found, why = matcher.match(text, context, max(n_best, _ACT_READINGS) if has_act else n_best)
        if len(found) == 1:
            return found[0][0]
        if found:
            exact = [result for result, _ in found]
            if has_act:
                exact.sort(key=lambda x: min(act_costs(context, [f.type for f in x.frames]) or [0]))
            exact[0].alternatives = exact[1:n_best] or None
            return exact[0]
        if self.memory:
            result = self.memory.recall(
                tokenizer.sentence_keys([text])[0], text, context, self.lists
            )
            if result:
                return result
        if not self.off_script or not has_words(text):
            return matcher.refuse(text, why)
        result = _decided(
            self.off_script.readings(text, context, n_best > 1 or threshold == 0, n_best > 1),
            threshold,
            n_best,
        )
        if why and not result.frames:
            result.reason = why
        return result


def _decided(readings: list[Result], threshold: float, n_best: int) -> Result:
    """The first reading or, if it is not sure enough, a refusal; with the rest as alternatives."""
    best = readings[0]
    if not best.frames:
        best.reason = TOO_LONG if len(best.text) > MAX_LENGTH else best.reason or "no frame fits"
        return best if best.source == "corrected" else refusal(best.text, best.reason)
    if best.confidence < threshold:
        reason = best.reason or f"the best reading has a confidence of only {best.confidence:.2f}"
        best = Result(best.text, [], best.confidence, "none", reason)
    else:
        best.reason = None
    shown = [best] if best.frames else []
    for other in readings if n_best > 1 else ():
        if other.frames and not any(same_frames(other.frames, x.frames) for x in shown):
            other.reason = None
            shown.append(other)
    best.alternatives = shown[bool(best.frames) : n_best] or None
    return best


def _restored(data: bytes, lists: Lists, log: Log | None) -> Model:
    model = Model(model_file.from_bytes(data, "a pickled model")).with_lists(lists)
    model.log = log
    return model


def load(path: PathLike) -> Model:
    """Open a model file. This does not need pynini."""
    stored = model_file.from_bytes(read_bytes(path), str(path))
    with model_file.blaming(str(path)):
        return Model(stored)
