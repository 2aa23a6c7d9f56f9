"""Whether the theorems cover a run, and in which of their cases. Every bound and step asks here."""

from enum import Enum, auto

from shuffled_sgd.definitions.schemes import Theorems
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem


class OrderCase(Enum):
    """What a proof knows of a run's orders: the rows of the table in docs/bounds.md."""

    UNIFORM = auto()  # each is uniformly random, so the bound is a mean over them
    KNOWN = auto()  # they are known in advance, so the bound takes their own constants
    UNKNOWN = auto()  # they may depend on the run, so the bound takes the worst case

    @classmethod
    def of(cls, plan: Plan, per_order: bool = False) -> "OrderCase":
        """With `per_order`, uniform orders count as known: the plan's seed fixes them."""
        if Theorems.UNIFORM in plan.scheme.theorems and not per_order:
            return cls.UNIFORM
        if visits_each_row_once(plan) and plan.orders_known_in_advance():
            return cls.KNOWN
        return cls.UNKNOWN

    def sense(self, plan: Plan) -> str:
        """How a bound of this case holds, in words."""
        if self is OrderCase.KNOWN:
            return plan.known_orders_sense
        return "in expectation" if self is OrderCase.UNIFORM else "for any orders"


def why_no_theorem(problem: Problem, plan: Plan) -> str | None:
    """The reason, if no theorem covers this run at any step."""
    if problem.ridge and not problem.loss.smooth:
        return "No theorem covers a nonsmooth loss with ridge."
    return why_scheme_is_not_covered(plan)


def why_scheme_is_not_covered(plan: Plan) -> str | None:
    """The reason, if no theorem covers the scheme for any problem."""
    return None if visits_each_row_once(plan) else f"No theorem covers {plan.scheme.label}."


def visits_each_row_once(plan: Plan) -> bool:
    """Whether each epoch is a permutation of the rows. Every theorem needs that."""
    return Theorems.ANY_ORDERS in plan.scheme.theorems


def is_reshuffled(plan: Plan) -> bool:
    """Whether each epoch draws a uniform order that is independent of all others."""
    return Theorems.RESHUFFLED in plan.scheme.theorems
