"""From a step rule to a step. The estimators, the commands and the studies all come here."""

from dataclasses import dataclass, replace

import numpy as np

from shuffled_sgd.definitions import step_rules
from shuffled_sgd.definitions.choices import named
from shuffled_sgd.definitions.step_rules import STEP_RULES, Basis, StepRule, step_cap
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.solver.constant_model import mean_curvature
from shuffled_sgd.solver.dual_bound import check_provable
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.steering import StepScales
from shuffled_sgd.solver.sweep import Sweep, step_grid, tune
from shuffled_sgd.theory.coverage import OrderCase, why_no_theorem
from shuffled_sgd.theory.loss_bound import LossBound, lowest_bound
from shuffled_sgd.theory.problem_constants import ProblemConstants

# The ends of a short sweep, in units of b over the rows' mean curvature.
_SHORT_SWEEP_FROM, _SHORT_SWEEP_TO = 0.01, 30.0


@dataclass(frozen=True)
class ChosenStep:
    """A step, and the run that it is meant for: `solve(problem, chosen.plan, chosen.step)`."""

    step: float  # of the first epoch, if the plan is steered
    basis: Basis
    plan: Plan  # as it was given, but with the `average` and the steering that the step needs
    bound: LossBound | None = None  # on the loss at that output, for best-bound
    sweep: Sweep | None = None  # the trial runs, for measured


class NoStepError(InputError):
    """The rule does not apply to this problem and plan."""

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule, self.reason = rule, reason

    def __str__(self) -> str:
        return f"there is no {self.rule} step. {self.reason}"


def choose_step(
    problem: Problem,
    plan: Plan,
    rule: str | float,
    constants: ProblemConstants | None = None,
    *,
    for_any_order: bool = False,
    short_sweep: bool = False,
    tuning_runs: int = 1,
) -> ChosenStep:
    """The step that a rule gives for a run from zero. A number is its own step.

    Pass the problem's `constants` to share them between calls, or to set their options.
    With `for_any_order`, the step does not rest on the orders of this seed, so other runs can
    share it. The rule "measured" compares the means of `tuning_runs` runs, and with
    `short_sweep` tries about a third of the steps.
    """
    plan = replace(plan, for_any_order=True) if for_any_order else plan
    check_provable(problem, plan)  # before a sweep takes its time
    if not isinstance(rule, str):
        return ChosenStep(checks.positive("step", rule), "given", plan)
    record = named("the step rule", rule, STEP_RULES)
    constants = constants or ProblemConstants(problem)
    if not constants.row_smoothness.any():
        raise InputError("every feature is zero, so there is no step to find")
    if record is step_rules.AUTO:
        first = StepScales(problem, plan.b, np.zeros(problem.shape)).first
        return ChosenStep(first, record.basis, plan.with_steering())
    with constants.counting_passes():
        if record is step_rules.BEST_BOUND:
            return _with_lowest_bound(constants, plan)
        if record is step_rules.MEASURED:
            steps = _short_grid(constants, plan) if short_sweep else _full_grid(constants, plan)
            sweep = tune(problem, plan, steps, constants.progress, tuning_runs)
            return ChosenStep(sweep.step, "measured", plan, sweep=sweep)
        return _from_formula(constants, plan, record)


def _with_lowest_bound(constants: ProblemConstants, plan: Plan) -> ChosenStep:
    """Each theorem bounds one average. Where the plan names none, the lowest bound decides."""
    bound = lowest_bound(constants, plan if plan.tol is None else replace(plan, average=None))
    if bound.step is None:
        raise NoStepError(step_rules.BEST_BOUND.name, bound.statement)
    if plan.tol is not None:  # the run may stop early, with an average that no theorem covers
        return ChosenStep(bound.step, "heuristic", plan)
    return ChosenStep(bound.step, "proved", replace(plan, average=bound.average), bound=bound)


def _from_formula(constants: ProblemConstants, plan: Plan, rule: StepRule) -> ChosenStep:
    assert rule.step is not None
    problem = constants.problem
    if not problem.loss.smooth:
        reason = f"Its formula needs a smooth loss, and {problem.loss.name} loss is not smooth"
        raise NoStepError(rule.name, f"{reason}: give a number, 'auto' or 'measured'.")
    basis = rule.basis
    if why_no_theorem(problem, plan):
        basis = "heuristic"
    elif rule.uses_known_orders and OrderCase.of(plan) is OrderCase.KNOWN:
        basis = "proved"
    return ChosenStep(float(rule.step(constants, plan)), basis, plan)


def _full_grid(constants: ProblemConstants, plan: Plan) -> np.ndarray:
    """The steps of a full sweep. One of them is the guaranteed step, for comparison."""
    steps = step_grid(plan.n, plan.b, constants.l_max)
    pair = constants.for_every_order(plan.b)
    guaranteed = step_cap(plan.n, plan.b, pair.l_hat, pair.l_tilde)
    steps[np.abs(np.log(steps / guaranteed)).argmin()] = guaranteed
    return steps


def _short_grid(constants: ProblemConstants, plan: Plan) -> np.ndarray:
    """The steps of a short sweep: as many as one pass over the data serves, or six for softmax."""
    problem = constants.problem
    curvature = max(mean_curvature(problem) * constants.row_smoothness.mean(), problem.ridge)
    count = LANES if problem.outputs == 1 else 6
    return np.geomspace(_SHORT_SWEEP_FROM, _SHORT_SWEEP_TO, count) * plan.b / curvature
