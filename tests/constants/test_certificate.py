from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_l_hat, dense_l_tilde, gram

import shuffled_sgd as ss
from shuffled_sgd.constants.certificate import estimate_l_hat


def trace_and_norm_bounds(A, b, weights):
    G = gram(A, None, weights)
    n, norm, traces = len(G), np.linalg.eigvalsh(G)[-1], np.cumsum(np.sort(np.diag(G))[::-1])
    l_hat = b / n**2 * sum(min(norm, traces[s - 1]) for s in range(n, 0, -b))
    return l_hat, min(norm, traces[b - 1]) / b


@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(1, 4), st.sampled_from([0, 1, 5]))
def test_it_holds_for_every_order_and_is_never_above_the_plain_bound(seed, n, d, shift):
    rng = np.random.default_rng(seed)
    A = (rng.standard_normal((n, d)) + shift) * rng.standard_normal((n, 1))
    weights, b = rng.random(n), int(rng.integers(n)) + 1
    bounds = ss.upper_bounds(A, b, weights)
    orders = [list(order) for order in permutations(range(n))]
    plain = trace_and_norm_bounds(A, b, weights)
    for ours, oracle, limit in zip(
        (bounds.l_hat, bounds.l_tilde), (dense_l_hat, dense_l_tilde), plain, strict=True
    ):
        worst = max(oracle(A, order, b, weights) for order in orders)
        assert worst <= ours <= limit * (1 + 1e-6)


def test_it_is_nearly_attained_when_one_direction_dominates():
    A = np.random.default_rng(0).random((300, 30)) + 1
    attained = dense_l_hat(A, np.argsort(A.sum(axis=1)))
    assert attained <= ss.upper_bounds(A).l_hat <= 1.02 * attained


def test_the_zero_matrix():
    bounds = ss.upper_bounds(np.zeros((4, 2)), 2)
    assert (bounds.l_hat, bounds.l_tilde) == (0, 0)


@pytest.mark.parametrize("b", [1, 4, 24])
def test_the_estimate_is_exact_for_equal_rows(b):
    A = np.tile([1.0, 2.0], (24, 1))
    assert estimate_l_hat(A, b) == pytest.approx(dense_l_hat(A, b=b), rel=1e-6)
