"""Shuffled SGD on linear predictors: the paper's Algorithm 2."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.methods import SGD
from shuffled_sgd.definitions.step_rules import AUTO
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.certified import CertifiedIterates, SteeredIterates
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.methods import start_runs
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Callback, Run, Step, run_epochs, with_warning
from shuffled_sgd.solver.steering import StepScales
from shuffled_sgd.solver.wide_gap import gap_warning


def sgd(
    A: Any,
    y: Any,
    loss: str = "logistic",
    step: Step | str | None = None,
    epochs: int | None = None,
    scheme: SchemeLike = "rr",
    batch_size: int = 1,
    seed: int = 0,
    *,
    ridge: float = 0.0,
    intercept: bool = False,
    scale: str | None = None,
    positive: object = None,
    x0: ArrayLike | None = None,
    order: ArrayLike | None = None,
    average: str = "epochs",
    certify: bool = False,
    tol: float | None = None,
    average_objective: bool = False,
    callback: Callback | None = None,
    progress: bool = False,
) -> Run:
    """Run x ← x − (step/b) Σ ∇f_i(x) over the batches of each epoch.

    Parameters
    ----------
    A : array-like, sparse matrix or data frame
        n rows of features. It is never changed.
    y : array-like or str
        The labels, or the name of their column in A.
    loss : str
        The name of a loss.
    step : "auto", float, sequence or callable
        With "auto" the run steers its own step, and `x_average` is the model. Otherwise it is
        a number, a list with one for each epoch, or a function of the epoch's order. A list may
        hold zeros, as a decay does at its end. Required.
    epochs : int
        Required.
    scheme : str or callable
        The name of a scheme, or a function from the epoch, counted from 0, to its order.
    batch_size : int
        b. A short last batch is still divided by b.
    seed : int
        The seed of the random orders.
    ridge : float
        Adds (ridge/2)‖x‖².
    intercept : bool
        Appends a column of ones, whose weight comes last. Ridge penalises it too.
    scale : {"none", "median", "standardise", "unit-rows"}, optional
        Scales the features first. The weights then belong to `transform(A)` of the result.
    positive : optional
        The class to tell from all others.
    x0 : array-like, optional
        The start, in place of zero.
    order : array-like, optional
        Stands for the given order, in the schemes that start from it.
    average : {"epochs", "steps", "late"}
        `x_average` is the mean of the epochs' ends, weighted by their steps, or the mean of the
        iterates at which the gradients are taken. "late" is the first with the weight of epoch j
        times j². "auto" and `tol` always take "late".
    certify : bool
        Prove a lower bound on the loss, and with it the `gap` of `x_average`. "auto" and `tol`
        always do.
    tol : float, optional
        Stop once the proved gap is at most this share of the loss of `x_average`. It needs ridge.
    average_objective : bool
        Also evaluate f at the average after each epoch.
    callback : callable, optional
        Gets the epoch, counted from 0, and a copy of x at its end. So the x of epoch k has the
        loss `objective[k + 1]`.
    progress : bool
        Show a bar on a terminal.

    Returns
    -------
    Run
        With a RuntimeWarning if it diverged, ended above its start, ran out of epochs before
        `tol`, or proved only a gap of over a tenth of its loss.
    """
    problem = Problem.of(
        A, y, loss, ridge, intercept, scale=scale, positive=positive, all_columns=x0 is not None
    )
    plan = Plan.of(
        problem.n, epochs, scheme, batch_size, seed, order, average, certify=certify, tol=tol
    )
    checks.function("callback", callback)
    on_all_columns = problem.preparation.on_all_columns
    start = problem.point("x0", x0)
    on_all_columns(start)  # if the result would have too many columns, fail before the run
    if isinstance(step, str):
        if step != AUTO.name:
            others = "`ss.step_size` gives the step of any other rule"
            raise InputError(f"step must be a number or 'auto', not {step!r}: {others}")
        plan, step = plan.with_steering(), StepScales(problem, plan.b, start).first

    def after_epoch(epoch: int, packed: np.ndarray) -> None:
        assert callback is not None
        callback(epoch, on_all_columns(problem.unpacked(packed)))

    run = solve(
        problem,
        plan,
        step,
        start,
        average_objective=average_objective,
        callback=after_epoch if callback else None,
        progress=progress,
    )
    x, x_average = on_all_columns(run.x), on_all_columns(run.x_average)
    return with_warning(replace(run, x=x, x_average=x_average))


def solve(
    problem: Problem | FiniteSum,
    plan: Plan,
    step: Step | None,
    start: np.ndarray | None = None,
    average_objective: bool = False,
    callback: Callback | None = None,
    progress: bool = False,
) -> Run:
    """One run of the plan's method, on checked arguments.

    Points have weights for the problem's own columns. For a steered plan, `step` is that of the
    first epoch. `callback` gets x in the layout of `problem.packed`.
    """
    start = problem.start if start is None else start
    if plan.certify:
        assert isinstance(problem, Problem) and plan.method is SGD
        return _certified_run(problem, plan, step, start, average_objective, callback, progress)
    state = start_runs(problem, plan, start)
    return _unpacked(run_epochs(state, plan, step, average_objective, callback, progress), problem)


def _certified_run(
    problem: Problem,
    plan: Plan,
    step: Step | None,
    start: np.ndarray,
    average_objective: bool,
    callback: Callback | None,
    progress: bool,
) -> Run:
    """A run of SGD with the proof of its gap, and a warning if that gap is wide."""
    state: CertifiedIterates
    if plan.steered:
        state = SteeredIterates(problem, plan, start, checks.positive("step", step))
        step = state.next_step
    else:
        state = CertifiedIterates(problem, plan, start)
    run = _unpacked(run_epochs(state, plan, step, average_objective, callback, progress), problem)
    run = replace(run, **state.proof()._asdict(), steered=plan.steered)
    if state.meets_tolerance():
        return run
    return replace(run, gap_warning=gap_warning(problem, plan, run))


def _unpacked(run: Run, problem: Problem | FiniteSum) -> Run:
    run = replace(run, x=problem.unpacked(run.x), x_average=problem.unpacked(run.x_average))
    if isinstance(problem, Problem):
        return replace(run, transform=problem.preparation.transform)
    return run
