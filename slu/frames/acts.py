"""The act that a dialogue manager predicts, as a prior over frame types."""

import math
from collections.abc import Mapping, Sequence

from slu.errors import DataError
from slu.frames.frame import Context, Frame

_UNEXPECTED = 0.05  # the weight of a frame type that the act does not name


def act_costs(context: Context, types: Sequence[str]) -> list[float] | None:
    """What each of these frame types costs under the act that the dialogue manager predicts."""
    act = context.get("act")
    if act is None:
        return None
    names = [act] if isinstance(act, str) else act
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        names = dict.fromkeys(names, 1.0)
    if not isinstance(names, Mapping) or not all(
        isinstance(x, int | float) and 0 <= x < math.inf for x in names.values()
    ):
        raise DataError('the context\'s "act" is a frame type, a list of them, or {type: weight}')
    top = max(names.values(), default=0) or 1.0
    rest = _UNEXPECTED * min((x / top for x in names.values() if x), default=1.0)
    return [-math.log(max(names[x] / top, 1e-9) if x in names else rest) for x in types]


def act_cost(context: Context, frames: Sequence[Frame]) -> float:
    """What a reading costs: as much as the likeliest of its types."""
    return min(act_costs(context, [frame.type for frame in frames]) or [0.0])
