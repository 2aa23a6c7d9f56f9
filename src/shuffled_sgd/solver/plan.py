"""How a run is made, apart from its data and its step."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.definitions.lookup import named
from shuffled_sgd.definitions.schemes import Scheme
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import Deck, PairSigns, SchemeLike


@dataclass(frozen=True, eq=False)
class Plan:
    n: int
    epochs: int
    scheme: Scheme
    b: int
    seed: int
    order: np.ndarray | None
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
        b, deck = checks.batch_size(batch_size, n), Deck(n, scheme, seed, order)
        if average is not None:
            named("average", average, AVERAGES)
        given = None if order is None else deck.given
        return cls(n, checks.count("epochs", epochs), deck.scheme, b, deck.seed, given, average)

    def orders(self, pair_signs: PairSigns | None = None) -> Iterator[np.ndarray]:
        """The order of each epoch."""
        return islice(Deck(self.n, self.scheme, self.seed, self.order, pair_signs), self.epochs)

    def distinct_orders(self) -> Iterator[np.ndarray]:
        """The order of each epoch, or the one that all share."""
        return islice(self.orders(), 1 if self.scheme.repeats else None)

    def orders_are_known(self) -> bool:
        """Whether a run's orders can be told in advance. A user's function may draw them anew."""
        if not self.scheme.users_own:
            return not self.scheme.adaptive
        first, second = ([hash(order.tobytes()) for order in self.orders()] for _ in range(2))
        return first == second

    @property
    def known_orders_sense(self) -> str:
        """In which a bound from the known orders holds. A function could still follow the run."""
        if self.scheme.users_own:
            return "provided that the function depends on the epoch alone"
        return "for this run's orders"
