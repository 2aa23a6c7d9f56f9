"""Trials that tell whether runs with squared loss and zero labels grow at a given step."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from shuffled_sgd.kernels.gradients import add_rows
from shuffled_sgd.solver.iterates import Iterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem, inner, length

# Growth in one epoch up to this is rounding error: some directions of x never move.
_NO_GROWTH = 1e-7

_KRYLOV_SIZE = 25
_INVARIANT = 1e-10  # a new direction shorter than this is rounding error
_LARGEST_IMAGE = 1e7  # past this, rounding would decide the eigenvalues, as it would a real run

_SHORTEST_TRIAL, _LONGEST_TRIAL = 25, 60  # epochs
# A trial ends early once log ‖x‖ has changed by so much. The first limit comes before x is only
# rounding error. The second leaves room for the passing growth that one very long row causes.
_VANISHED, _EXPLODED = -25.0, 100.0


class Trials(ABC):
    """Each epoch of a trial takes the plan's next order. The problem's labels are not used."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        unlabelled = replace(problem, labels=np.zeros(problem.n))
        self._iterates = Iterates(unlabelled, plan, np.zeros(problem.shape))
        self._orders = plan.orders()
        self._random_point = _point_in_span(unlabelled, plan.seed)
        self.epochs_run = 0

    @abstractmethod
    def epochs_for(self, precision: float) -> int:
        """The length of a trial that tells apart two steps with this relative difference."""

    @abstractmethod
    def grows(self, step: float, epochs: int) -> bool:
        """Whether runs grow exponentially, judged from at most so many epochs."""

    def _after_epoch(self, x: np.ndarray, step: float) -> np.ndarray:
        self._iterates.x[:] = x
        self._iterates.advance(next(self._orders), np.array([step]))
        self.epochs_run += 1
        return self._iterates.x.copy()


class FixedOrderTrials(Trials):
    """Every epoch multiplies x by the same matrix. Runs grow if its spectral radius is above 1.

    Arnoldi's method finds an eigenvalue just above 1, which a run would take far longer to show.
    """

    def epochs_for(self, precision: float) -> int:
        return _KRYLOV_SIZE

    def grows(self, step: float, epochs: int) -> bool:
        basis = np.empty((epochs + 1, len(self._random_point)))
        basis[0] = self._random_point
        hessenberg = np.zeros((epochs + 1, epochs))
        for size in range(1, epochs + 1):
            image = self._after_epoch(basis[size - 1], step)
            image_length = length(image)
            if not image_length < _LARGEST_IMAGE:  # or it is NaN
                return True
            for _ in range(2):  # the second pass removes what rounding left of the first
                overlaps = basis[:size] @ image
                image -= overlaps @ basis[:size]
                hessenberg[:size, size - 1] += overlaps
            remainder = hessenberg[size, size - 1] = length(image)
            if remainder < _INVARIANT * max(image_length, 1.0):
                break
            basis[size] = image / remainder
        eigenvalues, eigenvectors = np.linalg.eig(hessenberg[:size, :size])
        residuals = remainder * np.abs(eigenvectors[-1])
        return bool(np.max(np.abs(eigenvalues) - residuals) > 1 + _NO_GROWTH)


class ChangingOrderTrials(Trials):
    """Runs grow if a line fitted to log ‖x‖ over the epochs rises.

    From a random point, the growing direction takes many epochs to show. So a trial's start also
    holds the last move of the latest trial that grew, and of the latest that did not. Those can
    differ: the direction that grows fastest at a large step need not be the first to grow.
    """

    def __init__(self, problem: Problem, plan: Plan) -> None:
        super().__init__(problem, plan)
        self._last_move_by_verdict: dict[bool, np.ndarray] = {}

    def epochs_for(self, precision: float) -> int:
        return int(np.clip(5 / precision, _SHORTEST_TRIAL, _LONGEST_TRIAL))

    def grows(self, step: float, epochs: int) -> bool:
        x = self._start()
        log_length, log_lengths = 0.0, []
        for _ in range(epochs):
            before = x / length(x)
            x = self._after_epoch(before, step)
            log_length += np.log(length(x))
            if not np.isfinite(log_length):
                return bool(log_length != -np.inf)  # ‖x‖ has overflowed, or underflowed to zero
            log_lengths.append(log_length)
            if not _VANISHED < log_length < _EXPLODED:
                grows = bool(log_length > 0)
                break
        else:
            slope, _ = np.polyfit(np.arange(epochs), log_lengths, 1)
            grows = bool(slope > _NO_GROWTH)
        if distance := length(move := x - before):
            self._last_move_by_verdict[grows] = move / distance
        return grows

    def _start(self) -> np.ndarray:
        start = self._random_point.copy()
        for move in self._last_move_by_verdict.values():
            start += move if inner(start, move) >= 0 else -move  # so that they cannot cancel
        return start


def _point_in_span(problem: Problem, seed: int) -> np.ndarray:
    """A random unit vector in the span of the rows. No run moves in any other direction."""
    weights = problem.row_constants / problem.row_constants.max()
    factors = np.sqrt(weights) * np.random.default_rng(seed).standard_normal(problem.n)
    point = np.zeros(problem.shape)
    add_rows(problem.rows, factors[:, None], point)
    return point / length(point)
