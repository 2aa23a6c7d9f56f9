"""The smoothness constants of a problem: L_max, L̂, L̃ and L△, in the forms that theorems take."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd

from shuffled_sgd.constants.certificate import (
    ConstantPair,
    bounds_for_all_orders,
    triangle_for_all_orders,
)
from shuffled_sgd.constants.eigen import Accuracy
from shuffled_sgd.constants.sampling import PAPERS_CONSTANTS, sample
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.definitions.step_rules import SAMPLED_ORDERS
from shuffled_sgd.lazy import lazy
from shuffled_sgd.progress import open_count
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.coverage import OrderCase, visits_each_row_once


def general_smoothness(constants: np.ndarray, orders: int = 1) -> Smoothness:
    """L̂ᵍ and L̃ᵍ of a finite sum whose f_i are constants[i]-smooth."""
    return Smoothness(np.ones((len(constants), 1)), constants, orders)


def pair_bounds(smoothness: Smoothness, b: int, order: np.ndarray | None = None) -> ConstantPair:
    """Upper bounds on L̂ and L̃ of one order or, without one, of every order."""
    if order is None or b == smoothness.n:  # with one batch, all orders are alike
        return bounds_for_all_orders(smoothness, b)
    ceiling = Accuracy().ceiling  # adds the eigenvalue solver's tolerance
    return ConstantPair(
        l_hat=ceiling(smoothness.l_hat(order, b)), l_tilde=ceiling(smoothness.l_tilde(order, b))
    )


def triangle_bounds(smoothness: Smoothness, plan: Plan) -> list[float]:
    """An upper bound on L△ for each of the plan's orders."""
    if plan.b == plan.n:
        return [triangle_for_all_orders(smoothness, plan.b)]
    ceiling = Accuracy().ceiling
    return [ceiling(smoothness.l_triangles([order], plan.b)[0]) for order in plan.distinct_orders()]


@dataclass(eq=False)
class ProblemConstants:
    """Computes each constant when it is first asked for. Share one to share that work."""

    problem: Problem
    expected_orders: int = 1  # only guides the choice of algorithm
    _: KW_ONLY
    permutations: int = SAMPLED_ORDERS  # the random orders that `samples` draws
    given_means: ConstantPair | None = None  # from earlier samples, to spare drawing new ones
    threads: int = 1
    progress: bool = False

    def __post_init__(self) -> None:
        self.ridge = self.problem.ridge if self.problem.loss.smooth else 0.0
        self._samples: dict[tuple[object, ...], pd.DataFrame] = {}
        self._l_hat_of_ones: dict[int, float] = {}  # by batch size: it is the same for any order

    @lazy
    def row_smoothness(self) -> np.ndarray:
        """The smoothness of each f_i: L_i‖a_i‖² + ridge."""
        return self.problem.row_constants * self.problem.norms + self.ridge

    @lazy
    def without_ridge(self) -> Smoothness:
        """Computes L̂ and L̃, or Ĝ and G̃, of the losses without ridge."""
        return Smoothness(self.problem.matrix, self.problem.row_constants, self.expected_orders)

    def upper_bounds_with_ridge(self, b: int, order: np.ndarray | None = None) -> ConstantPair:
        """Upper bounds on L̂ and L̃ for our theorems, which take ridge as a part of the predictor.

        docs/bounds.md shows that ridge then adds λ·L̂(1) to L̂ and λ to L̃.
        """
        pair = pair_bounds(self.without_ridge, b, order)
        if not self.ridge:
            return pair
        if b not in self._l_hat_of_ones:
            ones = general_smoothness(np.ones(self.problem.n))
            self._l_hat_of_ones[b] = pair_bounds(ones, b, np.arange(ones.n)).l_hat
        return ConstantPair(
            l_hat=pair.l_hat + self.ridge * self._l_hat_of_ones[b],
            l_tilde=pair.l_tilde + self.ridge,
        )

    def nonexpansive_step(self, plan: Plan) -> float | None:
        """2/L̃: up to it, no step of SGD increases the distance between two runs with equal orders.

        None for a nonsmooth loss, where any step can. Ridge adds λ to L̃. A batch that is drawn
        with replacement may repeat the longest row, so there L̃ is L_max.
        """
        if not self.problem.loss.smooth:
            return None
        if not visits_each_row_once(plan):
            return 2 / float(self.row_smoothness.max())
        return 2 / (pair_bounds(self.without_ridge, plan.b).l_tilde + self.ridge)

    # The rest is for the step rules and the paper's own theorems. There, ridge makes f a general
    # finite sum.

    @lazy
    def with_ridge_as_finite_sum(self) -> Smoothness:
        """Computes L̂ and L̃ or, with ridge, L̂ᵍ and L̃ᵍ."""
        if self.ridge:
            return general_smoothness(self.row_smoothness, self.expected_orders)
        return self.without_ridge

    @property
    def l_max(self) -> float:
        return self.with_ridge_as_finite_sum.l_max

    def for_every_order(self, b: int) -> ConstantPair:
        """The certificate: no order has larger constants."""
        return pair_bounds(self.with_ridge_as_finite_sum, b)

    def for_orders_of(self, plan: Plan) -> ConstantPair:
        """Upper bounds over the plan's own orders if those are known, and otherwise over all."""
        if OrderCase.of(plan) is not OrderCase.KNOWN:
            return self.for_every_order(plan.b)
        smoothness = self.with_ridge_as_finite_sum
        return ConstantPair.largest(
            [pair_bounds(smoothness, plan.b, order) for order in plan.distinct_orders()]
        )

    def triangle_for_every_order(self, b: int) -> float:
        """The certificate: no order has a larger L△."""
        return triangle_for_all_orders(self.with_ridge_as_finite_sum, b)

    def triangle_for(self, plan: Plan) -> float:
        """The largest L△ of the plan's orders if those are known, and otherwise a sampled mean."""
        if OrderCase.of(plan) is OrderCase.KNOWN:
            return max(triangle_bounds(self.with_ridge_as_finite_sum, plan))
        return float(self.samples(plan, ("l_triangle",)).l_triangle.mean())

    def samples(self, plan: Plan, names: tuple[str, ...] = PAPERS_CONSTANTS) -> pd.DataFrame:
        """These constants of uniformly random orders, whatever the plan's scheme."""
        key = plan.b, plan.seed, names
        if key not in self._samples:
            self._samples[key] = sample(
                self.with_ridge_as_finite_sum,
                epochs=range(self.permutations),
                batch_size=plan.b,
                seed=plan.seed,
                constants=names,
                threads=self.threads,
                progress=self.progress,
            )
        return self._samples[key]

    def sample_means(self, plan: Plan) -> ConstantPair:
        """The means of L̂_π and L̃_π over uniformly random orders."""
        if self.given_means:
            return self.given_means
        means = self.samples(plan).mean()
        return ConstantPair(l_hat=float(means.l_hat), l_tilde=float(means.l_tilde))

    @contextmanager
    def counting_passes(self) -> Iterator[None]:
        """With `progress`, show the passes over the data: one eigenvalue can take hundreds."""
        with open_count("passes over the data", self.progress) as bar:
            if self.progress:
                self.without_ridge.scaled.on_reading = bar.update
            yield
