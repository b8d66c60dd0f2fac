"""The DTW engine beside dtaidistance and wildboar, which must also give the same answers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from dtaidistance import dtw
from harness import Inputs, Row, cpu_seconds, example
from numpy.typing import NDArray
from wildboar import distance as wildboar

Series = NDArray[np.float64]
TOLERANCE = {"f32": 1e-4, "f64": 1e-9}


@dataclass(frozen=True)
class Job:
    """One comparison, and each peer's way to the same answer."""

    what: str
    verb: str
    query: Series
    other: Series
    reach: int
    peers: Mapping[str, Callable[[], Any]]
    target: float


def pair(a: Series, b: Series, share: float, target: float) -> Job:
    reach = int(share * len(a))
    peers = {
        "dtaidistance": partial(dtw.distance_fast, a, b, window=reach, use_pruning=False),
        "wildboar": partial(wildboar.dtw.dtw_distance, a, b, r=share),
    }
    band = "no band" if share == 1 else f"{share:.0%} band"
    # Both peers count the diagonal as part of their window.
    return Job(f"DTW of a pair, length {len(a):,}, {band}", "pair", a, b, reach - 1, peers, target)


def path(a: Series, b: Series) -> Job:
    peers = {"dtaidistance": lambda: dtw.warping_path_fast(a, b, include_distance=True)[1]}
    return Job(f"DTW with its path, length {len(a):,}", "path", a, b, len(a), peers, 2)


def many(query: Series, rows: Series) -> Job:
    window = len(query) // 10
    stacked, first_row = np.vstack([query, rows]), ((0, 1), (1, len(rows) + 1))
    peers = {
        "dtaidistance": partial(
            dtw.distance_matrix_fast, stacked, window=window, block=first_row, compact=True, parallel=False
        ),
        "wildboar": partial(wildboar.pairwise_distance, query, rows, metric="dtw", metric_params={"r": 0.1}),
    }
    what = f"DTW of one against {len(rows):,}, length {len(query)}, 10% band"
    return Job(what, "many", query, rows, window - 1, peers, 40)


def search(kind: str, query: Series, series: Series) -> Job:
    scaled_dtw = partial(
        wildboar.pairwise_subsequence_distance,
        query,
        series,
        metric="scaled_dtw",
        metric_params={"r": 0.1},
        return_index=True,
    )
    what = f"z-normalised search, {len(query)} in {len(series):,} of {kind}"
    return Job(what, "search", query, series, len(query) // 10, {"wildboar": scaled_dtw}, 4)


def jobs() -> Iterator[Job]:
    rng = np.random.default_rng(1)

    def walk(*shape: int) -> Series:
        return rng.normal(size=shape).cumsum(axis=-1)

    yield pair(walk(16), walk(16), 1, 2)
    for length, target in (256, 8), (3000, 20):
        for share in 1, 0.1:
            yield pair(walk(length), walk(length), share, target)
    yield pair(walk(20_000), walk(20_000), 0.1, 20)
    yield path(walk(3000), walk(3000))
    yield many(walk(256), walk(2000, 256))
    yield search("a random walk", walk(256), walk(500_000))
    yield search("noise", rng.normal(size=128), rng.normal(size=50_000))


def run(inputs: Inputs) -> Iterator[Row]:
    query, other = inputs.scratch / "query", inputs.scratch / "other"
    for job in jobs():
        job.query.tofile(query)
        job.other.tofile(other)
        answers = [np.ravel(peer()) for peer in job.peers.values()]
        theirs, fastest = min((cpu_seconds(peer, repeats=3), name) for name, peer in job.peers.items())
        for precision, tolerance in TOLERANCE.items():
            [ours] = example("warp_bench", job.verb, precision, job.reach, query, other)
            for answer in answers:
                np.testing.assert_allclose(ours["answer"][: len(answer)], answer, rtol=tolerance)
            if job.verb == "search":
                assert ours["answer"][1] == answers[0][1], "another window was found"
            yield Row(
                f"{job.what}, {precision}", "ms", ours["seconds"] * 1e3, fastest, theirs * 1e3, job.target
            )
