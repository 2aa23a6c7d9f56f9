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
        batch_size: int = 1,
    ) -> None:
        self.n, self.scheme = n, scheme_named(scheme)
        self.seed = checks.whole_number("seed", seed, 0)
        if order is not None and not self.scheme.from_given:
            raise InputError(f"an order is for the scheme 'ig': {self.scheme.name!r} draws its own")
        self.given = self._last = checks.order(order, n)
        self._pair_signs, self._batch_size = pair_signs, batch_size
        self._block_rows = min(self.scheme.blocks or n, n)

    def order_for(self, epoch: int) -> np.ndarray:
        """The order of an epoch. Only an adaptive scheme needs the epochs in turn."""
        self._last = np.ascontiguousarray(self.scheme.order(self, epoch))
        return self._last

    def __iter__(self) -> Iterator[np.ndarray]:
        for epoch in count():
            yield self._last if epoch and self.scheme.repeats else self.order_for(epoch)

    def shuffled(self, k: int) -> np.ndarray:
        return permutation(self.n, self.seed, k)

    def with_replacement(self, k: int) -> np.ndarray:
        return shuffle.with_replacement(_bits(self.n, self.seed, k))

    def through_buffer(self, k: int) -> np.ndarray:
        return self._buffered(self.given, _bits(self.n, self.seed, k))

    def in_blocks(self, k: int) -> np.ndarray:
        return self._rows_of(self._shuffled_blocks(k))

    def through_loader(self, k: int) -> np.ndarray:
        """The shuffled blocks go to the workers in turn, and each worker has its own buffer.

        The workers hand over one batch each, in turn, until they run out of rows.
        """
        blocks = self._shuffled_blocks(k)
        # The stream's first bits shuffled the blocks, and the buffers must be independent of that.
        bits = _bits(len(blocks) + self.n, self.seed, k)[len(blocks) :]
        workers = min(self.scheme.workers, len(blocks))
        streams = []
        for worker in range(workers):
            rows = self._rows_of(blocks[worker::workers])
            streams.append(self._buffered(rows, bits[: len(rows)]))
            bits = bits[len(rows) :]
        turns = np.concatenate([np.arange(len(rows)) // self._batch_size for rows in streams])
        return np.concatenate(streams)[np.argsort(turns, kind="stable")]

    def balanced(self) -> np.ndarray:
        """Send one row of each pair in the last order to the front, and the other to the back.

        This follows Lu, Guo and De Sa (2022), in the pairwise form of Cooper et al. (2023).
        """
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

    def _shuffled_blocks(self, k: int) -> np.ndarray:
        blocks = (self.n + self._block_rows - 1) // self._block_rows
        return permutation(blocks, self.seed, k)

    def _rows_of(self, blocks: np.ndarray) -> np.ndarray:
        """Each block keeps its rows in their order. The last block of the data may be short."""
        places = (self._block_rows * blocks[:, None] + np.arange(self._block_rows)).ravel()
        return self.given[places[places < self.n]]

    def _buffered(self, rows: np.ndarray, bits: np.ndarray) -> np.ndarray:
        return rows[shuffle.through_buffer(bits, min(self.scheme.buffer or 1, len(rows)))]


class Sampler:
    """The orders that `sgd` uses, for other training code, such as PyTorch's `DataLoader`.

    Each pass over it gives the row numbers of the next epoch, starting with epoch 0.

    Parameters
    ----------
    n : int
        The number of rows.
    scheme, seed, order
        As in `sgd`. The scheme "balanced" is refused, since it needs the gradients of a run.
    batch_size : int
        The rows that a worker hands over in one turn. Only a scheme with workers depends on it.
    """

    def __init__(
        self,
        n: int,
        scheme: SchemeLike = "rr",
        seed: int = 0,
        batch_size: int = 1,
        order: ArrayLike | None = None,
    ) -> None:
        self._n, self._epoch = checks.whole_number("n", n, 1), 0
        self._batch_size = checks.batch_size(batch_size, self._n)
        orders = EpochOrders(self._n, scheme, seed, order)
        if orders.scheme.adaptive:
            raise InputError(f"the orders of {orders.scheme.name!r} exist only within a run of SGD")
        # Only the arguments are kept, since a scheme's record cannot be pickled.
        self._arguments = scheme, orders.seed, None if order is None else orders.given

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch, counted from 0, whose order the next iteration gives."""
        self._epoch = checks.whole_number("epoch", epoch, 0)

    def __iter__(self) -> Iterator[int]:
        # A generator, so that an iterator which a DataLoader makes and discards uses up no epoch.
        scheme, seed, order = self._arguments
        orders = EpochOrders(self._n, scheme, seed, order, batch_size=self._batch_size)
        self._epoch += 1
        yield from map(int, orders.order_for(self._epoch - 1))

    def __len__(self) -> int:
        return self._n
