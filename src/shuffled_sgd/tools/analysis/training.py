"""A fit as the files that `train` saves, and the rows to hold out."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.messages import Option
from shuffled_sgd.orders import permutation
from shuffled_sgd.tools.fit import Fit
from shuffled_sgd.tools.models.folder import model_record, weights_table
from shuffled_sgd.tools.models.model import Model

_SPLIT = 2**40  # the random order of this number splits the rows; no epoch gets that far


def model_of(fit: Fit, dataset: Dataset) -> Model:
    """The model, for rows that are read as this training set was."""
    problem, weights = fit.problem, fit.weights.reshape(len(fit.weights), -1)
    return Model(problem.loss, problem.coding, fit.preparation, weights, dataset.encoding)


def curve_of(fit: Fit) -> pd.DataFrame:
    table = {"objective": fit.run.objective, "objective_average": fit.run.objective_average}
    if fit.chosen.plan.steered:
        table["step"] = np.r_[np.nan, fit.run.steps]
    return pd.DataFrame(table).reset_index(names="epoch")


def weights_of(fit: Fit, names: tuple[str, ...] | None) -> pd.DataFrame:
    return weights_table(fit.preparation, fit.problem.coding, fit.last, fit.average, names)


def record_of(fit: Fit) -> dict[str, Any]:
    """The keys of run.json that say how the weights were made, and how to use them."""
    problem, plan, run, bound = fit.problem, fit.chosen.plan, fit.run, fit.chosen.bound
    return {
        **model_record(fit.preparation, problem.coding, weights_of(fit, None)),
        "scale": problem.preparation.scale,
        "scaling": problem.preparation.description,
        "intercept": fit.preparation.intercept,
        "ridge": problem.ridge,
        "epochs": plan.epochs,
        "tol": plan.tol,
        "step": None if plan.steered else fit.chosen.step,
        "status": run.status,
        "epochs_run": len(run.steps),
        "average": plan.average or "epochs",
        "model": "weight_average" if plan.average else "weight",
        "loss_bound": bound and bound.bound,
        "bound_statement": bound and bound.statement,
        "gap": fit.gap if problem.ridge else run.gap,
        "lower_bound": run.lower_bound,
        "radius": None if run.radius == np.inf else run.radius,  # JSON has no infinity
    }


def balanced_weights(coding: Coding, labels: np.ndarray) -> np.ndarray:
    """The weights that give every class the same total. Their mean is 1."""
    if not coding.classes:
        raise InputError(Option("class_weight"), " needs classes: choose a loss such as logistic")
    _, classes, counts = np.unique(coding.encode(labels), return_inverse=True, return_counts=True)
    return len(labels) / (len(counts) * counts[classes])


def hold_out(dataset: Dataset, share: float, seed: int, classes: bool) -> tuple[Dataset, Dataset]:
    """The training rows and a random share for testing, each in the file's order."""
    if (labels := dataset.labels) is None:
        raise InputError("the data has no labels: name a target")
    n = len(labels)
    shuffled = permutation(n, seed, _SPLIT)
    if classes:  # one row of each stays for training
        shuffled = np.delete(shuffled, np.unique(labels[shuffled], return_index=True)[1])
    count = round(share * n) if 0 < share < 1 else 0
    if not 0 < count <= min(len(shuffled), n - 1):
        raise InputError(
            Option("holdout", share), f" of {n} rows leaves too few for training or for testing"
        )
    held = np.zeros(n, bool)
    held[shuffled[:count]] = True
    return _rows(dataset, np.flatnonzero(~held)), _rows(dataset, np.flatnonzero(held))


def _rows(dataset: Dataset, chosen: np.ndarray) -> Dataset:
    matrix = take_rows(dataset.matrix, chosen)
    return replace(dataset, matrix=matrix, labels=np.asarray(dataset.labels)[chosen])
