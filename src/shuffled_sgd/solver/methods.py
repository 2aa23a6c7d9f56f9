"""Which state runs a plan's method on a problem."""

import numpy as np

from shuffled_sgd.definitions.methods import SGD
from shuffled_sgd.errors import InputError
from shuffled_sgd.solver.baselines import WITH_KERNELS
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.state import State
from shuffled_sgd.solver.updates import UpdateIterates


def has_kernel(problem: Problem | FiniteSum, plan: Plan) -> bool:
    """Whether a kernel makes the epochs. Only then can several runs share a pass over the data."""
    return isinstance(problem, Problem) and plan.method.family in WITH_KERNELS


def start_runs(problem: Problem | FiniteSum, plan: Plan, start: np.ndarray, runs: int = 1) -> State:
    """The state of runs of the plan's method, before their first epoch."""
    if plan.average == "steps" and plan.method is not SGD:
        raise InputError(f"only sgd has an average over all steps, and {plan.method.name} has none")
    if isinstance(problem, Problem) and has_kernel(problem, plan):
        return WITH_KERNELS[plan.method.family](problem, plan, start, runs)
    return UpdateIterates(problem, plan, start, runs)
