"""hassil, called as Home Assistant calls it, with each sentence's lists bound ahead."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import hassil

import slu
from benchmarks.common import best_times
from slu.frames.records import as_entries


def _lists(record: slu.Record) -> dict[str, hassil.TextSlotList]:
    return {
        name: hassil.TextSlotList.from_tuples(
            [(x.text, x.text if x.value is None else x.value, x.context or {}) for x in entries],
            allow_template=False,
        )
        for name, entries in as_entries(record.lists or {}).items()
    }


def race(grammar: Path, model: slu.Model, records: Sequence[slu.Record]) -> tuple[float, float]:
    """Our seconds for a sentence, and hassil's."""
    intents = hassil.Intents.from_dict(json.loads(grammar.read_text("utf-8")))
    empty = {name: [] for record in records for name in record.lists or ()} | {
        "name": [],
        "area": [],
        "floor": [],
    }
    bound = [slu.Record(x.text, None, x.context, empty | (x.lists or {})) for x in records]
    ours = [(model.with_lists(x.lists), x.text, x.context) for x in bound]
    theirs = [(_lists(x), x.text, x.context) for x in bound]
    works: list[Callable[[], Any]] = [
        lambda: [view.parse(text, context) for view, text, context in ours],
        lambda: [
            hassil.recognize_best(
                text, intents, slot_lists=lists, intent_context=context, best_slot_name="name"
            )
            for lists, text, context in theirs
        ],
    ]
    first, second = best_times(*works)
    return first / len(records), second / len(records)
