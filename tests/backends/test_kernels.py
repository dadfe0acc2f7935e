"""The contract of every kernel, on every backend, against dense NumPy."""

import numpy as np
import pytest
from scipy.sparse import block_array, csr_array

from gpcli.data.matrices import binary
from gpcli_backends import get_backend
from support import assert_close, random_graph, random_table

widths = pytest.mark.parametrize("width", [8, 37, 64])
indices = pytest.mark.parametrize("index", [np.int32, np.int64])


def weighted_graph(index=np.int32, **shape):
    matrix = random_graph(0, index=index, **shape)
    matrix.data = random_table(1, matrix.nnz)
    return matrix


@widths
@indices
def test_product(backend, width, index):
    matrix = weighted_graph(index)
    dense = random_table(2, 40, width)
    base = random_table(3, 30, width)
    sparse = backend.sparse(matrix)
    out = backend.floats(np.full_like(base, np.nan))
    backend.product(sparse, backend.floats(dense), out)
    assert_close(backend, out, matrix @ dense)
    backend.product(sparse, backend.floats(dense), out, 2, backend.floats(base), -3)
    assert_close(backend, out, 2 * (matrix @ dense) - 3 * base)
    backend.product(sparse, backend.floats(dense), out, -1, base=out)
    assert_close(backend, out, matrix @ dense - 3 * base)


@pytest.mark.parametrize("shape", [(3, 6000), (400, 500)], ids=["long rows", "many blocks"])
def test_large_graphs(backend, shape):
    matrix = weighted_graph(users=shape[0], items=shape[1], density=0.8)
    left = random_table(2, shape[0], 8)
    right = random_table(3, shape[1], 8)
    sparse = backend.sparse(matrix)
    dots = backend.zeros(matrix.nnz)
    out = backend.zeros(*left.shape)
    backend.edge_dots(sparse, backend.floats(left), backend.floats(right), dots)
    assert_close(backend, dots, (left @ right.T)[matrix.nonzero()])
    kept = backend.keep_edges(
        sparse, backend.floats(matrix.data), backend.xp.arange(matrix.nnz), 0.0
    )
    backend.product(kept, backend.floats(right), out)
    assert_close(backend, out, matrix.maximum(0) @ right)


@widths
@indices
def test_edge_dots(backend, width, index):
    matrix = weighted_graph(index)
    left = random_table(2, 30, width)
    right = random_table(3, 40, width)
    left[::3] = 0
    out = backend.floats(np.full(matrix.nnz, np.nan))
    for times in (1, 2):
        backend.edge_dots(
            backend.sparse(matrix), backend.floats(left), backend.floats(right), out, times == 2
        )
        assert_close(backend, out, times * (left @ right.T)[matrix.nonzero()])


@indices
def test_keep_edges(backend, index):
    matrix = weighted_graph(index)
    dense = random_table(2, 40, 8)
    kept = None
    edges = np.random.default_rng(3).integers(50, size=matrix.nnz).astype(index)
    scores = random_table(4, 50).round()
    sparse = backend.sparse(matrix)
    out = backend.zeros(30, 8)
    for threshold in (0.0, 9.0, -9.0, 1.0):
        kept = backend.keep_edges(
            sparse, backend.floats(scores), backend.xp.asarray(edges), threshold, kept
        )
        expected = matrix.copy()
        expected.data *= scores[edges] > threshold
        backend.product(kept, backend.floats(dense), out)
        assert_close(backend, out, expected @ dense)


@widths
def test_pairs(backend, width):
    random = np.random.default_rng(0)
    xp = backend.xp
    anchors = random.integers(70, size=90, dtype=np.int32)
    others = random.integers(70, size=(90, 3), dtype=np.int32)
    table = random_table(1, 70, width)
    slopes = random_table(2, 90, 3)
    expected = random_table(3, 70, width)
    batch = (backend.floats(table), xp.asarray(anchors), xp.asarray(others))
    out = backend.floats(expected)
    assert_close(
        backend, backend.pair_dots(*batch), np.einsum("bd,bjd->bj", table[anchors], table[others])
    )

    backend.pair_gradients(*batch, backend.floats(slopes), out, 0.5, 0.25)
    np.add.at(
        expected, anchors, 0.5 * table[anchors] + np.einsum("bj,bjd->bd", slopes, table[others])
    )
    np.add.at(expected, others, 0.25 * table[others] + slopes[..., None] * table[anchors, None])
    assert_close(backend, out, expected)


@widths
def test_add_rows(backend, width):
    rows = np.random.default_rng(0).integers(20, size=50, dtype=np.int32)
    values = random_table(1, 50, width)
    expected = random_table(2, 20, width)
    out = backend.floats(expected)
    backend.add_rows(backend.xp.asarray(rows), backend.floats(values), out)
    np.add.at(expected, rows, values)
    assert_close(backend, out, expected)


def test_adam(backend):
    weights, gradient, mean, root = random_table(0, 4, 31, 37)
    arrays = [backend.floats(array) for array in (weights, gradient, mean, root**2)]
    backend.adam(*arrays, (0.9, 0.999), 0.1, 0.01)
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * root**2 + 0.001 * gradient**2
    for actual, expected in zip(
        arrays, (weights - 0.1 * mean / (square**0.5 + 0.01), 0 * mean, mean, square), strict=True
    ):
        assert_close(backend, actual, expected)


def draw(backend, matrix, key, draws, negatives):
    pool = backend.xp.asarray(np.flatnonzero(np.diff(matrix.indptr)).astype(np.int32))
    return map(backend.to_host, backend.sample(backend.sparse(matrix), pool, key, draws, negatives))


@indices
@pytest.mark.parametrize("negatives", [1, 4])
def test_every_backend_draws_the_same_batch(backend, index, negatives):
    arguments = random_graph(0, index=index), 2**64 - 5, 301, negatives
    for actual, expected in zip(
        draw(backend, *arguments), draw(get_backend("scipy"), *arguments), strict=True
    ):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_draws_are_uniform_over_owned_and_missing_items(backend):
    owned = np.array(
        [[1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 1], [1, 1, 1, 0, 1, 1], [0, 1, 1, 0, 1, 0]]
    )
    users, items = draw(backend, binary(owned), 7, 20_000, 1)
    for slot, allowed in enumerate((owned, 1 - owned)):
        counts = np.zeros(owned.shape)
        np.add.at(counts, (users, items[:, slot] - 4), 1)
        np.testing.assert_allclose(
            counts, 5000 * allowed / allowed.sum(axis=1, keepdims=True), rtol=0.1
        )


@indices
@pytest.mark.parametrize(
    ("items", "k"), [(40, 1), (40, 10), (40, 60), (700, 50), (700, 300), (5000, 50)]
)
@pytest.mark.parametrize("ties", ["none", "some", "mostly zero"])
def test_top_k(backend, index, items, k, ties):
    seen = random_graph(0, items=items, index=index)
    rows = np.array([7, 0, 29, 7, 3], np.int32)
    scores = random_table(1, 5, items)
    scores = {"none": scores, "some": (4 * scores).round(), "mostly zero": scores * (scores > 2)}[
        ties
    ]
    for excluded in (None, seen):
        expected = np.full((5, k), -1)
        for place, row in enumerate(rows):
            order = np.argsort(-scores[place], kind="stable")
            order = (order if excluded is None else order[seen.toarray()[row, order] == 0])[:k]
            expected[place, : len(order)] = order
        skip = None if excluded is None else backend.sparse(excluded)
        top = backend.top_k(backend.floats(scores), k, skip, backend.xp.asarray(rows))
        np.testing.assert_array_equal(backend.to_host(top), expected)


def test_blocks_cover_the_rows_in_order(backend):
    blocks = backend.map_blocks(lambda rows: range(1000)[rows], 1000, 70_000)
    assert [row for block in blocks for row in block] == list(range(1000))


def test_a_graph_without_edges(backend):
    sparse = backend.sparse(random_graph(0, density=0))
    table = backend.floats(random_table(0, 40, 8))
    out = backend.floats(random_table(1, 30, 8))
    dots = backend.zeros(0)
    backend.edge_dots(sparse, out, table, dots)
    backend.product(backend.keep_edges(sparse, dots, backend.xp.arange(0), 0.0), table, out)
    assert not backend.to_host(out).any()


def test_top_k_ties_both_zeros_and_never_lists_minus_infinity(backend):
    scores = np.array([[-0.0, 0.0, -np.inf, -1, np.inf, -0.0, -3e38], [-np.inf] * 7])
    top = backend.top_k(backend.floats(scores), 7, None, backend.xp.arange(2, dtype=np.int32))
    assert backend.to_host(top).tolist() == [[4, 0, 1, 5, 3, 6, -1], [-1] * 7]


@pytest.mark.parametrize("powers", [[1], [2], [1, 3], [1, 2, 3]])
@pytest.mark.parametrize(
    "nodes", [7, 20_001, 70_002], ids=["one bundle a side", "narrow strips", "wide places"]
)
def test_powers_of_the_graph(cpu_backend, nodes, powers):
    random = np.random.default_rng(nodes)
    users = nodes // 3
    pairs = (random.random((2, 2 * nodes)) ** 3 * [[users], [nodes - users]]).astype(int)
    matrix = binary(csr_array((np.ones(2 * nodes), pairs), shape=(users, nodes - users)))
    scores = random_table(1, matrix.nnz)
    table = random_table(2, nodes, 37)

    kept = csr_array(((scores > 0) * 1.0, matrix.indices, matrix.indptr), shape=matrix.shape)
    whole, gated = (
        block_array([[None, each], [each.T, None]], format="csr") for each in (matrix, kept)
    )
    scale = np.maximum(whole.sum(axis=1), 1)[:, None] ** -0.5
    expected = table.astype(float)
    for adjacency, weights in ((gated, dict.fromkeys(powers, 0.5)), (whole, {1: 2.0})):
        term = table
        for power in range(1, max(weights) + 1):
            term = scale * (adjacency @ (scale * term))
            expected += weights.get(power, 0) * term

    results = []
    for backend in (get_backend(cpu_backend.name, 1), cpu_backend):
        graph = backend.graph(matrix, gated=True)
        out = backend.floats(table)
        graph.add_powers(
            out, [(graph.keep(scores, 0.0), dict.fromkeys(powers, 0.5)), (graph.edges, {1: 2.0})]
        )
        assert_close(backend, out, expected)
        results.append(out.tobytes())
    assert results[0] == results[1]


@pytest.mark.parametrize("width", [2, 37, 64, 100])
def test_rough_powers_are_near_and_unbiased(backend, width):
    matrix = random_graph(0)
    table = 1 + abs(random_table(2, sum(matrix.shape), width))
    graph = backend.graph(matrix)
    exact, rough = backend.floats(table), backend.floats(table)
    chains = [(graph.edges, {1: 1.0, 2: 1.0, 3: 1.0})]
    graph.add_powers(rough, chains, rough=True)
    graph.add_powers(exact, chains)
    errors = backend.to_host(rough) / backend.to_host(exact) - 1
    assert abs(errors).max() < 2**-7
    assert abs(errors.mean()) < 2**-10


@pytest.mark.parametrize(("draws", "fewest", "most"), [(10, 0, 1), (30, 1, 1), (100, 2, 5)])
def test_a_batch_is_spread_over_the_users_in_order_and_favours_none(backend, draws, fewest, most):
    everyone = binary(np.eye(30))
    batches = [next(draw(backend, everyone, key, draws, 1)) for key in range(300)]
    counts = np.array([np.bincount(users, minlength=30) for users in batches])
    assert all((np.diff(users) >= 0).all() for users in batches)
    assert fewest <= counts.min() <= counts.max() <= most
    np.testing.assert_allclose(counts.mean(axis=0), draws / 30, atol=0.12)
