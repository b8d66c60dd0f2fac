"""Write pieces that are hard to tell apart: in one key, at one tempo, on the same samples.

    python tools/same_samples.py SOUND_FONT PERFORMANCES SEED OUT

Each band gets a folder of random pieces. `piano` has the starts of half of the pieces in PERFORMANCES:
the even ones for seed 0, and the odd ones for seed 1. That folder has `midi/`, and `truth.tsv` with the
columns `file` and `piece`.
"""

import argparse
import csv
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np
from numpy.random import Generator

BANDS, PIECES, BARS, PIANO_SECONDS = 3, 20, 24, 50
EIGHTH_TICKS = 240
SCALE = [0, 2, 4, 5, 7, 9, 11]
PROGRAMS = [[0, 11, 24, 40, 56, 73], [0, 4, 19, 25, 46, 48], [32, 33, 38, 42]]
"""General MIDI's, for the tune, the chords and the bass."""
DRUM_CHANNEL, DRUMS = 9, [36, 38, 42]

Note = tuple[int, int, int, int]
"""A channel, a key, and a start and a length in eighths."""


def key(degree: int) -> int:
    return 60 + 12 * (degree // 7) + SCALE[degree % 7]


def notes(rng: Generator, has_drums: bool) -> Iterator[Note]:
    degree, at = 7, 0
    while at < 8 * BARS:
        degree, length = int(np.clip(degree + rng.integers(-3, 4), 2, 14)), int(rng.choice([1, 1, 2, 2, 3]))
        yield 0, key(degree), at, length
        at += length
    for at in range(0, 8 * BARS, 4):
        root = int(rng.integers(6))
        yield from ((1, key(root + step) - 12, at, 4) for step in (0, 2, 4))
        yield 2, key(root) - 24, at, 4
    beat = rng.random((len(DRUMS), 8)) < 0.4 * has_drums
    for at in range(8 * BARS):
        yield from ((DRUM_CHANNEL, DRUMS[drum], at, 1) for drum in np.flatnonzero(beat[:, at % 8]))


def piece(rng: Generator, programs: list[int], has_drums: bool) -> mido.MidiFile:
    events = [(0, mido.Message("program_change", channel=n, program=it)) for n, it in enumerate(programs)]
    for channel, note, start, length in notes(rng, has_drums):
        on = mido.Message("note_on", channel=channel, note=note, velocity=int(rng.integers(70, 100)))
        events += [(start * EIGHTH_TICKS, on), ((start + length) * EIGHTH_TICKS - 10, on.copy(velocity=0))]
    events.sort(key=lambda event: event[0])
    gaps = np.diff([0] + [tick for tick, _ in events])
    track = mido.MidiTrack(it.copy(time=int(gap)) for gap, (_, it) in zip(gaps, events, strict=True))
    return mido.MidiFile(ticks_per_beat=2 * EIGHTH_TICKS, tracks=[track])


def start_of(path: Path) -> mido.MidiFile:
    """At MIDI's default tempo, in ticks of a millisecond."""
    track, now, written = mido.MidiTrack(), 0.0, 0
    for message in mido.MidiFile(path):
        now += message.time
        if now < PIANO_SECONDS and not message.is_meta:
            track.append(message.copy(time=round(1000 * now) - written))
            written = round(1000 * now)
    track.extend(mido.Message("control_change", channel=n, control=120) for n in range(16))
    return mido.MidiFile(ticks_per_beat=500, tracks=[track])


def render(midi: mido.MidiFile, sound_font: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(suffix=".mid") as file:
        midi.save(file.name)
        command = ["fluidsynth", "-niq", "-g0.6", "-r16000", "-F", str(path), str(sound_font), file.name]
        subprocess.run(command, capture_output=True, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("sound_font", Path), ("performances", Path), ("seed", int), ("out", Path)):
        parser.add_argument(name, type=kind)
    given = parser.parse_args()
    rng = np.random.default_rng(given.seed)
    for band in range(BANDS):
        programs = [int(rng.choice(choices)) for choices in PROGRAMS]
        for number in range(PIECES):
            render(piece(rng, programs, band > 0), given.sound_font, given.out / f"band-{band}/{number}.wav")
    with (given.performances / "truth.tsv").open(encoding="utf-8") as table:
        names = {row["piece"]: row["file"] for row in csv.DictReader(table, delimiter="\t")}
    for path in [given.performances / "midi" / name for name in names.values()][given.seed % 2 :: 2]:
        render(start_of(path), given.sound_font, given.out / f"piano/{path.stem}.wav")


if __name__ == "__main__":
    main()
