"""What the experiments with SGD share: the problem of a dataset, and repeated runs on it."""

from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import sgd

_SEEDS_APART = 2**20  # more than any number of runs


def problem_of(dataset: Dataset, loss: str | None = None, positive: str | None = None) -> Problem:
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
    return Problem.of(dataset.matrix, labels, loss, positive=positive)


def gaps(
    problem: Problem, infimum: float, runs: int, seed: int, averaged: bool = False, **options: Any
) -> pd.DataFrame:
    """f − inf f for each run and epoch. `options` go to `sgd`; IG is run once."""
    frames = []
    for number in range(1 if options.get("scheme") == "ig" else runs):
        run = sgd(
            problem.matrix,
            problem.labels,
            problem.loss.name,
            seed=seed * _SEEDS_APART + number,
            average_objective=averaged,
            **options,
        )
        curve = run.objective if run.objective_average is None else run.objective_average
        columns = {"run": number, "status": run.status, "epoch": np.arange(len(curve))}
        frames.append(pd.DataFrame(columns | {"gap": curve - infimum}))
    return pd.concat(frames, ignore_index=True)
