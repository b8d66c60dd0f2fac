"""What one call takes by the clock, through each interface, in a tiny library and in a large one."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

import overhear as package
from harness import ROOT, Inputs, Timing, files, overhear

from topics.http import Server

ROUNDS = 5
BATCH = 8
PYTHON_NAMES = {"from": "start", "to": "end"}


@dataclass(frozen=True)
class Call:
    verb: str
    query: Path | None = None
    options: Mapping[str, float] = field(default_factory=dict)


def milliseconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return 1e3 * min(once() for _ in range(ROUNDS))


def calls(clip: Path, hum: Path, copy: Path) -> list[Call]:
    """`copy` is an indexed track under another name, so it has to be decoded."""
    return [
        Call("find", clip),
        Call("hum", hum),
        Call("similar", copy),
        Call("versions", copy),
        Call("phrase", copy, {"from": 10, "to": 15, "range": 0.5}),
        Call("scan", copy),
        Call("dupes"),
    ]


def timing(call: Call, size: str, db: Path, server: Server) -> Timing:
    queries = [call.query] if call.query else []
    flags = [f"--{name}={value}" for name, value in call.options.items()]
    keywords = {PYTHON_NAMES.get(name, name): value for name, value in call.options.items()}
    method, connection = getattr(package.Library(db, threads=1), call.verb), server.connect()
    path, body = f"{call.verb}?{urlencode(call.options)}", call.query.read_bytes() if call.query else None

    def command(times: int) -> float:
        return milliseconds(lambda: overhear(db, "--threads", 1, call.verb, *queries * times, *flags))

    once = command(1)
    return Timing(
        f"`{call.verb}`, {size}",
        rust=(command(1 + BATCH) - once) / BATCH if call.query else None,
        command=once,
        http=milliseconds(lambda: server.call(connection, path, body)),
        python=milliseconds(lambda: method(*queries, **keywords)),
    )


def library(music: Path, clip: Path, hum: Path, scratch: Path) -> Iterator[Timing]:
    db, tracks = scratch / "db", files(music)
    size = f"{len(overhear(db, 'index', music))} tracks"
    copy = Path(
        shutil.copy(sorted(tracks, key=lambda track: track.stat().st_size)[len(tracks) // 2], scratch)
    )
    with Server(db, "--threads", 1) as server:
        for call in calls(clip, hum, copy):
            yield timing(call, size, db, server)
    rescan = milliseconds(lambda: overhear(db, "index")), milliseconds(package.Library(db).index)
    yield Timing(f"`index` with nothing new, {size}", None, rescan[0], None, rescan[1])


def run(inputs: Inputs) -> Iterator[Timing]:
    samples, hum = ROOT / "samples", files(inputs.data / "humming/hums")[0]
    yield from library(
        samples / "music", samples / "clip.opus", samples / "hum.opus", inputs.scratch / "small"
    )
    yield from library(inputs.music, files(inputs.clips)[0], hum, inputs.scratch / "large")
