"""The POS tagger, trained on each treebank's dev part and scored on its test part."""

from pathlib import Path

from benchmarks.common import percent, table
from slu.learning.two_level.tagger import Tagger, read_tagged


def _row(train: Path) -> list[object]:
    tagger, test = Tagger(read_tagged(train)), read_tagged(str(train).replace("-dev.", "-test."))
    known = {word.casefold() for word, _ in tagger.counts}
    tags = [tag for own in tagger.tag([[word for word, _ in x] for x in test]) for tag in own]
    pairs = list(zip((pair for sentence in test for pair in sentence), tags, strict=True))
    unknown = [wanted == tag for (word, wanted), tag in pairs if word.casefold() not in known]
    right = sum(wanted == tag for (_, wanted), tag in pairs)
    return [
        train.name.split("-")[0],
        percent(right / len(pairs)),
        percent(sum(unknown) / len(unknown)),
    ]


def run(data: Path) -> None:
    rows = map(_row, sorted(data.glob("treebanks/*-dev.conllu")))
    table("POS tagger", ("treebank", "all words", "unknown words"), rows)
