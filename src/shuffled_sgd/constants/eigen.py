"""Lanczos's method for the largest eigenvalue of a symmetric operator, to a stated accuracy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shuffled_sgd.errors import NotConvergedError
from shuffled_sgd.kernels import lanczos

Operator = Callable[[np.ndarray], np.ndarray]

SHARED_RISK = 1e-6  # the risk allowed in a value that all orders share


@dataclass(frozen=True)
class Accuracy:
    """The eigenvalue lies between the result and `ceiling(result)`.

    `risk` bounds the probability that an unlucky random start makes this false.
    """

    relative: float = lanczos.TOLERANCE
    absolute: float = 0.0
    risk: float = lanczos.RISK

    def ceiling(self, value: float) -> float:
        return value * (1 + self.relative) + self.absolute


class Lanczos:
    """A search for one eigenvalue. Until `done`, call `advance` with the operator times `vector`.

    The result is `value`. The start must be Gaussian noise, unless `second_bound` is an upper bound
    on the second eigenvalue. Then any start will do that has a part along the top eigenvector, and
    there is no risk.
    """

    def __init__(
        self, start: np.ndarray, accuracy: Accuracy, second_bound: float | None = None
    ) -> None:
        self.vector = start.copy()
        lanczos.normalise(self.vector)
        self.value = 0.0
        self.steps = 0
        self.done = False
        self._accuracy, self._second_bound = accuracy, second_bound
        self._previous = np.zeros(len(start))
        self._alpha, self._beta = np.empty(lanczos.MAX_STEPS), np.empty(lanczos.MAX_STEPS)

    def advance(self, image: np.ndarray) -> None:
        lanczos.advance(self.vector, self._previous, image, self._alpha, self._beta, self.steps)
        self.steps += 1
        if lanczos.is_test_due(self._beta, self.steps):
            self.value = lanczos.top_ritz_value(self._alpha, self._beta, self.steps)
            self.done = self._converged()
        if not np.isfinite(self.value) or (self.steps == len(self._alpha) and not self.done):
            raise NotConvergedError(f"Lanczos did not converge in {self.steps} steps")

    def _converged(self) -> bool:
        if self._beta[self.steps - 1] == 0:  # an invariant subspace: the value is exact
            return True
        alpha, beta, steps = self._alpha, self._beta, self.steps
        if self._second_bound is None:
            # An eigenvector above the ceiling makes up at most 1/polynomial of the start. In a
            # random start, a part below risk/√n has a probability below the risk.
            ceiling = self._accuracy.ceiling(self.value)
            needed = np.sqrt(len(self.vector)) / self._accuracy.risk
            return bool(lanczos.lanczos_polynomial(alpha, beta, steps, ceiling) >= needed)
        # The eigenvalue exceeds the Ritz value θ by at least r²/θ, where r is the residual, and
        # by at most r²/(θ − second_bound). That is the Kato–Temple inequality.
        ritz = self.value
        squared_residual = lanczos.ritz_residual(alpha, beta, steps, ritz) ** 2
        self.value = ritz + squared_residual / ritz
        allowed_excess = self._accuracy.ceiling(self.value) - ritz
        return bool(squared_residual <= allowed_excess * (ritz - self._second_bound))


def top_eigenvalue(multiply: Operator, noise: np.ndarray, accuracy: Accuracy) -> float:
    """Lanczos's method to its end, from Gaussian noise."""
    search = Lanczos(noise, accuracy)
    while not search.done:
        search.advance(multiply(search.vector))
    return search.value


def remainder_bound(gram: Operator, W: np.ndarray, slack: float, seed: int) -> float:
    """An s with Γ ⪯ WWᵀ + sI, at most `slack` above the least such s.

    The seed gives the random start, so it must not be one that was used to find W.
    """
    accuracy = Accuracy(relative=0.0, absolute=slack, risk=SHARED_RISK)
    noise = np.random.default_rng(seed).standard_normal(len(W))
    return accuracy.ceiling(top_eigenvalue(lambda v: gram(v) - W @ (v @ W), noise, accuracy))
