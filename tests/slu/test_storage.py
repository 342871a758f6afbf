import hashlib
import json
import os
import random
import resource
import struct
import subprocess
import sys

import pytest
from helpers import ROOT, command, example, read
from msgspec.structs import replace

import slu
from slu.files import append, writing
from slu.learning.values import number_words
from slu.offscript import scorer
from slu.storage import model_file
from slu.text import languages

FIXTURES = ROOT / "tests/fixtures/format-1"


@pytest.mark.parametrize("name", ["exact", "default", "two-level", "voting"])
def test_models_of_format_1_still_open(name):
    model, records = (
        slu.load(FIXTURES / f"{name}.model"),
        slu.read_records(FIXTURES / "corpus.jsonl"),
    )
    wanted = records[:-1] if name == "exact" else records
    assert slu.evaluate(model, wanted).right == 1
    assert name == "exact" or read(model, "uh switch the fan on") == 'switch(what="fan", on=true)'
    assert name in ("exact", "voting") or read(model, "for 3 minutes wait") == "wait(minutes=3)"


@pytest.mark.parametrize("name", ["calibrated", "sentences"])
def test_models_of_format_1_keep_their_real_sentences(name, tmp_path):
    slu.load(FIXTURES / f"{name}.model").save(tmp_path / "m")
    model = slu.load(tmp_path / "m")
    assert slu.evaluate(model, FIXTURES / "real.jsonl").right == 1
    assert read(model, "hang on 7 minutes") == "wait(minutes=7)"
    assert read(model, "never kill the lamp") == read(model, "zxq wvb") == ""


@pytest.mark.parametrize("name", ["default", "two-level", "calibrated", "sentences"])
def test_models_of_format_1_give_each_path_the_cost_that_they_gave(name):
    """A cost is a sum over every feature, so this fails when the hash of any changes."""
    interpreter = slu.load(FIXTURES / f"{name}.model").interpreter
    for text, cost in json.loads((FIXTURES / "costs.json").read_text())[name].items():
        marks = interpreter.marks(interpreter.lattice(text))
        best = next(interpreter.reader.learner.candidates(text, {}, marks))
        assert best.cost == pytest.approx(cost, abs=2e-3), text


def test_a_saved_model_does_not_follow_the_installed_word_lists(
    cafe, cafe_file, monkeypatch, tmp_path
):
    texts = ["uh a tea", "could you not a tea", "a tea tomorrow"]
    expected = cafe.parse_many(texts)
    monkeypatch.setattr(languages, "FOLDER", tmp_path)
    monkeypatch.setattr(scorer, "WEIGHTS_FILE", tmp_path / "none")
    caches = (languages.language, scorer.shipped_weights, number_words)
    for cached in caches:
        cached.cache_clear()
    try:
        assert not languages.language("en").fillers
        assert slu.load(cafe_file).parse_many(texts) == expected
    finally:
        for cached in caches:
            cached.cache_clear()


def test_the_grammar_of_format_1_still_means_the_same():
    records = slu.read_records(FIXTURES / "corpus.jsonl")[:-1]
    assert slu.evaluate(slu.compile(FIXTURES / "grammar.slu"), records).right == 1


@pytest.mark.parametrize("method", ["default", "two-level", "voting"])
def test_the_same_inputs_give_the_same_bytes(tmp_path, method):
    for seed in "12":
        options = ["--data", FIXTURES / "corpus.jsonl", "--method", method, "-o", tmp_path / seed]
        command(
            "train", FIXTURES / "grammar.slu", *options, env=os.environ | {"PYTHONHASHSEED": seed}
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_cut_or_altered_file_is_refused(cafe_file):
    data, chance = cafe_file.read_bytes(), random.Random(0)
    for at in [*range(60), *chance.sample(range(len(data)), 40)]:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]):
            with pytest.raises(slu.ModelError, match="^name: "):
                model_file.from_bytes(damaged, "name")


def test_a_newer_format_says_so(tmp_path):
    body = b"anything"
    (tmp_path / "m").write_bytes(
        struct.pack("<8sI32s", b"WFSTSLU\n", 3, hashlib.sha256(body).digest()) + body
    )
    with pytest.raises(slu.ModelError, match="newer format 3"):
        slu.load(tmp_path / "m")


@pytest.mark.parametrize("method", ["default", "two-level"])
def test_arrays_are_checked_even_under_a_right_checksum(models, method):
    stored = models[method].stored
    learned = stored.trained
    machine = learned.model.machine._replace(target=learned.model.machine.target + 10**6)
    bad = replace(stored, trained=replace(learned, model=replace(learned.model, machine=machine)))
    with pytest.raises(slu.ModelError, match="arc targets"):
        model_file.from_bytes(model_file.to_bytes(bad), "name")


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "m").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), writing(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [x.read_bytes() for x in tmp_path.iterdir()] == [b"old"]


def test_a_full_disk_leaves_models_and_logs_whole(tmp_path):
    (tmp_path / "m").write_bytes(b"old")
    append(tmp_path / "log", b"first\n")
    model, limits = example("starter").model, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        for write in (
            lambda: model.save(tmp_path / "m"),
            lambda: append(tmp_path / "log", b"a second line\n"),
        ):
            with pytest.raises(slu.DataError, match="cannot write it"):
                write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [x.read_bytes() for x in sorted(tmp_path.iterdir())] == [b"first\n", b"old"]


def test_decoding_needs_no_pynini_and_building_says_where_to_get_it(cafe_file):
    program = f"""
import sys
sys.modules["pynini"] = sys.modules["pywrapfst"] = None
import slu
print(slu.load({str(cafe_file)!r}).with_lists({{}}).parse("uh a tea").frames[0].type)
try:
    slu.compile("any.slu")
except slu.SluError as error:
    print(error)
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert printed.startswith("order\n")
    assert "conda-forge" in printed
