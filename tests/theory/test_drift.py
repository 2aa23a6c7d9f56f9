import numpy as np
import pytest
from literal import Literal, all_orders, example, tail_sums
from pytest import approx
from scipy import sparse

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.readers.read import read_file


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("b", "storage"), [(1, np.asarray), (2, sparse.csr_array)])
def test_it_is_the_definition(loss, b, storage):
    A, y = example(b, 5, loss)
    literal, orders = Literal(A, y, loss), all_orders(5)
    x = np.random.default_rng(0).standard_normal(literal.zero.shape)
    gradients = literal.gradients(x)
    sums = np.array([tail_sums(gradients - gradients.mean(axis=0), order, b) for order in orders])
    found = [ss.drift(storage(A), y, loss, order, b, x) for order in orders[::17]]
    assert found == approx(sums[::17] / sums.mean())


def test_where_all_orders_are_alike_there_is_none():
    assert np.isnan(ss.drift(*example(0, 5, "squared"), "squared", batch_size=5))
    assert np.isnan(ss.drift(np.full((1000, 3), 0.1), np.full(1000, 0.7), "squared"))


def test_independently_measured_values(real_data):
    a9a = read_file(real_data / "mirror" / "a9a")
    orders = None, np.argsort(a9a.labels, kind="stable")
    found = [ss.drift(a9a.matrix, a9a.labels, "logistic", order) for order in orders]
    assert found == approx([1.06587, 4574.82], rel=1e-5)
