"""Where free text begins and ends, and what its value is.

The search skips whatever it may. These styles then decide what the text takes back:

    typed      ours: as written, with the skip words beside it unless they open or end the sentence
    open       hassil's, at either end of a template: with the skip words beside it
    enclosed   hassil's elsewhere: without any skip words

hassil's styles also drop the punctuation around words.
"""

import re
from collections.abc import Sequence

from slu.frames.frame import Span
from slu.frames.tape import Kind, Symbol

AS_SAID = "said"  # the name of a computed value that is its pattern's words, and no free text

_PAIRS = {"(": ")", "[": "]", "{": "}", "“": "”", "«": "»", "「": "」", "《": "》", '"': '"'}
_MARKS = "[。,，?¿？؟!¡！;；:：…—–―]+"
_AROUND_WORDS = re.compile(rf"(?<!\w){_MARKS}|{_MARKS}(?!\w)|(?<!\w\.\w)\.+(?!\w)")


def is_free_text(symbol: Symbol) -> bool:
    return symbol.kind is Kind.COMPUTED and symbol.name == "text"


def widen(
    rows: list[list[int]], symbols: Sequence[Symbol], text: str, skipped: Sequence[Span]
) -> list[Span]:
    """Stretch the spans of free text and of the brackets around it. Returns what stays skipped."""
    left = list(skipped)
    for at, row in enumerate(rows):
        symbol = symbols[row[0]]
        if not is_free_text(symbol):
            continue
        start, end = row[1], row[2]
        if left and symbol.value != "enclosed":
            start, end = _with_neighbours(text, start, end, left, symbol.value == "typed")
            left = [span for span in left if not start <= span[0] < end]
        start, end = _balanced(text, start, end)
        depth = row[3] + 1
        for outer in rows[at:]:
            if outer[3] < depth:
                outer[1], outer[2], depth = min(outer[1], start), max(outer[2], end), outer[3]
    return left


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _with_neighbours(text: str, start: int, end: int, skipped: list[Span], inner: bool) -> Span:
    wide_start, wide_end = start, end
    for low, high in reversed(skipped):
        if high <= wide_start and not _has_words(text[high:wide_start]):
            wide_start = low
    for low, high in skipped:
        if low >= wide_end and not _has_words(text[wide_end:low]):
            wide_end = high
    if inner:
        wide_start = wide_start if _has_words(text[:wide_start]) else start
        wide_end = wide_end if _has_words(text[wide_end:]) else end
    return wide_start, wide_end


def _balanced(text: str, start: int, end: int) -> tuple[int, int]:
    """Take in a bracket or quote whose partner is inside, and the last period of "a.m."."""
    inside = text[start:end]
    if inside.replace(" ", "").isalnum():
        return start, end
    if text[end : end + 1] == "." and inside[-2:-1] == "." and inside[-1].isalpha():
        end += 1
    for opening, closing in _PAIRS.items():
        surplus = inside.count(opening) - inside.count(closing)
        odd = opening == closing and inside.count(opening) % 2
        if (surplus > 0 or odd) and (
            found := re.match(rf"[^\w\s]*?{re.escape(closing)}", text[end:])
        ):
            end += found.end()
        elif (surplus < 0 or odd) and text[:start].endswith(opening):
            start -= 1
    return start, end


def _without(text: str, start: int, end: int, skipped: Sequence[Span]) -> str:
    kept = []
    for low, high in skipped:
        if start <= low < end:
            kept.append(text[start:low])
            start = high
    return "".join(kept) + text[start:end]


def as_said(text: str, start: int, end: int, skipped: Sequence[Span]) -> str:
    return " ".join(_without(text, *_balanced(text, start, end), skipped).split())


def value(style: str, text: str, start: int, end: int, skipped: Sequence[Span]) -> str:
    if style == "typed":
        return text[start:end]
    return " ".join(_AROUND_WORDS.sub("", _without(text, start, end, skipped)).split())
