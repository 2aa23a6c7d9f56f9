"""A study: runs from zero of every case that it lists. Figure 1 is one."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product, starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shuffled_sgd.constants.search import search_best, search_worst
from shuffled_sgd.datasets.store import load
from shuffled_sgd.definitions.choices import CONSTANT, SCHEDULES
from shuffled_sgd.definitions.methods import method_named
from shuffled_sgd.definitions.schemes import Theorems
from shuffled_sgd.definitions.step_rules import AUTO, MEASURED, TUNING_RUNS
from shuffled_sgd.definitions.studies import FIXED, SGD, TUNED, own_function, study_scheme
from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.lazy import lazy
from shuffled_sgd.optimum import infimum, minimise_by_lbfgs
from shuffled_sgd.paper.experiments.own_functions import load_method, load_scheme
from shuffled_sgd.paper.experiments.runs import constants_of, gaps, problem_of
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import AllDivergedError
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step

_SEARCHES = {"ig_best": search_best, "ig_worst": search_worst}
_DESCENT_STEPS = 50  # to the point at which the drift is taken


class _Variant(NamedTuple):
    """What a study varies besides the scheme and the step."""

    schedule: str = CONSTANT.name
    method: str = SGD


@dataclass(eq=False)
class Study:
    """The part of a study for one problem and batch size."""

    problem: Problem
    schemes: Sequence[str]
    steps: Sequence[str | float]
    epochs: int
    runs: int
    seed: int
    batch_size: int = 1
    average: str | None = None
    schedules: Sequence[str] = (CONSTANT.name,)
    methods: Sequence[str] = (SGD,)
    describe_orders: bool = False  # add L̂ and the drift of each run's last order
    needs_infimum: bool = True  # or else, where there is none, `gap` holds f and `infimum` is empty
    per_order: pd.DataFrame | None = None  # the dataset's sampled constants, if they apply
    _tuned: dict[_Variant, float] = field(default_factory=dict, init=False)

    def gaps(self) -> pd.DataFrame:
        """A row for each case, run and epoch. Run k has the same seed in all cases."""
        cases = list(self._cases())  # first, so that a rule that does not apply is refused at once
        optimal_value = self._infimum()
        frames = [self._runs(*case, optimal_value or 0.0) for case in cases]
        shared = {"loss": self.problem.loss.name, "batch_size": self._reshuffling.b}
        return pd.concat(frames).assign(**shared, n=self.problem.n, infimum=optimal_value)

    def _cases(self) -> Iterator[tuple[dict[str, str], Plan, float]]:
        """Each curve's names (scheme, step rule, schedule and method), its plan and its step."""
        for scheme in self.schemes:
            plan = self._plan(scheme)
            for given in self.steps:
                names = {"scheme": scheme, "step_rule": given if isinstance(given, str) else FIXED}
                if given == AUTO.name:  # it sets its own steps, for SGD, so it has one case
                    chosen = choose_step(self.problem, plan, AUTO.name, self._constants)
                    yield names | _Variant()._asdict(), chosen.plan, chosen.step
                    continue
                for variant in starmap(_Variant, product(self.schedules, self.methods)):
                    step = self._step(plan, given, variant)
                    yield names | variant._asdict(), self._varied(plan, variant), step

    @lazy
    def _constants(self) -> ProblemConstants:
        return constants_of(self.problem, self.per_order, self.runs)

    @lazy
    def _reshuffling(self) -> Plan:
        n, b = self.problem.n, self.batch_size
        return Plan.of(n, self.epochs, "rr", b, self.seed, average=self.average)

    def _infimum(self) -> float | None:
        try:
            return infimum(self.problem)
        except (InputError, NotConvergedError) as error:
            if self.needs_infimum:
                raise
            print(f"The study shows the loss in place of the gap: {error}")
            return None

    def _plan(self, name: str) -> Plan:
        scheme, plan = study_scheme(name), self._reshuffling
        if own := own_function(name):
            scheme = load_scheme(scheme, own, self.problem)
        search = _SEARCHES.get(name)
        order = search(self._constants.without_ridge, plan.b).order if search else None
        return replace(plan, scheme=scheme, order=order)

    def _varied(self, plan: Plan, variant: _Variant) -> Plan:
        own = own_function(variant.method)
        method = load_method(own) if own else method_named(variant.method)
        return replace(plan, schedule=SCHEDULES[variant.schedule], method=method)

    def _step(self, plan: Plan, given: str | float, variant: _Variant) -> float:
        """The step that all runs of a case share. Only a sweep looks at the variant."""
        if not isinstance(given, str):
            return given
        if given == TUNED:
            if variant not in self._tuned:
                self._tuned[variant] = self._step(self._reshuffling, MEASURED.name, variant)
            return self._tuned[variant]
        if given == MEASURED.name:
            plan = self._varied(plan, variant).for_tuning()
        options: Any = {"for_any_order": plan.scheme.seeded, "tuning_runs": TUNING_RUNS}
        try:
            return choose_step(self.problem, plan, given, self._constants, **options).step
        except AllDivergedError:
            if plan.method.users_own:
                raise InputError(f"{variant.method} diverged at every step of the sweep") from None
            raise

    def _runs(self, names: dict[str, str], plan: Plan, step: float, least: float) -> pd.DataFrame:
        plans = plan.repetitions(self.runs)
        runs = pd.concat(self._run(each, step, least) for each in plans)
        if plan.method.users_own and (diverged := runs.run[runs.status == "diverged"].nunique()):
            where = f"in {diverged} of {len(plans)} runs at the step {step:.3g}"
            print(f"{names['method']} diverged {where}.", file=sys.stderr)
        return runs.assign(**names, step=np.nan if plan.steered else step)

    def _run(self, plan: Plan, step: float, optimal_value: float) -> pd.DataFrame:
        last = np.empty(0, int)

        def noting_the_order(orders: Any, epoch: int) -> np.ndarray:
            nonlocal last
            last = np.ascontiguousarray(plan.scheme.order(orders, epoch))
            return last

        scheme = replace(plan.scheme, order=noting_the_order)
        frame = gaps(self.problem, optimal_value, replace(plan, scheme=scheme), step)
        if not self.describe_orders:
            return frame
        if Theorems.ANY_ORDERS not in plan.scheme.theorems:  # its epochs are no permutations
            return frame.assign(l_hat=np.nan, drift=np.nan)
        l_hat = self._constants.without_ridge.l_hat(last, plan.b)
        return frame.assign(l_hat=l_hat, drift=self._near_optimum.drift(last, plan.b))

    @lazy
    def _near_optimum(self) -> TermsAtPoint:
        return TermsAtPoint(self.problem, minimise_by_lbfgs(self.problem, maxiter=_DESCENT_STEPS))


def with_rows_arranged(problem: Problem, rows: str) -> Problem:
    """The problem with its rows as `ROWS` says. Rows with equal labels keep their order."""
    if rows == "given":
        return problem
    order = {"sorted": np.argsort(problem.labels, kind="stable")}[rows]
    return replace(problem, matrix=problem.matrix[order], labels=problem.labels[order])


def run_study(
    path: Path, problem: Mapping[str, Any], rows: str, needs_labels: bool, **study: Any
) -> pd.DataFrame:
    if (dataset := load(path)).labels is None and not needs_labels:
        return pd.DataFrame()
    arranged = with_rows_arranged(problem_of(dataset, **problem), rows)
    return Study(arranged, **study).gaps().assign(rows=rows)
