"""A hum against a library of MIDI tunes, beside librosa's pyin and subsequence DTW."""

from collections.abc import Iterator
from pathlib import Path

import librosa
import mido
import numpy as np
from harness import Inputs, Row, cpu_seconds, overhear
from numpy.typing import NDArray

Contour = NDArray[np.float64]
RATE, HOP = 8000, 512
"""Frames of 64 ms, as in overhear."""
HUMS, PEER_HUMS = 100, 4


def tune_contour(path: Path) -> Contour:
    starts, keys, now = [], [], 0.0
    for message in mido.MidiFile(path):
        now += message.time
        if message.type == "note_on" and message.velocity:
            starts.append(now)
            keys.append(message.note)
    frames = np.arange(starts[0], now, HOP / RATE)
    contour: Contour = np.array(keys, float)[np.searchsorted(starts, frames, side="right") - 1]
    contour -= contour.mean()
    return contour


def peer_search(hum: Path, tunes: list[Contour]) -> int:
    """The nearest tune in one key only, which spares the peer the search for the key."""
    samples, _ = librosa.load(hum, sr=RATE)
    hertz, voiced, _ = librosa.pyin(samples, fmin=65, fmax=1000, sr=RATE, frame_length=HOP, hop_length=HOP)
    keys = librosa.hz_to_midi(hertz[voiced])
    keys -= keys.mean()
    tables = (
        librosa.sequence.dtw(C=np.abs(keys[:, None] - tune), subseq=True, backtrack=False) for tune in tunes
    )
    return int(np.argmin([table[-1].min() for table in tables]))


def run(inputs: Inputs) -> Iterator[Row]:
    db, folder = inputs.scratch / "db", inputs.data / "humming"
    hums = sorted((folder / "hums").iterdir())
    hums = hums[:: len(hums) // HUMS][:HUMS]
    overhear(db, "index", folder / "tunes")
    ours = cpu_seconds(lambda: overhear(db, "--threads", 1, "hum", *hums), repeats=3) / len(hums)

    tunes = [tune_contour(path) for path in sorted((folder / "tunes").iterdir())]
    peer_search(hums[0], tunes[:2])  # compiles its kernels
    few = hums[:: len(hums) // PEER_HUMS]
    theirs = cpu_seconds(lambda: [peer_search(hum, tunes) for hum in few]) / len(few)
    what = f"A hum against {len(tunes):,} tunes, from its file"
    yield Row(what, "ms", 1e3 * ours, "librosa pyin + subsequence DTW", 1e3 * theirs, target=50)
