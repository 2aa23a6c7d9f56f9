"""A scalar loss and its derivative, on arrays."""

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.kernels.compiled_losses import CODES, elementwise


def values(loss: Loss, z: ArrayLike, t: ArrayLike) -> np.ndarray:
    return _evaluate(loss, False, z, t)


def derivatives(loss: Loss, z: ArrayLike, t: ArrayLike) -> np.ndarray:
    return _evaluate(loss, True, z, t)


def _evaluate(loss: Loss, differentiate: bool, z: ArrayLike, t: ArrayLike) -> np.ndarray:
    z, t = np.broadcast_arrays(np.asarray(z, float), np.asarray(t, float))
    return elementwise(CODES[loss.name], differentiate, z.flatten(), t.flatten()).reshape(z.shape)
