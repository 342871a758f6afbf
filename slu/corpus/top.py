"""TOP brackets, `[IN:type words [SL:name words ] ]`, in the last column of each line."""

import re
from collections.abc import Iterable, Iterator

from slu.corpus.flat import OUT_OF_SCOPE, UnfitError, in_order, only_frame
from slu.errors import DataError
from slu.frames.frame import Frame, Record, Slot
from slu.frames.records import MAX_NESTING

_OPENS = re.compile(r"\[(IN|SL):(\S+)", re.IGNORECASE)


def _record(tree: str, columns: list[str], where: str) -> Record:
    """The text is the column before the tree if that has the same characters, else its words."""
    tokens = tree.split()
    words = [token for token in tokens if token != "]" and not _OPENS.fullmatch(token)]
    same = (
        x for x in columns if "".join(x.split()) == "".join(words) and all(w in x for w in words)
    )
    text, at = next(same, " ".join(words)), 0
    stack: list[tuple[str, str, int, list[Frame | Slot]]] = [("SL", "", 0, [])]
    for token in tokens:
        if opened := _OPENS.fullmatch(token):
            if opened[1].upper() == stack[-1][0] or len(stack) > MAX_NESTING:
                raise DataError(f"{where}: intents and slots must alternate, but {token} does not")
            stack.append((opened[1].upper(), opened[2], len(text) - len(text[at:].lstrip()), []))
        elif token != "]":
            at = text.index(token, at) + len(token)
        elif len(stack) == 1:
            raise DataError(f"{where}: a ] closes nothing")
        else:
            kind, name, start, inside = stack.pop()
            slots = [x for x in inside if isinstance(x, Slot)]
            values: list[Frame | str] = [x for x in inside if isinstance(x, Frame)]
            span = (start, at) if start < at else None
            made = [Slot(name, value, span) for value in values or [text[start:at]]]
            stack[-1][3].extend([Frame(name, slots)] if kind == "IN" else made)
    if len(stack) > 1:
        raise DataError(f"{where}: [{stack[-1][0]}:{stack[-1][1]} is never closed")
    return Record(text, [x for x in stack[0][3] if isinstance(x, Frame) and x.type != OUT_OF_SCOPE])


def read_top(text: str, name: str) -> Iterator[tuple[str, Record]]:
    is_first = True
    for number, line in enumerate(text.split("\n"), 1):
        *columns, tree = map(str.strip, line.strip().split("\t"))
        if _OPENS.match(tree):
            yield f"{name}:{number}", _record(tree, columns, f"{name}:{number}")
        elif tree and not (is_first and "semantic_parse" in line.lower()):
            raise DataError(f"{name}:{number}: expected [IN:type ... ] in the last column")
        is_first = is_first and not tree


def _tree(frame: Frame, text: str, start: int, end: int) -> Iterator[str]:
    if any(len(x.split()) != 1 for x in (frame.type, *(slot.name for slot in frame.slots))):
        raise UnfitError("a name with a space")
    yield f"[IN:{frame.type}"
    for low, high, slot in in_order(frame, start, end):
        yield from [f"[SL:{slot.name}"] if slot else []
        if slot and isinstance(slot.value, Frame):
            yield from _tree(slot.value, text, low, high)
        elif slot and slot.value != text[low:high]:
            raise UnfitError(f"a value of {slot.name} that is not its words")
        elif any(word == "]" or _OPENS.match(word) for word in text[low:high].split()):
            raise UnfitError("a bracket that stands alone in a sentence")
        else:
            yield from text[low:high].split()
        yield from ["]"] if slot else []
    yield "]"


def write_top(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        tree = " ".join(_tree(only_frame(record), record.text, 0, len(record.text)))
        yield record.text.replace("\t", " ") + f"\t{tree}\n"
