"""How cost grows when one size is ten times the usual."""

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import slu
from benchmarks.common import best_times, table, timed, warm_up
from slu.corpus.sampling import made_up_word


def _grammar(folder: Path, types: int = 20, patterns: int = 3, entries: int = 2000) -> slu.Grammar:
    chance = random.Random(0)

    def words(count: int) -> str:
        return " ".join(made_up_word(chance) for _ in range(count))

    (folder / "names.tsv").write_text("\n".join(words(2) for _ in range(entries)))

    def pattern() -> str:
        return f"{words(2)} [{words(1)}] ^x($name) {words(1)}"

    frames = (f"@f{n}({' | '.join(pattern() for _ in range(patterns))})" for n in range(types))
    (folder / "g.slu").write_text(f'$name = <file "names.tsv">; $start = {" | ".join(frames)};')
    return slu.Grammar(folder / "g.slu")


def _per_sentence(model: slu.Model, texts: list[str]) -> float:
    return best_times(lambda: model.parse_many(texts))[0] / len(texts)


def _exact(folder: Path, **sizes: int) -> dict[str, float]:
    grammar, reading = timed(_grammar, folder, **sizes)
    model, compiling = timed(slu.compile, grammar)
    texts = [record.text for record in grammar.sample(1000)]
    return {"compile": reading + compiling, "exact match": _per_sentence(model, texts)}


def _learned(folder: Path, sentences: int = 2000, **sizes: int) -> dict[str, float]:
    grammar = _grammar(folder, **sizes)
    model, training = timed(slu.train, data=list(grammar.sample(sentences)))
    texts = [record.text for record in grammar.sample(1000, seed=1)]
    return {"training": training, "default model": _per_sentence(model, texts)}


def _long(items: int) -> dict[str, float]:
    grammar, text = slu.Grammar(slu.example("cafe")), " and ".join(["two large teas"] * items)
    trained, learned = slu.train(grammar), slu.train(data=list(grammar.sample(2000)))
    return {
        "exact match": _per_sentence(trained, [text] * 200),
        "off script": _per_sentence(trained, [f"to go {text}"] * 20),
        "default model": _per_sentence(learned, [text] * 200),
    }


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds > 0.01 else f"{1e6 * seconds:,.0f} µs"


def _rows(folder: Path) -> Iterator[list[str]]:
    sizes: dict[str, tuple[int, Callable[[int], dict[str, float]]]] = {
        "words in a sentence": (11, lambda n: _long((n + 1) // 4)),
        "patterns": (100, lambda n: _exact(folder, patterns=n // 20)),
        "list entries": (10_000, lambda n: _exact(folder, entries=n)),
        "frame types": (20, lambda n: _learned(folder, 4000, types=n)),
        "training sentences": (2000, lambda n: _learned(folder, n)),
    }
    for name, (usual, measure) in sizes.items():
        small, large = measure(usual), measure(10 * usual)
        for work in small:
            yield [
                f"{usual:,} {name}",
                work,
                _time(small[work]),
                _time(large[work]),
                f"{large[work] / small[work]:.1f}×",
            ]


def run(_: Path) -> None:
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        table("Growth", ("usual size", "work", "usual", "ten times", "growth"), _rows(Path(folder)))
