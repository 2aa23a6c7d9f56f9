"""How a run is made, apart from its data and its step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.choices import AVERAGES, named
from shuffled_sgd.definitions.schemes import Scheme
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import EpochOrders, PairSigns, SchemeLike

SEEDS_APART = 2**20  # more than any number of repetitions


@dataclass(frozen=True, eq=False)
class Plan:
    n: int
    epochs: int
    scheme: Scheme
    b: int  # the batch size
    seed: int
    order: np.ndarray | None  # in place of the given order of the rows
    average: str | None  # the output that counts; None is the last iterate

    @classmethod
    def of(
        cls,
        n: int,
        epochs: int | None,
        scheme: SchemeLike = "rr",
        batch_size: int = 1,
        seed: int = 0,
        order: ArrayLike | None = None,
        average: str | None = None,
    ) -> Self:
        """Check a user's arguments."""
        b, orders = checks.batch_size(batch_size, n), EpochOrders(n, scheme, seed, order)
        if average is not None:
            named("average", average, AVERAGES)
        given = None if order is None else orders.given
        return cls(n, checks.count("epochs", epochs), orders.scheme, b, orders.seed, given, average)

    def repetitions(self, count: int) -> list[Self]:
        """The plan with a seed for each run. No two plans with different seeds share one.

        A scheme that draws nothing at random is run once.
        """
        numbers = range(count if self.scheme.seeded else 1)
        return [replace(self, seed=self.seed * SEEDS_APART + number) for number in numbers]

    def for_tuning(self) -> Self:
        """The plan with a seed that none of its repetitions has, so that tuning favours none."""
        return replace(self, seed=(self.seed + 1) * SEEDS_APART - 1)

    def orders(self, pair_signs: PairSigns | None = None) -> Iterator[np.ndarray]:
        """The order of each epoch."""
        orders = EpochOrders(self.n, self.scheme, self.seed, self.order, pair_signs, self.b)
        return islice(orders, self.epochs)

    def distinct_orders(self) -> Iterator[np.ndarray]:
        """The order of each epoch, or the one that all share."""
        return islice(self.orders(), 1 if self.scheme.repeats else None)

    def orders_known_in_advance(self) -> bool:
        """Whether a run's orders can be told in advance. A user's function may draw them anew."""
        if not self.scheme.users_own:
            return not self.scheme.adaptive
        first, second = ([hash(order.tobytes()) for order in self.orders()] for _ in range(2))
        return first == second

    @property
    def known_orders_sense(self) -> str:
        """How a bound from the known orders holds. A user's function might look at the run."""
        if self.scheme.users_own:
            return "provided that the function depends on the epoch alone"
        return "for this run's orders"
