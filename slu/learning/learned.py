"""The learned part of a model file, whichever method made it."""

from msgspec import Struct

from fst.packed import require
from slu.frames.frame import Scalar
from slu.learning.confidence import SIGNALS
from slu.learning.crf.model import DefaultModel
from slu.learning.two_level.model import TwoLevelModel
from slu.learning.voting.classifier import VotingModel

PathModel = DefaultModel | TwoLevelModel


class Learned(Struct, frozen=True):
    model: DefaultModel | TwoLevelModel | VotingModel
    language: str
    weights: list[float]  # of the signals of `confidence.py`
    values: dict[str, dict[str, Scalar]]  # by slot and folded words, where they differ from those
    guards: dict[str, list[str]]  # each negation, and the frame types that had it outside slots

    def check(self) -> None:
        require(len(self.weights) == SIGNALS, "confidence weights")
        self.model.check()
