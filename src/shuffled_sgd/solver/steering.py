"""The step rule "auto": a first step, and how the two parts of the gap correct it.

docs/bounds.md states the rule. Its numbers were tuned on other data than the benchmarks report.
"""

import numpy as np

from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import times
from shuffled_sgd.kernels.gradients import add_rows
from shuffled_sgd.solver.dual_bound import GapParts
from shuffled_sgd.solver.problem import Problem, length

_POWER_ITERATIONS = 3


class StepScales:
    """The first and the largest step of a steered run with this batch size."""

    def __init__(self, problem: Problem, b: int, start: np.ndarray) -> None:
        loss, weights = problem.loss, checks.weights(problem.weights, problem.n)
        norms = weights * problem.norms
        # A batch's curvature is its rows' own over b, plus that along the direction they share.
        shared = (1 - 1 / b) * _top_eigenvalue(problem, weights) if b > 1 else 0.0
        typical = (norms.mean() / b + shared) or 1.0
        longest = (norms.max() / b + shared) or 1.0
        self.largest = 0.5 / problem.ridge if problem.ridge else np.inf
        if not loss.bounded_derivative:  # only then can a run blow up
            self.largest = min(self.largest, 1 / (loss.constant * longest))
        self.first = float(min(_first_move(problem, start) / typical, self.largest))


def step_factor(parts: GapParts, ridge: float, share_done: float) -> float:
    """The factor by which the steps so far should have been larger.

    A larger step adds noise and shrinks the residual. The noise may be as large as the residual's
    part of the gap, and as the loss that the run can still gain, which is about residual·length.
    The latter allowance falls to a quarter by the run's end, when little time is left to average.
    """
    allowed = parts.residual * parts.length / 4**share_done
    if ridge:
        allowed = min(0.75 * allowed, 0.4 * parts.residual**2 / (2 * ridge))
    allowed = min(allowed, 0.6 * parts.loss)
    if parts.noise > 0:
        return (allowed / parts.noise) ** 0.8
    return np.inf if allowed else 1.0


def _first_move(problem: Problem, start: np.ndarray) -> float:
    """The step times a typical ‖a_i‖²: how far a dual of 1 moves its own row's prediction."""
    loss = problem.loss
    if not loss.bounded_derivative:
        return 0.5 / loss.constant
    if loss.classification:
        return 1.5 if loss.smooth else 0.2
    # These duals are at most 1 whatever the labels' unit, so the step must grow with the labels.
    errors = np.abs(times(problem.matrix, start) - problem.labels)
    typical = np.median(errors[errors > 0]) if errors.any() else 1.0
    return max(typical / 45, 1.5 if loss.smooth else 0.0)


def _top_eigenvalue(problem: Problem, weights: np.ndarray) -> float:
    """A rough estimate, from below, of the top eigenvalue of the mean of weight·a_i·a_iᵀ."""
    vector = np.random.default_rng(0).standard_normal(problem.matrix.shape[1:])
    for _ in range(_POWER_ITERATIONS):
        factors = weights * times(problem.matrix, vector / (length(vector) or 1.0)) / problem.n
        vector = np.zeros_like(vector)
        add_rows(problem.rows, factors[:, None], vector)
    return length(vector)
