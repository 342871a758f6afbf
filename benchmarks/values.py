"""The built-in types on phrases of a public suite, and on the dates and times of bookings."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import slu
from benchmarks.common import percent, table, timed
from slu.frames.records import nested_slots

TYPES = {
    "number": "<number -100000..3000000> | <number -100..100 by 0.01> | <number 0..10 by 0.125>",
    "time": "<time>",
    "duration": "<duration>",
    "date": "<date>",
}
EVERY_TYPE = (
    "a <number> | b <ordinal> | c <digits 4> | d <code 6> | e <time> | f <duration> | g <date>"
)


def reader(code: str, pattern: str) -> slu.Model:
    return slu.Grammar.from_text(f"language {code}; $start = @read( ^value({pattern}) );").model


def outcomes(path: Path) -> Iterator[tuple[dict, str, object]]:
    models = {kind: reader(path.stem, pattern) for kind, pattern in TYPES.items()}
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        frames = models[row["type"]].parse(row["text"], row.get("context")).frames
        value = frames[0].get("value") if frames else None
        yield (
            row,
            "refused" if value is None else "right" if value in row["values"] else "wrong",
            value,
        )


def _suite(data: Path) -> Iterator[list[object]]:
    for path in sorted(data.glob("values/*.jsonl")):
        found = [outcome for _, outcome, _ in outcomes(path)]
        for name, own in (("even", found[::2]), ("odd", found[1::2])):
            counts = Counter(own)
            yield [
                path.stem,
                name,
                len(own),
                *(percent(counts[x] / len(own)) for x in ("right", "wrong")),
            ]


def _bookings(data: Path) -> Iterator[list[object]]:
    records = slu.read_records(data / "restaurants/dev.jsonl")
    for kind in ("date", "time"):
        slots = ((x, slot) for x in records for _, slot in nested_slots(x.frames))
        texts = [x.text[slice(*slot.span)] for x, slot in slots if slot.name == kind and slot.span]
        results = reader("en-US", TYPES[kind]).parse_many(texts)
        yield [kind, len(texts), percent(sum(bool(x.frames) for x in results) / len(texts))]


def run(data: Path) -> None:
    reader("en", "a").parse("a")
    seconds = ([x, f"{timed(reader, x, EVERY_TYPE)[1]:.1f} s"] for x in ("en", "de", "es", "fr"))
    table("Compiling a grammar with every type", ("language", "time"), seconds)
    table("Values", ("language", "lines", "phrases", "right", "wrong"), _suite(data))
    table("The slots of restaurants dev", ("slot", "phrases", "read"), _bookings(data))
