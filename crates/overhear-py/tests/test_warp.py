import math
import tracemalloc

import numpy as np
import overhear
import pytest
from pytest import approx


def plain_dtw(a, b, reach=None):
    reach = math.inf if reach is None else reach
    table = np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        if -reach - max(len(a) - len(b), 0) <= j - i <= reach + max(len(b) - len(a), 0):
            table[i + 1, j + 1] = (a[i] - b[j]) ** 2 + min(table[i, j], table[i, j + 1], table[i + 1, j])
    return math.sqrt(table[-1, -1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, ">f8", np.int16])
@pytest.mark.parametrize("reach", [None, 0, 5])
def test_distance_and_path_equal_the_plain_recurrence(rng, dtype, reach):
    a, b = ((10 * rng.normal(size=n)).astype(dtype) for n in (70, 61))
    expected = plain_dtw(a.astype(float), b.astype(float), reach)
    assert overhear.dtw(a, b, reach=reach) == approx(expected, rel=1e-5)
    distance, path = overhear.dtw_path(a, b, reach=reach)
    along = np.linalg.norm(a.astype(float)[path[:, 0]] - b[path[:, 1]])
    assert (distance, along) == approx((expected, expected), rel=1e-5)
    assert path[[0, -1]].tolist() == [[0, 0], [69, 60]]


def test_a_double_beside_a_single_keeps_its_precision():
    assert overhear.dtw(np.ones(1, np.float32), [1 + 1e-12]) == approx(1e-12, rel=1e-3, abs=0)


def test_memory_order_changes_nothing(rng):
    query, rows = rng.normal(size=30), rng.normal(size=(50, 30))
    expected = [plain_dtw(query, row, 3) for row in rows]
    unaligned = np.frombuffer(b"\0" + rows.tobytes(), offset=1).reshape(rows.shape)
    backwards = rows[::-1, ::-1].copy()[::-1, ::-1]
    for same in rows, np.asfortranarray(rows), rows.repeat(2, 1)[:, ::2], backwards, unaligned, rows.tolist():
        assert overhear.dtw_many(query, same, reach=3) == approx(expected)


def test_a_c_ordered_matrix_is_not_copied(rng):
    def peak(rows):
        tracemalloc.start()
        overhear.dtw_many(query, rows, reach=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    query, rows = rng.normal(size=100), rng.normal(size=(1000, 100))
    assert peak(rows) < rows.nbytes / 10 < peak(np.asfortranarray(rows))


def test_a_limit_abandons_only_what_exceeds_it(rng):
    query, rows = rng.normal(size=30), rng.normal(size=(50, 30))
    distances = overhear.dtw_many(query, rows)
    limit = np.median(distances)
    expected = np.where(distances <= limit, distances, np.inf)
    assert overhear.dtw_many(query, rows, limit=limit) == approx(expected)
    assert overhear.dtw(query, rows[0], limit=0.1) == math.inf


@pytest.mark.parametrize("normalize", [True, False])
def test_search_finds_the_nearest_window(rng, normalize):
    def scaled(x):
        return (x - x.mean()) / x.std() if normalize else x

    query, series = rng.normal(size=16).cumsum(), rng.normal(size=200).cumsum()
    windows = np.lib.stride_tricks.sliding_window_view(series, 16)
    distances = [plain_dtw(scaled(query), scaled(window), 2) for window in windows]
    found = overhear.dtw_search(query, series, reach=2, normalize=normalize)
    assert found == approx((np.argmin(distances), min(distances)))


def test_bounds_lie_under_the_distance(rng):
    query, candidate = rng.normal(size=200), 3 * rng.normal(size=200)
    lower, upper = overhear.envelope(query, 4)
    assert upper.tolist() == [query[max(i - 4, 0) : i + 5].max() for i in range(200)]
    keogh = overhear.lb_keogh(query, candidate, reach=4)
    assert keogh == approx(np.linalg.norm(candidate - candidate.clip(lower, upper)))
    assert 0 < overhear.lb_sampled(query, candidate, reach=4, count=20) < keogh
    assert 0 < overhear.lb_uniform(query, candidate, reach=4, count=20) < keogh
    assert 0 < overhear.lb_outline(query, candidate, reach=4, block=8) < plain_dtw(query, candidate, 4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: overhear.dtw([], [1]), "`a` is empty"),
        (lambda: overhear.dtw([1], [[1, 2]]), r"`b` must be 1-D, but its shape is \(1, 2\)"),
        (lambda: overhear.dtw([1, math.nan], [1]), "NaN at index 1"),
        (lambda: overhear.dtw([1j], [1]), "real numbers, not complex"),
        (lambda: overhear.dtw("abc", None), "real numbers"),
        (lambda: overhear.dtw([1], [1], reach=-1), "`reach` must be at least 0"),
        (lambda: overhear.dtw([1], [1], limit=math.nan), "limit"),
        (lambda: overhear.dtw([1e300], [-1e300]), "overflows"),
        (lambda: overhear.dtw_many([1], [1, 2]), "`rows` must be 2-D"),
        (lambda: overhear.dtw_many([1], [[1], [math.inf]]), "inf"),
        (lambda: overhear.dtw_path(np.zeros(10**6), np.zeros(10**6)), "smaller reach"),
        (lambda: overhear.dtw_search([1, 2], [1]), "more than the 1 of the series"),
        (lambda: overhear.lb_keogh([1, 2], [1], 1), "equally long"),
        (lambda: overhear.lb_sampled([1, 2], [1, 2], 1, count=3), "from 1 to 2"),
        (lambda: overhear.lb_outline([1, 2], [1, 2], 1, block=0), "`block`"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
