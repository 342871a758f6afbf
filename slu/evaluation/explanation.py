"""Why a model read a sentence as it did."""

from msgspec import Struct

from fst.stepwise import Trellis, trellis
from slu.frames.frame import Context, Result, Span, meaning, show_frames
from slu.learning.reader import PathReader
from slu.model import Model
from slu.offscript.guessing import Guesser
from slu.text.normalization import MAX_LENGTH, has_words
from slu.text.words import words_of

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


class Explanation(Struct):
    result: Result  # at the default threshold
    best: Result
    steps: list[SegmentCost]  # of the learned model's best path
    words: list[Influence]
    runner_up: Result | None

    def __str__(self) -> str:
        best, text = self.best, self.best.text
        lines = [
            text,
            f"  {show_frames(best.frames)}",
            f"  confidence {best.confidence:.2f}, source {best.source}",
        ]
        lines += [f"  refused: {self.result.reason}"] if not self.result.frames else []
        lines += [f"  ignored: {', '.join(best.ignored)}"] if best.ignored else []
        lines += [f'  read "{x.heard}" as "{x.read}"' for x in best.repairs or ()]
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


def sentence_trellis(model: Model, text: str, context: Context, beam: float) -> Trellis | None:
    """The sentence composed with the model's machine, if it has one and a path through it."""
    reader = model.reader
    if not isinstance(reader, PathReader) or len(text) > MAX_LENGTH or not has_words(text):
        return None
    request = reader.request_for(context)
    if model.off_script and isinstance(model.off_script.learner, Guesser):
        request = model.off_script.learner.request(model.off_script.judge(text, context))
    if not reader.path(text, request):
        return None
    return trellis(reader.model.machine, reader.decoder().sausage(text, request), beam)


def _steps(model: Model, text: str, context: Context) -> list[SegmentCost]:
    found, words = sentence_trellis(model, text, context, _BEAM), words_of(text)
    steps: list[SegmentCost] = []
    name, cost, opens = "", 0.0, True
    for move in found.best if found else ():
        cost += move.cost
        if move.olabel and isinstance(model.reader, PathReader):
            name, opens = model.reader.names[move.olabel], True
        if move.ilabel:
            word = words[move.source[0]]
            if opens:
                steps.append(SegmentCost(name, (word.start, word.end), 0.0))
            steps[-1] = SegmentCost(
                name, (steps[-1].span[0], word.end), round(steps[-1].cost + cost, 3)
            )
            cost, opens = 0.0, False
    if steps and found:
        steps[-1].cost = round(found.cost - sum(step.cost for step in steps[:-1]), 3)
    return steps


def explain(model: Model, text: str, context: Context | None = None) -> Explanation:
    """The segments with their costs, the words that mattered, and the next best reading."""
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
    return Explanation(model.parse(text, context), best, steps, influences, runner_up)
