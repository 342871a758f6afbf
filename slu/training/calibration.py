"""Real sentences move the scorer's weights, by degrees: each as far as they are evidence for it."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from slu.corpus.sampling import made_up_word
from slu.frames.frame import Record, meaning
from slu.model import Model
from slu.offscript import scorer, signals
from slu.offscript.lexicon import WordLists
from slu.offscript.scorer import Weights
from slu.text.normalization import MAX_LENGTH

Trial = tuple[np.ndarray, bool]  # the signals of a sentence's best reading, and whether it is right

_NONSENSE = 0.05  # made-up sentences for each held-out one, to teach the scorer to refuse
_MAX_TRIALS = 1500  # held-out sentences of one fold


# Sentences that were all meant as commands cannot show how often a departure marks one that was
# not. So these weights give way only as the sentences come to cover their domain: halfway, once
# they number `_COVERING` more than a grammar's samples.
GUARDS = (
    signals.BRIEF, signals.REPLACED, signals.PREFIXED, signals.PROTECTED, signals.NUMBER,
    signals.VALUE_DROPPED, signals.DANGLING, signals.QUESTION, signals.CROSSED, signals.BLURRED,
    signals.NEGATED_VALUE, signals.CLOSED_SLOT, signals.RIVAL,
)  # fmt: skip
_COVERING = 700
_STEADY = 1.0  # precision of what one signal of the choice adds to the log odds
_UNKNOWN = (signals.UNKNOWN_FIRST, signals.UNKNOWN_INSIDE, signals.UNKNOWN_LAST)


def trials(model: Model, records: Sequence[Record]) -> Iterator[Trial]:
    """One for each sentence that is read off script."""
    for record in records:
        view, context = (
            model.with_lists(record.lists) if record.lists else model,
            record.context or {},
        )
        if view.interpreter and not (view.matcher and view.matcher.match(record.text, context)[0]):
            lattice = view.interpreter.lattice(record.text)
            for best in view.interpreter.readings(record.text, lattice, context)[0][:1]:
                if frames := best.result.frames:
                    yield best.signals, meaning(frames) == meaning(record.frames or [])


def with_nonsense(records: Sequence[Record], seed: int) -> list[Record]:
    chance, held = random.Random(seed), list(records[:_MAX_TRIALS])
    for record in chance.sample(held, round(_NONSENSE * len(held))):
        words = [made_up_word(chance) for _ in range(chance.randint(2, 6))]
        words.insert(chance.randrange(len(words)), chance.choice(record.text.split()))
        held.append(Record(" ".join(words)[:MAX_LENGTH], []))
    return held


def adapted(found: Sequence[Trial], words: WordLists, real: int, generated: int) -> Weights:
    """The weights for a model of so many real and generated sentences.

    In a language whose negations we do not know, any unknown word may be one, so those are guards.
    """
    if not found:
        return scorer.shipped_weights()
    prior = scorer.as_vector(scorer.shipped_weights())
    seen, right = (np.array(column) for column in zip(*found, strict=True))
    is_departure = np.arange(signals.COUNT) >= signals.DEPARTURES
    sizes = np.maximum((seen**2).mean(axis=0), 1.0)  # so that one sentence cannot swing the choice
    pull = np.where(is_departure, (1 + prior) ** -2, _STEADY * sizes)
    pull[list(scorer.FORBIDDEN)] = np.inf
    guards = [*GUARDS, *(() if words.pack.protected else _UNKNOWN)]
    least = np.where(is_departure, 0.0, -np.inf)
    least[signals.FILLER : signals.MOVE + 1] = prior[signals.FILLER : signals.MOVE + 1] / 2
    least[guards] = prior[guards] / (1 + (real / (_COVERING + generated)) ** 4)
    weights = scorer.fit(seen, right, prior, pull, least)
    return dict(zip(signals.NAMES, weights.tolist(), strict=True))
