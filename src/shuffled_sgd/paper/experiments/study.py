"""The runs of a study: every combination of its schemes, steps, schedules and methods.

Figure 1 and the comparison of schemes are studies too.
"""

import inspect
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shuffled_sgd.constants.search import search_best, search_worst
from shuffled_sgd.datasets.store import load
from shuffled_sgd.definitions.choices import CONSTANT, SCHEDULES
from shuffled_sgd.definitions.methods import SAGA, SGD, Method
from shuffled_sgd.definitions.schemes import Scheme, Theorems
from shuffled_sgd.definitions.step_rules import AUTO, MEASURED, TUNING_RUNS, Basis
from shuffled_sgd.definitions.studies import (
    FIXED,
    TUNED,
    TUNING_RULES,
    own_function,
    step_multiple,
    study_method,
    study_scheme,
)
from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.lazy import lazy
from shuffled_sgd.optimum import Infimum, infimum_with_error, minimise_by_lbfgs
from shuffled_sgd.orders import EpochOrders
from shuffled_sgd.paper.experiments.own_functions import load_method, load_problem, load_scheme
from shuffled_sgd.paper.experiments.runs import constants_of, data_for_model, gaps, problem_of
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import FINITE_SUM_GRID, AllDivergedError, Sweep, tune
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import ChosenStep, choose_step

_SEARCHES = {"ig_best": search_best, "ig_worst": search_worst}
_LBFGS_STEPS = 50  # lead to the point at which the drift is measured
_LARGEST_SAGA_TABLE = 2**27  # numbers, which take 1 GiB


class _Case(NamedTuple):
    """One curve of a study, by the names of its settings."""

    scheme: str
    step_rule: str
    schedule: str = CONSTANT.name
    method: str = SGD.name


@dataclass(eq=False)
class Study:
    """The part of a study that has one problem and one batch size.

    A run lasts for `epochs`. If that is None, it lasts until it has taken `passes`·n gradients.
    """

    problem: Problem
    schemes: Sequence[str]
    steps: Sequence[str | float]
    epochs: int | None
    runs: int
    seed: int
    _: KW_ONLY
    passes: float | None = None
    batch_size: int = 1
    average: str | None = None
    schedules: Sequence[str] = (CONSTANT.name,)
    methods: Sequence[str] = (SGD.name,)
    model: str | None = None  # FILE.py:FUNCTION, which builds a finite sum from the problem's data
    describe_orders: bool = False  # add L̂ and the drift of each run's last order
    needs_infimum: bool = True  # if not, and inf f is unknown, the column `gap` holds f itself
    per_order: pd.DataFrame | None = None  # the dataset's sampled constants, if they apply

    def __post_init__(self) -> None:
        self._sweeps: dict[_Case, Sweep] = {}

    def gaps(self) -> pd.DataFrame:
        """A row for each case, run and epoch. Run k has the same seed in all cases."""
        # All steps are chosen first, so that a rule that does not apply is refused before any run.
        start = time.process_time()
        cases = list(self._cases())
        print(f"Choosing the steps took {time.process_time() - start:.1f} CPU seconds.")
        infimum = self._infimum()
        optimal_value = infimum.value if infimum else 0.0
        runs = pd.concat(self._runs(case, chosen, optimal_value) for case, chosen in cases)
        return runs.assign(
            loss=self.model or self.problem.loss.name,
            ridge=self.problem.ridge,
            batch_size=self._base_plan.b,
            n=self.problem.n,
            epochs=self.epochs,
            passes=self.passes,
            seed=self.seed,
            infimum=infimum.value if infimum else None,
            infimum_error=infimum.error if infimum else None,
        )

    # The problem

    @lazy
    def _objective(self) -> Problem | FiniteSum:
        """What the runs minimise."""
        own = own_function(self.model or "")
        return load_problem(own, self.problem, self.seed) if own else self.problem

    @lazy
    def _constants(self) -> ProblemConstants:
        return constants_of(self.problem, self.per_order, self.runs)

    @lazy
    def _near_optimum(self) -> TermsAtPoint:
        return TermsAtPoint(self.problem, minimise_by_lbfgs(self.problem, maxiter=_LBFGS_STEPS))

    def _infimum(self) -> Infimum | None:
        if self.model:
            return None
        try:
            return infimum_with_error(self.problem)
        except (InputError, NotConvergedError) as error:
            if self.needs_infimum:
                raise
            print(f"The study shows the loss in place of the gap: {error}")
            return None

    # The plans

    @lazy
    def _base_plan(self) -> Plan:
        """Plain SGD under random reshuffling. `_plan` turns it into the plan of a case."""
        return Plan.of(
            self.problem.n,
            epochs=self.epochs or 1,  # a budget of passes replaces this
            batch_size=self.batch_size,
            seed=self.seed,
            average=self.average,
        )

    @lazy
    def _schemes(self) -> dict[str, Scheme]:
        """The study's schemes, and random reshuffling, for which `tuned` is tuned."""
        records = {name: study_scheme(name) for name in ("rr", *self.schemes)}
        for name in self.schemes:
            if own := own_function(name):
                records[name] = load_scheme(records[name], own, self.problem)
        return records

    @lazy
    def _methods(self) -> dict[str, Method]:
        """The study's methods, and SGD. Each is loaded once, since loading may compile it."""
        records = {name: study_method(name) for name in (SGD.name, *self.methods)}
        for name in self.methods:
            if own := own_function(name):
                records[name] = load_method(own)
        if self.model and SAGA.name in records:
            _check_saga_table(self.problem.n, weights=self._objective.start.size)
        return records

    @lazy
    def _searched_orders(self) -> dict[str, np.ndarray]:
        return {
            name: search(self._constants.without_ridge, self._base_plan.b).order
            for name, search in _SEARCHES.items()
            if name in self.schemes
        }

    def _plan(self, case: _Case) -> Plan:
        plan = replace(
            self._base_plan,
            scheme=self._schemes[case.scheme],
            order=self._searched_orders.get(case.scheme),
            schedule=SCHEDULES[case.schedule],
            method=self._methods[case.method],
        )
        return plan if self.passes is None else plan.with_budget(self.passes)

    # The steps

    def _cases(self) -> Iterator[tuple[_Case, ChosenStep]]:
        """Each curve, with the step and the plan that its runs share."""
        for scheme, step in product(self.schemes, self.steps):
            if step == AUTO.name:  # it steers SGD's step itself, so it takes no schedule or method
                case = _Case(scheme, AUTO.name)
                yield case, choose_step(self.problem, self._plan(case), AUTO.name, self._constants)
                continue
            for schedule, method in product(self.schedules, self.methods):
                if isinstance(step, str):
                    case = _Case(scheme, step, schedule, method)
                    yield case, self._step_from_rule(case)
                else:
                    case = _Case(scheme, FIXED, schedule, method)
                    yield case, ChosenStep(step=step, basis="given", plan=self._plan(case))

    def _step_from_rule(self, case: _Case) -> ChosenStep:
        factor, rule = step_multiple(case.step_rule)
        basis: Basis
        sweep = None
        if rule in TUNING_RULES:
            scheme = "rr" if rule == TUNED else case.scheme
            sweep = self._sweep(case._replace(scheme=scheme, step_rule=MEASURED.name))
            step, basis = sweep.step, MEASURED.basis
        else:
            # The other rules come from theorems, which are about SGD at a constant step.
            plain_sgd = _Case(case.scheme, case.step_rule)
            chosen = self._choose_step(self._plan(plain_sgd), rule)
            step = chosen.step
            basis = chosen.basis if case == plain_sgd else "heuristic"
        if factor != 1:
            basis = "heuristic"
        return ChosenStep(step=factor * step, basis=basis, plan=self._plan(case), sweep=sweep)

    def _sweep(self, case: _Case) -> Sweep:
        """The trial runs that tune the case's step. They have the budget of the runs."""
        if case not in self._sweeps:
            plan = self._plan(case).for_tuning()
            sweep: Sweep | None
            try:
                if self.model:
                    sweep = tune(self._objective, plan, FINITE_SUM_GRID, runs=TUNING_RUNS)
                else:
                    sweep = self._choose_step(plan, MEASURED.name).sweep
            except AllDivergedError:
                if plan.method is SGD and not self.model:
                    raise
                raise InputError(f"{case.method} diverged at every step of the sweep") from None
            assert sweep is not None
            self._sweeps[case] = sweep
        return self._sweeps[case]

    def _choose_step(self, plan: Plan, rule: str) -> ChosenStep:
        """A step that does not depend on the orders of one seed, so that all runs can share it."""
        return choose_step(
            self.problem,
            plan,
            rule,
            self._constants,
            for_any_order=plan.scheme.seeded,
            tuning_runs=TUNING_RUNS,
        )

    # The runs

    def _runs(self, case: _Case, chosen: ChosenStep, optimal_value: float) -> pd.DataFrame:
        plans = chosen.plan.repetitions(self.runs)
        runs = pd.concat(self._run(plan, chosen.step, optimal_value) for plan in plans)
        diverged = runs.run[runs.status == "diverged"].nunique()
        if diverged and chosen.plan.method.users_own:
            print(
                f"{case.method} diverged in {diverged} of {len(plans)} runs"
                f" at the step {chosen.step:.3g}.",
                file=sys.stderr,
            )
        parameters = inspect.signature(chosen.plan.method.update).parameters
        return runs.assign(
            **case._asdict(),
            step=np.nan if chosen.plan.steered else chosen.step,
            basis=chosen.basis,
            step_spacing=_spacing(chosen.sweep) if chosen.sweep else np.nan,
            at_edge=chosen.sweep.at_edge if chosen.sweep else False,
            takes_batch_size="batch_size" in parameters,
        )

    def _run(self, plan: Plan, step: float, optimal_value: float) -> pd.DataFrame:
        recorder = _OrderRecorder(plan.scheme)
        run = gaps(self._objective, optimal_value, replace(plan, scheme=recorder.scheme), step)
        if not self.describe_orders:
            return run
        epochs_are_permutations = Theorems.ANY_ORDERS in plan.scheme.theorems
        if self.model or not epochs_are_permutations:
            return run.assign(l_hat=np.nan, drift=np.nan)
        order = recorder.last_order(completed_epochs=len(run) - 1)
        return run.assign(
            l_hat=self._constants.without_ridge.l_hat(order, plan.b),
            drift=self._near_optimum.drift(order, plan.b),
        )


class _OrderRecorder:
    """Its `scheme` makes the same orders as the given one, and remembers the latest."""

    def __init__(self, scheme: Scheme) -> None:
        # Two, since a run may draw an order for an epoch that it does not complete.
        self._latest: deque[tuple[int, np.ndarray]] = deque(maxlen=2)
        self._make_order = scheme.order
        self.scheme = replace(scheme, order=self._recorded_order)

    def _recorded_order(self, orders: EpochOrders, epoch: int) -> np.ndarray:
        order = np.ascontiguousarray(self._make_order(orders, epoch))
        self._latest.append((epoch, order))
        return order

    def last_order(self, completed_epochs: int) -> np.ndarray:
        """The order of the last completed epoch, or of the first if none was completed."""
        epoch, order = self._latest[-1]
        return order if epoch < completed_epochs else self._latest[0][1]


def _check_saga_table(n: int, weights: int) -> None:
    if n * weights > _LARGEST_SAGA_TABLE:
        raise InputError(
            f"saga keeps a gradient of your model for each row. {n:,} rows times {weights:,}"
            f" weights is over its limit of {_LARGEST_SAGA_TABLE:,} numbers: take svrg"
        )


def _spacing(sweep: Sweep) -> float:
    """The usual ratio of a step to the one before. A sweep may hold one step off its grid."""
    return float(np.median(sweep.steps[1:] / sweep.steps[:-1]))


def with_rows_arranged(problem: Problem, rows: str) -> Problem:
    """The problem with its rows as given, or sorted by label. Ties keep their order."""
    if rows == "given":
        return problem
    order = np.argsort(problem.labels, kind="stable")
    return replace(problem, matrix=problem.matrix[order], labels=problem.labels[order])


def run_study(
    path: Path,
    problem: Mapping[str, Any],
    rows: str,
    needs_labels: bool,
    model: str | None = None,
    **design: Any,
) -> pd.DataFrame:
    """A study's runs on the dataset that is stored at `path`.

    `problem` has the options of `problem_of`, and `design` the other fields of `Study`. A dataset
    without labels gives an empty table, or an error if `needs_labels`.
    """
    dataset = load(path)
    if dataset.labels is None and not needs_labels:
        return pd.DataFrame()
    data = data_for_model(dataset, **problem) if model else problem_of(dataset, **problem)
    runs = Study(with_rows_arranged(data, rows), model=model, **design).gaps()
    return runs.assign(
        rows=rows,
        scale=problem.get("scale") or "none",
        intercept=problem.get("intercept", False),
        positive=problem.get("positive"),
    )
