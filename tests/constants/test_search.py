from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_l_hat

import shuffled_sgd as ss


@given(st.integers(0, 2**32), st.integers(1, 25), st.integers(1, 6))
def test_the_searches_do_at_least_as_well_as_plain_sorts(seed, n, d):
    rng = np.random.default_rng(seed)
    A, b = rng.standard_normal((n, d)) + rng.integers(2), int(rng.integers(min(n, 4))) + 1
    worst, best = ss.worst_order(A, b), ss.best_order(A, b)
    for found in (worst, best):
        assert sorted(found.order) == list(range(n))
        assert found.l_hat == pytest.approx(dense_l_hat(A, found.order, b), rel=1e-6)
    for score in ((A**2).sum(axis=1), np.abs(np.linalg.svd(A)[0][:, 0])):
        assert worst.l_hat >= dense_l_hat(A, np.argsort(score), b) * (1 - 1e-6)
        assert best.l_hat <= dense_l_hat(A, np.argsort(-score), b) * (1 + 1e-6)
    assert worst.l_hat <= ss.upper_bounds(A, b).l_hat


def test_they_find_the_extremes_of_a_small_problem():
    A = np.random.default_rng(3).standard_normal((6, 3))
    values = [dense_l_hat(A, list(order)) for order in permutations(range(6))]
    assert ss.worst_order(A).l_hat == pytest.approx(max(values), rel=0.01)
    assert ss.best_order(A).l_hat == pytest.approx(min(values), rel=0.01)
