"""What the bound on L△ for every order adds to the certificate: a part of `benchmarks.speed`."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks import datasets as named
from benchmarks import peers
from benchmarks.datasets import Datasets
from benchmarks.timing import Rows, digits, ms, race
from shuffled_sgd.constants.certificate import bounds_for_all_orders, triangle_for_all_orders
from shuffled_sgd.constants.smoothness import Smoothness

PRODUCTS = 20


def _from_scratch(bound: Callable[[Smoothness, int], Any], A: Any) -> Any:
    return bound(Smoothness.of(A), 1)


def certificate(data: Datasets) -> Rows:
    for name, A, _ in data.each(named.DUKE, named.A9A, named.RCV1, named.NEWS_UNIT, named.MNIST):
        (without, pair), (both, l_triangle), (products, _) = race(
            partial(_from_scratch, bounds_for_all_orders, A),
            partial(_from_scratch, triangle_for_all_orders, A),
            partial(peers.products, A.astype(float), PRODUCTS),
            clock=time.process_time,
        )
        added_products = (both - without) / (products / PRODUCTS)
        gain = pair.geometric_mean / l_triangle
        yield name, ms(without), ms(both), digits(added_products), digits(gain)


HEADINGS = {
    certificate: (
        ["Data"],
        ["L̂ and L̃ (ms)", "With L△ (ms)", "Added, in products Aᵀ(Ax)", "Times the step"],
    )
}
