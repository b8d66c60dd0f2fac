"""Search music by its sound, warp series in time, and find nearest vectors.

>>> import overhear
>>> overhear.dtw([0, 1, 2, 1], [0, 0, 1, 2, 1])
0.0
"""

from ._audio import Audio, AudioWarning
from ._library import Library
from ._measure import FEATURE_NAMES, compare, features, pitch
from ._native import VERSION as __version__
from ._native import (
    VectorIndex,
    dtw,
    dtw_many,
    dtw_path,
    dtw_search,
    envelope,
    lb_keogh,
    lb_outline,
    lb_sampled,
    lb_uniform,
)
from ._results import (
    CheckReport,
    Cluster,
    Comparison,
    Duplicates,
    FileReport,
    Match,
    Missing,
    Relocation,
    Repeat,
    Status,
    Track,
)

__all__ = [
    "FEATURE_NAMES",
    "Audio",
    "AudioWarning",
    "CheckReport",
    "Cluster",
    "Comparison",
    "Duplicates",
    "FileReport",
    "Library",
    "Match",
    "Missing",
    "Relocation",
    "Repeat",
    "Status",
    "Track",
    "VectorIndex",
    "__version__",
    "compare",
    "dtw",
    "dtw_many",
    "dtw_path",
    "dtw_search",
    "envelope",
    "features",
    "lb_keogh",
    "lb_outline",
    "lb_sampled",
    "lb_uniform",
    "pitch",
]
