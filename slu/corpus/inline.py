"""The inline notation: a sentence with its frames written in, as a grammar would have it.

@order(i want ^item(@pizza(^count(two -> 2) ^size(large) pizzas)) to go ^takeaway=yes)
"""

import re
from dataclasses import dataclass, field

import msgspec

from slu.corpus.flat import UnfitError, in_order
from slu.errors import DataError
from slu.frames.frame import Frame, Record, Scalar, Slot, show
from slu.frames.records import MAX_NESTING, hull
from slu.grammar.notations.list_files import scalar

_NAME = r"[^\s()@^=\\]+"
_VALUE = r'"(?:\\.|[^"\\])*"|“[^”]*”'
_TOKEN = re.compile(
    rf"""(?P<open>[@^]{_NAME})\(\s* | \s*\^(?P<holder>{_NAME})=(?=@{_NAME}\()
       | \s*\^(?P<fixed>{_NAME})=(?P<constant>{_VALUE}|[^\s()]+)
       | \s*->\s*(?P<value>{_VALUE}|[^()]*?[^\s()])\s*(?=\))
       | (?P<close>\s*\)) | \\(?P<escaped>.) | .""",
    re.VERBOSE | re.DOTALL,
)


@dataclass
class _Open:
    mark: str  # "@", "^", "=" for a slot that holds a frame without words, or "(" in the text
    name: str
    start: int
    inside: list[Slot | Frame] = field(default_factory=list)
    value: Scalar | None = None


def _value(written: str) -> Scalar:
    if written[0] == '"' == written[-1] and len(written) > 1:
        try:
            return msgspec.json.decode(written, type=str)
        except msgspec.DecodeError:
            return written[1:-1]
    return written[1:-1] if written[0] == "“" else scalar(written)


def parse_inline(line: str, where: str) -> Record:
    text, stack = "", [_Open("^", "", 0)]

    def error(cause: str) -> DataError:
        return DataError(f"{where}: {cause}")

    def close() -> None:
        done = stack.pop()
        frames = [x for x in done.inside if isinstance(x, Frame)]
        slots = [x for x in done.inside if isinstance(x, Slot)]
        if done.mark == "@" and (frames or done.value is not None):
            raise error(f"a frame or a value is directly inside @{done.name}; put it in ^slot( )")
        if done.mark != "@" and (slots or len(frames) > 1):
            raise error(f"^{done.name} holds words or one frame; put @type( ) around its slots")
        span = (done.start, len(text)) if done.start < len(text) else None
        value = frames[0] if frames else text[done.start :] if done.value is None else done.value
        stack[-1].inside.append(
            Frame(done.name, slots) if done.mark == "@" else Slot(done.name, value, span)
        )
        if stack[-1].mark == "=":
            close()

    for token in _TOKEN.finditer(line.strip()):
        real = next(x for x in reversed(stack) if x.mark != "(")
        if token["open"] or token["holder"] or token[0] == "(":
            if stack[-1].mark == "(" and token[0] != "(" or len(stack) > MAX_NESTING:
                raise error("write a plain bracket around a slot as \\( and \\)")
            mark = "=" if token["holder"] else token[0][0]
            stack.append(_Open(mark, token["holder"] or (token["open"] or "(")[1:], len(text)))
            text += "(" * (mark == "(")
        elif token["fixed"]:
            real.inside.append(Slot(token["fixed"], _value(token["constant"])))
        elif token["value"] and len(stack) > 1 and stack[-1].mark != "(":
            real.value = _value(token["value"])
        elif token["close"] and len(stack) == 1:
            raise error("a ) closes nothing; write a plain one as \\)")
        elif token["close"] and stack[-1].mark != "(":
            close()
        else:
            text += token["escaped"] or token[0] if text or not token[0].isspace() else ""
            del stack[len(stack) - bool(token["close"]) :]
    if len(stack) > 1:
        raise error(f"{stack[-1].mark.strip('(')}{stack[-1].name}( is never closed")
    if stray := next((x for x in stack[0].inside if isinstance(x, Slot)), None):
        raise error(f"the slot ^{stray.name} is in no frame; put @type( ) around it")
    return Record(text.rstrip(), [x for x in stack[0].inside if isinstance(x, Frame)])


def _name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise UnfitError(f"the name {name!r}")
    return name


def _written(value: Scalar) -> str:
    is_bare = isinstance(value, str) and re.fullmatch(r"[\w:.-]+", value) and scalar(value) == value
    return str(value) if is_bare else show(value)


def escaped(text: str) -> str:
    return re.sub(r"[@^()\\]|-(?=>)", r"\\\g<0>", text)


def frame_body(frame: Frame, text: str, start: int, end: int) -> str:
    """What stands inside @type( )."""
    parts, spoken = [], Frame(frame.type, [slot for slot in frame.slots if slot.span])
    for low, high, slot in in_order(spoken, start, end):
        words = escaped(text[low:high])
        if slot and isinstance(slot.value, Frame):
            words = _frame(slot.value, text, low, high)
        elif slot and not isinstance(slot.value, Frame) and slot.value != text[low:high]:
            words += f" -> {_written(slot.value)}"
        parts.append(f"^{_name(slot.name)}({words})" if slot else words)
    for slot in (slot for slot in frame.slots if not slot.span):
        value = slot.value
        held = _frame(value, text, end, end) if isinstance(value, Frame) else _written(value)
        parts.append(f" ^{_name(slot.name)}={held}")
    return "".join(parts).strip()


def _frame(frame: Frame, text: str, start: int, end: int) -> str:
    return f"@{_name(frame.type)}({frame_body(frame, text, start, end)})"


def write_inline(record: Record) -> str:
    """A frame takes the words from its first slot up to the next frame's."""
    text, frames, parts, at = record.text, record.frames or [], [], 0
    for index, frame in enumerate(frames):
        later = (place[0] for place in map(hull, frames[index + 1 :]) if place)
        end = max(at, next(later, len(text)))
        words_end = max(at, len(text[:end].rstrip()))
        parts.append(_frame(frame, text, at, words_end) + text[words_end:end])
        at = end
    return "".join(parts) + escaped(text[at:])
