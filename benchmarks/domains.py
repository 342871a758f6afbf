"""The small grammars and the sentences that the off-script benchmarks share."""

import json
import shutil
import tempfile
from pathlib import Path

import slu
from benchmarks.common import HERE
from slu.frames.records import nested_slots

WRITTEN_FROM = 174  # dev sentences of PIZZA; the rest are for scoring
# The last two are left out of the scorer's fit, and their errors are not read.
PARAPHRASED = ("bank", "car", "diner", "squad", "casa", "huis", "robot", "voiture")

Tested = tuple[slu.Grammar, list[slu.Record]]


def pizza(data: Path) -> Tested:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(data / "pizza/lists", Path(folder) / "lists")
        grammar = slu.Grammar(shutil.copy(HERE / "pizza.slu", folder))
    return grammar, slu.read_records(data / "pizza/dev.jsonl")[WRITTEN_FROM:]


def menu(data: Path, name: str) -> Tested:
    folder = data / "first-grammars" / name
    return slu.Grammar(folder / f"{name}.slu"), slu.read_records(folder / "tests.jsonl")


def lean(data: Path, code: str) -> tuple[slu.Grammar, dict[str, list[slu.Record]]]:
    """A small part of Home Assistant's grammar, and the tests of the whole by their kind."""
    folder, tests = (
        data / "home-assistant" / code,
        {"on-script": [], "off-script": [], "unsupported": []},
    )
    lines = (folder / "lean-tests.jsonl").read_text("utf-8").splitlines()
    for line, record in zip(lines, slu.read_records(folder / "lean-tests.jsonl"), strict=True):
        tests[json.loads(line)["kind"]].append(record)
    return slu.Grammar(folder / "lean-grammar.json"), tests


def paraphrases(name: str) -> tuple[slu.Grammar, list[slu.Record], list[slu.Record]]:
    """A grammar, sentences that mean one of its own, and near misses. All are model-labelled."""
    grammar = slu.Grammar(HERE / f"paraphrases/{name}.slu")
    lines = (HERE / f"paraphrases/{name}.tsv").read_text("utf-8").splitlines()
    rows = [line.partition("\t") for line in lines]
    same = [slu.Record(x, grammar.model.parse(meant).frames) for x, _, meant in rows if meant]
    for _, slot in (pair for record in same for pair in nested_slots(record.frames)):
        slot.span = None
    return grammar, same, [slu.Record(x, []) for x, _, meant in rows if not meant]
