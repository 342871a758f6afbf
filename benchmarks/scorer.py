"""Fits the off-script scorer's weights, and checks them on domains and a language left out.

It writes `build/weights.toml`. Copy that over `slu/offscript/weights.toml` to ship it.
"""

import random
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import slu
from benchmarks.common import HERE, corpus, percent, table
from benchmarks.domains import PARAPHRASED, lean, menu, paraphrases, pizza
from slu.offscript import scorer, signals
from slu.training.calibration import GUARDS, trials

SENTENCES = 600  # of one set, at most
REAL = 200  # sentences, for the weights that only real sentences bring into play

# Where the fit starts. A departure that is not named here starts from 1.
REFUSING = scorer.START + 1.5  # enough to refuse a reading by itself
PRIOR = {
    "odds": 1.0,
    "searched": 4.0,
    "filler": 0.1,
    "synonym": 0.3,
    "implied_word": 0.5,
    "missing_share": 8.0,
    "new_value": 3.0,
}
# Corpora of commands seldom have the sentences that must be refused, so the fit cannot lower these.
LEAST = {
    **dict.fromkeys(signals.SLIGHT, 0.3),  # the search needs each edit to cost something
    **dict.fromkeys((signals.NAMES[x] for x in GUARDS), REFUSING),
    **dict.fromkeys((signals.NAMES[x] for x in scorer.FORBIDDEN), 2 * REFUSING),
    **dict.fromkeys(("other_word", "word_assumed", "negation_seen"), REFUSING),
    **dict.fromkeys(("unknown_first", "unknown_inside", "unknown_last"), REFUSING),
    "replaced": 40.0,  # a quarter of the witness, and so a verb with two values and a noun
    "new_value": 2.5,  # one new value in a slot does not open it
    "closed_slot": 2.0,  # a slot in which one value of a hundred was new takes no more
    "rival": scorer.START + 0.5,
    **dict.fromkeys(("common_word", "protected_seen", "new_cue", "missing_share"), 2.0),
    **dict.fromkeys(("seen_word", "relinked", "slot_added", "slot_lacking"), 0.3),
    "new_pair": scorer.START,
    "drift": 10.0,  # so that a word which moves a sentence by a third is not assumed
    "novelty": 7.0,  # and one at the edge of likeness is not read
    "free_text_bounded": 0.5,
    "move": 0.8,
    "free_text": 1.0,  # so that a pattern without it wins
    "filler": 0.1,  # more than free text costs, which keeps its fillers
}

Set = tuple[slu.Model, list[slu.Record]]


def _some(records: list[slu.Record], count: int = SENTENCES) -> list[slu.Record]:
    return random.Random(0).sample(records, min(count, len(records)))


def _from_data(data: Path, name: str, grammar: slu.Grammar | None = None) -> Set:
    train = _some(corpus(data, name)[0][100:], REAL + SENTENCES)
    return slu.train(grammar, train[:REAL]), train[REAL:]


def _lean(data: Path, code: str, real: int = 0) -> Set:
    grammar, tests = lean(data, code)
    near = _some(tests["off-script"], real + SENTENCES)
    return slu.train(grammar, near[:real]), near[real:] + _some(tests["unsupported"])


def _alone(grammar: slu.Grammar, records: list[slu.Record]) -> Set:
    return slu.train(grammar), _some(records)


def _paraphrased(name: str) -> Set:
    grammar, same, near_misses = paraphrases(name)
    return slu.train(grammar), same + near_misses


def fitted_on(data: Path) -> dict[str, Set]:
    flights, snips = (
        slu.Grammar(HERE / "flights.slu"),
        slu.Grammar(data / "first-grammars/snips.slu"),
    )
    return {
        "burrito": _alone(*menu(data, "burrito")),
        "flights.slu": _alone(flights, corpus(data, "atis")[0][100:]),
        "snips.slu": _alone(snips, corpus(data, "snips")[0]),
        "lean en": _lean(data, "en"),
        "lean de": _lean(data, "de"),
        **{name: _paraphrased(name) for name in PARAPHRASED[:-2]},
        f"lean de + {REAL}": _lean(data, "de", REAL),
        f"flights.slu + {REAL}": _from_data(data, "atis", flights),
        **{f"{x}, {REAL}": _from_data(data, x) for x in ("atis", "snips", "top-weather")},
    }


def left_out(data: Path) -> dict[str, Set]:
    return {
        "sub": _alone(*menu(data, "sub")),
        "PIZZA": _alone(*pizza(data)),
        "lean it": _lean(data, "it"),
        **{name: _paraphrased(name) for name in PARAPHRASED[-2:]},
        f"spanish, {REAL}": _from_data(data, "spanish"),
    }


def _with_weights(model: slu.Model, weights: scorer.Weights) -> slu.Model:
    trained = replace(model.stored.trained, weights=weights)
    return slu.Model(replace(model.stored, trained=trained), model.encoder)


def fit(sets: dict[str, Set]) -> scorer.Weights:
    """The weights choose the readings that they are fitted to, so it takes a few rounds."""
    is_departure = np.arange(signals.COUNT) >= signals.DEPARTURES
    least = np.array([LEAST.get(x, 0.0) for x in signals.NAMES]) + np.where(
        is_departure, 0, -np.inf
    )
    prior = np.maximum(
        [PRIOR.get(x, own) for x, own in zip(signals.NAMES, is_departure, strict=True)], least
    )
    weights = dict(zip(signals.NAMES, prior.tolist(), strict=True))
    for _ in range(3):
        found = [
            x
            for model, records in sets.values()
            for x in trials(_with_weights(model, weights), records)
        ]
        seen, right = (np.array(column) for column in zip(*found, strict=True))
        fitted = scorer.fit(seen, right, prior, np.ones(signals.COUNT), least)
        weights = dict(zip(signals.NAMES, fitted.round(2).tolist(), strict=True))
    return weights


def _rows(sets: dict[str, Set], weights: scorer.Weights, use: str) -> Iterator[list[object]]:
    for name, (model, records) in sets.items():
        model = _with_weights(model, weights)
        missed = [
            x
            for x, y in zip(records, model.parse_many(records), strict=True)
            if y.source != "exact"
        ]
        report = slu.evaluate(model, missed)
        yield [
            name,
            use,
            len(missed),
            percent(report.right),
            percent(report.wrong),
            f"{report.calibration_error:.3f}",
        ]


def run(data: Path) -> None:
    warnings.simplefilter("ignore", slu.SluWarning)
    sets = fitted_on(data)
    weights, path = fit(sets), HERE.parent / "build/weights.toml"
    lines = [f"{name} = {weight + 0.0}\n" for name, weight in weights.items()]
    path.write_text(
        "".join(["# Fitted by benchmarks/scorer.py; see signals.py for each name.\n", *lines])
    )
    rows = [*_rows(sets, weights, "fitted"), *_rows(left_out(data), weights, "left out")]
    header = ("set", "use", "off script", "right", "wrong", "calibration error")
    table("The scorer's weights, as no real sentence has moved them", header, rows)
    print(f"\nThe weights are in {path.relative_to(HERE.parent)}.")
