"""FMA's 518 columns beside librosa, decoding included. It also checks that the two agree."""

import csv
import io
import lzma
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import librosa
import numpy as np
from harness import RELEASE, Inputs, Row, cpu_seconds
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[Any]
TIMED_CLIPS = 16
LEAST_CORRELATION = 0.99


def with_librosa(path: Path) -> Array:
    """The columns by the calls that FMA made, which share one STFT and one constant-Q transform."""
    samples, rate = librosa.load(path, sr=None)
    notes = np.abs(librosa.cqt(samples, sr=rate, n_bins=84, tuning=None))
    magnitudes = np.abs(librosa.stft(samples))
    powers, measure = magnitudes**2, librosa.feature
    cens = measure.chroma_cens(C=notes, bins_per_octave=12)
    families = (
        cens,
        measure.chroma_cqt(C=notes, bins_per_octave=12),
        measure.chroma_stft(S=powers),
        measure.mfcc(S=librosa.power_to_db(measure.melspectrogram(S=powers, sr=rate))),
        measure.rms(S=magnitudes),
        measure.spectral_bandwidth(S=magnitudes),
        measure.spectral_centroid(S=magnitudes),
        measure.spectral_contrast(S=magnitudes),
        measure.spectral_rolloff(S=magnitudes),
        measure.tonnetz(chroma=cens),
        measure.zero_crossing_rate(samples),
    )
    statistics: tuple[Any, ...] = (stats.kurtosis, np.max, np.mean, np.median, np.min, stats.skew, np.std)
    return np.concatenate([statistic(family, axis=1) for family in families for statistic in statistics])


def parse(text: str) -> tuple[Array, Array]:
    """Each column's family, and the numbers, of a table in FMA's layout."""
    rows = [row[1:] for row in csv.reader(io.StringIO(text))]
    return np.array(rows[0]), np.array(rows[4:], float)


def with_overhear(paths: list[Path]) -> str:
    command: list[str | Path] = [RELEASE / "overhear", "features", "--threads", "1", *paths]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def check_agreement(families: Array, ours: Array, theirs: Array) -> None:
    """Correlate each column across the clips, and report each family's mean and least."""
    # A column such as a chroma's maximum is the same for nearly every clip, and has no correlation.
    for family in np.unique(families):
        columns = np.flatnonzero((families == family) & (theirs.std(axis=0) > 0))
        each = [np.corrcoef(ours[:, column], theirs[:, column])[0, 1] for column in columns]
        print(f"{family}: mean correlation {np.mean(each):.5f}, least {min(each):.5f}", file=sys.stderr)
        if not np.mean(each) >= LEAST_CORRELATION:
            raise ValueError(f"{family} differs from librosa")


def run(inputs: Inputs) -> Iterator[Row]:
    genres = inputs.data / "genres"
    with (genres / "labels.tsv").open() as labels:
        clips = [genres / "clips" / row["file"] for row in csv.DictReader(labels, delimiter="\t")]
    with lzma.open(genres / "features_librosa.csv.xz", "rt") as reference:
        check_agreement(*parse(with_overhear(clips)), parse(reference.read())[1])

    timed = clips[:: len(clips) // TIMED_CLIPS]
    with_librosa(timed[0])  # Its first call compiles code.
    theirs = cpu_seconds(lambda: [with_librosa(clip) for clip in timed], repeats=2)
    ours = cpu_seconds(lambda: with_overhear(timed), repeats=2)
    each = 1000 / len(timed)
    yield Row("FMA's features of a 30 s clip", "ms", ours * each, "librosa", theirs * each, 8)
