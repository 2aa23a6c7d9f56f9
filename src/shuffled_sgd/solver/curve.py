"""The objective after each epoch of a run."""

from collections.abc import Callable

import numpy as np

from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.solver.problem import Problem, length

_MOST_WAITING = 2**21  # numbers in the waiting points. They are held twice, in 32 MiB.
_LEAST_WORK = 10**7  # entries times epochs. Below it, compiling costs more than sharing saves.
_NO_OVERFLOW = 1e290  # an f whose sum over the rows is still finite


class Curve:
    """Evaluates each point as it comes."""

    def __init__(self, objectives: Callable[[np.ndarray], np.ndarray], at_start: float) -> None:
        self._objectives, self._values = objectives, [at_start]

    def append(self, x: np.ndarray) -> None:
        (value,) = self._objectives(x)
        self._values.append(value)

    def ends_below(self, limit: float) -> bool:
        return abs(self._values[-1]) < limit

    def values(self) -> np.ndarray:
        return np.array(self._values)


class DeferredCurve(Curve):
    """Collects LANES points of a scalar loss, and evaluates them in one pass over the data."""

    def __init__(self, problem: Problem, start: np.ndarray, at_start: float) -> None:
        super().__init__(lambda packed: problem.objectives(packed, self._count), at_start)
        self._start_length = length(start)
        self._waiting, self._count = np.zeros((LANES, len(start))), 0
        self._packed = problem.packed(start, LANES)
        self._l_max = problem.row_constants.max() * problem.norms.max() + problem.ridge

    @staticmethod
    def is_faster(problem: Problem, epochs: int) -> bool:
        """A shared pass costs about four single ones, as long as the points are small."""
        small_points = LANES * problem.shape[0] <= min(problem.matrix.size, _MOST_WAITING)
        long_run = epochs >= LANES // 2 and problem.matrix.size * epochs >= _LEAST_WORK
        return small_points and long_run and problem.outputs == 1

    def append(self, x: np.ndarray) -> None:
        if self._count == LANES:
            self._evaluate()
        self._waiting[self._count] = x
        self._count += 1

    def ends_below(self, limit: float) -> bool:
        # An upper bound on f usually answers this without a pass over the data.
        # Within r of the start x₀, a smooth f ≥ 0 is at most 2f(x₀) + (L_max + ridge)·r²,
        # since ‖∇f‖² ≤ 2Lf. For a G-Lipschitz loss, this holds with L_max = G² and 1 added.
        r = self._start_length + length(self._waiting[self._count - 1])
        if 2 * self._values[0] + 1 + self._l_max * r**2 < min(limit, _NO_OVERFLOW):
            return True
        self._evaluate()
        return super().ends_below(limit)

    def values(self) -> np.ndarray:
        self._evaluate()
        return super().values()

    def _evaluate(self) -> None:
        if self._count:
            self._packed[:] = self._waiting.T
            self._values.extend(self._objectives(self._packed))
            self._count = 0
