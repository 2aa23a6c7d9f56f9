"""From data as it comes to a linear model. `train` and the estimators both come here."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from shuffled_sgd.definitions.step_rules import AUTO
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.messages import Note
from shuffled_sgd.solver.constant_model import (
    best_constant,
    mean_curvature,
    with_far_labels_clipped,
)
from shuffled_sgd.solver.dual_bound import loss_at_most
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.wide_gap import dominant_rows, gap_warning, outweighing
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import ChosenStep, choose_step

_TOL, _MOST_EPOCHS = 1e-3, 1000  # the default stop of "auto"
_CONDITION = 10  # with its default ridge, mean‖a_i‖²/ridge is so many times the number of rows
_HEAVY = 10  # rows are split once one has so many times the mean of weight·‖a_i‖²


@dataclass(frozen=True)
class Fit:
    """The weights are in the user's units, for the columns of `preparation`."""

    preparation: Preparation
    last: np.ndarray
    average: np.ndarray
    loss: float  # of `weights`, with ridge, for the labels as they were given
    gap: float | None  # proved for `weights`, over all points
    warning: Note | None
    # The run, whose points are for the scaled columns.
    problem: Problem
    chosen: ChosenStep
    run: Run

    @property
    def weights(self) -> np.ndarray:
        """The model."""
        return self.average if self.chosen.plan.average else self.last


def fit(
    A: Any,
    y: Any,
    loss: str,
    *,
    step: str | float = AUTO.name,
    scale: str | None = None,
    ridge: float | None = None,
    intercept: bool = True,
    epochs: int | None = None,
    tol: float | None = None,
    positive: object = None,
    sample_weight: np.ndarray | None = None,
    places: np.ndarray | None = None,
    permutations: int = 100,
    threads: int = 1,
    short_sweep: bool = False,
    progress: bool = False,
    **plan_options: Any,
) -> Fit:
    """Scale the columns, start at the best constant, run, and convert the weights back.

    None asks for the default of the step, as in docs/estimators.md. `plan_options` are the other
    arguments of `Plan.of`. `progress` shows bars, and records the average's loss in each epoch.
    """
    auto = isinstance(step, str) and step == AUTO.name
    scale = "median" if auto and scale is None else scale
    weights = None if sample_weight is None or not np.ptp(sample_weight) else sample_weight
    weights = None if weights is None else weights / weights.mean()
    with_weights = partial(Problem.of, A, y, loss, 0.0, intercept, scale=scale, positive=positive)
    problem = with_weights(sample_weight=weights)
    votes = checks.weights(weights, problem.n).copy()  # each row's say in the scales and the ridge
    if (long := dominant_rows(problem.norms * (votes > 0))) and auto and scale == "median":
        votes[long] = 1e-50  # which leaves them the columns where no other row has a value
        problem = with_weights(sample_weight=votes)
    problem = replace(problem, weights=weights, places=places)
    constant = best_constant(problem) if intercept else None
    problem = problem if constant is None else problem.shifted(constant)
    solved = with_far_labels_clipped(problem)
    if ridge is None:
        ridge = _default_ridge(solved, checks.weights(sample_weight, problem.n), votes, auto)
    solved = replace(solved, ridge=checks.ridge(ridge))

    if epochs is None and auto and ridge:
        epochs, tol = _MOST_EPOCHS, _default_tol(solved) if tol is None else tol
    elif epochs is None:
        epochs = default_epochs(problem.n)
    plan = Plan.of(problem.n, epochs, tol=tol, **plan_options)
    split = _with_heavy_rows_split(solved) if auto and plan.scheme.name == "rr" else solved
    constants = ProblemConstants(
        split, permutations, permutations=permutations, threads=threads, progress=progress
    )
    chosen = choose_step(split, replace(plan, n=split.n), step, constants, short_sweep=short_sweep)
    run = solve(split, chosen.plan, chosen.step, average_objective=progress, progress=progress)
    if run.status == "diverged":
        unscaled = scale_mismatch(problem.matrix, problem.preparation)
        cause = (". Also, ", *unscaled.parts) if unscaled else ()
        raise InputError(f"{run.warning()} than {chosen.step:.4g}", *cause)

    ends = np.array([run.x, run.x_average])
    x = ends[1 if chosen.plan.average else 0].copy()
    warning = _warning(solved, chosen.plan, run, x, long)
    if constant is not None:
        ends[:, -1] += (centre := constant.reshape(x[-1].shape))
        x[-1] = (x[-1] + centre) - centre  # the gap must cover the rounding of that sum
    problem = replace(problem, ridge=solved.ridge)
    gap = None if run.lower_bound is None else _gap(problem, solved, x, run.lower_bound)
    (preparation, last), (_, average) = map(problem.preparation.unscaled, ends)
    return Fit(preparation, last, average, problem.objective(x), gap, warning, solved, chosen, run)


def default_epochs(n: int) -> int:
    """Where no tolerance ends the run: enough to visit 200,000 rows, but from 5 to 100."""
    return int(np.clip(200_000 // n, 5, 100))


def _default_ridge(problem: Problem, weights: np.ndarray, votes: np.ndarray, auto: bool) -> float:
    """A weight counts as so many rows."""
    rows = weights.sum()
    if not auto:
        return mean_curvature(problem) / rows
    # Weights that are all tiny would drown the data in ridge, and huge ones cost too many epochs.
    given = weights[weights > 0]
    rows = np.clip(rows, len(given), 10 * rows / np.median(given))
    size = np.average(problem.norms, weights=votes)
    return mean_curvature(problem) * size / (_CONDITION * rows)


def _default_tol(problem: Problem) -> float:
    """Under Huber or absolute loss, a wild label adds a constant that must not loosen the stop."""
    ordinary = with_far_labels_clipped(problem, 10)
    return _TOL if ordinary is problem else _TOL * (ordinary.at_zero / problem.at_zero)


def _with_heavy_rows_split(problem: Problem) -> Problem:
    """The same f, on at most twice the rows, of which none is so heavy as to limit the step.

    A long row, or one of great weight, becomes several copies that share its weight. This is the
    importance resampling of Mishchenko, Khaled and Richtárik.
    """
    weights = checks.weights(problem.weights, problem.n)
    sizes = weights * problem.norms
    if sizes.max() <= _HEAVY * sizes.mean():
        return problem
    copies = np.maximum(sizes // sizes.mean(), 1).astype(int)
    every = np.arange(problem.n)
    rows = np.r_[every, np.repeat(every, copies - 1)]  # so that each row keeps its number
    shares = (weights / copies)[rows] * (len(rows) / problem.n)
    matrix = take_rows(problem.matrix, rows)
    return replace(problem, matrix=matrix, labels=problem.labels[rows], weights=shares)


def _warning(problem: Problem, plan: Plan, run: Run, x: np.ndarray, long: list[int]) -> Note | None:
    """The first that applies to the model x. That of a wide gap names its own cause."""
    # The run's own warning is about its average, and about the rows as they were split.
    if run.lower_bound is not None and (run.gap_warning or not plan.average):
        gap = loss_at_most(problem, x) - run.lower_bound
        if warning := gap_warning(problem, plan, replace(run, gap=gap)):
            return warning
    if long:
        return Note(outweighing(problem, long), is_warning=True)
    if warning := scale_mismatch(problem.matrix, problem.preparation):
        return warning
    if not plan.steered and problem.objective(x) > 1.01 * problem.at_zero:
        return Note("the model's loss is above its start: take a smaller step", is_warning=True)
    return None


def _gap(problem: Problem, clipped: Problem, x: np.ndarray, lower_bound: float) -> float:
    """A proved bound on f(x) − inf f, from the lower bound of a run on the clipped problem."""
    # Without ridge that bound holds only within a radius, and 0 has to serve.
    if ridge := clipped.ridge:
        gap = loss_at_most(clipped, x) - lower_bound
        # The optimum is within √(2·gap/ridge) of x. If no prediction in that ball comes near a
        # clipped label, the two losses differ by a constant there, and have the same gap.
        reach = np.sqrt(clipped.norms.max()) * (np.linalg.norm(x) + np.sqrt(2 * gap / ridge))
        if (np.abs(clipped.labels[clipped.labels != problem.labels]) > 2 * (reach + 1)).all():
            return gap
    return loss_at_most(problem, x)
