"""The largest eigenvalue of a positive semi-definite operator, to a stated accuracy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shuffled_sgd.errors import NotConvergedError
from shuffled_sgd.kernels import lanczos

Operator = Callable[[np.ndarray], np.ndarray]

CERTAIN = 1e-6  # the risk allowed in a figure on which every order relies


@dataclass(frozen=True)
class Accuracy:
    """The eigenvalue lies between the result and `ceiling(result)`, but for the given risk."""

    relative: float = lanczos.TOLERANCE
    absolute: float = 0.0
    risk: float = lanczos.RISK

    def ceiling(self, value: float) -> float:
        return value * (1 + self.relative) + self.absolute


class Lanczos:
    """One run. Until it is `done`, multiply `vector` by the operator and `feed` it the result.

    The start must be Gaussian noise, unless `second` bounds the second eigenvalue from above.
    Then any start will do that has a part along the top eigenvector, and there is no risk.
    """

    def __init__(self, start: np.ndarray, accuracy: Accuracy, second: float | None = None) -> None:
        self.vector = start.copy()
        lanczos.normalise(self.vector)
        self.value = 0.0
        self.steps = 0
        self.done = False
        self._accuracy, self._second = accuracy, second
        self._previous = np.zeros(len(start))
        self._alpha, self._beta = np.empty(lanczos.MAX_STEPS), np.empty(lanczos.MAX_STEPS)

    def feed(self, image: np.ndarray) -> None:
        lanczos.advance(self.vector, self._previous, image, self._alpha, self._beta, self.steps)
        self.steps += 1
        if lanczos.worth_testing(self._beta, self.steps):
            self.value = lanczos.top_ritz(self._alpha, self._beta, self.steps)
            self.done = self._converged()
        if not np.isfinite(self.value) or (self.steps == len(self._alpha) and not self.done):
            raise NotConvergedError(f"Lanczos did not converge in {self.steps} steps")

    def _converged(self) -> bool:
        if self._beta[self.steps - 1] == 0:
            return True
        tridiagonal = self._alpha, self._beta, self.steps
        if self._second is None:
            ceiling = self._accuracy.ceiling(self.value)
            needed = np.sqrt(len(self.vector)) / self._accuracy.risk
            return bool(lanczos.growth(*tridiagonal, ceiling) >= needed)
        # The eigenvalue exceeds θ by at least r²/θ and at most r²/(θ − second): Kato and Temple.
        ritz = self.value
        squared_residual = lanczos.ritz_residual(*tridiagonal, ritz) ** 2
        self.value = ritz + squared_residual / ritz
        room = self._accuracy.ceiling(self.value) - ritz
        return bool(squared_residual <= room * (ritz - self._second))


def top_eigenvalue(multiply: Operator, noise: np.ndarray, accuracy: Accuracy) -> float:
    run = Lanczos(noise, accuracy)
    while not run.done:
        run.feed(multiply(run.vector))
    return run.value


def remainder(gram: Operator, W: np.ndarray, slack: float, seed: int) -> float:
    """An s with Γ ⪯ WWᵀ + sI, within `slack` of the least. W must not depend on the seed."""
    accuracy = Accuracy(0.0, slack, CERTAIN)
    noise = np.random.default_rng(seed).standard_normal(len(W))
    return accuracy.ceiling(top_eigenvalue(lambda v: gram(v) - W @ (v @ W), noise, accuracy))
