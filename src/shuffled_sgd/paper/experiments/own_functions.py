"""Schemes, methods and problems from a user's Python file."""

import inspect
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from shuffled_sgd.definitions.methods import OPTIONAL_ARGUMENTS, Method, users_method
from shuffled_sgd.definitions.schemes import Scheme
from shuffled_sgd.definitions.studies import OwnFunction
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.kernels.own_methods import BudgetSpent
from shuffled_sgd.orders import EpochOrders
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.problem import Problem

_SCHEME_ARGUMENTS = ("n", "A", "y", "seed", "rng")  # which it may ask for, after the epoch


def load_scheme(record: Scheme, own: OwnFunction, problem: Problem) -> Scheme:
    """The record, with its orders from the user's function."""
    function, wanted = _load(own, ["the epoch"], _SCHEME_ARGUMENTS)

    def order(orders: EpochOrders, epoch: int) -> np.ndarray:
        makers: dict[str, Callable[[], Any]] = {
            "n": lambda: problem.n,
            "A": problem.matrix.copy,  # copies, since the function may shuffle them in place
            "y": problem.labels.copy,
            "seed": lambda: orders.seed,
            "rng": lambda: np.random.default_rng([epoch, orders.seed]),
        }
        arguments = {name: makers[name]() for name in wanted}
        with _naming_faults(own):
            return orders.checked(partial(function, **arguments), epoch)

    return replace(record, order=order)


def load_method(own: OwnFunction) -> Method:
    """The record of the user's method. A compiled one is compiled anew for each call of this."""
    function: Any
    function, _ = _load(own, ["x", "order", "step", "gradient"], OPTIONAL_ARGUMENTS)
    if is_jitted(
        function
    ):  # drop `cache=True`: numba cannot store a function that takes `gradient`
        function = numba.jit(locals=function.locals, **function.targetoptions)(function.py_func)
    record = users_method(name=str(own), label=own.function)
    return replace(record, update=function, naming_faults=partial(_naming_faults, own))


def load_problem(own: OwnFunction, data: Problem, seed: int) -> FiniteSum:
    """The finite sum that the user's function builds from the data, with the data's ridge."""
    build, _ = _load(own, ["A", "y", "rng"], ())
    with _naming_faults(own):
        built = build(data.matrix.copy(), data.labels.copy(), np.random.default_rng(seed))
        is_triple = isinstance(built, tuple | list) and len(built) == 3
        if not (is_triple and callable(built[1]) and callable(built[2])):
            raise InputError("it must return x0, gradient(rows, x) and objective(x)")
        x0, gradient, objective = built
        start = checks.vector("x0", x0, *checks.array("x0", x0).shape)
        if not start.ndim or not start.size:
            raise InputError(f"x0 must be an array of weights, not {x0!r}")
    problem = FiniteSum(
        n=data.n,
        start=start,
        loss_gradient=partial(_checked_gradient, own, gradient),
        loss_value=partial(_checked_objective, own, objective),
        ridge=data.ridge,
    )
    if not np.isfinite(problem.objective(start)):
        raise InputError(f"{own} gives an objective that is not finite at x0")
    return problem


def _checked_gradient(
    own: OwnFunction, gradient: Callable[..., Any], rows: np.ndarray, x: np.ndarray
) -> np.ndarray:
    with _naming_faults(own):
        try:
            found = gradient(rows, x.copy())
        except OverflowError:  # Python's own arithmetic raises where NumPy's gives infinity
            return np.full_like(x, np.inf)
        if np.shape(found) != x.shape:
            raise InputError(f"its gradient must have x0's shape {x.shape}, not {np.shape(found)}")
        return np.asarray(found).astype(np.float64)  # a copy, since it may reuse its array


def _checked_objective(own: OwnFunction, objective: Callable[..., Any], x: np.ndarray) -> float:
    with _naming_faults(own):
        try:
            found = objective(x.copy())
        except OverflowError:
            return np.inf
        if found is None or np.ndim(found):
            kind = f"shape {np.shape(found)}" if np.ndim(found) else "None"
            raise InputError(f"its objective must return one number, not {kind}")
        return float(found)


def _load(
    own: OwnFunction, first: Sequence[str], optional: Collection[str]
) -> tuple[Callable[..., Any], list[str]]:
    """The function, and which of the optional arguments it asks for."""
    sys.path.insert(0, str(Path(own.file).absolute().parent))  # for the modules beside it
    sys.dont_write_bytecode = True  # which Python would trust after an edit within the second
    with _naming_faults(own):
        function = runpy.run_path(own.file).get(own.function)
    if not callable(function):
        raise InputError(f"{own.file} defines no function {own.function!r}")
    parameters = list(inspect.signature(function).parameters.values())
    leading, rest = parameters[: len(first)], parameters[len(first) :]
    misplaced = len(leading) < len(first) or any(each.name in optional for each in leading)
    unknown = any(each.name not in optional and each.default is each.empty for each in rest)
    if misplaced or unknown:
        then = f", then any of {', '.join(optional)}" if optional else ""
        raise InputError(f"{own} must take {', '.join(first)}{then}")
    return function, [each.name for each in rest if each.name in optional]


@contextmanager
def _naming_faults(own: OwnFunction) -> Iterator[None]:
    """Turn a fault of the user's code into a message. Its traceback goes to the job's log."""
    try:
        yield
    except BudgetSpent:
        raise
    except Exception as error:
        print(traceback.format_exc())
        frames = traceback.extract_tb(error.__traceback__)
        # numba's compiler raises errors of many kinds, and all of them pass through this function.
        if any(frame.name == "_compile_for_args" for frame in frames):
            raise InputError(_compilation_message(own, error, frames)) from None
        lines = [frame.lineno for frame in frames if frame.filename == own.file]
        where = f" in line {lines[-1]}" if lines else ""
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{own} failed{where}: {kind}{error}") from None


def _compilation_message(own: OwnFunction, error: Exception, frames: traceback.StackSummary) -> str:
    """The line and the cause, out of numba's report of many paragraphs."""
    report = str(error)
    place = re.search(rf'{re.escape(Path(own.file).name)}", line (\d+)', report)
    where = f" in line {place[1]}" if place else ""
    # Storing an array of another type fails an assertion in numba, which has no text.
    stores_other_array = frames[-1].name == "array_to_array"
    if about_gradient := re.search(r"gradient\(\) needs .*", report):
        cause = about_gradient[0]
    elif stores_other_array or "DictType[unicode_type,array(float64" in report:
        cause = "its state holds only arrays like x: contiguous, float64, with as many dimensions"
    else:
        lines = [line.strip() for line in report.splitlines() if "nopython mode" not in line]
        cause = next((line for line in lines if line), repr(error)).rstrip(".:")
    return (
        f"numba cannot compile {own}{where}: {cause}. The job's log has numba's whole report."
        " Without numba.njit, the function runs in Python"
    )
