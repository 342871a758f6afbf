"""A model that follows its file."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from slu.errors import SluError
from slu.model import Model

_INTERVAL = 0.25  # seconds


class Watched:
    """`model` is always whole: a new one takes its place only once it has loaded and decoded."""

    def __init__(self, path: Path, load: Callable[[], Model], tell: Callable[[str], None]) -> None:
        self.path, self._load, self.tell = path, load, tell
        self._stamp = self._look()
        self.model, self.loads = self._ready(), 1
        self.problem: str | None = None  # with the file as it is now

    def _ready(self) -> Model:
        model = self._load()
        model.with_log(None).parse("one warm up")
        return model

    def _look(self) -> tuple[int, ...]:
        try:
            found = self.path.stat()
        except OSError:
            return ()
        return found.st_mtime_ns, found.st_size, found.st_ino

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL)
            if (stamp := self._look()) != self._stamp:
                self._stamp = stamp
                try:
                    self.model = await asyncio.to_thread(self._ready)
                except SluError as error:
                    self.problem = str(error)
                    self.tell(f"keeping the old model: {error}")
                else:
                    self.problem, self.loads = None, self.loads + 1
                    self.tell(f"took up the new {self.path}")
