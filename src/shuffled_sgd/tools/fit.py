"""From data as it comes to a linear model. `train` and the estimators both come here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shuffled_sgd.definitions.step_rules import AUTO
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.inputs.matrix import Matrix, as_matrix
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.inputs.wild_values import TIMES_AS_FAR, wild_values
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
from shuffled_sgd.tools.fitting.heavy_rows import Split, split_heavy_rows
from shuffled_sgd.tools.fitting.penalty import Penalty
from shuffled_sgd.tools.fitting.ridge import Ridge, default_ridge

# The default stop of the step "auto".
_TOL = 1e-3
_MOST_EPOCHS = 1000

_MOST_CELLS_NAMED = 5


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
    """The problem that a fit minimises, and the way back from its points to the user's weights."""

    problem: Problem  # its columns are scaled, and its zero predicts `constant`
    clipped: Problem  # the same, but with far labels moved in; SGD runs on this one
    constant: np.ndarray | None  # the best constant prediction, if there is an intercept
    ridge: Ridge
    long_rows: list[int]  # the few rows that outweigh all others

    def scaled_weights(self, x: np.ndarray) -> np.ndarray:
        """The weights of the scaled columns that a point of the problem stands for."""
        weights = self.ridge.cap.old_weights(x) if self.ridge.cap else x.copy()
        if self.constant is not None:
            weights[-1] += self.constant.reshape(x[-1].shape)
        return weights

    def point(self, scaled_weights: np.ndarray) -> np.ndarray:
        """The inverse of `scaled_weights`."""
        x = scaled_weights.copy()
        if self.constant is not None:
            x[-1] -= self.constant.reshape(x[-1].shape)
        return self.ridge.cap.new_weights(x) if self.ridge.cap else x


@dataclass(frozen=True)
class Fit:
    """A trained model. Its weights are in the user's units, for the columns of `preparation`."""

    preparation: Preparation
    last: np.ndarray
    average: np.ndarray
    loss: float  # the training loss of `weights`, with ridge
    gap: float | None  # proved: `loss` is at most this far above the lowest possible
    penalty: Penalty
    spectrum_cap: float | None  # if the labels asked for a lower ridge: see `SpectrumCap`
    warning: Note | None
    # These describe the run, whose points are those of `Prepared.problem`.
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
    column_names: Sequence[object] | None = None,
) -> Fit:
    """Train a linear model. `places` and `column_names` say how warnings name a cell."""
    options = options or FitOptions()
    matrix = as_matrix(A)
    prepared = prepare(matrix, y, loss, options, sample_weight=sample_weight, places=places)
    chosen, run = _run_sgd(prepared.clipped, options)
    warning = _joined(
        _warning_about_run(prepared, chosen.plan, run),
        _warning_of_wild_values(matrix, prepared.problem, column_names),
    )
    return _in_users_units(prepared, chosen, run, warning)


def prepare(
    matrix: Matrix,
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
        matrix,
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
        preparation, scaled = Preparation.fit(
            matrix,
            scale,
            options.intercept,
            all_columns=False,
            weights=weights,
            ignoring=ignored,
        )
        problem = replace(problem, preparation=preparation, matrix=scaled)

    constant = best_constant(problem) if options.intercept else None
    if constant is not None:
        problem = problem.shifted(constant)
    clipped = with_far_labels_clipped(problem)

    counts = checks.weights(sample_weight, problem.n)
    if options.ridge is not None:
        ridge = Ridge(checks.ridge(options.ridge))
    elif options.auto:
        ridge = default_ridge(clipped, counts, ignoring=ignored)
    else:
        ridge = Ridge(mean_curvature(clipped) / counts.sum())
    rows = ridge.cap.new_rows(problem.matrix) if ridge.cap else problem.matrix
    return Prepared(
        problem=replace(problem, matrix=rows, ridge=ridge.value),
        clipped=replace(clipped, matrix=rows, ridge=ridge.value),
        constant=constant,
        ridge=ridge,
        long_rows=long_rows,
    )


def _run_sgd(problem: Problem, options: FitOptions) -> tuple[ChosenStep, Run]:
    """Choose the step, and run from zero."""
    plan = _plan(problem, options)
    can_split = options.auto and plan.scheme.name == "rr"
    split = split_heavy_rows(problem) if can_split else Split(problem)
    constants = ProblemConstants(
        split.problem,
        options.permutations,
        permutations=options.permutations,
        threads=options.threads,
        progress=options.progress,
    )
    chosen = choose_step(
        split.problem,
        replace(plan, n=split.problem.n),
        options.step,
        constants,
        short_sweep=options.short_sweep,
    )
    plan = chosen.plan
    if plan.tol is not None and not split.has_same_loss:
        plan = replace(plan, tol=plan.tol / 2)  # the other half is for the difference in the loss
    run = solve(
        split.problem,
        plan,
        chosen.step,
        average_objective=options.progress,
        progress=options.progress,
    )
    if run.status == "diverged":
        unscaled = scale_mismatch(problem.matrix, problem.preparation)
        cause = (". Also, ", *unscaled.parts) if unscaled else ()
        raise InputError(f"{run.warning()} than {chosen.step:.4g}", *cause)
    return chosen, run


def _in_users_units(prepared: Prepared, chosen: ChosenStep, run: Run, warning: Note | None) -> Fit:
    """The model that a run found, with its loss and its proved gap."""
    problem = prepared.problem
    preparation, last = problem.preparation.unscaled(prepared.scaled_weights(run.x))
    _, average = problem.preparation.unscaled(prepared.scaled_weights(run.x_average))
    end = run.x_average if chosen.plan.average else run.x
    # The gap must cover the rounding of the conversion, which is large if the constant is huge.
    x = prepared.point(prepared.scaled_weights(end))
    cap = prepared.ridge.cap
    return Fit(
        preparation=preparation,
        last=last,
        average=average,
        loss=problem.objective(x),
        gap=None if run.lower_bound is None else _gap(prepared, x, run.lower_bound),
        penalty=Penalty.of(problem.preparation, prepared.constant, prepared.ridge),
        spectrum_cap=cap.cap if cap else None,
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


def _default_tol(problem: Problem) -> float:
    """A share of the loss without outliers, which can make up most of a Huber or absolute loss."""
    without_outliers = with_far_labels_clipped(problem, 10)
    if without_outliers is problem:
        return _TOL
    return _TOL * (without_outliers.at_zero / problem.at_zero)


def _warning_about_run(prepared: Prepared, plan: Plan, run: Run) -> Note | None:
    """The first reason to doubt that the model is near the optimum."""
    problem = prepared.clipped
    x = run.x_average if plan.average else run.x
    if run.lower_bound is not None and problem.at_zero > 0:  # else the start is a perfect fit
        # The run's own gap is that of its average, on the rows as they were split.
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


def _warning_of_wild_values(
    matrix: Matrix, problem: Problem, column_names: Sequence[object] | None
) -> Note | None:
    """Names the cells such as 999999, in the rows that have a weight. Numbers count from 1."""
    rows = np.flatnonzero(checks.weights(problem.weights, problem.n))
    found = wild_values(matrix if len(rows) == problem.n else take_rows(matrix, rows))
    if not found:
        return None
    places = rows if problem.places is None else problem.places[rows]
    cells = []
    for wild in found[:_MOST_CELLS_NAMED]:
        column = wild.column + 1 if column_names is None else repr(str(column_names[wild.column]))
        cells.append(f"{wild.value:.15g} in row {places[wild.row] + 1} of column {column}")
    if len(found) > len(cells):
        cells.append(f"and {len(found) - len(cells):,} more")
    return Note(
        f"a value is over {TIMES_AS_FAR} times as far from its column's median as any other, so"
        f" the model hardly sees the rest of that column: {', '.join(cells)}."
        " If it stands for a missing value, replace it",
        is_warning=True,
    )


def _joined(first: Note | None, second: Note | None) -> Note | None:
    if first and second:
        return Note(*first.parts, ". Also, ", *second.parts, is_warning=True)
    return first or second


def _gap(prepared: Prepared, x: np.ndarray, lower_bound: float) -> float:
    """A proved bound on f(x) − inf f, from the lower bound of a run on the clipped problem."""
    problem, clipped = prepared.problem, prepared.clipped
    if not clipped.ridge:  # the run's bound then holds only within a radius, but f ≥ 0 everywhere
        return loss_at_most(problem, x)
    gap = loss_at_most(clipped, x) - lower_bound
    # The optimum is within this distance of x. If no prediction from there comes near a clipped
    # label, the two losses differ there by a constant, and so have the same gap.
    distance = np.sqrt(2 * gap / clipped.ridge)
    largest_prediction = np.sqrt(clipped.norms.max()) * (np.linalg.norm(x) + distance)
    clipped_labels = clipped.labels[clipped.labels != problem.labels]
    if (np.abs(clipped_labels) > 2 * (largest_prediction + 1)).all():
        return gap
    return loss_at_most(problem, x)
