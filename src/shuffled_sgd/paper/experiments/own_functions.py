"""Schemes and methods from a user's Python file."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shuffled_sgd.definitions.schemes import Scheme
from shuffled_sgd.definitions.studies import OwnFunction
from shuffled_sgd.errors import InputError
from shuffled_sgd.orders import EpochOrders
from shuffled_sgd.solver.plan import Method
from shuffled_sgd.solver.problem import Problem

# What a scheme may ask for by name, after the epoch. Copies, since it may shuffle them in place.
_SCHEME_ARGUMENTS: dict[str, Callable[[Problem, int, int], Any]] = {
    "n": lambda problem, *_: problem.n,
    "A": lambda problem, *_: problem.matrix.copy(),
    "y": lambda problem, *_: problem.labels.copy(),
    "seed": lambda _, seed, __: seed,
    "rng": lambda _, seed, epoch: np.random.default_rng([epoch, seed]),
}
_METHOD_ARGUMENTS = ("state", "n", "epoch", "batch_size")


def load_scheme(record: Scheme, own: OwnFunction, problem: Problem) -> Scheme:
    """The record, with its orders from the user's function."""
    function, wanted = _load(own, ["the epoch"], _SCHEME_ARGUMENTS)

    def order(orders: EpochOrders, epoch: int) -> np.ndarray:
        given = {name: _SCHEME_ARGUMENTS[name](problem, orders.seed, epoch) for name in wanted}
        with _naming(own):
            return orders.checked(lambda k: function(k, **given), epoch)

    return replace(record, order=order)


def load_method(own: OwnFunction) -> Method:
    function, wanted = _load(own, ["x", "order", "step", "gradient"], _METHOD_ARGUMENTS)

    def epoch(x: np.ndarray, *arguments: Any, **named: Any) -> np.ndarray:
        with _naming(own):
            try:
                end = function(x, *arguments, **{name: named[name] for name in wanted})
            except OverflowError:  # Python's own arithmetic raises where NumPy's gives infinity
                return np.full_like(x, np.inf)
            if np.shape(end) != x.shape or np.asarray(end).dtype.kind not in "fiu":
                found = f"shape {np.shape(end)}" if np.ndim(end) else repr(end)
                raise InputError(f"it must return the new x, of shape {x.shape}, not {found}")
        return np.asarray(end)

    return epoch


def _load(
    own: OwnFunction, first: Sequence[str], optional: Collection[str]
) -> tuple[Callable[..., Any], list[str]]:
    """The function, and which of the optional arguments it asks for."""
    sys.path.insert(0, str(Path(own.file).absolute().parent))  # for the modules beside it
    sys.dont_write_bytecode = True  # which Python would trust after an edit within the second
    with _naming(own):
        function = runpy.run_path(own.file).get(own.function)
    if not callable(function):
        raise InputError(f"{own.file} defines no function {own.function!r}")
    parameters = list(inspect.signature(function).parameters.values())
    leading, rest = parameters[: len(first)], parameters[len(first) :]
    wanted = [p.name for p in rest if p.name in optional or p.default is p.empty]
    misplaced = len(leading) < len(first) or any(p.name in optional for p in leading)
    if misplaced or not {*optional} >= {*wanted}:
        raise InputError(f"{own} must take {', '.join(first)}, then any of {', '.join(optional)}")
    return function, wanted


@contextmanager
def _naming(own: OwnFunction) -> Iterator[None]:
    """Turn a fault of the user's code into a message. Its traceback goes to the job's log."""
    try:
        yield
    except Exception as error:
        print(traceback.format_exc())
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" in line {frame.lineno}" for frame in frames if frame.filename == own.file]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{own} failed{''.join(lines[-1:])}: {kind}{error}") from None
