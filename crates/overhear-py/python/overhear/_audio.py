"""Audio as the user gives it: a path or an array."""

import os
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

PathLike: TypeAlias = str | bytes | os.PathLike[str]
Audio: TypeAlias = PathLike | ArrayLike
"""A file's path, or samples whose `rate` is given beside them."""

MAX_CHANNELS = 8
MAX_SAMPLES = 10**9
"""What a WAV file can hold."""
RATES_HZ = range(1_000, 768_001)


class AudioWarning(UserWarning):
    """A file could be used only in part or not at all, or a query does not suit its search."""


def path_of(path: PathLike) -> str:
    """`~` is expanded, as a shell does for the command line."""
    return os.path.expanduser(os.fsdecode(path))


@contextmanager
def as_file(audio: Audio, rate: float | None) -> Iterator[tuple[str, str]]:
    """A path to decode, and what messages call it.

    An array becomes a file of floats, so that it is mixed and resampled exactly as a file is.
    """
    if isinstance(audio, str | bytes | os.PathLike):
        if rate is not None:
            raise ValueError("`rate` is for arrays: a file knows its own")
        yield path_of(audio), repr(os.fsdecode(audio))
        return
    frames = frames_of(np.asarray(audio))
    if rate is None:
        raise ValueError("an array of samples needs its `rate` in Hz")
    if not (RATES_HZ[0] <= rate <= RATES_HZ[-1] and rate == int(rate)):
        raise ValueError(f"`rate` must be a whole number of Hz from 1,000 to 768,000, not {rate}")
    with tempfile.TemporaryDirectory(prefix="overhear-") as folder:
        path = os.path.join(folder, "array.wav")
        with open(path, "wb") as file:
            file.write(wav_header(frames, int(rate)))
            file.write(frames.data)
        yield path, "the array"


def frames_of(samples: NDArray[Any]) -> NDArray[np.float32]:
    """One row for each instant and one column for each channel, with full scale at ±1."""
    kind, bits = samples.dtype.kind, 8 * samples.itemsize
    if kind != "f" and samples.dtype.name not in ("uint8", "int16", "int32"):
        raise ValueError(f"audio must be floats, or PCM as uint8, int16 or int32, not {samples.dtype}")
    if samples.size == 0:
        raise ValueError("the array is empty")
    if not (samples.ndim == 1 or (samples.ndim == 2 and min(samples.shape) <= MAX_CHANNELS)):
        raise ValueError(
            f"audio must be 1-D, or 2-D with up to {MAX_CHANNELS} channels, but its shape is {samples.shape}"
        )
    if samples.size > MAX_SAMPLES:
        raise ValueError(f"the array has more than the limit of {MAX_SAMPLES:,} samples: give a file")
    # librosa puts channels first and soundfile puts them last.
    frames = samples.reshape(len(samples), -1)
    frames = np.ascontiguousarray(frames.T if len(frames) < frames.shape[1] else frames, "<f4")
    if kind != "f":
        frames = frames / np.float32(2 ** (bits - 1)) - np.float32(kind == "u")
    if not (finite := np.isfinite(frames)).all():
        raise ValueError(f"the array holds NaN or infinity at sample {finite.argmin() // frames.shape[1]}")
    return frames


def wav_header(frames: NDArray[np.float32], rate: int) -> bytes:
    ieee_float, channels = 3, frames.shape[1]
    layout = struct.pack("<IHHIIHH", 16, ieee_float, channels, rate, 4 * channels * rate, 4 * channels, 32)
    riff, data = (struct.pack("<I", frames.nbytes + header) for header in (36, 0))
    return b"RIFF" + riff + b"WAVEfmt " + layout + b"data" + data
