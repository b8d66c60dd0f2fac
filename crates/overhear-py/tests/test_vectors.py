import pickle

import numpy as np
import pytest
from overhear import VectorIndex


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    points = rng.normal(size=(6200, 24)) @ rng.normal(size=(24, 100)) + rng.normal(size=(6200, 100))
    rows, queries = points[:6000], points[6000:]
    distances = np.sqrt((rows**2).sum(1) - 2 * queries @ rows.T + (queries**2).sum(1)[:, None])
    return VectorIndex(rows), queries, distances


def recall(ids, distances):
    return (ids[:, :, None] == distances.argsort(1)[:, None, :10]).sum() / ids.size


def test_the_default_effort_finds_most_neighbours_and_more_effort_more(data):
    index, queries, true = data
    ids, distances = index.search(queries)
    assert (ids.dtype, distances.dtype, len(index), index.dimensions) == (np.int64, np.float32, 6000, 100)
    assert distances == pytest.approx(np.take_along_axis(true, ids, 1), rel=0.01)
    least, most = (recall(index.search(queries, effort=effort)[0], true) for effort in (10, 2000))
    assert least < 0.92 < recall(ids, true) < most


def test_every_form_of_a_query_gives_the_same_ids(data):
    index, queries, _ = data
    ids = index.search(queries, k=4)[0]
    assert np.array_equal(index.search(np.asfortranarray(queries, np.float32), k=4)[0], ids)
    assert np.array_equal(index.search(queries[3], k=4)[0], ids[3])
    assert np.array_equal(index.search(queries[3:4].tolist(), k=4)[0], ids[3:4])


def test_a_small_index_gives_all_its_rows():
    ids, distances = VectorIndex([[0, 0], [3, 4]]).search([3, 4], k=10**12)
    assert (ids.tolist(), distances.tolist()) == ([1, 0], [0, 5])


def test_saving_and_pickling_keep_the_answers(data, tmp_path):
    index, queries, _ = data
    index.save(tmp_path / "index")
    for copy in VectorIndex.load(tmp_path / "index"), pickle.loads(pickle.dumps(index)):
        assert np.array_equal(copy.search(queries), index.search(queries))


def test_a_damaged_file_is_refused(data, tmp_path):
    path = tmp_path / "index"
    with pytest.raises(FileNotFoundError, match="index"):
        VectorIndex.load(path)
    data[0].save(path)
    sound = path.read_bytes()
    for damaged in b"", b"hello" * 99, sound[:-64], sound[:5000] + bytes([sound[5000] ^ 1]) + sound[5001:]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            VectorIndex.load(path)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda _: VectorIndex(np.zeros((0, 3))), "empty"),
        (lambda _: VectorIndex(np.zeros(3)), "2-D"),
        (lambda _: VectorIndex([[1, 2], [3, np.nan]]), "row 1, column 1"),
        (lambda index: index.search(np.zeros(7)), "has 7 values, but the rows have 100"),
        (lambda index: index.search(np.zeros((1, 1, 100))), "1-D or 2-D"),
        (lambda index: index.search([[0] * 100, [np.nan] * 100]), "row 1: column 0"),
        (lambda index: index.search(np.zeros(100), k=0), "`k`"),
        (lambda index: index.search(np.zeros(100), effort=-3), "`effort`"),
    ],
)
def test_bad_input_names_its_cause(data, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(data[0])
