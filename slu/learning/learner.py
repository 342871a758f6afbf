"""What every method of learning offers: the best meaning tapes of sentences. It decides nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fst.stepwise import Choices
from slu.frames.frame import Context, Segment
from slu.frames.tape import Symbol
from slu.text.normalization import Batch

BATCH = 512  # sentences in one call of `decode`, at most
NO_MARKS = np.zeros((0, 2), np.int64)

# The frame types that each named unit may open, by a grammar's frame rules.
Opens = Mapping[str, Sequence[str]]


class Tapes(NamedTuple):
    """The best tape of each of the first sentences of a batch, until the learner is asked again."""

    batch: Batch
    rows: np.ndarray  # postfix; a sentence with no reading has none
    ends: np.ndarray  # where the rows of each sentence end
    signals: np.ndarray  # by sentence; see `signals.py`


class Candidate(NamedTuple):
    """One reading of one sentence."""

    rows: list[list[int]]
    signals: np.ndarray
    cost: float
    segments: list[Segment] | None = None


class Learner(Protocol):
    """`marks` say where a sentence has values of the grammar; see `Labelled.marks`."""

    symbols: Sequence[Symbol]  # of its tapes

    def decode(self, texts: Sequence[str], context: Context) -> Tapes:
        """As many of the sentences as there is space for, and at least one."""

    def segments(self) -> list[list[Segment]] | None:
        """Those of each sentence that was last decoded, if this method shows any."""

    def candidates(
        self, text: str, context: Context, marks: np.ndarray, encoded: bool = True
    ) -> Iterator[Candidate]:
        """The best reading, and then its rivals, which are only searched when asked for.

        Unless `encoded`, the model does without its encoder.
        """

    def sausage(self, text: str, context: Context, marks: np.ndarray) -> Choices | None:
        """The cost of each input label of its FST at each position, if it has an FST."""
