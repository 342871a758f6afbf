"""The default model beside the CRF recipe: accuracy, calibration, training and decoding time."""

import time
from pathlib import Path

import numpy as np

import slu
from benchmarks.common import best_times, corpus, percent, table, timed, warm_up
from benchmarks.crf import Recipe
from slu.evaluation.explanation import path_learner
from slu.frames.frame import meaning
from slu.learning.path_learner import PathLearner
from slu.storage import model_file
from slu.text.normalization import encode_all

CORPORA = ("atis", "snips", "spanish", "top-reminder", "top-weather", "top-navigation")
SCOPE_HEADER = (
    "in scope right", "out of scope refused at 91% right", "calibration error", "training",
)  # fmt: skip
ONE_TAGGER = ("atis", "spanish")


def search_errors(learner: PathLearner, texts: list[str]) -> int:
    """Sentences whose best path costs more than it does with no pruning."""
    decoder, errors = learner.decoder(), 0
    for text in texts:
        costs = []
        for widen in (1.0, np.inf):
            decoder.run(encode_all([text]), learner.request_for([text], {})._replace(widen=widen))
            costs.append(decoder.paths.costs[0])
        errors += costs[0] > costs[1] + 1e-3
    return errors


def _slowest(model: slu.Model, texts: list[str]) -> float:
    times = []
    for text in texts:
        start = time.perf_counter()
        model.parse(text)
        times.append(time.perf_counter() - start)
    return float(np.percentile(times, 99))


def _rows(data: Path, name: str) -> tuple[list[object], list[object]]:
    train, dev = corpus(data, name)
    texts = [record.text for record in dev]
    model, ours = timed(slu.train, data=train)
    recipe, theirs = timed(Recipe, train, name in ONE_TAGGER)
    report, readings = slu.evaluate(model, dev), recipe.parse_many(texts)
    right = np.mean([meaning(x) == meaning(y.frames) for x, y in zip(readings, dev, strict=True)])
    batch = best_times(lambda: model.parse_many(texts), lambda: recipe.parse_many(texts), rounds=7)
    few = texts[:300]
    single = best_times(
        lambda: [model.parse(x) for x in few], lambda: [recipe.parse_many([x]) for x in few]
    )
    quality = [
        name, percent(report.frame_accuracy), percent(right), percent(report.slots.f1),
        f"{report.calibration_error:.3f}", percent(report.wrong), percent(report.refused),
        f"{search_errors(path_learner(model), texts)} of {len(texts)}",
    ]  # fmt: skip
    speed = [
        name, f"{ours:.1f} s", f"{theirs / ours:.1f}×", f"{len(texts) / batch[0]:,.0f}/s",
        f"{batch[1] / batch[0]:.1f}×", f"{1e6 * single[0] / len(few):.0f} µs",
        f"{single[1] / single[0]:.0f}×", f"{1e6 * _slowest(model, texts):.0f} µs",
        f"{len(model_file.to_bytes(model.stored)) / 1e6:.1f} MB",
    ]  # fmt: skip
    return quality, speed


def out_of_scope(data: Path) -> list[object]:
    train, dev = corpus(data, "clinc")
    model, seconds = timed(slu.train, data=train)
    pairs = list(zip(dev, model.parse_many(dev, min_confidence=0), strict=True))
    inside = sum(bool(record.frames) for record in dev)
    right = sorted(
        (y.confidence for x, y in pairs if x.frames and meaning(x.frames) == meaning(y.frames)),
        reverse=True,
    )
    needed = int(np.ceil(0.91 * inside))
    refused = (
        np.mean([y.confidence < right[needed - 1] for x, y in pairs if not x.frames])
        if len(right) >= needed
        else None
    )
    error = slu.evaluate(model, dev).calibration_error
    return [percent(len(right) / inside), percent(refused), f"{error:.3f}", f"{seconds:.1f} s"]


def run(data: Path) -> None:
    warm_up()
    quality, speed = zip(*(_rows(data, name) for name in CORPORA), strict=True)
    header = (
        "dev set",
        "frames",
        "CRF recipe",
        "slot F1",
        "calibration error",
        "wrong",
        "refused",
        "search errors",
    )
    table("Default model", header, quality)
    header = (
        "corpus",
        "training",
        "vs CRF",
        "`parse_many`",
        "vs CRF",
        "`parse`",
        "vs CRF",
        "99th percentile",
        "file",
    )
    table("Default model, speed", header, speed)
    table("clinc", SCOPE_HEADER, [out_of_scope(data)])
