"""Hashing, and a table from 64-bit hashes to dense numbers that kernels can read."""

import numpy as np

from fst.jit import inner, kernel, wide

_MULTIPLIER = 0x9E3779B97F4A7C15 - 2**64


@inner
def mix(first: int, second: int) -> int:
    """The hash of a pair. Model files hold its results, so it must never change."""
    value = (wide(first) * 0x2545F4914F6CDD1D + wide(second) + 1) * _MULTIPLIER
    return value ^ ((value >> 32) & 0xFFFFFFFF)


@kernel
def table_of(keys: np.ndarray) -> np.ndarray:
    """Rows of (key, its index in `keys`), at most half full."""
    size = 8
    while size < 2 * len(keys):
        size *= 2
    table = np.full((size, 2), -1, np.int64)
    for index, key in enumerate(keys):
        cell = key & (size - 1)
        while table[cell, 1] >= 0:
            cell = (cell + 1) & (size - 1)
        table[cell, 0], table[cell, 1] = key, index
    return table


@inner
def find(table: np.ndarray, key: int) -> int:
    """The index of a key, or -1."""
    mask = len(table) - 1
    cell = key & mask
    while table[cell, 0] != key and table[cell, 1] >= 0:
        cell = (cell + 1) & mask
    index: int = table[cell, 1]
    return index
