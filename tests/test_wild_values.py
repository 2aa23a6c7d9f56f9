import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from shuffled_sgd.inputs.wild_values import WildValue, wild_value, wild_values


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ([-10, 1001], 1001),
        ([-10, 1000], None),
        ([-1001, 10], -1001),
        ([-10, -10, 5000, 5000, np.nan], 5000),
        ([4000, 5000], None),
    ],
)
def test_a_wild_value_is_over_100_times_as_far_from_the_median_as_any_other(extra, expected):
    assert wild_value(np.r_[-10:11, extra]) == expected


def test_a_column_of_few_values_has_no_wild_one():
    assert wild_value(np.array([0, 1, 2, 3] * 9 + [9999])) is None


@given(st.integers(0, 2**32), st.sampled_from([30, 700]))
def test_the_screening_of_columns_loses_no_wild_value(seed, n):
    rng, d = np.random.default_rng(seed), 12
    A = rng.uniform(-1, 1, (n, d)) + rng.choice([0, 1, 300], d)
    A *= rng.random((n, d)) < rng.choice([0.02, 0.5, 0.99, 1], d)
    A[rng.integers(n, size=d), np.arange(d)] = rng.choice([-1, 1], d) * rng.uniform(50, 300, d)
    expected = [
        WildValue(row=column.tolist().index(value), column=k, value=value)
        for k, column in enumerate(A.T)
        if (value := wild_value(column)) is not None
    ]
    assert wild_values(A) == wild_values(sparse.csr_array(A)) == expected
