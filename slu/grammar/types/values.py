"""The values of built-in types, from the frames that their grammars give."""

import calendar
from collections.abc import Callable
from typing import Any

from slu.frames.frame import Frame, Scalar
from slu.grammar.conditions import UnmetError

SECONDS = {"weeks": 604800, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
# The slots that the grammar of each type may fill.
TYPE_SLOTS = {
    "time": ("hour", "minute", "before", "half"),
    "duration": tuple(SECONDS),
    "date": ("year", "month", "day", "name"),
}


def tidy(number: float) -> int | float:
    """Without the noise of binary fractions, and as an integer if it is whole."""
    number = round(number, 9)
    return int(number) if number == int(number) else number


def _total(frame: Frame, name: str) -> Any:
    numbers = frame.all(name)
    if not all(isinstance(number, int | float) for number in numbers):
        raise UnmetError(f"^{name} of <{frame.type}> must be a number", "bad_value")
    return sum(numbers)


def _time(frame: Frame) -> str:
    hour, half = int(_total(frame, "hour")), frame.get("half")
    if half == "am" or (half == "night" and not 6 <= hour <= 11):
        hour = hour if hour > 12 else hour % 12
    elif half is not None:
        hour = hour % 12 + 12
    minutes = int(hour * 60 + _total(frame, "minute") - _total(frame, "before")) % 1440
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _duration(frame: Frame) -> int | float:
    return tidy(sum(_total(frame, unit) * seconds for unit, seconds in SECONDS.items()))


def _date(frame: Frame) -> str:
    if frame.all("name"):
        return " ".join(map(str, frame.all("name")))
    year, month, day = (int(_total(frame, part)) for part in ("year", "month", "day"))
    if not 1 <= month <= 12:
        return f"---{day:02}"
    if day > calendar.monthrange(year or 2000, month)[1]:
        raise UnmetError(
            f"month {month}{f' of {year}' if year else ''} has no day {day}", "bad_value"
        )
    return f"{year or '-'}-{month:02}-{day:02}"


COMPUTE: dict[str, Callable[[list[Any]], Scalar]] = {
    "sum": lambda parts: tidy(sum(parts)),
    "time": lambda inside: _time(inside[0]),
    "duration": lambda inside: _duration(inside[0]),
    "date": lambda inside: _date(inside[0]),
}
