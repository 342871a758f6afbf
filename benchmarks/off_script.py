"""Models trained from a grammar alone, on sentences that the grammar does not have."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import slu
from benchmarks.common import percent, table, timed, warm_up
from benchmarks.domains import lean, menu, pizza
from benchmarks.peer_hassil import race
from slu.frames.frame import meaning


def _row(name: str, model: slu.Model, records: list[slu.Record]) -> list[object]:
    counts = Counter(
        "refused"
        if not y.frames
        else "right"
        if meaning(x.frames) == meaning(y.frames)
        else "wrong"
        for x, y in zip(records, model.parse_many(records), strict=True)
    )
    return [
        name,
        len(records),
        *(percent(counts[x] / len(records)) for x in ("right", "wrong", "refused")),
    ]


def first_grammars(data: Path) -> Iterator[list[object]]:
    snips = (
        slu.Grammar(data / "first-grammars/snips.slu"),
        slu.read_records(data / "snips/dev.jsonl"),
    )
    tested = {
        "PIZZA": pizza(data),
        **{x: menu(data, x) for x in ("burrito", "sub")},
        "snips": snips,
    }
    for name, (grammar, records) in tested.items():
        yield _row(f"{name}, exact match", grammar.model, records)
        yield _row(f"{name}, trained", slu.train(grammar), records)


def lean_grammars(data: Path) -> Iterator[list[object]]:
    for code in sorted(path.parent.name for path in data.glob("home-assistant/*/lean-tests.jsonl")):
        grammar, tests = lean(data, code)
        model = slu.train(grammar)
        yield from (
            _row(f"lean Home Assistant ({code}), {x}", model, own) for x, own in tests.items()
        )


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
        model, tests = slu.train(folder / "grammar.json"), slu.read_records(folder / "tests.jsonl")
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
    rows = [*first_grammars(data), *lean_grammars(data)]
    table("From a grammar alone", ("sentences", "number", "right", "wrong", "refused"), rows)
    table("The full English grammar of Home Assistant", ("measure", "result"), safety(data))
    table("Off script, speed", ("language", "sentences", "`parse`", "vs hassil"), speed(data))
