"""The unit-structure machine of the default model: a state for each tag that a word can have.

Every path through it writes well-formed frames. Tags and arcs are scored as sums of *parts* that
they share, so that what is learned of a slot in one place holds in the others.
"""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fst.packed import Ragged
from slu.errors import DataError
from slu.frames.tape import Kind
from slu.learning.units import SEVERAL, Labelled, Run, UnitPath, hints, holds_words, kind_of

MAX_PAIRS = 2 * 10**8  # of states in one block, summed over the blocks


class Tag(NamedTuple):
    """A word's unit, and its place there. `keep` is -1 for every word but the unit's first."""

    path: UnitPath
    hint: str
    keep: int
    last: bool


class Structure(NamedTuple):
    """Block `b` is the states of one frame type, `blocks[b]:blocks[b + 1]`, from its start."""

    blocks: np.ndarray
    intent_block: np.ndarray
    intent_parts: Ragged
    tag_parts: Ragged
    arc_first: np.ndarray
    arc_target: np.ndarray
    arc_parts: np.ndarray
    ends: np.ndarray  # the parts of stopping in each state; -1 where that is not allowed
    counts: tuple[int, int, int]  # of the parts of intents, of tags and of arcs


class Topology(NamedTuple):
    structure: Structure
    intents: list[UnitPath]
    tags: list[Tag | None]  # by state; None for the start of a block
    sentence_intents: np.ndarray
    token_states: np.ndarray


def _ragged(rows: Iterable[Iterable[Hashable]]) -> tuple[Ragged, int]:
    numbers: dict[Hashable, int] = {}
    first, items = [0], []
    for row in rows:
        items += [numbers.setdefault(part, len(numbers)) for part in dict.fromkeys(row)]
        first.append(len(items))
    return Ragged(np.array(first, np.int32), np.array(items, np.int32)), len(numbers)


def _grouped(parts: Ragged, count: int, blocks: Sequence[int]) -> Ragged:
    """Renumbered so that the parts of one block lie together, which spares the decoder reads."""
    uses = np.zeros((len(blocks) - 1, count), bool)
    for block, (start, end) in enumerate(itertools.pairwise(blocks)):
        uses[block, parts.items[parts.first[start] : parts.first[end]]] = True
    order = np.lexsort([*~uses[::-1], uses.sum(axis=0) < min(3, len(uses))])
    return Ragged(parts.first, np.argsort(order).astype(np.int32)[parts.items])


def _block(intent: UnitPath) -> UnitPath:
    return tuple(step._replace(fixed="") for step in intent)


def _in_block(sentence: Labelled) -> list[Run]:
    """Fixed slots are chosen with the intent, so all intents of a type share their tags."""
    if sentence.intent == SEVERAL or not sentence.intent or not sentence.intent[0].fixed:
        return sentence.runs
    return [run._replace(path=_block(sentence.intent) + run.path[1:]) for run in sentence.runs]


def _tags(block: UnitPath, units: Iterable[tuple[UnitPath, str]]) -> list[Tag]:
    tags = []
    for path, hint in units:
        keeps = [k for k in range(len(path) + 1) if k and path[k - 1].kind is Kind.FRAME]
        keeps = [-1, *([0] if block == SEVERAL or not keeps else []), *keeps]
        tags += [Tag(path, hint, keep, last) for keep in keeps for last in (False, True)]
    return tags


def _tag_parts(block: UnitPath, tag: Tag) -> list[Hashable]:
    path, first = tag.path, tag.keep >= 0
    slot = path[-1].name if holds_words(path) else ""
    parts: list[Hashable] = [("begins", bool(slot), first), ("ends", bool(slot), tag.last)]
    if slot:
        parts += [("slot", slot), ("first", slot, first), ("last", slot, tag.last)]
        if "." in slot:
            parts += [("role", slot.partition(".")[0]), ("kind", kind_of(slot))]
    else:
        parts += [("before", tag.hint), ("before", tag.hint, tag.last)]
        if "." in tag.hint:
            parts += [("before role", tag.hint.partition(".")[0])]
    parts.append(("type", block, path[1].name if len(path) > 1 else ""))
    top = 0 if block == SEVERAL else 1
    for depth in range(top, len(path) - bool(slot)):
        name = path[depth].name
        parts.append(("slot" if path[depth].kind is Kind.SLOT else "frame", name))
        if path[depth].fixed:
            parts.append(("frame", path[depth]))
        if path[depth].kind is Kind.FRAME:
            parts.append(("frame first", name, first and tag.keep <= depth))
            parts.append(("in", name, path[depth + 1].name if depth + 1 < len(path) else ""))
        else:
            parts.append(("first", name, first and tag.keep <= depth))
    return parts


def _numbers(values: Iterable[Hashable], numbers: dict[Hashable, int]) -> np.ndarray:
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)


def _allowed(tags: Sequence[Tag]) -> np.ndarray:
    """Which tag may follow which. Row 0 is the start of the sentence."""
    numbers: dict[Hashable, int] = {}
    depth = max(len(tag.path) for tag in tags) + 1
    prefix = np.stack([
        _numbers((t.path[:k] if k <= len(t.path) else None for t in tags), numbers)
        for k in range(depth + 1)
    ], axis=1)  # fmt: skip
    keep, last = np.array([t.keep for t in tags]), np.array([t.last for t in tags])
    unit = _numbers(((t.path, t.hint) for t in tags), numbers)
    length = np.array([len(t.path) for t in tags])
    filler = np.array([not holds_words(t.path) for t in tags])
    hint = _numbers((t.hint for t in tags), numbers)
    opens = _numbers(
        (t.path[t.keep].name if 0 <= t.keep < len(t.path) else "" for t in tags), numbers
    )
    continues = ~last[:, None] & (keep < 0) & (unit[:, None] == unit)
    fits = last[:, None] & (keep >= 0) & (prefix[:, keep] == prefix[np.arange(len(tags)), keep])
    hinted = np.array([bool(t.hint) for t in tags])[:, None]
    stays = length[:, None] == keep
    foretold = np.where(hinted, stays & (hint[:, None] == opens), ~stays)
    starts = keep == keep[keep >= 0].min()
    return np.vstack([starts, continues | (fits & (~filler[:, None] | foretold))])


def _units(data: Sequence[Labelled]) -> dict[UnitPath, list[tuple[UnitPath, str]]]:
    """The (path, hint) pairs of each block: those seen, and filler wherever it could stand."""
    units: dict[UnitPath, set[tuple[UnitPath, str]]] = {}
    for sentence in data:
        runs = _in_block(sentence)
        paths = [run.path for run in runs]
        units.setdefault(_block(sentence.intent), set()).update(
            zip(paths, hints(runs), strict=True)
        )
    # A frame that was seen beside others may hold what it holds alone.
    for block in {path[:1] for path, _ in units.get(SEVERAL, ()) if path}:
        units[SEVERAL] |= units.get(block, set())
    for seen in units.values():
        for path, _ in list(seen):
            for k in range(1, len(path) + 1):
                if path[k - 1].kind is Kind.FRAME:
                    seen |= {(path[:k], ""), (path[:k], path[k].name if k < len(path) else "")}
    return {block: sorted(seen) for block, seen in units.items()}


def _arcs(
    block: UnitPath, tags: Sequence[Tag], names: dict[Hashable, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A block's (source, target) rows, four parts for each, and the part of each stop or -1."""
    source, target = np.nonzero(_allowed(tags))
    target += 1
    views: list[list[Hashable]] = [
        [(t.path[-1].name if holds_words(t.path) else "", t.hint) for t in tags],
        [(block, t.path[1].name, "") if t.path[1:] else (block, "", t.hint) for t in tags],
        [(block, t.path, t.hint) for t in tags],
    ]
    leaf, top, full = (_numbers([None, *view], names) for view in views)
    how = np.array([0] + [t.keep + 1 for t in tags])[target]
    opened = np.array([0] + [0 if t.keep < 0 else 1 + len(t.path) - t.keep for t in tags])[target]
    shape = np.array([0] + [1 + 2 * (t.keep >= 0) + t.last for t in tags])[target]
    parts = [
        (leaf[source] << 24 | leaf[target]) << 8 | opened,
        (top[source] << 24 | top[target]) << 8 | how,
        (full[source] << 24 | full[target]) << 8 | how,
        (full[target] << 8 | how) << 8 | shape,
    ]
    stops = np.array([False] + [t.last and not t.hint for t in tags])
    arcs = np.stack([source, target], axis=1)
    return arcs, np.stack(parts, axis=1) * 4 + np.arange(4), np.where(stops, full, -1)


def _gold_states(sentence: Labelled, state_of: dict[tuple[UnitPath, Hashable], int]) -> list[int]:
    block, runs, states = _block(sentence.intent), _in_block(sentence), []
    for (path, keep, length), hint in zip(runs, hints(runs), strict=True):
        states.append(state_of[block, (path, hint, keep, length == 1)])
        if length > 1:
            middle = state_of[block, (path, hint, -1, False)]
            states += [middle] * (length - 2) + [middle + 1]
    return states


def build_topology(data: Sequence[Labelled]) -> Topology:
    intents = {intent: i for i, intent in enumerate(dict.fromkeys(x.intent for x in data))}
    blocks = {block: _tags(block, units) for block, units in _units(data).items()}
    if sum(len(own) ** 2 for own in blocks.values()) > MAX_PAIRS:
        size = max(map(len, blocks.values()))
        cause = f"one frame type needs {size:,} states, as its nested frames have so many forms"
        raise DataError(f"{cause}; train with --method two-level")
    tags: list[Tag | None] = []
    state_of: dict[tuple[UnitPath, Hashable], int] = {}
    names: dict[Hashable, int] = {}
    tag_parts, starts, built = [], [], []
    for block, own in blocks.items():
        starts.append(len(tags))
        arcs, parts, stops = _arcs(block, own, names)
        built.append((arcs + len(tags), parts, stops))
        state_of |= {(block, tag): len(tags) + 1 + index for index, tag in enumerate(own)}
        tags += [None, *own]
        tag_parts += [[], *(_tag_parts(block, tag) for tag in own)]
    arcs, parts, stops = (np.concatenate(column) for column in zip(*built, strict=True))
    unique, arc_parts = np.unique(parts, return_inverse=True)
    intent_parts, intent_count = _ragged((_block(intent), intent) for intent in intents)
    ragged, tag_count = _ragged(tag_parts)
    ragged = _grouped(ragged, tag_count, [*starts, len(tags)])
    number = {block: index for index, block in enumerate(blocks)}
    structure = Structure(
        np.array([*starts, len(tags)], np.int32),
        np.array([number[_block(intent)] for intent in intents], np.int32),
        intent_parts,
        ragged,
        np.searchsorted(arcs[:, 0], np.arange(len(tags) + 1)).astype(np.int32),
        arcs[:, 1].astype(np.int32),
        arc_parts.reshape(-1, 4).astype(np.int32),
        np.where(stops >= 0, stops + len(unique), -1).astype(np.int32),
        (intent_count, tag_count, len(unique) + len(names)),
    )
    return Topology(
        structure,
        list(intents),
        tags,
        np.array([intents[sentence.intent] for sentence in data], np.int32),
        np.array([state for x in data for state in _gold_states(x, state_of)], np.int32),
    )


def label_names(topology: Topology) -> list[str]:
    """Epsilon, each intent, and the tag of each state.

    A tag is B, I, L or U (it begins its unit, is inside it, is its last word or its only one), and
    the unit's path. In that, `+` stands before what the word opens anew, and `>` before the slot
    that carrier words lead up to. A unit of a sentence with several frames begins with `*`.
    """

    def named(path: UnitPath, keep: int = -1) -> str:
        levels = ("+" * (at == keep) + x.name + x.fixed for at, x in enumerate(path))
        return "/".join(levels) or ("*" if path else "(no frame)")

    names = ["", *(f"@{named(intent)}" for intent in topology.intents)]
    blocks = dict(zip(topology.structure.intent_block.tolist(), topology.intents, strict=True))
    for block, (start, end) in enumerate(itertools.pairwise(topology.structure.blocks.tolist())):
        several = "*" * (blocks[block] == SEVERAL)
        for tag in topology.tags[start:end]:
            if tag is None:
                names.append(f"start of {named(_block(blocks[block]))}")
                continue
            place = "ILBU"[2 * (tag.keep >= 0) + tag.last]
            names.append(
                f"{place}-{several}{named(tag.path, tag.keep)}{f'>{tag.hint}' * bool(tag.hint)}"
            )
    return names
