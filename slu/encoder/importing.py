"""A BERT encoder's files, as the Hugging Face hub lays them out, into our quantised weights."""

import functools
import json
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from slu.encoder.weights import EncoderWeights, Layer, Linear, Norm, quantised
from slu.errors import DataError
from slu.files import read_text

CONFIG, TOKENIZER, TENSORS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
MAX_PIECES = 256  # of one sentence
_WANTED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}


@functools.cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0] if letter.isalpha() else ""


def scripts_of(texts: Iterable[str]) -> frozenset[str]:
    """Such as CYRILLIC. Names are written in Latin letters in any language."""
    return frozenset({"", "LATIN", *map(_script, set("".join(texts)))})


def _rows(tokenizer: str, size: int, scripts: frozenset[str]) -> tuple[np.ndarray, np.ndarray]:
    """The pieces that lower-case text in these scripts can have, and the row of each piece."""
    compiled = Tokenizer.from_str(tokenizer).compile()
    model = json.loads(tokenizer)["model"]
    pieces = compiled.decode_tokens(list(range(len(model["vocab"]))))
    unknown = model["unk_id"] if "unk_id" in model else model["vocab"][model["unk_token"]]
    usable = (
        at
        for at, piece in enumerate(pieces)
        if piece == piece.lower() and scripts.issuperset(map(_script, piece))
    )
    kept = np.array([unknown, *compiled.encode("").ids, *usable])
    rows = np.zeros(size, np.int32)
    rows[kept] = np.arange(len(kept))
    return kept, rows


def _layer(tensors: dict[str, np.ndarray], prefix: str) -> Layer:
    def pair(*names: str) -> list[np.ndarray]:
        return [
            np.concatenate([tensors[f"{prefix}.{name}.{kind}"] for name in names])
            for kind in ("weight", "bias")
        ]

    def linear(*names: str) -> Linear:
        matrix, bias = pair(*names)
        return Linear(quantised(matrix), bias)

    return Layer(
        linear("attention.self.query", "attention.self.key", "attention.self.value"),
        linear("attention.output.dense"),
        Norm(*pair("attention.output.LayerNorm")),
        linear("intermediate.dense"),
        linear("output.dense"),
        Norm(*pair("output.LayerNorm")),
    )


def _weights(folder: Path, scripts: frozenset[str]) -> EncoderWeights:
    config, tokenizer = json.loads(read_text(folder / CONFIG)), read_text(folder / TOKENIZER)
    for key, value in _WANTED.items():
        if config.get(key, value) != value:
            raise ValueError(f"its {key} is {config[key]}, and only {value} can be used")
    tensors = {
        name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
        for name, tensor in load_file(folder / TENSORS).items()
    }
    table = tensors["embeddings.word_embeddings.weight"]
    kept, rows = _rows(tokenizer, len(table), scripts)
    positions = tensors["embeddings.position_embeddings.weight"][:MAX_PIECES]
    return EncoderWeights(
        json.dumps(json.loads(tokenizer), ensure_ascii=False, separators=(",", ":")),
        rows,
        quantised(table[kept]),
        positions + tensors["embeddings.token_type_embeddings.weight"][0],
        Norm(tensors["embeddings.LayerNorm.weight"], tensors["embeddings.LayerNorm.bias"]),
        [_layer(tensors, f"encoder.layer.{at}") for at in range(config["num_hidden_layers"])],
        config["num_attention_heads"],
        config["layer_norm_eps"],
    )


def read_encoder(folder: Path, name: str, scripts: frozenset[str]) -> EncoderWeights:
    if lacking := [file for file in FILES if not (folder / file).is_file()]:
        raise DataError(f"{name}: an encoder needs {', '.join(lacking)}, which it lacks")
    try:
        return _weights(folder, scripts)
    except KeyError as error:
        raise DataError(f"{name}: this is not a BERT encoder: it has no {error}") from None
    except (ValueError, TypeError, AttributeError, IndexError, SafetensorError) as error:
        raise DataError(f"{name}: this encoder cannot be used: {error}") from None
