"""What the learners learn from: real records and a grammar's samples, as sentences of units."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from slu.corpus.sampling import Sample, samples
from slu.frames.frame import Frame, Record, Scalar, Span, comparable
from slu.frames.records import as_entries, frame_types, nested_slots
from slu.frames.tape import Kind, Symbol
from slu.grammar import syntax
from slu.grammar.compiled import CompiledGrammar
from slu.grammar.conditions import CONDITIONS
from slu.grammar.frame_rules import FrameRules
from slu.grammar.matcher import Matcher
from slu.learning.alignment import Meaning, align
from slu.learning.labelling import label
from slu.learning.noise import Noise
from slu.learning.trees import tree_of
from slu.learning.units import Labelled
from slu.offscript.edits import respellings
from slu.offscript.hearing import Heard, Vocabulary
from slu.offscript.learning import Example, PatternLearner, bare_script
from slu.offscript.mentions import Mention, find_mentions, marks_of
from slu.offscript.script import Script
from slu.text import tokenizer
from slu.text.languages import language

SAMPLES = (3000, 24_000)  # the least and the most
_PER_NODE = 4  # samples for each node of the syntax tree


class Real(NamedTuple):
    """A real record with spans. It has no example if those do not nest."""

    record: Record
    example: Example | None
    new_values: frozenset[str] = frozenset()  # the slots whose words the grammar lacks


def from_data(records: Sequence[Record], code: str) -> list[Real]:
    aligned = align(records, lambda _: (), (), code)
    spans = tokenizer.spans([record.text for record in records])
    sentences = (
        label(x, own, places, False) for (x, places), own in zip(aligned, spans, strict=True)
    )
    return [Real(x, y and Example(y, [])) for (x, _), y in zip(aligned, sentences, strict=True)]


class FromGrammar:
    """A grammar's samples, with noise, and the grammar's view of real sentences."""

    def __init__(
        self,
        grammar: syntax.SyntaxTree,
        compiled: CompiledGrammar,
        seed: int,
        advance: Callable[[float], None],
    ) -> None:
        self.grammar = grammar
        self.matcher = Matcher(replace(compiled, frame_rules=FrameRules()))  # units come first
        count = min(max(_PER_NODE * sum(1 for _ in grammar.walk()), SAMPLES[0]), SAMPLES[1])
        self.samples = list(itertools.islice(samples(grammar, self.matcher, seed), count))
        advance(0.3)
        self._rivalled = {(frame, x.name) for x in compiled.contents for frame in x.rivalled}
        self._deep: set[str] = set()  # types with conditions that only the grammar can check
        spans = tokenizer.spans([sample.record.text for sample in self.samples])
        made = [(self._example(x, own), x, own) for x, own in zip(self.samples, spans, strict=True)]
        clean = [example for example, _, _ in made if example]
        self.vocabulary = Vocabulary(bare_script(grammar, clean), grammar.language, grammar.skip)
        examples = [self._with_mentions(x, sample.record) for x, sample, _ in made if x]
        self.patterns = PatternLearner(self.vocabulary, grammar, examples)
        advance(0.2)
        noise = Noise(language(grammar.language), [*grammar.fillers, *grammar.skip], seed)
        self.sentences: list[Labelled] = []
        for example, sample, own in made:
            if example:
                self.sentences.append(self._marked(noise(example.sentence, own), sample.record)[0])
            advance(0.5 / len(made))

    def _example(self, sample: Sample, spans: Sequence[Span]) -> Example | None:
        places: list[Span | None] = []
        conditions, own, shared = [], list[tuple[Symbol, int]](), []
        for symbol, start, end, depth in sample.tape:
            if symbol.kind in CONDITIONS and depth:
                own.append((symbol, depth))
            elif symbol.kind in CONDITIONS:
                shared.append(symbol)
            elif symbol.kind is Kind.FRAME and depth == 0:
                self._deep |= {symbol.name for _, inner in own if inner > 1}
                places.append((start, end) if start < end else None)
                conditions.append([condition for condition, _ in own])
                own = []
        frames = sample.record.frames or []
        if len(places) != len(frames):
            return None
        frames = [_without_context(x, own) for x, own in zip(frames, conditions, strict=True)]
        sentence = label(replace(sample.record, frames=frames), spans, places, named=True)
        return sentence and Example(sentence, [own + shared for own in conditions])

    def _mentions(
        self, text: str, record: Record, repair: bool = True
    ) -> tuple[Matcher, Heard, list[Mention]]:
        matcher, vocabulary = self.matcher, self.vocabulary
        if record.lists:
            matcher = matcher.with_lists(as_entries(record.lists))
            vocabulary = vocabulary.with_lists(matcher.lists)
        heard = vocabulary.hear(text)
        repairs = list(respellings(heard, vocabulary)) if repair else []
        return matcher, heard, find_mentions(matcher, heard, repairs) if heard.words else []

    def _with_mentions(self, example: Example, record: Record) -> Example:
        """They are looked for only where they tell patterns apart."""
        leaves = {tuple(step.name for step in run.path[-2:]) for run in example.sentence.runs}
        if leaves.isdisjoint(self._rivalled):
            return example
        return example._replace(mentions=self._mentions(record.text, record, repair=False)[2])

    def _marked(self, sentence: Labelled, record: Record) -> tuple[Labelled, list[Mention]]:
        _, heard, mentions = self._mentions(sentence.text, record)
        return sentence._replace(marks=marks_of(mentions, len(heard.words))), mentions

    def _known(self, record: Record) -> list[tuple[Meaning, Span]]:
        matcher, heard, mentions = self._mentions(record.text, record)
        values = ((x, x.value(matcher, record.text)) for x in mentions)
        return [
            ((x.content.name, comparable(value)), heard.span(x.first, x.after))
            for x, value in values
            if value is not None
        ]

    def real(self, records: Sequence[Record]) -> list[Real]:
        symbols = self.matcher.symbols
        spoken = {content.name for content in self.matcher.grammar.contents}
        constants = (
            x for x in symbols if x.kind in (Kind.FIXED, Kind.DEFAULT) and x.name not in spoken
        )
        fixed = {(x.name, comparable(x.value)) for x in constants if not isinstance(x.value, list)}
        from_context = [symbol for symbol in symbols if symbol.kind is Kind.FROM_CONTEXT]
        aligned, found = align(records, self._known, fixed, self.grammar.language), []
        for (record, places), spans in zip(
            aligned, tokenizer.spans([x.text for x in records]), strict=True
        ):
            frames, context = record.frames or [], record.context or {}
            conditions = [
                [
                    x
                    for x in from_context
                    if any(
                        not y.span and (y.name, y.value) == (x.name, context.get(x.value))
                        for y in frame.slots
                    )
                ]
                for frame in frames
            ]
            frames = [_without_context(x, own) for x, own in zip(frames, conditions, strict=True)]
            by_units = bool(self.grammar.frame_rules.rules and record.segments and frames)
            plain = replace(record, frames=[] if by_units else frames)
            sentence = label(plain, spans, [] if by_units else places, by_units)
            if sentence is None:
                found.append(Real(record, None))
                continue
            sentence, mentions = self._marked(sentence, record)
            known = {(x.content.name, x.first, x.after - 1) for x in mentions}
            leaves = [
                x
                for x in tree_of(sentence.runs).walk()
                if x.step.kind is not Kind.FRAME and x.words
            ]
            new = {
                x.step.name for x in leaves if (x.step.name, x.words[0], x.words[-1]) not in known
            }
            found.append(Real(record, Example(sentence, conditions), frozenset(new)))
        return found

    def novelties(self, real: Sequence[Real]) -> list[str]:
        """Types, slots and unspoken values that the grammar lacks, and so may be mistyped."""
        rules = self.grammar.frame_rules
        symbols = [*self.matcher.symbols, *(Symbol(Kind.VALUE, value=x.value) for x in rules.rules)]
        names = {x.name for x in symbols} | {
            name for x in rules.rules for name in (x.frame, x.slot)
        }
        values = {comparable(x.value) for x in symbols if isinstance(x.value, Scalar)}
        found = []
        for record in (x.record for x in real):
            slots = [slot for _, slot in nested_slots(record.frames or ())]
            types = frame_types(record.frames or ())
            found += [f"@{x}" for x in types if x not in names and x != rules.default]
            found += [f"^{x.name}" for x in slots if x.name not in names]
            for slot in slots:
                if (
                    isinstance(slot.value, str)
                    and not slot.span
                    and comparable(slot.value) not in values
                ):
                    is_known = (
                        slot.value in (record.context or {}).values()
                        or self._mentions(slot.value, record, False)[2]
                    )
                    found += [] if is_known else [f"^{slot.name}={slot.value}"]
        return list(dict.fromkeys(found))

    @functools.cached_property
    def _small_values(self) -> set[str]:
        """The small words that are values by themselves."""
        return {word for word in self.vocabulary.small if self._mentions(word, Record(word))[2]}

    def script(self, real: Sequence[Real], is_calibrated: bool) -> Script:
        examples = [x.example for x in real if x.example]
        script = self.patterns.script(
            examples, self._small_values, {name for x in real for name in x.new_values}
        )
        patterns = [pattern for pattern in script.patterns if pattern.type not in self._deep]
        return replace(script, patterns=patterns, is_calibrated=is_calibrated)


def _without_context(frame: Frame, conditions: Sequence[Symbol]) -> Frame:
    """The frame without the slots that the context filled."""
    names = {symbol.name for symbol in conditions if symbol.kind is Kind.FROM_CONTEXT}
    return Frame(frame.type, [slot for slot in frame.slots if slot.span or slot.name not in names])
