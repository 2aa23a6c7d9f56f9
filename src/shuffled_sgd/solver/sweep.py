"""Many constant steps at once, to measure which is best."""

from dataclasses import dataclass

import numpy as np

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.methods import has_kernel, start_runs
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import advance_epochs, divergence_limit

# A finite sum has no constant that would place its grid. `tune` goes on past either end.
FINITE_SUM_GRID = np.geomspace(1e-4, 10, 2 * LANES)

_EXTENSIONS = 3
_NEGLIGIBLE = 0.01  # of f(0)


class AllDivergedError(InputError):
    """No step of a sweep gave a finite loss."""


@dataclass(frozen=True)
class Sweep:
    """The mean result of the runs at each of many steps."""

    steps: np.ndarray  # rising
    objectives: np.ndarray  # f at the plan's output, or infinity where a run diverged

    @property
    def step(self) -> float:
        """The one with the lowest objective."""
        return float(self.steps[self.objectives.argmin()])

    @property
    def at_edge(self) -> bool:
        """Whether `step` is the first or the last, so that one beyond the sweep may do better."""
        return self.step in (self.steps[0], self.steps[-1])


def step_grid(n: int, b: int, l_max: float) -> np.ndarray:
    """From below the paper's steps to far above 1/L_max. LANES steps share a pass over the data."""
    return np.geomspace(b / (2 * n * l_max), 1000 * b / l_max, 3 * LANES)


def tune(
    problem: Problem | FiniteSum,
    plan: Plan,
    steps: np.ndarray,
    progress: bool = False,
    runs: int = 1,
) -> Sweep:
    """Sweep the rising steps, and go on past an edge while the best one lies there.

    With several `runs`, the result has their mean at the LANES steps around the first run's best.
    Where steps must run one by one, a step that falls far behind has the mean of fewer runs.
    """
    found = _extended_sweep(problem, plan, steps, progress)
    if other_runs := plan.repetitions(runs)[1:]:
        first = max(int(found.objectives.argmin()) - LANES // 2, 0)
        near = slice(first, first + LANES)
        first_run = Sweep(found.steps[near], found.objectives[near])
        share_passes = _runs_in_one_pass(problem, plan) > 1
        repeat = _repeat_all if share_passes else _repeat_contenders
        found = Sweep(first_run.steps, repeat(problem, other_runs, first_run, progress))
    if not np.isfinite(found.objectives).any():
        raise AllDivergedError("every run of the sweep diverged: scale the labels down")
    return found


def _repeat_all(
    problem: Problem | FiniteSum, plans: list[Plan], first_run: Sweep, progress: bool
) -> np.ndarray:
    """Each step's mean objective over the first run and the plans."""
    others = [sweep(problem, plan, first_run.steps, progress) for plan in plans]
    return np.mean([first_run.objectives, *others], axis=0)


def _repeat_contenders(
    problem: Problem | FiniteSum, plans: list[Plan], first_run: Sweep, progress: bool
) -> np.ndarray:
    """Like `_repeat_all`, but a step gets no more runs once it is too far behind the best mean.

    It is too far behind if it would lose although each of its remaining runs matched the lowest
    objective of any run so far. The steps take turns from the best first run to the worst.
    """
    means, runs = first_run.objectives.copy(), 1 + len(plans)
    best_mean, lowest = np.inf, means.min()
    for k in np.argsort(means, kind="stable"):
        objectives = [means[k]]
        for plan in plans:
            mean_at_best = (sum(objectives) + (runs - len(objectives)) * lowest) / runs
            if mean_at_best >= best_mean:
                break
            objectives.extend(sweep(problem, plan, first_run.steps[[k]], progress))
            lowest = min(lowest, objectives[-1])
        means[k] = np.mean(objectives)
        best_mean = min(best_mean, means[k])
    return means


def _extended_sweep(
    problem: Problem | FiniteSum, plan: Plan, steps: np.ndarray, progress: bool
) -> Sweep:
    found = Sweep(steps, sweep(problem, plan, steps, progress))
    # The ratios of the next LANES steps to the last one, at the grid's own spacing.
    onwards = (steps[-1] / steps[0]) ** (np.arange(1, LANES + 1) / (len(steps) - 1))
    for _ in range(_EXTENSIONS):
        if not found.at_edge or _little_is_left(problem, found):
            break
        more = found.step / onwards if found.step == found.steps[0] else found.step * onwards
        steps = np.append(found.steps, more)
        objectives = np.append(found.objectives, sweep(problem, plan, more, progress))
        rising = np.argsort(steps)
        found = Sweep(steps[rising], objectives[rising])
    return found


def _little_is_left(problem: Problem | FiniteSum, found: Sweep) -> bool:
    """Whether no other step can gain much. Our losses are never negative, but a user's may be."""
    return isinstance(problem, Problem) and found.objectives.min() <= _NEGLIGIBLE * problem.at_zero


@np.errstate(all="ignore")  # overflow is how divergence shows
def sweep(
    problem: Problem | FiniteSum, plan: Plan, steps: np.ndarray, progress: bool = False
) -> np.ndarray:
    """f at the plan's output for a run with each step, or infinity where it diverged."""
    together = _runs_in_one_pass(problem, plan)
    objectives = np.empty(len(steps))
    for first in range(0, len(steps), together):
        group = np.array(steps[first : first + together], np.float64)
        what = f"steps {first + 1} to {first + len(group)} of {len(steps)}, epochs"
        objectives[first : first + together] = _run_together(problem, plan, group, progress, what)
    at_start = problem.at_zero if isinstance(problem, Problem) else problem.objective(problem.start)
    return np.where(np.abs(objectives) < divergence_limit(at_start), objectives, np.inf)


def _runs_in_one_pass(problem: Problem | FiniteSum, plan: Plan) -> int:
    if isinstance(problem, Problem) and has_kernel(problem, plan) and not plan.scheme.adaptive:
        return LANES if problem.outputs == 1 else max(4 * LANES // problem.outputs, 1)
    return 1


def _run_together(
    problem: Problem | FiniteSum, plan: Plan, steps: np.ndarray, progress: bool, what: str
) -> np.ndarray:
    """f at the output of runs that share their orders, or infinity where x is not finite."""
    state = start_runs(problem, plan, problem.start, runs=len(steps))
    for epoch in advance_epochs(state, plan, lambda *_: steps, progress, what):
        if not state.finite_runs().any():
            return np.full(len(steps), np.inf)
        if plan.average:
            state.accept(epoch.order, epoch.steps, epoch.decay * plan.weight_of(epoch.number))
    objectives = state.objectives(state.average() if plan.average else state.x)
    return np.where(state.finite_runs(), objectives, np.inf)
