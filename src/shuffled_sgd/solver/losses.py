"""The losses, each with the constant that the theorems need."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels import losses as compiled


@dataclass(frozen=True)
class Loss:
    name: str
    code: int  # its number in the kernels
    constant: float  # L if it is smooth, otherwise the Lipschitz constant G
    smooth: bool
    classification: bool  # its labels are ±1

    def value(self, z: ArrayLike, t: ArrayLike) -> np.ndarray:
        return self._evaluate(False, z, t)

    def derivative(self, z: ArrayLike, t: ArrayLike) -> np.ndarray:
        return self._evaluate(True, z, t)

    def _evaluate(self, differentiate: bool, z: ArrayLike, t: ArrayLike) -> np.ndarray:
        z, t = np.broadcast_arrays(np.asarray(z, float), np.asarray(t, float))
        flat = compiled.evaluate(self.code, differentiate, z.flatten(), t.flatten())
        return flat.reshape(z.shape)


LOSSES = {
    loss.name: loss
    for loss in (
        Loss("squared", compiled.SQUARED, 1.0, smooth=True, classification=False),
        Loss("logistic", compiled.LOGISTIC, 0.25, smooth=True, classification=True),
        Loss("huber", compiled.HUBER, 1.0, smooth=True, classification=False),
        Loss("squared_hinge", compiled.SQUARED_HINGE, 2.0, smooth=True, classification=True),
        Loss("hinge", compiled.HINGE, 1.0, smooth=False, classification=True),
        Loss("absolute", compiled.ABSOLUTE, 1.0, smooth=False, classification=False),
    )
}


def loss_named(name: str) -> Loss:
    if not isinstance(name, str) or name not in LOSSES:
        raise InputError(f"loss must be one of {', '.join(LOSSES)}, not {name!r}")
    return LOSSES[name]
