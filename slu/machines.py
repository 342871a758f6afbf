"""The machines inside a grammar or a model, as pynini FSTs that draw themselves."""

import difflib
from collections.abc import Callable, Collection, Mapping, Sequence
from html import escape
from pathlib import Path

import graphviz
import numpy as np
import pynini

from fst.building import pack, sausage_acceptor, symbol_table, unpack
from fst.drawing import MAX_STATES, picture
from fst.packed import Machine, from_rows
from slu.authoring import Grammar
from slu.errors import ModelError, SluError
from slu.evaluation.explanation import path_learner, sentence_sausage, sentence_trellis
from slu.files import PathLike, write_text, writing
from slu.frames.frame import Context, show
from slu.frames.tape import Kind, Symbol
from slu.grammar import alphabet, syntax
from slu.grammar.compiled import describe
from slu.learning.two_level.model import TwoLevelModel
from slu.model import Model

_NO_GRAPHVIZ = (
    "drawing needs Graphviz: apt install graphviz, brew install graphviz or conda install graphviz"
)
_NO_PATH = "the model has no path for this sentence"
_LATTICE_BEAM = 4.0


class Drawn(pynini.Fst):  # type: ignore[misc,unused-ignore]
    """A pynini FST that a notebook shows as a readable picture."""

    draw_with: Callable[[int], graphviz.Digraph]

    def dot(self, max_states: int = MAX_STATES) -> str:
        return str(self.draw_with(max_states).source)

    def svg(self, max_states: int = MAX_STATES) -> str:
        try:
            return str(self.draw_with(max_states).pipe(format="svg", encoding="utf-8"))
        except graphviz.ExecutableNotFound:
            raise SluError(f"{_NO_GRAPHVIZ}; a .dot file needs nothing") from None

    def _repr_svg_(self) -> str:
        try:
            return self.svg()
        except SluError as advice:
            text = f'<text y="15" font-size="13">{escape(str(advice))}</text>'
            return f'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="20">{text}</svg>'

    def export(self, path: PathLike) -> None:
        """Write the FST for OpenFst's tools, and beside it its .isyms and .osyms files."""
        with writing(path) as stream:
            stream.write(self.write_to_string())
        for ending, table in ((".isyms", self.input_symbols()), (".osyms", self.output_symbols())):
            write_text(
                Path(path).with_suffix(ending), "".join(f"{x}\t{key}\n" for key, x in table or ())
            )


def _drawn(
    machine: Machine,
    inputs: Callable[[int], str],
    outputs: Callable[[int], str],
    label: Callable[[int], str] | None = None,
    marked: Collection[int] = (),
    names: Mapping[int, str] | None = None,
) -> Drawn:
    def both(arc: int) -> str:
        read, written = int(machine.ilabel[arc]), int(machine.olabel[arc])
        is_new = written and (not read or outputs(written) != inputs(read))
        unit = "/".join(outputs(written).split("/")[-2:])
        return f" {f'[{unit}]' if is_new else ''} {inputs(read) if read else ''} "

    fst = Drawn()
    fst.union(unpack(machine)).arcsort()
    fst.set_input_symbols(symbol_table((x, inputs(x)) for x in np.unique(machine.ilabel).tolist()))
    fst.set_output_symbols(
        symbol_table((x, outputs(x)) for x in np.unique(machine.olabel).tolist())
    )
    fst.draw_with = lambda size: picture(machine, label or both, marked, names, size)
    return fst


def _symbol_name(symbol: Symbol) -> str:
    openers = {Kind.FRAME: "@", Kind.SLOT: "^", Kind.UNIT: "%", Kind.COMPUTED: "="}
    if symbol.kind in openers:
        return f"{openers[symbol.kind]}{symbol.name}("
    value = symbol.value if isinstance(symbol.value, str) else show(symbol.value)
    return {
        Kind.CLOSE: ")",
        Kind.VALUE: f"→{value}",
        Kind.OVERRIDE: f"→{value}(",
        Kind.FROM_CONTEXT: f"^{symbol.name}={{{value}}}",
        Kind.REQUIRE: f"{{{symbol.name}={value}}}",
        Kind.EXCLUDE: f"{{{symbol.name}!={value}}}",
        Kind.EXACT_ONLY: "!",
    }.get(symbol.kind, f"^{symbol.name}={value}")


def grammar_fst(grammar: Grammar, rule: str = "start", expand: bool = False) -> Drawn:
    """A grammar or one rule: it reads characters, by code point, and writes the meaning tape.

    Lists and built-in types are single input labels, unless `expand` copies them in.
    """
    name, compiler = rule.removeprefix("$"), grammar.compiler
    name = name if name in grammar.tree.rules else f"<{name}>"
    if name not in grammar.tree.rules:
        raise SluError(_unknown("rule", rule, list(grammar.tree.rules)))
    root = syntax.Reference(name, grammar.tree.rules[name].place)
    acceptor = pack(compiler.expanded({}, root) if expand else compiler.sentences(root))
    labels = acceptor.ilabel
    is_symbol = (labels >= alphabet.SYMBOL) & (labels < alphabet.CALL)
    costs = [alphabet.SYMBOL + at for at, x in enumerate(compiler.symbols) if x.kind is Kind.COST]
    codes = alphabet.printed_codes(labels)
    machine = acceptor._replace(
        ilabel=np.where(labels >= alphabet.CALL, labels - alphabet.CALL + 0x110000, codes).astype(
            np.int32
        ),
        olabel=np.where(
            is_symbol & ~np.isin(labels, costs), labels - alphabet.SYMBOL + 1, 0
        ).astype(np.int32),
    )
    machine = pack(unpack(machine).rmepsilon())

    def inputs(label: int) -> str:
        return (
            chr(label)
            if label < 0x110000
            else describe(compiler.calls[label - 0x110000]).description
        )

    def outputs(label: int) -> str:
        return _symbol_name(compiler.symbols[label - 1])

    def label(arc: int) -> str:
        read, written = int(machine.ilabel[arc]), int(machine.olabel[arc])
        return (
            f" {outputs(written)} "
            if written
            else inputs(read).replace(" ", "␣" if read == 32 else " ")
        )

    return _drawn(machine, inputs, outputs, label)


def _unknown(kind: str, name: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(name, known, 8, 0)
    return f"there is no {kind} {name!r}; there are {', '.join(map(repr, near))}"


def _two_level(model: Model) -> TwoLevelModel:
    learned = path_learner(model).model
    if not isinstance(learned, TwoLevelModel):
        raise ModelError("only a model trained with --method two-level has a unit bigram and HMMs")
    return learned


def unit_bigram(model: Model) -> Drawn:
    """The upper model: it reads the names of lower models and writes units, weighing by -log P."""
    learned, names = _two_level(model), path_learner(model).names
    machine, lower = learned.upper, ["", *dict(learned.lower)]
    calls = machine.ilabel > 0  # each is the only arc of its state, and so can join the arcs before
    through = np.arange(len(machine.final))
    through[machine.sources()[calls]] = machine.target[calls]
    states = {
        int(to): lower[x]
        for to, x in zip(machine.target[calls], machine.ilabel[calls], strict=True)
    }
    states |= {
        int(to): f"@{names[x]}"
        for to, x in zip(machine.target[: machine.first[1]], machine.olabel, strict=False)
    }
    fst = _drawn(machine, lower.__getitem__, names.__getitem__)
    joined = machine._replace(target=through[machine.target].astype(np.int32))
    states = dict.fromkeys(range(len(through)), "back-off") | states | {0: "start"}
    fst.draw_with = lambda size: picture(joined, lambda _: "", (), states, size)
    return fst


def unit_hmm(model: Model, unit: str) -> Drawn:
    """One lower model: an acceptor of words or tags, weighing by -log P."""
    learned = _two_level(model)
    if unit not in (lower := dict(learned.lower)):
        raise ModelError(_unknown("unit", unit, list(lower)))
    return _drawn(lower[unit], learned.labels.__getitem__, learned.labels.__getitem__)


def integrated_fst(model: Model) -> Drawn:
    """The machine that is searched. It writes units.

    The default model's reads an intent and then tags; the two-level model's, its lexicon's labels.
    """
    learner = path_learner(model)
    labels = learner.model.labels
    fst = _drawn(learner.model.machine, labels.__getitem__, learner.names.__getitem__)
    fst.set_input_symbols(symbol_table(enumerate(labels)))
    return fst


def sentence_acceptor(model: Model, text: str, context: Context | None = None) -> Drawn:
    """The sentence as the input of `integrated_fst`: each label at each position, with its cost.

    The shortest path through the composition of the two is the learned model's best reading.
    """
    labels = path_learner(model).model.labels
    if not (sausage := sentence_sausage(model, text, context or {})):
        raise ModelError(_NO_PATH)
    fst = _drawn(pack(sausage_acceptor(sausage)), labels.__getitem__, labels.__getitem__, names={})
    table = symbol_table(enumerate(labels))
    fst.set_input_symbols(table).set_output_symbols(table)
    return fst


def sentence_lattice(model: Model, text: str, context: Context | None = None) -> Drawn:
    """The sentence composed with the model: its words to units, with the best path in red."""
    learner, composed = path_learner(model), sentence_trellis(model, text, context or {})
    if not composed or not composed.trellis.best:
        raise ModelError(_NO_PATH)
    found, end = composed.trellis, composed.trellis.best[-1].target
    numbers = {found.best[0].source: 0}
    for move in found.moves:
        numbers.setdefault(move.target, len(numbers))
    final = [
        learner.model.machine.final[state] if at == end[0] else np.inf for at, state in numbers
    ]
    words = ["", *(text[x.start : x.end] if x else "" for x in composed.words)]
    rows = [
        (
            numbers[x.source],
            x.target[0] * bool(x.ilabel and words[x.target[0]]),
            x.olabel,
            numbers[x.target],
            x.cost,
        )
        for x in found.moves
    ]
    machine = pack(pynini.prune(unpack(from_rows(rows, final)).rmepsilon(), weight=_LATTICE_BEAM))
    return _drawn(
        machine, words.__getitem__, learner.names.__getitem__, marked=_best_arcs(machine), names={}
    )


def _best_arcs(machine: Machine) -> set[int]:
    numbered = machine._replace(olabel=np.arange(1, len(machine.cost) + 1, dtype=np.int32))
    return set((pack(pynini.shortestpath(unpack(numbered))).olabel - 1).tolist())
