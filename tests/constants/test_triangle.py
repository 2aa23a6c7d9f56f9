"""L△ against its dense definition, its identities, and values that were found independently."""

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_l_hat, dense_l_tilde, dense_l_triangle
from pytest import approx
from scipy import sparse

import shuffled_sgd as ss
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.orders import permutation
from shuffled_sgd.readers.read import read_file


@given(st.integers(0, 9999), st.integers(1, 25), st.integers(1, 9), st.booleans(), st.data())
def test_the_definition_and_its_bounds(seed, n, d, as_sparse, data):
    rng, b = np.random.default_rng(seed), data.draw(st.integers(1, n))
    A = (rng.standard_normal((n, d)) + seed % 3) * (rng.random((n, d)) < 0.6)
    arguments = rng.permutation(n), b, rng.random(n) * (rng.random(n) < 0.9)
    found = ss.l_triangle(sparse.csr_array(A) if as_sparse else A, *arguments)
    assert found == approx(dense_l_triangle(A, *arguments), rel=1e-6)
    l_hat, l_tilde = dense_l_hat(A, *arguments), dense_l_tilde(A, *arguments)
    full = dense_l_tilde(A, None, n, arguments[2])
    assert max(full / 2, b * l_tilde / n) / (1 + 1e-6) <= found
    assert found <= np.sqrt(l_hat * l_tilde) * (1 + 1e-12)


@pytest.mark.parametrize("unit", [1e-140, 1.0, 1e140])
def test_equal_rows_and_rows_that_share_no_column(unit):
    n, row = 5000, np.array([3.0, 4.0]) * unit
    expected = 25 * unit**2 / (2 * n * np.sin(np.pi / (4 * n + 2)))
    assert ss.l_triangle(np.tile(row, (n, 1))) == approx(expected, rel=1e-6, abs=0)
    assert ss.l_triangle(sparse.diags_array(row)) == approx(8 * unit**2, rel=1e-6, abs=0)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("b", [1, 7])
def test_streamed_rows_a_stored_gram_matrix_and_threads(monkeypatch, tmp_path, stored, b):
    monkeypatch.setattr(ScaledMatrix, "gram_is_cheaper", lambda *_: stored)
    A = np.random.default_rng(0).integers(0, 256, (30, 2500), dtype=np.uint8)
    with h5py.File(tmp_path / "rows.h5", "w") as file:
        on_disk = Smoothness(file.create_dataset("matrix", data=A))
        streamed = sample(on_disk, range(6), b, 0, ["l_triangle"])
    in_memory = ss.sample_constants(A, 6, b, constants=["l_triangle", "l_hat"], threads=2)
    expected = [dense_l_triangle(A, permutation(30, 0, k), b) for k in range(6)]
    assert streamed.l_triangle.tolist() == approx(expected, rel=1e-6)
    assert in_memory.l_triangle.tolist() == approx(expected, rel=1e-6)


@pytest.mark.parametrize("names", [["l_square"], []])
def test_an_unknown_constant_is_refused(names):
    with pytest.raises(ss.InputError, match="one of l_hat, l_tilde, l_triangle"):
        ss.sample_constants(np.eye(2), constants=names)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "b", "value"),
    [
        ("a1a", 1, 3.992377134),
        ("a9a", 1, 4.002932925),
        ("sonar_scale", 1, 8.168864516),
        ("sonar_scale", 16, 8.558141572),
        ("sonar_scale", 208, 12.89340977),
        ("duke.bz2", 1, 1689.282582),
        ("leu.bz2", 1, 1238.506942),
    ],
)
def test_independently_found_values(real_data, file, b, value):
    A = read_file(real_data / "mirror" / file).matrix
    assert ss.l_triangle(A, batch_size=b) == approx(value, rel=1e-6)
