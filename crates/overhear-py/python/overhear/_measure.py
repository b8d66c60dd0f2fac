"""Measurements of audio, without a database."""

import warnings
from typing import cast

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._audio import Audio, AudioWarning, as_file
from ._results import Comparison, parse

FEATURE_NAMES: tuple[str, ...] = tuple(_native.feature_names())
"""The name of each value of `features`, such as `mfcc_mean_01`."""


def features(audio: Audio, rate: float | None = None) -> NDArray[np.float32]:
    """The Free Music Archive's 518 features of a file or of samples, in the order of `FEATURE_NAMES`."""
    with as_file(audio, rate) as (path, subject):
        values, damage = _native.features(path, subject)
    if damage:
        warnings.warn(f"{subject} {damage}", AudioWarning, stacklevel=2)
    return values


def pitch(audio: Audio, rate: float | None = None) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """`(seconds, hertz)` of one voice or whistle, every 32 ms. Frames without a pitch hold NaN."""
    with as_file(audio, rate) as (path, subject):
        hop_seconds, (keys, damage) = _native.pitch(path, subject)
    if damage:
        warnings.warn(f"{subject} {damage}", AudioWarning, stacklevel=2)
    return (np.arange(len(keys)) + 0.5) * hop_seconds, 440 * np.exp2((keys.astype(np.float64) - 69) / 12)


def compare(a: Audio, b: Audio, *, a_rate: float | None = None, b_rate: float | None = None) -> Comparison:
    """The stretches that two recordings share, with their offset, tempo and pitch."""
    with as_file(a, a_rate) as first, as_file(b, b_rate) as second:
        return cast(Comparison, parse(_native.compare(first, second)))
