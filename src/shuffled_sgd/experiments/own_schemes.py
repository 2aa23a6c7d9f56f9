"""Schemes from a user's Python file."""

import inspect
import runpy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from shuffled_sgd.definitions.schemes import Scheme
from shuffled_sgd.definitions.studies import OwnScheme
from shuffled_sgd.errors import InputError
from shuffled_sgd.orders import EpochOrders
from shuffled_sgd.solver.problem import Problem

# What a function may ask for by name, after the epoch. Copies, since it may shuffle them in place.
_ARGUMENTS: dict[str, Callable[[Problem, int, int], Any]] = {
    "n": lambda problem, *_: problem.n,
    "A": lambda problem, *_: problem.matrix.copy(),
    "y": lambda problem, *_: problem.labels.copy(),
    "seed": lambda _, seed, __: seed,
    "rng": lambda _, seed, epoch: np.random.default_rng([epoch, seed]),
}


def load_scheme(record: Scheme, own: OwnScheme, problem: Problem) -> Scheme:
    """The record, with its orders from the user's function."""
    function = runpy.run_path(own.file).get(own.function)
    if not callable(function):
        raise InputError(f"{own.file} defines no function {own.function!r}")
    parameters = list(inspect.signature(function).parameters.values())
    wanted = [p.name for p in parameters[1:] if p.name in _ARGUMENTS or p.default is p.empty]
    if not parameters or parameters[0].name in _ARGUMENTS or not _ARGUMENTS.keys() >= {*wanted}:
        raise InputError(f"{record.name} must take the epoch, then any of {', '.join(_ARGUMENTS)}")

    def order(orders: EpochOrders, epoch: int) -> np.ndarray:
        given = {name: _ARGUMENTS[name](problem, orders.seed, epoch) for name in wanted}
        return orders.checked(lambda k: function(k, **given), epoch)

    return replace(record, order=order)
