"""Arrays as a model file holds them: their type, their shape and their bytes."""

from typing import Any

import numpy as np

MAX_BYTES = 2**32  # of a model once it is decompressed

_DTYPES = ("|i1", "<i4", "<i8", "<f4", "<f8")


def packed(array: Any) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def unpacked(parts: Any) -> np.ndarray:
    dtype, shape, data = parts
    if dtype not in _DTYPES:
        raise ValueError("invalid array")
    return np.frombuffer(data, dtype).reshape(shape).copy()
