"""A dash that is a number's sign although it does not touch a digit: "-$40", "-five", "- 5"."""

import re
from typing import NamedTuple

from slu.frames.frame import Result, Span
from slu.frames.records import nested_slots

_DASH = re.compile(r"(?<![^\s(])[-−](\s*)([$€£¥₹]?)\s*(?=\w)")


class Signed(NamedTuple):
    text: str  # of the same length, with the sign on the digits; or empty, if they are too long
    span: Span
    is_sure: bool  # a dash with a space after it may be punctuation


def with_sign(result: Result) -> Signed | None:
    """The sentence again, if a reading has passed over such a dash before a number."""
    text = result.text
    dashes = {x.end(): x for x in _DASH.finditer(text)}
    for _, slot in nested_slots(result.frames) if dashes else ():
        dash = dashes.get(slot.span[0]) if slot.span else None
        if dash and slot.span and type(slot.value) in (int, float) and float(str(slot.value)) > 0:
            start, end = dash.start(), slot.span[1]
            number = f"{dash[2]}-{slot.value}".rjust(end - start)
            fits = len(number) == end - start
            return Signed((text[:start] + number + text[end:]) * fits, (start, end), not dash[1])
    return None
