"""The theorems' caps beside the step at which runs diverge, by batch size. Beyond the paper."""

from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.store import load
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver.divergence import measure_divergence
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import tune
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step

_SCHEMES = ("rr", "iid")
# The step rule behind each column of caps.
_CAPS = {"cap_prior": "prior", "cap_paper": "sampled", "cap_triangle": "triangle"}
_SWEEP = np.geomspace(1e-4, 1, 48)  # as shares of the divergence step
_SWEEP_RUNS = 3


def run_stability(
    path: Path, *, positive: str | None, rows: int | None, epochs: int, permutations: int, seed: int
) -> pd.DataFrame:
    """`steps_by_batch_size` of a stored dataset with squared loss, or of so many random `rows`."""
    dataset = load(path)
    matrix, labels, n = dataset.matrix, dataset.labels, dataset.shape[0]
    if labels is not None and labels.dtype.kind == "U" and positive is None:
        labels = None  # words have no squared loss, and only the best step needs labels
    if rows is not None and rows < n:
        chosen = np.sort(permutation(n, seed, 0)[:rows])
        matrix, labels = matrix[chosen], None if labels is None else labels[chosen]
    problem = Problem.of(
        matrix, labels, "squared", positive=positive, needs_labels=labels is not None
    )
    table = steps_by_batch_size(problem, epochs=epochs, permutations=permutations, seed=seed)
    return table.assign(n_dataset=n)


def steps_by_batch_size(
    problem: Problem, *, epochs: int, permutations: int, seed: int
) -> pd.DataFrame:
    """A row for each batch size and scheme.

    `l_tilde` and the caps are those of random reshuffling in every row, since no theorem covers
    sampling with replacement. They take means over so many `permutations`.
    """
    constants = ProblemConstants(problem, permutations, permutations=permutations)
    rows = []
    for b in _batch_sizes(problem.n):
        reshuffling = Plan.of(problem.n, epochs, "rr", b, seed)
        theory = {"l_tilde": constants.sample_means(reshuffling).l_tilde}
        for column, rule in _CAPS.items():
            theory[column] = choose_step(problem, reshuffling, rule, constants).step
        for scheme in _SCHEMES:
            divergence = measure_divergence(problem, scheme, b, seed)
            best = _best_step(problem, Plan.of(problem.n, epochs, scheme, b, seed), divergence)
            case = {"scheme": scheme, "batch_size": b}
            rows.append(case | {"divergence_step": divergence, "step_best": best} | theory)
    return pd.DataFrame(rows).assign(
        n=problem.n, epochs=epochs, runs=_SWEEP_RUNS, permutations=permutations, seed=seed
    )


def _batch_sizes(n: int) -> list[int]:
    """From 1 to n: those that cut an epoch into …, 4, 2 and 1 batches of nearly equal size.

    Powers of two would not do. A much shorter last batch takes a shorter step, and so raises
    the divergence step.
    """
    sizes = [n]
    while sizes[-1] > 1:
        sizes.append(ceil(sizes[-1] / 2))
    return sizes[::-1]


def _best_step(problem: Problem, plan: Plan, divergence: float) -> float:
    """The step whose runs end with the lowest mean loss. NaN without labels, or if all are zero."""
    if not problem.labels.any():
        return np.nan
    return tune(problem, plan, divergence * _SWEEP, runs=_SWEEP_RUNS).step
