"""Training: from a grammar, labelled sentences or both to a finished, calibrated model."""

import contextlib
import functools
import gc
import itertools
import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from slu.corpus.sampling import made_up_word, samples
from slu.errors import DataError, SluWarning
from slu.frames.frame import Record, meaning
from slu.grammar.compiled import CompiledGrammar
from slu.grammar.matcher import Matcher
from slu.grammar.syntax import SyntaxTree
from slu.learning import confidence
from slu.learning.crf.training import Trainer
from slu.learning.guards import learn_guards
from slu.learning.learned import Learned, PathModel
from slu.learning.memory import remembered
from slu.learning.plan import FOLDS, Plan, plan_for
from slu.learning.two_level.training import TwoLevelOptions, train_two_level
from slu.learning.values import learn_values
from slu.learning.voting.classifier import VotingModel, train_voting
from slu.model import Model
from slu.options import Method
from slu.storage.model_file import Stored
from slu.text import languages, tokenizer
from slu.text.normalization import MAX_LENGTH, has_words
from slu.training.examples import FromGrammar, Real, from_data

Progress = Callable[[float], None]  # is told each share of the work as it is done

_NONSENSE = 0.05  # made-up sentences for each held-out one, to teach the confidence to refuse
_MAX_TRIALS = 1500  # held-out sentences of one fold


@contextlib.contextmanager
def _rarely_collecting() -> Iterator[None]:
    """Training keeps millions of small objects alive, which each collection would walk."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@dataclass
class Training:
    grammar: SyntaxTree | None
    compiled: CompiledGrammar | None
    records: Sequence[Record]
    method: Method
    settings: TwoLevelOptions
    language: str | None
    seed: int
    progress: Progress

    @_rarely_collecting()
    def run(self) -> Model:
        records = [x for x in self.records if len(x.text) <= MAX_LENGTH and has_words(x.text)]
        self._warn(
            len(self.records) - len(records), "have no words or are too long, and are left out"
        )
        self.code = (
            self.grammar.language
            if self.grammar
            else self.language or languages.guess(x.text for x in records)
        )
        self.source, share = None, 0.95
        if self.grammar and self.compiled:
            self.source = FromGrammar(
                self.grammar, self.compiled, self.seed, lambda x: self.progress(0.5 * x)
            )
            share = 0.45
        every = self.source.real(records) if self.source else from_data(records, self.code)
        self.real = [x for x in every if x.example or self.method == "voting"]
        self._warn(
            len(every) - len(self.real), "have spans that do not nest, so they are only remembered"
        )
        if self.source and (new := self.source.novelties(every)):
            listed = ", ".join(new[:5]) + (f" and {len(new) - 5} more" if len(new) > 5 else "")
            warnings.warn(
                f"the training sentences have {listed}, which the grammar lacks",
                SluWarning,
                stacklevel=2,
            )
        generated = len(self.source.sentences) if self.source else 0
        self.plan = plan_for(len(self.real), generated, self.seed)
        self.guards = learn_guards([x.record for x in self.real] + self._generated, self.code)
        prior = confidence.prior_weights(with_grammar=bool(self.source) and self.method != "voting")
        signals, right = [], []
        learners = self._learners(lambda done: self.progress(share * done))
        for fold, learner in zip(self.plan.held_out, learners, strict=False):
            for record, (frames, own) in self._trials(self._model(learner, fold, prior), fold):
                signals.append(own)
                right.append(meaning(frames) == meaning(record.frames or []))
        weights = confidence.fit(np.array(signals), np.array(right), prior) if signals else prior
        model = self._with_memory(
            self._model(next(learners), FOLDS, weights), [x.record for x in every]
        )
        self.progress(0.05)
        return model

    @staticmethod
    def _warn(count: int, what: str) -> None:
        if count:
            warnings.warn(f"{count} of the training sentences {what}", SluWarning, stacklevel=2)

    @functools.cached_property
    def _generated(self) -> list[Record]:
        """The grammar's samples with their final frames."""
        if not (self.source and self.grammar and self.compiled):
            return []
        own = self.source.samples
        if self.grammar.frame_rules.rules:
            again = samples(self.grammar, Matcher(self.compiled), self.seed)
            own = list(itertools.islice(again, len(own)))
        return [sample.record for sample in own]

    def _outside(self, fold: int) -> list[Real]:
        return [x for x, own in zip(self.real, self.plan.folds, strict=False) if own != fold]

    def _learners(self, advance: Progress) -> Iterator[PathModel | VotingModel]:
        """A model without each held-out fold, and then the model of all the data."""
        plan, generated = self.plan, self.source.sentences if self.source else []
        data = [x.example.sentence for x in self.real if x.example] + generated
        if not any(x.intent for x in data) and not any(x.record.frames for x in self.real):
            raise DataError("there is nothing to learn from: no sentence has a frame")
        names = {step.name for x in data for run in x.runs for step in run.path}
        computed = names if self.source else set(learn_values(x.record for x in self.real))
        if self.method == "default":
            yield from Trainer(data, plan, computed).models(advance)
            return
        records = [x.record for x in self.real] + self._generated[: len(generated)]
        for fold in [*plan.held_out, FOLDS]:
            repeats = _repeats(plan, fold)
            if self.method == "voting":
                yield train_voting(records, repeats)
            else:
                kept = [at for at, sentence in enumerate(data) if repeats[at] and sentence.intent]
                sentences, weights = [data[at] for at in kept], [repeats[at] for at in kept]
                yield train_two_level(sentences, weights, computed, self.code, self.settings)
            advance(1 / (len(plan.held_out) + 1))

    def _model(self, learner: PathModel | VotingModel, fold: int, weights: np.ndarray) -> Model:
        real = self._outside(fold)
        values = learn_values(x.record for x in real)
        learned = Learned(learner, self.code, weights.tolist(), values, self.guards)
        script = self.source.script(real, bool(self.plan.held_out)) if self.source else None
        return Model(Stored(self.compiled, learned, script))

    def _trials(self, model: Model, fold: int) -> Iterator[tuple[Record, confidence.Trial]]:
        """The learned reading of each held-out sentence that the grammar does not match."""
        held = [x.record for x, own in zip(self.real, self.plan.folds, strict=False) if own == fold]
        chance, held = random.Random(self.seed + fold), held[:_MAX_TRIALS]
        for record in chance.sample(held, round(_NONSENSE * len(held))):
            words = [made_up_word(chance) for _ in range(chance.randint(2, 6))]
            words.insert(chance.randrange(len(words)), chance.choice(record.text.split()))
            held.append(Record(" ".join(words), []))
        for record in held:
            view, context = (
                model.with_lists(record.lists) if record.lists else model,
                record.context or {},
            )
            reader = view.off_script or view.reader
            if reader and not (view.matcher and view.matcher.match(record.text, context)[0]):
                if trial := reader.trial(record.text, context):
                    yield record, trial

    def _with_memory(self, model: Model, records: Sequence[Record]) -> Model:
        """Remember each sentence that the model gets wrong or doubts, and its later labels."""
        memory, kept, overruled = [], set[int](), []
        keys = tokenizer.sentence_keys([record.text for record in records])
        for key, record, result in zip(keys, records, model.parse_many(records), strict=True):
            frames = record.frames or []
            is_right = result.frames == frames or meaning(result.frames) == meaning(frames)
            if result.source == "exact":
                overruled += [] if is_right else [record.text]
            elif not is_right or not result.frames or key in kept:
                memory.append(remembered(record))
                kept.add(key)
        cause = "the grammar matches with other frames, and an exact match wins; change the grammar"
        self._warn(len(overruled), f'are ones that {cause} for "{"".join(overruled[:1])}"')
        return Model(replace(model.stored, memory=memory)) if memory else model


def _repeats(plan: Plan, fold: int) -> list[int]:
    """How often each sentence counts when this fold is held out."""
    return (np.bincount(plan.order) * (plan.folds != fold)).tolist()
