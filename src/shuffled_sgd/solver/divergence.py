"""The step past which runs with squared loss diverge. It is measured, and not in the paper.

The difference of two runs with the same orders is itself a run, with zero labels. So it is enough
to see whether runs with zero labels grow. docs/bounds.md describes the search.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.growth import ChangingOrderTrials, FixedOrderTrials, Trials
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem

_EPOCHS = 480  # of all trials together
# Moves of the step's logarithm. The search ends at the last, or at a small one once it is out of
# epochs.
_FIRST_MOVE, _SMALL_MOVE, _LAST_MOVE = 0.3, 0.04, 0.004
_MOVES_BEFORE_DOUBLING = 4


def divergence_step(
    A: Any,
    batch_size: int = 1,
    scheme: SchemeLike = "rr",
    weights: ArrayLike | None = None,
    seed: int = 0,
) -> float:
    """The step past which runs of `sgd` with squared loss diverge, whatever their labels.

    It is measured by trial runs, which take about as long as 500 epochs or less, and is no bound.
    It is good to about 2%, or to about 4% with random orders of only a few dozen rows. Where the
    order changes between epochs, growth of less than about 3% an epoch can go unseen.

    Parameters
    ----------
    A : array-like, sparse matrix or data frame
        n rows of features.
    batch_size : int
        b. A short last batch is still divided by b.
    scheme : str or callable
        As in `sgd`. The scheme "balanced" is refused, since its orders depend on the run.
    weights : float or array-like, optional
        The factor L_i of each row's squared loss. The default is 1.
    seed : int
        The seed of the random orders, as in `sgd`, and of the point where trials start.

    Returns
    -------
    float
        The step past which the distance between two runs grows exponentially.
    """
    problem = Problem.of(A, None, "squared", needs_labels=False)
    if weights is not None:
        problem = replace(problem, weights=checks.weights(weights, problem.n))
    return measure_divergence(problem, scheme, batch_size, seed)


def measure_divergence(problem: Problem, scheme: SchemeLike, batch_size: int, seed: int) -> float:
    """`divergence_step` for a problem with squared loss and no ridge."""
    plan = Plan.of(problem.n, checks.MAX_COUNT, scheme, batch_size, seed)
    if plan.scheme.adaptive:
        raise InputError(f"the orders of {plan.scheme.name!r} exist only within a run of SGD")
    smoothness = Smoothness(problem.matrix, problem.weights)
    if not smoothness.l_max:
        raise InputError("every row is zero or has the weight zero, so no step diverges")
    # An order with replacement may hold only rows of zeros.
    l_tilde = smoothness.l_tilde(next(plan.orders()), plan.b) or smoothness.l_max
    kind = FixedOrderTrials if plan.scheme.repeats else ChangingOrderTrials
    # No epoch in that order grows at 2/L̃. The search starts near there, and not at a large step,
    # because some steps above the divergence step can be stable again.
    return _search(kind(problem, plan), step=2 / l_tilde * np.exp(_FIRST_MOVE / 2))


@np.errstate(all="ignore")  # overflow is one way in which growth shows
def _search(trials: Trials, step: float) -> float:
    """Raise the step after a trial that does not grow, and lower it after one that does.

    A change of direction halves the move, and several moves in one direction double it. Unlike
    bisection, this needs no upper limit, and recovers from a trial that chance has misled.
    """
    move, same_direction = _FIRST_MOVE, 0
    while abs(move) > _LAST_MOVE:
        epochs = trials.epochs_for(abs(move))
        if abs(move) < _SMALL_MOVE and trials.epochs_run + epochs > _EPOCHS:
            break
        rising = move > 0
        if trials.grows(step, epochs) == rising:
            move, same_direction = -move / 2, 0
        elif (same_direction := same_direction + 1) == _MOVES_BEFORE_DOUBLING:
            move, same_direction = 2 * move, 0
        step *= np.exp(move)
    return float(step)
