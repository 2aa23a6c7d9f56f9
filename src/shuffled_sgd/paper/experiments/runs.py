"""What the experiments with SGD share: the problem of a dataset, and repeated runs on it."""

from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.errors import UnfitLabelsError
from shuffled_sgd.solver.plan import SEEDS_APART, Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Step
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.theory.problem_constants import ConstantPair, ProblemConstants


def problem_of(
    dataset: Dataset, loss: str | None = None, positive: str | None = None, **options: Any
) -> Problem:
    """Without a loss: squared for labels with fractions, logistic for classes."""
    labels = dataset.labels
    classes = np.unique(labels) if labels is not None and positive is None else np.empty(0)
    loss = loss or ("squared" if classes.dtype.kind == "f" and (classes % 1).any() else "logistic")
    if LOSSES[loss].labels == "binary" and len(classes) > 2:
        raise UnfitLabelsError(
            f"{loss} loss needs two classes, but its labels have {len(classes)} values. Under"
            " `sources`, name the `positive` class, or set `loss: squared` for regression"
        )
    return Problem.of(dataset.matrix, labels, loss, positive=positive, **options)


def gaps(problem: Problem, infimum: float, plan: Plan, step: Step | None) -> pd.DataFrame:
    """f − inf f at the plan's output, for each epoch of one run."""
    run = solve(problem, plan, step, average_objective=plan.average is not None)
    curve = run.objective if run.objective_average is None else run.objective_average
    columns = {"run": plan.seed % SEEDS_APART, "status": run.status, "epoch": range(len(curve))}
    return pd.DataFrame(
        columns | {"output": plan.average or "last", "gap": curve - infimum}
    ).assign(gradients=run.gradients)


def repeated_gaps(
    problem: Problem, infimum: float, plan: Plan, step: Step | None, runs: int
) -> pd.DataFrame:
    frames = (gaps(problem, infimum, each, step) for each in plan.repetitions(runs))
    return pd.concat(frames, ignore_index=True)


def constants_of(
    problem: Problem, per_order: pd.DataFrame | None, runs: int = 1
) -> ProblemConstants:
    """`per_order` has the dataset's own sampled constants, which are for b = 1 and L_i = 1."""
    if per_order is None:
        return ProblemConstants(problem, runs)
    means = problem.loss.constant * per_order[["l_hat", "l_max"]].mean()
    return ProblemConstants(problem, runs, given_means=ConstantPair(*means))
