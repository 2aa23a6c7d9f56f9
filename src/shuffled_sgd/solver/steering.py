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
        # A batch averages its rows' lengths away, but not the direction that they share.
        shared = (1 - 1 / b) * _top_eigenvalue(problem, weights) if b > 1 else 0.0
        typical, longest = norms.mean() / b + shared or 1.0, norms.max() / b + shared or 1.0
        self.largest = 0.5 / problem.ridge if problem.ridge else np.inf
        if not loss.bounded_derivative:  # only then can a run blow up
            self.largest = min(self.largest, 1 / (loss.constant * longest))
        self.first = float(min(_first_move(problem, start) / typical, self.largest))


def step_factor(parts: GapParts, ridge: float, share_done: float) -> float:
    """By how much the steps so far should have been larger, when so much of the run is done.

    The noise grows with the step, and the residual shrinks. Noise is welcome while it is less than
    the residual's part of the gap, and than the loss that is still to be won, which is about
    residual·length. That allowance falls to a quarter, as less time is left to average noise out.
    """
    allowed = parts.residual * parts.length / 4**share_done
    if ridge:
        allowed = min(0.75 * allowed, 0.4 * parts.residual**2 / (2 * ridge))
    allowed = min(allowed, 0.6 * parts.loss)
    return (allowed / parts.noise) ** 0.8 if parts.noise > 0 else np.inf if allowed else 1.0


def _first_move(problem: Problem, start: np.ndarray) -> float:
    """The step times a typical ‖a_i‖²: how far a dual of 1 moves its own row's prediction."""
    loss = problem.loss
    if not loss.bounded_derivative:
        return 0.5 / loss.constant
    if loss.classification:
        return 1.5 if loss.smooth else 0.2
    # These duals are at most 1 in any unit of the labels, so the step must carry that unit.
    errors = np.abs(times(problem.matrix, start) - problem.labels)
    typical = np.median(errors[errors > 0]) if errors.any() else 1.0
    return max(typical / 45, 1.5 if loss.smooth else 0.0)


def _top_eigenvalue(problem: Problem, weights: np.ndarray) -> float:
    """A rough one, from below, of the mean of weight·a_i·a_iᵀ."""
    vector = np.random.default_rng(0).standard_normal(problem.matrix.shape[1:])
    for _ in range(_POWER_ITERATIONS):
        factors = weights * times(problem.matrix, vector / (length(vector) or 1.0)) / problem.n
        add_rows(problem.rows, factors[:, None], vector := np.zeros_like(vector))
    return length(vector)
