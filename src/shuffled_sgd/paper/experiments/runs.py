"""What the experiments with SGD share: the problem of a dataset, and repeated runs on it."""

from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.constants.certificate import ConstantPair
from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.errors import UnfitLabelsError
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.plan import SEEDS_APART, Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Step
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.theory.problem_constants import ProblemConstants


def problem_of(
    dataset: Dataset, loss: str | None = None, positive: str | None = None, **options: Any
) -> Problem:
    """The default loss is squared if the labels have fractions, and otherwise logistic.

    `options` go to `Problem.of`.
    """
    values = _label_values(dataset, positive)
    if loss is None:
        has_fractions = values.dtype.kind == "f" and (values % 1).any()
        loss = "squared" if has_fractions else "logistic"
    if LOSSES[loss].labels == "binary" and len(values) > 2:
        raise UnfitLabelsError(
            f"{loss} loss needs two classes, but its labels have {len(values)} values. Under"
            " `sources`, name the `positive` class, or set `loss: squared` for regression"
        )
    return Problem.of(dataset.matrix, dataset.labels, loss, positive=positive, **options)


def data_for_model(
    dataset: Dataset, loss: str | None = None, positive: str | None = None, **options: Any
) -> Problem:
    """The data that a user's model gets. Here the loss only decides how the labels are coded.

    Two classes become ±1. Of more values, numbers stay as they are, and names become 0, 1, …
    """
    values = _label_values(dataset, positive)
    if loss is None and len(values) > 2:
        loss = "squared" if values.dtype.kind in "fiu" else "softmax"
    return problem_of(dataset, loss, positive, **options)


def _label_values(dataset: Dataset, positive: str | None) -> np.ndarray:
    """The distinct labels. With a `positive` class they do not matter, and none is returned."""
    if dataset.labels is None or positive is not None:
        return np.empty(0)
    return np.unique(dataset.labels)


def gaps(
    problem: Problem | FiniteSum, infimum: float, plan: Plan, step: Step | None
) -> pd.DataFrame:
    """One run, with a row for each epoch. `gap` is f − inf f at the plan's output."""
    run = solve(problem, plan, step, average_objective=plan.average is not None)
    objective = run.objective if run.objective_average is None else run.objective_average
    return pd.DataFrame(
        {
            "run": plan.seed % SEEDS_APART,
            "status": run.status,
            "epoch": range(len(objective)),
            "gradients": run.gradients,
            "output": plan.average or "last",
            "gap": objective - infimum,
        }
    )


def repeated_gaps(
    problem: Problem, infimum: float, plan: Plan, step: Step | None, runs: int
) -> pd.DataFrame:
    """`gaps` for so many runs, each with a seed of its own."""
    frames = (gaps(problem, infimum, each, step) for each in plan.repetitions(runs))
    return pd.concat(frames, ignore_index=True)


def constants_of(
    problem: Problem, per_order: pd.DataFrame | None, runs: int = 1
) -> ProblemConstants:
    """The problem's constants. Given `per_order`, they reuse its samples and draw no new ones.

    `per_order` is the dataset's table of sampled constants, which is for b = 1 and L_i = 1.
    """
    if per_order is None:
        return ProblemConstants(problem, runs)
    means = problem.loss.constant * per_order[["l_hat", "l_max"]].mean()
    pair = ConstantPair(l_hat=means.l_hat, l_tilde=means.l_max)  # for b = 1, L̃ is L_max
    return ProblemConstants(problem, runs, given_means=pair)
