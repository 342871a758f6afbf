"""The model file: a header, then compressed MessagePack. Reading one runs no code from it."""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from slu.errors import ModelError
from slu.grammar.compiled import CompiledGrammar
from slu.learning.learned import Learned
from slu.learning.memory import Remembered
from slu.offscript.script import Script

FORMAT = 1
MAX_BYTES = 2**32  # of a model once it is decompressed

_MAGIC = b"WFSTSLU\n"
_HEADER = struct.Struct("<8sI32s")  # magic, format, SHA-256 of the rest
_DTYPES = ("<i4", "<i8", "<f4", "<f8")


class Stored(Struct, frozen=True):
    """All that a model knows. With both a grammar and a learned part, it also has a script."""

    grammar: CompiledGrammar | None = None
    learned: Learned | None = None
    script: Script | None = None
    memory: list[Remembered] = []


def _from_array(array: Any) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _to_array(_: type, parts: Any) -> np.ndarray:
    dtype, shape, data = parts
    if dtype not in _DTYPES:
        raise ValueError("invalid array")
    return np.frombuffer(data, dtype).reshape(shape).copy()


def to_bytes(stored: Stored) -> bytes:
    """The same model always gives the same bytes."""
    try:
        body = zlib.compress(
            msgspec.msgpack.encode(stored, enc_hook=_from_array, order="deterministic"), 1
        )
    except (OverflowError, UnicodeError) as error:
        raise ModelError(f"a value cannot be stored: {error}") from None
    return _HEADER.pack(_MAGIC, FORMAT, hashlib.sha256(body).digest()) + body


def from_bytes(data: bytes, name: str) -> Stored:
    if not data.startswith(_MAGIC):
        raise ModelError(f"{name}: this is not a model; make one with slu compile or slu train")
    damaged = f"{name}: the model file is damaged or cut short"
    if len(data) < _HEADER.size:
        raise ModelError(damaged)
    (_, version, digest), body = _HEADER.unpack_from(data), data[_HEADER.size :]
    if version > FORMAT:
        cause = f"this release reads format {FORMAT}; upgrade wfst-slu"
        raise ModelError(f"{name}: the model has the newer format {version}, and {cause}")
    if version < 1 or hashlib.sha256(body).digest() != digest:
        raise ModelError(f"{damaged}: its checksum does not match")
    with blaming(name):
        plain = zlib.decompressobj().decompress(body, MAX_BYTES)
        stored = msgspec.msgpack.decode(plain, type=Stored, dec_hook=_to_array)
        for part in (stored.grammar, stored.learned):
            if part:
                part.check()
        if not (stored.grammar or stored.learned):
            raise ValueError("it is empty")
    return stored


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report what goes wrong in taking up a file's contents as damage to that file."""
    try:
        yield
    except (msgspec.DecodeError, zlib.error, ValueError, TypeError, IndexError) as error:
        raise ModelError(f"{name}: the model file is damaged: {error}") from None
