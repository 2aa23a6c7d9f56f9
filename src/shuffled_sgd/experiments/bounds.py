"""The theorems' bounds beside the gaps of real runs. Beyond the paper."""

from itertools import product

import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.experiments.runs import gaps
from shuffled_sgd.solver.optimum import optimum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.complexity import complexities
from shuffled_sgd.theory.guarantee import guarantee_for
from shuffled_sgd.theory.problem_constants import ProblemConstants

_RESULTS = ("prior", "theorem1", "theorem2", "theorem6", "theorem3", "gradient_descent")


def bound_against_gap(
    problem: Problem, batch_size: int, epochs: int, runs: int, seed: int
) -> pd.DataFrame:
    """The proved bound, and the gap of the averaged iterate, for b = 1 and for `batch_size`."""
    solution, frames = optimum(problem), []
    for b, scheme in product(sorted({1, min(batch_size, len(problem.labels))}), ("rr", "so", "ig")):
        promise = guarantee_for(
            ProblemConstants(problem), solution, Plan.of(problem.n, epochs, scheme, b)
        )
        if promise.bound is None:
            raise InputError(f"no bound for {problem.loss.name} loss. {promise.statement}")
        options = {"step": promise.steps, "epochs": epochs, "scheme": scheme, "batch_size": b}
        frame = gaps(problem, solution.value, runs, seed, averaged=True, **options)
        frame = frame[frame.epoch > 0]
        bound = promise.bound[frame.epoch - 1]
        frames.append(frame.assign(batch_size=b, scheme=scheme, bound=bound))
    return pd.concat(frames).assign(loss=problem.loss.name)


def complexity_row(problem: Problem, epsilon: float) -> pd.DataFrame:
    """A row of Table 1, empty under the results that do not apply to the loss."""
    counts = complexities(problem.matrix, problem.labels, problem.loss.name, epsilon)
    row = {"loss": problem.loss.name, "epsilon": epsilon} | dict.fromkeys(_RESULTS) | counts
    return pd.DataFrame([row])
