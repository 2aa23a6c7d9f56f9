"""A model from a user's data: the run at a named or given step, and the rows to hold out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.scratch import blank, row_blocks
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import ChosenStep, choose_step
from shuffled_sgd.tools.models.folder import model_record, weights_table
from shuffled_sgd.tools.models.model import Model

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

    def model(self, dataset: Dataset) -> Model:
        """The model, for rows that are read as this training set was."""
        problem, x = self.problem, self.run.x_average if self.average else self.run.x
        weights = x.reshape(len(x), -1)
        return Model(problem.loss, problem.coding, problem.preparation, weights, dataset.encoding)

    def curve(self) -> pd.DataFrame:
        table = {"objective": self.run.objective, "objective_average": self.run.objective_average}
        if self.chosen.plan.steered:
            table["step"] = np.r_[np.nan, self.run.steps]
        return pd.DataFrame(table).reset_index(names="epoch")

    def weights(self, names: tuple[str, ...] | None) -> pd.DataFrame:
        problem, run = self.problem, self.run
        return weights_table(problem.preparation, problem.coding, run.x, run.x_average, names)

    def record(self) -> dict[str, Any]:
        """The keys of run.json that say how the weights were made, and how to use them."""
        problem, run, bound = self.problem, self.run, self.chosen.bound
        return {
            "step": None if self.chosen.plan.steered else self.chosen.step,
            "status": run.status,
            "epochs_run": len(run.steps),
            "average": self.average or "epochs",
            "model": "weight_average" if self.average else "weight",
            "loss_bound": bound and bound.bound,
            "bound_statement": bound and bound.statement,
            "gap": run.gap,
            "lower_bound": run.lower_bound,
            "radius": None if run.radius == np.inf else run.radius,  # JSON has no infinity
            **model_record(problem.preparation, problem.coding, self.weights(None)),
        }


def with_balanced_classes(problem: Problem) -> Problem:
    """The problem in which every class has the same total weight. The weights' mean is 1."""
    if not problem.coding.classes:
        raise InputError("--class-weight needs classes: choose a loss such as logistic")
    _, classes, counts = np.unique(problem.labels, return_inverse=True, return_counts=True)
    return replace(problem, weights=problem.n / (len(counts) * counts[classes]))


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
