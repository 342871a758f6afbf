"""Models trained from a grammar alone, on sentences that the grammar does not have."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import slu
from benchmarks.common import HERE, percent, table, timed, warm_up
from benchmarks.peer_hassil import race
from slu.frames.frame import meaning

WRITTEN_FROM = 174  # dev sentences of PIZZA; the rest are for scoring


def pizza(data: Path) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(data / "pizza/lists", Path(folder) / "lists")
        grammar = slu.Grammar(shutil.copy(HERE / "pizza.slu", folder))
    records = slu.read_records(data / "pizza/dev.jsonl")[WRITTEN_FROM:]
    for name, model in (("exact match", grammar.model), ("trained", slu.train(grammar))):
        report = slu.evaluate(model, records)
        yield [
            f"PIZZA, {name}",
            len(records),
            *map(percent, (report.right, report.wrong, report.refused)),
        ]


def lean(folder: Path) -> Iterator[list[object]]:
    model, path = slu.train(folder / "lean-grammar.json"), folder / "lean-tests.jsonl"
    kinds = [json.loads(line)["kind"] for line in path.read_text("utf-8").splitlines()]
    records, counts = slu.read_records(path), Counter[tuple[str, str]]()
    for kind, record, result in zip(kinds, records, model.parse_many(records), strict=True):
        is_right = meaning(record.frames) == meaning(result.frames)
        counts[kind, "refused" if not result.frames else "right" if is_right else "wrong"] += 1
    for kind in ("on-script", "off-script", "unsupported"):
        shares = (
            counts[kind, outcome] / kinds.count(kind) for outcome in ("right", "wrong", "refused")
        )
        yield [
            f"lean Home Assistant ({folder.name}), {kind}",
            kinds.count(kind),
            *map(percent, shares),
        ]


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
    folders = sorted(path.parent for path in data.glob("home-assistant/*/lean-tests.jsonl"))
    rows = [*pizza(data), *(row for folder in folders for row in lean(folder))]
    table("From a grammar alone", ("sentences", "number", "right", "wrong", "refused"), rows)
    table("The full English grammar of Home Assistant", ("measure", "result"), safety(data))
    table("Off script, speed", ("language", "sentences", "`parse`", "vs hassil"), speed(data))
