"""Wyoming's intent protocol, which Home Assistant's voice pipelines speak."""

import asyncio
import contextlib
from importlib import metadata

import msgspec
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import Attribution, Describe, Info, IntentModel, IntentProgram
from wyoming.intent import Entity, Intent, IntentsStart, IntentsStop, NotRecognized, Recognize

from slu.errors import DataError
from slu.frames.frame import Frame
from slu.server.http import MAX_BODY
from slu.server.watching import Watched


class _BoundedReader:
    """Ends the connection at an event that announces more than MAX_BODY bytes."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self.readline, self._reader = reader.readline, reader

    async def readexactly(self, size: int) -> bytes:
        if size > MAX_BODY:
            raise ValueError
        return await self._reader.readexactly(size)


def _info(watched: Watched) -> Info:
    credit, version = Attribution("wfst-slu", ""), metadata.version("wfst-slu")
    model = IntentModel(watched.path.stem, credit, True, None, None, [watched.model.language])
    return Info(
        intent=[IntentProgram("wfst-slu", credit, True, "Frames from sentences", version, [model])]
    )


def _entities(frame: Frame) -> list[Entity]:
    """A nested frame is an entity whose value is that frame as a record has it."""
    return [Entity(slot.name, msgspec.to_builtins(slot.value)) for slot in frame.slots]


def _replies(event: Event, watched: Watched, threshold: float) -> list[Event]:
    if Describe.is_type(event.type):
        return [_info(watched).event()]
    if not Recognize.is_type(event.type):
        return []
    context = event.data.get("context")
    try:
        frames = watched.model.parse(
            event.data.get("text", ""), context, min_confidence=threshold
        ).frames
    except DataError:
        frames = []
    intents = [Intent(x.type, _entities(x), context=context).event() for x in frames]
    if len(intents) > 1:
        return [IntentsStart(context).event(), *intents, IntentsStop(context).event()]
    return intents or [NotRecognized(context=context).event()]


async def converse(
    watched: Watched, threshold: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Answer one connection until it ends or sends something that is not an event."""
    malformed = (KeyError, TypeError, AttributeError, UnicodeError, RecursionError)
    with (
        contextlib.closing(writer),
        contextlib.suppress(OSError, EOFError, asyncio.CancelledError, *malformed),
    ):
        while event := await async_read_event(_BoundedReader(reader)):  # type: ignore[arg-type]
            for reply in _replies(event, watched, threshold):
                await async_write_event(reply, writer)
