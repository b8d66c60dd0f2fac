"""Nearest neighbours of 518-column rows: one query at a time on one thread, at equal recall@10."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import faiss
import numpy as np
import rabitqlib
from harness import Inputs, Row, cpu_seconds, example
from numpy.typing import NDArray

K = 10
PASSES = 12
RECALLS = (0.95, 0.99)
EFFORTS = [round(20 * 1.15**step) for step in range(26)]

Array = NDArray[Any]
Curve = list[tuple[float, float]]
"""Recall and seconds a query, at rising efforts."""


def seconds_at(curve: Curve, recall: float) -> float:
    """The time at which a curve first reaches `recall`, interpolated between two efforts."""
    for at, (reached, seconds) in enumerate(curve):
        if reached >= recall:
            if at == 0:
                return seconds
            return float(np.interp(recall, (curve[at - 1][0], reached), (curve[at - 1][1], seconds)))
    return float("inf")


def measure(searches: Iterable[Callable[[Array], Array]], queries: Array, truth: Array) -> Curve:
    """Time ever more thorough searches as `vector_bench` does: each query's best of several passes.

    Only the searches on either side of one of `RECALLS` are timed.
    """
    singles = [query[None] for query in queries]

    def seconds(search: Callable[[Array], Array]) -> float:
        times = np.empty((PASSES, len(singles)))
        for row in times:
            for at, query in enumerate(singles):
                start = time.perf_counter()
                search(query)
                row[at] = time.perf_counter() - start
        return float(times.min(axis=0).mean())

    curve: Curve = []
    before: list[tuple[float, Callable[[Array], Array]]] = []
    wanted = list(RECALLS)
    for search in searches:
        recall = float((search(queries)[:, :, None] == truth[:, None, :]).sum() / truth.size)
        if recall >= wanted[0]:
            curve += [(reached, seconds(work)) for reached, work in [*before, (recall, search)]]
            if not (wanted := [goal for goal in wanted if goal > recall]):
                break
        before = [(recall, search)]
    return curve


def symphony(rows: Array, queries: Array, truth: Array) -> tuple[Curve, float]:
    """SymphonyQG's curve, and the CPU seconds of its build."""
    index = rabitqlib.SymqgIndex(rows.shape[1], seed=0)
    build = cpu_seconds(lambda: index.add(rows, num_threads=1))

    def search(breadth: int, batch: Array) -> Array:
        return np.asarray(index.search(batch, K, breadth, num_threads=1)[0])

    return measure((partial(search, breadth) for breadth in EFFORTS), queries, truth), build


def faiss_curves(rows: Array, queries: Array, truth: Array) -> Iterator[tuple[str, Curve]]:
    """FAISS's two fastest kinds of index for these rows."""

    def search(index: Any, settings: str, batch: Array) -> Array:
        if settings != current[0]:
            space.set_index_parameters(index, settings)
            current[0] = settings
        return np.asarray(index.search(batch, K)[1])

    current = [""]
    space: Any = faiss.ParameterSpace()
    graph = faiss.index_factory(rows.shape[1], "HNSW32")
    graph.add(rows)
    yield "HNSW", measure((partial(search, graph, f"efSearch={n}") for n in EFFORTS), queries, truth)

    lists = faiss.index_factory(rows.shape[1], f"IVF512,PQ{rows.shape[1] // 2}x4fs,RFlat")
    lists.train(rows[::4])
    lists.add(rows)
    for factor in (2, 4, 8):
        searches = (partial(search, lists, f"nprobe={n // 2},k_factor_rf={factor}") for n in EFFORTS)
        yield "IVF-PQ FastScan", measure(searches, queries, truth)


def run(inputs: Inputs) -> Iterator[Row]:
    rows, queries, truth = (np.load(inputs.vectors / f"{name}.npy") for name in ("base", "queries", "truth"))
    files = {name: inputs.scratch / name for name in ("rows", "queries", "truth", "index")}
    rows.tofile(files["rows"])
    queries.tofile(files["queries"])
    truth.astype(np.uint32).tofile(files["truth"])

    build = cpu_seconds(
        lambda: example("vector_bench", "build", rows.shape[1], files["rows"], files["index"])
    )
    graph, graph_build = symphony(rows, queries, truth)
    lines = example("vector_bench", "search", files["index"], files["queries"], files["truth"], *EFFORTS)
    ours = [(line["recall"], line["seconds"]) for line in lines]
    others = list(faiss_curves(rows, queries, truth))

    for recall, graph_aim, faiss_aim in zip(RECALLS, (2, 1.5), (4, None), strict=True):
        what, micros = f"Nearest vectors, recall {recall}", 1e6 * seconds_at(ours, recall)
        yield Row(what, "µs", micros, "SymphonyQG", 1e6 * seconds_at(graph, recall), graph_aim)
        seconds, name = min((seconds_at(curve, recall), name) for name, curve in others)
        yield Row(what, "µs", micros, f"FAISS {name}", 1e6 * seconds, faiss_aim)
    yield Row("Building the vector index", "s", build, "SymphonyQG", graph_build, 5)
    size = files["index"].stat().st_size / len(rows)
    yield Row(
        "Size of an indexed vector", "B", size, "the row as float32", rows[0].nbytes, rows[0].nbytes / 700
    )
