"""The methods: how an epoch turns gradients into a new x. docs/methods.md states the updates.

Each update is written as a user would write it, and runs in this form on any finite sum.
For linear predictors, `solver/baselines.py` computes the same with kernels.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from math import nan
from typing import Any

from shuffled_sgd.definitions.choices import named
from shuffled_sgd.errors import InputError

Array = Any  # NumPy's, which this module may not import
Gradient = Callable[[Any, Array], Array]  # the mean gradient of some rows at x, with ridge

# An update takes x, order, step and gradient, and then any of these by name.
OPTIONAL_ARGUMENTS = ("state", "n", "epoch", "batch_size", "ridge")


@dataclass(frozen=True)
class Method:
    name: str  # a word in capitals stands for a number, which `method_named` fills in
    label: str
    update: Callable[..., Array]  # makes one epoch, and returns the new x
    passes: int | None  # an epoch takes this many times n gradients; None if only a run can tell
    beta: float | None = None  # the number in its name, which its update gets by name
    # For a user's update: turns an error inside it into a message that names the function.
    naming_faults: Callable[[], AbstractContextManager[None]] = nullcontext

    @property
    def users_own(self) -> bool:
        return self.passes is None

    @property
    def family(self) -> str:
        """The name without its number."""
        return self.name if self.beta is None else self.name.partition(":")[0]


def _batches(order: Array, batch_size: int) -> Iterator[tuple[Array, float]]:
    """The rows of each batch, and its weight: 1, or less for a short last batch."""
    for first in range(0, len(order), batch_size):
        rows = order[first : first + batch_size]
        yield rows, len(rows) / batch_size


def _sgd(x: Array, order: Array, step: float, gradient: Gradient, batch_size: int) -> Array:
    for rows, weight in _batches(order, batch_size):
        x = x - step * weight * gradient(rows, x)
    return x


def _momentum(
    x: Array,
    order: Array,
    step: float,
    gradient: Gradient,
    batch_size: int,
    state: dict[str, Array],
    beta: float,
) -> Array:
    """Polyak's heavy ball, in the form of `torch.optim.SGD`."""
    for rows, weight in _batches(order, batch_size):
        state["velocity"] = beta * state.get("velocity", 0.0) + weight * gradient(rows, x)
        x = x - step * state["velocity"]
    return x


def nasg_factor(epoch: int) -> float:
    """The share of the previous epoch's move by which NASG extrapolates before this epoch.

    The paper's γ_t = (t − 1)/(t + 2) follows its epoch t, counted from 1. Ours count from 0.
    """
    return max(epoch - 1, 0) / (epoch + 2)


def _nasg(
    x: Array,
    order: Array,
    step: float,
    gradient: Gradient,
    batch_size: int,
    state: dict[str, Array],
    epoch: int,
) -> Array:
    """Tran, Scheinberg and Nguyen (2022): Nesterov's extrapolation between epochs of SGD."""
    extrapolated = x + nasg_factor(epoch) * (x - state.get("previous", x))
    state["previous"] = x
    return _sgd(extrapolated, order, step, gradient, batch_size)


def _svrg(
    x: Array, order: Array, step: float, gradient: Gradient, batch_size: int, n: int
) -> Array:
    """Johnson and Zhang (2013), with the start of each epoch as the anchor."""
    anchor = x
    full_gradient = gradient(range(n), anchor)  # not of `order`, which may repeat rows
    for rows, weight in _batches(order, batch_size):
        x = x - step * weight * (gradient(rows, x) - gradient(rows, anchor) + full_gradient)
    return x


def _saga(
    x: Array,
    order: Array,
    step: float,
    gradient: Gradient,
    batch_size: int,
    state: dict[str, Any],
    n: int,
    ridge: float,
) -> Array:
    """Defazio, Bach and Lacoste-Julien (2014). The table starts at zero, and leaves out ridge."""
    table = state.setdefault("table", [0.0] * n)
    mean = sum(table) / n
    for rows, weight in _batches(order, batch_size):
        fresh = [gradient([i], x) - ridge * x for i in rows]
        change = sum(fresh) - sum(table[i] for i in rows)
        x = x - step * weight * (change / len(rows) + mean + ridge * x)
        for i, row_gradient in zip(rows, fresh, strict=True):
            mean = mean + (row_gradient - table[i]) / n
            table[i] = row_gradient
    return x


SGD = Method("sgd", "SGD", _sgd, passes=1)
SAGA = Method("saga", "SAGA", _saga, passes=1)
_MOMENTUM = Method("momentum:BETA", "momentum BETA", _momentum, passes=1)
_RECORDS = (
    SGD,
    _MOMENTUM,
    Method("nasg", "NASG", _nasg, passes=1),
    Method("svrg", "SVRG", _svrg, passes=3),
    SAGA,
)
METHODS = {method.name: method for method in _RECORDS}


def method_named(name: object) -> Method:
    """The record for a name such as "svrg" or "momentum:0.9"."""
    family, _, number = str(name).partition(":")
    if family != "momentum":
        return named("method", name, METHODS)
    try:
        beta = float(number)
    except ValueError:
        beta = nan
    if not 0 <= beta < 1:
        raise InputError(
            f"the method {name!r} must be written like momentum:0.9,"
            " with a number that is at least 0 and below 1"
        )
    written = str(beta).removesuffix(".0")
    return replace(_MOMENTUM, name=f"momentum:{written}", label=f"momentum {written}", beta=beta)


def users_method(name: str, label: str) -> Method:
    """The record of a function in a user's file. Its update comes with the job that loads it."""
    return Method(name, label, lambda *_: None, passes=None)
