"""Does the order of a user's rows hurt? Runs of several schemes answer that."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import ceil, inf, sqrt

import numpy as np
import pandas as pd

from shuffled_sgd.definitions.schemes import Scheme, scheme_named
from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.iterates import Iterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.sweep import Sweep, sweep
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step

_BUFFER_SHARES = (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.8)
_CLOSE = 0.01  # of the fall in RR's loss
_SIGMAS = 3
_WORK = 2_000_000  # entries and rows over all seeds: small data is noisy, and affords more of them
_FEWEST_RUNS, _MOST_RUNS = 3, 40
_NEIGHBOURS = 2  # on each side of a scheme's best step, which must have been tried
_FEWEST_FOR_A_LOADER = 12  # its loss depends much on which blocks come last


@dataclass(frozen=True)
class Loader:
    """How the rows are read, apart from the size of the buffer."""

    blocks: int | None = None  # the rows in a shard; without shards, the rows come as given
    workers: int = 1

    def with_buffer(self, size: int) -> Scheme:
        blocks = f"blocks:{self.blocks}+" if self.blocks else ""
        workers = f"+workers:{self.workers}" if self.workers > 1 else ""
        return scheme_named(f"{blocks}buffer:{size}{workers}")

    def buffers_to_try(self, n: int) -> list[int]:
        """Shares of a worker's rows. With shards, also no buffer and one that holds them all."""
        rows = n
        if self.blocks:
            shards = ceil(n / self.blocks)
            rows = min(ceil(shards / self.workers) * self.blocks, n)
        sizes = {int(float(f"{share * rows:.2g}")) for share in _BUFFER_SHARES} - {0, 1}
        return sorted(sizes | {1, rows} if self.blocks else sizes)


@dataclass(frozen=True)
class RecordedVerdict:
    """A recording is one run, whose last loss is much luck. So its later epochs all count."""

    epochs: int  # the last so many
    excess: float  # of its mean loss at their ends over RR's
    tolerance: float
    as_good_as_rr: bool


@dataclass(frozen=True)
class OrderComparison:
    table: pd.DataFrame  # a row for each scheme
    sweeps: pd.DataFrame  # a row for each scheme and step
    step: float  # RR's best
    runs: int  # of each scheme that has a seed
    tolerance: float  # by which a scheme may end above RR, and still do as well
    given_order_hurts: bool  # it ends above what one random order would
    smallest_buffer: int | None  # of those that do as well as RR
    recorded: RecordedVerdict | None


@np.errstate(invalid="ignore")  # the spread of runs that diverged
def compare_orders(
    problem: Problem,
    plan: Plan,
    buffered: Sequence[Scheme],
    recorded: Scheme | None = None,
    threads: int = 1,
) -> OrderComparison:
    """Run the schemes with a buffer and the recorded orders beside IG, SO, RR and balanced orders.

    `plan` is RR's. All schemes try steps near its best. The drift is taken where that run ends.
    """
    constants = ProblemConstants(problem, len(_BUFFER_SHARES), progress=True)
    measured = choose_step(problem, plan.for_tuning(), "measured", constants)
    assert measured.sweep is not None
    steps = measured.sweep.steps
    of_a_loader = recorded or any(scheme.blocks for scheme in buffered)
    fewest = _FEWEST_FOR_A_LOADER if of_a_loader else _FEWEST_RUNS
    runs = int(np.clip(_WORK // (problem.matrix.size + 10 * plan.n), fewest, _MOST_RUNS))
    # RR's step is tuned on other seeds than it is judged on, or luck would count in its favour.
    tuning, first_guess = plan.repetitions(2 * runs)[runs:], measured.sweep.objectives.argmin()
    best = np.nanargmin(_sweeps(problem, tuning, steps, first_guess).mean(axis=0))

    listed = ["ig", "so", "rr", *buffered, *([recorded] if recorded else []), "balanced"]
    schemes = {scheme.name: scheme for scheme in map(scheme_named, listed)}
    plans = {  # an adaptive scheme is run once, since its steps cannot share passes over the data
        name: replace(plan, scheme=scheme).repetitions(1 if scheme.adaptive else runs)
        for name, scheme in schemes.items()
    }
    with ThreadPoolExecutor(threads) as pool:
        swept = pool.map(lambda each: _sweeps(problem, each, steps, best), plans.values())
        ends = dict(zip(plans, with_progress(swept, "schemes", len(plans), True), strict=True))
    given, once, reshuffled = (ends[name][:, best] for name in ("ig", "so", "rr"))
    close = _CLOSE * (problem.at_zero - reshuffled.mean())
    tolerance = float(np.fmax(close, _SIGMAS * reshuffled.std(ddof=1) * np.sqrt(2 / runs)))
    hurts = given[0] > once.mean() + np.fmax(close, _SIGMAS * once.std(ddof=1))
    as_good = {name: ends[name][:, best].mean() <= reshuffled.mean() + tolerance for name in ends}
    verdict = None
    if recorded:
        verdict = _judge_recorded(problem, plans[recorded.name][0], plans["rr"], steps[best], close)
        as_good[recorded.name] = verdict.as_good_as_rr

    at = TermsAtPoint(problem, solve(problem, plans["rr"][0], steps[best]).x)
    rows, curves = [], []
    for name, scheme in schemes.items():
        tried = ~np.isnan(ends[name][0])
        mean = Sweep(steps[tried], ends[name][:, tried].mean(axis=0))
        curve = pd.DataFrame({"step": mean.steps, "objective": mean.objectives})
        curves.append(curve.assign(label=scheme.label, has_buffer=scheme in buffered))
        order = _typical_order(problem, plans[name][0], steps[best])
        rows.append(
            {
                "scheme": name,
                "l_hat": constants.without_ridge.l_hat(order, plan.b),
                "drift": at.drift(order, plan.b),
                "loss_at_rr_step": ends[name][:, best].mean(),
                "own_step": mean.step,
                "own_step_at_edge": mean.at_edge,
                "loss_at_own_step": mean.objectives.min(),
                "as_good_as_rr": as_good[name],
            }
        )
    sufficient = [scheme.buffer for scheme in buffered if scheme.buffer and as_good[scheme.name]]
    smallest = min(sufficient, default=None)
    frames = pd.DataFrame(rows), pd.concat(curves)
    return OrderComparison(*frames, steps[best], runs, tolerance, bool(hurts), smallest, verdict)


def _judge_recorded(
    problem: Problem, recorded: Plan, reshuffled: list[Plan], step: float, close: float
) -> RecordedVerdict:
    epochs = ceil(recorded.epochs / 2)

    def late_loss(plan: Plan) -> float:
        run = solve(problem, plan, step)
        return inf if run.status == "diverged" else float(run.objective[-epochs:].mean())

    losses = np.array([late_loss(plan) for plan in reshuffled])
    spread = losses.std(ddof=1) * sqrt(1 + 1 / len(losses))  # of one more run about their mean
    excess, tolerance = late_loss(recorded) - losses.mean(), np.fmax(close, _SIGMAS * spread)
    return RecordedVerdict(epochs, float(excess), float(tolerance), bool(excess <= tolerance))


def _sweeps(problem: Problem, plans: list[Plan], steps: np.ndarray, start: np.intp) -> np.ndarray:
    """The final objectives, with a row for each plan and a column for each step; NaN if not tried.

    It tries the steps nearest to `start`, and goes on while a neighbour of the best is untried.
    """
    at_once = _NEIGHBOURS + 1 if plans[0].scheme.adaptive else LANES
    ends, best = np.full((len(plans), len(steps)), np.nan), start
    while True:
        untried = np.flatnonzero(np.isnan(ends[0]))
        distances = np.abs(untried - best)
        if not (distances <= _NEIGHBOURS).any():
            return ends
        nearest = untried[distances.argsort(kind="stable")[:at_once]]
        ends[:, nearest] = [sweep(problem, plan, steps[nearest]) for plan in plans]
        tried = np.flatnonzero(~np.isnan(ends[0]))
        best = tried[ends[:, tried].mean(axis=0).argmin()]


@np.errstate(all="ignore")
def _typical_order(problem: Problem, plan: Plan, step: float) -> np.ndarray:
    """The first epoch's; or the last one's, where the scheme learns."""
    if not plan.scheme.adaptive:
        return next(plan.orders())
    state = Iterates(problem, plan, np.zeros(problem.shape))
    for order in plan.orders(state.pair_signs):
        state.advance(order, np.array([step]))
    return order
