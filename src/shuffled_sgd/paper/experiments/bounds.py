"""The theorems' bounds beside the gaps of real runs. Beyond the paper."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.store import load
from shuffled_sgd.definitions.step_rules import TUNING_RUNS
from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.optimum import infimum, optimum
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
        self.problem, self.constants, self.runs = problem, ProblemConstants(problem), runs
        self.plan = Plan.of(problem.n, epochs, seed=seed)
        try:
            solution = optimum(problem)
        except (InputError, NotConvergedError) as error:
            print(f"The theorems against a minimiser are left out: {error}")
            self.infimum, self.solution = infimum(problem), None
        else:
            self.infimum, self.solution = solution.value, None if solution.x is None else solution
        self._finished_runs: dict[tuple[object, ...], pd.DataFrame] = {}

    def gaps(self, batch_size: int) -> pd.DataFrame:
        """A row for each theory, run and epoch, with the bound on the gap where there is one."""
        frames = [*self._against_any_point(), self._tuned()]
        if self.solution:
            frames += [*self._papers_theorems(batch_size), *self._liu()]
        return pd.concat(frames).assign(
            loss=self.problem.loss.name, infimum=self.infimum, f_start=self.problem.at_zero
        )

    def _against_any_point(self) -> Iterator[pd.DataFrame]:
        horizons = [replace(self.plan, epochs=k + 1) for k in range(self.plan.epochs)]
        for name, theory in _AGAINST_ANY_POINT.items():
            if name == "prior" and not self.problem.loss.smooth:
                continue
            found = lowest_bound(
                self.constants, self.plan, theorems=theory(self.constants, self.plan)
            )
            if found.step is None or found.comparator is None:
                raise InputError(f"there is no bound. {found.statement}")
            # Early epochs have a lower bound against a point nearer the start.
            points = [TermsAtPoint(self.problem, found.comparator * k / 10) for k in range(1, 11)]
            bound = [
                min(
                    theorem.bound_at(at)(found.step)
                    for theorem in theory(self.constants, horizon)
                    if theorem.average == found.average
                    for at in points
                )
                for horizon in horizons
            ]
            plan = replace(self.plan, average=found.average)
            yield self._runs(name, plan, found.step, np.array(bound) - self.infimum)

    def _papers_theorems(self, batch_size: int) -> Iterator[pd.DataFrame]:
        assert self.solution
        sizes = sorted({1, min(batch_size, self.plan.n)})
        for b, scheme in product(sizes, ("rr", "so", "ig")):
            plan = Plan.of(self.plan.n, self.plan.epochs, scheme, b, self.plan.seed, None, "epochs")
            guarantee = guarantee_for(self.constants, self.solution, plan)
            if guarantee.steps is not None and guarantee.bound is not None:
                yield self._runs("printed", plan, guarantee.steps[0], guarantee.bound)

    def _liu(self) -> Iterator[pd.DataFrame]:
        assert self.solution
        if self.problem.loss.smooth:
            at, bound = AtOptimum.of(self.constants, self.solution), self._no_bounds()
            smoothness, epochs = self.constants.row_smoothness, self.plan.epochs
            step, bound[-1] = liu_step_and_gap(
                self.plan.n, epochs, at.distance, at.variance, smoothness
            )
            yield self._runs("liu", replace(self.plan, average="steps"), step, bound + at.excess)

    def _tuned(self) -> pd.DataFrame:
        plan, runs = self.plan.for_tuning(), TUNING_RUNS
        chosen = choose_step(self.problem, plan, "measured", self.constants, tuning_runs=runs)
        name = "tuned_at_edge" if chosen.sweep and chosen.sweep.at_edge else "tuned"
        return self._runs(name, self.plan, chosen.step, self._no_bounds())

    def _no_bounds(self) -> np.ndarray:
        return np.full(self.plan.epochs, np.nan)

    def _runs(self, theory: str, plan: Plan, step: float, bound: np.ndarray) -> pd.DataFrame:
        """Theories often choose the same step, and then share their runs."""
        if (key := (plan.scheme.name, plan.b, plan.average, step)) not in self._finished_runs:
            self._finished_runs[key] = repeated_gaps(
                self.problem, self.infimum, plan, step, self.runs
            )
        frame = self._finished_runs[key]
        return frame.assign(
            theory=theory,
            batch_size=plan.b,
            scheme=plan.scheme.name,
            step=step,
            bound=np.append(np.nan, bound)[frame.epoch],
        )


def run_theorems(
    path: Path, problem: Mapping[str, Any], batch_size: int, epsilon: float, **runs: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    comparison = Comparison(problem_of(load(path), **problem), **runs)
    row = table1_row(comparison.constants, comparison.solution, epsilon)
    return comparison.gaps(batch_size), row
