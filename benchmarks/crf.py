"""The CRF recipe, as Snips NLU and classic Rasa have it: TF-IDF and an SVM, then a CRF tagger."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence

import pycrfsuite
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from slu import Frame, Record, Slot

_WORD = re.compile(r"\S+")


def _features(words: Sequence[str]) -> list[list[str]]:
    padded = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    return [
        [
            f"w={c}", f"-2={a}", f"-1={b}", f"+1={d}", f"+2={e}", f"-1w={b} {c}", f"w+1={c} {d}",
            f"p={c[:3]}", f"s2={c[-2:]}", f"s3={c[-3:]}", f"d={c.isdigit()}",
        ]
        for a, b, c, d, e in zip(*(padded[at:] for at in range(5)), strict=False)
    ]  # fmt: skip


def _tags(frame: Frame, start: int, end: int, before: int) -> list[str]:
    """A word's whole path: for each level, whether it begins there, the slot and the inner type."""
    for slot in frame.slots:
        if slot.span and slot.span[0] < end and start < slot.span[1]:
            mark = "B" if before <= slot.span[0] else "I"
            if isinstance(slot.value, Frame):
                return [
                    f"{mark}-{slot.name}>{slot.value.type}",
                    *_tags(slot.value, start, end, before),
                ]
            return [f"{mark}-{slot.name}>"]
    return []


def _slots(text: str, tagged: list[tuple[tuple[int, int], list[str]]]) -> list[Slot]:
    groups: list[tuple[str, list[tuple[tuple[int, int], list[str]]]]] = []
    name = ""
    for span, path in tagged:
        if path and (path[0][0] == "B" or path[0][2:] != name):
            groups.append((path[0][2:], []))
        if name := path[0][2:] if path else "":
            groups[-1][1].append((span, path[1:]))
    slots = []
    for label, words in groups:
        (name, kind), span = label.split(">"), (words[0][0][0], words[-1][0][1])
        slots.append(
            Slot(name, Frame(kind, _slots(text, words)) if kind else text[slice(*span)], span)
        )
    return slots


class Recipe:
    def __init__(self, records: Sequence[Record], one_tagger: bool) -> None:
        frames = [record.frames[0] if record.frames else Frame("", []) for record in records]
        self.one_tagger, self.vectorizer = one_tagger, TfidfVectorizer(ngram_range=(1, 2))
        vectors = self.vectorizer.fit_transform([record.text for record in records])
        self.svm = LinearSVC(class_weight="balanced").fit(vectors, [frame.type for frame in frames])
        trainers = defaultdict(lambda: pycrfsuite.Trainer(verbose=False))
        for record, frame in zip(records, frames, strict=True):
            words = list(_WORD.finditer(record.text))
            ends = [0, *(word.end() for word in words)]
            tags = [
                "|".join(_tags(frame, *x.span(), end)) or "O"
                for x, end in zip(words, ends, strict=False)
            ]
            trainers["" if one_tagger else frame.type].append(
                _features([x[0] for x in words]), tags
            )
        self.taggers = {}
        with tempfile.TemporaryDirectory() as folder:
            for number, (name, trainer) in enumerate(trainers.items()):
                trainer.set_params({"c1": 0.05, "c2": 0.05, "max_iterations": 100})
                trainer.train(f"{folder}/{number}")
                self.taggers[name] = pycrfsuite.Tagger()
                self.taggers[name].open(f"{folder}/{number}")

    def parse_many(self, texts: Sequence[str]) -> list[list[Frame]]:
        readings = []
        for text, kind in zip(
            texts, self.svm.predict(self.vectorizer.transform(texts)).tolist(), strict=True
        ):
            words = list(_WORD.finditer(text))
            tags = self.taggers["" if self.one_tagger else kind].tag(
                _features([x[0] for x in words])
            )
            tagged = [
                (x.span(), [] if tag == "O" else tag.split("|"))
                for x, tag in zip(words, tags, strict=True)
            ]
            readings.append([Frame(kind, _slots(text, tagged))] if kind else [])
        return readings
