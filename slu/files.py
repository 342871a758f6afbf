"""Reading text files, and writing any file so that a crash leaves the old one whole."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from slu.errors import DataError

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise DataError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from None


def decode_text(data: bytes, name: PathLike, first_line: int = 1) -> str:
    """UTF-8 with or without a byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise DataError(f"{name}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


def read_text(path: PathLike) -> str:
    """The file's text, with every line ending as a newline."""
    return decode_text(read_bytes(path), path).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file once the block ends without an error."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"{path}: cannot write it: {error.strerror}") from None


def write_text(path: PathLike, text: str) -> None:
    with writing(path) as stream:
        stream.write(text.encode())


def append(path: PathLike, data: bytes) -> None:
    """Add whole lines to a file that only its owner may read. A failure leaves it as it was."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(0, size - 1))
            if data and stream.read(1) not in (b"", b"\n"):
                data = b"\n" + data
            if stream.write(data) < len(data):
                stream.truncate(size)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    except OSError as error:
        raise DataError(f"{path}: cannot write it: {error.strerror}") from None
