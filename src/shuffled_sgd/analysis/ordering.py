"""Does the order of a user's rows hurt? Runs of several schemes answer that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shuffled_sgd.definitions.schemes import scheme_named
from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.iterates import Iterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.sweep import Tuning, sweep
from shuffled_sgd.theory.drift import drift_at
from shuffled_sgd.theory.evidence import Evidence
from shuffled_sgd.theory.point import AtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants

RUNS = 3  # seeds for each scheme that has one
_BUFFER_SHARES = (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.8)
_CLOSE = 0.01  # of what RR takes off f


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame  # a row for each scheme
    sweeps: pd.DataFrame  # a row for each scheme and step
    step: float  # RR's best
    at_edge: bool
    f_start: float
    smallest_buffer: int | None  # of those that do as well as RR


def compare_orders(problem: Problem, plan: Plan, buffers: Sequence[int] = ()) -> Comparison:
    """`plan` is RR's. All schemes get its steps, and the drift is taken where its best run ends."""
    constants = ProblemConstants(problem, orders=len(_BUFFER_SHARES))
    steps = Evidence(constants, plan).tuning.steps
    sizes = buffers or [int(float(f"{share * plan.n:.2g}")) for share in _BUFFER_SHARES]
    names = [
        "ig",
        "so",
        "rr",
        *(f"buffer:{size}" for size in sorted(set(sizes)) if size > 1 or buffers),
        "balanced",
    ]
    plans = {name: replace(plan, scheme=scheme_named(name)) for name in names}
    ends = {
        name: _seeded_sweeps(problem, plans[name], steps)
        for name in with_progress(names, "schemes", len(names), True)
    }
    tunings = {name: Tuning(steps, ends[name].mean(axis=0)) for name in names}
    best, step = tunings["rr"].ends.argmin(), tunings["rr"].step
    reached = ends["rr"][:, best]
    good = reached.mean() + max(
        _CLOSE * (problem.at_zero - reached.mean()), 2 * reached.std(ddof=1)
    )

    at, rows = AtPoint(problem, solve(problem, plan, step).x), []
    for name, tuning in tunings.items():
        order = _typical_order(problem, plans[name], step)
        rows.append(
            {
                "scheme": name,
                "l_hat": constants.paper.l_hat(order, plan.b),
                "drift": drift_at(at, order, plan.b),
                "loss_at_rr_step": tuning.ends[best],
                "own_step": tuning.step,
                "own_step_at_edge": tuning.at_edge,
                "loss_at_own_step": tuning.ends.min(),
                "as_good_as_rr": tuning.ends[best] <= good,
            }
        )
    enough = (plans[row["scheme"]].scheme.size for row in rows if row["as_good_as_rr"])
    sweeps = pd.concat(
        pd.DataFrame({"scheme": name, "step": steps, "objective": tuning.ends})
        for name, tuning in tunings.items()
    )
    smallest = min(filter(None, enough), default=None)
    return Comparison(
        pd.DataFrame(rows), sweeps, step, tunings["rr"].at_edge, problem.at_zero, smallest
    )


def _seeded_sweeps(problem: Problem, plan: Plan, steps: np.ndarray) -> np.ndarray:
    """A row for each seed. An adaptive scheme cannot share passes between steps, and gets one."""
    runs = RUNS if plan.scheme.seeded and not plan.scheme.adaptive else 1
    return np.array([sweep(problem, replace(plan, seed=plan.seed + k), steps) for k in range(runs)])


@np.errstate(all="ignore")
def _typical_order(problem: Problem, plan: Plan, step: float) -> np.ndarray:
    """The first epoch's; or the last one's, where the scheme learns."""
    if not plan.scheme.adaptive:
        return next(plan.orders())
    state = Iterates(problem, plan, np.zeros(problem.shape))
    for order in plan.orders(state.pair_signs):
        state.advance(order, np.array([step]))
    return order
