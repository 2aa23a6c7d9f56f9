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
from shuffled_sgd.solver.sweep import Sweep, sweep
from shuffled_sgd.theory.drift import drift_at
from shuffled_sgd.theory.point import AtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step

_BUFFER_SHARES = (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.8)
_CLOSE = 0.01  # of what RR takes off f
_SIGMAS = 3
_WORK = 2_000_000  # entries and rows over all seeds: small data is noisy, and affords more of them


@dataclass(frozen=True)
class OrderComparison:
    table: pd.DataFrame  # a row for each scheme
    sweeps: pd.DataFrame  # a row for each scheme and step
    step: float  # RR's best
    runs: int  # of each scheme that has a seed
    tolerance: float  # by which a scheme may end above RR, and still do as well
    given_order_hurts: bool  # it ends above what one random order would
    smallest_buffer: int | None  # of those that do as well as RR


@np.errstate(invalid="ignore")  # the spread of runs that diverged
def compare_orders(problem: Problem, plan: Plan, buffers: Sequence[int] = ()) -> OrderComparison:
    """`plan` is RR's. All schemes get its steps, and the drift is taken where its best run ends."""
    constants = ProblemConstants(problem, len(_BUFFER_SHARES))
    measured = choose_step(problem, plan.for_tuning(), "measured", constants)
    assert measured.sweep is not None
    steps = measured.sweep.steps
    runs = int(np.clip(_WORK // (problem.matrix.size + 10 * plan.n), 3, 40))
    # RR's step is tuned on other seeds than it is judged on, or luck would count in its favour.
    best = _sweeps(problem, plan.repetitions(2 * runs)[runs:], steps).mean(axis=0).argmin()

    sizes = buffers or {int(float(f"{share * plan.n:.2g}")) for share in _BUFFER_SHARES} - {0, 1}
    names = ["ig", "so", "rr", *(f"buffer:{size}" for size in sorted(sizes)), "balanced"]
    plans = {name: _repetitions(plan, name, runs) for name in names}
    ends = {
        name: _sweeps(problem, plans[name], steps)
        for name in with_progress(names, "schemes", len(names), True)
    }
    mean_sweeps = {name: Sweep(steps, ends[name].mean(axis=0)) for name in names}
    given, once, reshuffled = (ends[name][:, best] for name in ("ig", "so", "rr"))
    close = _CLOSE * (problem.at_zero - reshuffled.mean())
    tolerance = float(np.fmax(close, _SIGMAS * reshuffled.std(ddof=1) * np.sqrt(2 / runs)))
    hurts = given[0] > once.mean() + np.fmax(close, _SIGMAS * once.std(ddof=1))

    at, rows = AtPoint(problem, solve(problem, plans["rr"][0], steps[best]).x), []
    for name, mean in mean_sweeps.items():
        order = _typical_order(problem, plans[name][0], steps[best])
        rows.append(
            {
                "scheme": name,
                "l_hat": constants.linear.l_hat(order, plan.b),
                "drift": drift_at(at, order, plan.b),
                "loss_at_rr_step": mean.objectives[best],
                "own_step": mean.step,
                "own_step_at_edge": mean.at_edge,
                "loss_at_own_step": mean.objectives.min(),
                "as_good_as_rr": mean.objectives[best] <= reshuffled.mean() + tolerance,
            }
        )
    enough = (scheme_named(row["scheme"]).buffer for row in rows if row["as_good_as_rr"])
    sweeps = pd.concat(
        pd.DataFrame({"scheme": name, "step": steps, "objective": mean.objectives})
        for name, mean in mean_sweeps.items()
    )
    smallest = min(filter(None, enough), default=None)
    return OrderComparison(
        pd.DataFrame(rows), sweeps, steps[best], runs, tolerance, bool(hurts), smallest
    )


def _repetitions(plan: Plan, scheme: str, runs: int) -> list[Plan]:
    """An adaptive scheme is run once, since its steps cannot share passes over the data."""
    record = scheme_named(scheme)
    return replace(plan, scheme=record).repetitions(1 if record.adaptive else runs)


def _sweeps(problem: Problem, plans: list[Plan], steps: np.ndarray) -> np.ndarray:
    """The final objectives, with a row for each plan and a column for each step."""
    return np.array([sweep(problem, plan, steps) for plan in plans])


@np.errstate(all="ignore")
def _typical_order(problem: Problem, plan: Plan, step: float) -> np.ndarray:
    """The first epoch's; or the last one's, where the scheme learns."""
    if not plan.scheme.adaptive:
        return next(plan.orders())
    state = Iterates(problem, plan, np.zeros(problem.shape))
    for order in plan.orders(state.pair_signs):
        state.advance(order, np.array([step]))
    return order
