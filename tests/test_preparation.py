"""The scales, against scikit-learn and against their definitions."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import preparation, scratch
from shuffled_sgd.inputs.matrix import as_matrix
from shuffled_sgd.inputs.preparation import Preparation


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8])
@pytest.mark.parametrize("n", [1, 7, 1001])
def test_columns_are_standardised_as_by_scikit_learn(storage, dtype, n, monkeypatch):
    monkeypatch.setattr(scratch, "_BLOCK_ENTRIES", 100)
    rng = np.random.default_rng(n)
    varied = 255 * rng.random((n, 3)) * (rng.random((n, 3)) < [1, 0.5, 0.01])
    A = np.c_[varied, np.ones((n, 3)) * [0, 0.1, 200.7]].astype(dtype)
    if dtype is np.float64:  # a small spread about a large mean, and a tiny column
        A = np.c_[A, 1e9 + rng.random(n), 1e-100 * rng.random(n), 0.1 + 1e-17 * rng.random(n)]
    fitted, _ = Preparation.fit(storage(A), "standardise", intercept=False, all_columns=True)
    expected = StandardScaler().fit(A.astype(float))
    np.testing.assert_allclose(fitted.divisor, expected.scale_, rtol=1e-12)
    np.testing.assert_allclose(fitted.offset, expected.mean_, rtol=1e-12)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def mixed_columns(rng, n):
    """Continuous, 0/1, mostly zero, mostly not zero, negative in half the rows, and constant."""
    A = rng.normal(3, 10, (n, 7)) * (rng.random((n, 7)) < [1, 1, 0.2, 0.8, 0, 0, 0])
    A[:, 1], A[::2, 4], A[:, 5] = A[:, 1] > 0, -2, 0.1
    return A


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("n", [1, 8, 101])
def test_the_scale_median_is_as_defined(storage, intercept, n):
    A = mixed_columns(np.random.default_rng(n), n)
    expected = A - intercept * np.quantile(A, 0.5, axis=0, method="lower")
    for column in expected.T:
        column /= np.sqrt(np.mean(column[column != 0] ** 2)) if column.any() else 1
    fitted, matrix = Preparation.fit(as_matrix(storage(A)), "median", intercept, all_columns=True)
    assert sparse.issparse(matrix) == (storage is not np.array)
    for found in (matrix, fitted.transform(A), fitted.transform(sparse.csr_array(A))):
        assert dense(found)[:, :7] == pytest.approx(expected)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", ["median", "standardise"])
def test_a_weight_counts_as_repetitions_of_its_row(storage, scale):
    rng = np.random.default_rng(0)
    A, counts = mixed_columns(rng, 30), rng.multinomial(65, np.ones(30) / 30)
    weighted, _ = Preparation.fit(storage(A), scale, True, True, counts * 1.0)
    repeated, _ = Preparation.fit(np.repeat(A, counts, axis=0), scale, True, True)
    assert weighted.transform(A) == pytest.approx(repeated.transform(A))


@pytest.mark.parametrize("scale", ["none", "median", "standardise", "unit-rows"])
@pytest.mark.parametrize("intercept", [False, True])
def test_weights_in_the_columns_own_units_predict_the_same(scale, intercept):
    rng = np.random.default_rng(1)
    A = sparse.csr_array(np.c_[np.zeros((20, 500)), mixed_columns(rng, 20)])
    fitted, matrix = Preparation.fit(A, scale, intercept, all_columns=False)
    x = rng.normal(size=(matrix.shape[1], 3))
    plain, weights = fitted.unscaled(x)
    assert plain.predict(A, weights) == pytest.approx(matrix @ x)
    assert fitted.predict(A, x) == pytest.approx(matrix @ x)


def test_a_column_that_varies_only_by_rounding_is_constant():
    _, matrix = Preparation.fit(np.array([[0.3], [0.1 + 0.2], [0.3]]), "median", True, True)
    assert abs(matrix[:, 0]).max() < 1e-15


def test_too_much_sparse_data_to_centre_is_refused(monkeypatch):
    monkeypatch.setattr(preparation, "MAX_DENSE", 99)
    with pytest.raises(InputError, match=r"at most 99 entries, not 100.*scale='median'"):
        Preparation.fit(sparse.eye_array(10, format="csr"), "standardise", False, False)
