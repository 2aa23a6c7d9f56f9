"""A fit as the files that `train` saves."""

from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.features import Encoded
from shuffled_sgd.tools.fit import Fit
from shuffled_sgd.tools.models.folder import weights_table
from shuffled_sgd.tools.models.model import Model


def model_of(fit: Fit, dataset: Encoded) -> Model:
    """The model, for rows that are read as this training set was."""
    problem, weights = fit.problem, fit.weights.reshape(len(fit.weights), -1)
    return Model(problem.loss, problem.coding, fit.preparation, weights, dataset.schema)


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
