"""The ridge's part of the training loss, as a function of the weights in the user's units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.tools.fitting.ridge import Ridge


@dataclass(frozen=True, eq=False)
class Penalty:
    """(ridge/2)·(‖x‖² + ‖extra·x‖²), where x holds the weights of the scaled columns.

    With an intercept, x ends in the prediction for the row `centre`, minus `constant`.
    """

    ridge: float
    columns: np.ndarray  # those that `divisor`, `centre` and `extra` are about
    divisor: np.ndarray
    centre: np.ndarray
    constant: np.ndarray | None  # None without an intercept
    extra: np.ndarray  # a row √(s_j/cap − 1)·v_j for each direction above the spectrum's cap

    @classmethod
    def of(cls, preparation: Preparation, constant: np.ndarray | None, ridge: Ridge) -> Self:
        centre, extra = preparation.offset, np.empty((0, len(preparation.columns)))
        if cap := ridge.cap:
            centre = centre + preparation.divisor * cap.mean
            extra = (cap.directions * np.sqrt(cap.factors**-2 - 1)).T
        features = preparation.columns < preparation.width
        return cls(
            ridge=ridge.value,
            columns=preparation.columns[features],
            divisor=preparation.divisor[features],
            centre=centre[features],
            constant=constant,
            extra=extra,
        )

    def at(self, weights: np.ndarray, intercepts: np.ndarray) -> float:
        """`weights` has a row for each of the user's columns, and a column for each output."""
        used = weights[self.columns]
        x = self.divisor[:, None] * used
        if self.constant is not None:
            x = np.vstack([x, intercepts + self.centre @ used - self.constant])
        unused = np.delete(weights, self.columns, axis=0)  # of sparse columns without an entry
        squares = np.sum(x**2) + np.sum(unused**2) + np.sum((self.extra @ x) ** 2)
        return float(self.ridge / 2 * squares)
