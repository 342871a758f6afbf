"""Earlier formats of the model file into today's, as functions of the decoded MessagePack.

Format 1 held no word lists and no named weights: it took the installed ones, and so does its model
here. In place of real sentences it held *patterns*: for each frame type with its slots, the sets of
stems that a sentence needs. Those of the types that had real sentences become the precedents.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from fst.packed import Machine, check_machine, from_arcs
from fst.table import mix
from slu.arrays import unpacked
from slu.frames.tape import Kind, Symbol
from slu.learning import signals as learned
from slu.learning.units import Labelled, Level, Run, Units
from slu.learning.values import number_words
from slu.learning.voting.classifier import VotingModel
from slu.offscript import precedents, signals
from slu.offscript.features import intent_key
from slu.offscript.indexing import Example, Indexer
from slu.offscript.lexicon import WordLists, lexicon_of
from slu.offscript.precedents import Precedents, without_precedents
from slu.offscript.scorer import Weights, shipped_weights
from slu.offscript.script import Script
from slu.text import tokenizer
from slu.text.languages import language
from slu.text.words import folded, words_of

Data = dict[str, Any]

_SPELLINGS = 32  # of one set of stems
_REPEATS = 12  # of a slot that a pattern had more than once
_ALWAYS = 10**6  # times that a word of real sentences was seen: format 1 did not count
_ROUNDING = 0.025  # log odds, for what the scorer's other factor takes from a confidence of 0.5

# Format 1 gave a real sentence's reading if all the words that it needs were there and it had no
# strange ones. Corrections that it got right that way were not stored, so these weights follow it.
_AS_PATTERNS = {
    **dict.fromkeys(
        ("slot_added", "slot_lacking", "new_cue", "new_pair", "brief", "dangling_link"), 0.0
    ),
    **dict.fromkeys(
        ("negation_seen", "negated_value", "question", "new_value", "closed_slot"), 0.0
    ),
    "missing_share": 30.0,
    "overruled": -8.0,
}


def from_format_1(old: Data) -> Data:
    grammar, own, script = old["grammar"], old["learned"], old["script"]
    words = _word_lists(grammar, own, script)
    if grammar:
        grammar = grammar | {"contents": [x | {"expects": ""} for x in grammar["contents"]]}
    if not own:
        return {"words": words, "grammar": grammar}
    trained = {
        "model": _with_labels(own["model"]) if own["model"]["type"] == "default" else own["model"],
        "values": own["values"],
        "precedents": _precedents(own, script, words),
        "weights": _weights(own["weights"], script),
        "script": script and _script(script, words),
        "memory": old["memory"],
    }
    return {"words": words, "grammar": grammar, "trained": trained}


def _word_lists(grammar: Data | None, own: Data | None, script: Data | None) -> WordLists:
    code = (grammar or own or {})["language"]
    pack = language(code)
    if not own:
        return WordLists(code, pack)
    if not (grammar and script):  # of all protected words, only negations were guarded
        pack = replace(pack, protected={"negation": tuple(own["guards"])}, fillers=(), requests=())
        return WordLists(code, pack, number_words(code))
    wholes = {folded(pattern["example"]) for pattern in script["patterns"]}
    meaningful = sorted(x for x in (*pack.fillers, *pack.requests) if folded(x) in wholes)
    lists = (script["known"], grammar["skip"], script["fillers"], script["protected"])
    return WordLists(code, pack, script["numbers"], *lists, meaningful)


def _units(model: Data) -> Units:
    units = msgspec.convert(model["units"], Units, dec_hook=lambda _, x: unpacked(x))
    units.check()
    return units


def _with_labels(model: Data) -> Data:
    """The start's arcs read their intents, and each other arc reads the state that it leads to."""
    first, nodes, olabel, target, cost, final = old = Machine(*map(unpacked, model["machine"]))
    check_machine(old, range(2**31), range(2**31))
    units, intents = _units(model), int(first[1])
    ilabel = np.append(np.arange(intents) + 1, target[intents:] + intents).astype(np.int32)
    by_label, written = np.zeros((2, intents + len(final)), np.int32)
    by_label[ilabel], written[ilabel] = nodes, olabel
    names = [
        f"@{units.name(x)}" if 0 < at <= intents else f"{units.name(x) if x else 'tag'} {at}"
        for at, x in enumerate(written.tolist())
    ]
    machine = from_arcs(old.sources(), ilabel, olabel, target, cost, final)
    return model | {
        "machine": machine,
        "labels": ["", *names[1:]],
        "nodes": by_label,
        "intents": model["scopes"],
    }


def _weights(old: Sequence[float], script: Data | None) -> Weights:
    """The first of format 1's weights are those of the learned model's signals."""
    weights, fitted = shipped_weights(), dict(zip(learned.NAMES, old, strict=False))
    fitted["bias"] += _ROUNDING
    if script:
        return weights | (fitted | _AS_PATTERNS if script["spoken"] else {})
    kept = ("negation", "nothing_known")
    return dict.fromkeys(signals.NAMES, 0.0) | fitted | {name: weights[name] for name in kept}


def _precedents(own: Data, script: Data | None, words: WordLists) -> Precedents:
    model = own["model"]
    if not script:
        return _with_usage(without_precedents(), _guarded(own))
    if not script["spoken"]:
        return without_precedents()
    if model["type"] == "voting":
        return _from_votes(msgspec.convert(model, VotingModel, dec_hook=lambda _, x: unpacked(x)))
    examples = list(_examples(script, words))
    shapes = [
        _sentence(x, ["x"], [*x["slots"], *sorted(x["repeats"]) * times], 0)
        for x in script["patterns"]
        for times in (0, _REPEATS)
    ]
    known = Indexer(examples, shapes, lexicon_of(words)).index(
        np.ones(len(examples), bool), len(examples)
    )
    is_word, is_slot = (
        np.isin(np.arange(len(known.keys)), x) for x in (known.entries, -1 - known.entries)
    )
    known.masses[is_word], known.masses[is_slot] = 1.0, 0.01  # each word that is needed, is needed
    return _with_usage(known, _spoken(script, _units(model), words))


def _with_usage(known: Precedents, pairs: Iterable[tuple[str, int]]) -> Precedents:
    """The index, in which real sentences of these intents have these words."""
    words, intents = zip(*pairs, strict=True) if (pairs := list(pairs)) else ((), ())
    tokens = tokenizer.tokenize(words)
    owners = np.repeat(intents, np.diff(tokens.first)).tolist()
    seen = np.array([*map(mix, tokens.rows[:, tokenizer.WORD].tolist(), owners)], np.int64)
    keys = np.append(known.keys, np.setdiff1d(seen, known.keys))
    counts, masses = (np.pad(x, (0, len(keys) - len(x))) for x in (known.counts, known.masses))
    counts[np.isin(keys, seen)] = _ALWAYS
    return replace(known, keys=keys, counts=counts, masses=masses)


def _guarded(own: Data) -> Iterator[tuple[str, int]]:
    """Each negation, with the intents of the types that had it."""
    symbols = _units(own["model"]).symbols if "units" in own["model"] else []
    for word, types in own["guards"].items():
        yield from ((word, intent_key(name, "")) for name in types)
        frames = (x for x in symbols if x.kind is Kind.FRAME and x.value and x.name in types)
        yield from ((word, intent_key(x.name, x.value)) for x in frames)


def _from_votes(model: VotingModel) -> Precedents:
    """Each frame type is its own witness, and has the words that vote for anything."""
    types = {intent_key(str(x.value), "") for x in model.items if x.is_type and len(x.place) == 1}
    intents, size = np.array(sorted(types), np.int64), len(types)
    known = Precedents(
        intents,
        np.ones(size, np.int32),
        np.zeros(size, np.float32),
        intents,
        np.array([(at, 0) for at in range(size + 1)], np.int32),
        np.zeros(size + 1, np.int32),
        np.zeros(0, np.int32),
        [""] * size,
        [],
        [],
    )
    pairs = []
    for row, word in enumerate(model.patterns):
        voted = (model.items[x] for x in model.voted[model.first[row] : model.first[row + 1]])
        pairs += [
            (word, intent_key(str(x.value), "")) for x in voted if x.is_type and " " not in word
        ]
    return _with_usage(known, pairs)


def _spoken(script: Data, units: Units, words: WordLists) -> Iterator[tuple[str, int]]:
    """The words of each intent that had real sentences, and those of all inner frames."""
    inner = {x.name for label in range(len(units.table)) for x in units.path(label + 1)[1:]}
    stems: dict[str, set[str]] = {}
    for x in script["patterns"]:
        own = [*x["words"], *script["spoken"].get(x["type"] + x["fixed"], ())]
        for name in (x["type"] + x["fixed"], *[""] * (x["type"] in inner)):
            stems.setdefault(name, set()).update(own)
    for intent in script["spoken"]:
        for stem in stems.get(intent, set()) | stems.get("", set()):
            yield from ((word, intent_key(intent, "")) for word in _spellings(stem, words))


def _spellings(stem: str, words: WordLists) -> list[str]:
    """The words that format 1 gave this stem."""
    synonyms = (
        folded(x) for group in words.pack.synonyms if folded(group[0]) == stem for x in group
    )
    plurals = (stem + ending for ending in words.pack.plurals if len(stem) > 2)
    return list(dict.fromkeys([stem, *plurals, *synonyms]))


def _script(script: Data, words: WordLists) -> Script:
    stems = {stem for pattern in script["patterns"] for stem in pattern["words"]}
    carriers = {x for stem in stems for x in _spellings(stem, words)} & set(words.known)
    cues: dict[str, dict[str, list[str]]] = {}
    for frame, cue, slot in sorted(
        {(x["type"], *cue) for x in script["patterns"] for cue in x["cues"]}
    ):
        cues.setdefault(frame, {}).setdefault(cue, []).append(slot)
    conditional = sorted({x["type"] for x in script["patterns"] if x["conditions"]})
    return Script(
        sorted(carriers), [], {}, cues, conditional, script["exact_only"], script["is_lenient"]
    )


def _sentence(
    pattern: Data, carriers: Sequence[str], slots: Sequence[str], number: int
) -> Labelled:
    """A sentence of a pattern, whose values are numbers that no other has."""
    frame, text = Level(Kind.FRAME, pattern["type"], pattern["fixed"]), " ".join(carriers)
    runs = [Run((frame,), 1, len(words_of(text)))] * bool(carriers)
    runs += [Run((frame, Level(Kind.SLOT, name)), 1, 1) for name in slots]
    return Labelled(text + f" {10**9 + number}" * len(slots), (frame,), runs)


def _examples(script: Data, words: WordLists) -> Iterator[Example]:
    patterns, spoken, numbers = script["patterns"], script["spoken"], itertools.count()
    for pattern in (x for x in patterns if x["type"] + x["fixed"] in spoken and x["type"]):
        said = set(spoken[pattern["type"] + pattern["fixed"]])
        needs = (
            [_spellings(stem, words) for stem in sorted(need)]
            for need in pattern["needs"]
            if said.issuperset(need)
        )
        wordings = (
            x for need in needs for x in itertools.islice(itertools.product(*need), _SPELLINGS)
        )
        conditions, slots = msgspec.convert(pattern["conditions"], list[Symbol]), pattern["slots"]
        values = [
            precedents.NEW if x in script["open_slots"] else precedents.GRAMMATICAL for x in slots
        ]
        for carriers in wordings:
            if carriers or slots:
                yield Example(
                    _sentence(pattern, carriers, slots, next(numbers)), [conditions], values
                )
