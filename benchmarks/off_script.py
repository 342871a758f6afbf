"""Models trained from a grammar alone, on sentences that the grammar does not have."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import slu
from benchmarks.common import ENCODERS, corpus, percent, table, timed, warm_up
from benchmarks.domains import PARAPHRASED, lean, menu, paraphrases, pizza
from benchmarks.peer_hassil import race
from slu.frames.frame import meaning


def _outcomes(model: slu.Model, records: list[slu.Record]) -> list[str]:
    pairs = [(x, y) for x, y in zip(records, model.parse_many(records), strict=True) if y.frames]
    right = sum(meaning(x.frames) == meaning(y.frames) for x, y in pairs)
    return [percent(right / len(records)), percent((len(pairs) - right) / len(records))]


def _rows(grammar: slu.Grammar, tests: dict[str, list[slu.Record]]) -> Iterator[list[object]]:
    models = [*(slu.train(grammar, encoder=x) for x in ENCODERS.values()), grammar.model]
    for name, records in tests.items():
        yield [name, len(records), *(" / ".join(_outcomes(x, records)) for x in models)]


def from_grammars(data: Path) -> Iterator[list[object]]:
    snips = slu.Grammar(data / "first-grammars/snips.slu"), corpus(data, "snips")[1]
    menus = {name: menu(data, name) for name in ("burrito", "sub")}
    for name, (grammar, records) in {"PIZZA": pizza(data), **menus, "snips": snips}.items():
        yield from _rows(grammar, {name: records})
    for code in sorted(path.parent.name for path in data.glob("home-assistant/*/lean-tests.jsonl")):
        grammar, tests = lean(data, code)
        yield from _rows(grammar, {f"lean {code}, {kind}": own for kind, own in tests.items()})
    for name in PARAPHRASED:
        grammar, same, near_misses = paraphrases(name)
        yield from _rows(grammar, {name: same, f"{name}, near misses": near_misses})


def _beyond_exact(model: slu.Model, records: list[slu.Record]) -> str:
    accepted = sum(bool(x.frames) and x.source != "exact" for x in model.parse_many(records))
    return f"{accepted} of {len(records):,}"


def safety(data: Path) -> Iterator[list[object]]:
    folder = data / "home-assistant/en"
    model, seconds = timed(slu.train, folder / "grammar.json")
    tests = slu.read_records(folder / "tests.jsonl")
    clinc = [
        x for split in ("train", "dev") for x in slu.read_records(data / f"clinc/{split}.jsonl")
    ]
    outside = [slu.Record(x.text, None, {"area": "Here"}) for x in clinc if not x.frames]
    denied = [
        replace(x, text=f"{no} {x.text}") for x in tests for no in ("do not", "don't", "never")
    ]
    yield ["training", f"{seconds:.0f} s"]
    yield ["out-of-scope sentences accepted beyond exact match", _beyond_exact(model, outside)]
    yield ['commands behind "do not", "don\'t" or "never" accepted', _beyond_exact(model, denied)]


def speed(data: Path) -> Iterator[list[object]]:
    for folder in sorted(path.parent for path in data.glob("home-assistant/*/tests.jsonl")):
        model = slu.train(folder / "grammar.json", encoder="none")
        tests = slu.read_records(folder / "tests.jsonl")
        tests = tests[:: 1 + len(tests) // 300]
        clinc = [slu.Record(x.text) for x in slu.read_records(data / "clinc/dev.jsonl")[::10]]
        for name, records in (
            ("with a filler", [replace(x, text=f"hm {x.text}") for x in tests]),
            ("foreign", clinc),
        ):
            missed = [
                x
                for x, y in zip(records, model.parse_many(records), strict=True)
                if y.source != "exact"
            ]
            ours, theirs = race(folder / "grammar.json", model, missed)
            yield [folder.name, name, f"{1e6 * ours:.0f} µs", f"{theirs / ours:.1f}×"]


def run(data: Path) -> None:
    warm_up()
    header = ("sentences", "number", "trained", "`--encoder none`", "exact match")
    table("From a grammar alone: right / wrong", header, from_grammars(data))
    table("The full English grammar of Home Assistant", ("measure", "result"), safety(data))
    table("Off script, speed", ("language", "sentences", "`parse`", "vs hassil"), speed(data))
