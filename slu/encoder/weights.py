"""A BERT encoder as a model file holds it."""

import zlib
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from slu import arrays

# Seven bits. Processors without VNNI add two products in 16 bits, which eight would overflow.
LEVELS = 63


class Quantised(NamedTuple):
    """A matrix as whole numbers, with a scale for each row."""

    levels: np.ndarray
    scales: np.ndarray

    def rows(self, which: np.ndarray) -> np.ndarray:
        return self.levels[which] * self.scales[which, None]


def quantised(matrix: np.ndarray, levels: int = LEVELS) -> Quantised:
    scales = (np.maximum(np.abs(matrix).max(axis=1), 1e-12) / levels).astype(np.float32)
    return Quantised(np.rint(matrix / scales[:, None]).astype(np.int8), scales)


class Linear(NamedTuple):
    matrix: Quantised  # by output and input
    bias: np.ndarray


class Norm(NamedTuple):
    gain: np.ndarray
    bias: np.ndarray


class Layer(NamedTuple):
    attention: Linear  # queries, keys and values
    attended: Linear
    first_norm: Norm
    widened: Linear
    narrowed: Linear
    second_norm: Norm


class EncoderWeights(Struct, frozen=True):
    tokenizer: str  # as the `tokenizers` library writes it
    rows: np.ndarray  # of the table, by piece; pieces in scripts that were left out share row 0
    table: Quantised
    positions: np.ndarray
    norm: Norm
    layers: list[Layer]
    heads: int
    epsilon: float


class PackedEncoder(Struct, frozen=True):
    """Compressed by itself, so that it is only unpacked once a sentence needs it."""

    name: str
    data: bytes

    def unpacked(self) -> EncoderWeights:
        plain = zlib.decompressobj().decompress(self.data, arrays.MAX_BYTES)
        return msgspec.msgpack.decode(
            plain, type=EncoderWeights, dec_hook=lambda _, x: arrays.unpacked(x)
        )


def packed(name: str, weights: EncoderWeights) -> PackedEncoder:
    """Weights have no repeats to find, so only their spread is put to use."""
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    plain = msgspec.msgpack.encode(weights, enc_hook=arrays.packed)
    return PackedEncoder(name, packer.compress(plain) + packer.flush())
