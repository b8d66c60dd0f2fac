"""The Python package beside its peers, call for call in one process and on one thread."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import librosa
import numpy as np
import overhear
from harness import Inputs, Row, cpu_seconds

from topics import features, vectors, warp

BATCHES, BATCH_SECONDS = 30, 0.005
RECALL = 0.95
TIMED_HUMS = 6


def best_seconds(work: Callable[[], object]) -> float:
    """The CPU time of a call, from the best of many batches that are long enough for the clock."""
    calls = 1 + int(BATCH_SECONDS / max(cpu_seconds(work, repeats=3), 1e-6))
    return cpu_seconds(lambda: [work() for _ in range(calls)], repeats=BATCHES) / calls


def warping() -> Iterator[Row]:
    calls: dict[str, Callable[..., Any]] = {
        "pair": overhear.dtw,
        "path": overhear.dtw_path,
        "many": overhear.dtw_many,
        "search": overhear.dtw_search,
    }
    for job in warp.jobs():
        ours = partial(calls[job.verb], job.query, job.other, reach=job.reach)
        answer = {"path": lambda found: found[0], "search": lambda found: found[::-1]}.get(job.verb, np.ravel)
        for peer in job.peers.values():
            np.testing.assert_allclose(np.ravel(answer(ours())), np.ravel(peer()), rtol=1e-9)
        theirs, fastest = min((cpu_seconds(peer, repeats=3), name) for name, peer in job.peers.items())
        yield Row(f"Python: {job.what}", "ms", 1e3 * best_seconds(ours), fastest, 1e3 * theirs, job.target)


def nearest_vectors(inputs: Inputs) -> Row:
    rows, queries, truth = (np.load(inputs.vectors / f"{name}.npy") for name in ("base", "queries", "truth"))
    index = overhear.VectorIndex(rows)

    def search(effort: int, batch: vectors.Array) -> vectors.Array:
        return index.search(batch, vectors.K, effort)[0]

    graph, _ = vectors.symphony(rows, queries, truth)
    curve = vectors.measure((partial(search, effort) for effort in vectors.EFFORTS), queries, truth)
    ours, theirs = (1e6 * vectors.seconds_at(each, RECALL) for each in (curve, graph))
    return Row(
        f"Python: nearest vectors, one query a call, recall {RECALL}", "µs", ours, "SymphonyQG", theirs, 2
    )


def fma_features(inputs: Inputs) -> Row:
    clips = sorted((inputs.data / "genres/clips").iterdir())
    timed = clips[:: len(clips) // features.TIMED_CLIPS]
    features.with_librosa(timed[0])  # Its first call compiles code.
    theirs = cpu_seconds(lambda: [features.with_librosa(clip) for clip in timed], repeats=2)
    ours = cpu_seconds(lambda: [overhear.features(clip) for clip in timed], repeats=2)
    each = 1000 / len(timed)
    return Row("Python: FMA's features of a 30 s clip", "ms", ours * each, "librosa", theirs * each, 8)


def pitch(inputs: Inputs) -> Iterator[Row]:
    hums = sorted((inputs.data / "humming/hums").iterdir())
    timed = hums[:: len(hums) // TIMED_HUMS]

    def with_librosa(tracker: Callable[..., object]) -> None:
        for hum in timed:
            samples, rate = librosa.load(hum, sr=8000)
            tracker(samples, fmin=65, fmax=3500, sr=rate, frame_length=512, hop_length=256)

    ours, each = cpu_seconds(lambda: [overhear.pitch(hum) for hum in timed], repeats=3), 1000 / len(timed)
    # yin decides each frame alone. pyin, as overhear does, also finds the rests and a best path.
    for tracker in librosa.yin, librosa.pyin:
        theirs = cpu_seconds(partial(with_librosa, tracker), repeats=2)
        yield Row(
            "Python: the pitch of a hum's file",
            "ms",
            ours * each,
            f"librosa {tracker.__name__}",
            theirs * each,
        )


def run(inputs: Inputs) -> Iterator[Row]:
    yield from warping()
    yield fma_features(inputs)
    yield from pitch(inputs)
    yield nearest_vectors(inputs)
