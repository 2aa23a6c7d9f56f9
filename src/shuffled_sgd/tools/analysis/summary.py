"""The constants and the steps of a dataset, in one call."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dataframes import column_names, is_frame, split_labels
from shuffled_sgd.inputs.dominance import dominance_notes, scale_mismatch
from shuffled_sgd.inputs.label_coding import FEW_CLASSES, as_labels
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.coverage import visits_each_row_once
from shuffled_sgd.theory.point import SUSPICIOUS_DRIFT, TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import NoStepError, choose_step
from shuffled_sgd.tools.analysis.result import Analysis
from shuffled_sgd.words import counted


def analyze(
    A: Any,
    y: Any = None,
    loss: str = "squared",
    *,
    batch_size: int | Sequence[int] = 1,
    ridge: float = 0.0,
    intercept: bool = False,
    scale: str | None = None,
    positive: object = None,
    permutations: int = 100,
    seed: int = 0,
    tune: bool = False,
    epochs: int = 30,
    scheme: SchemeLike = "rr",
    average: str | None = None,
    columns: Sequence[object] | None = None,
    threads: int = 1,
    progress: bool = False,
) -> Analysis:
    """The steps for `sgd` with the same arguments, and the constants behind them.

    Parameters
    ----------
    A, y, loss, ridge, intercept, scale, positive, seed, progress
        As in `sgd`. Without labels there is no bound, drift or tuning.
    batch_size : int or sequence of int
        With several, the result's fields are those of the first, and `batches` has all.
    permutations : int
        The random orders over which the constants are sampled.
    tune : bool
        Also measure the best step, by a sweep.
    epochs, scheme
        Of the run that the bound and the sweep are for.
    average : {"epochs", "steps"}, optional
        Tune for this average, in place of the last iterate.
    columns : sequence, optional
        Names for the features in `notes`, in place of a frame's own.
    threads : int
        For the sampled orders.

    Returns
    -------
    Analysis
    """
    A, y = split_labels(A, y)
    columns = column_names(A) if columns is None and is_frame(A) else columns
    problem = Problem.of(A, None, loss, ridge, intercept, scale=scale, needs_labels=False)
    if columns is not None and len(columns) != problem.preparation.width:
        raise InputError(f"columns must name each of {problem.preparation.width} features")
    problem, notes = _with_labels(problem, y, positive, tune)
    if len(problem.coding.classes) == 1:
        raise InputError("classification needs two classes, but every label is the same")
    notes += problem_notes(problem, columns)

    # An empty list becomes None, which `Plan.of` refuses with the usual message.
    sizes = np.array(batch_size, object).ravel().tolist() or [None]
    plans = [Plan.of(problem.n, epochs, scheme, b, seed, average=average) for b in sizes]
    permutations = checks.count("permutations", permutations)
    constants = ProblemConstants(
        problem,
        expected_orders=permutations,
        permutations=permutations,
        threads=threads,
        progress=progress,
    )
    first, *others = (_analysis(constants, plan, tune) for plan in plans)
    if first.drift and first.drift > SUSPICIOUS_DRIFT:
        found = f"the given order has a drift of {first.drift:,.0f}, where a random one has about 1"
        cure = "shuffle it, or measure the harm with `shuffled-sgd orders`"
        notes.append(Note(f"{found}. It may be sorted: {cure}.", is_warning=True))
    return replace(first, remarks=notes, others=tuple(others))


def _with_labels(
    problem: Problem, y: Any, positive: object, tune: bool
) -> tuple[Problem, list[Note]]:
    """The problem with its labels. Where regression can do without unsuitable ones, a note."""
    if y is None and positive is None and not tune:
        return problem, []
    required = tune or positive is not None or problem.loss.classification
    if not required and np.shape(y)[:1] != (problem.n,):
        as_labels(y, problem.n)  # labels of the wrong length are always an error, which this raises
    try:
        return problem.labelled(y, positive), []
    except InputError as error:
        if required:
            raise
        return problem, [Note("There is no bound, since ", *error.args, ".")]


def problem_notes(problem: Problem, columns: Sequence[object] | None) -> list[Note]:
    """Remarks on the labels and on unscaled columns. Columns without names count from 1."""
    preparation, coding, notes = problem.preparation, problem.coding, []
    if coding.positive is not None:
        notes.append(Note(f"The positive class is {coding.positive!r}."))
    elif not coding.classes:
        values = np.unique(problem.labels)
        if 2 <= len(values) <= min(FEW_CLASSES, problem.n / 2) and not (values % 1).any():
            better = Option("loss", "logistic" if len(values) == 2 else "softmax")
            found = f"The labels look like {len(values)} classes, but {problem.loss.name} loss"
            notes.append(Note(found, " takes them for quantities: see ", better, "."))

    def name_of(k: int) -> object:
        column = int(preparation.columns[k])
        return column + 1 if columns is None else columns[column]

    if preparation.scale is None:
        features = problem.matrix[:, :-1] if preparation.intercept else problem.matrix
        if dominant := dominance_notes(features, name_of, "pass ", Option("scale", "median")):
            notes += dominant
        elif mismatch := scale_mismatch(problem.matrix, preparation):
            notes.append(Note(*mismatch.parts, ".", is_warning=True))
    return notes


def _analysis(constants: ProblemConstants, plan: Plan, tune: bool) -> Analysis:
    """The analysis for one batch size."""
    problem = constants.problem
    labelled = len(problem.labels) > 0
    rules = ["best-bound"] if labelled else []
    if tune:
        rules.append("measured")
    rules += ["guaranteed", "triangle-guaranteed", "prior", "sampled"]
    chosen, why_not = {}, {}
    for rule in rules:
        try:
            chosen[rule] = choose_step(problem, plan, rule, constants)
        except NoStepError as error:
            why_not[rule] = error.reason
    steps = {rule: each.step for rule, each in chosen.items()}
    bound = chosen["best-bound"].bound if "best-bound" in chosen else None
    sweep = chosen["measured"].sweep if tune else None

    with constants.counting_passes():
        samples, upper = constants.samples(plan), constants.for_every_order(plan.b)
        l_triangle = constants.triangle_for_every_order(plan.b)
        step_nonexpansive = constants.nonexpansive_step(plan)
    # Dividing by the maximum avoids overflow, and gives a spread of exactly zero for equal values.
    spread = (samples / samples.max()).std().fillna(0.0) * samples.max()
    mean = constants.sample_means(plan)
    drift = nan
    if labelled:
        drift = TermsAtPoint(problem, np.zeros(problem.shape)).drift(np.arange(plan.n), plan.b)

    return Analysis(
        n=problem.n,
        d=problem.preparation.width,
        loss=problem.loss.name,
        ridge=problem.ridge,
        intercept=problem.preparation.intercept,
        scaling=problem.preparation.description,
        batch_size=plan.b,
        scheme=plan.scheme.name,
        permutations=constants.permutations,
        seed=plan.seed,
        l_max=constants.l_max,
        l_hat_mean=mean.l_hat,
        l_hat_std=float(spread.l_hat),
        l_hat_upper=upper.l_hat,
        l_tilde_mean=mean.l_tilde,
        l_tilde_std=float(spread.l_tilde),
        l_tilde_upper=upper.l_tilde,
        l_triangle_upper=l_triangle,
        gain_guaranteed=constants.l_max / sqrt(upper.l_hat) / sqrt(upper.l_tilde),
        gain_sampled=constants.l_max / sqrt(mean.l_hat) / sqrt(mean.l_tilde),
        step_prior=steps.get("prior"),
        step_guaranteed=steps.get("guaranteed"),
        step_triangle_guaranteed=steps.get("triangle-guaranteed"),
        step_sampled=steps.get("sampled"),
        step_nonexpansive=step_nonexpansive,
        step_best_bound=steps.get("best-bound"),
        loss_bound=bound.bound if bound else None,
        bound_average=bound.average if bound else None,
        bound_statement=bound.statement if bound else why_not.get("best-bound"),
        bound_epochs=plan.epochs if labelled else None,
        f_start=problem.at_zero if labelled else None,
        drift=None if isnan(drift) else drift,
        step_measured=steps.get("measured"),
        measured_at_edge=sweep.at_edge if sweep else None,
        epochs=plan.epochs if sweep else None,
        samples=samples,
        tuning=sweep and pd.DataFrame({"step": sweep.steps, "objective": sweep.objectives}),
        bound_sense=bound.sense if bound else None,
        bases={rule: each.basis for rule, each in chosen.items()},
        run=f"{counted(plan.epochs, 'epoch')} of {plan.scheme.label} at batch size {plan.b}",
        run_epochs=plan.epochs,
        with_replacement=not visits_each_row_once(plan),
        average=plan.average,
        preparation=problem.preparation,
        coding=problem.coding,
    )
