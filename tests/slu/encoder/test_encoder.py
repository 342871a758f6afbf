"""Fetching, storing and running an encoder. A tiny one with random weights needs no hub."""

import http.server
import json
import os
import shutil
import string
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers import command, example, grammar, read
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import slu
from slu.encoder.encoding import Encoder
from slu.encoder.fetching import encoder_for
from slu.text.words import words_of

WIDTH, HEADS, LAYERS = 32, 4, 2
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea", "coffee", *string.ascii_lowercase]
PIECES += [f"##{letter}" for letter in string.ascii_lowercase]
TOKENIZER = {
    "version": "1.0", "truncation": None, "padding": None, "decoder": None,
    "added_tokens": [
        {"id": at, "content": x, "single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
        for at, x in enumerate(PIECES[:4])
    ],
    "normalizer": {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
    "model": {
        "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100, "vocab": {x: at for at, x in enumerate(PIECES)},
    },
}  # fmt: skip
SONGS = "$start = @play( play ^song(<text>) [by ^artist(<text>)] ) | @stop( stop the music );"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, chance = tmp_path_factory.mktemp("tiny"), np.random.default_rng(0)
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for name, rows in (("word", len(PIECES)), ("position", 64), ("token_type", 2)):
        shapes[f"embeddings.{name}_embeddings"] = (rows, WIDTH)
    for layer in (f"encoder.layer.{at}" for at in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = (WIDTH, WIDTH)
        shapes[f"{layer}.intermediate.dense"] = (2 * WIDTH, WIDTH)
        shapes[f"{layer}.output.dense"] = (WIDTH, 2 * WIDTH)
        shapes[f"{layer}.attention.output.LayerNorm"] = shapes[f"{layer}.output.LayerNorm"] = (WIDTH,)  # fmt: skip
    tensors = {}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = chance.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        tensors[f"{name}.bias"] = chance.normal(0, 0.1, shape[:1]).astype(np.float32)
    save_file(tensors, path / "model.safetensors")
    config = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "layer_norm_eps": 1e-12}
    (path / "config.json").write_text(json.dumps(config))
    (path / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    return path


@pytest.fixture(scope="module")
def packed(folder):
    return encoder_for(folder, "en", [])


def plain_bert(tensors, ids):
    """The last layer, as Devlin et al. define it."""

    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        centred = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return centred * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    tables = (tensors[f"embeddings.{x}_embeddings.weight"] for x in ("word", "position", "token_type"))  # fmt: skip
    x = norm(next(tables)[ids] + next(tables)[: len(ids)] + next(tables)[0], "embeddings")
    for layer in (f"encoder.layer.{at}" for at in range(LAYERS)):
        query, key, value = (
            linear(x, f"{layer}.attention.self.{name}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        scores = np.exp(query @ key.swapaxes(1, 2) / np.sqrt(WIDTH / HEADS))
        mixed = (scores / scores.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(x.shape)
        x = norm(x + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = linear(x, f"{layer}.intermediate.dense")
        gelu = wide / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (wide + 0.044715 * wide**3)))
        x = norm(x + linear(gelu, f"{layer}.output.dense"), f"{layer}.output")
    return x


def test_the_quantised_network_is_bert(folder, packed):
    ids = [PIECES.index(x) for x in ("[CLS]", "a", "tea", "o", "##r", "coffee", "[SEP]")]
    states = plain_bert(load_file(folder / "model.safetensors"), ids)
    expected = np.array([states[1], states[2], states[3:5].mean(0), states[5], states.mean(0)])
    found = Encoder(packed).encode(["A tea, or coffee?"])[0]
    assert np.abs(np.vstack([found.words, found.sentence])[:, WIDTH:] - expected).max() < 0.15


def test_any_text_has_a_vector_for_each_word_and_the_same_in_a_batch(packed):
    alone, together = Encoder(packed), Encoder(packed)

    @given(st.lists(st.text(max_size=90) | st.text("ab' -", max_size=300), min_size=1, max_size=5))
    def check(texts):
        for text, found in zip(texts, together.encode(texts), strict=True):
            assert len(found.words) == len(words_of(text))
            assert np.array_equal(found.words, alone.encode([text])[0].words)

    check()


def test_a_model_holds_its_encoder(folder, orders, tmp_path):
    own = shutil.copytree(folder, tmp_path / "encoder")
    model = slu.train(data=orders, encoder=own)
    model.save(tmp_path / "m")
    shutil.rmtree(own)
    texts = [f"zorp {x.text}" for x in example("cafe").sample(40, seed=2)]
    results = model.parse_many(texts, min_confidence=0)
    assert results != slu.train(data=orders).parse_many(texts, min_confidence=0)
    assert results == [slu.load(tmp_path / "m").parse(x, min_confidence=0) for x in texts[:3]] + results[3:]  # fmt: skip
    assert results == [model.parse(x, min_confidence=0) for x in texts]


def test_an_exact_match_does_not_load_the_encoder(folder, tmp_path):
    slu.train(grammar(SONGS), encoder=folder).save(tmp_path / "m")
    program = """import slu, sys
model = slu.load(sys.argv[1])
for text in ("stop the music", "play stand by me by ben", "stop the zorp"):
    print(model.parse(text).source, "onnxruntime" in sys.modules)
print({"huggingface_hub", "torch", "pynini"} & set(sys.modules))"""
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "m"], text=True)
    assert printed.splitlines() == ["exact False", "exact False", "none True", "set()"]


@pytest.fixture
def empty_hub(tmp_path):
    """The environment of a machine whose hub has no models."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        yield os.environ | hub | {"SLU_ENCODER": ""}
        server.shutdown()


def test_only_the_default_encoder_may_be_missing(empty_hub, tmp_path):
    (tmp_path / "g.slu").write_text(SONGS)
    line = "train", tmp_path / "g.slu", "-o", tmp_path / "m"
    status, _, said = command(*line, "--encoder", "some/where", env=empty_hub)
    assert status and "some/where cannot be fetched" in said and not (tmp_path / "m").exists()
    status, _, said = command(*line, env=empty_hub)
    assert not status and sum("so the model is trained without one" in x for x in said.splitlines()) == 1  # fmt: skip
    assert read(slu.load(tmp_path / "m"), "uh stop the music") == "stop()"


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("tokenizer.json", None, "needs tokenizer.json"),
        ("tokenizer.json", "{}", "cannot be used"),
        ("config.json", '{"model_type": "mpnet"}', "its model_type is mpnet"),
        ("config.json", "{}", "not a BERT encoder"),
        ("model.safetensors", "nonsense", "cannot be used"),
    ],
)
def test_a_bad_folder_is_named_with_its_fault(folder, tmp_path, file, text, cause):
    own = shutil.copytree(folder, tmp_path / "encoder")
    (own / file).write_text(text) if text else (own / file).unlink()
    with pytest.raises(slu.DataError, match=f"encoder: .*{cause}"):
        slu.train(grammar(SONGS), encoder=own)
