"""Why a run's proved gap stays wide, in words for the user."""

import numpy as np

from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.solver.constant_model import mean_curvature
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run
from shuffled_sgd.solver.steering import StepScales

_WIDE = 0.1  # of the model's loss
_NEGLIGIBLE = 1e-3  # of the loss at the start, as when the model fits all but exactly
_SMALL_STEP = 1 / 30  # of the first step of the rule "auto"
_SMALL_RIDGE = 0.01  # of the estimators' default ridge
_SORTED = 0.5  # the correlation between the labels of neighbouring rows


def gap_warning(problem: Problem, plan: Plan, run: Run) -> str | None:
    """That a certified run missed its tolerance or proved little, with the likely cause."""
    assert run.gap is not None and run.lower_bound is not None
    if run.status == "diverged" or not (loss := run.lower_bound + run.gap):
        return None
    share = run.gap / loss
    if plan.tol is not None and share > plan.tol:
        finding = (
            f"the proved gap is still {share:.2g} of the loss after {len(run.steps)} epochs,"
            f" above tol={plan.tol:g}"
        )
    elif plan.tol is None and share > _WIDE and run.gap > _NEGLIGIBLE * run.objective[0] > 0:
        finding = (
            f"the proof is weak: its lower bound is {share:.0%} below the model's loss, so the"
            " model may be far from the optimum"
        )
    else:
        return None
    return f"{finding}. {_advice(problem, plan, run)}"


def _advice(problem: Problem, plan: Plan, run: Run) -> str:
    if cause := _fault_in_data(problem, plan) or _fault_in_step(problem, plan, run):
        return f"The likely cause is that {cause}"
    if not problem.ridge:
        return (
            "The likely cause is that there is no ridge, without which the optimum may be far away"
            f" or not exist: try a ridge of {1 / problem.n:.2g}, one over the number of rows"
        )
    if problem.ridge < _SMALL_RIDGE * mean_curvature(problem) / problem.n:
        return "The likely cause is that the ridge is tiny: try a larger one, or more epochs"
    remedies = "more epochs or a larger ridge" + ("" if plan.steered else ", or the step 'auto'")
    return f"Try {remedies}"


def _fault_in_step(problem: Problem, plan: Plan, run: Run) -> str | None:
    if plan.steered:
        return None
    if run.objective[-1] > run.objective[0]:
        return "the step is too large, as the run ended above its start: take a smaller step"
    if run.steps.max() < _SMALL_STEP * StepScales(problem, plan.b, np.zeros(problem.shape)).first:
        return "the step is too small: take a larger one, or the step 'auto'"
    return None


def _fault_in_data(problem: Problem, plan: Plan) -> str | None:
    preparation = problem.preparation
    if scale_mismatch(problem.matrix, preparation.intercept):
        return "the columns are not scaled: standardise them"
    if plan.scheme.from_given:
        labels = problem.labels if plan.order is None else problem.labels[plan.order]
        centred = labels - labels.mean()
        if np.sum(centred[1:] * centred[:-1]) > _SORTED * np.sum(centred**2):
            return "the rows are sorted by label: take the scheme 'rr'"
    return None
