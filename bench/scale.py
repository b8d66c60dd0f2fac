"""Time, memory and disk of libraries of growing size: `python3 bench/scale.py FOLDER [TRACKS...]`.

The libraries are made in FOLDER unless they are there. 100,000 tracks take 11 GB. It runs on Linux only.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import CACHE, RELEASE, ROOT, allocated_megabytes, files

MUSIC, CLIPS, DATA = CACHE / "music/library", CACHE / "music-clips", ROOT.parent / "shared/data"
ROOM_CLIPS = CACHE / "music-field-room-200"


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    clock_seconds: float
    megabytes: float
    """The most that it had allocated, mapped files aside."""
    lines: list[dict[str, Any]]

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.3g} s, {self.megabytes:.0f} MB"

    def each(self) -> str:
        return f"{1e3 * self.cpu_seconds / len(self.lines):.3g} ms"


def measure(*command: object) -> Run:
    with tempfile.TemporaryFile() as out:
        started = time.monotonic()
        child = subprocess.Popen([str(word) for word in command], stdout=out, stderr=subprocess.DEVNULL)
        megabytes = 0.0
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            megabytes = max(megabytes, allocated_megabytes(child.pid))
            time.sleep(0.002)
        child.returncode = os.waitstatus_to_exitcode(ended[1])
        assert child.returncode in (0, 1), command
        out.seek(0)
        cpu_seconds = ended[2].ru_utime + ended[2].ru_stime
        return Run(cpu_seconds, time.monotonic() - started, megabytes, [json.loads(line) for line in out])


def table(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def hums() -> tuple[Path, dict[Path, list[str]]]:
    """Tunes to add, and some queries with the stems of their right answers."""
    rows = table(DATA / "humming/truth.tsv")[::20]
    right = {DATA / "humming" / row["query"]: [Path(n).stem for n in row["right"].split(",")] for row in rows}
    return DATA / "humming/tunes", right


def performances() -> tuple[Path, dict[Path, list[str]]]:
    pieces = {Path(row["file"]).stem: row["piece"] for row in table(DATA / "performances/truth.tsv")}
    queries = files(CACHE / "performances")[::6]
    return CACHE / "performances", {q: [n for n in pieces if pieces[n] == pieces[q.stem]] for q in queries}


def rank(line: dict[str, Any], stems: list[str]) -> int:
    return next(
        (place for place, match in enumerate(line["matches"]) if Path(match["path"]).stem in stems), 10
    )


def forget_third(db: Path, filler: Path) -> Run:
    """A third of the albums in the first 20,000 tracks, which has a full segment written again."""
    albums = sorted(filler.glob("*/*"), key=lambda album: int(album.name))[: 20_000 // 12 : 3]
    with tempfile.TemporaryDirectory(dir=db.parent) as copy:
        shutil.copy(db / "catalogue.sqlite", copy)
        shutil.copytree(db / "segments", Path(copy) / "segments", copy_function=os.link)
        run = measure(RELEASE / "overhear", "--db", copy, "--json", "remove", *albums)
        assert set(os.listdir(Path(copy) / "segments")) != set(os.listdir(db / "segments"))
        return run


def fastest(db: Path, *arguments: object, repeats: int = 1) -> Run:
    runs = (measure(RELEASE / "overhear", "--db", db, "--json", *arguments) for _ in range(repeats))
    return min(runs, key=lambda run: run.cpu_seconds)


def in_rooms(db: Path) -> dict[str, str]:
    """Half of these clips are from the Emotify set, which is added for a moment."""
    rows = table(ROOM_CLIPS / "truth.tsv")
    fastest(db, "index", DATA / "genres/clips")
    runs = [fastest(db, "find", "--to", 5, row["clip"]) for row in rows]
    fastest(db, "remove", DATA / "genres/clips")
    named = [[match["path"] for match in run.lines[0]["matches"][:1]] for run in runs]
    right = sum(paths == [row["source"]] for paths, row in zip(named, rows, strict=True))
    seconds = sorted(run.clock_seconds for run in runs)
    return {
        "5 s in a room: right track": f"{right / len(rows):.3f}",
        "By the clock: median, 90%, slowest": ", ".join(
            f"{seconds[round(share * (len(rows) - 1))]:.2g} s" for share in (0.5, 0.9, 1)
        ),
        "The most memory": f"{max(run.megabytes for run in runs):.0f} MB",
    }


def find_figures(folder: Path, size: int) -> dict[str, str]:
    run = partial(fastest, folder / f"db-{size}")
    truth = table(CLIPS / "truth.tsv")
    found = run("--threads", 1, "find", *(CLIPS / row["clip"] for row in truth))
    firsts = [next((match["path"] for match in line["matches"]), None) for line in found.lines]
    right = [
        first == row["source"]
        for first, row in zip(firsts, truth, strict=True)
        if row["condition"] != "absent"
    ]
    false = sum(bool(first) for first, row in zip(firsts, truth, strict=True) if row["condition"] == "absent")
    others = run("find", "--from", 10, "--to", 15, *files(DATA / "genres/clips"))
    false += sum(bool(line["matches"]) for line in others.lines)
    clean = [CLIPS / row["clip"] for row in truth if row["condition"] == "clean"]
    return {
        "`find`: right track": f"{sum(right) / len(right):.3f}",
        "`find`: false matches of 316": str(false),
        "`find`: a clean clip": run("--threads", 1, "find", *clean, repeats=3).each(),
        "`find`: mean of all clips": f"{found.each()}, {found.megabytes:.0f} MB",
        "`find`: unknown music": others.each(),
        "`find`: a clean clip, whole process": run("find", clean[0], repeats=9).each(),
    } | in_rooms(folder / f"db-{size}")


def other_figures(folder: Path, size: int) -> dict[str, str]:
    db, filler = folder / f"db-{size}", folder / f"filler/{size}"
    run = partial(fastest, db)
    status, track = run("status").lines[0], files(MUSIC)[0]
    result = {
        "Hours": f"{status['duration'] / 3600:,.0f}",
        "Disk": f"{status['bytes'] / 1e6:,.0f} MB",
        "`similar`, whole process": run("similar", track, repeats=9).each(),
        "`hum`": str(run("hum", files(DATA / "humming/hums")[0], repeats=2)),
        "`versions`": str(run("versions", track, repeats=2)),
        "`playlist`": str(run("playlist", track, repeats=2)),
        "`clusters`": str(run("clusters", "--limit", 3)),
        "`dupes`": str(run("dupes")),
    }
    if filler.exists():
        rescan = run("index", filler, repeats=3)
        walk = min(measure("find", filler, "-type", "f", "-size", "-0").cpu_seconds for _ in range(3))
        result["Rescan"] = f"{rescan}, {rescan.cpu_seconds / walk:.1f} × a walk with `stat`"
        result["Rewriting a segment, after `remove`"] = str(forget_third(db, filler))
    with tempfile.TemporaryDirectory() as album:
        for clip in files(DATA / "genres/clips")[:12]:
            shutil.copy(clip, album)
        result["Adding 12 short tracks"] = str(run("index", album))
        run("remove", album)
    for verb, (added, answers) in {"hum": hums(), "versions": performances()}.items():
        run("index", added)
        lines = run(verb, *answers).lines
        run("remove", added)
        ranks = [rank(line, names) for line, names in zip(lines, answers.values(), strict=True)]
        result[f"`{verb}`: first, and in ten, of {len(ranks)}"] = (
            f"{ranks.count(0)}, {sum(r < 10 for r in ranks)}"
        )
    return result


def main() -> None:
    folder, sizes = (
        Path(sys.argv[1]).resolve(),
        [int(size) for size in sys.argv[2:]] or [0, 1000, 10_000, 100_000],
    )
    if missing := [str(size) for size in sizes if not (folder / f"db-{size}").exists()]:
        subprocess.run([RELEASE / "examples/fill_library", MUSIC, folder, *missing], check=True)
    for figures in (find_figures, other_figures):
        columns = [figures(folder, size) for size in sizes]
        print("\n| Tracks |", " | ".join(f"{size:,}" if size else "real only" for size in sizes), "|")
        print("|---" * (len(sizes) + 1) + "|")
        for name in columns[-1]:
            print(f"| {name} |", " | ".join(column.get(name, "") for column in columns), "|")


if __name__ == "__main__":
    main()
