"""The command line beside the Python API: rate, memory, and the time to the first result."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import slu
from benchmarks.common import best_times, corpus, table, warm_up

LINES = 1_000_000
SLU = Path(sys.executable).with_name("slu")
# A child's peak memory starts at its parent's, so a small parent runs the command and reports.
_WATCH = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def _command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", _WATCH, SLU, *map(str, arguments)])
    return time.perf_counter() - start, int(peak) / 1024


def run(data: Path) -> None:
    warm_up()
    train, dev = corpus(data, "snips")
    model, texts = slu.train(data=train), [record.text for record in dev]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "learned")
        slu.train(slu.example("cafe")).save(folder / "cafe")
        for count in (1, LINES // 10, LINES):
            (folder / f"{count}.txt").write_text(
                "\n".join(itertools.islice(itertools.cycle(texts), count))
            )
        rate = 20 * len(texts) / best_times(lambda: model.parse_many(texts * 20))[0]
        rows = [["`slu --help`", f"{min(_command('--help') for _ in range(5))[0]:.2f} s", ""]]
        for kind in ("learned", "cafe"):
            seconds, peak = min(
                _command("decode", folder / kind, folder / "1.txt") for _ in range(4)
            )
            rows.append([f"first result, {kind} model", f"{seconds:.2f} s", f"{peak:.0f} MB"])
        for count, workers in ((LINES // 10, 1), (LINES, 1), (LINES, 2))[
            : 1 + (os.cpu_count() or 1)
        ]:
            seconds, peak = _command(
                "decode", folder / "learned", folder / f"{count}.txt", "--workers", workers
            )
            speed = f"{count / seconds:,.0f}/s, {count / seconds / rate:.0%} of `parse_many`"
            rows.append(
                [
                    f"{count:,} lines, {workers} process{'es' * (workers > 1)}",
                    speed,
                    f"{peak:.0f} MB",
                ]
            )
        seconds, peak = _command(
            "train", "--data", data / "top-navigation/train.jsonl", "-o", folder / "large"
        )
        rows.append(["train on top-navigation", f"{seconds:.0f} s", f"{peak:.0f} MB"])
        seconds, peak = _command(
            "train", data / "home-assistant/en/grammar.json", "-o", folder / "large"
        )
        rows.append(
            ["train on Home Assistant's English grammar", f"{seconds:.0f} s", f"{peak:.0f} MB"]
        )
    table("Command line", ("work", "time", "peak memory"), rows)
