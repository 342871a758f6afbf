"""Timing and tables."""

import gc
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import slu

HERE = Path(__file__).parent
ENCODERS = {"default": None, "none": "none"}


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    gc.collect()
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def best_times(*works: Callable[[], Any], rounds: int = 3) -> list[float]:
    """The seconds of each side's best round. The sides take turns, so that noise hits all alike."""
    times = [[timed(work)[1] for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def corpus(data: Path, name: str) -> tuple[list[slu.Record], list[slu.Record]]:
    return slu.read_records(data / name / "train.jsonl"), slu.read_records(
        data / name / "dev.jsonl"
    )


def warm_up() -> None:
    """Compile or load the kernels, which no timing should include."""
    records = list(slu.Grammar(slu.example("cafe")).sample(60))
    for method in ("default", "two-level"):
        slu.train(data=records, method=method, encoder="none").parse("a tea")
    slu.train(slu.example("starter"), encoder="none").parse("uh lights on")
