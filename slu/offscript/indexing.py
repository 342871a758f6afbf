"""Real sentences into an index of precedents."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fst.jit import kernel, wide
from fst.packed import Ragged
from slu.frames.tape import Symbol
from slu.learning.units import MAX_PATH, Labelled, UnitPath, holds_words, units_of, write_rows
from slu.offscript import features, lexicon, precedents
from slu.offscript.accounting import has_question_mark
from slu.offscript.features import FIRST, GENERAL, KEY, KIND, OWNER
from slu.offscript.lexicon import Lexicon
from slu.offscript.precedents import BLANK, Precedents, without_precedents
from slu.text import tokenizer
from slu.text.normalization import Batch, encode_all

MAX_PRECEDENTS = 300  # of one intent that are searched: the commonest, and then the shortest
_SLIGHT = 0.15  # of the mass of a word, if it is an article or a link
_PROTECTED_MASS = 0.5  # the least of a protected word: two intents may share "on"
_CLOSED = 10  # values: a slot is taken to have had this many known ones before the first sentence
_HARDLY = 0.05  # new values, in a slot whose values have all come again

# Columns of a part. A feature has the number of its part, and the role of its first word, appended.
_SENTENCE, _INTENT, _START, _END = range(4)
_PART, _ROLE = features.COLUMNS, features.COLUMNS + 1


class Example(NamedTuple):
    """A sentence, with what a grammar says of each of its outermost frames and of its values."""

    sentence: Labelled
    conditions: Sequence[list[Symbol]] = ()
    values: Sequence[int] = ()  # NEW, GRAMMATICAL, GROWN or TEXT


@kernel
def _extract(
    batch: Batch, tapes: Ragged, table: np.ndarray, symbols: np.ndarray, known: Lexicon, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The features and the parts of sentences. A tape is rows of (label, first token)."""
    scratch, opened = tokenizer.scratch_for(batch), np.empty((MAX_PATH + 1, 2), np.int32)
    notes = np.empty((len(scratch.rows), lexicon.COLUMNS), np.int64)
    rows = np.empty((MAX_PATH * len(scratch.rows), 4), np.int32)
    found, parts = np.empty((size, _ROLE + 1), np.int64), np.empty((len(tapes.items), 4), np.int64)
    bag = np.empty(
        (2 * len(scratch.rows) + features.PER_ROW * len(rows), features.COLUMNS), np.int64
    )
    count, done = 0, 0
    for index in range(len(tapes.first) - 1):
        tokens = scratch.rows[: tokenizer.split_text(batch, index, scratch)]
        own = tokenizer.Tokenized(scratch.pieces, scratch.keys, tokens)
        lexicon.take_notes(known, own, notes)
        codes = batch.codes[batch.offsets[index] : batch.offsets[index + 1]]
        is_marked = has_question_mark(codes, own, notes)
        labels = tapes.items[tapes.first[index] : tapes.first[index + 1]]
        tape, low = rows[: write_rows(table, labels, tokens, opened, rows)], wide(0)
        while low < len(tape):
            high, start, end, intent = features.next_part(tape, symbols, tokens, low)
            part = (low, high, start, end, intent)
            for feature in bag[
                : features.features_of(tape, symbols, tokens, notes, part, is_marked, bag)
            ]:
                for column in range(features.COLUMNS):
                    found[count, column] = feature[column]
                found[count, _PART], found[count, _ROLE] = done, notes[feature[FIRST], lexicon.ROLE]
                count += 1
            parts[done, _SENTENCE], parts[done, _INTENT] = index, intent
            parts[done, _START], parts[done, _END] = start, end
            done, low = done + 1, high
    return found[:count], parts[:done]


def _features(sentences: Sequence[Labelled], known: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    labels: dict[tuple[UnitPath, int], int] = {}
    tape, first, size = [], [0], 0
    for sentence in sentences:
        at = 0
        for path, keep, length in sentence.runs:
            tape.append((labels.setdefault((path, keep if at else 0), len(labels) + 1), at))
            at, size = at + length, size + 2 * length + features.PER_ROW * len(path)
        first.append(len(tape))
    units = units_of(labels, set())
    tapes = Ragged(np.array(first, np.int64), np.array(tape, np.int32).reshape(-1, 2))
    batch = encode_all([sentence.text for sentence in sentences])
    return _extract(
        batch, tapes, units.table, features.described(units.symbols), known, size + len(tape)
    )


class _Entries(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray
    masses: np.ndarray


def _present(keys: np.ndarray) -> _Entries:
    keys, counts = np.unique(keys, return_counts=True)
    return _Entries(keys, counts, np.zeros(len(keys)))


def _limits(found: np.ndarray) -> list[_Entries]:
    """Each kind of frame, and the slots that it has had. Those that it always had are required."""
    frames = _present(found[found[:, KIND] == features.FRAME, KEY])
    own = found[found[:, KIND] == features.SLOT]
    keys, first, counts = np.unique(own[:, GENERAL], return_index=True, return_counts=True)
    is_framed = np.isin(own[first, OWNER], frames.keys)
    owners = np.searchsorted(frames.keys, own[first, OWNER][is_framed])
    required = np.zeros(len(keys))
    required[is_framed] = counts[is_framed] == frames.counts[owners]
    np.add.at(frames.masses, owners, required[is_framed])
    return [frames, _Entries(keys, counts, required)]


def _values(found: np.ndarray, is_new: np.ndarray) -> list[_Entries]:
    """The wordings that no grammar has, and the surprise at one more, after Good and Turing."""
    wordings = _present(found[is_new, KEY])
    is_single = is_new & np.isin(found[:, KEY], wordings.keys[wordings.counts == 1])
    slots, index, counts = np.unique(found[:, GENERAL], return_inverse=True, return_counts=True)
    singles, news = (np.bincount(index, x, len(slots)) for x in (is_single, is_new))
    surprise = -np.log((singles + _HARDLY) / (counts + _CLOSED))
    return [wordings, _Entries(slots[news > 0], counts[news > 0], surprise[news > 0])]


def _usage(
    found: np.ndarray, group: np.ndarray, sizes: np.ndarray
) -> tuple[_Entries, _Entries, np.ndarray]:
    """The words and slots of each intent in a row; the general words; and each feature's entry.

    A word is telling as far as its intent's share of it passes that intent's share of all speech,
    of which a third is taken to be of no intent.
    """
    keys, first, index = np.unique(found[:, KEY], return_index=True, return_inverse=True)
    order = np.argsort(group[first], kind="stable")
    keys, first, index = keys[order], first[order], np.argsort(order)[index]
    counts = np.bincount(np.unique(found[:, _PART] * len(keys) + index) % len(keys))
    is_word = found[first, KIND] == features.WORD
    words, general, spread = np.unique(
        found[first, GENERAL][is_word], return_inverse=True, return_counts=True
    )
    share = counts[is_word] / (np.bincount(general, counts[is_word], len(words))[general] + 0.5)
    base = sizes[group[first][is_word]] / (1.5 * sizes.sum() + 1)
    roles, masses = found[first, _ROLE][is_word], np.full(len(keys), precedents.SLOT_MASS)
    is_slight = (roles >= lexicon.FUNCTION) & (roles <= lexicon.LINK)
    least = np.where(
        np.isin(roles, (lexicon.PROTECTED, lexicon.NEGATION)),
        _PROTECTED_MASS,
        precedents.LEAST_MASS,
    )
    masses[is_word] = np.maximum((share - base) / (1 - base), least) * np.where(
        is_slight, _SLIGHT, 1
    )
    return _Entries(keys, counts, masses), _Entries(words, spread, np.zeros(len(words))), index


class Indexer:
    """Takes the features of the sentences once, and then indexes any subset of the real ones.

    The grammar's samples add to what slots a frame may have, and to nothing else.
    """

    def __init__(
        self, real: Sequence[Example], samples: Sequence[Labelled], known: Lexicon
    ) -> None:
        self.real = real
        self.found, self.parts = _features([x.sentence for x in real], known)
        self.grammatical = _features(samples if real else (), known)[0]
        self.spans = tokenizer.spans([x.sentence.text for x in real])
        self.names = [
            run.path[-1].name for x in real for run in x.sentence.runs if holds_words(run.path)
        ]
        self.values = np.full(len(self.names), precedents.NEW)
        if any(x.values for x in real):
            self.values = np.array([kind for x in real for kind in x.values])

    def index(self, is_kept: np.ndarray, most: int = MAX_PRECEDENTS) -> Precedents:
        """`is_kept` is by real sentence."""
        is_part = is_kept[self.parts[:, _SENTENCE]]
        is_feature = is_part[self.found[:, _PART]]
        found, kinds = self.found[is_feature], self.found[is_feature, KIND]
        own = found[(kinds == features.WORD) | (kinds == features.SLOT)]
        if not len(own):
            return without_precedents()
        intents, sizes = np.unique(self.parts[is_part, _INTENT], return_counts=True)
        groups = np.searchsorted(intents, self.parts[:, _INTENT])
        local, words, entries = _usage(own, groups[own[:, _PART]], sizes)
        is_value = is_feature[self.found[:, KIND] == features.WORDING]
        is_new = np.isin(self.values, (precedents.NEW, precedents.GROWN))
        shapes = np.vstack([found, self.grammatical])
        tables = [
            local,
            words,
            _present(found[np.isin(kinds, (features.CUE, features.ASKED, features.NEGATED)), KEY]),
            _present(shapes[shapes[:, KIND] == features.PAIR, KEY]),
            *_limits(shapes),
            *_values(found[kinds == features.WORDING], is_new[is_value]),
        ]
        keys, counts, masses = map(np.concatenate, zip(*tables, strict=True))
        bags = self._bags(
            own, np.where(own[:, KIND] == features.SLOT, -1 - entries, entries), groups, is_part
        )
        bags = [group[:most] for group in bags]
        chosen = [(bag, parts) for group in bags for bag, parts in group]
        widths = np.bincount(
            groups[own[np.unique(entries, return_index=True)[1], _PART]], minlength=len(intents)
        )
        conditions = {at: self._conditions(parts) for at, (_, parts) in enumerate(chosen)}
        return Precedents(
            keys,
            counts.astype(np.int32),
            masses.astype(np.float32),
            intents,
            np.cumsum([(0, 0), *zip(map(len, bags), widths, strict=True)], axis=0).astype(np.int32),
            np.cumsum([0, *(len(bag) for bag, _ in chosen)]).astype(np.int32),
            np.array([entry for bag, _ in chosen for entry in bag], np.int32),
            [self._text(parts[0]) for _, parts in chosen],
            [(at, x) for at, own in conditions.items() if [] not in own for x in own],
            sorted(set(itertools.compress(self.names, is_new & is_value))),
        )

    def _bags(
        self, found: np.ndarray, entries: np.ndarray, groups: np.ndarray, is_part: np.ndarray
    ) -> list[list[tuple[tuple[int, ...], list[int]]]]:
        """For each intent, its precedents as their entries, each with the parts that have those."""
        edges, flat = (
            np.searchsorted(found[:, _PART], np.arange(len(groups) + 1)).tolist(),
            entries.tolist(),
        )
        alike: dict[int, dict[tuple[int, ...], list[int]]] = {}
        for part in np.flatnonzero(is_part).tolist():
            bag = tuple(dict.fromkeys(flat[edges[part] : edges[part + 1]]))
            alike.setdefault(int(groups[part]), {}).setdefault(bag, []).append(part)
        return [
            sorted(alike[group].items(), key=lambda x: (-len(x[1]), len(x[0])))
            for group in sorted(alike)
        ]

    def _conditions(self, parts: Sequence[int]) -> list[list[Symbol]]:
        found = []
        for part in parts if any(self.real[self.parts[parts[0], _SENTENCE]].conditions) else ():
            sentence = self.parts[part, _SENTENCE]
            conditions = self.real[sentence].conditions
            nth = part - np.searchsorted(self.parts[:, _SENTENCE], sentence)
            own = conditions[nth] if nth < len(conditions) else []
            found += [] if own in found else [own]
        return found or [[]]

    def _text(self, part: int) -> str:
        """With the name of its slot in place of each value."""
        index, _, start, end = self.parts[part].tolist()
        sentence, spans = self.real[index].sentence, self.spans[index]
        text, pieces, at, cursor = sentence.text.replace(BLANK, " "), [], 0, spans[start][0]
        for path, _, length in sentence.runs:
            if start <= at < end and holds_words(path):
                pieces += [text[cursor : spans[at][0]], path[-1].name]
                cursor = spans[at + length - 1][1]
            at += length
        return BLANK.join([*pieces, text[cursor : spans[end - 1][1]]])
