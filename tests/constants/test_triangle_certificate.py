"""The bound on L△ for every order, and the Frobenius norm of Γ behind it."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_l_triangle, dense_triangle, gram
from pytest import approx
from scipy import sparse

import shuffled_sgd as ss
from shuffled_sgd.constants import frobenius
from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.datasets.images import read_idx
from shuffled_sgd.readers.read import read_file


class Streamed:
    """All that a matrix on disk offers: its shape, its type and panels of columns."""

    def __init__(self, A):
        self._A, self.shape, self.dtype = A, A.shape, A.dtype

    def __getitem__(self, key):
        assert key[0] == slice(None)
        return self._A[key]


def decaying(seed, n, d):
    """A matrix with a decaying spectrum and many zeros, and weights of which some are zero."""
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((n, d)) * (rng.random((n, d)) < 0.3) / np.arange(1, d + 1)
    return A, rng.random(n) * (rng.random(n) < 0.9)


def scaled_norm(A, weights):
    G = gram(A, None, weights)
    return np.linalg.norm(G) / G.diagonal().max()


@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(1, 8), st.sampled_from([0, 1, 5]))
def test_no_order_is_above_it_at_any_batch_size(seed, n, d, shift):
    rng = np.random.default_rng(seed)
    A = (rng.standard_normal((n, d)) + shift) * rng.standard_normal((n, 1))
    weights = rng.random(n)
    for b in range(1, n + 1):
        upper = ss.upper_bounds(A, b, weights)
        triangles = [dense_triangle(A, list(order), b, weights) for order in permutations(range(n))]
        assert max(np.linalg.norm(U, 2) for U in triangles) / n <= upper.l_triangle
        from_pair = np.sqrt(upper.l_hat * upper.l_tilde)
        largest_frobenius = max(np.linalg.norm(U) for U in triangles) / n
        assert min(from_pair, largest_frobenius) <= upper.l_triangle * (1 + 1e-12)
        assert upper.l_triangle <= from_pair * (1 + 1e-12)


@pytest.mark.parametrize("b", [1, 2, 3])
def test_for_parallel_rows_it_is_the_frobenius_norm_of_the_sorted_order(b):
    A = np.outer(np.linspace(2, 1, 40), [3.0, 4.0])
    expected = np.linalg.norm(dense_triangle(A, b=b)) / 40
    assert ss.upper_bounds(A[::-1], b).l_triangle == approx(expected, rel=1e-9)


def test_the_papers_constants_win_on_a_flat_spectrum():
    upper = ss.upper_bounds(np.eye(50), batch_size=25)
    assert dense_l_triangle(np.eye(50), b=25) <= upper.l_triangle
    assert upper.l_triangle == approx(np.sqrt(upper.l_hat * upper.l_tilde))


@pytest.mark.parametrize("unit", [0.0, 1e-140, 1e140])
def test_any_unit(unit):
    A, _ = decaying(0, 30, 5)
    expected = ss.upper_bounds(A, 2).l_triangle * unit**2
    assert ss.upper_bounds(A * unit, 2).l_triangle == approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("shape", [(150, 20), (20, 1100)])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array, Streamed])
@pytest.mark.parametrize("as_bytes", [False, True])
def test_every_exact_method_gives_the_norm(monkeypatch, shape, storage, as_bytes):
    monkeypatch.setattr(frobenius, "_SPARSE_BLOCK_TERMS", 1)
    monkeypatch.setattr(frobenius, "_DENSE_BLOCK_ROWS", 16)
    A, weights = decaying(1, *shape)
    if as_bytes:
        A = ((A != 0) * np.arange(shape[1])).astype(np.uint8)
    stored = storage(A.astype(float) if storage is sparse.csr_array else A)
    B, expected = ScaledMatrix(stored, weights, products=1000), scaled_norm(A, weights)
    norms = [np.sqrt(method.squared_norm()) for method in frobenius._exact_methods(B)]
    assert len(norms) >= 2
    assert norms == approx([expected] * len(norms), rel=1e-12)
    assert expected <= frobenius.frobenius_bound(B) <= expected * (1 + 1e-9)


@pytest.fixture
def no_exact_method(monkeypatch):
    monkeypatch.setattr(frobenius, "_ONE_SECOND", -1)
    monkeypatch.setattr(frobenius, "_MOST_PRODUCTS", -1)


@pytest.mark.usefixtures("no_exact_method")
@pytest.mark.parametrize("shape", [(300, 200), (300, 3), (4, 600)])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array, Streamed])
def test_the_leading_directions_give_a_close_upper_bound(shape, storage):
    A, weights = decaying(2, *shape)
    bound = frobenius.frobenius_bound(ScaledMatrix(storage(A), weights))
    assert 1 + 1e-8 < bound / scaled_norm(A, weights) < 1.001


@pytest.mark.usefixtures("no_exact_method")
@pytest.mark.parametrize("steps", [3, 5, 80])
def test_poor_directions_only_raise_the_bound(monkeypatch, steps):
    monkeypatch.setattr(frobenius, "_DIRECTIONS", 2)
    monkeypatch.setattr(frobenius, "_LANCZOS_STEPS", steps)
    flat = np.diag(np.sqrt(np.linspace(1, 0.9, 200)))
    for A in (flat, np.eye(200), decaying(3, 200, 100)[0]):
        assert frobenius.frobenius_bound(ScaledMatrix(A, None)) >= scaled_norm(A, None)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("mirror/a1a", 4.573593),
        ("mirror/a9a", 4.578375),
        ("mirror/sonar_scale", 9.433328),
        ("mirror/duke.bz2", 2248.966),
        ("mirror/leu.bz2", 1828.848),
        pytest.param("own/rcv1_subsets.bz2", 0.02667591, marks=pytest.mark.slow),
        pytest.param("mirror/train-images-idx3-ubyte.gz", 1797771, marks=pytest.mark.slow),
    ],
)
def test_independently_found_values(real_data, file, expected):
    path = real_data / file
    if "idx3" in file:
        dataset = read_idx(path, path.with_name("train-labels-idx1-ubyte.gz"))
    else:
        dataset = read_file(path)
    assert ss.upper_bounds(dataset.matrix).l_triangle == approx(expected, rel=3e-7)
