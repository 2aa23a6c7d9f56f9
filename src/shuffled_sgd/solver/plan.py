"""How a run is made, apart from its data and its step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from math import floor
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.choices import AVERAGES, CONSTANT, Schedule, named
from shuffled_sgd.definitions.methods import SGD, Method
from shuffled_sgd.definitions.schemes import Scheme
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import EpochOrders, PairSigns, SchemeLike

SEEDS_APART = 2**20  # the seeds that each plan has for its repetitions


@dataclass(frozen=True, eq=False)
class Plan:
    n: int
    epochs: int
    scheme: Scheme
    b: int  # the batch size
    seed: int
    order: np.ndarray | None  # in place of the given order of the rows
    average: str | None  # the average that is the run's result; None for the last iterate
    certify: bool = False  # the run proves its gap
    tol: float | None = None  # the run stops once its proved gap is at most this share of the loss
    steered: bool = False  # the run corrects its step by its gap: the step rule "auto"
    schedule: Schedule = CONSTANT
    method: Method = SGD
    budget: int | None = None  # the most gradients that a run may take: see `with_budget`
    for_any_order: bool = False  # a proof may not rest on this seed's orders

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
        *,
        certify: bool = False,
        tol: float | None = None,
    ) -> Self:
        """Check a user's arguments. `tol` always takes the proof and the late average."""
        b = checks.batch_size(batch_size, n)
        orders = EpochOrders(n, scheme, seed, order)  # which checks the other three
        if average is not None:
            named("average", average, AVERAGES)
        given = None if order is None else orders.given
        if not isinstance(certify, bool | np.bool_):
            raise InputError(f"certify must be True or False, not {certify!r}")
        if tol is not None:
            tol, certify, average = checks.positive("tol", tol), True, "late"
        epochs = checks.count("epochs", epochs)
        return cls(
            n=n,
            epochs=epochs,
            scheme=orders.scheme,
            b=b,
            seed=orders.seed,
            order=given,
            average=average,
            certify=bool(certify),
            tol=tol,
        )

    def with_steering(self) -> Self:
        """The plan of the step rule "auto", which always takes the proof and the late average."""
        return replace(self, steered=True, certify=True, average="late")

    def with_budget(self, passes: float) -> Self:
        """The plan of runs that take at most passes·n gradients. Set the scheme and method first.

        Its epochs are those that fit. For a user's method they are only an upper limit.
        """
        # Rounded first, since 2.3 · 100 is just below 230 in floating point.
        budget = floor(round(checks.positive("passes", passes) * self.n, 6))
        if self.method.users_own:
            epochs = budget
        else:
            for_order = self._gradients_per_order  # which the first epoch does not take
            epochs = (budget + for_order) // (self.gradients_per_epoch + for_order)
        if not epochs:
            raise self.too_few_passes()
        return replace(self, epochs=epochs, budget=budget)

    def too_few_passes(self) -> InputError:
        return InputError(f"the passes are too few for one epoch of {self.method.name}")

    @property
    def gradients_per_epoch(self) -> int:
        """The gradients that a built-in method takes in one epoch."""
        assert self.method.passes is not None
        return self.method.passes * self.n

    @property
    def _gradients_per_order(self) -> int:
        """The gradients from which an adaptive scheme makes its next order."""
        return 2 * (self.n // 2) if self.scheme.adaptive else 0

    def decay_at(self, epoch: int, gradients: int) -> float:
        """The schedule's factor on the step, after so many epochs and so many gradients."""
        share_done = gradients / self.budget if self.budget else epoch / self.epochs
        return self.schedule.factor(share_done)

    def weight_of(self, epoch: int) -> float:
        """The weight of an epoch's end in the average, for equal steps. Epochs count from 0."""
        return (epoch + 1.0) ** 2 if self.average == "late" else 1.0

    def repetitions(self, count: int) -> list[Self]:
        """The plan with a seed for each run. No two plans with different seeds share one.

        A scheme that draws nothing at random is run once.
        """
        numbers = range(count if self.scheme.seeded else 1)
        return [replace(self, seed=self.seed * SEEDS_APART + number) for number in numbers]

    def for_tuning(self) -> Self:
        """The plan with a seed that no repetition has, so that tuning sees other orders."""
        return replace(self, seed=(self.seed + 1) * SEEDS_APART - 1)

    def orders(self, pair_signs: PairSigns | None = None) -> Iterator[np.ndarray]:
        """The order of each epoch."""
        orders = EpochOrders(
            self.n,
            self.scheme,
            self.seed,
            order=self.order,
            pair_signs=pair_signs,
            batch_size=self.b,
        )
        return islice(orders, self.epochs)

    def distinct_orders(self) -> Iterator[np.ndarray]:
        """The order of each epoch, or the one that all share."""
        return islice(self.orders(), 1 if self.scheme.repeats else None)

    def orders_known_in_advance(self) -> bool:
        """Whether a run's orders can be told in advance. A user's function may draw them anew."""
        if self.for_any_order or self.scheme.adaptive:
            return False
        if not self.scheme.users_own:
            return True
        first, second = ([hash(order.tobytes()) for order in self.orders()] for _ in range(2))
        return first == second

    @property
    def known_orders_sense(self) -> str:
        """The words that say when a bound from the known orders holds."""
        if self.scheme.users_own:
            return "provided that the function depends on the epoch alone"
        return "for this run's orders"
