"""What the parsers of all notations share: lark, places in a text, and plain syntax errors."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import lark

from slu.errors import GrammarError, Place

_PAIRS = {"(": ")", "[": "]"}


@functools.cache
def _parser(name: str) -> lark.Lark:
    return lark.Lark(Path(__file__).with_name(name).read_text("utf-8"), parser="lalr")


class Source:
    """A text in some notation."""

    def __init__(self, file: str, text: str, within: str = "") -> None:
        self.file, self.text, self.within = file, text, within

    def place(self, offset: int) -> Place:
        start, end = self.text.rfind("\n", 0, offset) + 1, self.text.find("\n", offset)
        excerpt = self.text[start : end if end >= 0 else None]
        line = 0 if self.within else self.text.count("\n", 0, offset) + 1
        return Place(self.file, line, offset - start + 1, excerpt, self.within)

    def error(self, offset: int, cause: str) -> GrammarError:
        return GrammarError(self.place(offset), cause)

    def parse(self, syntax: str, hints: Mapping[str, str], statement: str = "") -> lark.Tree[Any]:
        """Parse by a .lark file beside this one.

        `hints` explains stray characters, and `statement` shows what a statement looks like.
        """
        parser = _parser(syntax).parse_interactive(self.text)
        seen: list[lark.Token] = []
        try:
            for token in parser.iter_parse():
                seen.append(token)  # noqa: PERF402  (what came before an error is kept)
            tree: lark.Tree[Any] = parser.feed_eof(seen[-1] if seen else None)  # type: ignore[no-untyped-call]
        except lark.UnexpectedInput as error:
            stray = getattr(error, "token", None)
            ended = stray is not None and stray.type == "$END"
            offset = len(self.text.rstrip()) if ended else error.pos_in_stream or 0
            before = [token for token in seen if (token.start_pos or 0) < offset or ended]
            found = "" if ended else str(stray or self.text[offset])
            raise self._syntax_error(offset, found, before, hints, statement) from None
        return tree

    def _syntax_error(
        self,
        offset: int,
        found: str,
        before: list[lark.Token],
        hints: Mapping[str, str],
        statement: str,
    ) -> GrammarError:
        opened: list[lark.Token] = []
        for token in before:
            if token[-1] in _PAIRS and "\\" not in token[-2:]:
                opened.append(token)
            elif token in _PAIRS.values() and opened:
                opened.pop()
        last = str(before[-1]) if before else ";"
        new_rule = found == "=" and statement and before and before[-1].type == "RULE"
        closes = not found or found in ")]" or (statement and found == ";") or new_rule
        if last == "->":
            return self.error(offset, "a value must follow ->; put it in quotes if it has spaces")
        if found and found in "|)];" and (last in "|=" or last[-1] == "(" and found in "|)"):
            return self.error(offset, f"something is missing before {found}; [ ] marks an option")
        if opened and closes:
            bracket = opened[-1][-1]
            cause = f"this {bracket} is never closed; {_PAIRS[bracket]} is missing"
            return self.error((opened[-1].end_pos or 1) - 1, cause)
        if found and found in ")]":
            return self.error(offset, f"this {found} closes nothing")
        if statement and (new_rule or not found) and len(before) > bool(new_rule):
            return self.error(before[-1 - bool(new_rule)].end_pos or 0, "a ; is missing here")
        if statement and last == ";":
            return self.error(offset, f"expected a statement such as {statement}")
        if len(before) > 1 and before[-2] == "->":
            return self.error(offset, "a value ends its alternative; quote one that has spaces")
        if not found:
            return self.error(offset, "this ends too early")
        return self.error(offset, hints.get(found[0], f"{found} is not expected here"))


def transform(tree: lark.Tree[Any], builder: object) -> Any:
    """Call `builder.<rule>(*children)` from the leaves up, without recursion."""
    built: dict[int, Any] = {}
    for subtree in tree.iter_subtrees():
        build: Callable[..., Any] = getattr(builder, str(subtree.data))
        children = (built[id(c)] if isinstance(c, lark.Tree) else c for c in subtree.children)
        built[id(subtree)] = build(*children)
    return built[id(tree)]
