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

_BUFFER_SHARES = (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.8)
_CLOSE = 0.01  # of what RR takes off f
_SIGMAS = 3
_WORK = 2_000_000  # entries and rows over all seeds: small data is noisy, and affords more of them


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame  # a row for each scheme
    sweeps: pd.DataFrame  # a row for each scheme and step
    step: float  # RR's best
    runs: int  # of each scheme that has a seed
    tolerance: float  # by which a scheme may end above RR, and still do as well
    given_order_hurts: bool  # it ends above what one random order would
    smallest_buffer: int | None  # of those that do as well as RR


@np.errstate(invalid="ignore")  # the spread of runs that diverged
def compare_orders(problem: Problem, plan: Plan, buffers: Sequence[int] = ()) -> Comparison:
    """`plan` is RR's. All schemes get its steps, and the drift is taken where its best run ends."""
    constants = ProblemConstants(problem, orders=len(_BUFFER_SHARES))
    steps = Evidence(constants, plan).tuning.steps
    runs = int(np.clip(_WORK // (problem.matrix.size + 10 * plan.n), 3, 40))
    # With seeds of its own, or RR would be judged on the runs that its step was lucky in.
    best = _sweeps(problem, replace(plan, seed=plan.seed + runs), steps, runs).mean(axis=0).argmin()

    sizes = buffers or {int(float(f"{share * plan.n:.2g}")) for share in _BUFFER_SHARES} - {0, 1}
    names = ["ig", "so", "rr", *(f"buffer:{size}" for size in sorted(sizes)), "balanced"]
    plans = {name: replace(plan, scheme=scheme_named(name)) for name in names}
    ends = {
        name: _sweeps(problem, plans[name], steps, runs)
        for name in with_progress(names, "schemes", len(names), True)
    }
    tunings = {name: Tuning(steps, ends[name].mean(axis=0)) for name in names}
    given, once, reshuffled = (ends[name][:, best] for name in ("ig", "so", "rr"))
    close = _CLOSE * (problem.at_zero - reshuffled.mean())
    tolerance = float(np.fmax(close, _SIGMAS * reshuffled.std(ddof=1) * np.sqrt(2 / runs)))
    hurts = given[0] > once.mean() + np.fmax(close, _SIGMAS * once.std(ddof=1))

    at, rows = AtPoint(problem, solve(problem, plan, steps[best]).x), []
    for name, tuning in tunings.items():
        order = _typical_order(problem, plans[name], steps[best])
        rows.append(
            {
                "scheme": name,
                "l_hat": constants.linear.l_hat(order, plan.b),
                "drift": drift_at(at, order, plan.b),
                "loss_at_rr_step": tuning.ends[best],
                "own_step": tuning.step,
                "own_step_at_edge": tuning.at_edge,
                "loss_at_own_step": tuning.ends.min(),
                "as_good_as_rr": tuning.ends[best] <= reshuffled.mean() + tolerance,
            }
        )
    enough = (plans[row["scheme"]].scheme.size for row in rows if row["as_good_as_rr"])
    sweeps = pd.concat(
        pd.DataFrame({"scheme": name, "step": steps, "objective": tuning.ends})
        for name, tuning in tunings.items()
    )
    smallest = min(filter(None, enough), default=None)
    return Comparison(
        pd.DataFrame(rows), sweeps, steps[best], runs, tolerance, bool(hurts), smallest
    )


def _sweeps(problem: Problem, plan: Plan, steps: np.ndarray, runs: int) -> np.ndarray:
    """A row for each seed. An adaptive scheme cannot share passes between steps, and gets one."""
    runs = runs if plan.scheme.seeded and not plan.scheme.adaptive else 1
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
