"""f(x) = (1/n) Σ ℓ(a_iᵀx, t_i) + (ridge/2)‖x‖², with its arguments checked."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.epoch import epoch, mean_loss
from shuffled_sgd.kernels.rows import Rows
from shuffled_sgd.lazy import lazy
from shuffled_sgd.matrix import Matrix, as_matrix, as_rows, compact_columns, with_intercept
from shuffled_sgd.solver.losses import Loss, loss_named


@dataclass(frozen=True)
class Problem:
    matrix: Matrix
    labels: np.ndarray
    loss: Loss
    ridge: float

    @classmethod
    def of(
        cls, A: Any, y: ArrayLike, loss: str, ridge: float = 0.0, intercept: bool = False
    ) -> Self:
        """The intercept is a last column of ones, which ridge penalises like any other."""
        matrix = with_intercept(A) if intercept else as_matrix(A)
        chosen = loss_named(loss)
        labels = checks.vector("y", y, matrix.shape[0])
        if chosen.classification and not (np.abs(labels) == 1).all():
            classes = np.unique(labels)
            if len(classes) != 2:
                raise InputError(f"{loss} loss needs two classes, but y has {len(classes)}")
            labels = np.where(labels == classes[1], 1.0, -1.0)
        return cls(matrix, labels, chosen, checks.non_negative("ridge", ridge))

    @lazy
    def rows(self) -> Rows:
        return as_rows(self.matrix)

    @lazy
    def at_zero(self) -> float:
        return float(self.loss.value(0.0, self.labels).mean())

    def compacted(self) -> tuple[Self, np.ndarray]:
        """The same problem on the columns in use, and which those are."""
        matrix, columns = compact_columns(self.matrix)
        return replace(self, matrix=matrix), columns

    def objective(self, x: np.ndarray) -> float:
        return float(self.objectives(x)[0])

    def objectives(self, x: np.ndarray) -> np.ndarray:
        """f for each run of an iterate that is laid out as the epoch kernel has it."""
        losses = mean_loss(self.rows, self.labels, self.loss.code, x)
        return losses + self.ridge / 2 * (x * x).sum(axis=0) if self.ridge else losses

    def epoch(self, order: np.ndarray, b: int, steps: np.ndarray, x: np.ndarray) -> None:
        epoch(self.rows, self.labels, self.loss.code, self.ridge, order, b, steps, x)
