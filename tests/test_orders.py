from collections import Counter
from itertools import islice

import numpy as np
from scipy import stats

from shuffled_sgd.orders import epoch_orders, permutation


def test_orders_are_fixed_for_ever():
    """Stored results name an order by its seed and number."""
    assert permutation(8, seed=0, k=3).tolist() == [4, 2, 1, 0, 5, 3, 6, 7]


def test_every_order_is_equally_likely():
    counts = Counter(tuple(permutation(4, 1, k)) for k in range(4800))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_the_schemes():
    rr, so, ig, iid = (
        np.array(list(islice(epoch_orders(50, scheme, 0), 20)))
        for scheme in ("rr", "so", "ig", "iid")
    )
    assert (np.sort(rr) == np.arange(50)).all()
    assert len(np.unique(rr, axis=0)) == 20
    assert (so == rr[0]).all()
    assert (ig == np.arange(50)).all()
    assert len(np.unique(iid[0])) < 50
    assert stats.chisquare(np.bincount(iid.ravel(), minlength=50)).pvalue > 0.001
