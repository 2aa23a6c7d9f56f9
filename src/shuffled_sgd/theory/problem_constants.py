"""The smoothness constants of a problem, each computed once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from shuffled_sgd.constants.certificate import certify
from shuffled_sgd.constants.eigen import Accuracy
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.lazy import lazy
from shuffled_sgd.progress import open_count
from shuffled_sgd.solver.problem import Problem


class Pair(NamedTuple):
    """L̂ and L̃; or Ĝ and G̃."""

    l_hat: float
    l_tilde: float


def general_smoothness(constants: np.ndarray, orders: int = 1) -> Smoothness:
    """L̂ᵍ and L̃ᵍ of a finite sum whose f_i are constants[i]-smooth."""
    return Smoothness(np.ones((len(constants), 1)), constants, orders)


def certified(smoothness: Smoothness, b: int) -> Pair:
    bounds = certify(smoothness, b)
    return Pair(bounds.l_hat, bounds.l_tilde)


def of_order(smoothness: Smoothness, order: np.ndarray, b: int) -> Pair:
    """Rounded up by the solver's tolerance."""
    ceiling = Accuracy().ceiling
    return Pair(ceiling(smoothness.l_hat(order, b)), ceiling(smoothness.l_tilde(order, b)))


def largest(pairs: Iterable[Pair]) -> Pair:
    """A pair that covers them all."""
    return Pair(*map(max, zip(*pairs, strict=True)))


class ProblemConstants:
    """`orders`, the number expected, only guides the route by which they are computed."""

    def __init__(self, problem: Problem, orders: int = 1) -> None:
        self.problem, self._orders = problem, orders
        self.ridge = problem.ridge if problem.loss.smooth else 0.0
        self._l_hat_of_ones: dict[int, float] = {}  # by batch size: it is the same for any order

    @lazy
    def linear(self) -> Smoothness:
        """Of the losses without ridge: L̂ and L̃, or Ĝ and G̃."""
        return Smoothness(self.problem.matrix, self.problem.row_constants, self._orders)

    @lazy
    def of_terms(self) -> np.ndarray:
        """The smoothness of each f_i."""
        return self.problem.row_constants * self.problem.norms + self.ridge

    @lazy
    def paper(self) -> Smoothness:
        """What the paper's theorems take: with ridge, L̂ᵍ and L̃ᵍ."""
        return general_smoothness(self.of_terms, self._orders) if self.ridge else self.linear

    @contextmanager
    def showing_progress(self, shown: bool) -> Iterator[None]:
        """On a flat spectrum one eigenvalue can take hundreds of passes."""
        with open_count("passes over the data", shown) as bar:
            self.linear.matrix.on_reading = bar.update
            yield

    def stacked(self, b: int, order: np.ndarray | None = None) -> Pair:
        """Upper bounds for one order or for all, with ridge as a linear predictor of (a_iᵀ; I)."""
        pair = certified(self.linear, b) if order is None else of_order(self.linear, order, b)
        if not self.ridge:
            return pair
        if b not in self._l_hat_of_ones:
            ones = general_smoothness(np.ones(self.problem.n))
            self._l_hat_of_ones[b] = of_order(ones, np.arange(ones.n), b).l_hat
        return Pair(pair.l_hat + self.ridge * self._l_hat_of_ones[b], pair.l_tilde + self.ridge)
