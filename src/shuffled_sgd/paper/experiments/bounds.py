"""The theorems' bounds beside the gaps of real runs. Beyond the paper."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.store import load
from shuffled_sgd.definitions.step_rules import TUNING_RUNS
from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.optimum import Optimum, infimum, optimum
from shuffled_sgd.paper.experiments.runs import problem_of, repeated_gaps
from shuffled_sgd.paper.experiments.table1 import table1_row
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.formulas import liu_step_and_gap
from shuffled_sgd.theory.guarantee import AtOptimum, guarantee_for
from shuffled_sgd.theory.loss_bound import lowest_bound
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step
from shuffled_sgd.theory.theorems import AppliedTheorem, papers_theorem, theorems_for

Theory = Callable[[ProblemConstants, Plan], Iterable[AppliedTheorem]]
_AGAINST_ANY_POINT: dict[str, Theory] = {
    "prior": lambda constants, plan: [papers_theorem(constants, plan, with_l_max=True)],
    "paper": lambda constants, plan: [papers_theorem(constants, plan)],
    "ours": theorems_for,
}


class Comparison:
    """Each theory's step and bound for one problem, and runs at that step."""

    def __init__(self, problem: Problem, epochs: int, runs: int, seed: int) -> None:
        self.problem = problem
        self.constants = ProblemConstants(problem)
        self.plan = Plan.of(problem.n, epochs, seed=seed)
        self.runs = runs
        self.solution: Optimum | None = None  # stays None if no minimiser is known
        try:
            solution = optimum(problem)
        except (InputError, NotConvergedError) as error:
            print(f"The theorems against a minimiser are left out: {error}")
            self.infimum = infimum(problem)
        else:
            self.infimum = solution.value
            if solution.x is not None:
                self.solution = solution
        self._finished_runs: dict[tuple[object, ...], pd.DataFrame] = {}

    def gaps(self, batch_size: int) -> pd.DataFrame:
        """A row for each theory, run and epoch, with the bound on the gap where there is one."""
        frames = [*self._against_any_point(), self._tuned()]
        if self.solution:
            frames += self._papers_theorems(self.solution, batch_size)
            if self.problem.loss.smooth:
                frames.append(self._lius_theorem(self.solution))
        return pd.concat(frames).assign(
            loss=self.problem.loss.name, infimum=self.infimum, f_start=self.problem.at_zero
        )

    def _against_any_point(self) -> Iterator[pd.DataFrame]:
        """Each theory runs at the step whose bound is lowest after the last epoch."""
        for name, theory in _AGAINST_ANY_POINT.items():
            if name == "prior" and not self.problem.loss.smooth:
                continue
            theorems = theory(self.constants, self.plan)
            found = lowest_bound(self.constants, self.plan, theorems=theorems)
            if found.step is None or found.comparator is None:
                raise InputError(f"there is no bound. {found.statement}")
            plan = replace(self.plan, average=found.average)
            bounds = self._bounds_by_epoch(theory, plan, found.step, found.comparator)
            yield self._runs(name, plan, found.step, bounds - self.infimum)

    def _bounds_by_epoch(
        self, theory: Theory, plan: Plan, step: float, comparator: np.ndarray
    ) -> np.ndarray:
        """The theory's lowest bound on f at the plan's average, after each epoch."""
        # Early epochs have a lower bound against a point nearer the start.
        points = [TermsAtPoint(self.problem, comparator * k / 10) for k in range(1, 11)]
        bounds = []
        for epochs in range(1, plan.epochs + 1):
            theorems = theory(self.constants, replace(self.plan, epochs=epochs))
            matching = [theorem for theorem in theorems if theorem.average == plan.average]
            bounds.append(min(theorem.bound_at(at)(step) for theorem in matching for at in points))
        return np.array(bounds)

    def _papers_theorems(self, solution: Optimum, batch_size: int) -> Iterator[pd.DataFrame]:
        """The theorems as the paper prints them, for three schemes and two batch sizes."""
        n, epochs, seed = self.plan.n, self.plan.epochs, self.plan.seed
        for b, scheme in product(sorted({1, min(batch_size, n)}), ("rr", "so", "ig")):
            plan = Plan.of(n, epochs, scheme, batch_size=b, seed=seed, average="epochs")
            guarantee = guarantee_for(self.constants, solution, plan)
            if guarantee.steps is not None and guarantee.bound is not None:
                yield self._runs("printed", plan, guarantee.steps[0], guarantee.bound)

    def _lius_theorem(self, solution: Optimum) -> pd.DataFrame:
        """It gives a bound only after the last epoch."""
        at = AtOptimum.of(self.constants, solution)
        step, last_bound = liu_step_and_gap(
            self.plan.n, self.plan.epochs, at.distance, at.variance, self.constants.row_smoothness
        )
        bounds = self._no_bounds()
        bounds[-1] = last_bound + at.excess
        return self._runs("liu", replace(self.plan, average="steps"), step, bounds)

    def _tuned(self) -> pd.DataFrame:
        chosen = choose_step(
            self.problem,
            self.plan.for_tuning(),
            "measured",
            self.constants,
            tuning_runs=TUNING_RUNS,
        )
        name = "tuned_at_edge" if chosen.sweep and chosen.sweep.at_edge else "tuned"
        return self._runs(name, self.plan, chosen.step, self._no_bounds())

    def _no_bounds(self) -> np.ndarray:
        return np.full(self.plan.epochs, np.nan)

    def _runs(self, theory: str, plan: Plan, step: float, bounds: np.ndarray) -> pd.DataFrame:
        """The runs' gaps beside `bounds`, which start at epoch 1."""
        # Theories often choose the same step, and then share their runs.
        key = plan.scheme.name, plan.b, plan.average, step
        if key not in self._finished_runs:
            self._finished_runs[key] = repeated_gaps(
                self.problem, self.infimum, plan, step, self.runs
            )
        frame = self._finished_runs[key]
        return frame.assign(
            theory=theory,
            batch_size=plan.b,
            scheme=plan.scheme.name,
            step=step,
            bound=np.append(np.nan, bounds)[frame.epoch],
        )


class TheoremTables(NamedTuple):
    per_epoch: pd.DataFrame  # from `Comparison.gaps`
    complexities: pd.DataFrame  # from `table1_row`


def run_theorems(
    path: Path,
    problem: Mapping[str, Any],
    *,
    batch_size: int,
    epsilon: float,
    epochs: int,
    runs: int,
    seed: int,
) -> TheoremTables:
    """Both tables of a stored dataset. They share its constants and its minimiser."""
    comparison = Comparison(problem_of(load(path), **problem), epochs=epochs, runs=runs, seed=seed)
    return TheoremTables(
        complexities=table1_row(comparison.constants, comparison.solution, epsilon),
        per_epoch=comparison.gaps(batch_size),
    )
