"""Every sentence of a grammar once, and their exact number."""

import functools
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from fst.building import minimal, pack, relabelled
from fst.packed import Machine
from fst.paths import all_paths, count_paths
from slu.errors import GrammarError, Place
from slu.frames.frame import Entry, Record, Result
from slu.grammar import alphabet, syntax
from slu.grammar.compiler import MAX_STATES, Compiler, letter_keys
from slu.grammar.conditions import UnmetError
from slu.grammar.matcher import Matcher, split
from slu.grammar.readings import printed_readings

MAX_LISTED = 10_000_000  # sentences that are written without being asked for by number


class Enumerator:
    """A run-time list counts as one entry: its own name."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.has_text = any(isinstance(item, syntax.FreeText) for item in compiler.grammar.walk())
        self.lists = compiler.grammar.placeholders()

    @functools.cached_property
    def _acceptor(self) -> Machine | None:
        """The grammar with its lists copied in, or None if its sentences have no end."""
        if self.has_text or count_paths(pack(self.compiler.sentences())) is None:
            return None
        return pack(self.compiler.expanded(self.lists).rmepsilon())

    def _distinct(self, acceptor: Machine, labels: np.ndarray) -> Machine:
        smallest = minimal(relabelled(acceptor, labels), MAX_STATES)
        if smallest is None:
            cause = f"counting its distinct sentences needs over {MAX_STATES:,} states"
            raise GrammarError(Place(self.compiler.grammar.file), f"{cause}; use --sample N")
        return pack(smallest)

    @functools.cached_property
    def _spellings(self) -> Machine | None:
        """The minimal acceptor of the sentences as printed."""
        if self._acceptor is None:
            return None
        return self._distinct(self._acceptor, alphabet.printed_codes(self._acceptor.ilabel))

    def count(self) -> int | None:
        """None if the language is infinite."""
        machine = self._spellings
        count = count_paths(machine) if machine else None
        return count - int(machine.final[0] < np.inf) if machine and count else count

    def records(self, matcher: Matcher) -> Iterator[Record]:
        """In a fixed order. A sentence whose conditions cannot hold is left out."""
        count, machine = self.count(), self._acceptor
        if machine is None or count is None or count > MAX_LISTED:
            size = "infinitely many" if count is None else f"{count:,}"
            cause = f"the grammar has {size} sentences; take some with --sample N"
            raise GrammarError(Place(self.compiler.grammar.file), cause)
        keys = self._distinct(machine, letter_keys(machine.ilabel))
        is_plain = count_paths(keys) == count_paths(machine)
        results = self._read_off(machine, matcher) if is_plain else self._matched(matcher)
        return (
            Record(
                x.text, x.frames, x.context, self._named(x.text) if self.lists else None, x.segments
            )
            for x in results
        )

    def _named(self, text: str) -> dict[str, list[str | Entry]] | None:
        return {name: [name] for name in self.lists if name in text} or None

    def _read_off(self, acceptor: Machine, matcher: Matcher) -> Iterator[Result]:
        """Where no two paths have the same letters, a path's own tape is the only reading."""
        matcher = Matcher(replace(matcher.grammar, symbols=self.compiler.symbols))
        for labels in all_paths(acceptor):
            rows, codes = printed_readings(labels, matcher.kinds)
            for text, (_, tape) in zip(_texts(codes), split(rows.tolist()), strict=True):
                try:
                    if text:
                        yield matcher.result(text, tape, labels, (), {}, assume=True)
                except UnmetError:
                    continue

    def _matched(self, matcher: Matcher) -> Iterator[Result]:
        matcher = matcher.with_lists(self.lists)
        for codes in all_paths(self._spellings) if self._spellings else ():
            for text in _texts(codes):
                yield from (result for result, _ in matcher.match(text, {}, assume=True)[0])


def _texts(codes: np.ndarray) -> list[str]:
    return codes.tobytes().decode("utf-32-le").split("\0")[:-1]
