"""What every benchmark topic shares: its inputs, timers and result rows."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

ROOT = Path(__file__).resolve().parents[1]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "overhear-checks"


@dataclass(frozen=True)
class Inputs:
    """Where the benchmark's data is, and a folder for whatever a topic writes."""

    music: Path
    clips: Path
    vectors: Path
    data: Path
    scratch: Path


@dataclass(frozen=True)
class Row:
    """One cost (time or size, so less is better) of overhear and of a peer, from one run."""

    HEADING: ClassVar = "| What | overhear | Peer | Its cost | Ratio | Aim |\n|---|---|---|---|---|---|"

    what: str
    unit: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    """The least ratio of the peer's cost to ours that the project aims for."""

    def markdown(self) -> str:
        ratio = self.theirs / self.ours
        aim = "" if self.target is None else f"{float(f'{self.target:.2g}'):g}×"
        if self.target is not None and ratio < self.target:
            aim += " (missed)"
        ours, theirs = (f"{figure(cost)} {self.unit}" for cost in (self.ours, self.theirs))
        return f"| {self.what} | {ours} | {self.peer} | {theirs} | {figure(ratio)}× | {aim} |"


@dataclass(frozen=True)
class Timing:
    """The milliseconds of one call through each interface that has it."""

    HEADING: ClassVar = "| Milliseconds | Rust | Command | HTTP | Python |\n|---|---|---|---|---|"

    what: str
    rust: float | None
    """What one more query adds to a command."""
    command: float
    http: float | None
    python: float

    def markdown(self) -> str:
        times = (self.rust, self.command, self.http, self.python)
        return f"| {self.what} | {' | '.join('' if time is None else figure(time) for time in times)} |"


def figure(cost: float) -> str:
    return f"{float(f'{cost:.3g}'):g}"


def allocated_megabytes(process_id: int) -> float:
    """A process's own memory, without mapped files. One that has ended has none. Linux only."""
    words = Path(f"/proc/{process_id}/status").read_text().partition("RssAnon:")[2].split()
    return int(words[0]) / 1000 if words else 0.0


def files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time, of this process and its children, that `work` takes."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def once() -> float:
        start = now()
        work()
        return now() - start

    return min(once() for _ in range(repeats))


def json_lines(*command: object) -> list[dict[str, Any]]:
    """Run a program that prints JSON Lines. Status 1, a search without a match, is no failure."""
    done = subprocess.run([str(word) for word in command], capture_output=True, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{done.args} failed: {done.stderr.decode()}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def overhear(db: Path, *arguments: object) -> list[dict[str, Any]]:
    """Run the command line on the database `db`."""
    return json_lines(RELEASE / "overhear", "--db", db, "--json", *arguments)


def example(name: str, *arguments: object) -> list[dict[str, Any]]:
    """Run one of the workspace's example programs."""
    return json_lines(RELEASE / "examples" / name, *arguments)
