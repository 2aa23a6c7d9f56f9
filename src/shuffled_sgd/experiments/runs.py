"""What the experiments with SGD share: the problem of a dataset, and repeated runs on it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Step
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.theory.evidence import Evidence
from shuffled_sgd.theory.problem_constants import Pair, ProblemConstants

_SEEDS_APART = 2**20  # more than any number of runs


def problem_of(
    dataset: Dataset, loss: str | None = None, positive: str | None = None, **options: Any
) -> Problem:
    """Without a loss: squared for labels with fractions, logistic for classes."""
    labels = dataset.labels
    if loss is None:
        numbers = labels is not None and labels.dtype.kind == "f" and positive is None
        classes = np.unique(np.asarray(labels)) if numbers else np.empty(0)
        loss = "squared" if (classes % 1).any() else "logistic"
        if loss == "logistic" and len(classes) > 2:
            raise InputError(
                f"its labels are {len(classes)} whole numbers: under `sources`, set `loss: squared`"
                " for regression, or name the `positive` class"
            )
    return Problem.of(dataset.matrix, labels, loss, positive=positive, **options)


def repeats(plan: Plan, runs: int) -> list[Plan]:
    """The plan with each run's seed. A scheme that draws nothing is run once."""
    numbers = range(runs if plan.scheme.seeded else 1)
    return [replace(plan, seed=plan.seed * _SEEDS_APART + number) for number in numbers]


def gaps(problem: Problem, infimum: float, plan: Plan, step: Step | None) -> pd.DataFrame:
    """f − inf f at the plan's output, for each epoch of one run."""
    run = solve(problem, plan, step, average_objective=plan.average is not None)
    curve = run.objective if run.objective_average is None else run.objective_average
    columns = {"run": plan.seed % _SEEDS_APART, "status": run.status, "epoch": range(len(curve))}
    return pd.DataFrame(columns | {"output": plan.average or "last", "gap": curve - infimum})


def repeated_gaps(
    problem: Problem, infimum: float, plan: Plan, step: Step | None, runs: int
) -> pd.DataFrame:
    frames = (gaps(problem, infimum, each, step) for each in repeats(plan, runs))
    return pd.concat(frames, ignore_index=True)


def evidence_for(
    constants: ProblemConstants, plan: Plan, per_order: pd.DataFrame | None
) -> Evidence:
    """`per_order` has the dataset's own sampled constants, which are for b = 1 and L_i = 1."""
    evidence = Evidence(constants, plan)
    if per_order is not None:
        means = constants.problem.loss.constant * per_order[["l_hat", "l_max"]].mean()
        evidence.sampled = Pair(*means)
    return evidence
