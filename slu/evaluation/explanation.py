"""Why a model read a sentence as it did."""

from typing import NamedTuple

from msgspec import Struct
from rich.cells import cell_len, set_cell_size

from fst.stepwise import Choices, Trellis, trellis
from slu.errors import ModelError
from slu.frames.frame import Context, Result, Span, meaning, show_frames
from slu.learning.path_learner import PathLearner
from slu.model import Model
from slu.offscript.signals import DEPARTURES, NAMES
from slu.text.normalization import MAX_LENGTH, has_words
from slu.text.words import Word, words_of

_MAX_WORDS = 60  # that are each taken out in turn
_BEAM = 25.0


class SegmentCost(Struct):
    unit: str
    span: Span
    cost: float  # lower is likelier


class Influence(Struct):
    """What happens without a word."""

    word: str
    confidence_lost: float
    instead: str | None  # the reading, if that changes


class Aligned(Struct):
    """Words of the sentence, and the witness's for them. One of the two may be empty."""

    span: Span
    witness: str


class Explanation(Struct):
    result: Result  # at the default threshold
    best: Result
    steps: list[SegmentCost]  # of the learned model's best path
    words: list[Influence]
    runner_up: Result | None
    alignment: list[Aligned]  # with the result's paraphrase, in the order of the sentence
    departures: dict[str, float]  # from that, each with what it takes from the log odds

    def _alignment(self) -> list[str]:
        pairs = [
            (self.result.text[slice(*x.span)] or "-", x.witness or "-") for x in self.alignment
        ]
        widths = [max(map(cell_len, pair)) for pair in pairs]
        said, meant = (
            "  ".join(map(set_cell_size, row, widths)).rstrip() for row in zip(*pairs, strict=True)
        )
        costs = [
            f"  {cost:7.2f}  {name.replace('_', ' ')}" for name, cost in self.departures.items()
        ]
        return [
            "",
            f"Witness: {self.result.paraphrase}",
            f"  said     {said}",
            f"  witness  {meant}",
            *costs,
        ]

    def __str__(self) -> str:
        best, text = self.best, self.best.text
        lines = [
            text,
            f"  {show_frames(best.frames)}",
            f"  confidence {best.confidence:.2f}, source {best.source}",
        ]
        lines += [f"  refused: {self.result.reason}"] if not self.result.frames else []
        lines += [f"  ignored: {', '.join(best.ignored)}"] if best.ignored else []
        lines += [f'  read "{x.heard}" as "{x.read}"' for x in best.repairs or () if x.heard]
        lines += self._alignment() if self.alignment else []
        title = (
            "Segments and costs"
            if best.source == "learned"
            else "Behind it, the learned model's segments and costs"
        )
        lines += ["", title] if self.steps else []
        width = max((step.span[1] - step.span[0] for step in self.steps), default=0)
        lines += [f"  {x.cost:7.2f}  {text[slice(*x.span)]:{width}}  {x.unit}" for x in self.steps]
        lines += ["", "Words that decided it"] if self.words else []
        for x in self.words:
            effect = (
                f"it is {x.instead}"
                if x.instead
                else f"the confidence falls by {x.confidence_lost:.2f}"
            )
            lines.append(f'  without "{x.word}", {effect}')
        if self.runner_up:
            lines += [
                "",
                "Runner-up",
                f"  {show_frames(self.runner_up.frames)}  ({self.runner_up.confidence:.2f})",
            ]
        return "\n".join(lines)


class SentenceTrellis(NamedTuple):
    """A sentence composed with a model's FST. The default model reads an intent first."""

    trellis: Trellis
    words: list[Word | None]  # by position


def sentence_sausage(model: Model, text: str, context: Context) -> Choices | None:
    """What the model's FST may read at each position, if it has one and a path through it."""
    interpreter = model.interpreter
    if not interpreter or len(text) > MAX_LENGTH or not has_words(text):
        return None
    return interpreter.reader.learner.sausage(
        text, context, interpreter.marks(interpreter.lattice(text))
    )


def path_learner(model: Model) -> PathLearner:
    learner = model.interpreter.reader.learner if model.interpreter else None
    if not isinstance(learner, PathLearner):
        raise ModelError("only a model trained by the default or the two-level method has this FST")
    return learner


def sentence_trellis(model: Model, text: str, context: Context) -> SentenceTrellis | None:
    if not (sausage := sentence_sausage(model, text, context)):
        return None
    words = words_of(text)
    found = trellis(path_learner(model).model.machine, sausage, _BEAM)
    return SentenceTrellis(found, [*[None] * (len(sausage) - len(words)), *words])


def _steps(model: Model, text: str, context: Context) -> list[SegmentCost]:
    if not (found := sentence_trellis(model, text, context)):
        return []
    steps, names = list[SegmentCost](), path_learner(model).names
    name, cost, opens = "", 0.0, True
    for move in found.trellis.best:
        cost += move.cost
        if move.olabel:
            name, opens = names[move.olabel], True
        if word := move.ilabel and found.words[move.source[0]]:
            if opens:
                steps.append(SegmentCost(name, (word.start, word.end), 0.0))
            steps[-1] = SegmentCost(
                name, (steps[-1].span[0], word.end), round(steps[-1].cost + cost, 3)
            )
            cost, opens = 0.0, False
    if steps:
        steps[-1].cost = round(found.trellis.cost - sum(step.cost for step in steps[:-1]), 3)
    return steps


def _witnessed(
    model: Model, result: Result, context: Context
) -> tuple[list[Aligned], dict[str, float]]:
    """The alignment and the departures of the reading that a result gives or refuses."""
    interpreter, text = model.interpreter, result.text
    if not (interpreter and result.paraphrase):
        return [], {}
    lattice = interpreter.lattice(text)
    readings, first = interpreter.readings(text, lattice, context)
    reading = readings[0] if result.frames else interpreter.blamed(lattice, readings, first)
    assert reading
    costs = (reading.signals * interpreter.weights).round(2).tolist()
    departures = {x: cost for x, cost in list(zip(NAMES, costs, strict=True))[DEPARTURES:] if cost}
    pairs = reading.alignment or _by_spelling(text, result.paraphrase)
    said = [span for span, _ in pairs]
    dropped = ((x.start, x.end) for x in words_of(text))
    pairs += [(x, "") for x in dropped if not any(start <= x[0] < end for start, end in said)]
    return [Aligned(*pair) for pair in sorted(pairs, key=lambda pair: pair[0])], departures


def _by_spelling(text: str, witness: str) -> list[tuple[Span, str]]:
    """A precedent is compared as a bag of words, so a word goes with any that is alike."""
    left, pairs, place = words_of(text), list[tuple[Span, str]](), 0
    for word in words_of(witness):
        if same := next((x for x in left if x.key == word.key), None):
            left.remove(same)
            place = same.end
        pairs.append(((same.start if same else place, place), witness[word.start : word.end]))
    return pairs


def explain(model: Model, text: str, context: Context | None = None) -> Explanation:
    """The witness, the segments with their costs, the words that mattered, and the runner-up."""
    model = model.with_log(None)
    best = model.parse(text, context, min_confidence=0, n_best=2)
    runner_up, best.alternatives = next(iter(best.alternatives or ()), None), None
    influences = []
    for word in words_of(text, joined=True)[:_MAX_WORDS] if best.frames else ():
        other = model.parse(text[: word.start] + text[word.end :], context, min_confidence=0)
        instead = (
            None if meaning(other.frames) == meaning(best.frames) else show_frames(other.frames)
        )
        lost = round(best.confidence - (0.0 if instead else other.confidence), 4)
        if instead or lost >= 0.02:
            influences.append(Influence(text[word.start : word.end], lost, instead))
    influences.sort(key=lambda influence: -influence.confidence_lost)
    steps = _steps(model, text, context or {})
    result = model.parse(text, context)
    return Explanation(
        result, best, steps, influences, runner_up, *_witnessed(model, result, context or {})
    )
