"""More real sentences must give more right answers, and no more wrong ones where it must refuse."""

import itertools
import random
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

import slu
from benchmarks.common import HERE, corpus, percent, table
from benchmarks.domains import lean
from slu.frames.frame import meaning

SIZES = (0, 10, 29, 30, 100, 300)


class Domain(NamedTuple):
    grammar: slu.Grammar
    real: list[slu.Record]  # to train on, in this order
    wanted: list[slu.Record]  # other real sentences
    unwanted: list[slu.Record]  # each must be refused, or given just its frames


def _distinct(records: Iterator[slu.Record], count: int) -> list[slu.Record]:
    return list({x.text: x for x in itertools.islice(records, 3 * count)}.values())[:count]


def home(seed: int = 0) -> Domain:
    grammar, said, refused = (
        slu.Grammar(HERE / f"home/{x}.slu") for x in ("home", "said", "refused")
    )
    real, unwanted = _distinct(said.sample(3000, seed), 700), _distinct(refused.sample(3000), 400)
    return Domain(grammar, real[:300], real[300:], [replace(x, frames=[]) for x in unwanted])


def home_assistant(data: Path, code: str) -> Domain:
    grammar, tests = lean(data, code)
    real = random.Random(0).sample(tests["off-script"], len(tests["off-script"]))
    return Domain(grammar, real[:300], real[300:], tests["unsupported"])


def flights(data: Path) -> Domain:
    train, dev = corpus(data, "atis")
    foreign = corpus(data, "snips")[1][:300]
    denied = [
        replace(x, text=f"{no} {x.text}")
        for x, no in zip(dev[:200], itertools.cycle(("do not", "never", "cancel")), strict=False)
    ]
    unwanted = [replace(x, frames=[]) for x in foreign + denied]
    return Domain(
        slu.Grammar(HERE / "flights.slu"), random.Random(0).sample(train[100:], 300), dev, unwanted
    )


def outcomes(domain: Domain, size: int) -> tuple[float, float, list[slu.Result]]:
    """The right and the wrong share of the wanted sentences, and the unwanted ones acted on."""
    with warnings.catch_warnings(action="ignore", category=slu.SluWarning):
        model = slu.train(domain.grammar, domain.real[:size])
    report, results = slu.evaluate(model, domain.wanted), model.parse_many(domain.unwanted)
    pairs = zip(domain.unwanted, results, strict=True)
    return (
        report.right,
        report.wrong,
        [y for x, y in pairs if y.frames and meaning(y.frames) != meaning(x.frames)],
    )


def _rows(name: str, domain: Domain) -> Iterator[list[object]]:
    right, wrong, acted = zip(*(outcomes(domain, size) for size in SIZES), strict=True)
    yield [name, f"right, of {len(domain.wanted)}", *map(percent, right)]
    yield ["", "wrong, of those", *map(percent, wrong)]
    yield [
        "",
        f"wrong, of {len(domain.unwanted):,} to refuse",
        *(percent(len(x) / len(domain.unwanted)) for x in acted),
    ]


def run(data: Path) -> None:
    domains = {
        "home": home(),
        "lean Home Assistant (de)": home_assistant(data, "de"),
        "flights": flights(data),
    }
    rows = (row for name, domain in domains.items() for row in _rows(name, domain))
    table("With more and more real sentences", ("grammar", "sentences", *map(str, SIZES)), rows)
