"""Every sentence of a grammar once, and their exact number."""

import functools
from collections.abc import Iterator

import numpy as np

from fst.building import minimal, pack, relabelled
from fst.packed import Machine
from fst.paths import all_paths, count_paths
from slu import text as t
from slu.errors import GrammarError, Place
from slu.frames import Entry, Record
from slu.grammar import labels as lb
from slu.grammar import syntax as s
from slu.grammar.compiler import MAX_STATES, Compiler
from slu.grammar.matcher import Matcher

MAX_LISTED = 10_000_000  # sentences that are written without being asked for by number


class Enumerator:
    """A run-time list counts as one entry: its own name."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        calls = [item for item in compiler.grammar.walk() if isinstance(item, s.Call)]
        self.has_text = any(isinstance(call, s.FreeText) for call in calls)
        self.lists = {x.name: [Entry(x.name)] for x in calls if isinstance(x, s.RunTimeList)}

    @functools.cached_property
    def _spellings(self) -> Machine | None:
        """The minimal acceptor of the sentences as printed, or None if they have no end."""
        if self.has_text or count_paths(pack(self.compiler.sentences())) is None:
            return None
        acceptor = pack(self.compiler.expanded(self.lists))
        labels = acceptor.ilabel
        codes = np.where((labels < lb.SYMBOL) & (labels & lb.MUTE == 0), labels & t.CODE_MASK, 0)
        smallest = minimal(relabelled(acceptor, codes), MAX_STATES)
        if smallest is None:
            cause = f"counting its distinct sentences needs over {MAX_STATES:,} states"
            raise GrammarError(Place(self.compiler.grammar.file), f"{cause}; use --sample N")
        return pack(smallest)

    def count(self) -> int | None:
        """None if the language is infinite."""
        machine = self._spellings
        count = count_paths(machine) if machine else None
        return count - int(machine.final[0] < np.inf) if machine and count else count

    def records(self, matcher: Matcher) -> Iterator[Record]:
        """In the order of their characters. A sentence whose conditions cannot hold is left out."""
        count, machine = self.count(), self._spellings
        if machine is None or count is None or count > MAX_LISTED:
            size = "infinitely many" if count is None else f"{count:,}"
            cause = f"the grammar has {size} sentences; take some with --sample N"
            raise GrammarError(Place(self.compiler.grammar.file), cause)
        return self._records(machine, matcher.with_lists(self.lists))

    def _records(self, machine: Machine, matcher: Matcher) -> Iterator[Record]:
        for codes in all_paths(machine):
            for text in codes.tobytes().decode("utf-32-le").split("\0")[:-1]:
                for result, _ in matcher.match(text, {}, assume=True)[0]:
                    lists: dict[str, list[str | Entry]] = {x: [x] for x in self.lists if x in text}
                    yield Record(
                        text, result.frames, result.context, lists or None, result.segments
                    )
