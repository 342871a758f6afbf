"""Short ways to make models and to say what they read."""

import functools
import subprocess
import sys
from pathlib import Path

import slu

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared/data"


@functools.cache
def grammar(text):
    return slu.Grammar.from_text(text)


def exact(text):
    return grammar(text).model


@functools.cache
def trained(text, method="default"):
    return slu.train(grammar(text), method=method)


@functools.cache
def example(name):
    return slu.Grammar(slu.example(name))


def shown(result):
    return " ".join(map(str, result.frames))


def read(model, text, context=None, **options):
    """The frames as text, which is empty for a refusal."""
    return shown(model.parse(text, context, **options))


def sentences(text):
    return sorted(record.text for record in grammar(text).sentences())


def command(*arguments, stdin=b"", **options):
    """Run `slu` in a process of its own."""
    line = [sys.executable, "-m", "slu", *map(str, arguments)]
    done = subprocess.run(line, input=stdin, capture_output=True, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.returncode, done.stdout.decode(), done.stderr.decode()
