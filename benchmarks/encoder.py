"""The default model with its encoder, beside the same without: accuracy, size and time."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import slu
from benchmarks.accuracy import CORPORA, SCOPE_HEADER, out_of_scope
from benchmarks.common import ENCODERS, best_times, corpus, percent, table, timed, warm_up
from slu.encoder.encoding import Encoder
from slu.storage import model_file

FEW = ("snips", "atis", "top-weather", "spanish")
TIMED = 300  # sentences


def _against_encoder(model: slu.Model, texts: list[str]) -> list[str]:
    """Each side begins with nothing encoded."""
    encoder: Encoder = model.encoder

    def afresh(work, batches):
        return lambda: [encoder.forget(), *map(work, batches)]

    cells = []
    for batches in ([texts], [[text] for text in texts]):
        ours, own = best_times(afresh(model.parse_many, batches), afresh(encoder.encode, batches))
        cells.append(f"{1e3 * ours / len(texts):.2f} ms, {ours / own:.1f}×")
    return cells


def _whole(data: Path, name: str) -> list[object]:
    train, dev = corpus(data, name)
    model, seconds = timed(slu.train, data=train)
    report, plain = (
        slu.evaluate(model, dev),
        slu.evaluate(slu.train(data=train, encoder="none"), dev),
    )
    return [
        name, percent(report.frame_accuracy),
        f"{100 * (report.frame_accuracy - plain.frame_accuracy):+.1f}",
        f"{report.calibration_error:.3f}", percent(report.wrong), percent(report.refused),
        f"{seconds:.0f} s", f"{len(model_file.to_bytes(model.stored)) / 1e6:.0f} MB",
        *_against_encoder(model, [record.text for record in dev[:TIMED]]),
    ]  # fmt: skip


def _few(data: Path) -> Iterator[list[object]]:
    corpora = [corpus(data, name) for name in FEW]
    for size in (70, 490):
        for label, encoder in ENCODERS.items():
            scores = [
                slu.evaluate(
                    slu.train(data=random.Random(0).sample(train, size), encoder=encoder), dev
                ).frame_accuracy
                for train, dev in corpora
            ]
            yield [size, label, *map(percent, scores), percent(float(np.mean(scores)))]


def run(data: Path) -> None:
    warm_up()
    table("clinc, with the encoder", SCOPE_HEADER, [out_of_scope(data)])
    table("Frames from a few sentences", ("sentences", "encoder", *FEW, "mean"), _few(data))
    header = ("dev set", "frames", "gain", "calibration error", "wrong", "refused", "training",
              "file", "`parse_many`", "`parse`")  # fmt: skip
    table("With the encoder", header, (_whole(data, name) for name in CORPORA))
