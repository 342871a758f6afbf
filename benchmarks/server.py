"""The server on loopback, under a few connections that each wait for every answer."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import slu
from benchmarks.common import table

REQUESTS, CONNECTIONS = 100_000, 8


async def _client(port: int, texts: list[str], times: list[float]) -> int:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    errors = 0
    for text in texts:
        body, start = json.dumps({"text": text}).encode(), time.perf_counter()
        writer.write(
            b"POST /parse HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n%b"
            % (len(body), body)
        )
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        errors += b" 200 " not in head or json.loads(reply)["text"] != text
        times.append(time.perf_counter() - start)
    writer.close()
    return errors


async def _load(port: int, texts: list[str], model: slu.Model, path: Path) -> list[str]:
    times, start = list[float](), time.perf_counter()
    clients = asyncio.gather(
        *(_client(port, texts[at::CONNECTIONS], times) for at in range(CONNECTIONS))
    )
    await asyncio.sleep(2)
    model.save(path)  # the server takes it up under load
    errors, seconds = sum(await clients), time.perf_counter() - start
    return [
        f"{len(times):,}",
        f"{len(times) / seconds:,.0f}/s",
        f"{1e3 * np.percentile(times, 99):.1f} ms",
        str(errors),
    ]


def run(_: Path) -> None:
    grammar = slu.Grammar(slu.example("cafe"))
    texts = [
        f"uh {x.text}" if at % 5 == 0 else x.text for at, x in enumerate(grammar.sample(REQUESTS))
    ]
    with tempfile.TemporaryDirectory() as folder:
        (model := slu.train(grammar)).save(path := Path(folder) / "cafe.model")
        line = [sys.executable, "-m", "slu", "serve", path, "--port", "0"]
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
            try:
                address = next(line for line in process.stderr if "http://" in line)
                row = asyncio.run(
                    _load(int(address.split(":")[-1].split("/")[0]), texts, model, path)
                )
            finally:
                process.terminate()
    table("Server", ("requests", "rate", "99th percentile", "errors"), [row])
