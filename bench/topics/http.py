"""`find` over HTTP beside the library call, and the server under 16 clients while it indexes. Linux only."""

import itertools
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any

from harness import RELEASE, Inputs, Row, allocated_megabytes, cpu_seconds, files, overhear

CLIPS, ROUNDS = 200, 11
CLIENTS, LOAD_SECONDS = 16, 60


class Server:
    def __init__(self, db: Path, *options: object) -> None:
        command = [RELEASE / "overhear", "--db", db, "--json", "serve", "--listen", "127.0.0.1:0", *options]
        self.process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE)
        assert self.process.stdout
        self.ready = json.loads(self.process.stdout.readline())

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def connect(self) -> HTTPConnection:
        return HTTPConnection(self.ready["url"].removeprefix("http://"))

    def call(self, connection: HTTPConnection, path: str, body: bytes | None = None) -> Any:
        """Any status but a success ends the benchmark."""
        headers = {"Authorization": f"Bearer {self.ready['token']}", "Content-Type": "application/json"}
        connection.request("GET" if body is None else "POST", f"/api/{path}", body, headers)
        response = connection.getresponse()
        text = response.read()
        assert response.status < 300, f"{path}: {response.status} {text!r}"
        return json.loads(text or "null")

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def best(answer: dict[str, Any]) -> list[str]:
    return [match["path"] for match in answer["matches"][:1]]


def overhead(server: Server, db: Path, clips: list[Path]) -> Row:
    """One process that searches for all the clips stands for the bare library call."""
    connection, served, direct = server.connect(), [], []
    for _ in range(ROUNDS):
        before = server.cpu_seconds()
        for clip in clips:
            server.call(connection, "find", clip.read_bytes())
        served.append(server.cpu_seconds() - before)
        direct.append(cpu_seconds(lambda: overhear(db, "--threads", 1, "find", *clips)))
    # A machine's speed drifts, so only the two halves of one round are compared.
    rounds = sorted(zip(served, direct, strict=True), key=lambda pair: pair[0] / pair[1])
    ours, theirs = (1e3 * seconds / len(clips) for seconds in rounds[ROUNDS // 2])
    return Row("`find` over HTTP", "ms", ours, "the library call", theirs, target=1 / 1.2)


def load(server: Server, cases: list[tuple[bytes, list[str]]], other_music: Path) -> Row:
    end = time.monotonic() + LOAD_SECONDS

    def client(number: int) -> Counter[str]:
        connection, outcomes = server.connect(), Counter[str]()
        for clip, wanted in itertools.cycle(cases[number::CLIENTS]):
            if time.monotonic() > end:
                break
            found = best(server.call(connection, "find", clip))
            outcomes["right" if found == wanted else "wrong" if found else "without a match"] += 1
        return outcomes

    folder = json.dumps({"paths": [str(other_music.resolve())]}).encode()
    connection, sizes = server.connect(), []
    server.call(connection, "index", folder)
    with ThreadPoolExecutor(CLIENTS) as pool:
        counts = pool.map(client, range(CLIENTS))
        while time.monotonic() < end:
            if "running" not in server.call(connection, "index"):
                server.call(connection, "remove", folder)
                server.call(connection, "index", folder)
            sizes.append(allocated_megabytes(server.process.pid))
            time.sleep(0.1)
        outcomes = sum(counts, Counter[str]())
    print(f"answers under load: {dict(outcomes)}", file=sys.stderr)
    assert outcomes.keys() == {"right"}
    third = len(sizes) // 3
    what = f"Memory under {CLIENTS} clients while indexing, in the last third of {LOAD_SECONDS} s"
    return Row(what, "MB", median(sizes[-third:]), "the middle third", median(sizes[third:-third]), 0.9)


def run(inputs: Inputs) -> Iterator[Row]:
    db, clips = inputs.scratch / "db", files(inputs.clips)
    clips = clips[:: max(1, len(clips) // CLIPS)][:CLIPS]
    overhear(db, "index", inputs.music)
    other_music = inputs.data / "genres/clips"
    answers = zip(clips, overhear(db, "find", *clips), strict=True)
    cases = [(clip.read_bytes(), best(answer)) for clip, answer in answers]
    with Server(db) as server:
        yield overhead(server, db, clips)
        yield load(server, cases, other_music)
