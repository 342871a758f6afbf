"""The two-level model, and its kernel beside pynini's compose and shortest path."""

from pathlib import Path

import pynini

import slu
from benchmarks.accuracy import search_errors
from benchmarks.common import best_times, corpus, percent, table, warm_up
from fst.building import sausage_acceptor, unpack
from slu.evaluation.explanation import path_learner
from slu.learning.learner import NO_MARKS


def _row(data: Path, name: str) -> list[object]:
    train, dev = corpus(data, name)
    model = slu.train(data=train, method="two-level")
    learner, texts = path_learner(model), [record.text for record in dev][:700]
    machine = unpack(learner.model.machine).arcsort()
    sentences = [sausage_acceptor(learner.sausage(text, {}, NO_MARKS)) for text in texts]

    def reference() -> list[pynini.Fst]:
        return [pynini.shortestpath(pynini.compose(sentence, machine)) for sentence in sentences]

    costs = [float(pynini.shortestdistance(x, reverse=True)[x.start()]) for x in reference()]
    same = sum(
        abs(next(learner.candidates(x, {}, NO_MARKS)).cost - y) < 0.01
        for x, y in zip(texts, costs, strict=True)
    )
    ours, theirs = best_times(lambda: model.parse_many(texts), reference)
    report = slu.evaluate(model, dev)
    return [
        name, percent(report.frame_accuracy), percent(report.slots.f1), f"{machine.num_states():,}",
        f"{len(texts) / ours:,.0f}/s", f"{theirs / ours:.0f}×", percent(same / len(texts)),
        search_errors(learner, texts),
    ]  # fmt: skip


def run(data: Path) -> None:
    warm_up()
    header = (
        "dev set",
        "frames",
        "slot F1",
        "states",
        "`parse_many`",
        "vs pynini",
        "same cost",
        "search errors",
    )
    table("Two-level model", header, (_row(data, name) for name in ("atis", "snips", "spanish")))
