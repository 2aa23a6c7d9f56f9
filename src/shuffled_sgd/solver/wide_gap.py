"""Why a run's proved gap stays wide, in words for the user."""

import numpy as np

from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.messages import Note, Option, Part
from shuffled_sgd.solver.constant_model import mean_curvature
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run
from shuffled_sgd.solver.steering import StepScales

_WIDE = 0.1  # of the model's loss
_NEGLIGIBLE = 1e-3  # of the loss at the start; a smaller gap needs no warning
_SMALL_STEP = 1 / 30  # of the first step of the rule "auto"
_SMALL_RIDGE = 0.01  # of one over the number of rows
_MANY_ROWS = 20  # among fewer, one may outweigh the others by chance
_FEW_ROWS = 5
_SORTED = 0.5  # the correlation between the labels of neighbouring rows


def gap_warning(problem: Problem, plan: Plan, run: Run) -> Note | None:
    """A warning with the likely cause, if a certified run missed its tolerance or proved little."""
    assert run.gap is not None and run.lower_bound is not None
    if run.status == "diverged" or not (loss := run.lower_bound + run.gap):
        return None
    share = run.gap / loss
    finding: tuple[Part, ...]
    if plan.tol is not None and share > plan.tol:
        still = f"the proved gap is still {share:.2g} of the loss after {len(run.steps)} epochs"
        finding = f"{still}, above ", Option("tol", plan.tol)
    elif plan.tol is None and share > _WIDE and run.gap > _NEGLIGIBLE * run.objective[0] > 0:
        weak = f"the proof is weak: its lower bound is {share:.0%} below the model's loss"
        finding = (f"{weak}, so the model may be far from the optimum",)
    else:
        return None
    if cause := _cause_in_data(problem, plan) or _cause_in_settings(problem, plan, run):
        return Note(*finding, ". The likely cause is that ", *cause, is_warning=True)
    remedies = "more epochs or a larger ridge" + ("" if plan.steered else ", or the step 'auto'")
    return Note(*finding, f". Try {remedies}", is_warning=True)


def dominant_rows(sizes: np.ndarray) -> list[int]:
    """The few rows that outweigh all others together, if there are such."""
    count = min(1 + len(sizes) // 100, _FEW_ROWS)
    few = np.argpartition(sizes, -count)[-count:]
    if len(sizes) < _MANY_ROWS or 2 * sizes[few].sum() <= sizes.sum():
        return []
    return sorted(few[10 * sizes[few] > sizes.max()])


def outweighing(problem: Problem, rows: list[int]) -> str:
    numbers = (row if problem.places is None else problem.places[row] for row in rows)
    names = " and ".join(f"row {number + 1}" for number in numbers)
    return f"{names} outweigh{'s' * (len(rows) == 1)} all other rows together: check the values"


def _cause_in_data(problem: Problem, plan: Plan) -> tuple[Part, ...]:
    if rows := dominant_rows(problem.row_constants * problem.norms):
        return (outweighing(problem, rows),)
    if unscaled := scale_mismatch(problem.matrix, problem.preparation):
        return unscaled.parts
    if plan.scheme.from_given:
        labels = problem.labels if plan.order is None else problem.labels[plan.order]
        centred = labels - labels.mean()
        if np.sum(centred[1:] * centred[:-1]) > _SORTED * np.sum(centred**2):
            return "the rows are sorted by label: pass ", Option("scheme", "rr")
    return ()


def _cause_in_settings(problem: Problem, plan: Plan, run: Run) -> tuple[Part, ...]:
    if not plan.steered:
        if run.objective[-1] > run.objective[0]:
            return ("the step is too large, as the run ended above its start: take a smaller step",)
        first = StepScales(problem, plan.b, np.zeros(problem.shape)).first
        if run.steps.max() < _SMALL_STEP * first:
            return "the step is too small: take a larger one, or ", Option("step", "auto")
    if not problem.ridge:
        return (
            "there is no ridge, without which the optimum may be far away or not exist: try a"
            f" ridge of {1 / problem.n:.2g}, one over the number of rows",
        )
    if problem.ridge < _SMALL_RIDGE * mean_curvature(problem) / problem.n:
        return ("the ridge is tiny: try a larger one, or more epochs",)
    return ()
