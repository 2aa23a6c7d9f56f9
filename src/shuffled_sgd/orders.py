"""Orders of the rows. The k-th random order depends only on k, the seed and the number of rows."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.schemes import Scheme, scheme_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.kernels import shuffle

SchemeLike = str | Scheme | Callable[[int], ArrayLike]
# For each pair of rows in an order, whether the first goes to the front of the next order.
PairSigns = Callable[[np.ndarray], np.ndarray]


def _bits(n: int, seed: int, k: int) -> np.ndarray:
    # NumPy keeps the raw stream of PCG64 fixed across versions, but not Generator.permutation.
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(k,))).random_raw(n)


def permutation(n: int, seed: int, k: int) -> np.ndarray:
    return shuffle.without_replacement(_bits(n, seed, k))


class EpochOrders:
    """The order of the n rows in each epoch. A scheme's record calls one of the methods below."""

    def __init__(
        self,
        n: int,
        scheme: SchemeLike,
        seed: int,
        order: ArrayLike | None = None,
        pair_signs: PairSigns | None = None,
    ) -> None:
        self.n, self.scheme = n, scheme_named(scheme)
        self.seed = checks.whole_number("seed", seed, 0)
        if order is not None and not self.scheme.from_given:
            raise InputError(f"an order is for the scheme 'ig': {self.scheme.name!r} draws its own")
        self.given = self._last = checks.order(order, n)
        self._size, self._pair_signs = min(self.scheme.size or n, n), pair_signs

    def order_for(self, epoch: int) -> np.ndarray:
        """The order of an epoch. Only an adaptive scheme needs the epochs in turn."""
        self._last = np.ascontiguousarray(self.scheme.order(self, epoch))
        return self._last

    deal = order_for

    def __iter__(self) -> Iterator[np.ndarray]:
        for epoch in count():
            yield self._last if epoch and self.scheme.repeats else self.order_for(epoch)

    def shuffled(self, k: int) -> np.ndarray:
        return permutation(self.n, self.seed, k)

    def with_replacement(self, k: int) -> np.ndarray:
        return shuffle.with_replacement(_bits(self.n, self.seed, k))

    def through_buffer(self, k: int) -> np.ndarray:
        return self.given[shuffle.through_buffer(_bits(self.n, self.seed, k), self._size)]

    def in_blocks(self, k: int) -> np.ndarray:
        """Each block keeps its rows in their order."""
        starts = self._size * permutation(-(-self.n // self._size), self.seed, k)
        places = (starts[:, None] + np.arange(self._size)).ravel()
        return self.given[places[places < self.n]]

    def balanced(self) -> np.ndarray:
        """The last order's pairs, split between the front and the reversed back. After Lu, Guo and
        De Sa (2022), in the pairwise form of Cooper et al. (2023)."""
        if self._pair_signs is None:
            raise InputError(f"the orders of {self.scheme.name!r} exist only within a run of SGD")
        plus = self._pair_signs(self._last)
        first, second = self._last[: 2 * len(plus)].reshape(-1, 2).T
        front, back = np.where(plus, first, second), np.where(plus, second, first)
        return np.concatenate([front, self._last[2 * len(plus) :], back[::-1]])

    def checked(self, function: Callable[[int], ArrayLike], epoch: int) -> np.ndarray:
        """The order from a user's function, which must list each row once."""
        order = function(epoch)
        name = f"the scheme's order for epoch {epoch}"
        return checks.order(() if order is None else order, self.n, name)


Deck = EpochOrders
