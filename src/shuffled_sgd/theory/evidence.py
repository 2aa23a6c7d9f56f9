"""What the step rules may draw on. Each part is computed when a rule first asks for it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.definitions.schemes import Theorems
from shuffled_sgd.definitions.step_rules import step_cap, step_rule_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.lazy import lazy
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.sweep import Tuning, step_grid, tune
from shuffled_sgd.theory.loss_bound import LossBound, bound_for
from shuffled_sgd.theory.problem_constants import (
    Pair,
    ProblemConstants,
    certified,
    largest,
    of_order,
)


@dataclass(eq=False)
class Evidence:
    """For one problem and plan. Assign to `sampled` where the means are already known."""

    constants: ProblemConstants
    plan: Plan
    permutations: int = 100
    threads: int = 1
    progress: bool = False

    def __post_init__(self) -> None:
        if not self.l_max:
            raise InputError("every feature is zero, so there is no step to find")

    def step(self, rule: str) -> float:
        record, loss = step_rule_named(rule), self.constants.problem.loss
        if record.needs_smooth and not loss.smooth:
            raise InputError(
                f"{loss.name} loss has no {rule} step: give a number, 'best-bound' or 'measured'"
            )
        return float(record.step(self))

    @property
    def n(self) -> int:
        return self.plan.n

    @property
    def b(self) -> int:
        return self.plan.b

    @property
    def l_max(self) -> float:
        return self.constants.paper.l_max

    @lazy
    def certificate(self) -> Pair:
        """Holds for every order."""
        return certified(self.constants.paper, self.b)

    @lazy
    def of_the_scheme(self) -> Pair:
        """Holds for every order that the plan may take. A scheme without a theorem borrows RR's."""
        plan = self.plan
        if plan.scheme.covered_by != Theorems.ANY_ORDERS or not plan.orders_are_known():
            return self.certificate
        pairs = (of_order(self.constants.paper, order, self.b) for order in plan.distinct_orders())
        return largest(pairs)

    @lazy
    def samples(self) -> pd.DataFrame:
        """Of uniformly random orders."""
        numbers, seed = range(self.permutations), self.plan.seed
        return sample(
            self.constants.paper,
            numbers,
            self.b,
            seed,
            threads=self.threads,
            progress=self.progress,
        )

    @lazy
    def sampled(self) -> Pair:
        return Pair(*map(float, self.samples[list(Pair._fields)].mean()))

    @lazy
    def bound(self) -> LossBound:
        """The lowest, or why there is none."""
        return bound_for(self.constants, self.plan, progress=self.progress)

    @property
    def best_bound(self) -> LossBound:
        if self.bound.bound is None:
            raise InputError(f"there is no best-bound step. {self.bound.statement}")
        return self.bound

    @lazy
    def tuning(self) -> Tuning:
        """The paper's cap is one of the steps, so that the two can be compared."""
        steps, cap = (
            step_grid(self.n, self.b, self.l_max),
            step_cap(self.n, self.b, *self.certificate),
        )
        steps[np.abs(np.log(steps / cap)).argmin()] = cap
        return tune(self.constants.problem, self.plan, steps, self.progress)
