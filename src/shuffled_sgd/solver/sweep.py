"""Many constant steps at once, to measure which is best."""

from dataclasses import dataclass

import numpy as np

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.iterates import Iterates, MethodIterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import divergence_limit

_EXTENSIONS = 3
_NEGLIGIBLE = 0.01  # of f(0). Since f is never negative, no step can gain more than is left.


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
    problem: Problem, plan: Plan, steps: np.ndarray, progress: bool = False, runs: int = 1
) -> Sweep:
    """Sweep the rising steps, and go on past an edge while the best one lies there.

    With several `runs`, the result has their mean at the LANES steps around the first run's best.
    """
    found = Sweep(steps, sweep(problem, plan, steps, progress))
    onwards = (steps[-1] / steps[0]) ** (np.arange(1, LANES + 1) / (len(steps) - 1))
    for _ in range(_EXTENSIONS):
        if not found.at_edge or found.objectives.min() <= _NEGLIGIBLE * problem.at_zero:
            break
        more = found.step * onwards if found.objectives.argmin() else found.step / onwards
        steps = np.append(found.steps, more)
        ends = np.append(found.objectives, sweep(problem, plan, more, progress))
        found = Sweep(np.sort(steps), ends[np.argsort(steps)])
    if others := plan.repetitions(runs)[1:]:
        near = slice(first := max(int(found.objectives.argmin()) - LANES // 2, 0), first + LANES)
        again = [sweep(problem, each, found.steps[near], progress) for each in others]
        found = Sweep(found.steps[near], np.mean([found.objectives[near], *again], axis=0))
    if not np.isfinite(found.objectives).any():
        raise AllDivergedError("every run of the sweep diverged: scale the labels down")
    return found


@np.errstate(all="ignore")  # overflow is how divergence shows
def sweep(problem: Problem, plan: Plan, steps: np.ndarray, progress: bool = False) -> np.ndarray:
    """f at the plan's output for a run from zero with each step, or infinity where it diverged."""
    together = LANES if problem.outputs == 1 else max(4 * LANES // problem.outputs, 1)
    if plan.scheme.adaptive or plan.method:  # the runs cannot share a pass over the data
        together = 1
    ends = []
    for first in range(0, len(steps), together):
        group = np.array(steps[first : first + together], np.float64)
        kind = MethodIterates if plan.method else Iterates
        state = kind(problem, plan, np.zeros(problem.shape), len(group))
        what = f"steps {first + 1} to {first + len(group)} of {len(steps)}, epochs"
        orders = with_progress(plan.orders(state.pair_signs), what, plan.epochs, progress)
        for epoch, order in enumerate(orders):
            decay = plan.decay_at(epoch)
            state.advance(order, decay * group)
            if plan.average:
                state.accept(order, decay * group, decay * plan.weight_of(epoch))
            if plan.method and not np.isfinite(state.x.sum()):  # Python's epochs are dear
                break
        values = state.objectives(state.average() if plan.average else state.x)
        sums = np.ravel(state.x.sum(axis=0))[: len(group) * problem.outputs]
        ends.append(np.where(np.isfinite(sums.reshape(len(group), -1)).all(axis=1), values, np.inf))
    values = np.concatenate(ends)
    return np.where(values < divergence_limit(problem.at_zero), values, np.inf)
