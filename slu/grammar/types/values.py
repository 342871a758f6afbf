"""The values of built-in types, from what their grammars put on the tape."""

from collections.abc import Callable
from typing import Any

from slu.frames.frame import Scalar
from slu.grammar.types import codes, dates, times
from slu.grammar.types.parts import Phrase, tidy

# The slots that the grammar of each type may fill.
TYPE_SLOTS = {"time": times.TIME_SLOTS, "duration": tuple(times.SECONDS), "date": dates.SLOTS}

COMPUTE: dict[str, Callable[[list[Any], Phrase], Scalar]] = {
    "sum": lambda parts, _: tidy(sum(parts)),
    "time": lambda inside, phrase: times.time(inside[0], phrase),
    "duration": lambda inside, _: times.duration(inside[0]),
    "date": lambda inside, phrase: dates.date(inside[0], phrase),
    **codes.COMPUTE,
}
