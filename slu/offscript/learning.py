"""A grammar's script, from its syntax tree, its samples and any real sentences."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from slu.frames.frame import show
from slu.frames.tape import Kind, Symbol
from slu.grammar import syntax
from slu.learning.trees import Constituent, tree_of
from slu.learning.units import Labelled
from slu.learning.values import number_words
from slu.offscript.checks import kinds_of, repeats_of, slots_of, type_of
from slu.offscript.hearing import Heard, Role, Vocabulary
from slu.offscript.mentions import Mention
from slu.offscript.script import Pattern, Script
from slu.offscript.snapping import cued
from slu.text.languages import language
from slu.text.words import distinct_words, words_of

MAX_INSERTABLE = 10
_MAX_NEEDS = 200  # of one pattern


class Example(NamedTuple):
    sentence: Labelled
    conditions: list[list[Symbol]]  # of each outermost frame
    mentions: Sequence[Mention] = ()


def bare_script(grammar: syntax.SyntaxTree, generated: Iterable[Example]) -> Script:
    """All but the patterns. The samples add the words that the grammar joins from pieces."""
    texts, exact_only = [], set()
    for item in grammar.walk():
        if isinstance(item, syntax.Words):
            texts.append(item.text)
        elif isinstance(item, syntax.Listed) and not item.description.startswith(
            ("<number", "<ordinal")
        ):
            texts += [entry.text for entry in item.entries]
        elif isinstance(item, syntax.Bracket) and isinstance(item.item, syntax.Series):
            marks = [x.symbol.kind for x in item.item.items if isinstance(x, syntax.Mark)]
            exact_only |= {item.symbol.name} if Kind.EXACT_ONLY in marks else set()
    for sentence, *_ in generated:
        words = words_of(sentence.text)
        frames = (node for node in tree_of(sentence.runs).walk() if node.step.kind is Kind.FRAME)
        texts += [words[at].key for frame in frames for at in frame.words]
    return Script(
        sorted(distinct_words(list(dict.fromkeys(texts)))),
        list(grammar.protected),
        list(grammar.fillers),
        number_words(grammar.language),
        sorted(exact_only),
        grammar.is_lenient and bool(language(grammar.language).protected),
    )


Stems = frozenset[str]


@dataclass
class _Draft:
    conditions: list[Symbol]
    words: set[str] = field(default_factory=set)
    # The words of substance of each sentence, with the small words that always came with them.
    needs: dict[Stems, Stems] = field(default_factory=dict)
    example: str = ""
    cues: set[tuple[str, str]] = field(default_factory=set)
    repeats: set[str] = field(default_factory=set)

    def add(self, node: Constituent, heard: Heard) -> None:
        """A sentence with no words of substance needs the best that it has."""
        least = (Role.PROTECTED, Role.LINK, Role.FILLER)
        sets = [
            frozenset(heard.stems[at] for at in node.words if heard.roles[at] >= x) for x in least
        ]
        need = sets[0] or sets[1] or (frozenset() if node.children else sets[2])
        self.words |= sets[2]
        self.cues.update((stem, slot.step.name) for stem, slot in cued(node, heard))
        self.repeats |= repeats_of(node)
        self.needs[need] = self.needs.get(need, sets[2]) & sets[2]
        if not self.example or len(node.items) < self.example.count(" "):
            said = (
                heard.text[slice(*heard.span(x, x + 1))]
                if isinstance(x, int)
                else f"<{x.step.name}>"
                for x in node.items
            )
            self.example = " ".join(said)

    def final_needs(self, rivals: Sequence["_Draft"]) -> list[Stems]:
        """Small words are needed too where only they tell it from a rival: "to go", "for here"."""
        needs = set()
        for need, small in self.needs.items():
            alike = (x for x in rivals if need <= x.words and any(own <= need for own in x.needs))
            needs.add(need.union(*(small - rival.words for rival in alike)))
        return _minimal(needs)


def _minimal(needs: Iterable[Stems]) -> list[Stems]:
    kept: list[Stems] = []
    for need in sorted(needs, key=lambda need: (len(need), sorted(need))):
        if len(kept) < _MAX_NEEDS and not any(other <= need for other in kept):
            kept.append(need)
    return kept


Key = tuple[str, tuple[str, ...], str, tuple[int, ...], str]  # a pattern's first five fields


def _nodes(example: Example, valued: set[str]) -> Iterable[tuple[Constituent, list[Symbol]]]:
    """The frames, and the named units that give no value, each with its conditions."""
    root = tree_of(example.sentence.runs)
    frames = [id(node) for node in root.children if node.step.kind is Kind.FRAME]
    conditions = dict(zip(frames, example.conditions, strict=False))
    for node in root.walk() if example.sentence.intent else ():
        if node.step.kind is not Kind.SLOT and type_of(node) not in valued:
            if node is not root or not frames:
                yield node, conditions.get(id(node), [])


class PatternLearner:
    """Learns the grammar's patterns once, and then adds any set of real sentences to them."""

    def __init__(
        self, vocabulary: Vocabulary, grammar: syntax.SyntaxTree, generated: Sequence[Example]
    ) -> None:
        self.vocabulary, self.drafts = vocabulary, dict[Key, _Draft]()
        rules = grammar.frame_rules.rules
        self.valued = {f"%{rule.units[-1]}" for rule in rules if rule.slot and rule.value is None}
        self.small = Counter[str]()
        for example in generated:
            heard = vocabulary.hear(example.sentence.text)
            for node, conditions in _nodes(example, self.valued):
                kinds = kinds_of(node, example.mentions)
                key = type_of(node), slots_of(node), node.step.fixed, kinds, show(conditions)
                self.drafts.setdefault(key, _Draft(conditions)).add(node, heard)
                small = [at for at in node.words if heard.roles[at] in (Role.FUNCTION, Role.LINK)]
                self.small.update(heard.words[at].key for at in small)
                pairs = (heard.words[at : at + 2] for at in small if at + 1 in small)
                self.small.update(f"{first.key} {second.key}" for first, second in pairs)

    def script(
        self, real: Sequence[Example], values: set[str], open_slots: Iterable[str]
    ) -> Script:
        """`values` are words that are values by themselves, and so are never put in."""
        drafts = {
            key: _Draft(
                x.conditions, set(x.words), dict(x.needs), x.example, set(x.cues), set(x.repeats)
            )
            for key, x in self.drafts.items()
        }
        spoken: dict[str, set[str]] = {}
        for example in real:
            heard = self.vocabulary.hear(example.sentence.text)
            for node, conditions in _nodes(example, self.valued):
                name, fixed = type_of(node), node.step.fixed
                spoken.setdefault(name + fixed, set()).update(heard.stems[at] for at in node.words)
                for draft in self._homes(drafts, node, conditions):
                    draft.add(node, heard)
        insertable = [x for x, _ in self.small.most_common() if values.isdisjoint(x.split())]
        by_slots: dict[tuple[str, ...], list[Key]] = {}
        for key in drafts:
            by_slots.setdefault(key[1], []).append(key)
        patterns = []
        for key, x in drafts.items():
            rivals = [drafts[other] for other in by_slots[key[1]] if other[:3] != key[:3]]
            needs = x.final_needs(rivals)
            patterns.append(
                Pattern(
                    *key[:4],
                    x.conditions,
                    frozenset(x.words),
                    needs,
                    x.example,
                    frozenset(x.cues),
                    frozenset(x.repeats),
                )
            )
        return replace(
            self.vocabulary.script,
            insertable=insertable[:MAX_INSERTABLE],
            patterns=patterns,
            spoken={key: sorted(stems) for key, stems in spoken.items()},
            open_slots=sorted(open_slots),
        )

    def _homes(
        self, drafts: dict[Key, _Draft], node: Constituent, own: list[Symbol]
    ) -> list[_Draft]:
        """A real sentence joins the grammar's patterns, or keeps the conditions that they share."""
        key = type_of(node), slots_of(node), node.step.fixed
        akin = {other: x.conditions for other, x in self.drafts.items() if other[0] == key[0]}
        same = [x for x, all_ in akin.items() if x[:3] == key and all(c in all_ for c in own)]
        if same:
            return [drafts[other] for other in same]
        shared = [x for x in next(iter(akin.values()), []) if all(x in y for y in akin.values())]
        conditions = shared + [symbol for symbol in own if symbol not in shared]
        return [drafts.setdefault((*key, (), show(conditions)), _Draft(conditions))]
