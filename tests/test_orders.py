from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy import stats

from shuffled_sgd.definitions.schemes import SCHEMES, Theorems
from shuffled_sgd.orders import EpochOrders, permutation


def drawn(scheme, n=50, epochs=20, seed=0, order=None):
    return np.array(list(islice(EpochOrders(n, scheme, seed, order), epochs)))


def test_orders_are_fixed_for_ever():
    """Stored results name an order by its seed and number."""
    assert permutation(8, seed=0, k=3).tolist() == [4, 2, 1, 0, 5, 3, 6, 7]


@pytest.mark.parametrize("name", [name for name in SCHEMES if not SCHEMES[name].adaptive])
def test_each_record_tells_the_truth(name):
    record, name = SCHEMES[name], name.replace("SIZE", "2")
    orders = drawn(name)
    assert (orders == drawn(name)).all()
    assert (orders != drawn(name, seed=1)).any() == record.seeded
    assert (orders == orders[0]).all() == record.repeats
    assert (np.sort(orders) == np.arange(50)).all() == (Theorems.ANY_ORDERS in record.theorems)

    two_epochs = [tuple(map(tuple, drawn(name, 3, 2, seed))) for seed in range(900)]
    if Theorems.UNIFORM in record.theorems:
        counts = Counter(second for _, second in two_epochs)
        assert len(counts) == 6
        assert stats.chisquare(list(counts.values())).pvalue > 0.001
    assert (len(set(two_epochs)) == 36) == (Theorems.RESHUFFLED in record.theorems)


@pytest.mark.parametrize("scheme", ["rr", "buffer:4", "buffer:9", "blocks:1"])
def test_every_order_is_equally_likely(scheme):
    counts = Counter(map(tuple, drawn(scheme, 4, 2400)))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_sampling_with_replacement_is_uniform():
    assert stats.chisquare(np.bincount(drawn("iid").ravel(), minlength=50)).pvalue > 0.001


def test_flipflop_reverses_each_shuffle():
    orders = drawn("flipflop")
    assert (orders[::2] == drawn("rr")[:10]).all()
    assert (orders[1::2] == orders[::2, ::-1]).all()


def test_a_buffer_lets_a_row_out_only_once_it_has_come_in():
    orders = drawn("buffer:3", 5, 2000)
    assert (orders - np.arange(5)).max() == 2
    counts = Counter(map(tuple, orders))
    assert len(counts) == 3 * 3 * 3 * 2
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
    assert (drawn("buffer:1") == np.arange(50)).all()


def test_blocks_stay_whole_and_follow_the_given_order():
    seen = set(map(tuple, drawn("blocks:3", 5, order=[4, 3, 2, 1, 0])))
    assert seen == {(4, 3, 2, 1, 0), (1, 0, 4, 3, 2)}


@pytest.mark.parametrize(
    ("scheme", "cause"),
    [
        ("random", "one of rr, so"),
        ("rr:5", "one of rr, so"),
        ("buffer", "buffer:1000"),
        ("blocks:0", "blocks:1000"),
        ("balanced", "within a run"),
        (lambda epoch: None, "epoch 0 must list"),
        (lambda epoch: np.arange(50) * (1 - epoch), "epoch 1 must list"),
    ],
)
def test_bad_schemes_are_named(scheme, cause):
    with pytest.raises(ValueError, match=cause):
        drawn(scheme)
