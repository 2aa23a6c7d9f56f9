"""Why a run's proved gap stays wide, in words for the user."""

import numpy as np

from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run

_WIDE = 0.1  # of the model's loss
_NEGLIGIBLE = 1e-3  # of the loss at the start, as when the model fits all but exactly
_SORTED = 0.5  # the correlation between the labels of neighbouring rows


def gap_warning(problem: Problem, plan: Plan, run: Run) -> str | None:
    """For a run that missed its tolerance, or a steered one that a fault in the data held back."""
    if plan.tol is not None and _share(run) > plan.tol:
        return (
            f"the proved gap is still {_share(run):.2g} of the loss after {len(run.steps)} epochs,"
            f" above tol={plan.tol:g}. {_advice(problem, plan)}"
        )
    if plan.steered and _is_wide(run) and _fault_in_data(problem, plan):
        return wide_gap_note(problem, plan, run)
    return None


def wide_gap_note(problem: Problem, plan: Plan, run: Run) -> str | None:
    """That a certified run proved little, with the likely cause. None if its gap is narrow."""
    if not _is_wide(run):
        return None
    return (
        f"the proof is weak: its lower bound is {_share(run):.0%} below the model's loss, so the"
        f" model may be far from the optimum. {_advice(problem, plan)}"
    )


def _share(run: Run) -> float:
    assert run.gap is not None and run.lower_bound is not None
    return run.gap / (run.lower_bound + run.gap)


def _is_wide(run: Run) -> bool:
    return _share(run) > _WIDE and run.gap > _NEGLIGIBLE * run.objective[0] > 0


def _advice(problem: Problem, plan: Plan) -> str:
    if fault := _fault_in_data(problem, plan):
        return fault
    if not problem.ridge:
        return (
            "The likely cause is that there is no ridge, without which the optimum may be far away"
            f" or not exist: try a ridge of {1 / problem.n:.2g}, one over the number of rows"
        )
    remedies = "more epochs or a larger ridge" + ("" if plan.steered else ", or the step 'auto'")
    return f"Try {remedies}"


def _fault_in_data(problem: Problem, plan: Plan) -> str | None:
    if scale_mismatch(problem.matrix, problem.preparation.intercept):
        return "The likely cause is that the columns are not scaled: standardise them"
    if plan.scheme.from_given:
        labels = problem.labels if plan.order is None else problem.labels[plan.order]
        centred = labels - labels.mean()
        if np.sum(centred[1:] * centred[:-1]) > _SORTED * np.sum(centred**2):
            return "The likely cause is that the rows are sorted by label: take the scheme 'rr'"
    return None
