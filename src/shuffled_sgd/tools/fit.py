"""From data as it comes to a linear model. `train` and the estimators both come here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shuffled_sgd.definitions.step_rules import AUTO
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.inputs.matrix import as_matrix
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.messages import Note
from shuffled_sgd.orders import SchemeLike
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


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """The user's choices. None asks for the step's default, which docs/estimators.md gives."""

    step: str | float = AUTO.name
    scale: str | None = None
    ridge: float | None = None
    intercept: bool = True
    positive: object = None  # the class to tell from all others
    epochs: int | None = None
    tol: float | None = None
    certify: bool = False
    scheme: SchemeLike = "rr"
    batch_size: int = 1
    seed: int = 0
    average: str | None = None
    permutations: int = 100  # random orders over which a step rule averages the constants
    threads: int = 1  # for those orders
    short_sweep: bool = False  # the rule "measured" tries fewer steps
    progress: bool = False  # show bars, and record the average's loss in each epoch

    @property
    def auto(self) -> bool:
        """Whether the run steers its own step."""
        return isinstance(self.step, str) and self.step == AUTO.name


@dataclass(frozen=True)
class Prepared:
    """The problem that a fit minimises. Its columns are scaled, and zero is the best constant."""

    problem: Problem
    clipped: Problem  # the same, but with far labels moved in; SGD runs on this one
    constant: np.ndarray | None  # the best constant prediction, if there is an intercept
    long_rows: list[int]  # the few rows that outweigh all others


@dataclass(frozen=True)
class Fit:
    """A trained model. Its weights are in the user's units, for the columns of `preparation`."""

    preparation: Preparation
    last: np.ndarray
    average: np.ndarray
    loss: float  # the training loss of `weights`, with ridge
    gap: float | None  # proved: `loss` is at most this far above the lowest possible
    warning: Note | None
    # These describe the run, whose points are for the scaled columns.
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
    options: FitOptions | None = None,
    *,
    sample_weight: np.ndarray | None = None,
    places: np.ndarray | None = None,
    **loose_options: Any,
) -> Fit:
    """Train a linear model. `places` are the rows' numbers in their file, for messages."""
    options = options or FitOptions(**loose_options)
    prepared = prepare(A, y, loss, options, sample_weight=sample_weight, places=places)
    chosen, run = _run_sgd(prepared.clipped, options)
    return _in_users_units(prepared, chosen, run)


def prepare(
    A: Any,
    y: Any,
    loss: str,
    options: FitOptions,
    *,
    sample_weight: np.ndarray | None = None,
    places: np.ndarray | None = None,
) -> Prepared:
    """Scale the columns, move the origin to the best constant, and choose the ridge."""
    scale = "median" if options.auto and options.scale is None else options.scale
    weights = _relative_weights(sample_weight)
    problem = Problem.of(
        A,
        y,
        loss,
        intercept=options.intercept,
        scale=scale,
        positive=options.positive,
        sample_weight=weights,
    )
    problem = replace(problem, places=places)

    has_weight = checks.weights(weights, problem.n) > 0
    long_rows = dominant_rows(problem.norms * has_weight)
    ignored = long_rows if options.auto and scale == "median" else []
    if ignored:
        preparation, matrix = Preparation.fit(
            as_matrix(A),
            scale,
            options.intercept,
            all_columns=False,
            weights=weights,
            ignoring=ignored,
        )
        problem = replace(problem, preparation=preparation, matrix=matrix)

    constant = best_constant(problem) if options.intercept else None
    if constant is not None:
        problem = problem.shifted(constant)
    clipped = with_far_labels_clipped(problem)

    counts = checks.weights(sample_weight, problem.n)
    if options.ridge is not None:
        ridge = checks.ridge(options.ridge)
    elif options.auto:
        ridge = _largest_ridge(clipped, counts, ignoring=ignored)
    else:
        ridge = mean_curvature(clipped) / counts.sum()
    return Prepared(
        problem=replace(problem, ridge=ridge),
        clipped=replace(clipped, ridge=ridge),
        constant=constant,
        long_rows=long_rows,
    )


def _run_sgd(problem: Problem, options: FitOptions) -> tuple[ChosenStep, Run]:
    """Choose the step, and run from zero."""
    plan = _plan(problem, options)
    split = problem
    if options.auto and plan.scheme.name == "rr":
        split = _with_heavy_rows_split(problem)
    constants = ProblemConstants(
        split,
        options.permutations,
        permutations=options.permutations,
        threads=options.threads,
        progress=options.progress,
    )
    chosen = choose_step(
        split, replace(plan, n=split.n), options.step, constants, short_sweep=options.short_sweep
    )
    run = solve(
        split,
        chosen.plan,
        chosen.step,
        average_objective=options.progress,
        progress=options.progress,
    )
    if run.status == "diverged":
        unscaled = scale_mismatch(problem.matrix, problem.preparation)
        cause = (". Also, ", *unscaled.parts) if unscaled else ()
        raise InputError(f"{run.warning()} than {chosen.step:.4g}", *cause)
    return chosen, run


def _in_users_units(prepared: Prepared, chosen: ChosenStep, run: Run) -> Fit:
    """The model that a run found, with its loss and its proved gap."""
    problem, constant = prepared.problem, prepared.constant
    x = (run.x_average if chosen.plan.average else run.x).copy()
    warning = _warning(prepared, chosen.plan, run, x)
    last, average = run.x.copy(), run.x_average.copy()
    if constant is not None:
        constant = constant.reshape(x[-1].shape)
        last[-1] += constant
        average[-1] += constant
        x[-1] = (x[-1] + constant) - constant  # the gap must cover the rounding of that sum
    preparation, last = problem.preparation.unscaled(last)
    _, average = problem.preparation.unscaled(average)
    return Fit(
        preparation=preparation,
        last=last,
        average=average,
        loss=problem.objective(x),
        gap=None if run.lower_bound is None else _gap(prepared, x, run.lower_bound),
        warning=warning,
        problem=prepared.clipped,
        chosen=chosen,
        run=run,
    )


def _relative_weights(sample_weight: np.ndarray | None) -> np.ndarray | None:
    """The weights over their mean, or None if all are equal."""
    if sample_weight is None or not np.ptp(sample_weight):
        return None
    return sample_weight / sample_weight.mean()


def _plan(problem: Problem, options: FitOptions) -> Plan:
    epochs, tol = options.epochs, options.tol
    if epochs is None and options.auto and problem.ridge:
        epochs = _MOST_EPOCHS
        tol = _default_tol(problem) if tol is None else tol
    elif epochs is None:
        epochs = default_epochs(problem.n)
    return Plan.of(
        problem.n,
        epochs,
        scheme=options.scheme,
        batch_size=options.batch_size,
        seed=options.seed,
        average=options.average,
        certify=options.certify,
        tol=tol,
    )


def default_epochs(n: int) -> int:
    """Where no tolerance ends the run: enough to visit 200,000 rows, but from 5 to 100."""
    return int(np.clip(200_000 // n, 5, 100))


def _largest_ridge(problem: Problem, counts: np.ndarray, ignoring: list[int]) -> float:
    """mean‖a_i‖²/(10n), where row i counts as `counts[i]` rows."""
    # Weights that are all tiny would drown the data in ridge, and huge ones cost too many epochs.
    given = counts[counts > 0]
    n = np.clip(counts.sum(), len(given), 10 * counts.sum() / np.median(given))
    size = np.average(np.delete(problem.norms, ignoring), weights=np.delete(counts, ignoring))
    return mean_curvature(problem) * size / (_CONDITION * n)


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


def _warning(prepared: Prepared, plan: Plan, run: Run, x: np.ndarray) -> Note | None:
    """The first warning that applies to the model x."""
    problem = prepared.clipped
    # The run's own warning is about its average, and about the rows as they were split.
    if run.lower_bound is not None and (run.gap_warning or not plan.average):
        gap = loss_at_most(problem, x) - run.lower_bound
        if warning := gap_warning(problem, plan, replace(run, gap=gap)):
            return warning
    if prepared.long_rows:
        return Note(outweighing(problem, prepared.long_rows), is_warning=True)
    if warning := scale_mismatch(problem.matrix, problem.preparation):
        return warning
    if not plan.steered and problem.objective(x) > 1.01 * problem.at_zero:
        return Note("the model's loss is above its start: take a smaller step", is_warning=True)
    return None


def _gap(prepared: Prepared, x: np.ndarray, lower_bound: float) -> float:
    """A proved bound on f(x) − inf f, from the lower bound of a run on the clipped problem."""
    problem, clipped = prepared.problem, prepared.clipped
    # Without ridge that bound holds only within a radius, and 0 has to serve.
    if ridge := clipped.ridge:
        gap = loss_at_most(clipped, x) - lower_bound
        # The optimum is within √(2·gap/ridge) of x. If no prediction in that ball comes near a
        # clipped label, the two losses differ by a constant there, and have the same gap.
        reach = np.sqrt(clipped.norms.max()) * (np.linalg.norm(x) + np.sqrt(2 * gap / ridge))
        if (np.abs(clipped.labels[clipped.labels != problem.labels]) > 2 * (reach + 1)).all():
            return gap
    return loss_at_most(problem, x)
