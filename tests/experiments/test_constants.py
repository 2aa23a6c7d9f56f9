"""The experiments on the constants, against their dense definitions."""

import numpy as np
from experiments.by_hand import NORM, A, N
from oracles import dense_l_hat, dense_l_tilde
from pytest import approx

from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.orders import permutation
from shuffled_sgd.paper.experiments.gaussian import (
    batch_sweep,
    gaussian,
    gaussian_batches,
    square_growth,
)
from shuffled_sgd.paper.experiments.order_range import against_batch_size, order_range


def test_figure_2_measures_l_tilde_at_every_divisor():
    frame = batch_sweep(A, 3, seed=5)
    assert frame.batch_size.unique().tolist() == [1, 2, 3, 4, 6, 8, 12, 24]
    assert len(frame) == 8 * 3
    for row in frame.itertuples():
        expected = dense_l_tilde(A, permutation(N, 5, row.order), row.batch_size)
        assert (row.n, row.d, row.l_max, row.l_tilde) == approx((N, 3, NORM, expected))


def test_figure_2_comes_with_fresh_matrices():
    frame = gaussian_batches(6, 4, 3, seed=5).query("batch_size == 6")
    assert frame.matrix.tolist() == [0, 0, *range(12)]
    assert frame.l_max.nunique() == 12
    released = np.random.default_rng([5, 6, 4]).standard_normal((6, 4))
    assert frame.l_tilde.iloc[0] == approx(dense_l_tilde(released, b=6))


def test_gaussian_matrices_are_standard_and_follow_the_seed():
    G = gaussian(200, 100, 1)
    assert (G.mean(), G.std(), (G**4).mean() / 3) == approx((0, 1, 1), abs=0.05)
    assert (gaussian(200, 100, 1) == G).all()
    assert (gaussian(200, 100, 2) != G).all()


def test_the_growth_measures_l_hat_of_square_matrices():
    frame = square_growth([5, 9], 2, seed=5)
    assert frame.n.tolist() == [5, 5, 9, 9]
    for row in frame.itertuples():
        G = gaussian(row.n, row.n, 5)
        assert row.l_max == approx((G**2).sum(axis=1).max())
        assert row.l_hat == approx(dense_l_hat(G, permutation(row.n, 5, row.order)))


def test_the_range_over_orders_holds_every_random_one():
    values = [dense_l_hat(A, permutation(N, 0, k)) for k in range(100)]
    (row,) = order_range(Smoothness.of(A), np.mean(values)).itertuples()
    assert row.best_found < min(values) < max(values) < row.worst_found <= row.certificate
    full = np.linalg.norm(A, 2) ** 2 / N
    of_ones = dense_l_hat(np.ones((N, 1)))
    assert (row.mean_sampled, row.estimate) == approx((np.mean(values), of_ones * full))
    assert (row.full_smoothness, row.l_max) == approx((full, NORM))


def test_the_constants_against_the_batch_size():
    frame = against_batch_size(Smoothness.of(A), 4, seed=5)
    assert frame.batch_size.iloc[[0, -1]].tolist() == [1, N]
    for row in frame.itertuples():
        dense = {"l_hat": dense_l_hat, "l_tilde": dense_l_tilde}[row.constant]
        values = [dense(A, permutation(N, 5, k), row.batch_size) for k in range(4)]
        expected = np.mean(values), np.std(values, ddof=1), NORM
        assert (row.mean_sampled, row.std_sampled, row.l_max) == approx(expected, abs=1e-5)
        assert max(values) <= row.certificate <= NORM * (1 + 1e-9)
