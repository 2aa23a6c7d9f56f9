"""Splitting a long sparse row takes memory that grows with the non-zeros, and keeps the proof."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import shuffled_sgd as ss
from shuffled_sgd.tools.fit import FitOptions, prepare
from shuffled_sgd.tools.fitting import heavy_rows
from shuffled_sgd.tools.fitting.heavy_rows import split_heavy_rows

pytestmark = pytest.mark.filterwarnings("error")


def with_one_long_row(n, length):
    """Rows of ten ones, and a last row of `length` ones."""
    rng = np.random.default_rng(0)
    columns = np.r_[rng.integers(0, 2 * n, 10 * n), np.arange(length)]
    starts = np.r_[10 * np.arange(n + 1), len(columns)]
    A = sparse.csr_array((np.ones(len(columns)), columns, starts), (n + 1, 2 * n))
    A.sum_duplicates()
    return A, A @ rng.normal(size=2 * n) + rng.normal(size=n + 1)


def test_the_copies_of_a_long_sparse_row_grow_with_the_non_zeros():
    A, y = with_one_long_row(100_000, 100_000)
    problem = prepare(A, y > 0, "logistic", FitOptions()).problem
    split = split_heavy_rows(problem).problem
    assert split.matrix.nnz <= 3 * problem.matrix.nnz
    sizes = split.weights * split.norms
    assert sizes.max() < 11 * sizes.mean()


def test_the_gap_is_about_the_whole_loss_though_a_long_row_lost_weight(monkeypatch):
    monkeypatch.setattr(heavy_rows, "_EXTRA_ANYWAY", 0)
    monkeypatch.setattr(heavy_rows, "_EXTRA_PER_ENTRY", 1)
    A, y = with_one_long_row(1000, 2000)
    prepared = prepare(A, y, "squared", FitOptions(ridge=1e-3))
    assert not split_heavy_rows(prepared.problem).has_same_loss
    model = ss.ShuffledSGDRegressor(ridge=1e-3).fit(A, y)

    rows, t = prepared.problem.matrix, prepared.problem.labels
    best = Ridge(1001e-3, fit_intercept=False, solver="cholesky").fit(rows, t).coef_
    lowest = np.mean((rows @ best - t) ** 2) / 2 + 1e-3 / 2 * best @ best
    reached = model.training_loss(A, y)
    assert 0 < reached - lowest <= model.dual_gap_ <= 1e-3 * reached
