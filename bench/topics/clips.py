"""`index` beside decoding alone, `find` beside audfprint, `scan`, and `dupes` beside fpcalc."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import CACHE, RELEASE, Inputs, Row, cpu_seconds, files, overhear

AUDFPRINT = Path(sys.executable).with_name("audfprint")
PEER_CLIPS = 60
SCANNED_TRACKS = 12


def quietly(*command: object) -> subprocess.CompletedProcess[bytes]:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def indexing(inputs: Inputs) -> Iterator[Row]:
    """An eighth of the music as it is, and the start of some of that in other codecs."""
    sample = files(inputs.music)[::8]
    libraries = {"mixed": sample}
    for codec in ("flac", "opus", "mp3"):
        libraries[codec] = [inputs.scratch / f"{number}.{codec}" for number in range(6)]
        for track, copy in zip(sample[1::4], libraries[codec], strict=False):
            quietly(
                "ffmpeg",
                "-t",
                180,
                "-i",
                track,
                "-vn",
                "-sample_fmt",
                "s16p" if codec == "mp3" else "s16",
                copy,
            )
    for name, tracks in libraries.items():
        yield beside_decoding(name, tracks, inputs.scratch / f"db-{name}")


def beside_decoding(name: str, tracks: list[Path], db: Path) -> Row:
    ours = cpu_seconds(lambda: overhear(db, "index", *tracks))
    decode = ("-map", "a:0", "-f", "null", "-")
    theirs = cpu_seconds(lambda: [quietly("ffmpeg", "-threads", 1, "-i", track, *decode) for track in tracks])
    return Row(f"Indexing {len(tracks)} files, {name}", "s", ours, "ffmpeg, only decoding", theirs, 1 / 2.5)


def finding(inputs: Inputs, db: Path) -> Iterator[Row]:
    clips = files(inputs.clips)

    # It takes minutes to build, so it is kept.
    table = RELEASE.parent / f"bench-audfprint-{len(files(inputs.music))}.pklz"
    if not table.exists():
        quietly(AUDFPRINT, "--dbase", table, "--continue-on-error", "new", *files(inputs.music))
    few = clips[:: len(clips) // PEER_CLIPS]
    loading = cpu_seconds(lambda: quietly(AUDFPRINT, "--dbase", table, "match", few[0]))
    theirs = (cpu_seconds(lambda: quietly(AUDFPRINT, "--dbase", table, "match", *few)) - loading) / (
        len(few) - 1
    )
    # Unknown music goes through every stage. It is cut first, so that it is not timed decoding more.
    unknown = []
    for number, track in enumerate(files(inputs.data / "genres/clips")[::3]):
        unknown.append(inputs.scratch / f"unknown-{number}.wav")
        quietly("ffmpeg", "-ss", 10, "-t", 5, "-i", track, "-ac", 1, unknown[-1])
    # Every second one is from this library.
    in_rooms = sorted((CACHE / "music-field-room-200").glob("*.flac"))[::2]
    for name, queries, aim in [
        ("a damaged 5 s clip", clips, 6),
        ("5 s in a room", in_rooms, 1 / 0.15),
        ("5 s of unknown music", unknown, 1 / 0.6),
    ]:
        find = partial(overhear, db, "--threads", 1, "find", "--to", 5, *queries)
        ours = cpu_seconds(find, repeats=2) / len(queries)
        yield Row(f"`find`, {name}", "ms", 1e3 * ours, "audfprint, after loading", 1e3 * theirs, aim)


def scanning(name: str, tracks: list[Path], inputs: Inputs, db: Path) -> Row:
    """A minute of each track, 3% fast, as one MP3."""
    recording = inputs.scratch / f"{name}.mp3"
    sources = [word for track in tracks for word in ("-t", 60, "-i", track)]
    graph = f"concat=n={len(tracks)}:v=0:a=1,aresample=44100,asetrate=45423,aresample=44100"
    quietly("ffmpeg", *sources, "-filter_complex", graph, recording)
    ours = cpu_seconds(lambda: overhear(db, "scan", recording), repeats=2)
    seconds = overhear(inputs.scratch / "lengths", "compare", recording, tracks[0])[0]["a_duration"]
    return Row(f"`scan`, music that is {name}", "s", ours, "playing it", seconds, 200)


def run(inputs: Inputs) -> Iterator[Row]:
    yield from indexing(inputs)
    db, tracks = inputs.scratch / "db", files(inputs.music)
    overhear(db, "index", inputs.music)
    yield from finding(inputs, db)
    yield scanning("known", tracks[3 :: len(tracks) // SCANNED_TRACKS], inputs, db)
    yield scanning("unknown", files(inputs.data / "genres/clips")[::12], inputs, db)
    ours = cpu_seconds(lambda: overhear(db, "dupes"), repeats=2)
    theirs = cpu_seconds(lambda: quietly("fpcalc", "-ignore-errors", *tracks))
    yield Row(f"`dupes`, {len(tracks)} indexed tracks", "s", ours, "fpcalc, only fingerprinting", theirs, 1)
