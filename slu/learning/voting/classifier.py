"""The voting classifier of Feng and Hovy: word patterns vote for meaning items."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from fst.packed import check_array, check_indices, check_offsets, require
from slu.frames.acts import act_costs
from slu.frames.frame import Context, Record
from slu.frames.tape import Kind, Symbol
from slu.learning import signals
from slu.learning.learner import NO_MARKS, Candidate, Tapes
from slu.learning.voting.items import Item, SlotPath, flatten
from slu.text.normalization import MAX_LENGTH, encode_all, has_words
from slu.text.words import folded

SHARPNESS = 5  # the power of a normalised vote, so that many weak votes do not outweigh a sure one
LOW, HIGH = 0.55, 1.0  # items are cut at the widest gap in their scores between these
_SMALLEST = 0.01  # vote that is stored


class VotingModel(Struct, frozen=True, tag="voting"):
    """Pattern `i` gives `votes[first[i]:first[i + 1]]` to the same rows of `voted`."""

    items: list[Item]
    meaning_model: np.ndarray  # P(item)
    patterns: list[str]
    first: np.ndarray
    voted: np.ndarray
    votes: np.ndarray

    def check(self) -> None:
        require(bool(self.items) and all(item.place for item in self.items), "meaning items")
        check_array(self.meaning_model, np.float64, (len(self.items),), "meaning model")
        check_offsets(self.first, len(self.patterns), len(self.voted), "word model")
        check_indices(self.voted, 0, len(self.items), "word model")
        check_array(self.votes, np.float32, self.voted.shape, "word model")


def _patterns(text: str) -> set[str]:
    words = folded(text).split()
    return {" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words) - n + 1)}


def train_voting(records: Sequence[Record], repeats: Sequence[int]) -> VotingModel:
    """A pattern's vote for an item is P(pattern | item) P(item), over that of its best item.

    The word model P(pattern | item) is the share of the item's sentences that hold the pattern.
    """
    numbers: dict[tuple[Item, type], int] = {}  # True and 1 are different values
    together: dict[str, Counter[int]] = defaultdict(Counter)
    alone, sentences = Counter[int](), Counter[str]()
    for record, times in zip(records, repeats, strict=True):
        items = flatten(record.frames or ())
        own = [numbers.setdefault((item, type(item.value)), len(numbers)) for item in items] * times
        alone.update(own)
        for pattern in _patterns(record.text) if own else ():
            together[pattern].update(own)
            sentences[pattern] += 1
    first, voted, votes = [0], [], []
    for pattern in sorted(together):
        best, seen = max(together[pattern].values()), sentences[pattern]
        weight = seen / (seen + 2)  # one sentence proves little
        for item, count in together[pattern].items():
            if (vote := weight * (count / best) ** SHARPNESS) >= _SMALLEST:
                voted.append(item)
                votes.append(vote)
        first.append(len(voted))
    counts = np.array([alone[number] for number in range(len(numbers))], float)
    return VotingModel(
        [item for item, _ in numbers],
        counts / counts.sum(),
        sorted(together),
        np.array(first, np.int32),
        np.array(voted, np.int32),
        np.array(votes, np.float32),
    )


class VotingLearner:
    """Its tapes have no spans, so each frame covers the sentence and each value is a fixed slot."""

    def __init__(self, model: VotingModel) -> None:
        self.model = model
        self._rows = {pattern: row for row, pattern in enumerate(model.patterns)}
        self._types = {
            n: str(item.value) for n, item in enumerate(model.items) if item.place == (("", 0),)
        }
        # Symbol `i` is item `i`. After them comes the slot of each, which a frame needs around it.
        self.symbols: Sequence[Symbol] = [
            Symbol(Kind.FRAME, str(x.value))
            if x.is_type
            else Symbol(Kind.FIXED, x.place[-1][0], x.value)
            for x in model.items
        ] + [Symbol(Kind.SLOT, x.place[-1][0]) for x in model.items]

    def _scores(self, patterns: set[str], context: Context) -> np.ndarray:
        model = self.model
        scores = 1e-9 + 1e-3 * model.meaning_model  # it decides alone when every word is new
        for row in sorted(self._rows[pattern] for pattern in patterns & self._rows.keys()):
            span = slice(model.first[row], model.first[row + 1])
            scores[model.voted[span]] += model.votes[span]
        if costs := act_costs(context, list(self._types.values())):
            scores[list(self._types)] *= np.exp(-np.array(costs) / 4)
        return scores

    def _vote(self, text: str, context: Context) -> Candidate:
        patterns = _patterns(text)
        scores, items = self._scores(patterns, context), self.model.items
        top = max(self._types, key=lambda number: scores[number])
        winners, margin = {items[top].place: top}, 3.0
        for number in np.argsort(-scores, kind="stable")[:200].tolist():
            winner = winners.setdefault(items[number].place, number)  # one value for a slot
            if winner != number and scores[winner] >= LOW:
                margin = min(margin, np.log(scores[winner] / scores[number]))
        ranked = np.append(np.sort(scores[list(winners.values())])[::-1], 1e-9)
        gaps = ranked[:-1] / ranked[1:] * ((ranked[:-1] >= LOW) & (ranked[1:] < HIGH))
        last = int(np.argmax(gaps))
        kept = [n for n in winners.values() if n == top or scores[n] >= ranked[last]]
        words = [pattern for pattern in patterns if " " not in pattern]
        own = np.zeros(signals.COUNT)
        own[signals.BIAS], own[signals.SIZE], own[signals.TAG_MARGIN] = 1, np.log(len(kept)), margin
        own[signals.ODDS] = min(margin, np.log(ranked[last] / ranked[last + 1]), ranked[0] - LOW)
        own[signals.UNSEEN_SHARE] = sum(x not in self._rows for x in words) / max(len(words), 1)
        return Candidate(list(self._tape(kept, (), len(text))), own, 0.0)

    def _tape(self, kept: Sequence[int], above: SlotPath, end: int) -> Iterator[list[int]]:
        """The postfix rows of the items in one frame. One with no frame above it is left out."""
        items, depth = self.model.items, 2 * len(above)
        for number in (n for n in kept if items[n].place[:-1] == above):
            if not items[number].is_type:
                yield [number, 0, 0, depth - 1]
                continue
            yield from self._tape(kept, items[number].place, 0)
            yield [number, 0, end, depth]
            if above:
                yield [len(items) + number, 0, 0, depth - 1]

    def decode(self, texts: Sequence[str], context: Context) -> Tapes:
        found = list(self.candidates(texts[0], context, NO_MARKS))
        rows = np.array(found[0].rows if found else (), np.int32).reshape(-1, 4)
        own = found[0].signals if found else np.zeros(signals.COUNT)
        return Tapes(encode_all(texts[:1]), rows, np.array([len(rows)], np.int64), own[None])

    def segments(self) -> None:
        """Votes have no spans."""

    def candidates(
        self, text: str, context: Context, marks: np.ndarray, encoded: bool = True
    ) -> Iterator[Candidate]:
        """Voting gives one reading."""
        if len(text) <= MAX_LENGTH and has_words(text):
            yield self._vote(text, context)

    def sausage(self, text: str, context: Context, marks: np.ndarray) -> None:
        """Voting has no FST."""
