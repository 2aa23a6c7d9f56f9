"""A model from a user's data: the run at a named or given step, and its held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import as_labels
from shuffled_sgd.inputs.scratch import blank, row_blocks
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import ChosenStep, choose_step

_SPLIT = 2**40  # the random order of this number splits the rows; no epoch gets that far


@dataclass(frozen=True)
class Trained:
    problem: Problem
    chosen: ChosenStep
    run: Run

    @property
    def average(self) -> str | None:
        """The average that is the model, or None for the last iterate."""
        return self.chosen.plan.average

    @property
    def model(self) -> np.ndarray:
        return self.run.x_average if self.average else self.run.x

    def curve(self) -> pd.DataFrame:
        table = {"objective": self.run.objective, "objective_average": self.run.objective_average}
        return pd.DataFrame(table).reset_index(names="epoch")

    def weights(self, names: tuple[str, ...] | None) -> pd.DataFrame:
        """Features count from 1, and an intercept is number 0. Each class has rows of its own."""
        preparation, outputs = self.problem.preparation, self.problem.outputs
        features = np.repeat((preparation.columns + 1) % (preparation.width + 1), outputs)
        table = {
            "feature": features,
            "weight": self.run.x.ravel(),
            "weight_average": self.run.x_average.ravel(),
            "offset": np.repeat(preparation.offset, outputs),
            "divisor": np.repeat(preparation.divisor, outputs),
        }
        if names:
            table["name"] = np.array(["intercept", *names])[features]
        if outputs > 1:
            coding = self.problem.coding
            classes = coding.classes if coding.positive is None else ("others", coding.positive)
            table["class"] = np.resize(classes, len(features))
        return pd.DataFrame(table).sort_values("feature", kind="stable")

    def record(self) -> dict[str, Any]:
        """The keys of run.json that say how the weights were made, and how to use them."""
        coding, bound = self.problem.coding, self.chosen.bound
        return {
            "step": self.chosen.step,
            "status": self.run.status,
            "average": self.average or "epochs",
            "model": "weight_average" if self.average else "weight",
            "loss_bound": bound and bound.bound,
            "bound_statement": bound and bound.statement,
            "classes": coding.classes or None,
            "positive": coding.positive,
            "scaling": self.problem.preparation.description,
        }


def train(
    problem: Problem, plan: Plan, step: str | float, permutations: int, threads: int
) -> Trained:
    constants = ProblemConstants(
        problem, permutations, permutations=permutations, threads=threads, progress=True
    )
    chosen = choose_step(problem, plan, step, constants)
    run = solve(problem, chosen.plan, chosen.step, average_objective=True, progress=True)
    return Trained(problem, chosen, run)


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
            f"--holdout {share:g} of {n} rows leaves too few for training or for testing"
        )
    held = np.zeros(n, bool)
    held[shuffled[:count]] = True
    return _rows(dataset, np.flatnonzero(~held)), _rows(dataset, np.flatnonzero(held))


def _rows(dataset: Dataset, chosen: np.ndarray) -> Dataset:
    source: Any = dataset.matrix
    if sparse.issparse(source):
        matrix = source[chosen]
    else:
        matrix = blank((len(chosen), source.shape[1]), source.dtype, source)
        for block in row_blocks(matrix):
            matrix[block] = source[chosen[block]]
    return replace(dataset, matrix=matrix, labels=np.asarray(dataset.labels)[chosen])


def scorer(problem: Problem, rows: Dataset) -> Callable[[np.ndarray], dict[str, float]]:
    """From a model to its mean loss on other rows, without ridge, and its accuracy for classes."""
    n = rows.shape[0]
    if rows.labels is None:
        raise InputError("the test rows have no labels")
    labels = problem.coding.encode(as_labels(rows.labels, n))

    def score(model: np.ndarray) -> dict[str, float]:
        z = problem.preparation.predict(rows.matrix, model).reshape(n, -1)
        # The loss of z is the objective of a problem with z for its matrix, at the identity.
        on_z = replace(problem, matrix=np.ascontiguousarray(z), labels=labels, ridge=0.0)
        scores = {"rows": n, "loss": on_z.objective(np.eye(problem.outputs).reshape(on_z.shape))}
        if problem.coding.classes:
            predicted = z.argmax(axis=1) if problem.outputs > 1 else np.where(z[:, 0] > 0, 1, -1)
            scores["accuracy"] = float(np.mean(predicted == labels))
        return scores

    return score
