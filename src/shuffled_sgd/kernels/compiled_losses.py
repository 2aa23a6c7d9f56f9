"""The losses' formulas, compiled. A kernel selects a loss by its number in `CODES`."""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.losses import LOSSES, Loss
from shuffled_sgd.kernels.exponential import vector_exp
from shuffled_sgd.kernels.jit import inline, kernel

CODES = {name: code for code, name in enumerate(LOSSES)}

Switch = Callable[[int, Any, float], Any]


def _switch(
    field: str, multiclass: bool, otherwise: float | None, exp: Callable[..., Any] = math.exp
) -> Switch:
    """A function of (code, z, t) that calls this field of the loss with that code.

    One kernel then serves every loss. Within the losses' formulas, `exp` replaces `math.exp`.
    """

    def case(code: int, function: Callable[..., Any], rest: Switch) -> Switch:
        return inline(lambda loss, z, t: function(z, t) if loss == code else rest(loss, z, t))

    switch = inline(lambda loss, z, t: otherwise)
    for name, loss in reversed(LOSSES.items()):
        if (loss.labels == "multiclass") == multiclass:
            formula = getattr(loss, field)
            formula = FunctionType(formula.__code__, formula.__globals__ | {"exp": exp})
            switch = case(CODES[name], inline(formula), switch)
    return switch


value = _switch("value", multiclass=False, otherwise=np.nan)
derivative = _switch("derivative", multiclass=False, otherwise=np.nan)
vector_derivative = _switch("derivative", multiclass=False, otherwise=np.nan, exp=vector_exp)
value_of_classes = _switch("value", multiclass=True, otherwise=np.nan)
differentiate_classes = _switch("derivative", multiclass=True, otherwise=None)
conjugate = _switch("conjugate", multiclass=False, otherwise=np.nan)
nearest_dual = _switch("nearest_dual", multiclass=False, otherwise=np.nan)
conjugate_of_classes = _switch("conjugate", multiclass=True, otherwise=np.nan)
nearest_dual_of_classes = _switch("nearest_dual", multiclass=True, otherwise=None)


@kernel
def elementwise(loss: int, differentiate: bool, z: np.ndarray, t: np.ndarray) -> np.ndarray:
    out = np.empty(len(z))
    for i in range(len(z)):
        out[i] = derivative(loss, z[i], t[i]) if differentiate else value(loss, z[i], t[i])
    return out


def values(loss: Loss, z: ArrayLike, t: ArrayLike) -> np.ndarray:
    """A scalar loss, on arrays of predictions and labels."""
    return _evaluate(loss, False, z, t)


def derivatives(loss: Loss, z: ArrayLike, t: ArrayLike) -> np.ndarray:
    return _evaluate(loss, True, z, t)


def _evaluate(loss: Loss, differentiate: bool, z: ArrayLike, t: ArrayLike) -> np.ndarray:
    z, t = np.broadcast_arrays(np.asarray(z, float), np.asarray(t, float))
    return elementwise(CODES[loss.name], differentiate, z.flatten(), t.flatten()).reshape(z.shape)
