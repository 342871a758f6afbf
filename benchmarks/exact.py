"""Exact matching on Home Assistant's grammars beside hassil, large lists, and enumeration."""

import itertools
import json
import random
import tempfile
from collections import deque
from pathlib import Path

import hassil
from hassil.sample import sample_intents

import slu
from benchmarks.common import best_times, table, timed, warm_up
from benchmarks.peer_hassil import race
from slu.corpus.sampling import made_up_word
from slu.frames.frame import meaning


def _language(folder: Path) -> list[object]:
    records = slu.read_records(folder / "tests.jsonl")
    grammar, reading = timed(slu.Grammar, folder / "grammar.json")
    model, compiling = timed(slu.compile, grammar)
    results = model.parse_many(records)
    right = sum(
        meaning(x.frames) == meaning(y.frames) for x, y in zip(records, results, strict=True)
    )
    _, sampling = timed(lambda: list(grammar.sample(10_000)))
    ours, theirs = race(folder / "grammar.json", model, records[:: 1 + len(records) // 600])
    return [
        folder.name, f"{right} of {len(records)}", f"{reading + compiling:.1f} s",
        f"{sampling:.1f} s", f"{1e6 * ours:.0f} µs", f"{theirs / ours:.0f}×",
    ]  # fmt: skip


def names(count: int) -> list[str]:
    chance = random.Random(count)
    return [f"{made_up_word(chance)} {made_up_word(chance)}" for _ in range(count)]


def _lists() -> list[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "names.tsv").write_text("\n".join(names(100_000)))
        path = Path(folder) / "call.slu"
        path.write_text('$start = @call( call ^who(<file "names.tsv"> | <list contact>) );')
        model, compiling = timed(slu.compile, path)
    contacts = {"contact": names(1000)}
    (binding,) = best_times(lambda: model.with_lists(contacts))
    return [
        ["compile a list of 100,000", f"{compiling:.1f} s"],
        ["`with_lists`, 1,000 names", f"{1e3 * binding:.1f} ms"],
    ]


def _enumeration() -> list[object]:
    template = "(turn|switch) (on|off) [the] {thing} in [the] {room}"
    lists = {"thing": {"values": names(150)}, "room": {"values": names(100)}}
    plain = {
        "language": "en",
        "intents": {"Switch": {"data": [{"sentences": [template]}]}},
        "lists": lists,
    }
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "grammar.json").write_text(json.dumps(plain))
        grammar, intents = slu.Grammar(path), hassil.Intents.from_dict(plain)
    count = grammar.count()
    ours, theirs = best_times(
        lambda: deque(grammar.sentences(), 0),
        lambda: deque(itertools.islice(sample_intents(intents), count), 0),
    )
    return [
        f"enumerate {count:,} sentences",
        f"{count / ours:,.0f}/s, {theirs / ours:.2f}× hassil's sampler",
    ]


def run(data: Path) -> None:
    warm_up()
    folders = sorted(path.parent for path in data.glob("home-assistant/*/tests.jsonl"))
    header = ("language", "right", "compile", "10,000 samples", "`parse`", "vs hassil")
    table("Exact match", header, map(_language, folders))
    table("Lists and corpora", ("work", "time"), [*_lists(), _enumeration()])
