"""Table 1 of Pla et al., on corpora that we have."""

from collections.abc import Iterator
from pathlib import Path

import slu
from benchmarks.common import corpus, percent, table

TREEBANKS = {"spanish": "es_gsd", "atis": "en_ewt"}
MODELS = {
    "BIG-BIG": "pos",
    "BIG-BIG-word": "pos-word",
    "BIG-BIG-lemma": "pos-lemma",
    "words": "words",
}


def _rows(data: Path) -> Iterator[list[object]]:
    for name, treebank in TREEBANKS.items():
        train, dev = corpus(data, name)
        tags = data / f"treebanks/{treebank}-ud-dev.conllu"
        for title, units in MODELS.items():
            katz, usual = (
                slu.evaluate(
                    slu.train(
                        data=train,
                        method="two-level",
                        language=treebank[:2],
                        units=units,
                        tags=tags,
                        smoothing=x,
                    ),
                    dev,
                )
                for x in ("katz", "witten-bell")
            )
            scores = (
                katz.unit_sequences,
                katz.frame_accuracy,
                katz.units.precision,
                katz.units.recall,
                katz.units.f1,
            )
            yield [name, title, *map(percent, scores), percent(usual.frame_accuracy)]


def run(data: Path) -> None:
    header = ("dev set", "model", "%cssu", "%cf", "%P", "%R", "F", "%cf, Witten-Bell")
    table("Table 1, with Katz back-off", header, _rows(data))
