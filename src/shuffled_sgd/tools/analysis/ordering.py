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

_BUFFER_SHARES = (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 0.8)  # of the rows
_PERMUTATIONS = 7  # random orders over which the constants are averaged
_NEIGHBOURS = 2  # so many steps on each side of a scheme's best step must have been tried

# A difference in the loss counts if it is above both of these.
_NEGLIGIBLE = 0.01  # times the amount by which RR lowers the loss
_SIGMAS = 3  # times the difference's standard deviation

# Runs on small data are noisy but cheap, so they get more seeds.
_WORK = 2_000_000  # matrix entries in one epoch of all seeds; a row costs as much as 10 entries
_FEWEST_RUNS = 3
_FEWEST_RUNS_WITH_SHARDS = 12  # the loss depends much on which shards come last
_MOST_RUNS = 40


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
        """Fixed shares of one worker's rows. With shards, also no buffer, and all those rows."""
        rows = n
        if self.blocks:
            shards = ceil(n / self.blocks)
            rows = min(ceil(shards / self.workers) * self.blocks, n)
        to_two_digits = (float(f"{share * rows:.2g}") for share in _BUFFER_SHARES)
        sizes = {int(size) for size in to_two_digits if size >= 2}
        return sorted(sizes | {1, rows} if self.blocks else sizes)


@dataclass(frozen=True)
class RecordedVerdict:
    """The last loss of a single run is noisy, so a recording is judged on several epochs."""

    epochs: int  # the number of last epochs over which the loss is averaged
    excess: float  # that average, minus RR's
    tolerance: float
    as_good_as_rr: bool


@dataclass(frozen=True)
class OrderComparison:
    table: pd.DataFrame  # a row for each scheme
    sweeps: pd.DataFrame  # a row for each scheme and step
    step: float  # RR's best
    runs: int  # of each scheme that has a seed
    tolerance: float  # a scheme that ends at most this far above RR does as well
    given_order_hurts: bool  # it ends above one shuffle that is kept for all epochs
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
    constants = ProblemConstants(problem, _PERMUTATIONS, progress=True)
    may_have_shards = bool(recorded) or any(scheme.blocks for scheme in buffered)
    runs = _number_of_runs(problem, may_have_shards)
    steps, best = _steps_and_rrs_best(constants, plan, runs)

    listed = ["ig", "so", "rr", *buffered, *([recorded] if recorded else []), "balanced"]
    schemes = {scheme.name: scheme for scheme in map(scheme_named, listed)}
    # An adaptive scheme needs a separate run for each step, so it gets only one seed.
    plans = {
        name: replace(plan, scheme=scheme).repetitions(1 if scheme.adaptive else runs)
        for name, scheme in schemes.items()
    }
    with ThreadPoolExecutor(threads) as pool:
        swept = pool.map(lambda each: _sweeps(problem, each, steps, best), plans.values())
        ends = dict(zip(plans, with_progress(swept, "schemes", len(plans), True), strict=True))

    losses = {name: ends[name][:, best] for name in schemes}  # at RR's step, for each seed
    given, once, reshuffled = losses["ig"][0], losses["so"], losses["rr"]
    negligible = _NEGLIGIBLE * (problem.at_zero - reshuffled.mean())
    standard_error = reshuffled.std(ddof=1) * np.sqrt(2 / runs)  # of a difference of two means
    tolerance = float(np.fmax(negligible, _SIGMAS * standard_error))
    hurts = given > once.mean() + np.fmax(negligible, _SIGMAS * once.std(ddof=1))
    as_good = {name: losses[name].mean() <= reshuffled.mean() + tolerance for name in schemes}
    verdict = None
    if recorded:
        (replay,) = plans[recorded.name]
        verdict = _judge_recorded(problem, replay, plans["rr"], steps[best], negligible)
        as_good[recorded.name] = verdict.as_good_as_rr

    at_rrs_end = TermsAtPoint(problem, solve(problem, plans["rr"][0], steps[best]).x)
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
                "drift": at_rrs_end.drift(order, plan.b),
                "loss_at_rr_step": losses[name].mean(),
                "own_step": mean.step,
                "own_step_at_edge": mean.at_edge,
                "loss_at_own_step": mean.objectives.min(),
                "as_good_as_rr": as_good[name],
            }
        )
    sufficient = [scheme.buffer for scheme in buffered if scheme.buffer and as_good[scheme.name]]
    return OrderComparison(
        table=pd.DataFrame(rows),
        sweeps=pd.concat(curves),
        step=steps[best],
        runs=runs,
        tolerance=tolerance,
        given_order_hurts=bool(hurts),
        smallest_buffer=min(sufficient, default=None),
        recorded=verdict,
    )


def _number_of_runs(problem: Problem, may_have_shards: bool) -> int:
    fewest = _FEWEST_RUNS_WITH_SHARDS if may_have_shards else _FEWEST_RUNS
    affordable = _WORK // (problem.matrix.size + 10 * problem.n)
    return int(np.clip(affordable, fewest, _MOST_RUNS))


def _steps_and_rrs_best(
    constants: ProblemConstants, plan: Plan, runs: int
) -> tuple[np.ndarray, np.intp]:
    """The steps that any scheme may try, and the index of the one that is best for RR."""
    problem = constants.problem
    first = choose_step(problem, plan.for_tuning(), "measured", constants).sweep
    assert first is not None
    # RR is tuned on other seeds than it is judged on, or luck would count in its favour.
    tuning = plan.repetitions(2 * runs)[runs:]
    ends = _sweeps(problem, tuning, first.steps, start=first.objectives.argmin())
    return first.steps, np.nanargmin(ends.mean(axis=0))


def _judge_recorded(
    problem: Problem, recorded: Plan, reshuffled: list[Plan], step: float, negligible: float
) -> RecordedVerdict:
    epochs = ceil(recorded.epochs / 2)

    def late_loss(plan: Plan) -> float:
        run = solve(problem, plan, step)
        return inf if run.status == "diverged" else float(run.objective[-epochs:].mean())

    losses = np.array([late_loss(plan) for plan in reshuffled])
    spread = losses.std(ddof=1) * sqrt(1 + 1 / len(losses))  # of one more run about their mean
    excess = float(late_loss(recorded) - losses.mean())
    tolerance = float(np.fmax(negligible, _SIGMAS * spread))
    return RecordedVerdict(
        epochs=epochs, excess=excess, tolerance=tolerance, as_good_as_rr=excess <= tolerance
    )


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
    """The order of the first epoch, or of the last one if the scheme adapts during the run."""
    if not plan.scheme.adaptive:
        return next(plan.orders())
    state = Iterates(problem, plan, np.zeros(problem.shape))
    for order in plan.orders(state.pair_signs):
        state.advance(order, np.array([step]))
    return order
