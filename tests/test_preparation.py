"""Standardising, against scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from shuffled_sgd.inputs import scratch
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
    np.testing.assert_allclose(fitted.offset, expected.mean_ * fitted.centred, rtol=1e-12)
