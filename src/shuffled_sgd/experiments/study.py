"""A study: runs from zero for each scheme and step. Figure 1 and the schemes' figure are two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shuffled_sgd.constants.search import search_best, search_worst
from shuffled_sgd.definitions.schemes import Theorems
from shuffled_sgd.definitions.studies import (
    FIXED,
    STUDY_STEP_RULES,
    TUNED,
    own_scheme,
    study_scheme,
)
from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.experiments.own_schemes import load_scheme
from shuffled_sgd.experiments.runs import constants_of, gaps
from shuffled_sgd.lazy import lazy
from shuffled_sgd.solver.optimum import infimum, minimise_by_lbfgs
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.drift import drift_at
from shuffled_sgd.theory.point import AtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step

_SEARCHES = {"ig_best": search_best, "ig_worst": search_worst}
_DESCENT_STEPS = 50  # to the point at which the drift is taken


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
    describe_orders: bool = False  # add L̂ and the drift of each run's last order
    needs_infimum: bool = True  # or else, where there is none, `gap` holds f and `infimum` is empty
    per_order: pd.DataFrame | None = None  # the dataset's sampled constants, if they apply

    def gaps(self) -> pd.DataFrame:
        """A row for each scheme, step, run and epoch. Run k has the same seed in all."""
        # Every step is found first, so that a rule that does not apply is refused at once.
        plans = {name: self._plan(name) for name in self.schemes}
        cases = [(name, *self._step(plans[name], step)) for name in plans for step in self.steps]
        optimal_value = self._infimum()
        frames = (
            self._run(plan, step, optimal_value or 0.0).assign(
                scheme=name, step_rule=rule, step=step
            )
            for name, rule, step in cases
            for plan in plans[name].repetitions(self.runs)
        )
        shared = {"loss": self.problem.loss.name, "batch_size": self._reshuffling.b}
        return pd.concat(frames).assign(**shared, infimum=optimal_value)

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
            print(f"The study shows f in place of the gap: {error}")
            return None

    def _plan(self, name: str) -> Plan:
        scheme, plan = study_scheme(name), self._reshuffling
        if own := own_scheme(name):
            scheme = load_scheme(scheme, own, self.problem)
        search = _SEARCHES.get(name)
        order = search(self._constants.linear, plan.b).order if search else None
        return replace(plan, scheme=scheme, order=order)

    def _step(self, plan: Plan, given: str | float) -> tuple[str, float]:
        """The name of the rule, and the step that all runs of the plan share."""
        if not isinstance(given, str):
            return FIXED, given
        if given == TUNED:
            return given, self._tuned_step
        basis = STUDY_STEP_RULES[given].basis
        if basis == "measured":
            plan = plan.for_tuning()
        elif basis == "proved" and plan.scheme.seeded:
            # The proof must not rest on one seed's orders, so they count as unknown in advance.
            plan = replace(plan, scheme=replace(plan.scheme, adaptive=True))
        return given, choose_step(self.problem, plan, given, self._constants).step

    @lazy
    def _tuned_step(self) -> float:
        return self._step(self._reshuffling, "measured")[1]

    def _run(self, plan: Plan, step: float, optimal_value: float) -> pd.DataFrame:
        last = np.empty(0, int)

        def noting_the_order(order: np.ndarray) -> float:
            nonlocal last
            last = order
            return step

        if not self.describe_orders:
            return gaps(self.problem, optimal_value, plan, step)
        frame = gaps(self.problem, optimal_value, plan, noting_the_order)
        if Theorems.ANY_ORDERS not in plan.scheme.theorems:  # its epochs are no permutations
            return frame.assign(l_hat=np.nan, drift=np.nan)
        l_hat = self._constants.linear.l_hat(last, plan.b)
        return frame.assign(l_hat=l_hat, drift=drift_at(self._near_optimum, last, plan.b))

    @lazy
    def _near_optimum(self) -> AtPoint:
        return AtPoint(self.problem, minimise_by_lbfgs(self.problem, maxiter=_DESCENT_STEPS))


def with_rows_arranged(problem: Problem, rows: str) -> Problem:
    """The problem with its rows as `ROWS` says. Rows with equal labels keep their order."""
    if rows == "given":
        return problem
    order = {"sorted": np.argsort(problem.labels, kind="stable")}[rows]
    return replace(problem, matrix=problem.matrix[order], labels=problem.labels[order])
